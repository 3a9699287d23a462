//! Whether a result holds up: a sweep's curve and its placebos, judged apart and put into words.

use serde::Serialize;
use statrs::distribution::{Binomial, DiscreteCDF};

use super::numbers::{number, number_like, p_phrase};
use super::words::printable;
use super::{Report, worded};
use crate::event::{Point, Sweeping};
use crate::numeric::median;
use crate::spec::{Axis, Entry, Layout, Variant};
use crate::words::{count, counted};

/// The share of the fits that must find the effect, for it to hold up in the main.
const MOST: f64 = 0.9;
/// In standard errors of the median fit: a move that changes the size, and one too small to name.
const FAR: f64 = 2.0;
const SLIGHT: f64 = 0.5;
/// Shuffles fail if sound intervals would give so many effects less often than this.
const RARE: f64 = 0.05;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Holds,
    MostlyHolds,
    Fragile,
    Reverses,
    NoEffect,
    /// There is one fit, or they ask different questions.
    NotJudged,
}

/// A curve of at least one fit.
pub struct Curve<'a> {
    pub points: Vec<Point<'a>>,
    /// Of an even number, the lower one.
    pub median: Point<'a>,
    /// The fits that find an effect below zero, and above it.
    pub found: [usize; 2],
    layout: &'a Layout,
}

/// The fits that share one value of one setting.
pub struct Slice<'a> {
    pub label: &'a str,
    pub points: Vec<Point<'a>>,
    pub median: f64,
}

impl<'a> Curve<'a> {
    pub fn of(sweep: &'a Sweeping) -> Option<Self> {
        let points = sweep.curve();
        let median = *points.get(points.len().checked_sub(1)? / 2)?;
        let found = [false, true].map(|is_above| {
            let side = points.iter().filter(|own| (own.estimate.theta > 0.0) == is_above);
            side.filter(|own| own.finds_effect()).count()
        });
        Some(Self { points, median, found, layout: &sweep.layout })
    }

    pub fn verdict(&self) -> Verdict {
        let (all, [below, above]) = (self.points.len(), self.found);
        match below.max(above) {
            _ if all == 1 || !self.layout.asks_one_question() => Verdict::NotJudged,
            _ if below.min(above) > 0 => Verdict::Reverses,
            0 => Verdict::NoEffect,
            found if found == all => Verdict::Holds,
            found if found as f64 >= MOST * all as f64 => Verdict::MostlyHolds,
            _ => Verdict::Fragile,
        }
    }

    /// The lowest estimate and the highest.
    pub fn ends(&self) -> [f64; 2] {
        [0, self.points.len() - 1].map(|at| self.points[at].estimate.theta)
    }

    /// What a plot of it must hold: the intervals, and zero unless that would flatten them.
    pub fn reach(&self) -> [f64; 2] {
        let ends = |own: &Point| own.interval().into_iter().chain([own.estimate.theta]);
        let all = self.points.iter().flat_map(ends).filter(|end| end.is_finite());
        let [low, high] = [all.clone().fold(f64::MAX, f64::min), all.fold(f64::MIN, f64::max)];
        let is_near = low.max(-high) <= high - low;
        if is_near { [low.min(0.0), high.max(0.0)] } else { [low, high] }
    }

    /// The standard error that sets the decimals of a fit's figures.
    pub fn like(&self, point: &Point) -> f64 {
        if self.layout.asks_one_question() { self.median.estimate.se } else { point.estimate.se }
    }

