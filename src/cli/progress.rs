//! A run's progress on standard error: a bar on a terminal, and lines anywhere else.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::console;
use crate::report;
use crate::runs::{Follower, Status};

/// A fit that ends sooner shows no bar, so that nothing flickers.
const BAR_DELAY: Duration = Duration::from_millis(150);
/// Lines come with each tenth of the work, but no closer than this.
const LINE_GAP: Duration = Duration::from_secs(2);
const STEPS: f64 = 1000.0;

pub struct Progress {
    bar: ProgressBar,
    label: String,
    began: Instant,
    last_line: Option<(Instant, Status, u32)>,
    reported: BTreeSet<String>,
}

impl Progress {
    pub fn new(id: &str) -> Self {
        let style = ProgressStyle::with_template("{prefix} [{bar:20}] {wide_msg}");
        let style = style.expect("a valid template").progress_chars("=> ");
        Self {
            bar: ProgressBar::new(STEPS as u64).with_style(style),
            label: format!("run {id}"),
            began: Instant::now(),
            last_line: None,
            reported: BTreeSet::new(),
        }
    }

    pub fn show(&mut self, seen: &Follower) {
        self.report(&seen.troubles);
        if !seen.status.is_live() {
            return;
        }
        let done = seen.progress().done;
        if !self.bar.is_hidden() {
            if self.began.elapsed() > BAR_DELAY {
                self.bar.set_prefix(self.label.clone());
                self.bar.set_position((done * STEPS) as u64);
                self.bar.set_message(describe(seen));
            }
            return;
        }
        let tenth = (done * 10.0) as u32;
        let is_due = self.last_line.as_ref().is_none_or(|(at, status, last_tenth)| {
            at.elapsed() > LINE_GAP && (*status != seen.status || *last_tenth != tenth)
        });
        if is_due {
            console::tell(&format!("{}: {}", self.label, describe(seen)));
            self.last_line = Some((Instant::now(), seen.status.clone(), tenth));
        }
    }

    /// Warns of each trouble once.
    pub fn report(&mut self, troubles: &[String]) {
        for trouble in troubles.iter().filter(|&trouble| self.reported.insert(trouble.clone())) {
            self.bar.suspend(|| console::warn(trouble));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}

fn describe(seen: &Follower) -> String {
    let state = &seen.results.state;
    let mut parts = vec![format!("{} {}", seen.status, report::progress(state.progress()))];
    parts.extend(seen.seconds_left.map(|left| format!("{} left", report::duration(left))));
    if let Some(sweep) = &state.sweep {
        let (done, planned) = (report::count(sweep.endings.len()), report::count(state.planned));
        parts.push(format!("{done} of {planned} fits"));
    } else if seen.results.record.plan.study.is_some() {
        let (done, planned) = (report::count(state.trials.len()), report::count(state.planned));
        parts.push(format!("{done} of {planned} trials"));
    } else if let Some(so_far) = state.estimate() {
        let [theta, se] = [so_far.theta, so_far.se].map(|x| report::number_like(x, so_far.se));
        parts.push(format!("provisional effect {theta} (se {se})"));
    }
    parts.join(", ")
}
