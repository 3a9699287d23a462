//! Runs: folders that workers write and that any number of viewers read.
//!
//! `docs/format.md` describes every file.

mod brief;
mod checkpoints;
mod claim;
mod control;
mod export;
mod files;
mod follow;
mod host;
mod launch;
mod lock;
mod log;
mod memory;
mod migrate;
mod output;
mod predict;
mod questions;
mod queue;
mod record;
mod results;
mod roster;
mod run;
mod shelf;
mod slurm;
mod snapshot;
mod source;
mod status;
mod store;
mod summary;
mod sweep;
mod worker;

pub use export::spare_terminal;
pub use files::confirm_written;
pub use follow::Follower;
pub use launch::Placement;
pub use memory::return_large_blocks_when_freed;
pub use output::Output;
pub use predict::Prediction;
pub use queue::cores;
pub use record::Record;
pub use results::{Progress, Results, Specification, WhatIf};
pub use roster::Roster;
pub use run::Run;
pub use slurm::{Partition, SlurmOptions, partitions, require_slurm};
pub use status::Status;
pub use store::Store;
pub use summary::Summary;
pub use worker::work;
