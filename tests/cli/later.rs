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
    assert!(sandbox.refusal(&["gamma", "1", "-2"]).contains("error: γ must be from 0"));
    sandbox.run(&words(QUICK, ""));
    assert!(sandbox.refusal(&["gamma", "3", "1"]).contains("has no γ"));
}

#[test]
fn a_gamma_that_moves_the_estimate_far_is_warned_of() {
    let sandbox = sandbox();
    sandbox.write("t.csv", table(2000));
    let fit = sandbox.run(&words("fit t.csv -y nettfa -d inc -x age --learner net --gamma 0", ""));
    assert!(!fit.contains("C-DML") && !fit.contains("γ moved"), "{fit}");
    let told = |gamma| String::from_utf8(sandbox.output(&["gamma", "1", gamma]).stderr).unwrap();
    assert!(told("100").contains("warning: γ moved the networks' estimate"));
    assert_eq!(told("0.001"), "");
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
    assert!(sandbox.refusal(&["export", "1", "-o", "t.odt"]).contains("--format"));
    assert!(sandbox.refusal(&["export", "1", "9"]).contains("no run 9"));
    assert_eq!(sandbox.run(&["export", "1", "2", "--format", "tex"]), latex);
    assert!(sandbox.refusal(&words("export 1 -o t.csv --force", "")).contains("the table itself"));
    assert_eq!(
        sandbox.run(&["export", "1", "--format", "predictions"]),
        sandbox.run(&["attach", "1", "--predictions", "-"])
    );
    assert!(sandbox.refusal(&words("export 1 2 --format predictions", "")).contains("one at a"));
}

#[test]
fn a_table_names_the_levels_that_were_compared_and_the_checks_that_failed() {
    let sandbox = sandbox();
    let fit =
        "fit t.csv --derive y=exp(inc/4) --missing y=none -y y -d fsize -x age --learner linear";
    for level in [4, 2] {
        let result = sandbox.json(&words(fit, &format!("--treated {level} --control 1")));
        assert_eq!(result["failed_checks"][0], "the outcome has heavy tails");
    }
    for format in ["md", "tex", "html"] {
        let table = sandbox.run(&["export", "1", "2", "--format", format]);
        for part in ["fsize (4 vs 1)", "fsize (2 vs 1)", "(1), (2): The outcome has heavy tails."] {
            assert!(table.contains(part), "no {part} in {table}");
        }
    }
    let csv = sandbox.run(&["export", "1", "2", "--format", "csv"]);
    assert!(csv.contains("treated,4,2\ncontrol,1,1\n") && csv.contains("heavy tails"), "{csv}");
    assert!(sandbox.run(&["runs"]).contains("plr linear  fsize (4 vs 1) on y"));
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
fn a_name_finds_the_run_that_was_last_given_it() {
    let sandbox = sandbox();
    assert!(sandbox.run(&["runs"]).contains("No runs"));
    sandbox.run(&words(QUICK, "--name twin"));
    sandbox.run(&words(QUICK, "--name twin"));
    let holder = || sandbox.json(&["attach", "twin"])["run"].to_string();
    assert!(holder().contains('2'));
    sandbox.run(&["rename", "1", "twin"]);
    sandbox.run(&["rename", "twin", "twin"]);
    assert!(holder().contains('1'));
    // A fit that is refused once it has begun leaves the name where it was.
    sandbox.refusal(&words(
        QUICK,
        "--name twin --model ate --trim 0.4 --derive poor=inc<17 --groups poor",
    ));
    assert!(holder().contains('1'));

    // As in a store of 0.1.0.
    std::fs::write(sandbox.path("home/runs/2/name"), "twin").unwrap();
    assert!(sandbox.refusal(&["remove", "twin"]).contains("ids 2, 1"));
    assert!(sandbox.refusal(&["remove", "1", "../runs"]).contains("no run"));
    sandbox.run(&["rename", "2", "年齢 study"]);
    sandbox.run(&["remove", "twin"]);
    let list = sandbox.run(&["runs"]);
    let lines: Vec<&str> = list.lines().collect();
    assert!(lines[1].starts_with("2    done") && lines[1].contains("年齢 study"), "{list}");
    assert!(lines[2].is_empty(), "{list}");
}
