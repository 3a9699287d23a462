//! Estimates a treatment's effect from a table by Coordinated Double Machine Learning.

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
mod simulate;
mod spec;
