//! Whom to treat: the best tree of depth two at most, and its worth on rows that did not choose it
//! (Athey and Wager 2021).

use std::ops::{Add, Sub};

use super::cuts::{Cuts, leading};
use super::{Condition, Evidence, Policy, Rule};
use crate::design::Code;
use crate::numeric::{mean, weighted_mean};

const MOST_FEATURES: usize = 12;
const BINS: usize = 40;
/// A split must earn this share of all that the rows' effects differ by.
const PRICE: f64 = 0.02;
/// Within a budget, a draw or a later split must also add this share to the gain.
const PRICE_OF_FILLING: f64 = 0.03;

impl Rule {
    /// The chance that a row with these encoded features is treated.
    pub fn treats(&self, codes: &[Code], row: &[f32]) -> f64 {
        let holds = |own: &Condition| {
            (row[own.feature] > codes[own.feature].encode(own.cut)) == own.is_above
        };
        match self {
            Self::Any(share) => *share,
            Self::Where(clauses) => clauses.iter().any(|all| all.iter().all(holds)).into(),
            Self::Drawn(condition, chances) => chances[usize::from(!holds(condition))],
        }
    }
}

/// Without `found`, no rows are known to gain more than others, so none are singled out.
pub fn policy(evidence: &Evidence, coarse: &[Cuts], found: bool) -> Policy {
    // A cost and a budget count every row alike, so the gains must too.
    let evidence = &Evidence { scores: &evidence.scores.of_plain_rows(evidence), ..*evidence };
    let Evidence { scores, codes, folds, probed, .. } = *evidence;
    let (plan, matrix) = (scores.question.plan, &scores.question.design.features);
    let (cost, budget) = (plan.cost.unwrap_or(0.0), plan.budget.unwrap_or(1.0));
    let rows: Vec<usize> = (0..folds.len()).collect();
    // Inverse weights can make the scores' mean mere noise, and the predicted effects then decide.
    let clear = scores.gain(&rows, cost, |_| 1.0).filter(|own| own.exceeds(2.0));
    let predicted = rows.iter().map(|&row| (evidence.effects[row] - cost, scores.weight(row)));
    let gain = clear.map_or_else(|| weighted_mean(predicted), |own| own.theta);
    let blind = Rule::Any(if gain > 0.0 { budget } else { 0.0 });
    let best = |effects: &[f64]| {
        Search::new(evidence, coarse, effects, cost, budget).best().unwrap_or(blind.clone())
    };
    let average = |at: usize| mean(&Vec::from_iter(probed.iter().map(|fold| fold[at])));
    let whole: Vec<f64> = (0..evidence.probe.len()).map(average).collect();
    let rule = if found { best(&whole) } else { blind.clone() };
    // A fold's learners never saw its outcomes, so neither has the rule that they give.
    let by_fold: Vec<Rule> = match rule {
        Rule::Any(_) => vec![rule.clone(); probed.len()],
        _ => probed.iter().map(|effects| best(effects)).collect(),
    };
    let held_out = |row: usize| by_fold[folds[row] as usize].treats(codes, matrix.row(row));
    let share_of = |treats: &dyn Fn(usize) -> f64| match rule {
        Rule::Any(share) => share,
        _ => weighted_mean(rows.iter().map(|&row| (treats(row), scores.weight(row)))),
    };
    let over = |share: f64| scores.gain(&rows, cost, |row| held_out(row) - share);
    Policy {
        share: share_of(&|row| rule.treats(codes, matrix.row(row))),
        over_no_one: over(0.0),
        over_everyone: over(1.0),
        over_chance: over(share_of(&held_out)),
        rule,
    }
}

/// What treating some rows gains, and their share of all rows.
#[derive(Clone, Copy, Default)]
struct Worth {
    gain: f64,
    share: f64,
}

impl Add for Worth {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { gain: self.gain + other.gain, share: self.share + other.share }
    }
}

impl Sub for Worth {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + Self { gain: -other.gain, share: -other.share }
    }
}

