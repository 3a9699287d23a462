//! Several outcomes, treatments and arms, risks, doses, groups and trimming, through the real binary.

use std::collections::HashMap;

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use serde_json::Value;

use crate::common::{Sandbox, shared};
use crate::table::{number, unwrapped};

const ROWS: usize = 600;
const ARMS: [&str; 3] = ["none", "<b>cash", "food"];

/// Arm k adds k to `y`, takes 10k from `w, late`, and adds k to the log odds of `cured`.
fn sandbox() -> Sandbox {
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
    let mut table = csv::Writer::from_writer(Vec::new());
    let columns =
        ["y", "w, late", "cured", "arm", "x", "dose", "price", "sales", "t", "gain", "side"];
    table.write_record(columns).unwrap();
    for row in 0..ROWS {
        let [x, a, b, c, e, f, g] = [(); 7].map(|()| random.sample::<f64, _>(StandardNormal));
        let arm = [-0.5, 0.5].iter().filter(|&&cut| 0.4 * x + a > cut).count();
        let (k, dose, t) = (arm as f64, x + b, u8::from(1.5 * x + c > 0.0));
        let cured = u8::from(random.random_bool(1.0 / (1.0 + (1.0 - k - 0.5 * x).exp())));
        let (late, price) = ((row % 5 > 0).then_some(10.0 * (x - k + f)), dose + c);
        let (sales, gain) = (dose * dose - price + x + g, f64::from(t) + x + f);
        let side = ["east", "west"][row % 2];
        table
            .serialize((k + x + e, late, cured, ARMS[arm], x, dose, price, sales, t, gain, side))
            .unwrap();
    }
    let sandbox = Sandbox::new();
    sandbox.write("table.csv", table.into_inner().unwrap());
    sandbox
}

/// Split at spaces, with `~` for a space within a word.
fn words(line: &str) -> Vec<&'static str> {
    line.split(' ').map(|word| &*word.replace('~', " ").leak()).collect()
}

fn fit(flags: &str) -> Vec<&'static str> {
    words(&format!("fit table.csv -x x --learner linear --leftover ignore {flags}"))
}

fn list<'a>(result: &'a Value, key: &str) -> &'a Vec<Value> {
    result[key].as_array().unwrap_or_else(|| panic!("no {key} in {result}"))
}

#[track_caller]
fn assert_holds(estimate: &Value, truth: f64) {
    let [low, high] = [0, 1].map(|end| number(&estimate["joint_ci"][end]));
    assert!(low < truth && truth < high, "{truth} is outside {estimate}");
}

/// For many lists at once, of which some band misses by chance. `together` tests their coverage.
#[track_caller]
fn assert_near(estimate: &Value, truth: f64) {
    let errors = (number(&estimate["theta"]) - truth) / number(&estimate["se"]);
    assert!(errors.abs() < 3.5, "{truth} is far from {estimate}");
}

#[track_caller]
fn assert_same(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-9 * expected.abs(), "{found} is not {expected}");
}

#[test]
fn each_arm_is_held_against_the_control_on_each_outcome_with_its_own_gaps() {
    let sandbox = sandbox();
    for model in ["ate", "plr --absorb side", "plr"] {
        let result =
            sandbox.json(&fit(&format!("-y y,w,~late -d arm --control none --model {model}")));
        let effects = list(&result, "effects");
        let expected = [
            ("y", "<b>cash vs none", 1.0, 600),
            ("y", "food vs none", 2.0, 600),
            ("w, late", "<b>cash vs none", -10.0, 480),
            ("w, late", "food vs none", -20.0, 480),
        ];
        assert_eq!(effects.len(), expected.len());
        for (effect, (outcome, label, truth, rows)) in effects.iter().zip(expected) {
            assert_eq!(
                [&effect["outcome"], &effect["treatment"], &effect["label"]],
                [outcome, "arm", label]
            );
            assert_eq!(effect["n"], rows);
            assert_near(effect, truth);
            assert!(number(&effect["p_adjusted"]) >= number(&effect["p_value"]));
        }
        assert_eq!(result["theta"], effects[0]["theta"]);
        let (means, contrasts) = (list(&result, "means"), list(&result, "contrasts"));
        // Each pair weights the rows its own way.
        if model.starts_with("plr") {
            assert!(means.is_empty() && contrasts.is_empty(), "{result}");
            continue;
        }
        means
            .iter()
            .zip([0.0, 1.0, 2.0, 0.0, -10.0, -20.0])
            .for_each(|(own, truth)| assert_near(own, truth));
        assert_eq!((means.len(), &contrasts[1]["label"]), (6, &"food vs <b>cash".into()));

        // With another control a contrast is an effect.
        let other = sandbox.json(&fit(&format!(
            "-y w,~late -d arm --control <b>cash --model {model} --errors plain"
        )));
        let gap = number(&other["effects"][0]["theta"]) - number(&contrasts[1]["theta"]);
        assert!(gap.abs() < 0.3 * number(&contrasts[1]["se"]), "{gap}");
        assert!(
            (number(&other["effects"][0]["se"]) / number(&contrasts[1]["se"]) - 1.0).abs() < 0.05
        );
    }
}

