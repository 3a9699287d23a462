//! Another treatment times a line in each bin of a modifier. The terms are orthogonal, so each is
//! fitted and tested by its own sums.

use super::modifier::{Bins, Member};
use crate::infer::sample::Sample;

/// A line whose values spread by less than this share of their squares is flat but for rounding.
const FLAT: f64 = 1e-12;
/// With fewer rows for each term, their statistics no longer follow the χ².
const FEWEST_ROWS_FOR_A_TERM: usize = 10;
/// A leak counts only at some multiple of this share of the estimate's error, however sure it is.
const SLIGHT: f64 = 0.1;

/// Fitted to two residuals: the first treatment's, and the outcome's.
pub struct Terms {
    /// Each row's bin, and its two terms: the treatment, and that times the modifier's distance from
    /// the bin's centre.
    rows: Vec<(usize, [f64; 2])>,
    /// For each bin, those of its two terms.
    sums: Vec<[Sums; 2]>,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    /// Zero for a term that is empty.
    squares: f64,
    /// With each of the residuals.
    products: [f64; 2],
    variances: [f64; 2],
}

/// Robust tests that the terms explain nothing, in a normal law's standard errors.
#[derive(Clone, Copy)]
pub struct Evidence {
    /// Of each residual.
    each: [f64; 2],
    /// Of what the two have in common. Only many terms can show that, and they may be small.
    shared: f64,
}

impl Evidence {
    pub fn of_either(self) -> f64 {
        self.each[0].max(self.each[1]).max(self.shared)
    }

    pub fn of_leak(self) -> f64 {
        self.each[0].min(self.each[1]).max(self.shared)
    }
}

impl Terms {
    pub fn fit(
        sample: Sample,
        bins: &Bins,
        treatment: impl Fn(usize) -> f64,
        residuals: [&[f64]; 2],
    ) -> Self {
        let mut moments = vec![[0.0; 2]; bins.count];
        for &Member { position, bin, value } in &bins.members {
            let square = sample.weight(position) * treatment(position).powi(2);
            moments[bin] = [moments[bin][0] + square, moments[bin][1] + square * value];
        }
        let centres = Vec::from_iter(moments.iter().map(|&[whole, part]| ratio(part, whole)));
        let mut sums = vec![[Sums::default(); 2]; bins.count];
        let row = |&Member { position, bin, value }: &Member| {
            let (own, weight) = (treatment(position), sample.weight(position));
            let terms = [own, own * (value - centres[bin])];
            for (sums, term) in sums[bin].iter_mut().zip(terms) {
                sums.squares += weight * term * term;
                for (at, values) in residuals.iter().enumerate() {
                    let score = weight * term * values[position];
                    sums.products[at] += score;
                    sums.variances[at] += score * score;
                }
            }
            (bin, terms)
        };
        let rows = bins.members.iter().map(row).collect();
        for ([level, tilt], centre) in sums.iter_mut().zip(centres) {
            if tilt.squares <= FLAT * level.squares * centre * centre {
                *tilt = Sums::default();
            }
        }
        Self { rows, sums }
    }

    fn present(&self) -> impl Iterator<Item = &Sums> {
        self.sums.as_flattened().iter().filter(|own| own.squares > 0.0)
    }

    /// Those beyond the one slope that the treatment has anyway.
    pub fn count(&self) -> usize {
        self.present().count().saturating_sub(1)
    }

    /// `noise` is the standard error of the first treatment's score.
    pub fn evidence(&self, noise: f64) -> Evidence {
        let count = self.count();
        let is_testable = count > 0 && count * FEWEST_ROWS_FOR_A_TERM <= self.rows.len();
        let each = [0, 1].map(|at| {
            let own = self.present().map(|own| ratio(own.products[at].powi(2), own.variances[at]));
            if is_testable { as_normal(own.sum(), count) } else { 0.0 }
        });
        // Each term's part in the leak averages zero if the outcome's errors do, whatever its size.
        let parts = || self.present().map(|own| own.products[0] * own.products[1] / own.squares);
        let spread = parts().map(|part| part * part).sum::<f64>().sqrt();
        Evidence { each, shared: ratio(parts().sum::<f64>().abs(), spread.max(SLIGHT * noise)) }
    }

    /// Of each residual, for each of the bins' members.
    pub fn predictions(&self) -> [Vec<f64>; 2] {
        [0, 1].map(|at| {
            let part = |(own, term): (&Sums, &f64)| ratio(own.products[at], own.squares) * term;
            let row = |(bin, terms): &(usize, [f64; 2])| {
                self.sums[*bin].iter().zip(terms).map(part).sum()
            };
            self.rows.iter().map(row).collect()
        })
    }
}

fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

/// Wilson and Hilferty's cube root of a χ², which still ranks those whose p-values round to zero.
fn as_normal(statistic: f64, freedom: usize) -> f64 {
    let variance = 2.0 / (9.0 * freedom as f64);
    ((statistic / freedom as f64).cbrt() - 1.0 + variance) / variance.sqrt()
}
