//! The command line.

mod commands;
mod console;
mod export;
mod flags;
mod list;
mod manage;
mod manual;
mod predict;
mod progress;
mod questions;
mod result;
mod start;
mod sweep;
mod wait;
mod workbench;

use std::process::ExitCode;
use std::sync::Arc;

use clap::FromArgMatches;

use self::commands::{Cli, Command};
use crate::error::{Context, Error, Result};
use crate::runs::{self, Store};

/// Runs the `cdml` program on this process's arguments.
pub fn main() -> ExitCode {
    runs::return_large_blocks_when_freed();
    let cli =
        Cli::from_arg_matches(&commands::grammar().get_matches()).unwrap_or_else(|e| e.exit());
    // With a handler, passing `ulimit -f` is an error that can be reported instead of a death.
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default()).ok();
    let Err(error) = dispatch(cli) else { return ExitCode::SUCCESS };
    if error != Error::Stopped {
        console::tell(&format!("error: {error}"));
    }
    ExitCode::from(match error {
        Error::Input(_) => 2,
        Error::Failure(_) => 1,
        Error::Stopped => 130,
    })
}

/// The user's runs, with this program as their worker.
fn store() -> Result<Store> {
    with_workers(Store::open()?)
}

fn with_workers(store: Store) -> Result<Store> {
    let program = std::env::current_exe().or_failure(|| "cannot find the cdml program".into())?;
    Ok(store.with_program(program))
}

fn dispatch(cli: Cli) -> Result<()> {
    let Some(command) = cli.command else { return workbench::open(cli.workbench) };
    match command {
        Command::Fit(fit) => start::fit(fit),
        Command::Simulate(simulate) => start::simulate(simulate),
        Command::Sweep(flags) => sweep::sweep(flags),
        Command::Runs { json } => list::print(json),
        Command::Attach(attach) => manage::attach(attach),
        Command::Pause { run } => manage::pause(&run),
        Command::Stop { runs } => manage::stop(&runs),
        Command::Resume(resume) => manage::resume(resume),
        Command::Finish(finish) => manage::finish(finish),
        Command::Rename { run, name } => manage::rename(&store()?.run(&run)?, &name).map(drop),
        Command::Note { run, note } => store()?.run(&run)?.set_note(&note),
        Command::Remove { runs, force } => manage::remove(&runs, force),
        Command::Gamma(gamma) => questions::gamma(gamma),
        Command::Groups(groups) => questions::groups(groups),
        Command::Predict(predict) => predict::predict(predict),
        Command::Export(export) => export::export(export),
        Command::Completions { shell } => manual::completions(shell),
        Command::Manual { folder } => manual::write_pages(&folder),
        Command::Worker { home, run, launch, key } => {
            runs::work(&with_workers(Store::at(&home)?)?.run(&run)?, &launch, key.as_deref())
        }
    }
}
