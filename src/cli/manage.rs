//! The commands that attach to, pause, stop, resume, finish and remove runs.

use std::io::{IsTerminal, stdin, stdout};

use clap::Args;

use super::flags::PlacementFlags;
use super::result::OutputFlags;
use super::wait::{self, Interrupt};
use super::workbench::LookFlags;
use super::{console, store};
use crate::error::{Result, refuse};
use crate::runs::{Placement, Run, Status, Store};
use crate::tui;
use crate::words::quoted;

#[derive(Args)]
pub struct Attach {
    /// A run's id or name [default: the newest that is at work, or else the newest]
    run: Option<String>,
    /// Print progress and the result even on a terminal
    #[arg(long)]
    plain: bool,
    #[command(flatten)]
    look: LookFlags,
    #[command(flatten)]
    output: OutputFlags,
}

#[derive(Args)]
#[command(mut_arg("detach", |flag| flag.conflicts_with("predictions")))]
pub struct Resume {
    /// A run's id or name
    run: String,
    /// Carry on with a Slurm run on this machine
    #[arg(long, conflicts_with = "slurm")]
    local: bool,
    #[command(flatten)]
    output: OutputFlags,
    #[command(flatten)]
    placement: PlacementFlags,
}

#[derive(Args)]
pub struct Finish {
    /// A run's id or name
    run: String,
    #[command(flatten)]
    output: OutputFlags,
}

pub fn attach(flags: Attach) -> Result<()> {
    let store = store()?;
    let run = flags.run.map_or_else(|| newest(&store), |name| store.run(&name))?;
    flags.output.check_for(&run)?;
    let wants_text = flags.plain || flags.output.json || flags.output.predictions.is_some();
    if stdin().is_terminal() && stdout().is_terminal() && !wants_text {
        return tui::run(tui::Start::Run(run.id().into()), flags.look.into(), store);
    }
    flags.output.print(&run, &wait::for_result(&run, None)?)
}

fn newest(store: &Store) -> Result<Run> {
    let runs = store.all()?;
    match runs.iter().find(|run| run.status().is_live()).or(runs.first()) {
        Some(run) => Ok(run.clone()),
        None => {
            refuse!("there are no runs in {}: start one with `cdml fit`", store.root().display())
        }
    }
}

pub fn resume(flags: Resume) -> Result<()> {
    let run = store()?.run(&flags.run)?;
    flags.output.check_for(&run)?;
    run.data_change().inspect(|change| console::warn(change));
    let interrupt = Interrupt::catch()?;
    if run.status() != Status::Done {
        let earlier = if flags.local { Placement::default() } else { run.placement() };
        run.resume_on(&flags.placement.over(earlier)?)?;
    }
    if flags.placement.detach && !interrupt.has_come() {
        return flags.output.print_id(&run);
    }
    flags.output.print(&run, &wait::for_result(&run, Some(interrupt))?)
}

pub fn finish(flags: Finish) -> Result<()> {
    let run = store()?.run(&flags.run)?;
    flags.output.check_for(&run)?;
    let interrupt = Interrupt::catch()?;
    run.finish_now()?;
    flags.output.print(&run, &wait::for_result(&run, Some(interrupt))?)
}

pub fn pause(name: &str) -> Result<()> {
    let run = store()?.run(name)?;
    run.pause()?;
    let id = run.id();
    console::tell(&format!("Run {id} is paused. `cdml resume {id}` carries on with it."));
    Ok(())
}

pub fn stop(names: &[String]) -> Result<()> {
    let runs = find_all(names)?;
    // All are asked first, or stopping one would start the next in the queue.
    runs.iter().try_for_each(Run::request_stop)?;
    for run in &runs {
        run.await_stop()?;
        let id = run.id();
        console::tell(&match run.status() {
            Status::Done => format!("Run {id} is already done."),
            status => format!("Run {id} is {status}. `cdml resume {id}` carries on with it."),
        });
    }
    Ok(())
}

pub fn remove(names: &[String], force: bool) -> Result<()> {
    let runs = find_all(names)?;
    if let Some(id) = runs.iter().find(|run| !force && run.status().is_live()).map(Run::id) {
        refuse!("run {id} is still at work: `cdml stop {id}` first, or add --force");
    }
    runs.iter().try_for_each(Run::remove)
}

/// One wrong name refuses them all, before anything is done to the others.
fn find_all(names: &[String]) -> Result<Vec<Run>> {
    let store = store()?;
    let mut runs = names.iter().map(|name| store.run(name)).collect::<Result<Vec<_>>>()?;
    runs.sort_by(|a, b| a.id().cmp(b.id()));
    runs.dedup_by(|a, b| a.id() == b.id());
    Ok(runs)
}

/// Gives the runs that lose the name, and says so.
pub fn rename(run: &Run, name: &str) -> Result<Vec<Run>> {
    let (former, name) = (run.rename(name)?, quoted(name.trim()));
    for other in &former {
        console::tell(&format!(
            "the name {name} passes from run {} to run {}",
            other.id(),
            run.id()
        ));
    }
    Ok(former)
}
