//! Properties of whole fits.

mod coverage;
mod hard_cases;
mod leftover;
mod live;
mod race;

use std::ops::ControlFlow;

use rand::RngExt;
use rand_distr::StandardNormal;
use strum::VariantArray;

use super::learners::Learners;
use super::path::Path;
use super::responses::Responses;
use super::*;
use crate::design::{Category, Design, Groups};
use crate::error::Error;
use crate::event::{Event, FitResult, Stage};
use crate::finding::Kind;
use crate::infer::Analysis;
use crate::infer::fixtures::{assert_close, two_slopes};
use crate::numeric::{Matrix, Stream};
use crate::spec::{Learner, Method, Model, Penalty, Plan, Preset};

/// D and Y share a curved cause, which biases OLS by about 0.7. The effect is one.
fn confounded(rows: usize) -> Design {
    let mut random = Stream::new(9).random();
    let mut normal = || random.sample::<f64, _>(StandardNormal);
    let features = Matrix::from_fn(rows, 4, |_, _| normal() as f32);
    let x = |row: usize, j: usize| f64::from(features.row(row)[j]);
    let d: Vec<f64> = (0..rows).map(|row| x(row, 0).powi(2) + x(row, 1) + normal()).collect();
    let y = (0..rows)
        .map(|row| d[row] + x(row, 0).powi(2) + (2.0 * x(row, 2)).sin() + normal())
        .collect();
    Design::new(features, d, y)
}

fn plan(change: impl FnOnce(&mut Method)) -> Plan {
    let mut method = Method::default();
    change(&mut method);
    method.check().unwrap()
}

fn own_learners() -> impl Iterator<Item = Learner> {
    Learner::VARIANTS.iter().copied().filter(|&learner| learner != Learner::Supplied)
}

fn silent() -> impl Host {
    InMemory::new(|_| ControlFlow::Continue(()))
}

fn fit(design: &Design, plan: &Plan, threads: usize) -> FitResult {
    Fitter::new(design, plan, Recorder::new(&silent()), threads).result().unwrap()
}

#[test]
fn flexible_learners_recover_an_effect_that_ols_misses() {
    let design = confounded(1500);
    for learner in [Learner::Stack, Learner::Net, Learner::Boost, Learner::Forest] {
        let result = fit(&design, &plan(|method| method.learner = Some(learner)), 2);
        let estimate = result.analysis.estimate;
        // A forest's flat leaves cannot follow the parabola's tails, which widens its interval.
        let widest = if learner == Learner::Forest { 0.06 } else { 0.04 };
        assert!(
            (estimate.theta - 1.0).abs() < 3.0 * estimate.se && estimate.se < widest,
            "{learner}: {estimate:?}"
        );
        assert!(result.ols.unwrap().theta > 1.5);
    }
}

#[test]
fn an_estimand_that_no_other_code_knows_gets_its_effects_judged_together() {
    let plan = plan(|method| (method.model, method.repeats) = (Model::Ate, Some(2)));
    let (design, host) = (confounded(800), silent());
    let mut fitter = Fitter::new(&design, &plan, Recorder::new(&host), 2);
    fitter.question = two_slopes(&design, &plan);
    let effects = fitter.result().unwrap().analysis.effects(plan.level);
    assert_eq!(effects.iter().map(|effect| effect.rows).collect::<Vec<_>>(), [800, 400]);
    for (effect, truth) in effects.iter().zip([1.0, 3.0]) {
        let ([low, high], own) = (effect.joint_band, effect.estimate.interval(plan.level));
        assert!(low < truth && truth < high && low < own[0] && high - low < 0.4, "{effect:?}");
    }
    let unwanted = &fitter.predictions(0).unwrap().values[2];
    assert!(unwanted.iter().enumerate().all(|(row, value)| value.is_nan() == (row % 2 == 1)));
}

