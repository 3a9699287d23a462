//! Filling a confounder's gaps leaves those rows confounded. This finds the features where it does.
//!
//! Two things must both show. Where the feature is known, it confounds by enough to matter. And the
//! rows that lack it differ from the others in the way that this predicts: they do not where a gap
//! is a fact in itself, such as the income of a spouse whom one does not have.

use std::sync::Arc;

use crate::data::prepare::Scene;
use crate::data::prepare::evidence::{BEYOND_CHANCE, QuickFit, chi_squared_p};
use crate::data::table::Column;
use crate::finding::{Finding, Kind};
use crate::numeric::dot;

/// A bias, in standard errors, that leaves the interval its coverage.
const BEARABLE: f64 = 0.4;

/// Features whose gaps come together, as those of an age and its square do. Each is redundant beside
/// the others, so they are weighed as one.
struct Gaps {
    features: Vec<usize>,
    /// For each row of the sample.
    lacking: Vec<bool>,
}

/// The rows to keep, and a note on why the others go.
pub fn confounded(scene: &Scene, features: &[Arc<Column>]) -> Option<(Vec<bool>, Finding)> {
    let sets = Some(gather_gaps(scene, features)).filter(|sets| !sets.is_empty())?;
    let fit = QuickFit::new(features, scene.variables, &scene.rows, true);
    let mut biases: Vec<(&Gaps, f64)> =
        sets.iter().filter_map(|gaps| Some((gaps, bias(&fit, features, gaps)?))).collect();
    // The smallest biases, and those that offset the rest, are borne.
    let direction = biases.iter().map(|(_, bias)| bias).sum::<f64>().signum();
    biases.sort_by(|a, b| (direction * a.1).total_cmp(&(direction * b.1)));
    let (mut so_far, bearable) = (0.0, BEARABLE * fit.final_error());
    let harmful = biases.iter().skip_while(|(_, bias)| {
        so_far += direction * bias;
        so_far < bearable
    });
    let mut harmful: Vec<usize> = harmful.flat_map(|(gaps, _)| gaps.features.clone()).collect();
    harmful.sort_unstable();
    let is_complete = |row: usize| harmful.iter().all(|&at| !features[at].is_missing(row));
    let lacking: Vec<bool> = scene.rows.iter().map(|&row| !is_complete(row)).collect();
    let [[others, error], [complete, own_error]] = estimates(&fit, &lacking);
    (direction * (others - complete) > error.hypot(own_error)).then(|| {
        let keep: Vec<bool> = (0..scene.table.rows()).map(is_complete).collect();
        let mut names: Vec<&String> = harmful.iter().map(|&at| &features[at].name).collect();
        names.dedup();
        let rows = keep.iter().filter(|&&kept| !kept).count();
        (keep, Kind::ConfoundedGaps { rows }.note().about(names))
    })
}

fn gather_gaps(scene: &Scene, features: &[Arc<Column>]) -> Vec<Gaps> {
    /// Past this many patterns, new ones are not compared with the rest.
    const COMPARED: usize = 50;
    let mut sets: Vec<Gaps> = Vec::new();
    for (at, feature) in features.iter().enumerate() {
        let lacking: Vec<bool> = scene.rows.iter().map(|&row| feature.is_missing(row)).collect();
        let is_alike = |set: &&mut Gaps| {
            let pairs = || set.lacking.iter().zip(&lacking);
            pairs().filter(|(a, b)| **a && **b).count()
                > 2 * pairs().filter(|(a, b)| a != b).count()
        };
        if lacking.contains(&true) && lacking.contains(&false) {
            match sets.iter_mut().take(COMPARED).find(is_alike) {
                Some(set) => set.features.push(at),
                None => sets.push(Gaps { features: vec![at], lacking }),
            }
        }
    }
    sets
}

/// The effect and its error in the rows with gaps, and in the others.
fn estimates(fit: &QuickFit, lacking: &[bool]) -> [[f64; 2]; 2] {
    [true, false]
        .map(|side| fit.residuals.estimate((0..lacking.len()).filter(|&at| lacking[at] == side)))
}

/// How far some gaps move the estimate, if they hide confounding.
fn bias(fit: &QuickFit, features: &[Arc<Column>], gaps: &Gaps) -> Option<f64> {
    let (residuals, size) = (&fit.residuals, gaps.lacking.len() as f64);
    let share = gaps.lacking.iter().filter(|&&lacks| lacks).count() as f64 / size;
    let [[others, error], [complete, own_error]] = estimates(fit, &gaps.lacking);
    // A large category has no terms to weigh, so the rows' disagreement must speak alone.
    if gaps.features.iter().any(|&at| QuickFit::absorbs(&features[at])) {
        let shift = residuals.estimate(0..gaps.lacking.len())[0] - complete;
        return ((others - complete).abs() > 3.0 * error.hypot(own_error)).then_some(shift);
    }
    let ([cause, outcome, both], terms) = fit.contribution(&gaps.features, complete)?;
    let predicts = |added: f64, noise: &[f64]| {
        chi_squared_p(added * size / dot(noise, noise), terms as f64) < BEYOND_CHANCE
    };
    let bias = share / (1.0 - share) * both / dot(&residuals.cause, &residuals.treatment);
    let seen = (others - complete) * bias.signum();
    // Where the gaps plainly show less than half of that bias, they hide nothing.
    let is_refuted = seen < 2.0 * error && bias.abs() / share / 2.0 - seen > error;
    let confounds = predicts(cause, &residuals.cause) && predicts(outcome, &residuals.errors());
    (confounds && !is_refuted && bias.is_finite()).then_some(bias)
}
