//! Runs outlive their viewers, their workers, their data files and the release that made them.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/fits.rs"]
mod fits;
#[path = "../common/terminal.rs"]
mod terminal;

mod disk;
mod format;
mod inputs;
mod kills;
mod memory;
mod questions;
mod rows;
mod signals;
mod slurm;
mod states;
mod support;
mod sweeps;
