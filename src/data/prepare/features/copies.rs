//! Finds features that restate the outcome, the treatment or an instrument.
//!
//! Every test is for an exact pattern that chance would not produce, never for a high correlation,
//! so a strong and honest predictor passes. Each runs on a sample first, and then on all rows.

use std::sync::OnceLock;

use rayon::prelude::*;

use crate::data::prepare::spread_rows;
use crate::data::prepare::variable::{Variable, distinct};
use crate::data::table::{Categories, Column, Table, Values};
use crate::finding::{Part, Restatement};

const SAMPLE: usize = 4096;
/// Minus the logarithm of the chance that a pattern is an accident.
const EVIDENCE: f64 = 20.0;
/// A few outliers at one end can line up with a rare indicator.
const OUTLIERS: usize = 5;

/// How a feature restates a variable.
pub struct Copy {
    pub how: Restatement,
    pub part: Part,
    pub original: String,
}

impl Copy {
    /// The two only agree in most rows, as a variable and its earlier value may.
    pub fn is_near(&self) -> bool {
        matches!(self.how, Restatement::Equal { percent: ..100, .. })
    }

    pub fn phrase(&self) -> String {
        self.how.phrase(self.part, &self.original)
    }
}

pub struct Originals<'a>(Vec<Original<'a>>);

struct Original<'a> {
    variable: &'a Variable,
    /// Rows in the order of the variable's values.
    sample: Vec<u32>,
    all: OnceLock<Vec<u32>>,
    /// The variable, and the columns that are the same on another scale, as a wage is to its log.
    scales: Vec<Scale<'a>>,
}

struct Scale<'a> {
    is_other: bool,
    values: &'a [f64],
    commonest: f64,
    /// The share of rows that a copy agrees in.
    agreement: f64,
}

/// The runs of rows, in the variable's order, between the places where both it and a feature step.
struct Steps {
    sizes: Vec<usize>,
    /// The feature is constant in the first run, or in the last.
    flat_end: bool,
}

impl<'a> Originals<'a> {
    pub fn new(table: &'a Table, variables: &[&'a Variable]) -> Self {
        Self(variables.par_iter().map(|variable| Original::new(table, variable)).collect())
    }

    pub fn copied_by(&self, feature: &Column) -> Option<Copy> {
        self.0.iter().find_map(|original| {
            let how = match &feature.values {
                Values::Numbers(values, _) => match original.equalled_by(values) {
                    exact @ Some(Restatement::Equal { percent: 100, .. }) => exact,
                    near => original.copied_by_numbers(values, feature).or(near),
                },
                Values::Text(levels, ..) => original.copied_by_levels(levels),
                Values::Unusable(_) => None,
            };
            let Variable { part, name, .. } = original.variable;
            Some(Copy { how: how?, part: *part, original: name.clone() })
        })
    }
}