#[test]
fn arms_with_the_same_varying_effect_are_compared_on_the_same_rows_or_not_at_all() {
    let sandbox = sandbox();
    let flags = "--derive same=gain-t+if(arm==\"none\",0,3+2*x) -y same -d arm --control none";
    let summary = unwrapped(&sandbox.run(&fit(flags)));
    assert!(summary.contains("fit again with --model ate"), "{summary}");
    assert!(!summary.contains("Between the arms") && !summary.contains("Mean outcomes"));
    let result = sandbox.json(&fit(&format!("{flags} --model ate")));
    assert_near(&result["contrasts"][0], 0.0);
    assert_near(&result["means"][0], 0.0);
}

#[test]
fn an_outcome_gets_the_same_estimate_beside_others_as_alone() {
    let sandbox = sandbox();
    for flags in
        ["-d dose --learner lasso", "-d t --model att --repeats 2", "-d t --model pliv -z price"]
    {
        let line = |outcomes| {
            words(&format!("fit table.csv -x x -y {outcomes} {flags} --folds 2 --leftover ignore"))
        };
        let line = |outcomes| {
            [
                line(outcomes),
                words(if flags.contains("lasso") { "--seed 1" } else { "--learner linear" }),
            ]
            .concat()
        };
        let together = sandbox.json(&line("y,w,~late,gain"));
        for (effect, outcome) in list(&together, "effects").iter().zip(["y", "w,~late", "gain"]) {
            let alone = sandbox.json(&line(outcome));
            ["theta", "se"]
                .iter()
                .for_each(|key| assert_same(number(&effect[key]), number(&alone[key])));
        }
    }
}

#[test]
fn sharing_the_stacks_treatments_changes_no_estimate() {
    let sandbox = sandbox();
    for flags in ["-d dose", "-d arm --control none --model ate"] {
        let run = |outcomes| {
            sandbox.json(&words(&format!("fit table.csv -x x --folds 2 -y {outcomes} {flags}")))
        };
        let (together, alone) = (run("gain,y"), run("y"));
        let shared = list(&together, "effects").iter().filter(|own| own["outcome"] == "y");
        for (shared, alone) in shared.zip(list(&alone, "effects")) {
            ["theta", "se"]
                .iter()
                .for_each(|key| assert_same(number(&shared[key]), number(&alone[key])));
        }
    }
}

#[test]
fn a_column_that_one_outcome_is_made_from_is_a_feature_for_none() {
    let flags = "--derive big=exp(gain/4) -y y,big -d t -x x,g* --learner linear --leftover ignore";
    let result = sandbox().json(&words(&format!("fit table.csv {flags}")));
    assert_eq!(result["features"], serde_json::json!(["x"]));
}

