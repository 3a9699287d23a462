//! Keeps the other treatments' effects out of the first one's slope.
//!
//! Least squares holds another treatment fixed by one slope. Where its effect varies, and so does the
//! way in which the two treatments go together, part of that effect passes for the first one's
//! (Goldsmith-Pinkham, Hull and Kolesár 2024). So the other's residual gets a slope that varies with
//! whatever shows in either the outcome or the first treatment. Taking both is double selection
//! (Belloni, Chernozhukov and Hansen 2014): a term that escapes is weak in both, and leaks little.

mod modifier;
mod recent;
mod search;
mod terms;

pub use recent::Recent;

use self::modifier::Modifier;
use self::search::{Candidate, Search, Step};
use crate::finding::{Finding, Kind, Leak};
use crate::infer::regression::Regression;

/// A treatment that keeps less of its variance is little but a function of the others, and what is
/// left of it may be the learners' errors.
const LEAST_KEPT: f64 = 0.25;

/// What a search comes to.
#[derive(Clone)]
struct Outcome {
    /// The first treatment's and the outcome's, where any terms were taken out of them.
    residuals: Option<[Vec<f64>; 2]>,
    finding: Option<Finding>,
}

/// Takes the terms that are found out of the outcome and the first regressor, and says what it met.
pub fn clear(regression: &mut Regression) -> Option<Finding> {
    let sample = regression.sample;
    let Outcome { residuals, finding } = sample.question.leaks.of(sample, || search(regression));
    if let Some([own, outcome]) = residuals {
        let first = &mut regression.regressors[0];
        for ((adjusted, before), after) in first.adjusted.iter_mut().zip(&first.residuals).zip(&own)
        {
            *adjusted += after - before;
        }
        (first.residuals, regression.outcome_residuals) = (own, outcome);
    }
    finding
}

fn search(regression: &Regression) -> Outcome {
    let mut search = Search::new(regression);
    let (plain, whole) = (search.slope, search.squares());
    let unsettled = search.settle(Modifier::all(regression));
    let source = |by: fn(&Step) -> f64| {
        search.steps.iter().max_by(|p, q| by(p).total_cmp(&by(q))).map(|step| step.treatment)
    };
    if search.squares() < LEAST_KEPT * whole {
        let entangled =
            |source| about(Kind::MayLeak(Leak::Entangled).warning(), regression, source);
        return Outcome { residuals: None, finding: source(|step| step.squares).map(entangled) };
    }
    let warning = unsettled.map(|own| warning(Leak::Intricate, regression, own));
    let Some(source) = source(|step| step.shift.abs()) else {
        return Outcome { residuals: None, finding: warning };
    };
    let (bias, se) = (plain - search.slope, search.rough_error());
    let note =
        (bias.abs() > se).then(|| about(Kind::LeakRemoved { bias, se }.note(), regression, source));
    let Search { own, errors, slope, .. } = search;
    let outcome = errors.iter().zip(&own).map(|(e, v)| e + slope * v).collect();
    Outcome { residuals: Some([own, outcome]), finding: warning.or(note) }
}

/// Looks in a cleared regression for a leak by way of two features at once. Those are too many to
/// search whenever an estimate is made.
pub fn check_pairs(regression: &Regression) -> Option<Finding> {
    let found = Search::new(regression).find_leak(Modifier::pairs(regression))?;
    Some(warning(Leak::ByPair, regression, found))
}

fn warning(leak: Leak, regression: &Regression, found: Candidate) -> Finding {
    let columns = found.modifier.columns(regression.sample.design);
    about(Kind::MayLeak(leak).warning(), regression, found.treatment).about(columns)
}

fn about(finding: Finding, regression: &Regression, source: usize) -> Finding {
    finding.about([0, source].map(|treatment| regression.sample.design.names.of(treatment)))
}
