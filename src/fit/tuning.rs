//! Choosing γ: the paper's Algorithm 2, on each fold's validation rows.
//!
//! The rows are halved into A and B. The γ = 0 fit gives θ₀ on A, and ĝ = ℓ̂ − θ₀·m̂. Each γ gives
//! θ_γ on A, and is scored by (Y − ĝ − θ_γ·D)² on B, with D centred.

use super::Repeat;
use super::centred::{Centred, OUTCOME, TREATMENT};
use super::networks::NetFit;
use crate::numeric::{mean, variance, weighted_mean};

/// One γ's weighted squared error on each B row of every fold.
pub struct Scores(pub Vec<f64>);

impl Repeat<'_> {
    pub(super) fn scores(
        &self,
        centred: &Centred,
        plain: &[NetFit],
        coordinated: &[NetFit],
    ) -> Scores {
        let mut scores = Vec::new();
        for ((fold, plain), coordinated) in self.folds.iter().zip(plain).zip(coordinated) {
            // Each row with its residuals v and r; the outcome's own is r + β·v.
            let residuals = |fit: &NetFit| -> Vec<(usize, f64, f64)> {
                let predictions = fit.validation[TREATMENT].iter().zip(&fit.validation[OUTCOME]);
                let rows = fold.validation.iter().map(|&row| row as usize).zip(predictions);
                rows.map(|(row, (m, g))| {
                    (row, centred.values(TREATMENT)[row] - m, centred.values(OUTCOME)[row] - g)
                })
                .collect()
            };
            let slope_on_a = |residuals: &[(usize, f64, f64)]| {
                let a =
                    residuals.iter().step_by(2).map(|&(row, v, r)| (self.design.weight(row), v, r));
                let (vr, vv) =
                    a.fold((0.0, 0.0), |(vr, vv), (w, v, r)| (vr + w * v * r, vv + w * v * v));
                if vv > 0.0 { vr / vv } else { 0.0 }
            };
            let base = residuals(plain);
            let slope = slope_on_a(&base);
            let shift = slope_on_a(&residuals(coordinated)) - slope;
            let (treatment, b) = (&self.design.treatment, base.iter().skip(1).step_by(2));
            let level = weighted_mean(
                b.clone().map(|&(row, ..)| (treatment[row], self.design.weight(row))),
            );
            scores.extend(b.map(|&(row, v, r)| {
                self.design.weight(row) * (r - slope * v - shift * (treatment[row] - level)).powi(2)
            }));
        }
        Scores(scores)
    }
}

impl Scores {
    pub fn relative_to(&self, plain: &Self) -> f64 {
        let ratio = mean(&self.0) / mean(&plain.0);
        if ratio.is_finite() { ratio } else { 1.0 }
    }

    fn clearly_beats(&self, plain: &Self) -> bool {
        let gains: Vec<f64> = plain.0.iter().zip(&self.0).map(|(plain, own)| plain - own).collect();
        mean(&gains) > (variance(&gains) / (gains.len() as f64 - 1.0)).sqrt()
    }
}

/// The place of the lowest score. If `cautious`, the first, at γ = 0, stands unless clearly beaten.
pub fn choose(scores: &[Scores], cautious: bool) -> usize {
    let lowest = (0..scores.len())
        .min_by(|&a, &b| mean(&scores[a].0).total_cmp(&mean(&scores[b].0)))
        .unwrap_or(0);
    if cautious && !scores[lowest].clearly_beats(&scores[0]) { 0 } else { lowest }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_leaves_zero_only_for_a_clear_gain_and_the_paper_for_any() {
        let gaining = |gain: f64| {
            Scores((0..400).map(|row| 5.0 - gain + f64::from(row % 2) * 2.0 - 1.0).collect())
        };
        let scores = |gain| [Scores(vec![5.0; 400]), gaining(-0.5), gaining(gain)];
        assert_eq!(choose(&scores(0.02), true), 0);
        assert_eq!(choose(&scores(0.02), false), 2);
        assert_eq!(choose(&scores(0.5), true), 2);
    }
}
