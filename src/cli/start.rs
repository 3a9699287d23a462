//! `cdml fit` and `cdml simulate`, which make a run and start it.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};

use super::console;
use super::flags::{PlacementFlags, SettingFlags, SpecFlags};
use super::result::OutputFlags;
use super::wait::{self, Interrupt};
use crate::error::{Error, Result, refuse};
use crate::job::{Job, Rows};
use crate::runs::{Output, Placement, Run};
use crate::spec::{DataSpec, Spec, Study, StudyDesign};

#[derive(Args)]
pub struct Fit {
    /// The table: text, Excel, Parquet, Arrow, Stata, R, SPSS or SAS; - for standard input;
    /// sample:401k for the built-in sample
    #[arg(required_unless_present = "spec", value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,
    #[command(flatten)]
    settings: SpecFlags,
    #[command(flatten)]
    run: RunFlags,
}

#[derive(Args)]
pub struct Simulate {
    /// regimes or curved (the paper's linear and non-linear designs), 401k (real households), or a
    /// table of your own, whose outcome is then simulated
    #[arg(value_name = "DESIGN|FILE", required_unless_present = "spec", value_hint = ValueHint::FilePath)]
    design: Option<PathBuf>,
    /// Your table, after the design `table`
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,
    #[command(flatten)]
    study: SettingFlags<true>,
    /// Write the first trial's table as CSV, and run no study
    #[arg(long, value_name = "OUT", conflicts_with_all = ["detach", "slurm", "json"])]
    write: Option<PathBuf>,
    #[command(flatten)]
    settings: SpecFlags,
    #[command(flatten)]
    run: RunFlags,
}

#[derive(Args)]
#[command(mut_arg("detach", |flag| flag.conflicts_with("predictions")))]
struct RunFlags {
    #[command(flatten)]
    output: OutputFlags,
    /// A name for the run, which commands take in place of its id. It passes from any run that has it
    #[arg(long, help_heading = "Running")]
    name: Option<String>,
    #[command(flatten)]
    placement: PlacementFlags,
}

impl Fit {
    pub fn spec(&self) -> Result<Spec> {
        let spec = self.settings.clone().into_spec(self.file.clone())?;
        require_table(&spec)?;
        Ok(spec)
    }
}

impl Simulate {
    pub fn spec(&self) -> Result<Spec> {
        let (design, file) = match (&self.design, &self.file) {
            (None, _) => (None, None),
            (Some(word), file) => match (word.to_str().and_then(|word| word.parse().ok()), file) {
                (Some(StudyDesign::Table), file) => (Some(StudyDesign::Table), file.clone()),
                (_, Some(extra)) => {
                    refuse!("{} is one too many: give a design or a table", extra.display())
                }
                (Some(design), None) => (Some(design), None),
                (None, None) if is_a_word(word) => refuse!(
                    "there is no design or file {}: the designs are regimes, curved and 401k",
                    word.display()
                ),
                (None, None) => (Some(StudyDesign::Table), Some(word.clone())),
            },
        };
        let mut spec = self.settings.clone().into_spec(file)?;
        let study =
            spec.study.get_or_insert(Study { design: StudyDesign::Table, ..Study::default() });
        study.design = design.unwrap_or(study.design);
        if study.design != StudyDesign::Table && spec.data != DataSpec::default() {
            refuse!(
                "the {} design makes its own table: drop the options about columns",
                study.design
            );
        }
        self.study.apply(&mut spec)?;
        require_table(&spec)?;
        Ok(spec)
    }
}

/// Whether a name that is no file looks more like a misspelt word than like a path.
pub fn is_a_word(name: &Path) -> bool {
    !name.exists() && name.to_str().is_some_and(|name| name.chars().all(char::is_alphanumeric))
}

fn require_table(spec: &Spec) -> Result<()> {
    if spec.needs_table() && spec.data.file.as_os_str().is_empty() {
        refuse!("no table is named: give its file, or set `file` under [data] in the spec");
    }
    Ok(())
}

pub fn fit(mut fit: Box<Fit>) -> Result<()> {
    fit.run.placement.claim_time(&mut fit.settings);
    start(&fit.spec()?, &fit.settings, &fit.run)
}

pub fn simulate(mut flags: Box<Simulate>) -> Result<()> {
    flags.run.placement.claim_time(&mut flags.settings);
    let spec = flags.spec()?;
    let Some(path) = &flags.write else { return start(&spec, &flags.settings, &flags.run) };
    let (inputs, overwrite) = (&inputs(&spec, &flags.settings), flags.run.output.force);
    console::write_to(Output { path, overwrite, inputs, runs: &[] }, |out| {
        spec.write_simulated(flags.run.placement.threads, out)
    })
}

/// The files that the command reads.
fn inputs<'a>(spec: &'a Spec, settings: &'a SpecFlags) -> Vec<&'a Path> {
    let others = spec.method.nuisances.iter().chain(&settings.spec);
    [&spec.data.file].into_iter().chain(others).map(PathBuf::as_path).collect()
}

fn start(spec: &Spec, settings: &SpecFlags, flags: &RunFlags) -> Result<()> {
    // Whatever can be refused without the table is refused before reading it.
    flags.output.check(spec, &inputs(spec, settings), &[])?;
    let name = flags.name.as_deref().map(Run::check_name).transpose()?;
    let (store, placement) = (super::store()?, flags.placement.over(Placement::default())?);
    let job = Job::new(spec, Rows::Named, placement.cores_here())?;

    let interrupt = Interrupt::catch()?;
    let run = store.create(job, None)?;
    let former = name.map(|name| super::manage::rename(&run, name)).transpose()?;
    let run = run.launched(&placement)?;
    if flags.placement.detach && !interrupt.has_come() {
        return flags.output.print_id(&run);
    }
    let results = wait::for_result(&run, Some(interrupt));
    if let Err(Error::Input(_)) = results {
        // Some faults of the input show only in the fit, and resuming would never mend them.
        run.remove()?;
        if let (Some(name), Some([former, ..])) = (name, former.as_deref()) {
            former.rename(name)?;
            super::console::tell(&format!("run {} has its name again", former.id()));
        }
    }
    flags.output.print(&run, &results?)
}