/// Whom to treat on one side of the first split.
#[derive(Clone, Copy, PartialEq)]
enum Branch {
    NoOne,
    Everyone,
    Where(Condition),
}

/// For each feature, the worth of the rows in each of its bins.
type Tally = Vec<Vec<Worth>>;

struct Search {
    cuts: Vec<Cuts>,
    /// Each row's bin of each feature, and its worth.
    rows: Vec<(Vec<usize>, Worth)>,
    /// Of the first split, and of each later one.
    prices: [f64; 2],
    budget: f64,
    /// The best rule that spends the budget by a draw, with its gain less its price.
    drawn: Option<(f64, Rule)>,
}

impl Search {
    /// `effects` are those predicted for the probed rows.
    fn new(evidence: &Evidence, coarse: &[Cuts], effects: &[f64], cost: f64, budget: f64) -> Self {
        let Evidence { scores, codes, probe, .. } = *evidence;
        let matrix = &scores.question.design.features;
        let explained = coarse.iter().map(|cuts| cuts.explained(matrix, probe, effects));
        let fine = |feature: usize| {
            let mut cuts = Cuts::even((matrix, codes), feature, BINS);
            if budget < 1.0 {
                // Some cut must nearly spend the budget, from either end.
                let near = [1.03, 1.01, 0.995, 0.98, 0.96, 0.93].map(|part| part * budget);
                let shares = near.into_iter().flat_map(|share| [share, 1.0 - share]);
                cuts.add((matrix, codes), shares, 0.005 * budget);
            }
            cuts
        };
        let cuts = Vec::from_iter(
            leading(&Vec::from_iter(explained), MOST_FEATURES).into_iter().map(fine),
        );
        let probed = || probe.iter().map(|&row| row as usize).zip(effects);
        let weight: f64 = probed().map(|(row, _)| scores.weight(row)).sum();
        let row = |(row, effect): (usize, &f64)| {
            let (gain, share) = (scores.mass[row] * (effect - cost), scores.weight(row) / weight);
            (cuts.iter().map(|own| own.bin(matrix.row(row))).collect(), Worth { gain, share })
        };
        let rows = probed().map(row).collect();
        let spread = probed().map(|(row, effect)| scores.mass[row] * (effect - scores.theta).abs());
        let price = PRICE * budget.sqrt() * spread.sum::<f64>();
        let mut search = Self { rows, cuts, prices: [price; 2], budget, drawn: None };
        // A second split on noise would do no more than a draw does, and seem to mean something.
        if let Some((gain, rule)) = search.best_draw() {
            search.prices[1] += PRICE_OF_FILLING * gain;
            search.drawn = Some(((1.0 - PRICE_OF_FILLING) * gain, rule));
        }
        search
    }

