//! Each check stays quiet on sound data, and speaks up about the fault that it is for.

use strum::VariantArray;

use crate::design::Clusters;
use crate::infer::fixtures::{Truth, assert_close};
use crate::infer::{Analysis, analyse};
use crate::numeric::Stream;
use crate::spec::Model;

fn alarms(analysis: &Analysis) -> Vec<String> {
    let faults = analysis.findings.iter().filter(|each| each.is_fault());
    faults.map(|each| crate::report::worded(each).in_full()).collect()
}

#[track_caller]
fn assert_alarm(model: Model, words: &str, spoil: impl Fn(&mut Truth, usize)) {
    let mut truth = Truth::draw(model, 2000, 0);
    let rings = |truth: &Truth| alarms(&truth.analysis()).join("; ").contains(words);
    assert!(!rings(&truth));
    (0..2000).for_each(|row| spoil(&mut truth, row));
    assert!(rings(&truth), "{:?}", alarms(&truth.analysis()));
}

#[test]
fn sound_data_rarely_raises_any_alarm() {
    for &model in Model::VARIANTS {
        for rows in [60, 400, 2000] {
            let alarmed =
                |&seed: &u64| !alarms(&Truth::draw(model, rows, seed).analysis()).is_empty();
            let count = (0..200).filter(alarmed).count();
            assert!(count <= 10, "{model}, {rows} rows: {count} of 200");
        }
    }
}

#[test]
fn a_curve_and_an_effect_that_follows_the_propensity_are_noticed() {
    assert_alarm(Model::Plr, "curved", |truth, row| {
        let v = truth.design.treatment[row] - truth.held_out.values[0][row];
        truth.design.outcome[row] += 0.3 * (v * v - 1.0);
    });
    let mut truth = Truth::draw(Model::Ate, 4000, 0);
    for row in 0..4000 {
        let (d, p) = (truth.design.treatment[row], truth.held_out.values[0][row]);
        truth.held_out.values[1][row] += 1.5 * p;
        truth.design.outcome[row] += 4.0 * (p - 0.5) * (d - p);
    }
    truth.plan.model = Model::Plr;
    assert!(
        matches!(&alarms(&truth.analysis())[..], [only] if only.contains("with the propensity"))
    );
}

#[test]
fn a_wild_value_a_poor_learner_and_a_stray_fold_are_noticed() {
    let wild = |truth: &mut Truth, row| truth.design.outcome[row] += 500.0 * f64::from(row == 7);
    assert_alarm(Model::Plr, "heavy tails", wild);
    assert_alarm(Model::Ate, "of the variance", wild);
    assert_alarm(Model::Plr, "predicted badly", |truth, row| truth.held_out.values[1][row] *= -1.0);
    assert_alarm(Model::Plr, "Folds disagree", |truth, row| {
        let v = truth.design.treatment[row] - truth.held_out.values[0][row];
        truth.design.outcome[row] += 0.7 * v * f64::from(row % 5 == 0);
    });
}

#[test]
fn a_logarithm_is_advised_only_for_an_outcome_that_is_positive() {
    for (shift, function) in [(0.0, "asinh"), (100.0, "log")] {
        let mut truth = Truth::draw(Model::Plr, 2000, 0);
        let outcomes = truth.design.outcome.iter_mut().chain(&mut truth.held_out.values[1]);
        outcomes.for_each(|value| *value += shift);
        truth.design.outcome[7] += 500.0;
        let found = alarms(&truth.analysis());
        assert_eq!(found.iter().filter(|text| text.contains(function)).count(), 2);
    }
}

#[test]
fn poor_overlap_heavy_clipping_and_few_clusters_are_warned_of() {
    let separate = |truth: &mut Truth, row: usize| {
        if row.is_multiple_of(4) {
            truth.held_out.values[0][row] = 0.001 + 0.998 * truth.design.treatment[row];
        }
    };
    assert_alarm(Model::Ate, "Poor overlap. 25%", separate);
    assert_alarm(Model::Att, "Heavy clipping. 25%", separate);
    assert_alarm(Model::Plr, "Few clusters: there are only 3", |truth, _| {
        let ids = || (0..2000).map(|row| row % 3).collect();
        truth.design.clusters.resize_with(1, || Clusters {
            ids: ids(),
            count: 3,
            split_within: true,
        });
    });
}

#[test]
fn a_rows_shift_is_what_dropping_it_does() {
    let mut truth = Truth::draw(Model::Plr, 100, 0);
    let whole = truth.analysis();
    let top = &whole.diagnostics.influential[0];
    let dropped = top.file_row as usize - 1;
    truth.held_out.rows.remove(dropped);
    truth.held_out.values.iter_mut().for_each(|column| _ = column.remove(dropped));
    assert_close(truth.estimate().unwrap().theta - whole.estimate.theta, top.shift, 1e-9);
}

#[test]
fn a_treatment_that_the_features_restate_is_refused() {
    let mut truth = Truth::draw(Model::Plr, 100, 0);
    truth.held_out.values[0] = truth.design.treatment.iter().map(|d| d + 1e-4).collect();
    let error = analyse(&truth.question(), &truth.held_out, Stream::new(0));
    assert!(error.unwrap_err().to_string().contains("--exclude"));
}
