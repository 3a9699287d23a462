//! Runs: folders that workers write and that any number of viewers read.
//!
//! `docs/format.md` describes every file.

mod checkpoints;
mod control;
mod files;
mod follow;
mod host;
mod launch;
mod lock;
mod log;
mod memory;
mod migrate;
mod output;
mod queue;
mod record;
mod revisit;
mod run;
mod slurm;
mod snapshot;
mod source;
mod status;
mod store;
mod worker;

pub use follow::Follower;
pub use launch::Placement;
pub use memory::return_large_blocks_when_freed;
pub use output::{check_new, write_new};
pub use queue::cores;
pub use record::Record;
pub use run::Run;
pub use slurm::{SlurmOptions, require_slurm};
pub use status::Status;
pub use store::{Store, Summary};
pub use worker::work;
