//! A sweep's fits are those that `cdml fit` makes alone, and it outlives its worker and its table.

use std::fs;

use serde_json::{Value, json};

use crate::common::Sandbox;
use crate::support::*;

const BASE: &str = "fit t.csv -y nettfa -d e401k --exclude p401k";

fn sweep(sandbox: &Sandbox, flags: &str) -> Value {
    sandbox.json(&words("sweep 1", flags))
}

fn all<'a>(sweep: &'a Value, key: &str) -> &'a [Value] {
    sweep[key].as_array().unwrap()
}

#[track_caller]
fn assert_same_estimate(found: &Value, alone: &Value) {
    for key in ["theta", "se", "ci", "p_value"] {
        assert!(
            !alone[key].is_null() && found[key] == alone[key],
            "{found} has not {}",
            alone[key]
        );
    }
}

/// Each fit equals the base with its settings as flags. Returns how many there are.
#[track_caller]
fn equals_alone(sandbox: &Sandbox, base: &str, sweep: &Value) -> usize {
    for fit in all(sweep, "fits") {
        let flag = |(name, value): (&String, &Value)| match value.as_str() {
            Some("none" | "auto") => String::new(),
            Some(word) => format!(" --{name}={word}"),
            None => format!(" --{name}={value}"),
        };
        let flags: String = fit["settings"].as_object().unwrap().iter().map(flag).collect();
        assert_same_estimate(fit, &sandbox.json(&words(base, &flags)));
    }
    all(sweep, "fits").len()
}

/// Forty firms over six years, in no order. Pay rises by 3 once a firm is treated.
fn firms() -> String {
    let noise = |a: u32, b: u32| f64::from((a * 6 + b).wrapping_mul(2_654_435_761) % 1009) / 500.0;
    let line = |row: u32| {
        let (firm, year) = (row * 7 % 240 / 6, row * 7 % 6);
        let start = [3, 4, 99, 99][firm as usize % 4];
        let (on, ever) = (f64::from(year >= start), f64::from(start < 99));
        let (size, luck) = (noise(firm + 50, year * year), noise(firm * firm, year));
        let pay = 3.0 * on + size + luck + noise(firm, 0);
        format!("{firm},{},{on},{ever},{size},{pay}\n", 2000 + year)
    };
    ["firm,year,on,ever,size,pay\n".into()].into_iter().chain((3..240).map(line)).collect()
}

#[test]
fn fits_that_share_their_learners_equal_the_same_fits_alone() {
    let sandbox = sandbox();
    sandbox.run(&words(BASE, "--learner linear"));
    for (vary, count) in [
        ("--vary learner=lasso,stack,boost,net,linear --vary folds=2,3", 10),
        ("--vary learner=stack --vary folds=2 --vary gamma=auto,0,1 --vary repeats=1,2", 6),
        ("--vary learner=stack --vary folds=2 --vary layers=8,4;6 --vary leftover=auto,ignore", 4),
        ("--vary learner=stack --vary folds=2 --vary gamma=0 --vary leftover=correct,measure", 2),
        ("--vary learner=lasso --vary model=plr,ate --vary errors=each --vary level=0.9,0.95", 8),
        ("--vary learner=lasso --vary model=ate --vary trim=none,0.2 --vary clip=auto,0.3", 4),
    ] {
        assert_eq!(equals_alone(&sandbox, BASE, &sweep(&sandbox, vary)), count, "{vary}");
    }
}

#[test]
fn fits_on_other_rows_and_columns_equal_the_same_fits_alone() {
    let sandbox = sandbox();
    sandbox.run(&words(QUICK, ""));
    let found = sweep(&sandbox, "--vary exclude=each --vary where=none,age>30");
    assert_eq!(equals_alone(&sandbox, QUICK, &found), 2 * (1 + 6));
    let own = Vec::from_iter(all(&found, "fits").iter().filter(|fit| fit["own"] == true));
    assert!(own.len() == 1 && own[0]["settings"] == json!({"exclude": "none", "where": "none"}));
    // The run's outcome never becomes a feature of another's fit.
    let other = sweep(&sandbox, "--vary y=pira");
    let alone = sandbox.json(&words(&QUICK.replace("nettfa", "pira"), "--exclude nettfa"));
    assert_same_estimate(&other["fits"][0], &alone);
}

