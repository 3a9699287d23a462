//! Fits of many simulated tables, whose joint bands must cover as they claim, and the correction of
//! each of several effects.

use cdml::{Effect, Estimator, Labelled, Learner, Model, OnLeftover, Table};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

const TRIALS: u64 = 300;
const ROWS: usize = 500;

fn normals(seed: u64, count: usize, rows: usize) -> Vec<Vec<f64>> {
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..count).map(|_| (0..rows).map(|_| random.sample(StandardNormal)).collect()).collect()
}

fn column(at: impl Fn(usize) -> f64) -> Vec<f64> {
    (0..ROWS).map(at).collect()
}

fn quick(outcomes: &str, treatment: &str, model: Model) -> Estimator {
    let mut estimator = Estimator::new(outcomes, treatment);
    (estimator.data.features, estimator.threads) = (vec!["x".into()], 1.try_into().ok());
    (estimator.method.model, estimator.method.learner) = (model, Some(Learner::Linear));
    estimator.method.leftover = Some(OnLeftover::Ignore);
    estimator
}

/// The limits are three Monte Carlo errors from 95%.
#[track_caller]
fn assert_nominal(what: &str, fits: &[Effect], holds: impl Fn(&Effect) -> bool) {
    let share = fits.iter().filter(|fit| holds(fit)).count() as f64 / fits.len() as f64;
    println!("{what}: {share}");
    assert!((0.912..=0.988).contains(&share), "{what}: {share}");
}

fn covers([low, high]: [f64; 2], truth: f64) -> bool {
    (low..=high).contains(&truth)
}

#[test]
fn with_no_effects_any_arm_on_any_outcome_is_found_one_time_in_twenty() {
    let fit = |trial| {
        let [x, v, e, f, shocks] = &normals(trial, 5, ROWS)[..] else { unreachable!() };
        let arm =
            column(|i| [-0.5, 0.5].iter().filter(|&&cut| 0.3 * x[i] + v[i] > cut).count() as f64);
        let (firm, y) = (column(|i| (i / 5) as f64), column(|i| x[i] + e[i] + shocks[i / 5]));
        let gapped = column(|i| if i % 7 == 0 { f64::NAN } else { y[i] + f[i] });
        let ill = column(|i| f64::from(y[i] > 0.0));
        let mut estimator = quick("y,gapped,ill", "arm", Model::Ate);
        (estimator.data.control, estimator.data.cluster) = (Some("0".into()), Some("firm".into()));
        let columns = [
            ("x", x),
            ("arm", &arm),
            ("firm", &firm),
            ("y", &y),
            ("gapped", &gapped),
            ("ill", &ill),
        ];
        estimator.fit(Table::Columns(&columns.map(|(name, own)| (name, &own[..])))).unwrap()
    };
    let fits = Vec::from_iter((0..TRIALS).map(fit));
    let is_quiet = |all: &[Labelled]| all.iter().all(|own| own.joint.p_adjusted.unwrap() >= 0.05);
    assert_nominal("effects", &fits, |fit| is_quiet(&fit.several().unwrap().effects));
    assert_nominal("contrasts", &fits, |fit| is_quiet(&fit.several().unwrap().contrasts));
    assert_nominal("risk ratios", &fits, |fit| is_quiet(&fit.several().unwrap().log_risk_ratios));
    let is_held =
        |own: &Labelled| covers(own.joint.joint_band, if own.is_risk { 0.5 } else { 0.0 });
    assert_nominal("means", &fits, |fit| fit.several().unwrap().means.iter().all(is_held));
}