#[test]
fn extreme_units_change_nothing_but_the_units_of_the_result() {
    let mut design = confounded(300);
    design.instruments = vec![design.treatment.iter().map(|d| d.sin() + d).collect()];
    design.groups = vec![Groups {
        ids: [0, 1].repeat(150),
        labels: vec!["a".into(), "b".into()],
        ..Groups::default()
    }];
    let learners = own_learners().map(|own| plan(|method| method.learner = Some(own)));
    let paper =
        plan(|method| (method.preset, method.gamma) = (Some(Preset::Paper), Some(vec![0.0])));
    for plan in learners.chain([plan(|method| method.model = Model::Pliv), paper]) {
        // Powers of two, near 1e±45, change no digit of any value.
        let in_units = |[d, y]: [i32; 2]| {
            let mut design = design.clone();
            design.treatment.iter_mut().for_each(|value| *value *= 2f64.powi(d));
            design.outcome.iter_mut().for_each(|value| *value *= 2f64.powi(y));
            let Analysis { estimate, groups, diagnostics, sensitivity, findings, .. } =
                fit(&design, &plan, 2).analysis;
            let ([v, u], slope) = (diagnostics.scatter[0], 2f64.powi(y - d));
            let robustness = sensitivity.map_or(1.0, |own| own.robustness_value);
            let exact = [
                estimate.theta / slope,
                estimate.se / slope,
                groups[0].equality_p_value,
                robustness,
            ];
            (exact, u / v / slope, findings.iter().map(|each| each.severity).collect::<Vec<_>>())
        };
        // The paper's networks keep ordinary units as they are, so their baseline is extreme too.
        let usual = in_units(if plan.paper { [60, 60] } else { [0, 0] });
        for units in [[-150, -150], [150, -150], [-150, 150], [150, 150]] {
            let found = in_units(units);
            found
                .0
                .iter()
                .zip(usual.0)
                .for_each(|(&found, usual)| assert_close(found, usual, 1e-9));
            assert_close(found.1, usual.1, 1e-4);
            assert_eq!(found.2, usual.2, "{plan:?}");
        }
    }
}

/// Adds a category whose levels shift both the treatment and the outcome.
fn with_levels(mut design: Design, count: usize) -> Design {
    let level = |row: usize| row / 4 % count;
    let ids = (0..design.rows()).map(|row| level(row) as u32).collect();
    design.categories.push(Category { source: "unit".into(), ids, count });
    for row in 0..design.rows() {
        let shift = 2.0 * (level(row) as f64).sin();
        design.treatment[row] += shift;
        design.outcome[row] += 3.0 * shift;
    }
    design
}

#[test]
fn hundreds_of_fixed_effects_and_a_curve_are_removed_together() {
    let result = fit(&with_levels(confounded(3000), 300), &plan(|_| ()), 2);
    let estimate = result.analysis.estimate;
    assert!(
        (estimate.theta - 1.0).abs() < 3.0 * estimate.se && estimate.se < 0.025,
        "{estimate:?}"
    );
}

#[test]
fn a_large_category_may_be_the_only_feature() {
    let mut design = with_levels(confounded(2400), 60);
    // What the other features cause is then noise, and must not confound.
    for row in 0..design.rows() {
        design.outcome[row] -= f64::from(design.features.row(row)[0]).powi(2);
    }
    design.features = Matrix::new(Vec::new(), design.rows(), 0);
    for learner in own_learners() {
        let result = fit(&design, &plan(|method| method.learner = Some(learner)), 2);
        for estimate in [result.analysis.estimate, result.ols.unwrap()] {
            assert!((estimate.theta - 1.0).abs() < 3.0 * estimate.se, "{learner}: {estimate:?}");
        }
        assert!(result.raw_gap.theta > 1.5);
    }
}

#[test]
fn one_seed_gives_one_result_on_any_number_of_threads() {
    let (design, plan) = (confounded(300), plan(|method| method.repeats = Some(2)));
    let alone = fit(&design, &plan, 1);
    assert_eq!(alone, fit(&design, &plan, 3));
    assert_eq!(alone, fit(&design, &plan, 12));
    let mut reseeded = plan.clone();
    reseeded.seed = 1;
    assert_ne!(alone.analysis.estimate, fit(&design, &reseeded, 2).analysis.estimate);
}

#[test]
fn a_folds_held_out_rows_never_reach_its_learners() {
    for (model, levels) in [(Model::Plr, None), (Model::Ate, None), (Model::Plr, Some(60))] {
        let mut design = levels.into_iter().fold(confounded(400), with_levels);
        design.treatment.iter_mut().for_each(|d| *d = f64::from(*d > 1.0));
        design.folds = Some((0..400).map(|row| row % 4).collect());
        let (plan, host) = (plan(|method| method.model = model), silent());
        let by_fold = |design: &Design, fold: usize| {
            let fitter = Fitter::new(design, &plan, Recorder::new(&host).detached(), 2);
            let repeat = Repeat::new(&fitter, 0, 2).unwrap();
            let beta = if model == Model::Plr { 0.7 } else { 0.0 };
            let mut plain =
                Learners::new(Responses::new(&fitter, &repeat.folds, &[beta], 2).unwrap());
            plain.learn(&repeat.progress(Stage::Pilot, 0.0..1.0), 2, &|_, _, _| true).unwrap();
            let along =
                Path { repeat: &repeat, plain: &plain, reading: None, penalty: Penalty::Product };
            let coordinated = along.train(&[30.0][..plan.gammas.len()]).unwrap();
            let nets =
                coordinated.iter().chain([&plain.nets]).flat_map(|nets| nets[fold].test.clone());
            let members = (0..plain.responses.values.len()).flat_map(|at| plain.in_heat(at));
            let own = |(_, all): (_, Vec<f64>)| all[100 * fold..][..100].to_vec();
            nets.chain(members.map(own)).collect::<Vec<Vec<f64>>>()
        };
        let mut changed = design.clone();
        changed.outcome.iter_mut().step_by(4).for_each(|y| *y = 100.0 - 3.0 * *y);
        changed.treatment.iter_mut().step_by(4).for_each(|d| *d = 1.0 - *d);
        assert_eq!(by_fold(&design, 0), by_fold(&changed, 0));
        assert_ne!(by_fold(&design, 1), by_fold(&changed, 1));
    }
}