#[test]
fn several_treatments_with_constant_effects_are_least_squares_on_all_their_residuals() {
    let sandbox = sandbox();
    let result = sandbox
        .json(&fit("-y level --derive level=sales-dose*dose -d dose,price --predictions out.csv"));
    let read = |name: &str| -> Vec<HashMap<String, String>> {
        csv::Reader::from_path(sandbox.path(name))
            .unwrap()
            .deserialize()
            .map(Result::unwrap)
            .collect()
    };
    let (table, predictions) = (read("table.csv"), read("out.csv"));
    let residuals = |column: &str, predicted: &str| -> Vec<f64> {
        let value = |row: &HashMap<String, String>, key: &str| row[key].parse::<f64>().unwrap();
        table
            .iter()
            .zip(&predictions)
            .map(|(row, own)| value(row, column) - value(own, predicted))
            .collect()
    };
    let [v, w] =
        ["dose", "price"].map(|name| residuals(name, &format!("predicted_treatment_{name}")));
    let squares = table.iter().map(|row| row["dose"].parse::<f64>().unwrap().powi(2));
    let u = Vec::from_iter(
        residuals("sales", "predicted_outcome").iter().zip(squares).map(|(u, own)| u - own),
    );
    let dot = |p: &[f64], q: &[f64]| p.iter().zip(q).map(|(p, q)| p * q).sum::<f64>();
    // Cramer's rule.
    let slope = |v, w| {
        (dot(v, &u) * dot(w, w) - dot(w, &u) * dot(v, w))
            / (dot(v, v) * dot(w, w) - dot(v, w).powi(2))
    };
    assert_same(number(&result["effects"][0]["theta"]), slope(&v, &w));
    assert_same(number(&result["effects"][1]["theta"]), slope(&w, &v));
    assert_holds(&result["effects"][1], -1.0);
}

#[test]
fn a_binary_outcome_is_learned_as_a_probability_and_reported_as_risks() {
    let sandbox = sandbox();
    for model in ["plr", "ate", "att"] {
        let flags =
            format!("-y cured -d arm --treated food --control none --model {model} --force");
        let result = sandbox.json(&fit(&format!("{flags} --predictions out.csv")));
        let [zero, one] = [0, 1].map(|arm| number(&result["means"][arm]["theta"]));
        let effect = &result["effects"][0];
        assert_same(number(&effect["theta"]), one - zero);
        assert_same(number(&effect["risk_ratio"]["theta"]), one / zero);
        assert_same(
            number(&effect["odds_ratio"]["theta"]),
            one / (1.0 - one) / (zero / (1.0 - zero)),
        );
        assert_same(number(&effect["joint_ci"][0]), number(&effect["ci"][0]));
        let mut file = csv::Reader::from_path(sandbox.path("out.csv")).unwrap();
        for row in file.deserialize::<HashMap<String, f64>>().map(Result::unwrap) {
            let mut risks = row.iter().filter(|(key, _)| key.starts_with("predicted_outcome"));
            assert!(risks.all(|(_, risk)| 0.0 < *risk && *risk < 1.0), "{row:?}");
        }
        let summary = unwrapped(&sandbox.run(&fit(&flags)));
        for phrase in ["difference, in points", "risk ratio", "odds ratio", "cured (%) in arm food"]
        {
            assert!(summary.contains(phrase), "{phrase}: {summary}");
        }
    }
}

#[test]
fn the_linearity_check_points_to_a_curve_that_follows_the_truth() {
    let sandbox = sandbox();
    let line = sandbox.run(&fit("--derive bowl=sales+price -y bowl -d dose"));
    assert!(unwrapped(&line).contains("--model dose"), "{line}");
    let result = sandbox.json(&fit("--derive bowl=sales+price -y bowl -d dose --model dose"));
    let points = list(&result, "dose");
    assert!(points.len() > 10);
    let said =
        unwrapped(&sandbox.run(&fit("--derive bowl=sales+price -y bowl -d dose --model dose")));
    assert!(said.contains("dose neither clearly raises nor lowers bowl"), "{said}");
    assert!(said.contains("The curve falls to a low near a dose of"), "{said}");
    for point in points {
        assert!(number(&point["at"]).abs() < 3.2);
        assert_holds(point, number(&point["at"]).powi(2));
    }
}

