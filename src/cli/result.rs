//! Prints a finished run, or one more γ on it.

use std::path::PathBuf;
use std::sync::atomic::AtomicBool;

use clap::{Args, ValueHint};

use super::console;
use super::flags::choice;
use crate::error::{Result, refuse};
use crate::report;
use crate::runs::{Follower, Run, Store};
use crate::spec::{Penalty, Spec, check_gamma};

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Write each row's fold, held-out predictions and residuals as CSV
    #[arg(long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    pub predictions: Option<PathBuf>,
    /// Write over a file that exists
    #[arg(long)]
    pub force: bool,
}

impl OutputFlags {
    /// Refuses now what would otherwise fail after the fit.
    pub fn check(&self, spec: &Spec) -> Result<()> {
        let Some(path) = &self.predictions else { return Ok(()) };
        if spec.study.is_some() {
            refuse!("a study has no one set of predictions: drop --predictions");
        }
        if self.json && console::is_stdout(path) {
            refuse!("--json and --predictions cannot share standard output: name a file");
        }
        console::check_destination(path, self.force, spec)
    }

    /// For a run that is left to itself.
    pub fn print_id(&self, run: &Run) -> Result<()> {
        if self.json {
            console::print_json(
                &serde_json::json!({ "run": run.id(), "state": run.status().to_string() }),
            )
        } else {
            console::print(run.id())
        }
    }

    pub fn print(&self, run: &Run, finished: &Follower) -> Result<()> {
        let report = finished.report(run);
        match &self.predictions {
            Some(path) if console::is_stdout(path) => {}
            _ if self.json => console::print_json(&report::json(&report))?,
            _ => console::print(&report::summary(&report))?,
        }
        report.warnings().iter().for_each(|warning| console::warn(warning));
        let Some(path) = &self.predictions else { return Ok(()) };
        let specs = std::slice::from_ref(report.spec);
        console::write_to(path, self.force, specs, |out| run.write_predictions(out))
    }
}

#[derive(Args)]
pub struct Gamma {
    /// A finished run's id or name
    run: String,
    /// The weight of the coordination penalty
    #[arg(value_name = "G", allow_negative_numbers = true)]
    gamma: f64,
    /// What γ multiplies [default: as in the run]
    #[arg(long, value_parser = choice::<Penalty>())]
    penalty: Option<Penalty>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn gamma(flags: Gamma) -> Result<()> {
    let gamma = check_gamma(flags.gamma)?;
    let run = Store::open()?.run(&flags.run)?;
    let finished = run.follow()?;
    let penalty = flags.penalty.unwrap_or(finished.record.plan.penalty);
    run.require_done()?;
    run.data_change().inspect(|change| console::warn(change));
    let point = match finished.state.gamma(gamma, penalty) {
        Some(known) => known.clone(),
        None => run.what_if(gamma, penalty, &AtomicBool::new(false))?,
    };
    let report = finished.report(&run);
    if flags.json {
        console::print_json(&report::gamma_json(&report, &point))?;
    } else {
        console::print(&report::gamma_summary(&report, &point))?;
    }
    report::gamma_warnings(report.state, &point).iter().for_each(|warning| console::warn(warning));
    Ok(())
}
