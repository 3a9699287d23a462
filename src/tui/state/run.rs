//! Runs as the dashboard sees them.

use super::Load;
use crate::design::Description;
use crate::event::{Event, FitResult, GammaPoint, RunState};
use crate::infer::{Estimate, OverTime};
use crate::report::Report;
use crate::runs::{Placement, Status};
use crate::spec::{Penalty, Plan, Spec, SweepPlan, command_line};

/// A run that is being followed.
#[derive(Clone)]
pub struct RunView {
    pub id: String,
    pub name: Option<String>,
    pub spec: Spec,
    pub plan: Plan,
    pub versions: Vec<String>,
    pub description: Description,
    pub state: RunState,
    pub status: Status,
    pub elapsed: f64,
    pub seconds_left: Option<f64>,
    /// What is amiss around the run, such as a cancelled job or a file that has changed since.
    pub troubles: Vec<String>,
    pub placement: Placement,
    /// What Slurm last said of its jobs.
    pub jobs: Option<String>,
    /// Answers to this viewer's requests, which the log may bring a moment later.
    pub answers: Vec<Event>,
}

/// A run in the history.
#[derive(Clone)]
pub struct RunCard {
    pub id: String,
    pub name: Option<String>,
    pub note: Option<String>,
    /// `None` for a damaged run.
    pub spec: Option<Spec>,
    pub sweep: Option<SweepPlan>,
    pub description: Description,
    pub status: Status,
    pub progress: f64,
    pub estimate: Option<Estimate>,
    /// Whether γ moved the estimate, and its interval does not allow for that.
    pub ignores_gamma: bool,
    /// Whether it was asked to finish, and left work out.
    pub is_early: bool,
    pub bytes: u64,
    /// The local time at which it was made.
    pub created: String,
}

/// A run that has a worker, or will have.
#[derive(Clone, PartialEq)]
pub struct LiveRun {
    pub id: String,
    pub status: Status,
    pub progress: f64,
}

impl RunCard {
    /// Its name, or else its id.
    pub fn label(&self) -> String {
        self.name.clone().unwrap_or_else(|| format!("run {}", self.id))
    }

    /// The one that gives the run again. A damaged run has none.
    pub fn command(&self) -> Option<String> {
        let of_sweep = self.sweep.as_ref().map(|own| command_line(own.arguments()));
        of_sweep.or_else(|| self.spec.as_ref().map(Spec::command))
    }
}

impl RunView {
    pub fn fit(&self) -> Option<&FitResult> {
        self.state.fit.as_ref()
    }

    pub fn over_time(&self) -> Option<&OverTime> {
        self.fit()?.analysis.over_time.as_ref()
    }

    /// False once a fit turns out to have learned nothing.
    pub fn has_learners(&self) -> bool {
        self.fit().is_none_or(FitResult::has_learners)
    }

    pub fn interval(&self, estimate: Estimate) -> [f64; 2] {
        estimate.interval(self.plan.level)
    }

    pub fn report(&self) -> Report<'_> {
        let Self { id, name, spec, plan, versions, description, state, .. } = self;
        Report { run: id, name: name.as_deref(), spec, plan, versions, description, state }
    }

    pub fn warnings(&self) -> Vec<String> {
        [self.report().warnings(), self.troubles.clone()].concat()
    }

    /// The commands that give this run again, and that show it.
    pub fn commands(&self) -> Vec<(&'static str, String)> {
        let again = [self.report().arguments(), self.placement.arguments()].concat();
        let next = match self.status {
            Status::Done => ("To print its result:", vec!["attach", &self.id, "--plain"]),
            _ if self.status.is_live() => ("To watch it:", vec!["attach", &self.id]),
            _ => ("To go on with it:", vec!["resume", &self.id]),
        };
        vec![("To run it again:", command_line(again)), (next.0, command_line(next.1))]
    }

    /// What stays in the shell once the dashboard is gone.
    pub fn parting_words(&self) -> String {
        let Self { id, status, .. } = self;
        match status {
            Status::Queued | Status::Running => {
                format!("Run {id} goes on. To watch it again: cdml attach {id}\n")
            }
            Status::Done => format!("Run {id} is done. To see it again: cdml attach {id}\n"),
            Status::Failed(_) => format!("Run {id} failed. To see why: cdml attach {id}\n"),
            _ => format!("Run {id} is {status}. To go on with it: cdml resume {id}\n"),
        }
    }

    /// The values of γ that have been tried with this penalty, rising.
    pub fn gammas(&self, penalty: Penalty) -> impl Iterator<Item = &GammaPoint> {
        let positive = self
            .state
            .gammas
            .iter()
            .filter(move |point| point.gamma > 0.0 && point.penalty == penalty);
        self.state.gamma(0.0, penalty).into_iter().chain(positive)
    }

    /// The run's own γ, if it lies on this penalty's path.
    pub fn chosen_gamma(&self, penalty: Penalty) -> Option<f64> {
        let chosen = self.fit()?.gamma?;
        (chosen.penalty == penalty || chosen.value == 0.0).then_some(chosen.value)
    }

    pub(super) fn learn(&mut self, answer: Event) {
        self.state.apply(answer.clone());
        self.answers.push(answer);
    }

    pub(super) fn after(mut self, older: Load<Self>) -> Self {
        if let Load::Ready(older) = older {
            older.answers.into_iter().for_each(|answer| self.learn(answer));
        }
        self
    }
}