#[test]
fn a_refused_combination_is_reported_beside_the_rest() {
    let sandbox = sandbox();
    sandbox.run(&words(QUICK, ""));
    let found = sweep(&sandbox, "--vary folds=1,2 --vary exclude=age,nosuch");
    assert_eq!(equals_alone(&sandbox, QUICK, &found), 1);
    let errors = all(&found, "refused").iter().map(|own| own["error"].as_str().unwrap());
    let causes = ["--folds must be", "--folds must be", "nosuch"];
    assert_eq!(errors.zip(causes).filter(|(error, cause)| error.contains(cause)).count(), 3);
    assert_eq!(all(&found, "warnings").len(), 2);

    let runs = count(&sandbox.path("home/runs"));
    for (command, cause) in [
        ("sweep 1 --vary folds=0,1", "every fit of the sweep is refused"),
        ("sweep 1 --vary seed=1..600 --vary folds=2,3", "1,200 fits"),
        ("sweep 1 --shuffles 18446744073709551615", "at most 1,000"),
        ("sweep 1 --placebo-outcome agee", "did you mean \"age\""),
        ("sweep 1 --placebo-outcome nettfa", "own outcome"),
        ("gamma 2 1", "is a sweep"),
        ("finish 2", "is a sweep"),
        ("export 2 --format spec", "cdml sweep 1 --vary folds=1,2"),
    ] {
        let message = sandbox.refusal(&words(command, ""));
        assert!(message.contains(cause), "{command}: {message}");
    }
    assert_eq!(count(&sandbox.path("home/runs")), runs);
}

#[test]
fn a_killed_sweep_resumes_to_the_same_figures_without_its_table() {
    let sandbox = sandbox();
    sandbox.run(&words(QUICK, ""));
    let command = "sweep 1 --vary learner=stack,boost --vary folds=2,3 --vary exclude=none,age \
                   --shuffles 2";
    let whole = numbers(sandbox.json(&words(command, "")));
    let id = detach(&sandbox, command, "--threads 1");
    fs::remove_file(sandbox.path("t.csv")).unwrap();
    let checkpoints = folder(&sandbox, &id).join("checkpoints");
    for done in [1, 3] {
        let is_fit = |own: &fs::DirEntry| own.file_name().to_string_lossy().starts_with("fit");
        wait_until("a fit", || {
            checkpoints.read_dir().unwrap().flatten().filter(is_fit).count() >= done
        });
        let state = kill(&sandbox, &id);
        assert!(state == "interrupted" || done > 1, "{state}");
        sandbox.run(&["resume", &id, "--detach"]);
    }
    sandbox.run(&["stop", &id]);
    assert_eq!(numbers(sandbox.json(&["resume", &id, "--threads", "3"])), whole);
    assert_eq!(count(&checkpoints), 10, "what was learned is freed");

    // The run's own rows serve the settings that do not change them.
    assert_eq!(all(&sweep(&sandbox, "--vary seed=1,2"), "fits").len(), 2);
    assert!(sandbox.refusal(&["sweep", "1"]).contains("--table"));
    sandbox.write("moved.csv", table(400));
    let moved = sweep(&sandbox, "--vary exclude=age --table moved.csv");
    assert_eq!(equals_alone(&sandbox, &QUICK.replace("t.csv", "moved.csv"), &moved), 1);
}

