//! Runs of the first format open in this release, and runs that it cannot read are left alone.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::common::{Sandbox, repository};
use crate::support::*;

/// Run 1 is a finished fit, run 2 half of the same fit, and run 3 a finished study.
const BASICS: &str = "tests/fixtures/format-1";
/// Runs 1 to 9 are fits of every model and learner, and 10 is a study. 11 and 12 were stopped.
const MODELS: &str = "tests/fixtures/format-1-models";

/// The keys of the JSON that hold sentences.
const PROSE: [&str; 6] =
    ["notes", "warnings", "verdict", "advice", "failed_checks", "gamma_caveat"];

fn stored(fixtures: &str) -> Sandbox {
    let sandbox = sandbox();
    let copied =
        Command::new("cp").arg("-R").arg(repository(fixtures)).arg(sandbox.path("home")).status();
    assert!(copied.unwrap().success());
    sandbox
}

fn text_then(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.path("home").join(name)).unwrap()
}

fn json_then(sandbox: &Sandbox, name: &str) -> Value {
    serde_json::from_str(&text_then(sandbox, name)).unwrap()
}

/// Later releases may add fields and reword sentences, but no stored number or name may change.
#[track_caller]
fn assert_keeps(now: &Value, then: &Value, path: &str) {
    match then {
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, then)| assert_keeps(&now[key], then, &format!("{path}.{key}"))),
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{path}");
            items.iter().enumerate().for_each(|(i, then)| assert_keeps(&now[i], then, path))
        }
        Value::String(_) if PROSE.iter().any(|key| path.ends_with(key)) => {
            assert!(now.as_str().is_some_and(|now| !now.is_empty()), "{path}: {then} is gone")
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

/// The learners may have changed since, so new work need only come near.
#[track_caller]
fn assert_near(now: &Value, then: &Value) {
    let number = |result: &Value, key: &str| result[key].as_f64().unwrap();
    assert_eq!((&now["n"], &now["model"]), (&then["n"], &then["model"]));
    assert!((number(now, "theta") - number(then, "theta")).abs() < number(then, "se"), "{now}");
    assert!((number(now, "se") / number(then, "se") - 1.0).abs() < 0.25, "{now}");
}

#[test]
fn finished_runs_give_the_numbers_that_they_gave_then() {
    let sandbox = stored(BASICS);
    // The fit printed this before it was asked for one more γ.
    let mut fit = json_then(&sandbox, "fit.json");
    fit.as_object_mut().unwrap().remove("what_ifs");
    assert_keeps(&sandbox.json(&["attach", "1"]), &fit, "fit");
    assert_keeps(&sandbox.json(&["gamma", "1", "0.5"]), &json_then(&sandbox, "gamma.json"), "γ");
    assert_keeps(&sandbox.json(&["attach", "3"]), &json_then(&sandbox, "study.json"), "study");
    let predictions = text_then(&sandbox, "predictions.csv");
    assert_eq!(sandbox.run(&["attach", "1", "--predictions", "-"]), predictions);
    assert!(sandbox.json(&["gamma", "1", "0.25"])["theta"].is_number());
}

#[test]
fn every_model_exports_the_figures_that_it_stored_and_stays_as_it_was() {
    let sandbox = stored(MODELS);
    let before = contents(&sandbox.path("home"));
    for id in (1..=10).map(|id| id.to_string()) {
        let export = |format| sandbox.run(&["export", &id, "--format", format]);
        let then = |ending| text_then(&sandbox, &format!("printed/{id}.{ending}"));
        let [json, json_then] =
            [export("json"), then("json")].map(|text| serde_json::from_str(&text).unwrap());
        assert_keeps(&json, &json_then, &id);

        let csv = export("csv");
        let is_figure = |line: &&str| line.rsplit(',').next().unwrap().parse::<f64>().is_ok();
        for figure in then("csv").lines().filter(is_figure) {
            assert!(csv.lines().any(|line| line == figure), "run {id} lacks {figure}");
        }
        let summary = sandbox.run(&["attach", &id]);
        let summary_then = then("txt");
        let words = summary_then.split(|c: char| !c.is_ascii_digit() && c != '.');
        for figure in words.filter(|word| word.trim_matches('.').contains('.')) {
            let figure = figure.trim_matches('.');
            assert!(summary.contains(figure), "run {id} lacks {figure}:\n{summary}");
        }
        if id != "10" {
            assert_eq!(export("predictions"), then("predictions.csv"), "run {id}");
        }
        assert!(export("html").contains("<svg") && export("latex").contains("tabular"));
    }
    let what_if = json_then(&sandbox, "printed/1.gamma.json");
    assert_keeps(&sandbox.json(&["gamma", "base line", "0.5"]), &what_if, "γ");
    assert!(contents(&sandbox.path("home")) == before);
}

#[test]
fn every_stored_spec_still_asks_for_the_same_fit() {
    let sandbox = stored(MODELS);
    for id in 1..=10 {
        let spec = format!("home/printed/{id}.toml");
        let table = if id == 8 { "sample:401k" } else { "home/households.csv" };
        let now = sandbox.json(&["fit", table, "--spec", &spec]);
        let mut then = json_then(&sandbox, &format!("printed/{id}.json"));
        // A spec that leaves γ and its penalty to the defaults gets today's.
        let asked = std::fs::read_to_string(sandbox.path(&spec)).unwrap();
        if then["penalty"] == "covariance" && !asked.contains("gamma") && !asked.contains("penalty")
        {
            then["penalty"] = "errors".into();
        }
        for key in "model learner seed level n outcome treatment treated instruments where cluster \
            weights penalty trials"
            .split(' ')
        {
            assert_eq!(now[key], then[key], "{key} of spec {id}");
        }
    }
}

#[test]
fn a_half_finished_run_and_a_stored_spec_give_a_sound_result() {
    let sandbox = stored(BASICS);
    let half = listed(&sandbox, "2");
    assert_eq!(half["state"], "interrupted");
    assert!((0.3..0.99).contains(&half["progress"].as_f64().unwrap()), "{half}");
    let then = json_then(&sandbox, "fit.json");
    sandbox.write("t.csv", table(then["n"].as_u64().unwrap() as usize));
    assert_near(&sandbox.json(&["resume", "2"]), &then);
    // A new fit may be corrected, so it is its plain estimate that answers to the old one.
    let mut new = sandbox.json(&["fit", "t.csv", "--spec", "home/spec.toml"]);
    (new["theta"], new["se"]) = (new["plain"]["theta"].clone(), new["plain"]["se"].clone());
    assert_near(&new, &then);
}

#[test]
fn a_stopped_fit_and_a_stopped_study_resume() {
    let sandbox = stored(MODELS);
    for id in ["11", "12"] {
        let stopped = listed(&sandbox, id);
        assert_eq!(stopped["state"], "stopped");
        assert!((0.3..0.99).contains(&stopped["progress"].as_f64().unwrap()), "{stopped}");
    }
    let fit = sandbox.json(&["resume", "stopped"]);
    assert_near(&fit, &json_then(&sandbox, "printed/11.resumed.json"));
    assert_eq!(fit["repeats"].as_array().unwrap().len(), 3);

    let (now, then) =
        (sandbox.json(&["resume", "12"]), json_then(&sandbox, "printed/12.resumed.json"));
    assert_eq!((&now["trials"], &now["truth"]), (&then["trials"], &then["truth"]));
    let number = |study: &Value, key: &str| study["dml"][key].as_f64().unwrap();
    assert!((number(&now, "bias") - number(&then, "bias")).abs() < 3.0 * number(&then, "bias_se"));
}

#[test]
fn a_run_is_read_by_its_stored_plan_and_credited_to_the_releases_that_computed_it() {
    let sandbox = stored(MODELS);
    let edit = |id: &str, file: &str, change: &dyn Fn(&mut Value)| {
        let mut stored = json_then(&sandbox, &format!("runs/{id}/{file}"));
        change(&mut stored);
        sandbox.write(&format!("home/runs/{id}/{file}"), stored.to_string());
    };
    for id in ["1", "11"] {
        edit(id, "run.json", &|record| record["version"] = "0.0.7".into());
    }
    let report = |id| sandbox.run(&["export", id, "--format", "html"]);
    assert_eq!(sandbox.json(&["attach", "1"])["version"], "0.0.7");
    assert!(report("1").contains("from cdml 0.0.7 with"));

    let (today, old_record) = (env!("CARGO_PKG_VERSION"), json_then(&sandbox, "runs/11/run.json"));
    assert_eq!(sandbox.json(&["resume", "11"])["version"], today);
    assert!(report("11").contains(&format!("from cdml {today} and 0.0.7 with")));
    assert_eq!(json_then(&sandbox, "runs/11/run.format-1.json"), old_record);
    assert_eq!(json_then(&sandbox, "runs/11/run.json")["format"], 2);

    // What a release with other defaults would have stored.
    let id = detach(&sandbox, ENDLESS, "");
    sandbox.run(&["stop", &id]);
    fs::remove_dir_all(folder(&sandbox, &id).join("checkpoints")).unwrap();
    edit(&id, "run.json", &|record| {
        record["spec"]["method"]["net"]["epochs"].take();
        let plan = &mut record["plan"];
        (plan["net"]["epochs"], plan["folds"], plan["level"]) = (3.into(), 3.into(), 0.8.into());
    });
    let resumed = sandbox.json(&["resume", &id]);
    assert_eq!((resumed["folds"].as_array().unwrap().len(), &resumed["level"]), (3, &0.8.into()));
    sandbox.run(&["export", &id, "-o", "replay.toml"]);
    assert_eq!(numbers(sandbox.json(&["fit", "--spec", "replay.toml"])), numbers(resumed));
}

#[test]
fn a_run_of_a_newer_format_is_refused_and_left_untouched() {
    let sandbox = stored(BASICS);
    sandbox.write("home/runs/2/run.json", r#"{"format": 99, "spec": "of another shape"}"#);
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
    let sandbox = stored(BASICS);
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
