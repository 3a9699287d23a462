//! The last few searches, since the meter and the checks ask many times about the same predictions.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, PoisonError};

use super::Outcome;
use crate::infer::sample::Sample;

const KEPT: usize = 3;

/// Each with a hash of its rows and predictions.
#[derive(Default)]
pub struct Recent(Mutex<VecDeque<(u64, Outcome)>>);

impl Recent {
    pub(super) fn of(&self, sample: Sample, search: impl FnOnce() -> Outcome) -> Outcome {
        let mut hasher = DefaultHasher::new();
        sample.rows.hash(&mut hasher);
        sample.predictions.iter().for_each(|own| hasher.write(bytemuck::cast_slice(own)));
        let (key, kept) =
            (hasher.finish(), || self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let known = kept().iter().find(|own| own.0 == key).map(|own| own.1.clone());
        known.unwrap_or_else(|| {
            let (found, mut kept) = (search(), kept());
            kept.truncate(KEPT - 1);
            kept.push_front((key, found.clone()));
            found
        })
    }
}
