//! Small operations on slices and numbers.

use std::iter::Sum;
use std::ops::{AddAssign, Mul};

/// Sums in sixteen lanes, which compiles to SIMD and gives one answer on every processor.
#[inline(always)]
pub fn dot<T: Copy + Default + AddAssign + Mul<Output = T> + Sum>(left: &[T], right: &[T]) -> T {
    let ((left, left_rest), (right, right_rest)) =
        (left.as_chunks::<16>(), right.as_chunks::<16>());
    let mut lanes = [T::default(); 16];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..16 {
            lanes[lane] += left[lane] * right[lane];
        }
    }
    for half in [8, 4, 2, 1] {
        for lane in 0..half {
            let other = lanes[lane + half];
            lanes[lane] += other;
        }
    }
    lanes[0] += left_rest.iter().zip(right_rest).map(|(&a, &b)| a * b).sum();
    lanes[0]
}

pub fn logistic(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

/// At most `most` of the items, evenly spaced and in order.
pub fn thin<T: Copy>(items: Vec<T>, most: usize) -> Vec<T> {
    if items.len() <= most {
        items
    } else {
        (0..most).map(|index| items[index * items.len() / most]).collect()
    }
}

pub fn knob(name: &str, default: f64) -> f64 {
    std::env::var(format!("K_{name}")).map_or(default, |text| text.parse().unwrap())
}
