//! `cdml simulate`: studies on built-in designs and on the user's table.

use serde_json::json;

use crate::fits::*;

#[test]
fn every_design_runs_as_a_study() {
    let sandbox = sandbox();
    let own = "t.csv -y nettfa -d e401k --exclude p401k";
    for design in ["regimes", "curved", "401k", own, &format!("table {own}")] {
        let command =
            format!("simulate {design} --theta -2 --trials 3 --rows 200 --learner linear");
        let study = sandbox.json(&words(&command, ""));
        assert_eq!((&study["truth"], &study["trials"]), (&json!(-2.0), &json!(3)), "{design}");
        let id = study["run"].as_str().unwrap();
        sandbox.run(&["export", id, "-o", "s.toml", "--force"]);
        assert_eq!(numbers(sandbox.json(&["fit", "--spec", "s.toml"])), numbers(study));
    }
}

#[test]
fn a_written_table_can_be_fitted_and_starts_no_study() {
    let sandbox = sandbox();
    sandbox.run(&words("simulate curved --theta 3 --rows 1000 --write c.csv", ""));
    assert!(!sandbox.path("home").exists());
    let fit = sandbox.json(&words("fit c.csv -y y -d d --learner boost", ""));
    assert_eq!(fit["n"], 1000);
    assert!((fit["theta"].as_f64().unwrap() - 3.0).abs() < 0.5, "{fit}");
}

#[test]
fn a_study_refuses_what_it_cannot_use() {
    let sandbox = sandbox();
    for (command, cause) in [
        ("simulate regime", "regimes, curved and 401k"),
        ("simulate table", "no table"),
        ("simulate curved t.csv", "one too many"),
        ("simulate curved -y nettfa", "its own table"),
        ("simulate t.csv -d e401k", "-y"),
        ("simulate curved --trials 1", "--trials"),
        ("simulate curved --predictions p.csv", "--predictions"),
    ] {
        let message = sandbox.refusal(&words(command, ""));
        assert!(message.contains(cause), "{command}: {message}");
    }
}