impl<'a> Original<'a> {
    fn new(table: &'a Table, variable: &'a Variable) -> Self {
        let values = &variable.values;
        let mut sample: Vec<u32> =
            spread_rows(values.len(), SAMPLE).map(|row| row as u32).collect();
        if variable.levels.is_some() && values.len() > SAMPLE {
            // A rare level could be absent from the sample.
            for level in [0.0, 1.0] {
                sample.extend(
                    (0..).zip(values).filter(|(_, v)| **v == level).map(|(row, _)| row).take(200),
                );
            }
        }
        let mut original = Self {
            variable,
            sample: sorted(sample, values),
            all: OnceLock::new(),
            scales: vec![Scale::new(false, values)],
        };
        let rescaled = |column: &'a std::sync::Arc<Column>| match &column.values {
            Values::Numbers(other, _)
                if other != values && steps(&original.sample, values, other)?.sizes.len() > 2 =>
            {
                original.steps(other, 0).map(|_| Scale::new(true, other))
            }
            _ => None,
        };
        let scales: Vec<Scale<'a>> =
            table.columns.iter().chain(&table.replaced).filter_map(rescaled).collect();
        original.scales.extend(scales);
        original
    }

    fn all(&self) -> &[u32] {
        let values = &self.variable.values;
        self.all.get_or_init(|| sorted((0..values.len() as u32).collect(), values))
    }

    /// The steps of a feature that never runs against the variable, if they are beyond chance.
    /// `fitted` rows are spent on the feature's values, and so are no evidence.
    fn steps(&self, feature: &[f64], fitted: usize) -> Option<Steps> {
        steps(&self.sample, &self.variable.values, feature)?;
        let steps = steps(self.all(), &self.variable.values, feature)?;
        let rows: usize = steps.sizes.iter().sum();
        let shares = steps.sizes.iter().map(|&size| size as f64 / rows as f64);
        let entropy: f64 = shares.map(|share| -share * share.ln()).sum();
        let beyond_chance = rows.saturating_sub(fitted) as f64 * entropy >= EVIDENCE;
        (beyond_chance && rows - steps.sizes.iter().max()? >= OUTLIERS).then_some(steps)
    }

    fn equalled_by(&self, values: &[f64]) -> Option<Restatement> {
        let (scale, percent) =
            self.scales.iter().find_map(|scale| Some((scale, scale.agrees_with(values)?)))?;
        let how = Restatement::Equal { percent: percent as u8, rescaled: scale.is_other };
        (!std::ptr::eq(scale.values, values)).then_some(how)
    }

    fn copied_by_numbers(&self, values: &[f64], feature: &Column) -> Option<Restatement> {
        let Some(steps) = self.steps(values, 0) else {
            let are_codes =
                distinct(values, 13) < 13 && values.iter().all(|v| v.fract() == 0.0 || v.is_nan());
            return self.copied_by_levels(&*are_codes.then(|| feature.categories().ok())??);
        };
        match (steps.sizes.len(), distinct(values, 3)) {
            (2, 2) if self.has_gulf(values, steps.sizes[0]) => None,
            (2, 2) => Some(Restatement::Threshold),
            // A score with a cut-off may be what causes the treatment, and only the user knows.
            (2, _) if self.variable.part != Part::Outcome && !steps.flat_end => None,
            _ => Some(Restatement::Monotone),
        }
    }

    /// A threshold cuts through the variable's values. A cause with a very large effect leaves
    /// a gulf between them instead.
    fn has_gulf(&self, feature: &[f64], below: usize) -> bool {
        const NEAR: usize = 10;
        let rows = self.all().iter().filter(|&&row| !feature[row as usize].is_nan());
        let mut lower: Vec<f64> = rows.map(|&row| self.variable.values[row as usize]).collect();
        let mut upper = lower.split_off(below);
        lower.dedup();
        upper.dedup();
        let ([.., top], [bottom, ..]) = (&lower[..], &upper[..]) else { return false };
        lower.len() > NEAR
            && upper.len() > NEAR
            && bottom - top > (top - lower[lower.len() - 1 - NEAR]).max(upper[NEAR] - bottom)
    }

    /// Orders the levels by the variable's least value in each, and then treats them as numbers.
    fn copied_by_levels(&self, levels: &Categories) -> Option<Restatement> {
        let mut least = vec![f64::INFINITY; levels.labels.len()];
        let mut greatest = vec![f64::NEG_INFINITY; least.len()];
        for (&code, &value) in levels.codes.iter().zip(&self.variable.values) {
            if let Some((least, greatest)) =
                least.get_mut(code as usize).zip(greatest.get_mut(code as usize))
            {
                (*least, *greatest) = (least.min(value), greatest.max(value));
            }
        }
        let mut ranges: Vec<(f64, f64)> = least.iter().copied().zip(greatest).collect();
        ranges.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let is_point = |(low, high): (f64, f64)| low == high;
        let apart = |pair: &[(f64, f64)]| {
            pair[0].1 < pair[1].0 || (pair[0] == pair[1] && is_point(pair[0]))
        };
        if !ranges.windows(2).all(apart) {
            return None;
        }
        let values: Vec<f64> = levels.spread(&least, f64::NAN).collect();
        let steps = self.steps(&values, least.len())?;
        if ranges.iter().copied().all(is_point) {
            return Some(Restatement::Determines);
        }
        let mut cuts = steps
            .sizes
            .iter()
            .scan(0, |below, size| Some(std::mem::replace(below, *below + size)))
            .skip(1);
        let gulfs = steps.sizes.len() <= 12 && cuts.all(|below| self.has_gulf(&values, below));
        (!gulfs).then_some(Restatement::Ranges)
    }
}

