//! The real binary's estimates against published ones, and its reports in every format.

#[path = "../common/mod.rs"]
mod common;
mod did;
mod exports;
mod instruments;
mod models;
mod nuisances;
mod published;
mod several;
mod table;
mod tables;
mod together;
