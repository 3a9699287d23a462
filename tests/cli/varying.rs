//! Who benefits, from a table with known effects to its exports and to new rows.

use std::fs;

use serde_json::Value;

use crate::common::Sandbox;
use crate::fits::{numbers, words};

const FIT: &str = "fit trial.csv -y spend -d coupon --model ate --learner lasso --varying";
const REGIONS: [&str; 3] = ["north", "<b>south", "=east"];

fn effect(age: f64, region: &str) -> f64 {
    (age - 40.0) / 10.0 + if region == "<b>south" { 3.0 } else { 0.0 }
}

/// A trial whose effect, times `varies`, is [`effect`]. Returns the rows' effects too.
fn trial(varies: f64) -> (Sandbox, Vec<f64>) {
    let mut state = 1_u64;
    let mut uniform = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 11) as f64 / (1_u64 << 53) as f64
    };
    let (mut table, mut effects) = ("spend,coupon,age,income,region,member\n".to_owned(), vec![]);
    for _ in 0..1200 {
        let (age, income) = ((20.0 + 41.0 * uniform()).floor(), 1e4 + 5e4 * uniform());
        let region = REGIONS[(3.0 * uniform()) as usize];
        let (coupon, member) =
            (f64::from(uniform() < 0.5), ["no", "yes"][(2.0 * uniform()) as usize]);
        effects.push(1.0 + varies * (effect(age, region) - 1.0));
        let spend = income / 2e4 + coupon * effects.last().unwrap() + 3.0 * (uniform() - 0.5);
        table += &format!("{spend},{coupon},{age},{income},{region},{member}\n");
    }
    let sandbox = Sandbox::new();
    sandbox.write("trial.csv", table);
    (sandbox, effects)
}

fn column(csv: &str, name: &str) -> Vec<f64> {
    let mut lines = csv.lines().map(|line| Vec::from_iter(line.split(',')));
    let at = lines.next().unwrap().iter().position(|own| *own == name).unwrap();
    lines.map(|cells| cells[at].parse().unwrap()).collect()
}

fn error(found: &[f64], truth: &[f64]) -> f64 {
    assert_eq!(found.len(), truth.len());
    let squares = found.iter().zip(truth).map(|(found, truth)| (found - truth).powi(2));
    (squares.sum::<f64>() / truth.len() as f64).sqrt()
}

fn holds(estimate: &Value, truth: f64) -> bool {
    (estimate["theta"].as_f64().unwrap() - truth).abs() < 3.5 * estimate["se"].as_f64().unwrap()
}

#[test]
fn effects_that_vary_are_found_named_and_exported_and_move_no_other_figure() {
    let (sandbox, truth) = trial(1.0);
    let mut fit = sandbox.json(&words(FIT, "--cost 1 --predictions rows.csv"));
    let rows = fs::read_to_string(sandbox.path("rows.csv")).unwrap();
    assert!(error(&column(&rows, "effect"), &truth) < 0.3);
    let varying = fit["varying"].take();
    assert!(varying["p_value"].as_f64().unwrap() < 1e-6);
    let features = varying["features"].as_array().unwrap().iter().map(|own| &own["feature"]);
    assert_eq!(Vec::from_iter(features), ["region", "age"]);
    let slope = |name: &str| {
        varying["linear"].as_array().unwrap().iter().find(|own| own["feature"] == name)
    };
    assert!(holds(slope("age").unwrap(), 0.1) && holds(slope("member").unwrap(), 0.0));
    let best = truth.iter().map(|effect| (effect - 1.0).max(0.0)).sum::<f64>() / 1200.0;
    assert!(holds(&varying["rule"]["over_no_one"], best), "{}", varying["rule"]);
    let rule = varying["rule"]["text"].as_str().unwrap();
    assert!(rule.contains("region is <b>south") && rule.contains("age is over"), "{rule}");

    assert_eq!(numbers(fit), numbers(sandbox.json(&words(FIT.trim_end_matches("--varying"), ""))));
    let export = |format| sandbox.run(&["export", "1", "--format", format]);
    for format in ["markdown", "latex", "html"] {
        let text = export(format);
        assert!(
            text.contains("Whom to treat at a cost of 1") && !text.contains("<b>south"),
            "{text}"
        );
    }
    assert!(export("csv").contains("varying.quintiles.5.theta,"));
    sandbox.write("again.toml", export("spec"));
    assert_eq!(sandbox.json(&words("fit --spec again.toml --threads 1", ""))["varying"], varying);
}

#[test]
fn one_effect_for_all_is_called_so_and_gives_every_row_about_the_same() {
    let (sandbox, truth) = trial(0.0);
    let summary = sandbox.run(&words(FIT, "--budget 0.25 --predictions rows.csv"));
    assert!(summary.contains("no evidence that the effect varies"), "{summary}");
    assert!(summary.contains("Treat any 25% of the rows."), "{summary}");
    let rows = fs::read_to_string(sandbox.path("rows.csv")).unwrap();
    assert!(error(&column(&rows, "effect"), &truth) < 0.15);
}