#[test]
fn shuffles_find_nothing_where_the_real_treatment_has_a_large_effect() {
    let sandbox = Sandbox::new();
    sandbox.write("f.csv", firms());
    for design in [
        "-d ever -x size --cluster firm",
        "-d on -x size --absorb firm,year",
        "-d on --model did --unit firm --time year",
        "-d on -x size --model did --unit firm --time year",
    ] {
        let run = sandbox.json(&words("fit f.csv -y pay --learner linear", design));
        let flags = "--vary seed=0 --shuffles 60";
        let found =
            sandbox.json(&words("sweep", &format!("{} {flags}", run["run"].as_str().unwrap())));
        assert_same_estimate(&found, &run);
        let z = |own: &Value| own["theta"].as_f64().unwrap() / own["se"].as_f64().unwrap();
        let placebos = Vec::from_iter(all(&found, "placebos").iter().map(z));
        let [mean, square] = [1, 2].map(|n| placebos.iter().map(|z| z.powi(n)).sum::<f64>() / 60.0);
        // Both bounds are about four of their own errors from a standard normal's.
        assert!(z(&run) > 5.0 && placebos.len() == 60, "{design}: {found}");
        assert!(mean.abs() < 0.55 && (0.3..1.9).contains(&square), "{design}: {mean}, {square}");
    }
}

#[test]
fn a_placebo_outcome_is_fitted_on_the_other_features_and_judged_apart() {
    let sandbox = sandbox();
    let base = "fit t.csv -d e401k --learner linear";
    sandbox.run(&words(base, "-y nettfa -x age,inc,fsize"));
    let found = sweep(&sandbox, "--vary seed=0,1 --placebo-outcome INC");
    let alone = sandbox.json(&words(base, "-y inc -x age,fsize"));
    assert_same_estimate(&found["placebos"][0], &alone);
    assert!(alone["p_value"].as_f64() < Some(0.05) && found["placebos_pass"] == false);
    assert!(found["warnings"][0].as_str().unwrap().contains("seems to move inc"));
    let plain = sweep(&sandbox, "--vary seed=0,1");
    assert!(["theta", "verdict", "fits"].iter().all(|&key| found[key] == plain[key]));
}

#[test]
fn every_export_holds_each_fit_and_keeps_names_as_text() {
    let sandbox = sandbox();
    sandbox.write("t.csv", table(400).replacen("age", "=a<b>&_", 1));
    sandbox.run(&words(QUICK, ""));
    let found = sweep(&sandbox, "--vary exclude=each --vary folds=2,3 --shuffles 3");
    let export = |format| sandbox.run(&["export", "2", "--format", format]);
    assert_eq!(serde_json::from_str::<Value>(&export("json")).unwrap(), found);
    let text = export("csv");
    let lines = csv::Reader::from_reader(text.as_bytes()).into_records().map(Result::unwrap);
    let (lines, fits) =
        (Vec::from_iter(lines), [all(&found, "fits"), all(&found, "placebos")].concat());
    assert!(text.starts_with("kind,fit,exclude,folds,theta,") && text.contains(",'=a<b>&_,"));
    assert_eq!(lines.len(), 14 + 3);
    assert!(
        lines.iter().zip(&fits).all(|(line, fit)| line[4].parse().ok() == fit["theta"].as_f64())
    );
    let verdict = found["reading"][0].as_str().unwrap();
    for (format, name) in
        [("markdown", "a&lt;b&gt;&amp;\\_"), ("latex", "\\&\\_"), ("html", "a&lt;b&gt;&amp;_")]
    {
        let text = export(format);
        assert!(text.contains(verdict) && text.contains(name) && !text.contains("<b>&"), "{text}");
        let in_notes = text.matches("For the fit (").count();
        assert_eq!(text.matches(", folds ").count() - in_notes, 14, "{format}");
        assert!(text.contains("shuffled treatment 3"));
    }
    assert_eq!(export("html").matches("<svg").count(), 2);
}

#[test]
#[cfg(target_os = "linux")]
fn a_table_whose_name_is_not_unicode_is_swept() {
    let sandbox = Sandbox::new();
    let name: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"t\xff.csv");
    fs::write(sandbox.path("").join(name), table(400)).unwrap();
    let mut fit = sandbox.command(&words("fit -y nettfa -d e401k", "-x inc,age --learner linear"));
    assert!(fit.arg(name).output().unwrap().status.success());
    assert_eq!(all(&sweep(&sandbox, "--vary exclude=none,age"), "fits").len(), 2);
}
