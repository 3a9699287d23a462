//! What can be done with a finished run: `gamma`, `export`, `rename` and `runs`.

use std::fs;

use crate::fits::*;

#[test]
fn one_more_gamma_is_what_a_grid_would_have_given_and_the_run_keeps_it() {
    let sandbox = sandbox();
    let fit = "fit t.csv -y nettfa -d e401k --exclude p401k --learner net";
    sandbox.run(&words(fit, "--gamma 0,1"));
    let wider = sandbox.json(&words(fit, "--gamma 0,1,2.5"));
    let asked = sandbox.json(&["gamma", "1", "2.5"]);
    assert_eq!(asked["theta"], wider["gamma_path"][2]["theta"]);
    assert_eq!(sandbox.json(&["attach", "1"])["what_ifs"][0]["theta"], asked["theta"]);
    assert_ne!(
        sandbox.json(&["gamma", "1", "2.5", "--penalty", "product"])["theta"],
        asked["theta"]
    );
    assert!(sandbox.refusal(&["gamma", "1", "-2"]).contains("from 0"));
    sandbox.run(&words(QUICK, ""));
    assert!(sandbox.refusal(&["gamma", "3", "1"]).contains("has no γ"));
}

#[test]
fn an_export_takes_its_format_from_its_name_and_overwrites_nothing_unasked() {
    let sandbox = sandbox();
    sandbox.run(&words(QUICK, "--name base"));
    sandbox.run(&words(QUICK, "--model ate"));
    let latex = sandbox.run(&["export", "base", "2", "--format", "latex"]);
    assert!(latex.contains("\\begin{tabular}") && latex.contains("base"));
    sandbox.write("t.tex", "mine");
    assert!(sandbox.refusal(&["export", "1", "2", "-o", "t.tex"]).contains("--force"));
    assert_eq!(fs::read_to_string(sandbox.path("t.tex")).unwrap(), "mine");
    sandbox.run(&["export", "1", "2", "-o", "t.tex", "--force"]);
    assert_eq!(fs::read_to_string(sandbox.path("t.tex")).unwrap(), latex);
    assert!(sandbox.refusal(&["export", "1", "-o", "t.docx"]).contains("--format"));
    assert!(sandbox.refusal(&["export", "1", "9"]).contains("no run 9"));
}

#[test]
fn an_exported_spec_gives_the_same_numbers_from_another_folder() {
    let sandbox = sandbox();
    let first = sandbox.json(&words(FULL, "--seed 4 --where age>27 --layers 8 --level 90"));
    fs::create_dir(sandbox.path("elsewhere")).unwrap();
    sandbox.run(&["export", "1", "-o", "elsewhere/s.toml"]);
    let mut replay = sandbox.command(&["fit", "--spec", "s.toml", "--json"]);
    let replay = replay.current_dir(sandbox.path("elsewhere")).output().unwrap();
    assert_eq!(numbers(serde_json::from_slice(&replay.stdout).unwrap()), numbers(first));
}

#[test]
fn a_name_finds_its_run_unless_two_have_it() {
    let sandbox = sandbox();
    assert!(sandbox.run(&["runs"]).contains("No runs"));
    sandbox.run(&words(QUICK, "--name twin"));
    sandbox.run(&words(QUICK, "--name twin"));
    assert!(sandbox.refusal(&["remove", "twin"]).contains("ids 2, 1"));
    assert!(sandbox.refusal(&["remove", "1", "../runs"]).contains("no run"));
    sandbox.run(&["rename", "2", "年齢 study"]);
    sandbox.run(&["remove", "twin"]);
    let list = sandbox.run(&["runs"]);
    let lines: Vec<&str> = list.lines().collect();
    assert!(lines[1].starts_with("2    done") && lines[1].contains("年齢 study"), "{list}");
    assert!(lines[2].is_empty(), "{list}");
}