    /// One for each value of an axis that has a fit.
    pub fn slices(&self, axis: usize) -> Vec<Slice<'a>> {
        let values = self.layout.axes[axis].values.iter().enumerate();
        let slice = |(value, label): (usize, &'a String)| {
            let own = self.points.iter().filter(|point| point.choices()[axis] == value);
            let points = Vec::from_iter(own.copied());
            let thetas = points.iter().map(|own| own.estimate.theta);
            Some(Slice { label, median: (!points.is_empty()).then(|| median(thetas))?, points })
        };
        values.map(|(value, own)| (value, &own.label)).filter_map(slice).collect()
    }

    /// The verdict, in a sentence.
    pub fn headline(&self) -> String {
        let (all, [below, above]) = (count(self.points.len()), self.found);
        let (found, sign) =
            (count(below + above), if above > below { "positive" } else { "negative" });
        let reach = self.ends().map(|end| (end - self.median.estimate.theta).abs());
        match self.verdict() {
            Verdict::Holds if reach[0].max(reach[1]) > FAR * self.median.estimate.se => {
                format!("The sign holds up, but not the size: all {all} fits find a {sign} effect.")
            }
            Verdict::Holds => format!("The result holds up: all {all} fits find a {sign} effect."),
            Verdict::MostlyHolds => {
                format!("The result mostly holds up: {found} of {all} fits find a {sign} effect.")
            }
            Verdict::Fragile => {
                format!("The result is fragile: a {sign} effect is found in {found} of {all} fits.")
            }
            Verdict::Reverses => format!(
                "The result does not hold up: the effect is found positive in {} of {all} fits, \
                 and negative in {}.",
                count(above),
                count(below)
            ),
            Verdict::NoEffect => {
                format!("No effect shows: each of the {all} fits has zero in its interval.")
            }
            Verdict::NotJudged if self.points.len() == 1 => {
                "One fit cannot show whether a result holds up.".into()
            }
            Verdict::NotJudged => format!(
                "These fits ask different questions, and so are not judged together. An effect is \
                 found in {found} of {all}."
            ),
        }
    }

    /// How far the estimates spread, and which choice moves them most.
    pub fn spread(&self) -> Vec<String> {
        if self.verdict() == Verdict::NotJudged {
            return Vec::new();
        }
        let se = self.median.estimate.se;
        let show = |theta| number_like(theta, 10.0 * se);
        let ([low, high], middle) = (self.ends().map(show), show(self.median.estimate.theta));
        let swing = |axis: usize| {
            let mut slices = self.slices(axis);
            slices.sort_by(|a, b| a.median.total_cmp(&b.median));
            let ends = [0, slices.len() - 1].map(|at| (slices[at].median, slices[at].label));
            (ends[1].0 - ends[0].0, &self.layout.axes[axis].setting, ends)
        };
        let widest = (0..self.layout.axes.len()).map(swing).max_by(|a, b| a.0.total_cmp(&b.0));
        let cause = match widest.filter(|own| own.0 > SLIGHT * se) {
            Some((_, setting, [(low, lowest), (high, highest)])) => format!(
                "One choice matters most: the median is {} with {setting}={lowest}, and {} with \
                 {setting}={highest}.",
                show(low),
                show(high)
            ),
            None => "No one choice moves the median by half a standard error.".into(),
        };
        let range = format!("The estimates run from {low} to {high}, with a median of {middle}.");
        vec![range, printable(&cause).into()]
    }
}

/// One row of the grid under a curve.
pub struct Choice {
    pub label: String,
    axis: usize,
    value: usize,
}

impl Choice {
    pub fn is_in(&self, point: &Point) -> bool {
        point.choices()[self.axis] == self.value
    }
}

/// All but those that nearly every fit makes.
pub fn choices(layout: &Layout) -> Vec<Choice> {
    let mut all = Vec::new();
    for (axis, Axis { setting, values, usual }) in layout.axes.iter().enumerate() {
        let fits = |value| {
            let has =
                |own: &&Entry| matches!(&own.variant, Variant::Choices(at) if at[axis] == value);
            layout.entries.iter().filter(has).count()
        };
        // Where each other value has one fit, the run's own goes without saying.
        let unsaid = usual.filter(|&own| (0..values.len()).all(|at| at == own || fits(at) == 1));
        let told = values.iter().enumerate().filter(|&(at, _)| Some(at) != unsaid);
        all.extend(told.map(|(value, own)| Choice {
            label: format!("{setting} {}", own.label),
            axis,
            value,
        }));
    }
    all
}