#[test]
fn groups_asked_of_a_finished_run_are_those_that_it_would_have_given() {
    let sandbox = sandbox();
    let flags = "-y y,w,~late -d arm --control none --model ate";
    let (before, _) =
        (sandbox.json(&fit(&format!("{flags} --groups side,x"))), sandbox.json(&fit(flags)));
    let after = sandbox.json(&["groups", "2", "side,x"]);
    assert_eq!(list(&before, "groupings").len(), 8);
    assert_eq!(after["groupings"], before["groupings"]);
    let [east, west] = [0, 1].map(|at| number(&after["groups"]["effects"][at]["theta"]));
    assert_same(number(&after["groups"]["differences"][0]["theta"]), west - east);
    assert_eq!(sandbox.json(&["groups", "2", "side"])["groupings"], after["groupings"]);
    assert!(sandbox.run(&["export", "2", "--format", "spec"]).contains("groups = \"side,x\""));

    std::fs::rename(sandbox.path("table.csv"), sandbox.path("moved.csv")).unwrap();
    assert!(sandbox.refusal(&["groups", "2", "t"]).contains("--table"));
    assert!(sandbox.run(&["groups", "2", "t", "--table", "moved.csv"]).contains("Effects by t"));
    assert!(sandbox.refusal(&["groups", "2", "y", "--table", "moved.csv"]).contains("the outcome"));
}

#[test]
fn with_any_model_a_groups_effect_is_near_that_of_its_rows_alone() {
    let sandbox = sandbox();
    for flags in [
        "-y gain -d t --model att",
        "-y sales -d price --model pliv -z dose",
        "-y gain -d t --model late --derive z=price>dose -z z",
        "-y sales -d dose --model dose",
    ] {
        let group = &sandbox.json(&fit(&format!("{flags} --groups side")))["groups"]["effects"][1];
        let alone = sandbox.json(&fit(&format!("{flags} --where side==\"west\"")));
        assert!(
            (number(&group["theta"]) - number(&alone["theta"])).abs() < number(&alone["se"]),
            "{flags}"
        );
    }
}

#[test]
fn trimming_keeps_the_rows_with_overlap_and_says_who_they_are() {
    let sandbox = sandbox();
    let propensities = |flags: &str| {
        let result =
            sandbox.json(&fit(&format!("-y gain -d t --predictions out.csv --force {flags}")));
        let mut file = csv::Reader::from_path(sandbox.path("out.csv")).unwrap();
        let rows = file.deserialize::<HashMap<String, f64>>();
        (result, Vec::from_iter(rows.map(|row| row.unwrap()["predicted_treatment"])))
    };
    let (_, all) = propensities("--model ate");
    let (result, kept) = propensities("--model ate --trim 0.1");
    assert_eq!(kept, Vec::from_iter(all.iter().copied().filter(|p| (0.1..=0.9).contains(p))));
    assert_eq!([&result["n"], &result["trim"]["dropped"]], [kept.len(), ROWS - kept.len()]);
    assert_holds(&result["effects"][0], 1.0);

    // The treated need no counterparts where they are rare, so the rows kept have a lower x.
    let (result, kept) = propensities("--model att --trim 0.1");
    assert_eq!(kept.len(), all.iter().filter(|&&p| p <= 0.9).count());
    let x = &result["trim"]["features"][0];
    assert!(x["feature"] == "x" && number(&x["kept"]) + 1.0 < number(&x["dropped"]), "{x}");
}

#[test]
fn a_group_that_trimming_empties_is_refused_by_that_cause() {
    let flags = "-y gain -d t --model ate --derive far=abs(x)>1.5 --groups side,far --trim 0.2";
    let refusal = sandbox().refusal(&fit(flags));
    assert!(refusal.contains("--trim 0.2 leaves group"), "{refusal}");
    assert!(refusal.contains("of \"far\" with 0 of its"), "{refusal}");
}

#[test]
fn an_outcome_with_gaps_is_said_to_be_about_the_rows_in_which_it_is_known() {
    let sandbox = sandbox();
    let said = |flags: &str| unwrapped(&sandbox.run(&fit(flags)));
    let note = "For \"w, late\" the figures are about only the rows in which that outcome is known";
    let text = said("-y y,w,~late -d t --model ate");
    assert_eq!(text.matches(note).count(), 2, "{text}");
    assert!(text.contains("Its estimate is about the rows in which it is known"), "{text}");
    assert_eq!(said("-y y,w,~late -d dose --model dose").matches(note).count(), 2);
    let text = said("-y y,gain -d t --model ate --trim 0.1");
    assert!(text.contains("every row that --trim keeps") && !text.contains("is known"), "{text}");
}