#[test]
fn the_band_holds_a_whole_curve_whose_slope_follows_a_confounder() {
    let fit = |trial| {
        let [x, v, e] = &normals(trial, 3, ROWS)[..] else { unreachable!() };
        let dose = column(|i| 0.6 * x[i] + v[i]);
        let y = column(|i| dose[i].tanh() + 0.4 * x[i] * dose[i] + x[i] + e[i]);
        let mut estimator = quick("y", "dose", Model::Dose);
        estimator.data.derive = vec!["square=x*x".into()];
        estimator.data.features.push("square".into());
        estimator.fit(Table::Columns(&[("x", x), ("dose", &dose), ("y", &y)])).unwrap()
    };
    assert_nominal("curve", &Vec::from_iter((0..TRIALS).map(fit)), |fit| {
        fit.dose_curves()[0].points.iter().all(|own| covers(own.mean.joint_band, own.at.tanh()))
    });
}

#[test]
fn the_slope_of_a_symmetric_hill_is_zero_within_its_error_and_so_is_each_groups() {
    let fit = |trial| {
        let [x, v, e] = &normals(trial, 3, ROWS)[..] else { unreachable!() };
        let dose = column(|i| 5.0 + (0.5 * x[i] + 2.0 * v[i]).clamp(-4.0, 4.0));
        let y = column(|i| x[i] + e[i] - 0.5 * (dose[i] - 5.0).powi(2));
        let side = column(|i| (i % 2) as f64);
        let mut estimator = quick("y", "dose", Model::Dose);
        estimator.data.groups = Some("side".into());
        let columns = [("x", &x[..]), ("dose", &dose), ("y", &y), ("side", &side)];
        estimator.fit(Table::Columns(&columns)).unwrap()
    };
    let fits = Vec::from_iter((0..TRIALS).map(fit));
    assert_nominal("slope", &fits, |fit| covers(fit.estimate.interval(0.95), 0.0));
    for list in ["effects", "differences"] {
        assert_nominal(list, &fits, |fit| {
            let first = &fit.json()["groups"][list][0];
            first["theta"].as_f64().unwrap().abs() < 1.96 * first["se"].as_f64().unwrap()
        });
    }
    assert_eq!(fits[0].json()["groups"]["effects"][0]["n"], ROWS / 2);
}

#[test]
fn the_band_holds_a_logarithm_of_doses_that_are_skewed_either_way() {
    let fit = |trial| {
        let [x, v, e] = &normals(trial, 3, ROWS)[..] else { unreachable!() };
        let log = column(|i| 0.2 * x[i] + 1.4 * v[i]);
        let dose = column(|i| [100.0, -100.0][trial as usize % 2] * log[i].exp());
        let y = column(|i| log[i] + x[i] + 0.5 * e[i]);
        let columns = [("x", &x[..]), ("dose", &dose), ("y", &y)];
        quick("y", "dose", Model::Dose).fit(Table::Columns(&columns)).unwrap()
    };
    assert_nominal("curve", &Vec::from_iter((0..TRIALS).map(fit)), |fit| {
        let mut points = fit.dose_curves()[0].points.iter();
        points.all(|own| covers(own.mean.joint_band, (own.at.abs() / 100.0).ln()))
    });
}

#[test]
fn the_band_of_a_long_table_is_not_pulled_by_a_tail_that_bends_or_by_steep_skew() {
    const ROWS: usize = 20_000;
    let curves: [fn(f64) -> f64; 2] = [|d| 0.1 * d * d, f64::ln];
    for (curve, spread) in curves.into_iter().zip([1.0, 2.5]) {
        let [x, v, e] = &normals(0, 3, ROWS)[..] else { unreachable!() };
        let dose = Vec::from_iter((0..ROWS).map(|i| (spread * (0.2 * x[i] + v[i])).exp()));
        let y = Vec::from_iter((0..ROWS).map(|i| curve(dose[i]) + x[i] + 0.5 * e[i]));
        let mut estimator = quick("y", "dose", Model::Dose);
        estimator.data.missing = vec!["y,dose=none".into()];
        let fit = estimator.fit(Table::Columns(&[("x", x), ("dose", &dose), ("y", &y)])).unwrap();
        for own in &fit.dose_curves()[0].points {
            assert!(covers(own.mean.joint_band, curve(own.at)), "{spread}: {own:?}");
        }
    }
}

