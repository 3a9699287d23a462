//! The summaries against plain computations, on scores from the true nuisances.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::*;
use crate::infer::fixtures::{assert_close, plan};
use crate::infer::{HeldOut, Question};
use crate::numeric::{Gram, Matrix, mean};
use crate::spec::{Model, Plan};

/// A trial with three features, of which the last is a whole number.
struct Trial {
    design: Design,
    plan: Plan,
    held_out: HeldOut,
    effects: Vec<f64>,
    /// The doubly robust scores.
    gammas: Vec<f64>,
}

impl Trial {
    fn draw(rows: usize, effect: fn(&[f32]) -> f64) -> Self {
        let mut random = Stream::new(0).random();
        let mut normal = || random.sample::<f64, _>(StandardNormal);
        let features = Matrix::from_fn(rows, 3, |_, j| match j {
            2 => (40.0 + 10.0 * normal()).round() as f32,
            _ => normal() as f32,
        });
        let effects = Vec::from_iter((0..rows).map(|row| effect(features.row(row))));
        let treatment = Vec::from_iter((0..rows).map(|_| f64::from(normal() > 0.0)));
        let outcome = Vec::from_iter((0..rows).map(|row| treatment[row] * effects[row] + normal()));
        let gamma = |row: usize| (4.0 * treatment[row] - 2.0) * outcome[row];
        let gammas = (0..rows).map(gamma).collect();
        let held_out = HeldOut {
            rows: (0..rows as u32).collect(),
            folds: (0..rows as u32).map(|row| row % 2).collect(),
            values: vec![vec![0.5; rows], vec![0.0; rows], vec![0.0; rows]],
            ..HeldOut::default()
        };
        let design = Design::new(features, treatment, outcome);
        Self { design, plan: plan(Model::Ate), held_out, effects, gammas }
    }

    /// Two equal sites. The effect is 4 at the first, and 6 at the second, where the treatment varies less.
    fn of_sites(model: Model, is_binary: bool) -> Self {
        let (rows, mut random) = (8000, Stream::new(0).random());
        let is_second = |row: usize| row % 4 > 1;
        let features = Matrix::from_fn(rows, 1, |row, _| f32::from(is_second(row)));
        let effects = Vec::from_iter((0..rows).map(|row| if is_second(row) { 6.0 } else { 4.0 }));
        let shares = Vec::from_iter((0..rows).map(|row| if is_second(row) { 0.1 } else { 0.5 }));
        let treatment = Vec::from_iter(shares.iter().map(|&share| match is_binary {
            true => f64::from(random.random_bool(share)),
            false => share * (1.0 + 2.0 * random.sample::<f64, _>(StandardNormal)),
        }));
        let times =
            |doses: &[f64]| Vec::from_iter(doses.iter().zip(&effects).map(|(d, own)| d * own));
        let noisy = |mean: &f64| mean + random.sample::<f64, _>(StandardNormal);
        let outcome = times(&treatment).iter().map(noisy).collect();
        let values = match model {
            Model::Plr => vec![shares.clone(), times(&shares)],
            _ => vec![shares, vec![0.0; rows], effects.clone()],
        };
        let held_out = HeldOut {
            rows: (0..rows as u32).collect(),
            folds: (0..rows as u32).map(|row| row % 2).collect(),
            values,
            ..HeldOut::default()
        };
        let design = Design::new(features, treatment, outcome);
        Self { design, plan: plan(model), held_out, effects, gammas: Vec::new() }
    }

    /// With the true effects as the predicted ones, and the second fold ranked by them.
    fn summary(&self) -> Varying {
        let question = Question::new(&self.design, &self.plan);
        let reported = question.estimate(&self.held_out).unwrap();
        let repeats = [Ok(self.held_out.clone())].into_iter();
        let scores = &Scores::new(&question, reported, repeats).unwrap();
        let code =
            |name: &String| Code { source: name.clone(), units: [0.0, 1.0], ..Code::default() };
        let rows = Vec::from_iter((1..self.effects.len() as u32).step_by(2));
        let values = rows.iter().map(|&row| self.effects[row as usize]).collect();
        let evidence = Evidence {
            scores,
            codes: &Vec::from_iter(self.design.feature_sources.iter().map(code)),
            folds: &self.held_out.folds,
            effects: &self.effects,
            priorities: &[Priorities { rows, values }],
            probe: &self.held_out.rows,
            probed: &[self.effects.clone(), self.effects.clone()],
            shuffled: &|features| Ok(f64::from(features.contains(&0))),
        };
        summarise(&evidence, Vec::new(), Stream::new(0)).unwrap()
    }

