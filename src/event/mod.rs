//! What a running job reports, and the state that those reports build.

mod course;
mod results;
mod series;
mod state;
mod sweep;

use serde::{Deserialize, Serialize};

pub use course::Course;
pub use results::*;
pub use series::Series;
pub use state::*;
pub use sweep::{Ending, Point, Sweeping};

use crate::infer::{Benchmark, Estimate, FoldSums, GroupEffects};

/// Applying an event twice does no harm, since a resumed job repeats its last moments.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// The seconds of work before the events that follow. A log's reader makes it from the log's clock.
    Clock(f64),
    /// The share of one repeat's work that is done.
    Progress {
        repeat: usize,
        stage: Stage,
        done: f32,
    },
    Epoch(Epoch),
    /// The share of one learner's tasks that is done, in the current stage.
    Learner {
        repeat: usize,
        name: String,
        done: f32,
    },
    /// A fold's latest held-out sums: from the first learner to reach it, and then from the stack.
    Fold {
        repeat: usize,
        fold: usize,
        sums: FoldSums,
    },
    /// The same fold's effect at each time since the treatment began.
    FoldStudy {
        repeat: usize,
        fold: usize,
        effects: Vec<(i32, Estimate)>,
    },
    Provisional(Box<Provisional>),
    /// The meter's reading of the learner as it stands after a stage.
    Leftover {
        repeat: usize,
        bias: Estimate,
    },
    /// The first repeat's view of one γ, until the result replaces it, or a what-if.
    Gamma(Box<GammaPoint>),
    RepeatDone {
        repeat: usize,
        estimate: Estimate,
    },
    Benchmark(Benchmark),
    /// By columns that were named after the fit.
    Groups(Vec<GroupEffects>),
    Trial(Trial),
    /// One fit of a sweep, by the place of its entry. In a sweep's progress, that is the `repeat`.
    Ended {
        fit: usize,
        ending: Ending,
    },
    Fitted(Box<FitResult>),
    Studied(Box<StudyResult>),
    Swept(Vec<(usize, Ending)>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    #[default]
    #[strum(to_string = "first fit")]
    Pilot,
    #[strum(to_string = "centred refit")]
    Refit,
    #[strum(to_string = "γ path")]
    GammaPath,
    #[strum(to_string = "benchmarks")]
    Benchmarks,
    #[strum(to_string = "who benefits")]
    Varying,
}

/// What a repeat would report if it ended with what it has learned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Provisional {
    pub repeat: usize,
    pub estimate: Estimate,
    pub standing: Standing,
    /// These two are as in [`FitResult`].
    pub nuisances: Vec<String>,
    pub members: Vec<MemberFit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// The meter of leftover bias is yet to be read, and may move it far.
    Unmeasured,
    Learning,
    /// The rest of the repeat's work cannot move it.
    Fixed,
}

/// One pass of a fold's networks over their training rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    pub repeat: usize,
    pub fold: usize,
    pub stage: Stage,
    pub gamma: f64,
    /// Counted from one in each stage and for each γ.
    pub epoch: u32,
    /// The epoch whose weights are kept so far; zero for the starting weights.
    pub best: u32,
    pub train: Losses,
    pub validation: Losses,
}

/// The three terms of the coordinated loss, each over its scale, and without γ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Losses {
    pub treatment: f32,
    pub outcome: f32,
    pub penalty: f32,
}
