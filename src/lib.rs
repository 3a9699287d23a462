//! Estimates a treatment's effect from a table by Coordinated Double Machine Learning.

mod cli;
#[cfg(test)]
mod coverage;
mod data;
mod design;
mod error;
mod event;
mod fit;
mod infer;
mod job;
mod learn;
mod numeric;
mod report;
mod runs;
mod simulate;
mod spec;
mod tui;

#[doc(hidden)]
pub use cli::main;

#[doc(hidden)]
pub use learn::net::benchmark::Step as TrainingStep;
