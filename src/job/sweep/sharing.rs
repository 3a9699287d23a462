//! Which work the fits of a sweep have in common.
//!
//! A checkpoint is stored under a hash of all that it can depend on, so a fit finds whatever another
//! has learned for it. A kind of checkpoint that is not listed here is never shared, and a setting
//! that is not listed keeps fits apart.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde_json::json;
use xxhash_rust::xxh3::xxh3_128;

use crate::error::Result;
use crate::event::Event;
use crate::fit::Host;
use crate::spec::{Learner, OnLeftover, Plan};

/// Begins the keys of all that is of no use once the sweep is done.
pub const SCRATCH: &str = "scratch.";

/// Settings that count only once the predictions are made.
const AFTER_LEARNING: [&str; 10] = [
    "repeats",
    "clip",
    "trim",
    "errors",
    "level",
    "base",
    "benchmark",
    "varying",
    "cost",
    "budget",
];
/// Those that choose the learners, steer the networks or read the meter.
const OF_THE_STACK: [&str; 5] = ["learner", "net", "gamma", "penalty", "leftover"];

/// The plan as JSON, without the settings of these names.
fn without(plan: &Plan, names: &[&[&str]]) -> String {
    let mut all = json!(plan);
    names.concat().into_iter().for_each(|name| all[name] = json!(null));
    all.to_string()
}

/// What the checks and the encoding of a table can depend on.
pub fn of_table(plan: &Plan) -> String {
    let idle = ["seed", "repeats", "clip", "level", "base", "benchmark", "cost", "budget"];
    without(plan, &[&idle, &OF_THE_STACK[1..]])
}

fn prefix(parts: &[&str]) -> String {
    format!("{SCRATCH}{:032x}.", xxh3_128(parts.join("\n").as_bytes()))
}

/// Fits with the same one share each learner that they both have.
pub fn members_prefix(rows: &str, plan: &Plan) -> String {
    // Least squares sees large categories in a form of its own.
    let is_exact = matches!(plan.learner, Learner::Linear | Learner::Supplied);
    prefix(&[rows, &is_exact.to_string(), &without(plan, &[&AFTER_LEARNING, &OF_THE_STACK])])
}

pub fn own_prefix(unit: usize) -> String {
    format!("{SCRATCH}fit{unit}.")
}

/// The sweep's host, as one of its fits sees it.
pub struct Seat<'a> {
    host: &'a dyn Host,
    unit: usize,
    own: String,
    members: String,
    /// For the learners that a stack trains more briefly than they are trained alone.
    alike: String,
    span: String,
    /// Each repeat's share that is done, and the whole share that was last reported.
    progress: Mutex<(Vec<f32>, f32)>,
    has_failed: AtomicBool,
}

impl<'a> Seat<'a> {
    /// `rows` tells the fit's rows from any others.
    pub fn new(host: &'a dyn Host, unit: usize, rows: &str, plan: &Plan) -> Self {
        let is_close = plan.leftover == OnLeftover::Correct || plan.learner.has_networks();
        let of_span = without(plan, &[&AFTER_LEARNING, &OF_THE_STACK, &["folds"]]);
        Self {
            host,
            unit,
            own: own_prefix(unit),
            members: members_prefix(rows, plan),
            alike: prefix(&[rows, &without(plan, &[&AFTER_LEARNING])]),
            span: prefix(&[rows, &is_close.to_string(), &of_span]),
            progress: Mutex::new((vec![0.0; plan.repeats], 0.0)),
            has_failed: false.into(),
        }
    }

    /// Whether the host has, as on a full disk.
    pub fn has_failed(&self) -> bool {
        self.has_failed.load(Relaxed)
    }

    fn noting<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.inspect_err(|_| self.has_failed.store(true, Relaxed))
    }

    fn name(&self, key: &str) -> String {
        let parts = Vec::from_iter(key.split('.').skip_while(|part| part.starts_with("outcome")));
        let prefix = match parts[..] {
            ["span"] => &self.span,
            // Networks under a penalty, or in mid-course, have more parts.
            [_, fold, "net" | "lasso", _] if fold.starts_with("fold") => &self.alike,
            [_, fold, _, _] if fold.starts_with("fold") => &self.members,
            _ => &self.own,
        };
        format!("{prefix}{key}")
    }
}

impl Host for Seat<'_> {
    fn emit(&self, event: Event) {
        let Event::Progress { repeat, stage, done } = event else { return };
        let (shares, reported) = &mut *self.progress.lock().unwrap();
        shares[repeat] = done;
        let done = shares.iter().sum::<f32>() / shares.len() as f32;
        if done > *reported + 0.05 {
            *reported = done;
            self.host.emit(Event::Progress { repeat: self.unit, stage, done });
        }
    }

    fn proceed(&self) -> Result<()> {
        self.noting(self.host.proceed())
    }

    fn is_watched(&self) -> bool {
        false
    }

    fn save(&self, key: &str, bytes: &[u8]) -> Result<()> {
        self.noting(self.host.save(&self.name(key), bytes))
    }

    fn load(&self, key: &str) -> Result<Option<Vec<u8>>> {
        self.noting(self.host.load(&self.name(key)))
    }

    fn discard(&self, key: &str) {
        self.host.discard(&self.name(key));
    }
}
