//! The commands, with their help and examples.

use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};

use super::export::Export;
use super::manage::{Attach, Finish, Resume};
use super::predict::Predict;
use super::questions::{Gamma, Groups};
use super::start::{Fit, Simulate};
use super::sweep::SweepFlags;
use super::workbench::Workbench;

/// Estimate a treatment's effect from a table, by Coordinated Double Machine Learning
#[derive(Parser)]
#[command(name = "cdml", version, args_conflicts_with_subcommands = true, max_term_width = 100)]
#[command(after_help = "\
Examples:
  cdml                           open the workbench, and try a built-in sample
  cdml survey.dta                open it on your own table
  cdml fit sample:401k           fit the 401(k) sample and print the result
  cdml fit jobs.csv -y wage -d trained --json

Runs are kept in $CDML_HOME, by default your data folder. The exit status is 2 for bad usage or
input, 1 for any other failure, and 130 after Ctrl-C.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub workbench: Workbench,
}

#[derive(Subcommand)]
pub enum Command {
    /// Estimate an effect and print it
    #[command(after_help = "\
Examples:
  cdml fit sample:401k
  cdml fit 401k.csv -y nettfa -d e401k --exclude p401k
  cdml fit cps.dta -y lwage -d union -x 'educ,exper*' --model ate --cluster state
  cdml fit 401k.csv -y nettfa -d p401k -z e401k --model late --repeats 5 --json
  cdml fit trial.csv -y pain,sleep -d arm --control placebo --model ate
  cdml fit trial.csv -y spend -d coupon --model ate --varying --cost 2
  cdml fit laws.csv -y crime -d law --model did --unit state --time year
  cdml fit big.parquet -y y -d d --repeats 20 --slurm --time-limit 2:00:00 --detach
  cdml fit --spec study.toml --seed 2")]
    Fit(Box<Fit>),

    /// Measure bias and coverage on simulated tables with a known effect
    #[command(after_help = "\
Examples:
  cdml simulate regimes --theta 0 --trials 200
  cdml simulate 401k --preset paper --trials 5000 --slurm
  cdml simulate jobs.csv -y wage -d trained      can the method be trusted on my table?
  cdml simulate curved --rows 5000 --write curved.csv")]
    Simulate(Box<Simulate>),

    /// See whether a result holds up under other settings, and against placebos
    #[command(after_help = "\
The sweep is a run of its own, which can be watched, stopped, resumed and exported.

Examples:
  cdml sweep 7
  cdml sweep 7 --vary 'learner=stack,lasso,boost' --vary 'folds=2,5,10'
  cdml sweep 7 --vary exclude=each --shuffles 20 --placebo-outcome earnings_before
  cdml sweep 7 --vary 'layers=32,32;64' --vary seed=1..10 --slurm --detach")]
    #[command(mut_arg("time_limit", |flag| flag.alias("time")))]
    Sweep(SweepFlags),

    /// List the runs, with their states and the space that they use
    #[command(after_help = "\
Examples:
  cdml runs
  cdml runs --json > runs.json")]
    Runs {
        /// Print an array of JSON objects
        #[arg(long)]
        json: bool,
    },

    /// Watch a run, or see its result again
    #[command(after_help = "\
On a terminal this opens the dashboard. Leaving never stops the run.

Examples:
  cdml attach
  cdml attach 7 --json > result.json")]
    Attach(Attach),

    /// Hold a run's work in memory, and give its cores to the next run
    #[command(after_help = "\
Example:
  cdml pause 7")]
    Pause {
        /// A run's id or name
        run: String,
    },

    /// Stop runs and keep their work, cancelling any Slurm jobs
    #[command(after_help = "\
Examples:
  cdml stop 7
  cdml stop 8 9 baseline")]
    Stop {
        /// Ids or names of runs
        #[arg(required = true, value_name = "RUN")]
        runs: Vec<String>,
    },

    /// Carry on with a paused, stopped, interrupted or failed run
    #[command(after_help = "\
The run goes on where and how it last ran, unless options say otherwise.

Examples:
  cdml resume 7
  cdml resume 7 --time-limit 8:00:00 --detach")]
    #[command(mut_arg("time_limit", |flag| flag.alias("time")))]
    Resume(Resume),

