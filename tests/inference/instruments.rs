//! First stages, reduced forms and the test of over-identification. `oracle.py` holds their
//! figures to those of linearmodels.

use serde_json::Value;

use crate::table::{self, fit, number, unwrapped};

#[test]
fn with_one_instrument_the_effect_is_the_reduced_form_over_the_first_stage() {
    let sandbox = table::plain();
    for model in ["pliv", "late"] {
        let result = sandbox.json(&fit(&format!("-d d -z offer --weights weight --model {model}")));
        for own in [&result, &result["tsls"]] {
            let stage = &own["first_stage"];
            let [first, reduced] =
                ["effects", "reduced_form"].map(|key| number(&stage[key][0]["theta"]));
            assert!((reduced / first / number(&own["theta"]) - 1.0).abs() < 1e-9, "{own}");
            assert_eq!(stage["over_identification"], Value::Null);
        }
    }
    assert_eq!(sandbox.json(&fit("-d d"))["tsls"], Value::Null);
}

#[test]
fn an_instrument_that_acts_on_the_outcome_itself_fails_a_check() {
    let sandbox = table::plain();
    let with = |outcome: &str| {
        let command = format!(
            "fit table.csv --derive {outcome} -y out -d d -x x -z offer,coin --model pliv \
             --learner linear --repeats 3"
        );
        sandbox.json(&command.split(' ').collect::<Vec<_>>())
    };
    let (sound, unsound) = (with("out=y"), with("out=y+coin"));
    let test = |result: &Value| result["first_stage"]["over_identification"].clone();
    assert_eq!(test(&sound)["df"], 1);
    assert!(number(&test(&unsound)["p_value"]) < 1e-4, "{unsound}");
    let fails = |result: &Value| result["failed_checks"].to_string().contains("disagree");
    assert!(!fails(&sound) && fails(&unsound));
}

#[test]
fn the_tables_name_each_level_of_an_instrument_and_keep_their_columns_numbers() {
    let sandbox = table::plain();
    sandbox.json(&fit("-d d"));
    let result = sandbox.json(&fit("-d d -z offer,region --model pliv"));
    assert_eq!(result["tsls"]["first_stage"]["over_identification"]["df"], 2);
    let text = unwrapped(&sandbox.run(&["export", "1", "2", "--digits", "1"]));
    let (_, second) = text.split_once("First stage and reduced form").unwrap();
    let first = number(&result["first_stage"]["effects"][0]["theta"]);
    let two_stage = number(&result["tsls"]["theta"]);
    for part in [
        "| | (2) |",
        &format!("| First stage: offer | {first:.4}"),
        &format!("| Two-stage least squares | {two_stage:.1}"),
        "| Linear reduced form: region (west vs east) |",
        "| Over-identification, p |",
    ] {
        assert!(second.contains(part), "no {part} in {second}");
    }
}
