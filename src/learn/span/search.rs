//! Collects the terms that explain the treatment or the outcome, from the plainest kind up.
//!
//! A family enters when its evidence outweighs the number of places that it was sought in. Terms that
//! merely fit the noise would make the meter fire for nothing.

use std::collections::BTreeMap;

use super::axis::{Axis, MOST_DEGREE};
use super::evidence::{Evidence, Score};
use super::sheet::Sheet;
use super::{Span, Term, components, deal, directions};
use crate::design::{Design, renumbered};
use crate::error::Result;
use crate::learn::scale::{Scaler, Units};
use crate::numeric::Stream;

const MOST_SLOPES: usize = 1500;
const MOST_MULTIPLIED: usize = 25;
const MOST_CURVED_TERMS: usize = 640;
/// The surprise that a family needs when it is the only one of its kind.
const LONE: f64 = 2.0;

pub(super) struct Search {
    pub sheet: Sheet,
    pub evidence: Evidence,
    pub axes: BTreeMap<usize, Axis>,
    /// For each feature, the evidence that it matters by itself.
    relevance: Vec<f64>,
    most_terms: usize,
}

/// Terms that share one prior, with their columns and their score.
pub(super) struct Family(Vec<(Term, Vec<f32>)>, pub Score);

impl Span {
    /// From about `most` rows. The result does not depend on the effect, nor on any learner.
    pub fn search(
        design: &Design,
        most: usize,
        stream: Stream,
        proceed: &(dyn Fn() -> Result<()> + Sync),
    ) -> Result<Self> {
        let all = Vec::from_iter(0..design.rows() as u32);
        let places = deal(design, &all, most, stream.named("rows")).swap_remove(0);
        let rows = &Vec::from_iter(places.into_iter().map(|place| all[place]));
        let scaler = Scaler::new(&design.features, rows);
        let mut search = Search::new(design, &scaler, rows);
        let (dense, unreached) = search.slopes();
        let curved = search.evidence.residuals.clone();
        proceed()?;
        search.curves();
        let ranked = search.ranked();
        let unreached = unreached.or(search.slopes_by_level(design, &ranked));
        let mut common = Vec::new();
        if search.features() > MOST_MULTIPLIED {
            common = components::find(&search.sheet, search.features(), stream.named("components"));
        }
        if !search.ridges(&common, 3.0 * LONE) {
            common.clear();
        }
        search.products(&ranked, 2);
        let found =
            directions::find((&search, &scaler, design.rows()), &curved, &ranked, stream, proceed)?;
        // Where the directions are nearly features, the features' own surfaces are the exact ones.
        let follow_features = directions::follow_features(&found);
        // They must hold more than the noise that the networks' weights could have fitted.
        let fitted_noise = found.iter().map(Vec::len).sum::<usize>() as f64 / 2.0;
        for along_features in [follow_features, !follow_features] {
            proceed()?;
            match along_features {
                true => search.surfaces(&ranked),
                false => _ = search.ridges(&found, fitted_noise),
            }
        }
        // Late, since they are many, and needless where a few directions or surfaces explain all.
        for degree in 3..=5 {
            proceed()?;
            if !search.products(&ranked, degree) && degree > 3 {
                break;
            }
        }
        // Last, since a few steps would hide a smooth surface from the search.
        search.steps((design, rows, &scaler), stream, proceed)?;
        let has_tree = search.trees(&ranked);
        let Search { evidence, mut axes, .. } = search;
        let mut degrees = BTreeMap::new();
        for &(axis, degree) in evidence.entries.iter().flat_map(|entry| &entry.term) {
            degrees.insert(axis, degree.max(degrees.get(&axis).copied().unwrap_or(0)));
        }
        let used = |(number, degree): (usize, usize)| {
            let mut axis = axes.remove(&number).unwrap_or(Axis::straight(vec![(number, 1.0)]));
            axis.truncate(degree);
            (number, axis)
        };
        let terms = (evidence.entries.iter())
            .map(|own| (own.term.clone(), own.scale * evidence.signal(own).sqrt() as f32));
        let (axes, terms) = (degrees.into_iter().map(used).collect(), terms.collect());
        Ok(Self {
            scaler,
            axes,
            terms,
            metric: if common.is_empty() { found } else { common },
            unreached,
            dense,
            has_tree,
            rows: rows.len(),
            solutions: Default::default(),
        })
    }
}