#[test]
fn every_export_lists_every_effect_and_keeps_labels_as_text() {
    let sandbox = sandbox();
    let first = sandbox.json(&fit("-y cured,y -d arm --control none --model ate --groups side"));
    sandbox.json(&fit("-y sales,y -d dose --model dose"));
    for (format, phrases) in [
        ("markdown", &["&lt;b&gt;cash vs none on y", "odds ratio", "Mean y at each dose"][..]),
        ("latex", &["\\textless{}b\\textgreater{}cash vs none on y", "Between the arms"]),
        ("csv", &["effects.4.p_adjusted", "means.6.theta", "dose.20.joint_ci_low"]),
        ("html", &["&lt;b&gt;cash vs none on y", "The curve in its joint 95% band"]),
    ] {
        let text = sandbox.run(&["export", "1", "2", "--format", format]);
        phrases.iter().for_each(|phrase| assert!(text.contains(phrase), "{format}: {phrase}"));
        assert!(format == "csv" || !text.contains("<b>cash"));
    }
    let predictions = sandbox.run(&["export", "1", "--format", "predictions"]);
    assert_eq!(predictions.lines().filter(|line| line.ends_with(",y")).count(), ROWS);
    sandbox.run(&["export", "1", "-o", "again.toml"]);
    assert_eq!(sandbox.json(&["fit", "--spec", "again.toml"])["effects"], first["effects"]);
}

#[test]
fn what_does_not_add_up_is_refused_by_its_cause() {
    let sandbox = sandbox();
    for (flags, cause) in [
        ("-y y -d arm", "--control"),
        ("-y y,t -d t", "both the outcome and the treatment"),
        ("-y y,nothing -d t", "no column \"nothing\""),
        ("-y y -d dose,t --model ate", "takes one column in -d"),
        ("-y y -d dose,t --control 0", "levels of one treatment"),
        ("-y y -d dose,price,gap --derive gap=dose-price", "follows from the others"),
        ("-y y -d dose --control 0", "no level"),
        ("-y y -d arm --control none --where arm!=\"food\"~or~row()<20", "the arm \"food\""),
        (
            "-y y,part --derive part=if(arm==\"food\",log(-1),gain) -d arm --control none",
            "same arms",
        ),
        ("-y y -d t --model dose", "at least 4 values"),
        ("-y y -d dose --trim 0.1", "--trim needs propensities"),
        ("-y y -d arm --control none --trim 0.4", "leaves an arm"),
        ("-y y,gain -d t --nuisances table.csv", "--nuisances"),
    ] {
        let message = unwrapped(&sandbox.refusal(&fit(flags)));
        assert!(message.contains(cause), "{flags}: {message}");
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn each_bonus_arm_is_within_half_an_error_of_its_own_two_arm_fit() {
    let (sandbox, file) = (Sandbox::new(), shared("data/penn_jae.dat"));
    let run = |flags: &str| {
        let line = format!(
            "--derive weeks=log(inuidur1) -y weeks -d tg --control 0 --categorical dep \
             -x female,black,othrace,dep,q2,q3,q4,q5,q6,agelt35,agegt54,durable,lusd,husd {flags}"
        );
        sandbox.json(&[vec!["fit", file.to_str().unwrap()], words(&line)].concat())
    };
    for model in ["plr", "ate"] {
        let together = run(&format!("--model {model}"));
        assert_eq!(list(&together, "effects").len(), 6);
        for (effect, arm) in list(&together, "effects").iter().zip(1..) {
            let alone = run(&format!("--model {model} --treated {arm}"));
            let gap = (number(&effect["theta"]) - number(&alone["theta"])) / number(&alone["se"]);
            println!("{model}, {}: {gap:.2} errors", effect["label"]);
            assert!(gap.abs() < 0.5);
        }
    }
}
