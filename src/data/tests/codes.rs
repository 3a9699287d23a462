//! Codes for "missing" and wild cells are never used as amounts, and honest extremes always are.

use super::*;

const ROWS: usize = 1200;

/// Columns as surveys record them, each with codes that such a column is given.
fn surveyed() -> Vec<(Vec<f64>, &'static [&'static str])> {
    let drawn = |shape: fn(f64) -> f64| normals(ROWS, 7).into_iter().map(shape).collect();
    vec![
        (drawn(|z| (10.5 + 0.8 * z).exp().round()), &["9999999", "999999", "-1", "-3105", "-9"]),
        (
            drawn(|z| (45.0 + 12.0 * z).round().clamp(18.0, 85.0)),
            &["99", "999", "-99", "-7", "888"],
        ),
        (drawn(|z| (3.0 + z).round().clamp(1.0, 5.0)), &["9", "99", "-1", "-9", "98"]),
        (drawn(|z| f64::from(z > 0.0)), &["9", "-9", "99"]),
        (drawn(|z| z), &["-99", "999", "-999.9", "-3105", "32767"]),
        (drawn(|z| (26.0 + 4.0 * z).max(15.0)), &["99.9", "999.99", "-1"]),
    ]
}

#[test]
fn a_code_is_refused_in_a_variable_and_a_gap_in_a_feature() {
    let study = Draft::study(ROWS).with("z", |row| row * 37 % 101).with("w", |_| 1);
    for (values, codes) in surveyed() {
        for (code, every) in codes.iter().flat_map(|code| [(code, 80), (code, 3)]) {
            let with = |name, gap: &str| {
                study.with(name, |row| {
                    if row % every == 1 { gap.into() } else { values[row].to_string() }
                })
            };
            for (name, role) in [("y", ""), ("d", ""), ("z", "instruments = ['z']")] {
                let flag = format!("{name}={code}");
                let said = load(with(name, code).csv(), role)
                    .map_or_else(|e| e.to_string(), |_| format!("{:?}", &values[..3]));
                assert_says(&said, &[&flag, "row 3", &format!("{name}=none")]);
                let declared = with(name, code).load(&format!("missing = ['{flag}']\n{role}"));
                assert_eq!(numbers(&declared), numbers(&with(name, "").load(role)));
            }
            let feature = with("pay", code).load("");
            assert_eq!(numbers(&feature), numbers(&with("pay", "").load("")), "{code}");
            assert_says(&notes(&feature), &[code, "taken as a gap"]);
            assert!(!notes(&with("pay", code).load("missing = ['pay=none']")).contains("gap"));
        }
    }
}

#[test]
fn several_codes_a_weights_code_and_a_derived_columns_codes_are_found() {
    let study = Draft::study(ROWS);
    let coded = |name| {
        study.with(name, |row| [97, 98, 99].get(row % 40).map_or(20 + row * 7 % 41, |&code| code))
    };
    assert_says(&coded("y").refusal(""), &["y=97,98,99"]);
    assert_says(&coded("y").refusal("missing = ['y=99']"), &["y=97,98"]);
    assert_says(&coded("w").refusal("weights = 'w'"), &["the weight", "w=97,98,99"]);
    assert_eq!(coded("w").load("weights = 'w'\nmissing = ['w=97,98,99']").description.rows, 1110);
    for derive in ["y=log(y)", "y=y > 40"] {
        assert_says(&coded("y").refusal(&format!("derive = ['{derive}']")), &["y=97,98,99"]);
    }
    assert_eq!(coded("y").load("where = 'y < 90'").description.rows, 1110);
    let old = coded("age").load("derive = ['old=age > 50']\nfeatures = ['old']").design;
    assert!(old.features.row(0)[0].is_nan() && !old.features.row(3)[0].is_nan());
    assert_says(&study.refusal("missing = ['y']"), &["COLUMN=CODE"]);
    assert_says(&study.refusal("missing = ['pya=9']"), &["--missing", "did you mean \"pay\""]);
}

#[test]
fn an_answer_of_refused_is_not_counted_as_no() {
    let study =
        Draft::study(300).with("y", |row| ["Yes", "No", "No", "Yes", "Don't know"][row % 5]);
    assert_says(&study.refusal(""), &["--missing \"y=Don't know\""]);
    assert_eq!(
        study.load("missing = [\"y=don't know\"]").design.outcome[..5],
        [1.0, 0.0, 0.0, 1.0, 1.0]
    );
}

