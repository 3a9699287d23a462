//! Monte Carlo studies: fits of many simulated tables whose effect is known.

mod lab;
mod synthetic;
mod theorem;
mod world;

pub use lab::{Lab, batches};
pub use world::{check, table};
