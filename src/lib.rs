//! Estimates a treatment's effect from a table by Coordinated Double Machine Learning.
//!
#![doc = include_str!("../docs/library.md")]
#![warn(missing_docs)]
#![deny(unsafe_code)]

mod cli;
mod data;
mod design;
mod error;
mod estimator;
mod event;
mod finding;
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
mod words;

#[doc(hidden)]
pub use cli::main;

pub use data::DataFrame;
pub use error::{Error, Result};
pub use estimator::{Effect, Estimator, Table};
pub use infer::varying::{Part, Policy, Varying};
pub use infer::{
    Benchmark, Breakdown, DoseCurve, DosePoint, Estimate, JointEstimate, Labelled, OverTime,
    Several,
};
pub use report::{ExportOptions, Format};
pub use runs::{
    Follower, Placement, Prediction, Progress, Results, Run, SlurmOptions, Specification, Status,
    Store, Summary, WhatIf,
};
pub use spec::{
    Activation, Base, Comparison, DataSpec, Errors, HiddenRows, Learner, Method, Model,
    NetSettings, OnLeftover, Penalty, Preset, Spec, Study, StudyDesign, Sweep,
};

#[doc(hidden)]
pub use {data::encoded_cells, learn::net::benchmark::Step as TrainingStep};
