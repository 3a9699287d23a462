//! Seeded random streams, named so that results depend on neither threads nor schedule.

use rand::SeedableRng;
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// A place in the tree of streams that grows from one seed, such as (seed, repeat, fold, purpose).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream(u64);

impl Stream {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn named(self, purpose: &str) -> Self {
        Self(xxh3_64_with_seed(purpose.as_bytes(), self.0))
    }

    pub fn numbered(self, index: usize) -> Self {
        Self(xxh3_64_with_seed(&(index as u64).to_le_bytes(), self.0))
    }

    /// For a library that seeds its own generator.
    pub fn seed(self) -> u64 {
        self.0
    }

    pub fn random(self) -> Random {
        Random::seed_from_u64(self.0)
    }
}
