//! Prints a finished run.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};

use super::console;
use crate::error::{Result, refuse};
use crate::runs::{Output, Results, Run};
use crate::spec::Spec;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
    /// Write each row's fold, held-out predictions and residuals as CSV, and with --varying its effect
    #[arg(long, value_name = "OUT", value_hint = ValueHint::FilePath)]
    pub predictions: Option<PathBuf>,
    /// Write over a file that exists
    #[arg(long)]
    pub force: bool,
}

impl OutputFlags {
    /// Refuses now what would otherwise fail after the fit.
    pub fn check(&self, spec: &Spec, inputs: &[&Path], runs: &[Run]) -> Result<()> {
        let Some(path) = &self.predictions else { return Ok(()) };
        if spec.study.is_some() {
            refuse!("a study has no one set of predictions: drop --predictions");
        }
        match console::is_stdout(path) {
            true if self.json => {
                refuse!("--json and --predictions cannot share standard output: name a file")
            }
            true => Ok(()),
            false => Output { path, overwrite: self.force, inputs, runs }.check(),
        }
    }

    pub fn check_for(&self, run: &Run) -> Result<()> {
        let record = run.record()?;
        if record.plan.sweep.is_some() && self.predictions.is_some() {
            refuse!("a sweep has no one set of predictions: drop --predictions");
        }
        self.check(&record.spec, &[], std::slice::from_ref(run))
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

    pub fn print(&self, run: &Run, results: &Results) -> Result<()> {
        match &self.predictions {
            Some(path) if console::is_stdout(path) => {}
            _ if self.json => console::print_json(&results.json())?,
            _ => console::print(&results.to_string())?,
        }
        results.warnings().iter().for_each(|warning| console::warn(warning));
        let Some(path) = &self.predictions else { return Ok(()) };
        let runs = std::slice::from_ref(run);
        let output = Output { path, overwrite: self.force, inputs: &[], runs };
        console::write_to(output, |out| run.write_predictions(out))
    }
}