/// Such as `learner lasso, folds 2`. Where fits depart from the run a little, only that is named.
pub fn label(layout: &Layout, entry: &Entry) -> String {
    let choices = match &entry.variant {
        Variant::Choices(choices) => choices,
        Variant::Shuffled(number) => return format!("shuffled treatment {number}"),
        Variant::Outcome(name) => return printable(&format!("outcome {name}")).into(),
    };
    let all = layout.settings(choices).zip(layout.axes.iter().zip(choices));
    let named = all.filter(|(_, (axis, value))| axis.usual != Some(**value));
    let named = Vec::from_iter(named.map(|((setting, value), _)| format!("{setting} {value}")));
    if named.is_empty() { "as in the run".into() } else { printable(&named.join(", ")).into() }
}

/// Each placebo check, with whether it passed.
pub fn placebo_checks(sweep: &Sweeping) -> Vec<(bool, String)> {
    let is_shuffled = |own: &Point| matches!(own.entry.variant, Variant::Shuffled(_));
    let shuffles = Vec::from_iter(sweep.placebos().filter(is_shuffled));
    let of_shuffles = shuffles.first().map(|first| {
        let (all, rate) = (shuffles.len(), 1.0 - first.level);
        let found = shuffles.iter().filter(|own| own.finds_effect()).count();
        let law = Binomial::new(rate, all as u64).expect("a level is a share");
        // Rounding must not let a lone shuffle's effect, which is as rare as this, fail.
        let passed = found == 0 || law.sf(found as u64 - 1) > RARE - 1e-9;
        let tally = format!(
            "A shuffled treatment shows an effect in {} of {}, where chance would give {}",
            count(found),
            counted(all, "fit"),
            number(rate * all as f64)
        );
        let doubt = ": the intervals are too narrow, perhaps for want of --cluster";
        (passed, format!("{tally}{}.", if passed { "" } else { doubt }))
    });
    let of_outcome = |point: Point| {
        let Variant::Outcome(name) = &point.entry.variant else { return None };
        let [theta, se] = [point.estimate.theta, point.estimate.se]
            .map(|own| number_like(own, 10.0 * point.estimate.se));
        let figures = format!("{theta} (se {se}, {})", p_phrase(point.estimate.p_value()));
        let words = match point.finds_effect() {
            true => format!(
                "The treatment seems to move {name}, by {figures}. If it cannot have, then some \
                 confounding is left."
            ),
            false => format!("No effect shows on the placebo outcome {name}: {figures}."),
        };
        Some((!point.finds_effect(), printable(&words).into()))
    };
    of_shuffles.into_iter().chain(sweep.placebos().filter_map(of_outcome)).collect()
}

/// Each reason for a refusal once, with the fits that it is about.
pub fn refusals(sweep: &Sweeping) -> Vec<String> {
    let all = sweep.refused().map(|(entry, why)| (why.to_owned(), entry));
    let say = |(why, fits)| format!("Refused, for {fits}: {why}");
    gathered(&sweep.layout, all).map(say).map(|own| printable(&own).into()).collect()
}

/// The same for the warnings of the curve's fits, but not those that the run's table has already.
pub fn doubts(report: &Report, sweep: &Sweeping) -> Vec<String> {
    let curve = sweep.points().filter(|own| !own.is_placebo());
    let all = curve.flat_map(|point| point.warnings.iter().map(move |own| (own, point.entry)));
    let new = all.filter(|(own, _)| !report.description.findings.contains(own));
    // Each fit has figures of its own, so the first stands for all of its kind.
    let mut firsts = Vec::new();
    let worded = new.map(move |(own, entry)| {
        let kind = std::mem::discriminant(&own.kind);
        firsts.push((kind, own));
        let (_, first) = firsts.iter().find(|(known, _)| *known == kind).expect("just added");
        (worded(first).sentence(), entry)
    });
    let say = |(why, fits)| printable(&format!("For {fits}: {why}")).into();
    gathered(&sweep.layout, worded).map(say).collect()
}

