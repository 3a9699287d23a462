//! `cdml sweep`, which fits a run again under other settings.

use std::path::PathBuf;

use clap::{Args, ValueHint};

use super::flags::PlacementFlags;
use super::result::OutputFlags;
use super::wait::{self, Interrupt};
use crate::error::Result;
use crate::runs::{Placement, Run};
use crate::spec::Sweep;

#[derive(Args)]
pub struct SweepFlags {
    /// The id or name of the run whose settings are varied
    run: String,
    /// An option of `cdml fit` with its values; can be repeated, and every combination is fitted.
    /// exclude=each leaves out each feature in turn. Put semicolons between values that hold commas
    /// [default: learners, folds, seeds and each feature]
    #[arg(long, value_name = "SETTING=A,B", allow_hyphen_values = true)]
    vary: Vec<String>,
    /// Placebos in which the treatment is shuffled [default: 10, or none with --vary]
    #[arg(long, value_name = "N")]
    shuffles: Option<usize>,
    /// Placebos in which the outcome is a column that the treatment cannot have moved
    #[arg(long, value_name = "A,B")]
    placebo_outcome: Vec<String>,
    /// The run's table, if it has moved or came through a pipe
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    table: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long, help_heading = "Output")]
    json: bool,
    /// A name for the sweep, which commands take in place of its id. It passes from any run that has it
    #[arg(long, help_heading = "Running")]
    name: Option<String>,
    #[command(flatten)]
    placement: PlacementFlags,
}

pub fn sweep(flags: SweepFlags) -> Result<()> {
    let SweepFlags { vary, shuffles, placebo_outcome: placebo_outcomes, .. } = flags;
    let asked = Sweep { vary, shuffles, placebo_outcomes };
    let name = flags.name.as_deref().map(Run::check_name).transpose()?;
    let (origin, placement) =
        (super::store()?.run(&flags.run)?, flags.placement.over(Placement::default())?);
    let run = origin.create_sweep(&asked, flags.table.as_deref(), &placement)?;

    let interrupt = Interrupt::catch()?;
    name.map(|name| super::manage::rename(&run, name)).transpose()?;
    let run = run.launched(&placement)?;
    let output = OutputFlags { json: flags.json, predictions: None, force: false };
    if flags.placement.detach && !interrupt.has_come() {
        return output.print_id(&run);
    }
    output.print(&run, &wait::for_result(&run, Some(interrupt))?)
}