#[test]
fn top_codes_heaps_zeros_and_signed_scales_are_amounts() {
    let shapes: [fn(f64) -> f64; 12] = [
        |z| (0.8 + 0.55 * z).exp().round().max(1.0),
        |z| (10.5 + 0.8 * z).exp().round().min(99_999.0),
        |z| (12.0 + z).exp().round().min(999_999.0),
        |z| (75.0 + 12.0 * z).round().min(99.0),
        |z| ((45.0 + 25.0 * z) / 5.0).round().mul_add(5.0, 0.0).clamp(0.0, 99.0),
        |z| if z < 0.0 { 0.0 } else { (3000.0 + 300.0 * z).round() },
        |z| z.round().clamp(-2.0, 2.0),
        |z| (z.signum() * z.abs().ceil()).clamp(-2.0, 2.0),
        |z| (5.0 + 2.0 * z).round().clamp(1.0, 9.0),
        |z| (3.0 + 2.0 * z).round().max(-1.0),
        |z| [199.0, 299.0, 399.0, 999.0][(2.0 + z).clamp(0.0, 3.0) as usize],
        |z| (2.0 * z).exp(),
    ];
    for (at, shape) in shapes.into_iter().enumerate() {
        let [own, other] = [8, 9].map(|seed| normals(ROWS, seed));
        let study = Draft::study(ROWS)
            .with("y", |row| shape(own[row]))
            .with("pay", |row| shape(other[row]));
        assert_eq!(notes(&study.load("")), "", "shape {at}");
    }
}

#[test]
fn a_wild_cell_is_a_gap_in_a_feature_and_refused_by_row_in_a_variable() {
    let study = Draft::study(ROWS);
    let dose = study.with("d", |row| &study.cells("x")[(row + 1) % ROWS]);
    for cell in ["250", "1e7", "-1e50", "1e300"] {
        assert_eq!(
            numbers(&study.set("x", 6, cell).load("")),
            numbers(&study.set("x", 6, "").load(""))
        );
        for name in ["y", "d"] {
            assert_says(
                &dose.set(name, 6, cell).refusal(""),
                &["row 8", "far beyond", "--missing"],
            );
        }
    }
    let in_cents = study.set("pay", 6, "90000000").set("pay", 70, "71000000");
    assert_says(&notes(&in_cents.load("")), &["2 rows", "taken as a gap"]);
    // A giant is no slip.
    let giant = study.set("x", 6, "250").set("y", 6, "251").load("missing = ['y=none']");
    assert_eq!(notes(&giant), "");
    assert_says(&study.edit("y", |cell| format!("{cell}e-60")).refusal(""), &["1e-50", "units"]);
}

#[test]
fn mixed_buried_and_many_odd_values_are_found_and_real_losses_are_not() {
    let (study, z) = (Draft::study(ROWS), normals(ROWS, 7));
    let coded = |codes: &'static [f64], shape: fn(f64) -> f64| {
        study.with("y", |row| codes.get(row % 50).copied().unwrap_or(shape(z[row])))
    };
    let scale = |z: f64| (5.0 + 2.0 * z).round().clamp(0.0, 10.0);
    assert_says(&coded(&[66.0, 77.0, 88.0, 99.0], scale).refusal(""), &["y=66,77,88,99"]);
    let short = |z: f64| (3.0 + z).round().clamp(1.0, 5.0);
    assert_says(
        &coded(&[95.0, 96.0, 97.0, 98.0, 99.0], short).refusal(""),
        &["'y=95,96,97,98,99'"],
    );
    assert_says(&coded(&[41.0, 77.0], scale).refusal(""), &["y=41,77"]);
    assert_says(&coded(&[-1.0], |z| f64::from(z > 0.0)).refusal(""), &["'y=-1'"]);
    assert_says(&coded(&[-99.0], |z| (400.0 * z).round() / 10.0).refusal(""), &["'y=-99'"]);
    let down_to_it = |z: f64| (350.0 * z).round().max(-980.0) / 10.0;
    assert_says(&coded(&[-99.0], down_to_it).refusal(""), &["'y=-99'"]);
    assert_says(&coded(&[-1.0], scale).refusal(""), &["'y=-1'"]);
    let income = |z: f64| (10.0 + z).exp().round();
    assert_says(&coded(&[-9.0], income).set("y", 1, "-1251").refusal(""), &["'y=-9'"]);
    assert_eq!(notes(&coded(&[-500.0, -2000.0], income).load("")), "");
    let doses = study.with("d", |row| (20.0 + z[row]) * if row % 40 == 0 { 1000.0 } else { 1.0 });
    assert_says(&doses.refusal(""), &["30 rows", "far beyond"]);
}