#[test]
fn an_arm_with_no_effect_takes_none_from_another_whose_effect_varies() {
    // Arm 2 adds 8 on one side and takes 8 on the other, and arm 1 is common on the first alone.
    let [u, v, e] = &normals(0, 3, ROWS)[..] else { unreachable!() };
    let x = column(|i| f64::from(u[i] > 0.0));
    let cuts = |i: usize| if x[i] == 1.0 { [-0.9, 0.6] } else { [0.1, 0.3] };
    let arm = column(|i| cuts(i).iter().filter(|&&cut| v[i] > cut).count() as f64);
    let y = column(|i| f64::from(arm[i] == 2.0) * (16.0 * x[i] - 8.0) + e[i]);
    let [one, two] = [1.0, 2.0].map(|own| column(|i| f64::from(arm[i] == own)));
    let site = column(|i| 100.0 * x[i] + (i % 8) as f64);
    let columns =
        [("x", &x[..]), ("arm", &arm), ("y", &y), ("one", &one), ("two", &two), ("site", &site)];
    for (treatment, absorbed) in
        [("arm", "none"), ("one,two", "none"), ("arm", "site"), ("one,two", "site")]
    {
        let mut estimator = quick("y", treatment, Model::Plr);
        estimator.data.control = (treatment == "arm").then(|| "0".into());
        estimator.data.absorb = vec![absorbed.into()];
        estimator.data.exclude.extend((treatment != "arm").then(|| "arm".into()));
        let fit = estimator.fit(Table::Columns(&columns)).unwrap();
        let pooled = fit.json()["ols"]["theta"].as_f64().unwrap();
        assert!(pooled.abs() > 1.0 && fit.estimate.theta.abs() < 0.4, "{pooled}: {fit}");
    }
}

/// The effect of `one` is 1, beside `two` and `third`. `draw` gives the first two and the rest of
/// the outcome, from `x`, `w`, a site's trait and two noises.
fn beside_others(seed: u64, rows: usize, sites: Option<usize>, draw: Draw) -> Effect {
    let [x, w, traits, a, b, third, e] = &normals(seed, 7, rows)[..] else { unreachable!() };
    let site = Vec::from_iter((0..rows).map(|i| (i % sites.unwrap_or(1)) as f64));
    let row = |i: usize| {
        let [one, two, rest] = draw([x[i], w[i], traits[site[i] as usize], a[i], b[i]]);
        (one, two, one + rest + x[i] + e[i])
    };
    let (one, two, y): (Vec<_>, Vec<_>, Vec<_>) = (0..rows).map(row).collect();
    let mut estimator = quick("y", "one,two,third", Model::Plr);
    estimator.data.features.push("w".into());
    estimator.data.absorb = vec![sites.map_or("none", |_| "site").into()];
    let columns = [
        ("x", x),
        ("w", w),
        ("one", &one),
        ("two", &two),
        ("third", third),
        ("y", &y),
        ("site", &site),
    ];
    estimator.fit(Table::Columns(&columns.map(|(name, own)| (name, &own[..])))).unwrap()
}

type Draw = fn([f64; 5]) -> [f64; 3];

/// Two arms, of which the first is common where the second is rare and does most.
fn arms(by: f64, chance: f64) -> [f64; 3] {
    let [one, two] = [chance < 0.4 * by - 0.7, chance > 0.4 * by + 0.7].map(f64::from);
    [one, two, two * (5.0 + 5.0 * by)]
}

const ARMS: Draw = |[x, .., a, _]| arms(x, a);
const DOSES: Draw = |[x, _, _, a, b]| [x.tanh() * b + a, x + b, 2.0 * x.signum() * b];