#[test]
fn after_trimming_the_summaries_are_about_the_rows_that_every_repeat_keeps() {
    let (sandbox, truth) = trial(1.0);
    // Few of the older rows have a coupon.
    let flags = "--where coupon==0||age<45||row()%25==0 --trim 0.25 --predictions rows.csv --force";
    for repeats in [1, 2] {
        let fit = sandbox.json(&words(FIT, &format!("{flags} --repeats {repeats}")));
        let rows = fs::read_to_string(sandbox.path("rows.csv")).unwrap();
        let kept = Vec::from_iter(column(&rows, "row").iter().map(|&row| truth[row as usize - 2]));
        assert!(error(&column(&rows, "effect"), &kept) < 0.4);
        let quintiles = fit["varying"]["quintiles"].as_array().unwrap();
        let judged: usize = quintiles.iter().map(|own| own["n"].as_u64().unwrap() as usize).sum();
        assert!(fit["trim"]["dropped"].as_u64().unwrap() > 100);
        assert!(if repeats == 1 { judged == kept.len() } else { 2 * judged <= kept.len() });
        let gain = kept.iter().map(|own| own.max(0.0)).sum::<f64>() / kept.len() as f64;
        assert!(holds(&fit["varying"]["rule"]["over_no_one"], gain), "{}", fit["varying"]["rule"]);
    }
}

#[test]
fn new_rows_get_their_effects_even_once_the_table_and_the_learners_are_gone() {
    let (sandbox, _) = trial(1.0);
    let derived = "--derive lspend=spend+0 --derive decades=age/10 --missing age=-9 --exclude age";
    sandbox.run(&words(&FIT.replace("-y spend", "-y lspend --cost 1"), derived));
    let new = "REGION,member,income,age\nnorth,yes,20000,25\n<b>south,yes,20000,55\n\
               west,yes,20000,40\nnorth,yes,20000,99\nnorth,yes,20000,-9\n";
    sandbox.write("new.csv", new);
    fs::remove_file(sandbox.path("trial.csv")).unwrap();
    let output = sandbox.output(&["predict", "1", "new.csv"]);
    let [csv, told] = [output.stdout, output.stderr].map(|own| String::from_utf8(own).unwrap());
    let truth = [effect(25.0, "north"), effect(55.0, "<b>south"), 1.0, effect(60.0, "north"), 0.0];
    assert!(error(&column(&csv, "effect"), &truth) < 0.3, "{csv}");
    assert_eq!(column(&csv, "treat")[..2], [0.0, 1.0]);
    for count in ["a new level (\"west\") in 1 row", "outside the fitted range in 1 row", "a gap"] {
        assert!(told.contains(count), "{told}");
    }
    fs::remove_dir_all(sandbox.path("home/runs/1/checkpoints")).unwrap();
    fs::create_dir(sandbox.path("home/runs/1/checkpoints")).unwrap();
    assert_eq!(sandbox.run(&["predict", "1", "new.csv"]), csv);

    for (table, cause) in [
        ("age,region\n30,north\n", "lacks \"income\", \"member\""),
        ("income,region,member\n1,north,no\n", "no column \"age\""),
        ("age,income,region,member\n30,lots,north,no\n", "holds text such as \"lots\""),
    ] {
        sandbox.write("bad.csv", table);
        let message = sandbox.refusal(&["predict", "1", "bad.csv"]);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn what_cannot_vary_is_refused_with_its_cause() {
    let (sandbox, _) = trial(1.0);
    let fit = "fit trial.csv -y spend -d coupon --learner linear";
    for (flags, cause) in [
        ("--cost 1", "only with --varying"),
        ("--varying --cost 1 --budget 0.5", "not for both"),
        ("--varying --budget 20", "--budget must be from"),
        ("--varying --cost nan", "finite"),
        ("--varying --model late -z member", "plr, ate or att"),
        ("--varying --where age<22", "at least 100 rows"),
    ] {
        let message = sandbox.refusal(&words(fit, flags));
        assert!(message.contains(cause), "{flags}: {message}");
    }
    sandbox.run(&words(fit, ""));
    assert!(sandbox.refusal(&["predict", "1", "trial.csv"]).contains("again with --varying"));
}

#[test]
#[ignore = "needs ../shared"]
fn a_few_large_weights_do_not_turn_a_clear_gain_into_treating_no_one() {
    let file = crate::common::shared("data/pension.csv");
    let flags =
        "-y net_tfa -d e401 -x age,inc,educ,fsize,marr,twoearn,db,pira,hown --learner lasso";
    let fit = [&["fit", file.to_str().unwrap()], &words(flags, "--varying")[..]].concat();
    let result = Sandbox::new().json(&fit);
    assert!(result["ci"][0].as_f64().unwrap() > 0.0);
    assert_eq!(result["varying"]["rule"]["share"], 1.0);
}
