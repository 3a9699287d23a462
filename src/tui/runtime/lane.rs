//! A thread that does one job after another, away from the keys.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::sync::mpsc::Sender;

use crate::error::Error;
use crate::tui::state::Message;

type Job = Box<dyn FnOnce(&Errand) + Send>;

pub struct Lane {
    jobs: mpsc::Sender<(Job, Arc<AtomicBool>)>,
    /// Cancels the job that was given last.
    cancel: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

/// A job's link to the dashboard.
pub struct Errand<'a> {
    cancel: &'a AtomicBool,
    messages: &'a Sender<Message>,
}

impl Errand<'_> {
    pub fn send(&self, message: Message) {
        self.messages.blocking_send(message).ok();
    }

    /// Breaks once a later job has taken this one's place.
    pub fn flow(&self) -> ControlFlow<()> {
        if self.cancel.load(Ordering::Relaxed) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }

    /// Sleeps, unless the lane is woken. False once the job should end.
    pub fn rest(&self, time: Duration) -> bool {
        let goes_on = || !self.cancel.load(Ordering::Relaxed) && !self.messages.is_closed();
        // A wait for room in the channel may have used up the wake-up that came with a cancel.
        if goes_on() {
            std::thread::park_timeout(time);
        }
        goes_on()
    }
}

impl Lane {
    pub fn new(messages: &Sender<Message>) -> Self {
        let (jobs, queue) = mpsc::channel::<(Job, Arc<AtomicBool>)>();
        let messages = messages.clone();
        let thread = std::thread::spawn(move || {
            for (job, cancel) in queue.iter().filter(|(_, cancel)| !cancel.load(Ordering::Relaxed))
            {
                let errand = Errand { cancel: &cancel, messages: &messages };
                if let Err(panic) = catch_unwind(AssertUnwindSafe(|| job(&errand))) {
                    let text = panic.downcast_ref::<String>().map(String::as_str);
                    let cause = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
                    errand.send(Message::Done(Err(Error::Failure(format!(
                        "a fault in cdml: {cause}"
                    )))));
                }
            }
        });
        Self { jobs, cancel: Arc::default(), thread }
    }

    /// Does the job after those before it.
    pub fn queue(&mut self, job: impl FnOnce(&Errand) + Send + 'static) {
        self.cancel = Arc::default();
        self.jobs.send((Box::new(job), self.cancel.clone())).ok();
    }

    /// Does the job in place of the one before it: the latest request wins.
    pub fn replace(&mut self, job: impl FnOnce(&Errand) + Send + 'static) {
        self.cancel();
        self.queue(job);
    }

    pub fn cancel(&self) {
        self.cancel.store(true, Ordering::Relaxed);
        self.thread().unpark();
    }

    pub fn thread(&self) -> &std::thread::Thread {
        self.thread.thread()
    }

    /// Waits for every job.
    pub fn finish(self) {
        drop(self.jobs);
        self.thread.join().ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_request_stops_the_running_one_and_skips_those_between() {
        let (sender, mut messages) = tokio::sync::mpsc::channel(8);
        let mut lane = Lane::new(&sender);
        let say = |errand: &Errand, word: &str| errand.send(Message::Done(Ok(word.into())));
        let (open, gate) = mpsc::channel::<()>();
        lane.replace(move |errand| {
            say(errand, "begun");
            gate.recv().ok();
            while errand.rest(Duration::from_secs(60)) {}
        });
        assert!(
            matches!(messages.blocking_recv(), Some(Message::Done(Ok(word))) if word == "begun")
        );
        lane.replace(move |errand| say(errand, "between"));
        lane.replace(move |errand| say(errand, "latest"));
        drop(open);
        assert!(
            matches!(messages.blocking_recv(), Some(Message::Done(Ok(word))) if word == "latest")
        );
    }
}
