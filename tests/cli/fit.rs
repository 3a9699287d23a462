//! `cdml fit`: what it prints, writes and refuses.

use std::fs;

use serde_json::json;

use crate::fits::*;

#[test]
fn json_has_the_promised_keys_and_gamma_only_with_networks() {
    let sandbox = sandbox();
    let stack = sandbox.json(&words(FULL, "--gamma 0,2"));
    assert_eq!((&stack["run"], &stack["n"]), (&json!("1"), &json!(400)));
    assert!(["theta", "se", "p_value", "gamma"].iter().all(|key| stack[key].is_number()));
    assert!(stack["warnings"].is_array());
    let length = |key: &str| stack[key].as_array().unwrap().len();
    assert_eq!(["ci", "gamma_path", "folds"].map(length), [2, 2, 3]);
    assert!(["gamma", "theta", "se"].iter().all(|key| stack["gamma_path"][1][key].is_number()));
    assert!(sandbox.json(&words(QUICK, ""))["gamma"].is_null());
}

#[test]
fn the_sample_needs_no_options_and_takes_new_roles() {
    let sandbox = sandbox();
    let own = sandbox.json(&words("fit sample:401k --learner linear", ""));
    assert_eq!((&own["treatment"], &own["n"]), (&json!("e401k"), &json!(9275)));
    let fewer = sandbox.json(&words("fit sample:401k --learner linear", "--exclude age"));
    let left_out = [json!("age"), json!("p401k")];
    assert!(fewer["features"].as_array().unwrap().iter().all(|name| !left_out.contains(name)));
    let late = "-y nettfa -d p401k -z e401k --model late";
    assert_eq!(
        sandbox.json(&words("fit sample:401k --learner linear", late))["treatment"],
        "p401k"
    );
}

#[test]
fn predictions_give_back_the_estimate_and_overwrite_nothing_unasked() {
    let sandbox = sandbox();
    let result = sandbox.json(&words(QUICK, "--predictions p.csv"));
    let mut reader = csv::Reader::from_path(sandbox.path("p.csv")).unwrap();
    let header = reader.headers().unwrap().clone();
    let [v, u] = ["treatment_residual", "outcome_residual"]
        .map(|name| header.iter().position(|column| column == name).unwrap());
    let rows: Vec<Vec<f64>> = reader.deserialize().map(Result::unwrap).collect();
    let sum = |a: usize, b: usize| rows.iter().map(|row| row[a] * row[b]).sum::<f64>();
    assert_eq!(rows.len(), 400);
    assert!((sum(v, u) / sum(v, v) / result["theta"].as_f64().unwrap() - 1.0).abs() < 1e-12);

    sandbox.write("p.csv", "mine");
    assert!(sandbox.refusal(&words(QUICK, "--predictions p.csv")).contains("--force"));
    assert!(
        sandbox
            .refusal(&words(QUICK, "--predictions ./t.csv --force"))
            .contains("the table itself")
    );
    assert_eq!(fs::read_to_string(sandbox.path("p.csv")).unwrap(), "mine");
    sandbox.run(&words(QUICK, "--predictions p.csv --force"));
    let again = sandbox.run(&["attach", "1", "--predictions", "-"]);
    assert_eq!(fs::read_to_string(sandbox.path("p.csv")).unwrap(), again);
}

#[test]
fn a_spec_finds_the_table_beside_it_and_options_override_it() {
    let sandbox = sandbox();
    let expected =
        [0, 5].map(|seed| numbers(sandbox.json(&words(QUICK, &format!("--seed {seed}")))));
    fs::create_dir(sandbox.path("study")).unwrap();
    fs::rename(sandbox.path("t.csv"), sandbox.path("study/t.csv")).unwrap();
    let spec = "[data]\nfile = 't.csv'\noutcome = 'nettfa'\ntreatment = 'e401k'\nexclude = ['p401k']\n\
        [method]\nlearner = 'linear'\nseed = 5\n";
    sandbox.write("study/s.toml", spec);
    assert_eq!(numbers(sandbox.json(&words("fit --spec study/s.toml", "--seed 0"))), expected[0]);
    assert_eq!(numbers(sandbox.json(&words("fit --spec study/s.toml", ""))), expected[1]);
    assert_ne!(expected[0], expected[1]);
}

#[test]
fn bad_input_is_refused_by_its_cause_and_leaves_nothing_behind() {
    let sandbox = sandbox();
    sandbox.write("few.csv", table(6));
    sandbox.write("bad.toml", "[method]\nfold = 3\n");
    sandbox.write("empty.toml", "");
    for (command, cause) in [
        ("fit nope.csv -y a -d b", "nope.csv"),
        ("fit t.csv -d e401k", "-y"),
        ("fit t.csv -y netfa -d e401k", "nettfa"),
        ("fit t.csv -y nettfa -d nettfa", "nettfa"),
        ("fit t.csv -y nettfa -d e401k -x age --where e401k==1", "e401k"),
        ("fit few.csv -y nettfa -d inc -x age", "rows"),
        ("fit t.csv -y nettfa -d e401k --gamma -1", "--gamma must be from 0"),
        ("fit t.csv -y nettfa -d e401k --gamma much", "auto"),
        ("fit t.csv -y nettfa -d e401k --learner boots", "boost"),
        ("fit t.csv -y nettfa -d e401k --threads 0", "--threads"),
        ("fit t.csv -y nettfa -d e401k --name 12", "letter"),
        ("fit t.csv -y nettfa -d e401k --predictions no/p.csv", "no folder"),
        ("fit t.csv -y nettfa -d inc -x age --model ate", "ate"),
        ("fit t.csv -y nettfa -d e401k -x age --benchmark agee", "age"),
        ("fit --spec bad.toml", "line 2"),
        ("fit --spec empty.toml", "no table"),
    ] {
        let message = sandbox.refusal(&words(command, ""));
        assert!(message.contains(cause), "{command}: {message}");
        assert!(!sandbox.path("home").exists(), "{command}");
    }
}

#[test]
fn bad_input_that_only_the_fit_can_find_leaves_no_run_either() {
    let sandbox = sandbox();
    let settled = "fit t.csv -y nettfa --derive d=3*(age>40)+marr -d d -x marr,age --learner boost";
    let message = sandbox.refusal(&words(settled, ""));
    assert!(message.contains("held-out R²"), "{message}");
    assert_eq!(sandbox.json(&["runs"]), json!([]));
    assert_eq!(fs::read_dir(sandbox.path("home/snapshots")).unwrap().count(), 0);
}
