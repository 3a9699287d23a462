//! A worker's housekeeping beside its job: obeying requests, waiting for cores, writing the log.

use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant, UNIX_EPOCH};

use super::Worker;
use crate::error::Result;
use crate::job;
use crate::runs::launch::WorkerState;
use crate::runs::log::Clock;
use crate::runs::memory;
use crate::runs::queue::{Line, Ticket};
use crate::runs::status::Requests;

/// How long a job may take to save and return once it is told to stop.
const GRACE: Duration = Duration::from_secs(5);
/// A run that was taken for a quick one joins the long ones after so many seconds of work.
const LONGEST_QUICK: f64 = 30.0;

pub struct Watch<'a> {
    worker: &'a Worker<'a>,
    is_quick: bool,
    ticket: Option<Ticket>,
    state: Option<WorkerState>,
    clock: Clock,
    logged_seconds: f64,
    last_tick: Instant,
    cancelled: Option<Instant>,
}

impl<'a> Watch<'a> {
    pub(super) fn new(worker: &'a Worker<'a>) -> Self {
        Self {
            worker,
            is_quick: worker
                .run
                .record()
                .is_ok_and(|own| job::is_quick(&own.plan, &own.description)),
            ticket: None,
            state: None,
            clock: Clock::default(),
            logged_seconds: 0.0,
            last_tick: Instant::now(),
            cancelled: None,
        }
    }

    pub fn tick(&mut self) -> Result<()> {
        let Worker { run, launch, host, element, .. } = *self.worker;
        let requests = match launch.question {
            Some(_) => Requests { pause: false, stop: !launch.exists(), ..run.requests() },
            None => run.requests(),
        };
        let is_there = run.confirm();
        if host.cancel.fetch_or(requests.stop || is_there.is_err(), Relaxed)
            && self.worker.is_process()
            && self.cancelled.get_or_insert_with(Instant::now).elapsed() > GRACE
        {
            // Every file is sound at every moment, so this loses only unsaved work.
            std::process::exit(1);
        }
        is_there?;
        host.hurries.fetch_or(requests.finish, Relaxed);
        self.count_time();
        if self.clock.seconds - self.logged_seconds >= 0.5 {
            // What one stage has freed would otherwise add to the next one's peak.
            if self.worker.is_process() && self.clock.seconds.floor() > self.logged_seconds {
                memory::release_freed();
            }
            self.log_time();
        }
        let state = if self.may_work(requests.pause)? {
            WorkerState::Working
        } else {
            WorkerState::Waiting
        };
        host.held.store(state == WorkerState::Waiting, Relaxed);
        let is_timed = state == WorkerState::Working && launch.question.is_none();
        *host.clock.lock().unwrap() = is_timed.then_some((self.clock, self.last_tick));
        if self.state.as_ref() != Some(&state) {
            launch.write_note(element, self.state.insert(state).clone())?;
        }
        host.log.flush()
    }

    fn may_work(&mut self, is_paused: bool) -> Result<bool> {
        let Worker { run, launch, threads, .. } = *self.worker;
        if is_paused || launch.array.is_some() {
            // A paused run gives its cores to the next in line.
            self.ticket = None;
            return Ok(!is_paused);
        }
        if self.is_quick && self.clock.seconds > LONGEST_QUICK {
            (self.is_quick, self.ticket) = (false, None);
        }
        let was_called = self.ticket.is_some() && self.state == Some(WorkerState::Working);
        let ticket = match &mut self.ticket {
            Some(ticket) => ticket,
            none => none.insert(Line::here(&run.store, self.is_quick)?.join(threads)?),
        };
        ticket.line.move_up();
        Ok(was_called
            || launch.placement.urgent
            || self.worker.host.hurries.load(Relaxed)
            || ticket.is_called())
    }

    fn count_time(&mut self) {
        let passed = std::mem::replace(&mut self.last_tick, Instant::now()).elapsed();
        if self.state == Some(WorkerState::Working) {
            self.clock.seconds += passed.as_secs_f64();
        } else if self.clock.seconds == 0.0 {
            self.clock.began = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
        }
    }

    pub fn log_time(&mut self) {
        self.count_time();
        self.logged_seconds = self.clock.seconds;
        // The time that a fit took does not grow with the questions to it.
        if self.worker.launch.question.is_none() {
            self.worker.host.log.push_clock(self.clock);
        }
    }
}
