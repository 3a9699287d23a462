//! Runs of the first format open in this release, and runs that it cannot read are left alone.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::common::{Sandbox, repository};
use crate::support::*;

const FIXTURES: &str = "tests/fixtures/format-1";

/// Run 1 is a finished fit, run 2 half of the same fit, and run 3 a finished study.
fn stored() -> Sandbox {
    let sandbox = sandbox();
    let copied =
        Command::new("cp").arg("-R").arg(repository(FIXTURES)).arg(sandbox.path("home")).status();
    assert!(copied.unwrap().success());
    sandbox
}

fn printed_then(name: &str) -> Value {
    serde_json::from_slice(&fs::read(repository(FIXTURES).join(name)).unwrap()).unwrap()
}

/// Later releases may add fields and reword sentences, but no stored number may change.
#[track_caller]
fn assert_keeps(now: &Value, then: &Value) {
    match then {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, then)| assert_keeps(&now[key], then))
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(i, then)| assert_keeps(&now[i], then))
        }
        Value::String(_) => assert!(now.is_string(), "{then} is gone"),
        _ => assert_eq!(now, then),
    }
}

#[test]
fn finished_runs_give_the_numbers_that_they_gave_then() {
    let sandbox = stored();
    assert_keeps(&sandbox.json(&["attach", "1"]), &printed_then("fit.json"));
    assert_keeps(&sandbox.json(&["gamma", "1", "0.5"]), &printed_then("gamma.json"));
    assert_keeps(&sandbox.json(&["attach", "3"]), &printed_then("study.json"));
    let predictions = fs::read_to_string(repository(FIXTURES).join("predictions.csv")).unwrap();
    assert_eq!(sandbox.run(&["attach", "1", "--predictions", "-"]), predictions);
    assert!(sandbox.run(&["export", "1", "--format", "html"]).contains("<svg"));
    assert!(sandbox.json(&["gamma", "1", "0.25"])["theta"].is_number());
}

#[test]
fn a_half_finished_run_and_a_stored_spec_give_a_sound_result() {
    let sandbox = stored();
    let half = listed(&sandbox, "2");
    assert_eq!(half["state"], "interrupted");
    assert!((0.3..0.99).contains(&half["progress"].as_f64().unwrap()), "{half}");
    let then = printed_then("fit.json");
    let number = |result: &Value, key: &str| result[key].as_f64().unwrap();
    sandbox.write("t.csv", table(then["n"].as_u64().unwrap() as usize));
    // The learners may have changed since, so the numbers need only be near.
    for now in [
        sandbox.json(&["resume", "2"]),
        sandbox.json(&["fit", "t.csv", "--spec", "home/spec.toml"]),
    ] {
        assert_eq!(now["n"], then["n"]);
        assert!(
            (number(&now, "theta") - number(&then, "theta")).abs() < number(&then, "se"),
            "{now}"
        );
        assert!((number(&now, "se") / number(&then, "se") - 1.0).abs() < 0.25, "{now}");
    }
}

#[test]
fn a_run_of_a_newer_format_is_refused_and_left_untouched() {
    let sandbox = stored();
    sandbox.write("home/runs/2/run.json", r#"{"format": 2, "spec": "of another shape"}"#);
    let before = contents(&sandbox.path("home"));
    for command in [
        "attach 2",
        "resume 2",
        "pause 2",
        "stop 2",
        "gamma 2 1",
        "export 2",
        "rename 2 a",
        "remove 2",
    ] {
        assert!(sandbox.refusal(&words(command, "")).contains("upgrade cdml"), "{command}");
    }
    assert!(listed(&sandbox, "2")["error"].as_str().unwrap().contains("newer format"));
    assert_eq!(contents(&sandbox.path("home")), before);
}

#[test]
fn a_damaged_run_hides_no_other_and_can_be_removed() {
    let sandbox = stored();
    sandbox.write("home/runs/2/run.json", r#"{"format": 1, "sp"#);
    sandbox.write("home/runs/notes.txt", "not a run");
    fs::create_dir(folder(&sandbox, "4")).unwrap();
    let runs = sandbox.json(&["runs"]);
    let states: Vec<&Value> = runs.as_array().unwrap().iter().map(|run| &run["state"]).collect();
    assert_eq!(states, ["failed", "done", "failed", "done"]);
    assert!(
        String::from_utf8_lossy(&sandbox.output(&["runs"]).stderr).contains("run 2 is damaged")
    );
    sandbox.run(&["remove", "2", "4"]);
    assert_eq!(sandbox.json(&["runs"]).as_array().unwrap().len(), 2);
}