fn gathered<'a>(
    layout: &'a Layout,
    all: impl Iterator<Item = (String, &'a Entry)>,
) -> impl Iterator<Item = (String, String)> {
    let mut groups: Vec<(String, Vec<&Entry>)> = Vec::new();
    for (text, entry) in all {
        match groups.iter_mut().find(|(known, _)| *known == text) {
            Some((_, entries)) => entries.push(entry),
            None => groups.push((text, vec![entry])),
        }
    }
    groups.into_iter().map(|(text, entries)| match (label(layout, entries[0]), entries.len() - 1) {
        (first, 0) => (text, format!("the fit ({first})")),
        (first, more) => (text, format!("the fit ({first}) and {} more", count(more))),
    })
}

/// What to look into: failed placebos, refusals, and the fits' own warnings.
pub(super) fn warnings(report: &Report) -> Vec<String> {
    let Some(sweep) = &report.state.sweep else { return Vec::new() };
    let failed = placebo_checks(sweep).into_iter().filter(|(passed, _)| !passed);
    failed.map(|(_, words)| words).chain(refusals(sweep)).chain(doubts(report, sweep)).collect()
}

/// The verdict, the spread and the placebos, a sentence each.
pub fn reading(sweep: &Sweeping) -> Vec<String> {
    let of_curve = Curve::of(sweep).map_or(vec!["No fit gave an estimate.".into()], |curve| {
        [vec![curve.headline()], curve.spread()].concat()
    });
    of_curve.into_iter().chain(placebo_checks(sweep).into_iter().map(|own| own.1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::design::Description;
    use crate::event::Ending;
    use crate::infer::Estimate;
    use crate::spec::{Checked, Spec, Sweep};

    /// Seeds and then shuffles, with these estimates and errors of one.
    fn swept(curve: &[f64], shuffled: &[f64]) -> Sweeping {
        let spec = Spec::from_toml("data = { outcome = 'y', treatment = 'd' }").unwrap();
        let (plan, vary) = (spec.check().unwrap(), vec![format!("seed=1..{}", curve.len())]);
        let asked = Sweep { vary, shuffles: Some(shuffled.len()), ..Sweep::default() };
        let (axes, variants) = asked.variants(&spec, (&plan, &Description::default())).unwrap();
        let checked = Ok(Checked { plan, rows: String::new(), bytes: 0, warnings: Vec::new() });
        let entry = |variant| {
            let (spec, checked) = (spec.clone(), checked.clone());
            Entry { variant, spec, is_own: false, dropped: Vec::new(), checked }
        };
        let ending = |&theta| Ending::Fitted {
            estimate: Estimate::new(theta, 1.0),
            rows: 9,
            warnings: Vec::new(),
        };
        Sweeping {
            layout: Layout { axes, entries: variants.into_iter().map(entry).collect() }.into(),
            endings: curve.iter().chain(shuffled).map(ending).enumerate().collect(),
            is_done: true,
        }
    }

    #[test]
    fn the_verdict_follows_the_intervals_and_never_the_placebos() {
        let mostly = [[-3.0; 9].as_slice(), &[-1.0]].concat();
        for (curve, words) in [
            (&[3.0, 4.0, 2.5][..], "The result holds up: all 3 fits find a positive"),
            (&[3.0, 9.0, 2.5], "The sign holds up, but not the size"),
            (&mostly, "The result mostly holds up: 9 of 10 fits find a negative"),
            (&[1.9, 2.0, -1.0], "The result is fragile: a positive effect is found in 1 of 3"),
            (&[3.0, 3.0, -2.0], "The result does not hold up"),
            (&[1.9, -1.9], "No effect shows"),
            (&[5.0], "One fit cannot"),
        ] {
            let said = reading(&swept(curve, &[-8.0, 8.0]));
            assert!(said[0].starts_with(words), "{said:?}");
        }
    }

    #[test]
    fn shuffles_fail_only_past_what_chance_gives() {
        // Of ten, two or more come by chance 8.6% of the time, and three or more 1.2%.
        for (found, all, passes) in [(0, 10, true), (2, 10, true), (3, 10, false), (1, 1, true)] {
            let shuffled = Vec::from_iter((0..all).map(|at| if at < found { 2.5 } else { 0.3 }));
            assert_eq!(placebo_checks(&swept(&[1.0], &shuffled))[0].0, passes, "{found} of {all}");
        }
    }
}