impl Search {
    fn new(design: &Design, scaler: &Scaler, rows: &[u32]) -> Self {
        let features: Vec<usize> = (0..design.features.columns()).collect();
        let sheet = Sheet::new(design, scaler, rows, &features);
        let targets = [&design.treatment, &design.outcome].map(|all| {
            let values = rows.iter().map(|&row| all[row as usize]);
            let units = Units::of(values.clone());
            sheet.cleared(values.map(|value| units.standardise(value) as f32).collect())
        });
        let clusters = design.clusters.iter().min_by_key(|way| way.count).map(|way| {
            let (ids, count) = renumbered(rows.iter().map(|&row| way.ids[row as usize]).collect());
            (count, ids)
        });
        Self {
            evidence: Evidence::new(targets, clusters),
            axes: BTreeMap::new(),
            relevance: vec![0.0; features.len()],
            most_terms: 0,
            sheet,
        }
    }

    pub fn features(&self) -> usize {
        self.relevance.len()
    }

    pub fn room(&self) -> usize {
        self.most_terms.saturating_sub(self.evidence.entries.len())
    }

    fn with_columns(&self, terms: impl IntoIterator<Item = Term>) -> Vec<(Term, Vec<f32>)> {
        let with_column = |term| {
            let column = self.sheet.column(&term);
            (term, column)
        };
        terms.into_iter().map(with_column).collect()
    }

    pub fn family(&self, terms: impl IntoIterator<Item = Term>) -> Family {
        let all = self.with_columns(terms);
        let score = all.iter().map(|(_, column)| self.evidence.score(column)).sum();
        Family(all, score)
    }

    /// See [`Evidence::try_out`].
    pub fn try_out(&mut self, terms: Vec<Term>, prices: [f64; 2]) -> bool {
        self.evidence.try_out(self.with_columns(terms), prices)
    }

    pub fn add(&mut self, Family(terms, score): Family) {
        self.evidence.add(terms, score);
    }

    /// Gives an axis its polynomials, and returns how many it has.
    pub fn bend(&mut self, feature: usize) -> usize {
        if !self.axes.contains_key(&feature) {
            let axis = Axis::new(vec![(feature, 1.0)], self.sheet.curve(feature, 0), MOST_DEGREE);
            self.sheet.draw(feature, &axis);
            self.axes.insert(feature, axis);
        }
        self.axes[&feature].degree()
    }

    /// The number of an axis that is no direction, which is drawn if it is new.
    pub fn enrol(&mut self, axis: Axis) -> usize {
        if let Some((&number, _)) = self.axes.iter().find(|own| own.1.source == axis.source) {
            return number;
        }
        self.append(axis)
    }

    /// Draws an axis, and gives it a number after the features'.
    pub fn append(&mut self, axis: Axis) -> usize {
        let number = self.features() + self.axes.len();
        self.sheet.draw(number, &axis);
        self.axes.insert(number, axis);
        number
    }

    /// The features, most relevant first.
    fn ranked(&self) -> Vec<usize> {
        let mut relevance = self.relevance.clone();
        if self.features() > MOST_MULTIPLIED {
            relevance.iter_mut().zip(self.in_pairs()).for_each(|(own, more)| *own += more);
        }
        let mut all: Vec<usize> = (0..self.features()).collect();
        all.sort_by(|&p, &q| relevance[q].total_cmp(&relevance[p]));
        all
    }

    /// Takes out up to `most` features that stand out alone, and leaves the rest, best first.
    fn standing_out(&mut self, scores: &mut Vec<(usize, Score)>, most: usize) -> Vec<usize> {
        scores.sort_by(|p, q| q.1.surprise().total_cmp(&p.1.surprise()));
        scores.iter().for_each(|&(feature, own)| self.relevance[feature] += own.surprise());
        let needed = (self.features() as f64).ln() + 3.0;
        let count = scores.iter().take(most).take_while(|own| own.1.surprise() > needed).count();
        scores.drain(..count).map(|(feature, _)| feature).collect()
    }

    /// The strong slopes in rounds, and then all others as one family. Returns
    /// [`Span::dense`] and [`Span::unreached`].
    fn slopes(&mut self) -> (usize, Option<f64>) {
        let (slope, freedom) = (|&feature: &usize| vec![(feature, 0)], self.sheet.freedom());
        let mut rest: Vec<(usize, Score)> =
            (0..self.features()).map(|j| (j, Score::default())).collect();
        let mut overflows = false;
        for most in [60, 60, 60, 0] {
            rest.iter_mut().for_each(|(feature, score)| *score = self.family([slope(feature)]).1);
            let strong = self.standing_out(&mut rest, most.min(freedom / 10));
            if strong.is_empty() {
                break;
            }
            overflows |= strong.len() == freedom / 10;
            self.add(self.family(strong.iter().map(slope)));
            self.evidence.solve(2);
        }
        let is_dense = rest.iter().map(|own| own.1).sum::<Score>().surprise() > LONE;
        // Keeping the best would keep those that best fit the noise.
        rest.sort_by_key(|&(feature, _)| feature);
        if (is_dense && rest.len() <= MOST_SLOPES) || rest.len() <= freedom / 20 {
            self.add(self.family(rest.iter().map(|(feature, _)| slope(feature))));
            self.evidence.solve(3);
        }
        // Many slopes are much shrunk, and so use up far fewer rows than their number.
        let slopes = self.evidence.entries.len();
        self.most_terms = slopes + MOST_CURVED_TERMS.min(freedom / 2 - slopes.min(freedom / 4));
        // The scores' excess over chance is the rows times the share of the targets that is missed.
        let Score(sum, count) = rest.iter().map(|own| own.1).sum();
        let is_missed = rest.len() > MOST_SLOPES && sum - count > 3.5 * (2.0 * count).sqrt();
        let share = ((sum - count) / 2.0 / freedom as f64).min(1.0);
        (
            if is_dense || overflows { self.features() } else { 0 },
            is_missed.then(|| share * (freedom as f64).sqrt()),
        )
    }