    /// The scores of some rows, from the highest effect down.
    fn ranked(&self, rows: impl Iterator<Item = usize>) -> Vec<f64> {
        let mut rows = Vec::from_iter(rows);
        rows.sort_by(|&a, &b| self.effects[b].total_cmp(&self.effects[a]));
        rows.iter().map(|&row| self.gammas[row]).collect()
    }
}

#[test]
fn the_curve_and_its_area_are_running_means_of_the_ranked_scores() {
    let trial = Trial::draw(2000, |x| x[0].into());
    let (found, ranked) = (trial.summary(), trial.ranked((1..2000).step_by(2)));
    let height = |rows: usize| mean(&ranked[..rows]) - mean(&ranked);
    for (share, own) in &found.curve[..19] {
        assert_close(own.theta, height((share * 1000.0).round() as usize), 1e-9);
    }
    let area = found.rank_weighted.unwrap();
    assert_close(area.theta, mean(&Vec::from_iter((1..=1000).map(height))), 0.01);
    // For a standard normal effect, the area is ∫φ(Φ⁻¹(q))/q dq.
    assert!((area.theta - 0.903).abs() < 3.0 * area.se && found.found, "{area:?}");
    let all = trial.ranked(0..2000);
    for (part, scores) in found.quintiles.iter().zip(all.chunks(400).rev()) {
        assert_close(part.estimate.unwrap().theta, mean(scores), 1e-9);
    }
}

#[test]
fn rows_that_are_all_ranked_alike_show_nothing_and_single_out_no_one() {
    let mut trial = Trial::draw(500, |_| 1.0);
    let found = trial.summary();
    assert_eq!((found.p_value, found.found, found.modifiers.len()), (1.0, false, 0));
    assert_eq!(found.policy.rule, Rule::Any(1.0));
    assert_close(found.policy.over_no_one.unwrap().theta, mean(&trial.gammas), 1e-9);
    trial.plan.budget = Some(0.3);
    assert_eq!(trial.summary().policy.rule, Rule::Any(0.3));
    (trial.plan.budget, trial.plan.cost) = (None, Some(2.0));
    assert_eq!(trial.summary().policy.rule, Rule::Any(0.0));
}

#[test]
fn the_linear_summary_is_least_squares_with_the_errors_of_leaving_out_each_row() {
    let trial = Trial::draw(120, |x| f64::from(x[0] * x[1] + x[2] / 10.0));
    let least_squares = |without: usize| {
        let rows = Vec::from_iter((0..120).filter(|&row| row != without));
        let x = faer::Mat::from_fn(rows.len(), 4, |i, j| {
            trial.design.features.row(rows[i]).get(j).map_or(1.0, |&value| value.into())
        });
        let y = faer::Mat::from_fn(rows.len(), 1, |i, _| trial.gammas[rows[i]]);
        Gram::new((x.transpose() * &x).as_ref()).solve((x.transpose() * y).col_as_slice(0))
    };
    let (whole, slopes) = (least_squares(usize::MAX), trial.summary().linear.slopes);
    assert_eq!(slopes.len(), 3);
    for (feature, slope) in slopes {
        let moves = (0..120).map(|row| (least_squares(row)[feature] - whole[feature]).powi(2));
        assert_close(slope.theta, whole[feature], 1e-5);
        assert_close(slope.se, moves.sum::<f64>().sqrt(), 1e-5);
    }
}

#[test]
fn a_rule_finds_two_conditions_and_is_worth_the_scores_of_those_whom_it_treats() {
    let mut trial = Trial::draw(4000, |x| if x[0] > 0.0 && x[2] <= 45.0 { 3.0 } else { 0.0 });
    trial.plan.cost = Some(1.0);
    let policy = trial.summary().policy;
    let Rule::Where(clauses) = &policy.rule else { panic!("{policy:?}") };
    let mut found =
        Vec::from_iter(clauses[0].iter().map(|own| (own.feature, own.cut, own.is_above)));
    found.sort_by_key(|own| own.0);
    assert_eq!((clauses.len(), &found[..]), (1, &[(0, 0.0, true), (2, 45.0, false)][..]));
    let gain = |treated: bool| {
        let rows = (0..4000).filter(|&row| (trial.effects[row] > 0.0) == treated);
        rows.map(|row| trial.gammas[row] - 1.0).sum::<f64>() / 4000.0
    };
    assert_close(policy.over_no_one.unwrap().theta, gain(true), 1e-9);
    assert_close(policy.over_everyone.unwrap().theta, -gain(false), 1e-9);
}