    fn tally<'r>(
        &self,
        mut tally: Tally,
        rows: impl Iterator<Item = &'r (Vec<usize>, Worth)>,
    ) -> Tally {
        tally.resize(self.cuts.len(), Vec::new());
        for (bins, cuts) in tally.iter_mut().zip(&self.cuts) {
            bins.resize(cuts.values.len() + 1, Worth::default());
        }
        for (bins, worth) in rows {
            tally.iter_mut().zip(bins).for_each(|(own, &bin)| own[bin] = own[bin] + *worth);
        }
        tally
    }

    /// Each condition, with the worth of the tallied rows that meet it.
    fn conditions(&self, tally: &Tally) -> impl Iterator<Item = (Condition, Worth)> {
        let all = total(tally);
        tally.iter().zip(&self.cuts).flat_map(move |(bins, Cuts { feature, values, .. })| {
            let mut below = Worth::default();
            bins.iter().zip(values).flat_map(move |(&own, &cut)| {
                below = below + own;
                let condition = |is_above| Condition { feature: *feature, cut, is_above };
                [(condition(false), below), (condition(true), all - below)]
            })
        })
    }

    /// With its gain. `None` where there is no budget to spend, or no draw that gains.
    fn best_draw(&self) -> Option<(f64, Rule)> {
        let whole = (self.budget < 1.0).then(|| self.tally(Vec::new(), self.rows.iter()))?;
        let all = total(&whole);
        let draw = |(condition, within): (Condition, Worth)| {
            let (others, left) = (all - within, self.budget - within.share);
            let chances = match left < 0.0 {
                true => [rounded_down(self.budget / within.share), 0.0],
                false => [1.0, rounded_down(left / others.share)],
            };
            let gain = chances[0] * within.gain + chances[1] * others.gain;
            (gain > 0.0).then_some((gain, Rule::Drawn(condition, chances)))
        };
        self.conditions(&whole).filter_map(draw).max_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// The choices for some rows that no choice of a smaller share outdoes, by rising share.
    fn branches(&self, tally: &Tally) -> Vec<(Worth, Branch)> {
        let mut found = vec![(Worth::default(), Branch::NoOne), (total(tally), Branch::Everyone)];
        for (condition, worth) in self.conditions(tally) {
            let worth = Worth { gain: worth.gain - self.prices[1], ..worth };
            found.extend((worth.gain > 0.0).then_some((worth, Branch::Where(condition))));
        }
        found.sort_by(|a, b| a.0.share.max(0.0).total_cmp(&b.0.share.max(0.0)));
        let mut best = f64::NEG_INFINITY;
        found.retain(|(worth, _)| {
            let is_better = worth.gain > best;
            best = best.max(worth.gain);
            is_better
        });
        found
    }

    /// `None` where no split earns its price, beside treating all rows alike.
    fn best(&self) -> Option<Rule> {
        let whole = self.tally(Vec::new(), self.rows.iter());
        let blind = self.budget * total(&whole).gain;
        let (mut most, mut best) = (blind.max(0.0) + self.prices[0], None);
        if let Some((gain, rule)) = self.drawn.clone().filter(|own| own.0 > most) {
            (most, best) = (gain, Some(rule));
        }
        for (at, Cuts { feature, values, .. }) in self.cuts.iter().enumerate() {
            let mut below = Vec::new();
            for (bin, &cut) in values.iter().enumerate() {
                below = self.tally(below, self.rows.iter().filter(|row| row.0[at] == bin));
                let rest = |(whole, below): (&Vec<Worth>, &Vec<Worth>)| {
                    whole.iter().zip(below).map(|(&whole, &below)| whole - below).collect()
                };
                let above = self.branches(&whole.iter().zip(&below).map(rest).collect());
                for (low_worth, low) in self.branches(&below) {
                    let room = self.budget + 1e-9 - low_worth.share;
                    let fitting = &above[..above.partition_point(|own| own.0.share <= room)];
                    let Some(&(high_worth, high)) = fitting.last() else { break };
                    let gain = low_worth.gain + high_worth.gain;
                    if gain > most && low != high {
                        let root = Condition { feature: *feature, cut, is_above: false };
                        (most, best) = (gain, Some(clauses(root, [low, high])));
                    }
                }
            }
        }
        best.filter(|_| self.prices[0] > 0.0)
    }
}

fn total(tally: &Tally) -> Worth {
    tally[0].iter().fold(Worth::default(), |sum, &own| sum + own)
}

/// To two digits, so that a chance is just what the rule says.
fn rounded_down(chance: f64) -> f64 {
    let scale = 10_f64.powi(1 - chance.max(1e-9).log10().floor() as i32);
    (chance * scale).floor() / scale
}

/// `branches` are for the rows at or below the root's cut, and for those above it.
fn clauses(root: Condition, branches: [Branch; 2]) -> Rule {
    let has_whole_side = branches.contains(&Branch::Everyone);
    let clause = |(branch, is_above): (Branch, bool)| match branch {
        Branch::NoOne => None,
        Branch::Everyone => Some(vec![Condition { is_above, ..root }]),
        // The other side's rows are treated anyway.
        Branch::Where(inner) if has_whole_side => Some(vec![inner]),
        Branch::Where(inner) => Some(vec![Condition { is_above, ..root }, inner]),
    };
    Rule::Where(branches.into_iter().zip([false, true]).filter_map(clause).collect())
}
