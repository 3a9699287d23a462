//! The strength of instruments, whether they agree, and the Anderson-Rubin set that stays valid
//! when they are weak.

use std::f64::consts::{FRAC_PI_2, PI};

use faer::Mat;
use serde::{Deserialize, Serialize};

use super::sample::Sample;
use super::wald::Wald;
use super::{ConfidenceSet, Estimate, FirstStage, OverIdentification, Stages, median_estimate};
use crate::finding::{Finding, Kind};
use crate::numeric::{Gram, dot, median};

pub const WEAK_F: f64 = 10.0;
/// Stands for the infinite F of an instrument that fixes the treatment.
const LARGEST_F: f64 = 1e12;
/// Below this p-value, instruments are said to disagree.
const DISAGREEMENT: f64 = 0.01;
const ANGLES: usize = 720;

/// What one repeat knows of its instruments. Each has a score of its own, aⱼ·θ + bⱼ.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Relevance {
    f: f64,
    /// The sums of every aⱼ, then of every bⱼ.
    totals: Vec<f64>,
    /// The square matrix of their clustered cross-products.
    products: Vec<f64>,
}

impl Relevance {
    /// `fill` writes a row's a and b for each of `count` instruments.
    pub fn new(
        sample: Sample,
        f: f64,
        count: usize,
        fill: impl Fn(usize, &mut [f64], &mut [f64]),
    ) -> Self {
        let (totals, products) = sample.vector_sums(2 * count, |i, row| {
            let (a, b) = row.split_at_mut(count);
            fill(i, a, b);
        });
        let products = products.col_iter().flat_map(|column| column.iter().copied()).collect();
        Self { f: if f.is_nan() { 0.0 } else { f.min(LARGEST_F) }, totals, products }
    }

    /// The median F and the mean sums, with the spread over splits added to their variance.
    pub fn pooled(repeats: &[&Self]) -> Self {
        let width = repeats[0].totals.len();
        let mean = |of: &dyn Fn(&Self) -> f64| {
            repeats.iter().map(|repeat| of(repeat)).sum::<f64>() / repeats.len() as f64
        };
        let totals: Vec<f64> = (0..width).map(|j| mean(&|repeat| repeat.totals[j])).collect();
        let product = |cell: usize| {
            let gap = |repeat: &Self, j: usize| repeat.totals[j] - totals[j];
            mean(&|r| r.products[cell] + gap(r, cell / width) * gap(r, cell % width))
        };
        let products = (0..width * width).map(product).collect();
        Self { f: median(repeats.iter().map(|repeat| repeat.f)), totals, products }
    }

    /// The first stage of the estimate `theta`. `clusters` counts those of the rows, if any.
    pub fn judge(
        &self,
        theta: f64,
        level: f64,
        clusters: Option<usize>,
        stages: Vec<Stages>,
    ) -> FirstStage {
        // With no more clusters than instruments, the statistic is fixed by their number.
        let can_test = clusters.is_none_or(|count| count > self.totals.len() / 2);
        FirstStage {
            f: self.f,
            anderson_rubin: (self.f < WEAK_F).then(|| self.anderson_rubin(theta, level)).flatten(),
            stages,
            over_identification: self.over_identification(theta).filter(|_| can_test),
        }
    }

    /// Hansen's J: the least of (Σψ)ᵀS⁻¹(Σψ) over θ, with the scores' covariance S taken at `theta`.
    fn over_identification(&self, theta: f64) -> Option<OverIdentification> {
        let (a, b) = self.totals.split_at(self.totals.len() / 2);
        let covariance = self.covariance(theta, 1.0);
        let weighted = Gram::new(covariance.as_ref()).solve(a);
        let efficient = -dot(&weighted, b) / dot(&weighted, a);
        let Wald { statistic, freedom } = Wald::new(&self.sums(efficient, 1.0), &covariance);
        let freedom = freedom.saturating_sub(1);
        (freedom > 0 && statistic.is_finite()).then(|| OverIdentification {
            statistic,
            freedom,
            p_value: Wald { statistic, freedom }.p_value(),
        })
    }

    fn product(&self, j: usize, k: usize) -> f64 {
        self.products[j * self.totals.len() + k]
    }

    /// Each instrument's Σ(a·x + b·y).
    fn sums(&self, x: f64, y: f64) -> Vec<f64> {
        let (a, b) = self.totals.split_at(self.totals.len() / 2);
        a.iter().zip(b).map(|(a, b)| a * x + b * y).collect()
    }

    fn covariance(&self, x: f64, y: f64) -> Mat<f64> {
        let count = self.totals.len() / 2;
        Mat::from_fn(count, count, |j, k| {
            x * x * self.product(j, k)
                + x * y * (self.product(j, count + k) + self.product(count + j, k))
                + y * y * self.product(count + j, count + k)
        })
    }

    /// Anderson and Rubin's test that θ = x/y.
    pub fn p_value(&self, x: f64, y: f64) -> f64 {
        Wald::new(&self.sums(x, y), &self.covariance(x, y)).p_value()
    }