#[test]
fn adding_a_multiple_of_the_treatment_to_the_outcome_adds_it_to_the_estimate() {
    let (mut design, plan) = (confounded(500), plan(|method| method.gamma = Some(vec![0.0])));
    let before = fit(&design, &plan, 2).analysis.estimate;
    design.outcome.iter_mut().zip(&design.treatment).for_each(|(y, d)| *y += 50.0 * d);
    let after = fit(&design, &plan, 2).analysis.estimate;
    assert!(
        (after.theta - before.theta - 50.0).abs() < 0.1 * before.se,
        "{before:?} then {after:?}"
    );
}

#[test]
fn a_published_penalty_pulls_the_networks_estimate_toward_zero_and_says_so() {
    let plan = plan(|method| {
        (method.learner, method.gamma) = (Some(Learner::Net), Some(vec![30.0]));
        method.penalty = Some(Penalty::Covariance);
    });
    let result = fit(&confounded(1000), &plan, 2);
    assert!(result.analysis.estimate.theta < result.plain.theta - 3.0 * result.plain.se);
    assert_eq!(result.plain, result.gamma_path[0].networks);
    assert!(
        result.analysis.findings.iter().any(|each| matches!(each.kind, Kind::GammaShift { .. }))
    );
}

#[test]
fn a_what_if_equals_the_same_gamma_on_the_path_whatever_came_before() {
    for preset in [None, Some(Preset::Paper)] {
        let design = confounded(300);
        let with_grid = |grid: &[f64]| {
            plan(|method| (method.preset, method.gamma) = (preset, Some(grid.to_vec())))
        };
        let (short, host) = (with_grid(&[0.0]), silent());
        Fitter::new(&design, &short, Recorder::new(&host), 2).result().unwrap();
        let finished = Fitter::new(&design, &short, Recorder::new(&host).read_only(), 2);
        finished.what_if(7.0, short.penalty).unwrap();
        assert_eq!(
            finished.what_if(2.0, short.penalty).unwrap(),
            fit(&design, &with_grid(&[0.0, 2.0]), 2).gamma_path[1]
        );
    }
}

/// Stops after a while, and leaves its checkpoints in another host.
struct Brief<'a, H>(&'a dyn Host, H);
impl<H: Host> Host for Brief<'_, H> {
    fn emit(&self, event: Event) {
        self.1.emit(event);
    }
    fn proceed(&self) -> crate::error::Result<()> {
        self.1.proceed()
    }
    fn save(&self, key: &str, bytes: &[u8]) -> crate::error::Result<()> {
        self.0.save(key, bytes)
    }
    fn load(&self, key: &str) -> crate::error::Result<Option<Vec<u8>>> {
        self.0.load(key)
    }
    fn discard(&self, key: &str) {
        self.0.discard(key);
    }
}

#[test]
fn a_fit_stopped_again_and_again_ends_as_one_that_was_not() {
    let (design, plan) = (confounded(300), plan(|_| ()));
    let stored = silent();
    let mut attempts = (1..).map(|attempt| {
        let mut events = 0..100 * attempt;
        let host = Brief(
            &stored,
            InMemory::new(move |_| {
                events.next().map_or(ControlFlow::Break(()), |_| ControlFlow::Continue(()))
            }),
        );
        (attempt, Fitter::new(&design, &plan, Recorder::new(&host), 2).result())
    });
    let (attempts, resumed) =
        attempts.find(|(_, result)| !matches!(result, Err(Error::Stopped))).unwrap();
    assert!(attempts > 2);
    assert_eq!(resumed.unwrap(), fit(&design, &plan, 2));
}