    /// A curve in each feature: a family for each degree, apart for the features that clearly bend.
    fn curves(&mut self) {
        let curvature = |feature: usize| {
            let z = self.sheet.curve(feature, 0);
            let bends = Axis::new(Vec::new(), z, 5).polynomials(z).into_iter().skip(1);
            let score: Score = bends.map(|own| self.evidence.score(&self.sheet.cleared(own))).sum();
            (score.1 > 0.0).then_some((feature, score))
        };
        let mut rest: Vec<(usize, Score)> = (0..self.features()).filter_map(curvature).collect();
        let clear = self.standing_out(&mut rest, 40);
        self.degrees(&clear, &[1, 2, 3, 4, 5, 6, 8, 11, MOST_DEGREE], 4);
        // Among many features the best always bend, so then all must show it together.
        let together = rest.iter().map(|own| own.1).sum::<Score>().surprise();
        if rest.len() <= 48 || together > LONE {
            // Where the best leave the others still bent, more features get fewer degrees.
            let others: Score = rest.iter().skip(48).map(|own| own.1).sum();
            let most = if others.0 > others.1 { 48.max(self.room() / 4) } else { 48 };
            let weak: Vec<usize> = rest.iter().take(most).map(|own| own.0).collect();
            let is_cheap = 20 * weak.len() <= self.sheet.freedom();
            self.degrees(&weak, &[1, 2, 3, 4, 5, 6], if is_cheap { 3 } else { 0 });
        }
    }

    /// Those up to `sure` need no evidence, nor does one that follows a family with some: too few
    /// terms leave a bias, and too many only a little noise.
    fn degrees(&mut self, features: &[usize], ends: &[usize], sure: usize) {
        let tops: Vec<usize> = features.iter().map(|&feature| self.bend(feature)).collect();
        let (mut start, mut follows) = (1, false);
        for &end in ends {
            let own = |(&feature, &top): (&usize, &usize)| {
                (start..=end.min(top)).map(move |degree| vec![(feature, degree)])
            };
            let terms: Vec<Term> = features.iter().zip(&tops).flat_map(own).collect();
            if terms.len() > self.room() * 2 / 3 {
                break;
            }
            let family = self.family(terms);
            let has_evidence = family.1.surprise() > LONE;
            if has_evidence || follows || end <= sure {
                self.add(family);
            }
            (start, follows) = (end + 1, has_evidence);
        }
        self.evidence.settle();
    }

    /// Many small interactions, none of which would stand out alone: those of one total degree,
    /// among as many of the leading features as there is room for. Returns whether they entered.
    fn products(&mut self, ranked: &[usize], degree: usize) -> bool {
        let (mut tops, mut terms) = (Vec::new(), Vec::new());
        for &feature in ranked.iter().take(MOST_MULTIPLIED) {
            tops.push((feature, self.bend(feature)));
            let more =
                Vec::from_iter(of_degree(&tops, degree).into_iter().filter(|term| term.len() > 1));
            if more.len() > self.room().min(MOST_CURVED_TERMS / 2) {
                break;
            }
            terms = more;
        }
        let family = self.family(terms);
        let has_evidence = family.1.surprise() > LONE + 1.0;
        if has_evidence {
            self.add(family);
            self.evidence.settle();
        }
        has_evidence
    }
}

/// Every term of a total degree. Each feature comes with the highest degree that it has.
fn of_degree(features: &[(usize, usize)], degree: usize) -> Vec<Term> {
    if degree == 0 {
        return vec![Vec::new()];
    }
    let mut all = Vec::new();
    for (at, &(feature, top)) in features.iter().enumerate() {
        for own in 1..=degree.min(top) {
            // The feature itself serves as its first degree, which makes a plain product exact.
            let factor = vec![(feature, if own == 1 { 0 } else { own })];
            let rest = of_degree(&features[..at], degree - own).into_iter();
            all.extend(rest.map(|term| [term, factor.clone()].concat()));
        }
    }
    all
}
