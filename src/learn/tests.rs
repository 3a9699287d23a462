//! Each learner on its own.
