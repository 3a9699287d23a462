//! A fit's use of its host: typed checkpoints and events, or neither for passing work.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Host;
use crate::error::{Context, Result};
use crate::event::Event;

/// The first byte of every checkpoint. Raise it when a stored type or its meaning changes: older
/// checkpoints then count as absent, and their work is done again from the run's rows.
const LAYOUT: u8 = 1;

#[derive(Clone, Copy)]
pub struct Recorder<'a> {
    host: &'a dyn Host,
    reads: bool,
    writes: bool,
    /// The one whose work this is.
    outcome: usize,
    outcomes: usize,
}

impl<'a> Recorder<'a> {
    pub fn new(host: &'a dyn Host) -> Self {
        Self { host, reads: true, writes: true, outcome: 0, outcomes: 1 }
    }

    /// Builds on the checkpoints and leaves no trace.
    pub fn read_only(self) -> Self {
        Self { writes: false, ..self }
    }

    /// Undoes [`Self::read_only`].
    pub fn writing(self) -> Self {
        Self { writes: self.reads, ..self }
    }

    /// For a fit of other rows, which only heeds pauses and stops.
    pub fn detached(self) -> Self {
        Self { reads: false, writes: false, ..self }
    }

    /// Gives each of so many outcomes its part of the progress.
    pub fn among(self, outcomes: usize) -> Self {
        Self { outcomes: self.outcomes.max(outcomes), ..self }
    }

    /// Keeps one outcome's checkpoints apart from the others'.
    pub fn of_outcome(self, outcome: usize) -> Self {
        Self { outcome, ..self }
    }

    pub fn has_other_outcomes(self) -> bool {
        self.outcomes > 1
    }

    pub fn is_of_first_outcome(self) -> bool {
        self.outcome == 0
    }

    pub fn writes(self) -> bool {
        self.writes
    }

    /// Whether viewers are shown the work as it goes, and not only its progress.
    pub fn shows(self) -> bool {
        self.writes && self.is_watched()
    }

    /// Whether more than its estimate is wanted.
    pub fn is_watched(self) -> bool {
        self.is_of_first_outcome() && self.host.is_watched()
    }

    fn name(self, key: &str) -> String {
        match self.outcome {
            0 => key.into(),
            outcome => format!("outcome{outcome}.{key}"),
        }
    }

    pub fn proceed(self) -> Result<()> {
        self.host.proceed()
    }

    /// Later questions build on what a hurried fit learned, but a fit of other rows takes its time.
    pub fn hurries(self) -> bool {
        self.reads && self.host.hurries()
    }

    pub fn emit(self, event: Event) {
        let [outcome, count] = [self.outcome, self.outcomes].map(|own| own as f32);
        match event {
            Event::Progress { repeat, stage, done } if self.writes => {
                self.host.emit(Event::Progress { repeat, stage, done: (outcome + done) / count });
            }
            _ if self.shows() => self.host.emit(event),
            _ => {}
        }
    }

    pub fn save(self, key: &str, value: &impl Serialize) -> Result<()> {
        if !self.writes {
            return Ok(());
        }
        let mut bytes = vec![LAYOUT];
        postcard::to_extend(value, &mut bytes).or_failure(|| format!("cannot encode {key}"))?;
        self.host.save(&self.name(key), &bytes)
    }

    pub fn load<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>> {
        let bytes = if self.reads { self.host.load(&self.name(key))? } else { None };
        Ok(bytes.and_then(|bytes| postcard::from_bytes(bytes.strip_prefix(&[LAYOUT])?).ok()))
    }

    pub fn discard(self, key: &str) {
        if self.writes {
            self.host.discard(&self.name(key));
        }
    }

    /// The checkpoint, or else the value, which becomes the checkpoint.
    pub fn remember<T: Serialize + DeserializeOwned>(
        self,
        key: &str,
        compute: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if let Some(value) = self.load(key)? {
            return Ok(value);
        }
        let value = compute()?;
        self.save(key, &value)?;
        Ok(value)
    }
}