#[test]
fn a_budget_is_spent_on_the_rows_that_gain_most_and_never_overspent() {
    let mut trial = Trial::draw(4000, |x| 5.0 + f64::from(x[1]));
    for (budget, quantile) in [(0.02, 2.054), (0.2, 0.842), (0.5, 0.0)] {
        trial.plan.budget = Some(budget);
        let policy = trial.summary().policy;
        let Rule::Where(clauses) = &policy.rule else { panic!("{policy:?}") };
        let [Condition { feature: 1, cut, is_above: true }] = clauses.concat()[..] else {
            panic!("{policy:?}")
        };
        assert!((cut - quantile).abs() < 0.15, "{policy:?}");
        assert!((0.9 * budget..=budget + 1e-9).contains(&policy.share), "{policy:?}");
    }
}

#[test]
fn a_budget_that_no_cut_fits_is_spent_by_a_draw_and_not_by_a_condition_on_noise() {
    // The rows over 50 gain most, and all alike.
    let mut trial = Trial::draw(4000, |x| if x[2] > 50.0 { 6.0 } else { 3.0 });
    let top = mean(&Vec::from_iter(trial.effects.iter().map(|&own| f64::from(own == 6.0))));
    trial.design.features = Matrix::from_fn(4000, 3, |row, j| match j {
        2 => f32::from(trial.effects[row] == 6.0),
        _ => trial.design.features.row(row)[j],
    });
    for (budget, wanted) in [(0.9 * top, [0.9, 0.0]), (top + 0.05 * (1.0 - top), [1.0, 0.05])] {
        trial.plan.budget = Some(budget + 1e-6);
        let policy = trial.summary().policy;
        let Rule::Drawn(Condition { feature: 2, is_above: true, .. }, chances) = policy.rule else {
            panic!("{policy:?}")
        };
        assert_eq!(chances, wanted);
        assert_close(policy.share, budget, 1e-9);
        let gain = |row: usize| wanted[usize::from(trial.effects[row] < 6.0)] * trial.gammas[row];
        assert_close(
            policy.over_no_one.unwrap().theta,
            mean(&Vec::from_iter((0..4000).map(gain))),
            1e-9,
        );
    }
}

#[test]
fn a_rule_and_its_gains_count_every_row_alike_under_every_model() {
    let cases = [(Model::Ate, true), (Model::Att, true), (Model::Plr, true), (Model::Plr, false)];
    for (model, is_binary) in cases {
        let mut trial = Trial::of_sites(model, is_binary);
        let holds = |found: Option<crate::infer::Estimate>, truth: f64| {
            let own = found.unwrap();
            assert!((own.theta - truth).abs() < 3.5 * own.se && own.se < 0.1, "{model}: {own:?}");
        };
        trial.plan.budget = Some(0.5);
        let policy = trial.summary().policy;
        let Rule::Where(clauses) = &policy.rule else { panic!("{model}: {policy:?}") };
        assert!(matches!(clauses.concat()[..], [Condition { is_above: true, .. }]), "{policy:?}");
        holds(policy.over_no_one, 3.0);
        holds(policy.over_chance, 0.5);

        // With nothing learned of who benefits, a cost is still set against the mean of all rows.
        trial.effects.fill(4.3);
        (trial.plan.budget, trial.plan.cost) = (None, Some(4.6));
        let policy = trial.summary().policy;
        assert_eq!(policy.rule, Rule::Any(1.0), "{model}");
        holds(policy.over_no_one, 0.4);
    }
}

#[test]
fn treating_everyone_gains_theta_with_the_error_that_allows_for_leftover_bias() {
    let mut trial = Trial::draw(500, |_| 1.0);
    trial.held_out.adjustment.allowance = 0.3;
    let theta = Question::new(&trial.design, &trial.plan).estimate(&trial.held_out).unwrap();
    let gain = trial.summary().policy.over_no_one.unwrap();
    assert!(theta.se > 0.3);
    assert_close(gain.se, theta.se, 1e-9);
    assert_close(gain.interval(0.95)[0], theta.interval(0.95)[0], 1e-9);
    trial.plan.budget = Some(0.5);
    assert_close(trial.summary().policy.over_no_one.unwrap().se, theta.se / 2.0, 1e-9);
}
