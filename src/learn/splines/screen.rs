//! A quick search for products that might explain the residual.

use super::gains::{self, LANES};
use super::sample::Sample;
use super::stepwise::Model;
use super::term::{Factor, Shape, Term};

/// Cells of the sample that one round may visit, which bounds the parents that it tries.
const BUDGET: usize = 1_000_000;
const CANDIDATES: usize = 20;

/// Remembers how promising each parent was, as in Friedman's Fast MARS (1993).
#[derive(Default)]
pub struct Screen {
    promise: Vec<(Term, f64)>,
}

impl Screen {
    pub fn candidates(&mut self, sample: &Sample, model: &Model) -> Vec<Term> {
        let noise = model.squared_error / sample.rows() as f64;
        let mut found: Vec<(f64, Term, Factor)> = Vec::new();
        for parents in self.parents(sample, model).chunks(LANES) {
            let price = |parent: &Term| {
                [Factor::line(0), Factor::step(0, 0.0)]
                    .map(|factor| parent.times(factor).price(sample.features.len(), sample.caution))
            };
            let (prices, mut promises) = (Vec::from_iter(parents.iter().map(price)), [0.0; LANES]);
            gains::each_best(sample, parents, &model.residual, |parent, gain, factor| {
                // The screen understates the gain of a term that resembles the model's own.
                let worth = gain / noise / prices[parent][usize::from(factor.shape != Shape::Line)];
                promises[parent] = worth.max(promises[parent]);
                if worth > 0.2 {
                    found.push((worth, parents[parent].clone(), factor));
                }
            });
            self.promise.retain(|(known, _)| !parents.contains(known));
            self.promise.extend(parents.iter().cloned().zip(promises));
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        // The screen scored each term beside its plainer relatives, so they come along.
        let with_relatives = |(_, parent, factor): (f64, Term, Factor)| {
            [parent.times(factor), parent.times(Factor::line(factor.feature)), parent]
        };
        let best = found.into_iter().take(CANDIDATES).flat_map(with_relatives);
        best.chain(model.terms.iter().flat_map(Term::splits).map(|(_, rest)| rest)).collect()
    }

    /// One, the model's terms, their sub-products and each feature: the most promising of them.
    fn parents(&mut self, sample: &Sample, model: &Model) -> Vec<Term> {
        let inner = model.terms.iter().flat_map(Term::splits).flat_map(|(factor, rest)| {
            [Term::new(vec![factor.mirrored()]), Term::new(vec![factor]), rest]
        });
        let lines = sample.searched().map(|(feature, _)| Term::new(vec![Factor::line(feature)]));
        let mut parents = vec![Term::default()];
        let width = sample.searched().count().max(1);
        let lines = lines.take(if width <= 60 && !self.promise.is_empty() { width } else { 0 });
        for parent in model.terms.iter().cloned().chain(inner).chain(lines) {
            if parent.can_grow() && !parents.contains(&parent) {
                parents.push(parent);
            }
        }
        // A parent left waiting gains promise, so that each gets another turn.
        self.promise.iter_mut().for_each(|(_, promise)| *promise += 0.2);
        let promise = |parent: &Term| {
            let known = self.promise.iter().find(|(known, _)| known == parent);
            known.map_or(f64::MAX, |(_, promise)| *promise)
        };
        let mut ranked = Vec::from_iter(parents.into_iter().map(|own| (promise(&own), own)));
        ranked[1..].sort_by(|a, b| b.0.total_cmp(&a.0));
        let most = (BUDGET / (sample.rows() * width)).clamp(12, 48).next_multiple_of(LANES);
        ranked.into_iter().take(most).map(|own| own.1).collect()
    }
}
