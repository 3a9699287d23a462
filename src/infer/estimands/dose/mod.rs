//! The mean outcome at each dose, under Y = f(D) + c·m(X)·D + g(X), with f a spline.
//!
//! Each of the spline's terms is residualised as a treatment is, so no density is needed. The middle
//! term lets the slope differ between rows that tend to get high doses and low ones, which would
//! otherwise pass for a bend in f. The one effect is the slope of the line nearest to f.

mod spline;
mod support;

use self::spline::Spline;
use super::plr::Plr;
use super::{Answer, Estimand, Wording};
use crate::design::{Design, FEWEST_ARM_ROWS};
use crate::error::{Result, refuse};
use crate::infer::effects::{Effects, Positions};
use crate::infer::leftover::Imbalance;
use crate::infer::regression::{Regression, Regressor, Solution};
use crate::infer::sample::{Sample, Terms};
use crate::infer::{DoseCurve, DosePoint, Nuisance, Side};
use crate::numeric::Stream;

/// With fewer values a cubic is not determined, and each may as well be an arm.
const FEWEST_VALUES: usize = 4;

pub struct Dose;

impl Estimand for Dose {
    fn wording(&self) -> Wording {
        Wording {
            title: "dose-response curve",
            population: "along the line nearest to the curve",
            score: "the partialling-out score for a cubic spline in the dose",
            arms: None,
            symbols: &[],
        }
    }

    fn nuisances<'a>(&self, design: &'a Design) -> Vec<Nuisance<'a>> {
        let spline = Spline::new(&design.treatment);
        let mut terms = vec![Vec::new(); spline.terms(0.0).len() - 1];
        for &dose in &design.treatment {
            terms.iter_mut().zip(&spline.terms(dose)[1..]).for_each(|(all, own)| all.push(*own));
        }
        let term =
            |(values, number)| Nuisance::new(&format!("spline {number}"), Side::Treatment, values);
        Plr.nuisances(design).into_iter().chain(terms.into_iter().zip(1..).map(term)).collect()
    }

    fn answer<'a>(&self, sample: Sample<'a>) -> Box<dyn Answer<'a> + 'a> {
        Box::new(Line::new(sample))
    }

    fn corrected_in_group<'a>(&self, sample: Sample<'a>, group: &[usize]) -> Option<Effects<'a>> {
        let line = Line::new(sample);
        Some(line.in_population(&line.regression.within(group)))
    }

    fn imbalances(&self, sample: Sample, _: f64) -> Vec<Imbalance> {
        let Line { regression, contrast } = Line::new(sample);
        regression.whole().imbalances(&contrast, contrast.len())
    }

    fn recentring(&self) -> Option<f64> {
        Plr.recentring()
    }

    fn slopes(&self, sample: Sample) -> Vec<f64> {
        let mut slopes = regression(sample).whole().slopes;
        slopes.pop();
        slopes
    }

    fn check(&self, design: &Design) -> Result<()> {
        let mut values = design.treatment.clone();
        values.sort_by(f64::total_cmp);
        values.dedup();
        if values.len() < FEWEST_VALUES {
            refuse!(
                "--model dose needs a treatment with at least {FEWEST_VALUES} values, and this one has \
                 {}: use --model ate, with --control if there are three",
                values.len()
            );
        }
        if support::points(&design.treatment).len() < 2 {
            refuse!(
                "a curve needs at least {FEWEST_ARM_ROWS} rows near each of two doses, and these are \
                 too few or too bunched: use --model plr, or take a skewed dose's log with --derive"
            );
        }
        Ok(())
    }

    fn curve(&self, sample: Sample, stream: Stream) -> Result<Option<DoseCurve>> {
        let (doses, regression) = (&sample.design.treatment, regression(sample));
        let (spline, solution, points) =
            (Spline::new(doses), regression.whole(), support::points(doses));
        let tilts = tilts(sample, &solution);
        let mean = |at: f64| {
            let tilt = Effects::solve(sample, &mut sample.all(), |i| {
                Terms::regression(1.0, tilts[i] * at)
            });
            (at.to_string(), solution.mean_at(&spline.terms(at)).plus(&tilt))
        };
        let mut joint = match Effects::concat(points.iter().map(|own| mean(own.at))).joint() {
            Ok(joint) => joint,
            Err(dose) => refuse!(
                "the features leave too little variation in the treatment to tell the outcome at \
                 {dose}: use --model plr"
            ),
        };
        // A bias that may remain in the slope tilts the curve about the mean dose.
        let centre = sample.mean(|i| sample.of(doses, i));
        for (estimate, point) in joint.estimates.iter_mut().zip(&points) {
            estimate.se = estimate.se.hypot(sample.allowance * (point.at - centre));
        }
        let bands = joint.bands(sample.question.plan.level, stream)?.into_iter().zip(points);
        let points = bands.map(|(mut mean, support::Point { at, rows, follows_gap })| {
            (mean.rows, mean.p_adjusted) = (rows, None);
            DosePoint { at, follows_gap, mean }
        });
        Ok(Some(DoseCurve {
            outcome: sample.design.names.outcome.clone(),
            points: points.collect(),
        }))
    }
}

