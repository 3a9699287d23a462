//! The estimator as users meet it: real tables, changes of units, and studies.

#[path = "../common/mod.rs"]
mod common;

use std::fmt::Write;

use common::{Sandbox, repository, shared};
use serde_json::Value;

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}

fn fit(sandbox: &Sandbox, file: &str, flags: &str) -> Value {
    sandbox.json(&[&["fit", file], &flags.split_whitespace().collect::<Vec<_>>()[..]].concat())
}

#[test]
fn the_sample_gives_the_known_effect_of_401k_eligibility() {
    let file = repository("sample_data/401k.csv");
    let sandbox = Sandbox::new();
    let result = fit(&sandbox, file.to_str().unwrap(), "-y nettfa -d e401k --exclude p401k");
    assert!((7.5..9.5).contains(&number(&result["theta"])), "{result}");
    assert!((1.15..1.45).contains(&number(&result["se"])), "{result}");
    // The path that the fit had no use for is, once asked for, the one that a fit would have trained.
    let thetas = |path: &Value| {
        Vec::from_iter(path.as_array().unwrap().iter().map(|own| number(&own["theta"])))
    };
    let later = sandbox.json(&["gamma", "1"]);
    let whole = fit(
        &sandbox,
        file.to_str().unwrap(),
        "-y nettfa -d e401k --exclude p401k --penalty errors",
    );
    assert_eq!(thetas(&whole["gamma_path"]).len(), 5);
    assert_eq!(
        [thetas(&result["gamma_path"]), thetas(&later["what_ifs"])].concat(),
        thetas(&whole["gamma_path"])
    );
}

#[test]
fn a_change_of_units_changes_only_the_units() {
    let sample = std::fs::read_to_string(repository("sample_data/401k.csv")).unwrap();
    let header: Vec<&str> = sample.lines().next().unwrap().split(',').collect();
    let sandbox = Sandbox::new();
    for (file, dollars, years) in [("given.csv", 1.0, 0.0), ("changed.csv", 1234.5, 1.7e9)] {
        let mut text = header.join(",");
        for line in sample.lines().skip(1).step_by(6) {
            let convert = |(name, cell): (&&str, &str)| match (*name, cell.parse::<f64>().unwrap())
            {
                ("inc" | "nettfa", value) => (value * dollars).to_string(),
                ("age", value) => (value + years).to_string(),
                _ => cell.into(),
            };
            write!(
                text,
                "\n{}",
                header.iter().zip(line.split(',')).map(convert).collect::<Vec<_>>().join(",")
            )
            .unwrap();
        }
        sandbox.write(file, text);
    }
    for learner in ["stack", "net", "linear", "lasso", "forest", "boost"] {
        let flags = format!("-y nettfa -d e401k --exclude p401k --learner {learner}");
        let [given, changed] = ["given.csv", "changed.csv"].map(|file| fit(&sandbox, file, &flags));
        let allowed = if learner == "linear" {
            1e-6 * number(&given["theta"])
        } else {
            0.1 * number(&given["se"])
        };
        assert!(
            (number(&changed["theta"]) / 1234.5 - number(&given["theta"])).abs() < allowed,
            "{learner}"
        );
    }
}

#[test]
fn a_diverging_network_is_reported_and_no_estimate_is_printed() {
    let flags =
        "--learner net --rate 10 --weight-decay 0 --layers 64,64,64,64,64,64,64,64 --where age<30";
    let arguments = format!("fit sample:401k {flags}");
    let output = Sandbox::new().output(&arguments.split(' ').collect::<Vec<_>>());
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("diverged"));
    assert!(output.stdout.is_empty());
}

#[test]
fn a_study_finds_the_bias_that_the_theorem_predicts_for_a_linear_learner() {
    let study =
        Sandbox::new().json(&["simulate", "regimes", "--learner", "linear", "--trials", "40"]);
    let dml = &study["dml"];
    let predicted =
        number(&dml["bias_terms"]["correlated_errors"]) + number(&dml["bias_terms"]["shrinkage"]);
    assert!(predicted > 0.1, "{study}");
    assert!((number(&dml["bias"]) - predicted).abs() < 0.01, "{study}");
}

#[test]
fn a_written_table_holds_the_effect_that_was_asked_for() {
    let sandbox = Sandbox::new();
    sandbox.run(&["simulate", "401k", "--theta", "7", "--write", "table.csv"]);
    let result = fit(&sandbox, "table.csv", "-y y -d d");
    assert_eq!(result["n"], 2000);
    assert!((number(&result["theta"]) - 7.0).abs() < 3.0 * number(&result["se"]), "{result}");
    assert!(number(&result["raw_gap"]["theta"]) > 10.0, "{result}");
}

#[test]
#[ignore = "needs ../shared"]
fn the_sipp_table_gives_the_published_effect() {
    let flags = "-y net_tfa -d e401 -x age,inc,educ,fsize,marr,twoearn,db,pira,hown";
    let result = fit(&Sandbox::new(), shared("data/pension.csv").to_str().unwrap(), flags);
    assert!((8000.0..10_000.0).contains(&number(&result["theta"])), "{result}");
}

#[test]
#[ignore = "needs ../shared"]
fn intervals_cover_on_outcomes_simulated_over_small_real_tables() {
    for (file, roles) in [
        ("AJR.csv", "-y GDP -d Exprop --exclude Mort,logMort"),
        ("GrowthData.csv", "-y Outcome -d gdpsh465"),
    ] {
        let (path, flags) = (shared("data").join(file), format!("{roles} --trials 200"));
        let arguments =
            [&["simulate", path.to_str().unwrap()], &flags.split(' ').collect::<Vec<_>>()[..]]
                .concat();
        let study = Sandbox::new().json(&arguments);
        assert!(number(&study["cdml"]["coverage"]) >= 0.88, "{file}: {study}");
    }
}
