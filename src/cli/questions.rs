//! `cdml gamma` and `cdml groups`, which put a question to a finished run.

use std::ops::ControlFlow;
use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::console;
use super::flags::choice;
use super::progress::Progress;
use super::wait::Interrupt;
use crate::error::Result;
use crate::runs::{Placement, Run};
use crate::spec::{Penalty, check_gamma};

#[derive(Args)]
pub struct Gamma {
    /// A finished run's id or name
    run: String,
    /// The weight of the coordination penalty [default: each of the usual values]
    #[arg(value_name = "G", allow_negative_numbers = true)]
    gamma: Option<f64>,
    /// What γ multiplies [default: as in the run]
    #[arg(long, value_parser = choice::<Penalty>())]
    penalty: Option<Penalty>,
    #[command(flatten)]
    asking: Asking,
}

#[derive(Args)]
pub struct Groups {
    /// A finished run's id or name
    run: String,
    /// Columns of the run's table, each with an effect for each level or quantile
    #[arg(value_name = "A[,B...]")]
    columns: String,
    /// The run's table, if it has moved or came through a pipe
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    table: Option<PathBuf>,
    #[command(flatten)]
    asking: Asking,
}

/// What any question to a finished run takes.
#[derive(Args)]
struct Asking {
    /// Work on this machine, although the run used Slurm
    #[arg(long)]
    local: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

impl Asking {
    fn placement(&self, run: &Run) -> Placement {
        if self.local { Placement::default() } else { run.placement_for_questions() }
    }

    fn print(&self, json: serde_json::Value, text: String, warnings: Vec<String>) -> Result<()> {
        if self.json { console::print_json(&json) } else { console::print(&text) }?;
        warnings.iter().for_each(|warning| console::warn(warning));
        Ok(())
    }
}

/// Tells of a waiting question's troubles, and takes it back on Ctrl-C.
fn watch(run: &Run) -> Result<impl FnMut(&[String]) -> ControlFlow<()>> {
    let (interrupt, mut progress) = (Interrupt::catch()?, Progress::new(run.id()));
    Ok(move |troubles: &[String]| {
        progress.report(troubles);
        interrupt.flow()
    })
}

pub fn gamma(Gamma { run, gamma, penalty, asking }: Gamma) -> Result<()> {
    let run = super::store()?.run(&run)?;
    gamma.map(check_gamma).transpose()?;
    run.data_change().inspect(|change| console::warn(change));
    let (placement, mut watch) = (asking.placement(&run), watch(&run)?);
    let mut ask = |gamma| run.what_if_watched(gamma, penalty, &placement, &mut watch);
    // Every other γ is measured against zero, which is nearly always known already.
    let at_zero = ask(0.0)?;
    let Some(gamma) = gamma else {
        let grid = penalty.unwrap_or(at_zero.point.penalty).grid();
        grid.iter().try_for_each(|&gamma| ask(gamma).map(drop))?;
        let results = run.wait()?;
        return asking.print(results.json(), results.to_string(), results.warnings());
    };
    let what_if = ask(gamma)?;
    asking.print(what_if.json(), what_if.to_string(), what_if.warnings())
}

pub fn groups(Groups { run, columns, table, asking }: Groups) -> Result<()> {
    let run = super::store()?.run(&run)?;
    let results =
        run.by_groups_watched(&columns, table.as_deref(), &asking.placement(&run), watch(&run)?)?;
    asking.print(results.json(), results.to_string(), results.warnings())
}