    /// End a fit early, with an estimate from what it has learned so far
    #[command(after_help = "\
Example:
  cdml finish 7 --json")]
    Finish(Finish),

    /// Give a run a name, by which commands can then find it
    #[command(after_help = "\
Example:
  cdml rename 7 baseline")]
    Rename {
        /// A run's id or name
        run: String,
        /// The new name
        name: String,
    },

    /// Keep a note with a run, which the lists of runs show
    #[command(after_help = "\
Example:
  cdml note 7 'without the top 1% of incomes'")]
    Note {
        /// A run's id or name
        run: String,
        /// The note; an empty one takes it away
        note: String,
    },

    /// Delete runs, and their copies of the rows
    #[command(after_help = "\
Examples:
  cdml remove 7 8
  cdml remove baseline --force")]
    Remove {
        /// Ids or names of runs
        #[arg(required = true, value_name = "RUN")]
        runs: Vec<String>,
        /// Stop and delete a run that is still at work
        #[arg(long)]
        force: bool,
    },

    /// Try one more γ on a finished run
    #[command(after_help = "\
Examples:
  cdml gamma 7
  cdml gamma 7 0.5
  cdml gamma 7 3 --penalty product --json")]
    Gamma(Gamma),

    /// Show a finished run's effects by group, with no refit
    #[command(after_help = "\
The run keeps the answer, so its exports have it too.

Examples:
  cdml groups 7 region
  cdml groups 7 age,sex --json")]
    Groups(Groups),

    /// Give new rows their effects, from a finished run with --varying
    #[command(after_help = "\
It prints CSV with each row's number, its effect, and whether the run's rule treats it.

Examples:
  cdml predict 7 applicants.csv > effects.csv
  cdml predict baseline next-year.xlsx --sheet north -o north.csv")]
    Predict(Predict),

    /// Write finished runs as a table, a report, figures, a spec or predictions
    #[command(after_help = "\
Examples:
  cdml export 7 8 9 --format latex > table.tex
  cdml export 7 8 9 -o table.docx --caption 'Robustness' --label 'inc=Income'
  cdml export 7 -o report.html
  cdml export 7 --format svg -o figures
  cdml export 7 --format predictions -o held-out.csv
  cdml export 7 -o study.toml && cdml fit --spec study.toml")]
    Export(Export),

    /// Print a shell's completion script
    #[command(after_help = "\
Examples:
  cdml completions bash > ~/.local/share/bash-completion/completions/cdml
  cdml completions fish > ~/.config/fish/completions/cdml.fish")]
    Completions {
        /// The shell to complete in
        shell: clap_complete::Shell,
    },

    /// Write the man pages into a folder
    #[command(after_help = "Example:\n  cdml manual ~/.local/share/man/man1")]
    Manual {
        /// The folder, which is made if need be
        folder: PathBuf,
    },

    #[command(hide = true)]
    Worker { home: PathBuf, run: String, launch: String, key: Option<String> },
}

