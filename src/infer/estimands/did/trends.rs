//! The comparison units' outcomes, as a few things to learn that serve every cell.
//!
//! A change between two periods is mostly noise, and there is one for each cell. What the features
//! do to a unit's whole path is far easier to learn, and each cell's line finds its own share of it.

use faer::{Mat, Side as Triangle};

use super::{are_enough, nuisance, panel};
use crate::design::{Design, NEVER, Observation, Panel};
use crate::infer::{Nuisance, Side};
use crate::numeric::{Demeaner, mean, thin};

const MOST_TRENDS: usize = 4;
/// With fewer comparison units, a line is all that they can bear.
const FEWEST_UNITS: usize = 100;
/// More paths than this tell little more about their shapes.
const MOST_PATHS: usize = 5_000;
/// A unit must be seen over this share of a shape's variation, or its score is mostly noise.
const LEAST_SEEN: f64 = 0.25;

/// A value for each of some rows of the design.
type Values = Vec<(u32, f64)>;

pub fn nuisances<'a>(design: &Design) -> Vec<Nuisance<'a>> {
    let (panel @ Panel { schedule, observations }, rows) = (panel(design), design.rows());
    let cohorts = schedule.cohorts.iter().filter(|own| schedule.compares(own.start, 1));
    if cohorts.map(|own| own.units).sum::<usize>() < FEWEST_UNITS {
        return Vec::new();
    }
    let is_compared = |own: &&Observation| schedule.compares(own.cohort, own.period);
    let compared = || observations.iter().filter(is_compared).copied().collect();
    let all = match schedule.unit {
        None => levels(compared(), schedule.periods.len()),
        Some(_) => {
            let mut all = shapes(compared(), schedule.periods.len(), schedule.units());
            if rows > schedule.units() {
                all.extend(changes(panel));
            }
            all
        }
    };
    let is_learnable = |values: &Values| {
        are_enough(design, &Vec::from_iter(values.iter().map(|own| own.0)), FEWEST_UNITS)
    };
    let learned = all.into_iter().filter(is_learnable).zip(1..);
    learned
        .map(|(values, n)| nuisance(design, &format!("trend {n}"), Side::Outcome, &values))
        .collect()
}

fn centred(mut values: Values) -> Values {
    let centre = mean(&Vec::from_iter(values.iter().map(|own| own.1)));
    values.iter_mut().for_each(|own| own.1 -= centre);
    values
}

/// For cross-sections: the outcome less its period's mean, in each of a few stretches of time.
fn levels(compared: Vec<Observation>, periods: usize) -> Vec<Values> {
    let count = MOST_TRENDS.min(periods).min(compared.len() / (2 * FEWEST_UNITS)).max(1);
    let mut stretches = vec![Values::new(); count];
    for period in compared.chunk_by(|a, b| a.period == b.period) {
        let values = centred(period.iter().map(|own| (own.row, own.outcome)).collect());
        stretches[period[0].period as usize * count / periods].extend(values);
    }
    stretches
}

/// For features that vary: the change over half of the periods, and that over one, from each period.
fn changes(panel: &Panel) -> Vec<Values> {
    let (schedule, end) = (&panel.schedule, panel.schedule.span().end);
    let over = |steps: u32| {
        let from = |start: u32| {
            let cohorts = schedule
                .starts()
                .chain([NEVER])
                .filter(|&own| schedule.compares(own, start + steps));
            let pairs = cohorts.flat_map(|cohort| panel.pairs([start, start + steps], cohort));
            centred(pairs.map(|[early, late]| (early.row, late.outcome - early.outcome)).collect())
        };
        (0..end - steps).flat_map(from).collect()
    };
    [end / 2].into_iter().filter(|&steps| steps > 1).chain([1]).map(over).collect()
}

/// Each unit's slopes on the principal components of all units' paths, at its middle row's features.
fn shapes(mut compared: Vec<Observation>, periods: usize, units: usize) -> Vec<Values> {
    compared.sort_by_key(|own| own.unit);
    let mut outcomes: Vec<f64> = compared.iter().map(|own| own.outcome).collect();
    let ids = |of: fn(&Observation) -> u32| compared.iter().map(of).collect();
    let levels = [(periods, ids(|own| own.period)), (units, ids(|own| own.unit))];
    Demeaner::new(vec![1.0; compared.len()], levels).sweep(&mut outcomes);
    compared.iter_mut().zip(outcomes).for_each(|(own, swept)| own.outcome = swept);
    let paths: Vec<&[Observation]> = compared.chunk_by(|a, b| a.unit == b.unit).collect();

    let sampled = thin(paths.clone(), MOST_PATHS);
    let mut table = Mat::<f64>::zeros(periods, sampled.len());
    for (column, path) in sampled.iter().enumerate() {
        path.iter().for_each(|own| table[(own.period as usize, column)] = own.outcome);
    }
    let Ok(eigen) = (&table * table.transpose()).self_adjoint_eigen(Triangle::Lower) else {
        return Vec::new();
    };
    let scores = |component: usize| {
        let shape = |own: &Observation| eigen.U()[(own.period as usize, component)];
        // An eigenvector's sign is arbitrary, and the learners' random draws are not blind to it.
        let sign = eigen.U()[(periods - 1, component)].signum();
        let slope = |path: &&[Observation]| {
            let centre = path.iter().map(shape).sum::<f64>() / path.len() as f64;
            let seen: f64 = path.iter().map(|own| (shape(own) - centre).powi(2)).sum();
            let along: f64 = path.iter().map(|own| shape(own) * own.outcome).sum();
            (seen >= LEAST_SEEN).then_some((path[path.len() / 2].row, sign * along / seen))
        };
        paths.iter().filter_map(slope).collect()
    };
    let is_present = |&component: &usize| eigen.S()[component] > 1e-12 * eigen.S()[periods - 1];
    (1..periods).rev().take(MOST_TRENDS).filter(is_present).map(scores).collect()
}
