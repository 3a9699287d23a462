//! Turns the progress of a stage's tasks into events.

use std::ops::Range;
use std::sync::Mutex;

use super::Recorder;
use super::pool::locked;
use crate::event::{Event, Stage};

pub struct Progress<'a> {
    recorder: Recorder<'a>,
    pub repeat: usize,
    pub stage: Stage,
    /// The stage's part of the whole repeat.
    span: Range<f32>,
    /// Each task's learner, and its share done.
    tasks: Mutex<Vec<(&'static str, f32)>>,
}

impl<'a> Progress<'a> {
    pub fn new(recorder: Recorder<'a>, repeat: usize, stage: Stage, span: Range<f32>) -> Self {
        recorder.emit(Event::Progress { repeat, stage, done: span.start });
        Self { recorder, repeat, stage, span, tasks: Mutex::default() }
    }

    /// Returns the task's number.
    pub fn enrol(&self, learner: &'static str) -> usize {
        let mut tasks = locked(&self.tasks);
        if tasks.iter().all(|(name, _)| *name != learner) {
            self.report(learner, 0.0);
        }
        tasks.push((learner, 0.0));
        tasks.len() - 1
    }

    fn report(&self, learner: &str, done: f32) {
        self.recorder.emit(Event::Learner { repeat: self.repeat, name: learner.into(), done });
    }

    pub fn set(&self, task: usize, done: f32) {
        let mut tasks = locked(&self.tasks);
        let (learner, before) = tasks[task];
        if !self.recorder.writes() || (done < 1.0 && done < before + 0.02) {
            return;
        }
        tasks[task].1 = done;
        let mean = |wanted: &dyn Fn(&str) -> bool| {
            let shares = tasks.iter().filter(|(name, _)| wanted(name)).map(|(_, done)| done);
            shares.clone().sum::<f32>() / shares.count() as f32
        };
        let (repeat, stage) = (self.repeat, self.stage);
        let done = self.span.start + (self.span.end - self.span.start) * mean(&|_| true);
        self.report(learner, mean(&|name| name == learner));
        self.recorder.emit(Event::Progress { repeat, stage, done });
    }
}