#[test]
fn a_treatment_takes_nothing_from_another_whose_effect_varies() {
    let cases: [(&str, Option<usize>, Draw); 8] = [
        ("arms", None, ARMS),
        ("arms that overlap a little", None, |[x, _, _, a, b]| {
            let [one, two, _] = arms(x, a);
            let two = two.max(f64::from(b > 2.5));
            [one, two, two * (5.0 + 5.0 * x)]
        }),
        ("doses", None, DOSES),
        ("a bend", None, |[.., a, b]| [0.5 * b * b + a, b, 3.0 * b.cos()]),
        ("a bend that follows a feature", None, |[_, w, _, a, b]| {
            let bend = (b * b - 1.0) * w;
            [0.5 * bend + a, b, bend]
        }),
        ("by large sites", Some(40), |[_, _, site, a, _]| arms(site, a)),
        ("by small sites", Some(600), |[_, _, site, a, _]| arms(site, a)),
        ("within small sites", Some(600), ARMS),
    ];
    for (name, sites, draw) in cases {
        let fit = beside_others(0, 3000, sites, draw);
        let (found, pooled) = (fit.estimate, fit.json()["ols"]["theta"].as_f64().unwrap());
        println!("{name}: {found:?} {pooled}");
        assert!((found.theta - 1.0).abs() < 3.0 * found.se && found.se < 0.1, "{name}: {fit}");
        assert!((pooled - 1.0).abs() > 0.3, "{name}: {fit}");
        assert!(
            fit.to_string().contains("leaked") && !fit.warnings().concat().contains("leak"),
            "{name}: {fit}"
        );
    }
}

#[test]
fn intervals_cover_and_no_leak_is_alleged_whether_or_not_anothers_effect_varies() {
    let constant: Draw = |[x, _, _, a, b]| [0.5 * b + a, x + b, 2.0 * b];
    for (name, draw) in [("arms", ARMS), ("doses", DOSES), ("constant", constant)] {
        let fits = Vec::from_iter((0..TRIALS).map(|trial| beside_others(trial, ROWS, None, draw)));
        assert_nominal(name, &fits, |fit| covers(fit.estimate.interval(0.95), 1.0));
        let alarms = fits.iter().filter(|fit| fit.warnings().concat().contains("leak")).count();
        assert!(alarms <= 3, "{name}: {alarms}");
    }
}