pub fn grammar() -> clap::Command {
    // The workbench takes the options of `fit` too, which would bury the list of commands.
    Cli::command().mut_args(|option| {
        let is_shared = option.get_help_heading().is_some();
        option.hide(is_shared)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spec::Spec;

    fn parse(arguments: Vec<String>) -> Spec {
        match Cli::parse_from([vec!["cdml".into()], arguments].concat()).command {
            Some(Command::Fit(fit)) => fit.spec().unwrap(),
            Some(Command::Simulate(simulate)) => simulate.spec().unwrap(),
            _ => unreachable!(),
        }
    }

    #[test]
    fn the_command_that_a_spec_prints_gives_that_spec() {
        let data = "[data]\nfile = 'my file.csv'\nsheet = 'B'\nhidden-rows = 'skip'\n\
            missing = ['a=-9,99', 'b=none']\ndecimal = ','\noutcome = '-y'\n\
            treatment = 'd'\nfeatures = ['a,b', 'c*']\nexclude = ['e']\nkeep = ['k']\n\
            categorical = ['c']\ninstruments = ['z']\nderive = ['l=log(a)', 'm=if(a>1,2,3)']\n\
            where = '-a > 1'\ntreated = '-1'\ncontrol = 'no'\ncluster = 'g'\nweights = 'w'\n\
            fold-column = 'f'\ngroups = 'h'\n";
        let method = "[method]\nmodel = 'ate'\npreset = 'paper'\nlearner = 'net'\n\
            gamma = [0.0, 0.5]\npenalty = 'product'\nfolds = 3\nrepeats = 2\nseed = 9\nclip = 0.0\n\
            level = 90.0\nbenchmark = ['a']\n[method.net]\nlayers = [8, 4]\n\
            activation = 'leaky-relu'\nrate = 0.1\nepochs = 7\npatience = 2\nbatch-size = 64\n\
            weight-decay = 0.5\n";
        let study =
            |design| format!("[study]\ndesign = '{design}'\ntheta = -2.5\ntrials = 7\nrows = 99\n");
        let specs =
            [data.to_owned(), [data, method, &study("table")].concat(), study("401k") + method];
        for spec in specs.map(|toml| Spec::from_toml(&toml).unwrap()) {
            assert_eq!(parse(spec.arguments()), spec);
        }
    }

    #[test]
    fn a_column_that_a_flag_takes_a_role_from_is_left_out_until_it_is_asked_for() {
        let folder = tempfile::tempdir().unwrap();
        let file = |name: &str, text: &str| {
            std::fs::write(folder.path().join(name), text).unwrap();
            folder.path().join(name).display().to_string()
        };
        file("t.csv", "y,d,w,y2,d2,x\n1,2,3,4,5,6\n");
        let other = file("other.csv", "d,w,y2,x\n1,2,3,4\n");
        let spec = file("s.toml", "[data]\nfile='t.csv'\noutcome='y'\ntreatment='d'\nweights='w'");
        for (flags, left_out) in [
            (format!("--spec {spec} -y y2"), &["y"][..]),
            (format!("--spec {spec} -d d2 --weights x"), &["d", "w"]),
            (format!("--spec {spec} -y y2 -x y*"), &["y"]),
            (format!("--spec {spec} -y y2 --keep y"), &[]),
            (format!("--spec {spec} -y y2 -x y,x"), &[]),
            (format!("--spec {spec} -y Y"), &[]),
            (format!("--spec {spec} -y y2 {other}"), &[]),
            ("sample:401k -y pira".into(), &["p401k", "nettfa"]),
            ("sample:401k -d p401k -z e401k".into(), &[]),
        ] {
            let words = ["fit"].into_iter().chain(flags.split(' ')).map(String::from);
            assert_eq!(parse(words.collect()).data.exclude, left_out, "{flags}");
        }
    }

    #[test]
    fn the_dashboard_has_a_key_for_every_flag_that_sets_up_a_run() {
        for name in ["fit", "simulate", "resume", "gamma"] {
            for flag in grammar()
                .find_subcommand(name)
                .unwrap()
                .get_arguments()
                .flat_map(|own| own.get_long())
            {
                assert!(
                    crate::tui::key_for_flag(&format!("--{flag}")).is_some(),
                    "{name} --{flag}"
                );
            }
        }
    }

    #[test]
    fn every_command_has_an_example_and_every_argument_a_description() {
        for command in grammar().get_subcommands().filter(|command| !command.is_hide_set()) {
            assert!(command.get_after_help().is_some(), "{command}");
            assert!(command.get_arguments().all(|each| each.get_help().is_some()), "{command}");
        }
    }

    #[test]
    fn every_example_in_the_help_is_a_valid_command() {
        let top = grammar();
        let commands = top.get_subcommands().chain([&top]);
        let help: Vec<String> =
            commands.filter_map(|c| Some(c.get_after_help()?.to_string())).collect();
        let examples: Vec<&str> = help
            .iter()
            .flat_map(|text| text.lines())
            .filter(|line| line.starts_with("  cdml"))
            .collect();
        assert!(examples.len() > 20);
        for example in examples {
            let words = shlex::split(example.trim().split("  ").next().unwrap()).unwrap();
            let command = words.iter().take_while(|word| ![">", "&&"].contains(&word.as_str()));
            if let Err(error) = grammar().try_get_matches_from(command) {
                panic!("{example}: {error}");
            }
        }
    }
}
