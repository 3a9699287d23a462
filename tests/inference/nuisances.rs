//! Held-out predictions made elsewhere: used alone, stacked, stored with the run, or refused.

use std::fs;

use crate::common::Sandbox;
use crate::table::{number, plain, unwrapped};

fn fit(flags: &str) -> Vec<&str> {
    "fit table.csv -y y -x x".split(' ').chain(flags.split(' ')).collect()
}

/// The lines of a quick fit's predictions, each as its cells.
fn predictions(sandbox: &Sandbox, flags: &str) -> Vec<Vec<String>> {
    let text = sandbox.run(&fit(&format!("{flags} --learner linear --predictions -")));
    text.lines().map(|line| line.split(',').map(String::from).collect()).collect()
}

fn write(sandbox: &Sandbox, lines: &[Vec<String>]) {
    sandbox.write("own.csv", lines.iter().map(|cells| cells.join(",") + "\n").collect::<String>());
}

#[test]
fn a_fits_own_predictions_give_its_result_back_in_any_order() {
    let sandbox = plain();
    for (model, split) in [
        ("-d dose --weights weight --groups region", "--repeats 3"),
        ("-d d --model ate --where x>-1", "--folds 3"),
        ("-d d --model att --cluster firm", "--seed 4"),
        ("-d d --model pliv -z offer,coin", "--fold-column region"),
        ("-d d --model late -z offer", "--folds 2"),
        ("-d dose --derive t=row()%10 --cluster firm,t", "--folds 3"),
    ] {
        let first = format!("{model} {split} --learner lasso --predictions own.csv --force");
        let first = sandbox.json(&fit(&first));
        let text = fs::read_to_string(sandbox.path("own.csv")).unwrap();
        let mut lines: Vec<&str> = text.lines().collect();
        lines[1..].reverse();
        sandbox.write("own.csv", lines.join("\n"));
        let again = sandbox.json(&fit(&format!("{model} --nuisances own.csv")));
        for key in ["theta", "se", "ci", "repeats", "folds", "groups", "first_stage"] {
            assert_eq!(again[key], first[key], "{model}: {key}");
        }
        assert_eq!(again["learner"], "supplied");
    }
}

#[test]
fn they_join_the_stack_by_their_merit() {
    let sandbox = plain();
    let flags = "-d dose --folds 2";
    let mut lines = predictions(&sandbox, flags);
    // The outcome also depends on d and the region, which are no features here.
    let table = fs::read_to_string(sandbox.path("table.csv")).unwrap();
    for (cells, row) in lines.iter_mut().zip(table.lines()).skip(1) {
        let own: Vec<&str> = row.split(',').collect();
        let [d, x] = [1, 2].map(|at| own[at].parse::<f64>().unwrap());
        cells[6] = (d * if own[6] == "west" { 4.0 } else { 2.0 } + x).to_string();
    }
    write(&sandbox, &lines);
    let stack = "-d dose --learner stack --gamma 0 --epochs 5 --nuisances own.csv";
    let result = sandbox.json(&fit(stack));
    let members = result["members"].as_array().unwrap();
    let supplied = members.iter().find(|member| member["name"] == "supplied").unwrap();
    assert!(members.len() > 5 && number(&supplied["weights"]["outcome"]) > 0.9, "{supplied}");
    assert_eq!(result["folds"].as_array().unwrap().len(), 2);
    let alone = sandbox.json(&fit("-d dose --nuisances own.csv"));
    assert!((number(&supplied["alone"]["theta"]) - number(&alone["theta"])).abs() < 1e-12);
}

#[test]
fn a_run_keeps_them_and_its_spec_finds_their_file() {
    let sandbox = plain();
    write(&sandbox, &predictions(&sandbox, "-d dose"));
    let result = sandbox.json(&fit("-d dose --nuisances own.csv --name own"));
    let refusal =
        sandbox.refusal(&fit("-d dose --nuisances own.csv --predictions own.csv --force"));
    assert!(unwrapped(&refusal).contains("another input"), "{refusal}");
    sandbox.run(&["export", "own", "-o", "own.toml"]);
    assert_eq!(sandbox.json(&["fit", "--spec", "own.toml"])["theta"], result["theta"]);

    let given = fs::read_to_string(sandbox.path("own.csv")).unwrap();
    fs::remove_file(sandbox.path("own.csv")).unwrap();
    let run = sandbox.path(&format!("home/runs/{}", result["run"].as_str().unwrap()));
    for file in run.join("checkpoints").read_dir().unwrap() {
        fs::remove_file(file.unwrap().path()).unwrap();
    }
    assert_eq!(sandbox.run(&["attach", "own", "--predictions", "-"]), given);
}

#[test]
fn a_file_that_does_not_suit_the_fit_is_refused_with_the_cause() {
    type Lines = Vec<Vec<String>>;
    type Spoil<'a> = &'a dyn Fn(&mut Lines);
    let sandbox = plain();
    let sound = predictions(&sandbox, "-d d");
    let column = |lines: &mut Lines, at: usize, value: fn(usize) -> String| {
        lines.iter_mut().enumerate().skip(1).for_each(|(line, cells)| cells[at] = value(line));
    };
    let cases: [(&str, Spoil, &str); 16] = [
        ("", &|lines| lines.iter_mut().for_each(|cells| _ = cells.remove(2)), "no column \"fold\""),
        ("", &|lines| column(lines, 2, |_| "1".into()), "it has 1 fold"),
        ("", &|lines| lines.truncate(500), "lacks 101 rows in repeat 1, the first of them row 501"),
        ("", &|lines| lines.push(lines[1].clone()), "row 2 twice"),
        ("", &|lines| column(lines, 0, |line| line.to_string()), "numbers from 2 to 601"),
        ("", &|lines| column(lines, 0, |line| (602 - line).to_string()), "rows in another order"),
        (
            "",
            &|lines| lines[9][6].clear(),
            "predicted_outcome is missing or infinite in its row 10",
        ),
        (" --where x>0", &|_| (), "which this fit does not use"),
        (" --model ate", &|lines| lines[3][5] = "1.2".into(), "must be from 0 to 1"),
        (" --model pliv -z offer", &|_| (), "no column \"predicted_instrument\""),
        (" --cluster firm", &|_| (), "--nuisances splits a cluster"),
        (" --fold-column region", &|_| (), "drop --fold-column"),
        (" --repeats 2", &|_| (), "drop --repeats"),
        (" --learner lasso", &|_| (), "--learner stack"),
        (" --benchmark x", &|_| (), "drop --benchmark"),
        (" --gamma 1", &|_| (), "drop --gamma"),
    ];
    for (flags, spoil, cause) in cases {
        let mut lines = sound.clone();
        spoil(&mut lines);
        write(&sandbox, &lines);
        let message =
            unwrapped(&sandbox.refusal(&fit(&format!("-d d --nuisances own.csv{flags}"))));
        assert!(message.contains(cause), "{cause}: {message}");
    }
}