    /// The θ where (Σψ)ᵀ(Σψψᵀ)⁻¹(Σψ) is within the χ² quantile for the number of instruments.
    /// Writing θ = centre + scale·tan(angle) brings both infinities into a finite search, and makes
    /// the statistic a slow wave in the angle.
    fn anderson_rubin(&self, theta: f64, level: f64) -> Option<ConfidenceSet> {
        let count = self.totals.len() / 2;
        let trace = |j0, k0| (0..count).map(|j| self.product(j0 + j, k0 + j)).sum::<f64>();
        let centre = -trace(0, count) / trace(0, 0);
        let scale = (trace(count, count) / trace(0, 0) - centre * centre).max(0.0).sqrt();
        if scale == 0.0 {
            return Some(ConfidenceSet::Between(theta, theta));
        }
        let accepts = |angle: f64| {
            self.p_value(centre * angle.cos() + scale * angle.sin(), angle.cos()) >= 1.0 - level
        };

        let mut angles: Vec<f64> =
            (0..=ANGLES).map(|step| PI * step as f64 / ANGLES as f64 - FRAC_PI_2).collect();
        angles.push(((theta - centre) / scale).atan());
        angles.sort_by(f64::total_cmp);
        let accepted: Vec<bool> = angles.iter().map(|&angle| accepts(angle)).collect();
        let edges: Vec<f64> = (1..angles.len())
            .filter(|&step| accepted[step - 1] != accepted[step])
            .map(|step| centre + scale * bisect(angles[step - 1], angles[step], accepts).tan())
            .collect();
        // Several instruments can give several pieces. The set returned covers them all.
        if accepted[0] {
            let widest = edges
                .as_chunks::<2>()
                .0
                .iter()
                .max_by(|p, q| (p[1] - p[0]).total_cmp(&(q[1] - q[0])));
            let outside = widest.map(|&[low, high]| ConfidenceSet::Outside(low, high));
            Some(outside.unwrap_or(ConfidenceSet::Everything))
        } else {
            Some(ConfidenceSet::Between(*edges.first()?, *edges.last()?))
        }
    }
}

impl FirstStage {
    pub fn is_weak(&self) -> bool {
        self.f < WEAK_F
    }

    /// Hansen's test does not hold for weak instruments, so only strong ones can fail it.
    pub(super) fn fault(&self) -> Option<Finding> {
        if self.is_weak() {
            let empty_set = self.anderson_rubin.is_none();
            return Some(Kind::WeakInstruments { f: self.f, empty_set }.warning());
        }
        let p_value = self.over_identification?.p_value;
        (p_value < DISAGREEMENT).then(|| Kind::InstrumentsDisagree { p_value }.check(false))
    }
}

impl Stages {
    /// Each instrument's medians. Needs at least one repeat.
    pub(super) fn median(repeats: &[&[Self]]) -> Vec<Self> {
        let middle = |at: usize, of: fn(&Self) -> Option<Estimate>| {
            let all: Option<Vec<_>> = repeats.iter().map(|own| of(own.get(at)?)).collect();
            all.map(median_estimate)
        };
        let each = |at| Self {
            first: middle(at, |own| own.first),
            reduced: middle(at, |own| own.reduced),
        };
        (0..repeats[0].len()).map(each).collect()
    }
}

/// The point between two others at which a test changes its answer.
fn bisect(mut low: f64, mut high: f64, test: impl Fn(f64) -> bool) -> f64 {
    let at_low = test(low);
    for _ in 0..50 {
        let middle = low.midpoint(high);
        *(if test(middle) == at_low { &mut low } else { &mut high }) = middle;
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::infer::fixtures::assert_close;

    fn set(a: f64, b: f64) -> ConfidenceSet {
        let relevance =
            Relevance { f: 1.0, totals: vec![a, b], products: vec![1.0, 0.0, 0.0, 1.0] };
        relevance.anderson_rubin(-b / a, 0.95).unwrap()
    }

    #[test]
    fn one_instrument_gives_the_roots_of_the_quadratic() {
        // (aθ + b)² = χ²(θ² + 1)
        let roots = |a: f64, b: f64| {
            let chi = 1.959_963_984_540_054_f64.powi(2);
            let reach = (chi * (a * a + b * b - chi)).sqrt();
            [(-a * b - reach) / (a * a - chi), (-a * b + reach) / (a * a - chi)]
        };
        let ConfidenceSet::Between(low, high) = set(-3.0, 2.0) else { panic!("unbounded") };
        assert_close(low, roots(-3.0, 2.0)[0], 1e-8);
        assert_close(high, roots(-3.0, 2.0)[1], 1e-8);
        let ConfidenceSet::Outside(low, high) = set(-1.0, 3.0) else { panic!("not two rays") };
        assert_close(low, roots(-1.0, 3.0)[1], 1e-8);
        assert_close(high, roots(-1.0, 3.0)[0], 1e-8);
        assert_eq!(set(-1.0, 1.0), ConfidenceSet::Everything);
    }
}