#[test]
fn a_leak_that_cannot_be_taken_out_is_named_with_its_remedy() {
    let cases: [(Draw, &str); 2] = [
        (
            |[x, w, _, a, b]| [0.7 * (x * w).signum() * b + a, b, (x * w).signum() * b],
            r#""two" varies with "x" and "w" together"#,
        ),
        (|[x, .., b]| [x * b, b, b], r#""one" nearly follows from "two""#),
    ];
    for (draw, words) in cases {
        let warnings = beside_others(0, 3000, None, draw).warnings().concat();
        assert!(warnings.contains(words), "{warnings}");
    }
}

#[test]
fn the_curve_of_a_skewed_count_is_drawn_at_each_common_count() {
    let [x, v, e] = &normals(0, 3, 4000)[..] else { unreachable!() };
    let dose = Vec::from_iter((0..4000).map(|i| (0.5 * x[i] + v[i]).exp().floor()));
    let y = Vec::from_iter((0..4000).map(|i| dose[i].ln_1p() + x[i] + 0.3 * e[i]));
    let columns = [("x", &x[..]), ("dose", &dose), ("y", &y)];
    let fit = quick("y", "dose", Model::Dose).fit(Table::Columns(&columns)).unwrap();
    let points = &fit.dose_curves()[0].points;
    assert!(points.len() >= 8, "{fit}");
    for (own, count) in points.iter().zip(0..) {
        assert!(own.at == f64::from(count) && covers(own.mean.joint_band, own.at.ln_1p()), "{fit}");
    }
}

#[test]
fn with_fixed_effects_an_arms_effect_is_the_within_slope_of_its_rows_and_the_controls() {
    let [v, e] = &normals(0, 2, ROWS)[..] else { unreachable!() };
    let site = column(|i| (i % 20) as f64);
    let cuts = |i: usize| [site[i] / 20.0 - 1.0, 1.0 - site[i] / 30.0];
    let arm = column(|i| cuts(i).iter().filter(|&&cut| v[i] > cut).count() as f64);
    let y = column(|i| arm[i] * site[i] + e[i]);
    let mut estimator = quick("y", "arm", Model::Plr);
    (estimator.data.control, estimator.data.absorb) = (Some("0".into()), vec!["site".into()]);
    estimator.data.features.clear();
    let fit = estimator.fit(Table::Columns(&[("site", &site), ("arm", &arm), ("y", &y)])).unwrap();
    for (effect, own) in fit.several().unwrap().effects.iter().zip([1.0, 2.0]) {
        let pair = || (0..ROWS).filter(|&i| arm[i] == 0.0 || arm[i] == own);
        let within = |i: usize| {
            let alike = Vec::from_iter(pair().filter(|&j| site[j] == site[i]).map(|j| arm[j]));
            (arm[i] - alike.iter().sum::<f64>() / alike.len() as f64) / own
        };
        let slope = pair().map(|i| within(i) * y[i]).sum::<f64>()
            / pair().map(|i| within(i).powi(2)).sum::<f64>();
        let found = effect.joint.estimate;
        assert!((found.theta - slope).abs() < 0.5 * found.se, "{found:?} is not {slope}");
    }
}

#[test]
fn what_confounds_any_treatment_with_any_outcome_is_adjusted_for_in_either_order() {
    let [x, u, v, e, shifts] = &normals(0, 5, ROWS)[..] else { unreachable!() };
    let gapped = column(|i| if i % 4 == 0 { f64::NAN } else { shifts[i] });
    let code = column(|i| (i * 7 % 25) as f64);
    for (name, shown, confounder) in [
        ("income", gapped, shifts.clone()),
        ("district", code.clone(), column(|i| shifts[code[i] as usize])),
        ("id", column(|i| i as f64 + 1.0), column(|i| i as f64 / 100.0)),
    ] {
        let d = column(|i| 1.5 * confounder[i] + v[i]);
        let y = column(|i| d[i] + 3.0 * confounder[i] + e[i]);
        let noise = &normals(1, 1, ROWS)[0];
        let columns =
            [("x", x), ("random", u), ("d", &d), ("y", &y), ("noise", noise), (name, &shown)];
        for treatments in ["random,d", "d,random"] {
            let mut estimator = quick("noise,y", treatments, Model::Plr);
            estimator.data.features.clear();
            let fit = estimator
                .fit(Table::Columns(&columns.map(|(name, own)| (name, &own[..]))))
                .unwrap();
            let mut effects = fit.several().unwrap().effects.iter();
            let own = effects.find(|own| own.outcome == "y" && own.treatment == "d").unwrap();
            assert!((own.joint.estimate.theta - 1.0).abs() < 0.2, "{name}: {fit}");
        }
    }
}

#[test]
fn each_treatments_leftover_bias_is_removed_by_its_own_reading() {
    // A line misses the curve that the last treatment shares with the outcome. The first is random.
    let [x, u, v, e] = &normals(0, 4, ROWS)[..] else { unreachable!() };
    let (curved, y) =
        (column(|i| x[i] * x[i] + v[i]), column(|i| u[i] + 3.0 * x[i] * x[i] + v[i] + e[i]));
    let columns = [("x", &x[..]), ("random", u), ("curved", &curved), ("y", &y)];
    let mut estimator = quick("y", "random,curved", Model::Plr);
    let mut second = |leftover| {
        estimator.method.leftover = Some(leftover);
        let fit = estimator.fit(Table::Columns(&columns)).unwrap();
        (fit.several().unwrap().effects[1].joint.estimate, fit.warnings().concat())
    };
    let (plain, warnings) = second(OnLeftover::Measure);
    assert!(
        plain.theta > 2.0 && warnings.contains("For curved on y: the learners"),
        "{plain:?} {warnings}"
    );
    let (corrected, _) = second(OnLeftover::Correct);
    assert!(covers(corrected.interval(0.95), 1.0) && corrected.theta < 1.3, "{corrected:?}");
}
