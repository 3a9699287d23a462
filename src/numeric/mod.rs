//! Numerical building blocks that know nothing of treatments or tables.

mod histogram;
mod matrix;
mod moments;
mod random;
mod solve;
mod sweep;
mod vector;

pub use histogram::Histogram;
pub use matrix::Matrix;
pub use moments::{mean, median, quantile, variance, weighted_mean};
pub use random::{Random, Stream};
pub use solve::{Gram, REDUNDANT};
pub use sweep::Demeaner;
pub(crate) use vector::vectorised;
pub use vector::{dispatch, dot, logistic, thin};
