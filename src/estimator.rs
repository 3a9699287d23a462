//! The library's interface: one fit, in this process, with nothing written to disk.

use std::fmt;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use crate::data::{self, DataFrame};
use crate::error::Result;
use crate::event::RunState;
use crate::fit::InMemory;
use crate::infer::Estimate;
use crate::job::{self, Job, Rows};
use crate::report::{self, Report};
use crate::runs::{self, Record};
use crate::spec::{DataSpec, Method, Spec};

/// The rows to fit. Each kind gets the checks and the encoding that `cdml fit` gives a file.
pub enum Table<'a> {
    /// Named columns of equal length, with NaN for a missing value.
    Columns(&'a [(&'a str, &'a [f64])]),
    /// A polars frame.
    Frame(DataFrame),
    /// A file in any format that `cdml fit` reads.
    File(&'a std::path::Path),
}

/// What to estimate, and how.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Estimator {
    /// The columns' roles.
    pub data: DataSpec,
    /// The model, the learner and their settings.
    pub method: Method,
    /// Cores to use. Default: all. The result does not depend on it.
    pub threads: Option<NonZeroUsize>,
}

/// How far a fit has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// From 0 to 1.
    pub done: f64,
    /// The provisional estimate, once there is one.
    pub estimate: Option<Estimate>,
}

/// A finished fit. It prints as the summary of `cdml fit`.
#[derive(Clone, Debug)]
pub struct Effect {
    /// θ̂ and its standard error.
    pub estimate: Estimate,
    record: Record,
    state: RunState,
}

impl Estimator {
    /// The default fit, with every other usable column as a feature.
    pub fn new(outcome: &str, treatment: &str) -> Self {
        let data = DataSpec {
            outcome: outcome.into(),
            treatment: treatment.into(),
            ..DataSpec::default()
        };
        Self { data, method: Method::default(), threads: None }
    }

    /// Fits the table.
    pub fn fit(&self, table: Table) -> Result<Effect> {
        self.fit_watched(table, |_| ControlFlow::Continue(()))
    }

    /// Fits the table, and calls `watch` as the work goes on. If it breaks, the fit ends with
    /// [`Error::Stopped`](crate::Error::Stopped). The training threads wait for it, so keep it quick.
    pub fn fit_watched(
        &self,
        table: Table,
        mut watch: impl FnMut(Progress) -> ControlFlow<()> + Send,
    ) -> Result<Effect> {
        let mut spec = Spec::new(self.data.clone(), self.method.clone(), None);
        let open = match table {
            Table::Columns(columns) => Some(data::from_columns("columns", columns)?),
            Table::Frame(frame) => Some(data::from_frame("frame", frame)?),
            Table::File(path) => {
                spec.data.file = path.into();
                None
            }
        };
        let threads = self.threads.map_or_else(runs::cores, NonZeroUsize::get);
        let job = Job::new(&spec, open.as_ref().map_or(Rows::Named, Rows::Open), Some(threads))?;
        let mut state = RunState::new(&job.plan);
        {
            let host = InMemory::new(|event| {
                state.apply(event);
                watch(Progress { done: state.progress(), estimate: state.estimate() })
            });
            let work = job.on(&host, threads);
            work.run(&job::units(&job.plan))?;
            work.finish()?;
        }
        let estimate = state.estimate().expect("a finished fit has an estimate");
        Ok(Effect { estimate, record: Record::new(&job), state })
    }
}

impl Effect {
    /// What to look into before trusting the estimate.
    pub fn warnings(&self) -> Vec<String> {
        self.report().warnings()
    }

    /// Everything that `cdml fit --json` prints.
    pub fn json(&self) -> serde_json::Value {
        report::json(&self.report())
    }

    fn report(&self) -> Report<'_> {
        Report {
            run: "in memory",
            name: None,
            spec: &self.record.spec,
            plan: &self.record.plan,
            versions: std::slice::from_ref(&self.record.version),
            description: &self.record.description,
            state: &self.state,
        }
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&report::summary(&self.report()))
    }
}