/// The slope of the line nearest to the curve, over the doses of the whole sample.
struct Line<'a> {
    regression: Regression<'a>,
    contrast: Vec<f64>,
}

impl<'a> Line<'a> {
    fn new(sample: Sample<'a>) -> Self {
        let regression = regression(sample);
        Self { contrast: nearest_line(&regression), regression }
    }

    /// Other rows would have other doses, and a curve that bends another nearest line. So every row
    /// has an influence, also on the slope of a group that it is not in.
    fn in_population(&self, solution: &Solution<'_, 'a>) -> Effects<'a> {
        let Regression { sample, regressors, .. } = &self.regression;
        let (terms, doses) = (&regressors[..self.contrast.len()], &regressors[0].observed);
        let height = |i: usize| -> f64 {
            terms.iter().zip(&solution.slopes).map(|(own, slope)| slope * own.observed[i]).sum()
        };
        let (centre, level) = (sample.mean(|i| doses[i]), sample.mean(height));
        let tilts = tilts(*sample, solution);
        let solve =
            |terms: &dyn Fn(usize) -> Terms| Effects::solve(*sample, &mut sample.all(), terms);
        let drawn = solve(&|i| Terms::regression(doses[i] - centre, height(i) - level))
            .plus(&solve(&|i| Terms::regression(1.0, tilts[i])));

        let mut effects = solution.effect(&self.contrast);
        let own = &mut effects.each[0];
        let mut influence = drawn.first().influence.clone();
        let mut leverage = vec![0.0; influence.len()];
        for (at, row) in own.rows.iter().enumerate() {
            let i = sample.rows.partition_point(|other| other < row);
            influence[i] += own.influence[at];
            leverage[i] = own.leverage[at];
        }
        (own.rows, own.influence, own.leverage) = (sample.rows.into(), influence, leverage);
        effects
    }
}

impl<'a> Answer<'a> for Line<'a> {
    fn effects(&self, positions: Positions) -> Effects<'a> {
        // Folds share the whole's doses, whose sampling cannot make them disagree.
        match positions.len() == self.regression.sample.rows.len() {
            true => self.in_population(&self.regression.whole()),
            false => self.regression.within(Vec::from_iter(positions)).effect(&self.contrast),
        }
    }

    fn effects_as_drawn(&self) -> Option<Effects<'a>> {
        Some(self.regression.whole().effect(&self.contrast))
    }

    fn residuals(&self, i: usize) -> [f64; 2] {
        [self.regression.regressors[0].residuals[i], self.regression.outcome_residuals[i]]
    }
}

/// How much steeper than the curve each row's own slope is. They average zero in the sample alone.
fn tilts(sample: Sample, solution: &Solution) -> Vec<f64> {
    let usual = sample.predicted("treatment").values;
    let (centre, slope) = (sample.mean(|i| usual[i]), solution.slopes[solution.slopes.len() - 1]);
    sample.all().map(|i| slope * (usual[i] - centre)).collect()
}

/// On the spline's terms, and last on the dose times its centred prediction.
fn regression(sample: Sample) -> Regression {
    let (mut regression, usual) = (Regression::new(sample), sample.predicted("treatment").values);
    let centre = sample.mean(|i| usual[i]);
    let tilted = |values: &[f64]| sample.all().map(|i| (usual[i] - centre) * values[i]).collect();
    let Regressor { observed, residuals, adjusted } = &regression.regressors[0];
    let last = Regressor {
        observed: tilted(observed),
        residuals: tilted(residuals),
        adjusted: tilted(adjusted),
    };
    regression.regressors.push(last);
    regression
}

/// cov(term, D)/var(D), for each of the spline's terms.
fn nearest_line(regression: &Regression) -> Vec<f64> {
    let Regression { sample, regressors, .. } = regression;
    let (terms, doses) = (&regressors[..regressors.len() - 1], &regressors[0].observed);
    let centre = sample.mean(|i| doses[i]);
    let covariance = |own: &[f64]| sample.mean(|i| (own[i] - own[0]) * (doses[i] - centre));
    terms.iter().map(|own| covariance(&own.observed) / covariance(doses)).collect()
}
