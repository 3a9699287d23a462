//! The branches of decision trees for both targets, for rules nested too deep for the splines.

use std::collections::VecDeque;

use super::Term;
use super::axis::{Axis, Source};
use super::evidence::whitened;
use super::search::Search;
use crate::learn::splines::Factor;

const MOST_FEATURES: usize = 32;
const MOST_BRANCHES: usize = 256;
const FEWEST_ROWS: usize = 4;
/// The fall in deviance that a split must bring, being the best of thousands.
const LEAST_GAIN: f32 = 14.0;
/// And what each must bring beside the other terms. A tree for a smooth truth brings about
/// six, by fitting noise, and would then correct too much.
const PRICE: f64 = 10.0;
/// A tree that only chases one target's outliers brings the other about one.
const PRICE_IN_EACH: f64 = 2.5;
const PRICE_OF_ANOTHER: f64 = 6.0;

struct Node {
    term: Term,
    orders: Orders,
}

/// Some rows in the order of a feature, each after its value of that feature.
type Order = Vec<(f32, u32)>;
/// One for each feature.
type Orders = Vec<Order>;

impl Search {
    /// Returns whether any entered. The first splits are the hardest to get right, since what lies
    /// under them hides their worth, so a tree that enters is joined by two that begin otherwise.
    pub(super) fn trees(&mut self, ranked: &[usize]) -> bool {
        let unit = self.sheet.inflation();
        let features = &ranked[..ranked.len().min(MOST_FEATURES)];
        let order = |&feature: &usize| {
            let mut rows = Vec::from_iter(self.sheet.curve(feature, 0).iter().copied().zip(0..));
            rows.sort_unstable_by(|p, q| p.0.total_cmp(&q.0));
            rows
        };
        let orders: Orders = features.iter().map(order).collect();
        let mut try_out = |rank, prices: [f64; 2]| {
            let branches = self.branches(features, orders.clone(), rank);
            self.try_out(branches, prices.map(|price| price * unit))
        };
        let enters = try_out(0, [PRICE, PRICE_IN_EACH]);
        for rank in (1..3).filter(|_| enters) {
            try_out(rank, [PRICE_OF_ANOTHER, PRICE_IN_EACH]);
        }
        enters
    }

    /// Of a tree whose top two levels take the split of this `rank` among the features' best.
    fn branches(&mut self, features: &[usize], orders: Orders, rank: usize) -> Vec<Term> {
        let [first, second] = whitened(&self.evidence.targets, &self.evidence.residuals);
        let part = |(i, root): (usize, &f32)| [root * root, root * first[i], root * second[i], 0.0];
        let parts = Vec::from_iter(self.sheet.roots.iter().enumerate().map(part));
        let root = Node { term: Term::new(), orders };
        let (mut nodes, mut family) = (VecDeque::from([root]), Vec::new());
        let most = MOST_BRANCHES.min(self.sheet.freedom() / 8);
        while let Some(node) = nodes.pop_front().filter(|_| family.len() < most) {
            let rows = node.orders.first().into_iter().flatten();
            let whole = rows.fold([0.0; 4], |sum, own| plus(sum, parts[own.1 as usize]));
            let splits = features.iter().zip(&node.orders);
            let splits = splits.map(|(&j, rows)| best_split(j, rows, &parts, whole));
            let mut splits = Vec::from_iter(splits);
            splits.sort_by(|p, q| q.0.total_cmp(&p.0));
            let best = splits.get(if node.term.len() < 2 { rank } else { 0 }).copied();
            let Some((_, above)) = best.filter(|own| own.0 > LEAST_GAIN) else { continue };
            let z = self.sheet.curve(above.feature, 0);
            let halves = |rows: &Order| parted(rows, |row| z[row as usize] > above.knot);
            let (upper, lower): (Orders, Orders) = node.orders.iter().map(halves).unzip();
            for (step, orders) in [(above, upper), (above.mirrored(), lower)] {
                let term =
                    [&node.term[..], &[(self.enrol(Axis::of(Source::Edge(step))), 0)]].concat();
                family.extend((step == above).then(|| term.clone()));
                nodes.push_back(Node { term, orders });
            }
        }
        family
    }
}

/// A weight, its products with both targets, and a zero that fills a SIMD vector.
type Sums = [f32; 4];

fn plus(left: Sums, right: Sums) -> Sums {
    std::array::from_fn(|lane| left[lane] + right[lane])
}

/// As `partition`, without a branch, which would be mispredicted for every other row.
fn parted(rows: &[(f32, u32)], is_first: impl Fn(u32) -> bool) -> (Order, Order) {
    let (mut first, mut second, mut count) = (rows.to_vec(), rows.to_vec(), 0);
    for (at, &own) in rows.iter().enumerate() {
        (first[count], second[at - count]) = (own, own);
        count += usize::from(is_first(own.1));
    }
    first.truncate(count);
    second.truncate(rows.len() - count);
    (first, second)
}

/// The gain of the best step in a feature, among rows that are in its order.
fn best_split(feature: usize, rows: &[(f32, u32)], parts: &[Sums], whole: Sums) -> (f32, Factor) {
    let (mut below, mut best, mut knot) = ([0.0; 4], 0.0, 0.0);
    let per_mass = whole[0].recip();
    for (at, &[(low, row), (high, _)]) in rows.array_windows().enumerate() {
        below = plus(below, parts[row as usize]);
        let share = below[0] * per_mass;
        let gap = |t: usize| (below[t] - share * whole[t]).powi(2);
        let gain = if low < high { (gap(1) + gap(2)) / (below[0] * (1.0 - share)) } else { 0.0 };
        if gain > best && (at + 1).min(rows.len() - at - 1) >= FEWEST_ROWS {
            (best, knot) = (gain, low.midpoint(high));
        }
    }
    (best, Factor::step(feature, knot))
}
