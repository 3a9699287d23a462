//! Who leaves the stack after the heat, and what that does to a fit.

use super::*;
use crate::spec::OnLeftover;

/// The treatment and the outcome share `cause`, and the effect is one.
fn caused_by(rows: usize, columns: usize, cause: impl Fn(&[f32]) -> f32) -> Design {
    let mut random = Stream::new(4).random();
    let mut normal = || random.sample::<f64, _>(StandardNormal);
    let features = Matrix::from_fn(rows, columns, |_, _| normal() as f32);
    let shared = |row: usize| f64::from(cause(features.row(row)));
    let d = Vec::from_iter((0..rows).map(|row| shared(row) + normal()));
    let y = (0..rows).map(|row| d[row] + shared(row) + normal()).collect();
    Design::new(features, d, y)
}

fn survivors(result: &FitResult) -> Vec<&str> {
    let stayed = result.members.iter().filter(|own| own.has_learned(0) || own.has_learned(1));
    stayed.map(|own| &own.name[..]).collect()
}

#[test]
fn only_members_that_add_to_the_stack_go_on_and_the_estimate_is_that_of_them_all() {
    let line = caused_by(30_000, 4, |x| x[0] - x[1]);
    let deep_rules = caused_by(30_000, 6, |x| {
        let cell = x.iter().fold(0, |cell, &own| 2 * cell + u8::from(own > 0.0));
        2.0 * (x[0].signum() + f32::from(cell).powi(2).sin())
    });
    for (design, needs_trees) in [(line, false), (deep_rules, true)] {
        let raced = fit(&design, &plan(|_| ()), 2);
        let stayed = survivors(&raced);
        assert_eq!(stayed.iter().any(|own| ["boost", "linear-leaves"].contains(own)), needs_trees);
        assert!(needs_trees || stayed == ["lasso", "splines"], "{stayed:?}");

        let all =
            plan(|own| (own.leftover, own.gamma) = (Some(OnLeftover::Measure), Some(vec![0.0])));
        let all = fit(&design, &all, 2);
        assert_eq!(survivors(&all).len(), raced.members.len());
        assert!(raced.analysis.quality.r2_treatment > all.analysis.quality.r2_treatment - 0.005);
        let estimate = raced.analysis.estimate;
        assert!((estimate.theta - 1.0).abs() < 3.0 * estimate.se, "{estimate:?}");
    }
}

#[test]
fn a_wave_along_one_index_is_learned_and_its_bias_removed() {
    let wave = |x: &[f32]| 0.5 * (3.0 * x.iter().sum::<f32>() / 10_f32.sqrt()).sin();
    let design = caused_by(30_000, 10, wave);
    let errors = (0..3).map(|seed| {
        let estimate = fit(&design, &plan(|own| own.seed = seed), 2).analysis.estimate;
        (estimate.theta - 1.0).abs() / estimate.se
    });
    let errors = Vec::from_iter(errors);
    assert!(errors.iter().all(|&error| error < 3.0), "{errors:?}");
}

#[test]
fn networks_that_left_are_trained_once_for_a_later_gamma() {
    let (design, plan, host) = (caused_by(30_000, 4, |x| x[0]), plan(|_| ()), silent());
    let result = Fitter::new(&design, &plan, Recorder::new(&host), 2).result().unwrap();
    assert_eq!(result, fit(&design, &plan, 7));
    assert!(result.gamma_path.is_empty() && !survivors(&result).contains(&"net"));

    let later = || Fitter::new(&design, &plan, Recorder::new(&host).read_only(), 2);
    let at_zero = later().what_if(0.0, plan.penalty).unwrap();
    assert!(at_zero.stack.unwrap().distance_from(result.plain) < 0.1);
    assert!(at_zero.networks.distance_from(result.plain) < 2.0);

    let stopped = InMemory::new(|_| ControlFlow::Break(()));
    stopped.emit(Event::Clock(0.0));
    let untrained = Brief(&host, stopped);
    let again = Fitter::new(&design, &plan, Recorder::new(&untrained).read_only(), 2);
    assert_eq!(again.what_if(0.0, plan.penalty).unwrap(), at_zero);
}

#[test]
fn a_few_causes_are_found_among_more_features_than_rows() {
    let design = caused_by(400, 1500, |x| x[3] - 0.7 * x[700] + 0.5 * x[1400] * x[1400]);
    let result = fit(&design, &plan(|_| ()), 2);
    let estimate = result.analysis.estimate;
    // With the true functions the error would be 0.05.
    assert!((estimate.theta - 1.0).abs() < 3.0 * estimate.se && estimate.se < 0.1, "{estimate:?}");
    let boost = result.members.iter().find(|own| own.name == "boost").unwrap();
    assert!(boost.r2[0] > 0.35, "{boost:?}");
}
