//! Finds a feature that leaves no doubt about a binary treatment or instrument in many rows.

use crate::data::prepare::spread_rows;
use crate::data::prepare::variable::Variable;
use crate::data::table::{Categories, Column, Style, Values};
use crate::finding::Part;
use crate::words::{counted, quoted};

/// The share of one arm's rows that is worth a question.
const SHARE: f64 = 0.2;
/// The rows of the other arm that would be expected where there are none.
const EXPECTED: f64 = 20.0;
/// The rows of each arm that a feature is first tried on.
const SAMPLE: usize = 500;
const FEWEST_NEAR_A_LIMIT: usize = 30;

/// The arms of the binary treatment and instruments.
pub struct Arms<'a>(Vec<Arm<'a>>);

/// The rows at one level of a variable.
struct Arm<'a> {
    variable: &'a Variable,
    level: f64,
    label: &'a str,
    size: usize,
    /// Some rows of this arm, and some of the other.
    samples: [Vec<usize>; 2],
}

impl<'a> Arms<'a> {
    pub fn new(variables: &[&'a Variable]) -> Self {
        let mut arms = Vec::new();
        // The indicators of a category's levels share its name, and their zeros are no arm.
        let is_alone =
            |own: &Variable| variables.iter().filter(|all| all.name == own.name).count() == 1;
        for &variable in variables.iter().filter(|own| own.part != Part::Outcome && is_alone(own)) {
            let Some(levels) = &variable.levels else { continue };
            let [(ones, first), (zeros, second)] = [1.0, 0.0].map(|level| {
                let rows = 0..variable.values.len();
                let rows: Vec<usize> = rows.filter(|&row| variable.values[row] == level).collect();
                (rows.len(), spread_rows(rows.len(), SAMPLE).map(|at| rows[at]).collect::<Vec<_>>())
            });
            let samples = [first.clone(), second.clone()];
            arms.push(Arm { variable, level: 1.0, label: &levels.one, size: ones, samples });
            arms.push(Arm {
                variable,
                level: 0.0,
                label: &levels.zero,
                size: zeros,
                samples: [second, first],
            });
        }
        Self(arms)
    }

    /// Where a feature settles a variable, as the rest of a sentence about the feature.
    pub fn settled_by(&self, feature: &Column) -> Option<String> {
        self.find(feature, false)
    }

    /// The same, but for a rule of who can be in an arm, which shows the feature to be a cause.
    pub fn in_doubt(&self, feature: &Column) -> Option<String> {
        self.find(feature, true)
    }

    fn find(&self, feature: &Column, spares_rules: bool) -> Option<String> {
        self.0.iter().find_map(|arm| {
            let (place, rows) = match &feature.values {
                Values::Numbers(values, style) if arm.stands_apart(values) => {
                    arm.in_gaps(values).or_else(|| arm.in_tail(values, style, spares_rules))?
                }
                Values::Text(levels, _) => arm.in_levels(&levels.clone().with_gaps_as_level())?,
                _ => return None,
            };
            Some(format!(
                "settles the {part} {}: wherever it is {place}, the {part} is {} ({}, or {:.0}% of that arm)",
                quoted(&arm.variable.name),
                quoted(arm.label),
                counted(rows, "row"),
                100.0 * rows as f64 / arm.size as f64,
                part = arm.variable.part,
            ))
        })
    }
}

/// Whether a limit cuts through an ordinary measurement, as an age limit does, and leaves both arms
/// on its other side. There the rows are about as dense on either side, since the limit only moves
/// them between the arms. Where a consequence's one arm ends, nothing takes its place.
///
/// `rows` has each value, and whether it is in the arm that is alone below `edge`.
fn is_rule(mut rows: Vec<(f64, bool)>, edge: f64) -> bool {
    rows.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (pure, mixed) = rows.split_at(rows.partition_point(|row| row.0 < edge));
    // One or two values apart from the rest are codes, as a date of treatment has for "never".
    if pure.chunk_by(|a, b| a.0 == b.0).count() < 3 {
        return false;
    }
    let limit = pure[pure.len() - 1].0.midpoint(edge);
    let others = |rows: &[(f64, bool)]| rows.iter().filter(|row| !row.1).count();
    // Rounding heaps the values, which any one width may catch on one side alone.
    [2, 4, 8].into_iter().any(|parts| {
        let from = pure[pure.len() - pure.len().div_ceil(parts)].0;
        let below = pure.len() - pure.partition_point(|row| row.0 < from);
        let above = &mixed[..mixed.partition_point(|row| row.0 - limit <= limit - from)];
        let is_spread = 4 * others(above) <= 3 * others(mixed);
        let is_mixed = 10 * (above.len() - others(above)) >= above.len();
        let is_even = 3 * below >= 2 * above.len();
        above.len() >= FEWEST_NEAR_A_LIMIT && is_spread && is_mixed && is_even
    })
}

impl Arm<'_> {
    /// Whether, in the samples, enough of this arm has values of a kind that the other lacks.
    fn stands_apart(&self, feature: &[f64]) -> bool {
        let [own, other] = self.samples.each_ref().map(|rows| rows.iter().map(|&row| feature[row]));
        let (low, high) =
            (other.clone().fold(f64::MAX, f64::min), other.clone().fold(f64::MIN, f64::max));
        let other_has_gaps = other.clone().any(f64::is_nan);
        let is_apart = |value: &f64| {
            if value.is_nan() { !other_has_gaps } else { !(low..=high).contains(value) }
        };
        own.filter(is_apart).count() as f64 >= SHARE / 2.0 * self.samples[0].len() as f64
    }