fn sorted(mut rows: Vec<u32>, values: &[f64]) -> Vec<u32> {
    rows.sort_unstable_by(|&a, &b| values[a as usize].total_cmp(&values[b as usize]));
    rows
}

/// `None` if the feature both rises and falls along the variable.
fn steps(order: &[u32], variable: &[f64], feature: &[f64]) -> Option<Steps> {
    [1.0, -1.0].into_iter().find_map(|sign| {
        // For each run: its size, and the feature's least and greatest value.
        let mut runs: Vec<(usize, f64, f64)> = Vec::new();
        for ties in order.chunk_by(|&a, &b| variable[a as usize] == variable[b as usize]) {
            let values =
                ties.iter().map(|&row| sign * feature[row as usize]).filter(|v| !v.is_nan());
            let empty = (0, f64::INFINITY, f64::NEG_INFINITY);
            let (size, low, high) =
                values.fold(empty, |(size, low, high), v| (size + 1, v.min(low), v.max(high)));
            match runs.last_mut() {
                _ if size == 0 => {}
                Some((_, _, top)) if low < *top => return None,
                Some((count, _, top)) if low == *top => (*count, *top) = (*count + size, high),
                _ => runs.push((size, low, high)),
            }
        }
        let flat_end =
            [runs.first(), runs.last()].into_iter().flatten().any(|(_, low, high)| low == high);
        Some(Steps { sizes: runs.iter().map(|run| run.0).collect(), flat_end })
    })
}

impl<'a> Scale<'a> {
    fn new(is_other: bool, values: &'a [f64]) -> Self {
        let mut sample: Vec<f64> =
            spread_rows(values.len(), SAMPLE).map(|row| values[row]).collect();
        sample.sort_unstable_by(f64::total_cmp);
        let mut ties: Vec<&[f64]> = sample.chunk_by(|a, b| a == b).collect();
        ties.sort_by_key(|ties| std::cmp::Reverse(ties.len()));
        // Two honest ratings on a short scale often agree, so there a copy must nearly always.
        let others = (sample.len() - ties[0].len()) as f64;
        let chance: f64 = ties[1..].iter().map(|ties| (ties.len() as f64 / others).powi(2)).sum();
        let agreement = if ties.len() > 2 && chance < 0.15 { 0.5 } else { 0.9 };
        Self { is_other, values, commonest: ties[0][0], agreement }
    }

    /// The percentage of rows in which a copy agrees. Rows where both have the commonest value,
    /// such as no earnings in either year, are no evidence.
    fn agrees_with(&self, feature: &[f64]) -> Option<f64> {
        let tally = |rows: &mut dyn Iterator<Item = usize>| {
            let (mut equal, mut unequal, mut usual) = (0.0, 0.0, 0.0);
            for (a, b) in rows.map(|row| (self.values[row], feature[row])) {
                match a == b {
                    true if a == self.commonest => usual += 1.0,
                    true => equal += 1.0,
                    false => unequal += f64::from(!a.is_nan() && !b.is_nan()),
                }
            }
            (equal, unequal, usual)
        };
        let (equal, unequal, _) = tally(&mut spread_rows(feature.len(), SAMPLE / 8));
        if unequal > 5.0 + 3.0 * equal {
            return None;
        }
        let (equal, unequal, usual) = tally(&mut (0..feature.len()));
        let is_copy =
            equal >= 10.0 && equal > self.agreement * (equal + unequal) && equal + usual > unequal;
        is_copy.then(|| (100.0 * (equal + usual) / (equal + usual + unequal)).floor())
    }
}
