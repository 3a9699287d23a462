//! Small operations on slices and numbers.

use std::ops::{Add, Mul};

/// Sums in sixteen lanes, which compiles to SIMD and gives one answer on every processor.
#[inline(always)]
pub fn dot<T: Copy + Default + Add<Output = T> + Mul<Output = T>>(left: &[T], right: &[T]) -> T {
    let ((left, left_rest), (right, right_rest)) =
        (left.as_chunks::<16>(), right.as_chunks::<16>());
    let mut lanes = [T::default(); 16];
    for (left, right) in left.iter().zip(right) {
        for lane in 0..16 {
            lanes[lane] = lanes[lane] + left[lane] * right[lane];
        }
    }
    // Hiding the lanes keeps the compiler from narrowing the loop to suit the sum below.
    let lanes = std::hint::black_box(lanes);
    let quarters: [T; 4] = std::array::from_fn(|lane| {
        (lanes[lane] + lanes[lane + 8]) + (lanes[lane + 4] + lanes[lane + 12])
    });
    let whole = (quarters[0] + quarters[2]) + (quarters[1] + quarters[3]);
    left_rest.iter().zip(right_rest).fold(whole, |sum, (&a, &b)| sum + a * b)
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

/// Runs a loop compiled for the widest SIMD that this processor has. What it calls gains only if
/// it is `#[inline(always)]`.
macro_rules! vectorised {
    ($body:expr) => {
        $crate::numeric::dispatch(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use vectorised;

/// The bound makes the closure `FnOnce`. Any other kind is called through a shim that is compiled
/// without the SIMD features.
#[inline(always)]
pub fn dispatch<T>(body: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(body)
}