    /// The other arm's share of the rows, once `pure` rows of this arm are set aside.
    fn rate(&self, pure: usize) -> f64 {
        (self.variable.values.len() - self.size) as f64 / (self.variable.values.len() - pure) as f64
    }

    fn is_telling(&self, pure: usize) -> bool {
        let whole_arm = pure == self.size;
        pure as f64 >= SHARE * self.size as f64
            && (whole_arm || pure as f64 * self.rate(pure) >= EXPECTED)
    }

    /// Each row's feature, and whether the row is in this arm.
    fn rows<T: Copy>(&self, feature: &[T]) -> impl Iterator<Item = (T, bool)> {
        feature
            .iter()
            .zip(&self.variable.values)
            .map(|(&feature, &value)| (feature, value == self.level))
    }

    fn in_gaps(&self, feature: &[f64]) -> Option<(String, usize)> {
        [(true, "missing"), (false, "not missing")].into_iter().find_map(|(missing, place)| {
            let mut rows = self.rows(feature).filter(|(value, _)| value.is_nan() == missing);
            let pure = rows.try_fold(0, |pure, (_, inside)| inside.then_some(pure + 1))?;
            self.is_telling(pure).then(|| (place.into(), pure))
        })
    }

    /// A strong cause empties a tail too, but there the other arm sets in slowly. What is looked
    /// for is an edge, past which the other arm is at once about as common as it ever is.
    fn in_tail(
        &self,
        feature: &[f64],
        style: &Style,
        spares_rules: bool,
    ) -> Option<(String, usize)> {
        const FIRST: usize = 10;
        [(1.0, "at most"), (-1.0, "at least")].into_iter().find_map(|(sign, side)| {
            let rows = || {
                self.rows(feature)
                    .map(|(value, inside)| (sign * value, inside))
                    .filter(|(v, _)| !v.is_nan())
            };
            let others = || rows().filter(|(_, inside)| !inside).map(|(value, _)| value);
            let edge = others().reduce(f64::min)?;
            let tail = || rows().map(|(value, _)| value).filter(|&value| value < edge);
            let pure = tail().count();
            if !self.is_telling(pure) || (spares_rules && is_rule(rows().collect(), edge)) {
                return None;
            }
            let mut others: Vec<f64> = others().collect();
            let last = (FIRST - 1).min(others.len() - 1);
            let reach = *others.select_nth_unstable_by(last, f64::total_cmp).1;
            let near: Vec<bool> = rows()
                .filter(|(value, _)| (edge..=reach).contains(value))
                .map(|(_, inside)| !inside)
                .collect();
            let rate = near.iter().filter(|&&other| other).count() as f64 / near.len() as f64;
            let (low, high) = (tail().reduce(f64::min)?, tail().reduce(f64::max)?);
            let end = style.show(sign * high);
            (rate >= 0.7 * self.rate(pure))
                .then(|| (if low == high { end } else { format!("{side} {end}") }, pure))
        })
    }

    fn in_levels(&self, feature: &Categories) -> Option<(String, usize)> {
        let mut sizes = feature.counts();
        self.rows(&feature.codes)
            .filter(|(_, inside)| !inside)
            .for_each(|(code, _)| sizes[code as usize] = 0);
        // Small levels are pure by chance. So, among many fixed effects, are some large ones.
        let rate = self.rate(0);
        let pure: Vec<usize> =
            (0..sizes.len()).filter(|&code| sizes[code] as f64 * rate >= EXPECTED / 2.0).collect();
        let rows: usize = pure.iter().map(|&code| sizes[code]).sum();
        let needed = if sizes.len() > 20 { 0.9 * self.size as f64 } else { 0.0 };
        let labels: Vec<String> =
            pure.iter().take(3).map(|&code| quoted(&feature.labels[code])).collect();
        let more = if pure.len() > 3 {
            format!(" or one of {} other levels", pure.len() - 3)
        } else {
            String::new()
        };
        (self.is_telling(rows) && rows as f64 >= needed)
            .then(|| (labels.join(" or ") + &more, rows))
    }
}
