//! Slopes that differ between the levels of an absorbed category, which the learners never see:
//! a region's own shock in each year, say, or a firm's own trend.

use super::axis::{Axis, Source};
use super::evidence::Score;
use super::search::Search;
use crate::design::{Design, is_binary};
use crate::learn::splines::Factor;
use crate::numeric::dot;

const SCREENED_FEATURES: usize = 100;
const MOST_STEPPED_FEATURES: usize = 4;
/// The fall in deviance that each level's step must bring. Chance gives two.
const PRICE_OF_A_STEP: f64 = 4.0;
/// Too many levels to clear must show their bias by this many standard errors.
const BEYOND_CHANCE: f64 = 3.5;

impl Search {
    /// Returns about how many standard errors of bias are in slopes that it has no room for.
    pub(super) fn slopes_by_level(&mut self, design: &Design, ranked: &[usize]) -> Option<f64> {
        let mut unreached = None;
        for (category, own) in design.categories.iter().enumerate() {
            // Trends by unit would soak up the effect of a treatment that begins and then lasts.
            let others = (0..design.categories.len()).filter(|&other| other != category);
            let others = others.filter(|_| !is_binary(&design.treatment));
            let trends =
                Vec::from_iter(others.map(|other| self.enrol(Axis::of(Source::Order(other)))));
            let axes = Vec::from_iter(
                trends.into_iter().chain(ranked.iter().copied().take(SCREENED_FEATURES)),
            );
            let (needed, mut indicators) = ((axes.len() as f64).ln() + 4.0, Vec::new());
            let mut sloped = Vec::new();
            for axis in axes {
                let slopes = self.level_slopes(category, own.count, axis);
                let score: Score = slopes.iter().map(|[p, q]| Score(p * p + q * q, 2.0)).sum();
                if score.surprise() < needed {
                    continue;
                }
                if own.count > self.room() || self.sheet.levels_seen(category) < own.count {
                    unreached = unreached.or(self.bias_in(&slopes));
                    continue;
                }
                for level in indicators.len() as u32..own.count as u32 {
                    indicators.push(self.enrol(Axis::of(Source::Level(category, level))));
                }
                let mut family =
                    self.family(indicators.iter().map(|&level| vec![(level, 0), (axis, 0)]));
                family.1 = score;
                self.add(family);
                sloped.extend((axis < self.features()).then_some(axis));
            }
            if !indicators.is_empty() {
                self.evidence.settle();
            }
            for feature in sloped.into_iter().take(MOST_STEPPED_FEATURES) {
                self.step_by_level(category, &indicators, feature);
            }
        }
        unreached
    }

    /// A slope by level may stand for a threshold, as when a year's shock hits those above an age.
    fn step_by_level(&mut self, category: usize, indicators: &[usize], feature: usize) {
        if indicators.len() > self.room() {
            return;
        }
        let (sheet, [first, second]) = (&self.sheet, &self.evidence.white);
        let mut rows = Vec::from_iter(sheet.curve(feature, 0).iter().copied().zip(0_usize..));
        rows.sort_unstable_by(|p, q| p.0.total_cmp(&q.0));
        // The levels' running sums of residuals stray furthest at a jump.
        let (mut sums, mut squares) = (vec![[0.0_f64; 2]; indicators.len()], 0.0);
        let (mut most, mut knot) = (0.0, None);
        for &[(low, i), (high, _)] in rows.array_windows() {
            for (sum, white) in
                sums[sheet.ids[category][i] as usize].iter_mut().zip([first, second])
            {
                let part = f64::from(sheet.roots[i] * white[i]);
                squares += part * (2.0 * *sum + part);
                *sum += part;
            }
            if low < high && squares > most {
                (most, knot) = (squares, Some(low.midpoint(high)));
            }
        }
        let Some(knot) = knot else { return };
        let step = self.enrol(Axis::of(Source::Edge(Factor::step(feature, knot))));
        let terms = indicators.iter().map(|&level| vec![(level, 0), (step, 0)]).collect();
        self.try_out(terms, [PRICE_OF_A_STEP * self.sheet.inflation(), f64::MIN]);
    }

    /// For each level in which an axis varies, the two white residuals' slopes on it, standardised.
    fn level_slopes(&self, category: usize, count: usize, axis: usize) -> Vec<[f64; 2]> {
        let (sheet, [first, second]) = (&self.sheet, &self.evidence.white);
        let (values, mut sums) = (sheet.curve(axis, 0), vec![[0.0; 7]; count]);
        for (i, &level) in sheet.ids[category].iter().enumerate() {
            let [root, x, p, q] = [sheet.roots[i], values[i], first[i], second[i]].map(f64::from);
            let parts = [root, root * x, root * x * x, p, p * x, q, q * x];
            sums[level as usize].iter_mut().zip(parts).for_each(|(sum, part)| *sum += root * part);
        }
        let slopes = |[mass, x, xx, p, px, q, qx]: [f64; 7]| {
            let (mean, spread) = (x / mass, xx - x * x / mass);
            (spread > 1e-6 * xx)
                .then(|| [px - mean * p, qx - mean * q].map(|own| own / spread.sqrt()))
        };
        sums.into_iter().filter_map(slopes).collect()
    }

    /// The white residuals are uncorrelated, so slopes that go together do so at the others' cost.
    fn bias_in(&self, slopes: &[[f64; 2]]) -> Option<f64> {
        let products = Vec::from_iter(slopes.iter().map(|[p, q]| p * q));
        let (rows, sum) = (self.sheet.rows() as f64, products.iter().sum::<f64>().abs());
        let left = (rows - slopes.iter().map(|[p, _]| p * p).sum::<f64>()).max(rows / 10.0);
        (sum > BEYOND_CHANCE * dot(&products, &products).sqrt()).then(|| sum / left * rows.sqrt())
    }
}
