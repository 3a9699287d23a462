//! Differences in differences through the real binary: R's figures, and every way out of a run.

use serde_json::Value;

use crate::common::{Sandbox, repository, shared};
use crate::table::number;

const COUNTIES: &str = "-y lemp --first-treated first.treat --time year --unit countyreal";
const STATES: &str = "-y l_homicide --first-treated effyear --time year --unit sid";
const CLAIMS: &str = "-y ldurat -d highearn --time afchnge";
const STORES: &str = "-y fte -d nj --time wave --unit store";

fn fit(sandbox: &Sandbox, table: &str, flags: &str) -> Value {
    let file = shared(&format!("data/panels/{table}.csv"));
    let start = ["fit", file.to_str().unwrap(), "--model", "did"];
    sandbox.json(&Vec::from_iter(start.into_iter().chain(flags.split_whitespace())))
}

/// Each quantity of a case, with its estimate and any standard error.
fn recorded(table: &str, case: &str) -> Vec<(String, f64, Option<f64>)> {
    let mut file = csv::Reader::from_path(shared("reference/expected.csv")).unwrap();
    let lines = file.deserialize::<(String, String, String, Option<f64>, Option<f64>)>();
    let own = lines.map(Result::unwrap).filter(|line| line.0 == table && line.1 == case);
    let found =
        Vec::from_iter(own.map(|(_, _, quantity, theta, se)| (quantity, theta.unwrap(), se)));
    assert!(!found.is_empty(), "{table} has no case {case}");
    found
}

/// Our estimate and standard error for one of R's quantities.
fn ours(result: &Value, quantity: &str) -> (f64, Option<f64>) {
    let did = &result["did"];
    let among = |list: &str, keys: &[(&str, &str)]| {
        let has_keys =
            |own: &&Value| keys.iter().all(|&(key, at)| own[key].as_i64() == at.parse().ok());
        did[list].as_array().unwrap().iter().find(has_keys).expect(quantity)
    };
    let estimate = match quantity.split(':').collect::<Vec<_>>()[..] {
        ["pretest_wald"] => return (did["pre_test"]["statistic"].as_f64().unwrap(), None),
        ["pretest_df"] => return (did["pre_test"]["df"].as_f64().unwrap(), None),
        ["pretest_p"] => return (did["pre_test"]["p_value"].as_f64().unwrap(), None),
        ["simple" | "att"] => result,
        ["cr0"] => &did["twfe"],
        ["cell", group, at] => among("cells", &[("group", group), ("at", at)]),
        [list, at] => among(list, &[("at", at)]),
        _ => &did[format!("{quantity}_overall")],
    };
    (estimate["theta"].as_f64().unwrap(), estimate["se"].as_f64())
}

#[test]
#[ignore = "needs ../shared"]
fn a_groups_effect_is_that_of_its_units_alone() {
    let sandbox = Sandbox::new();
    let run = |flags: &str| {
        fit(&sandbox, "mpdta", &format!("{COUNTIES} --exclude state --derive big=lpop>3 {flags}"))
    };
    let (group, alone) = (&run("--groups big")["groups"]["effects"][1], run("--where big==1"));
    for key in ["theta", "se"] {
        assert!((number(&group[key]) / number(&alone[key]) - 1.0).abs() < 1e-8, "{key}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn without_features_every_figure_is_that_of_r() {
    let sandbox = Sandbox::new();
    let gaps = "--where (countyreal+year)%7!=0";
    for (table, cases, roles, flags) in [
        ("mpdta", "plain twfe", COUNTIES, ""),
        ("mpdta", "plain", "-y lemp -d post --time year --unit countyreal", ""),
        ("mpdta", "not_yet", COUNTIES, "--comparison not-yet"),
        ("mpdta", "universal", COUNTIES, "--base universal"),
        ("mpdta", "weights_pop", COUNTIES, "--weights pop"),
        ("mpdta", "cluster_state twfe_cluster_state", COUNTIES, "--cluster state"),
        ("mpdta", "not_yet_universal", COUNTIES, "--comparison not-yet --base universal"),
        ("mpdta", "not_yet_anticipation_1", COUNTIES, "--comparison not-yet --anticipation 1"),
        ("mpdta", "not_yet_without_never", COUNTIES, "--comparison not-yet --where treat==1"),
        ("mpdta", "gaps_as_cross_sections twfe_gaps", COUNTIES, gaps),
        ("mpdta", "gaps_dropped", COUNTIES, "--where mean((countyreal+year)%7!=0)==1"),
        ("castle", "plain twfe", STATES, ""),
        ("castle", "weights_popwt twfe_weights_popwt", STATES, "--weights popwt"),
        ("injury", "kentucky", CLAIMS, "--where ky==1"),
        ("injury", "both_states", CLAIMS, ""),
        ("fastfood", "gaps_as_cross_sections", STORES, ""),
        ("fastfood", "gaps_dropped", STORES, "--where mean(missing(fte))==0"),
    ] {
        let result = fit(&sandbox, table, &format!("{roles} {flags} --errors plain"));
        let all = Vec::from_iter(cases.split(' ').flat_map(|case| recorded(table, case)));
        for (quantity, theta, se) in all.iter().filter(|own| own.0 != "cr1") {
            let (found, error) = ours(&result, quantity);
            let is_close = |x: f64, y: f64| (x - y).abs() <= 1e-7 * y.abs() + 1e-12;
            assert!(
                is_close(found, *theta) && is_close(error.unwrap_or(0.0), se.unwrap_or(0.0)),
                "{table}, {cases}, {quantity}: {found} ({error:?}) is not {theta} ({se:?})"
            );
        }
        if table == "castle" {
            assert!(result["did"]["pre_test"].is_null());
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn with_features_each_effect_is_within_a_quarter_of_rs_standard_error() {
    let sandbox = Sandbox::new();
    for (table, case, roles, flags) in [
        ("mpdta", "lpop", COUNTIES, "-x lpop"),
        // R splits nothing, and with 75 comparison stores one split adds noise of its own.
        (
            "fastfood",
            "gaps_dropped_chain_co_owned",
            STORES,
            "-x chain,co_owned --learner linear --repeats 10",
        ),
    ] {
        for seed in 0..5 {
            let result = fit(&sandbox, table, &format!("{roles} {flags} --seed {seed}"));
            for (quantity, theta, se) in recorded(table, case) {
                let (Some(se), (found, _)) = (se, ours(&result, &quantity)) else { continue };
                assert!(
                    (found - theta).abs() < se / 4.0,
                    "{case}, {quantity}, seed {seed}: {found}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn the_manuals_commands_go_from_castle_to_an_event_study() {
    let sandbox = Sandbox::new();
    std::fs::copy(shared("data/panels/castle.csv"), sandbox.path("castle.csv")).unwrap();
    let page = std::fs::read_to_string(repository("docs/did.md")).unwrap();
    let commands = page.lines().filter_map(|line| line.strip_prefix("$ cdml "));
    let printed: String =
        commands.map(|line| sandbox.run(&Vec::from_iter(line.split(' ')))).collect();
    let headline = page.lines().find(|line| line.contains("θ = ")).unwrap();
    assert!(printed.contains(headline), "{printed}");
    assert!(
        std::fs::read_to_string(sandbox.path("castle.html")).unwrap().contains("The event study")
    );
}

#[test]
fn a_run_exports_its_effects_with_names_as_text_and_replays() {
    let sandbox = Sandbox::new();
    let line = |row: usize| {
        let (unit, month) = (row / 4, row % 4 + 1);
        let (is_treated, x) = (month >= [3, 4, 9, 9][unit % 4], (unit as f64).sin());
        let y = x * month as f64 + 2.0 * f64::from(is_treated) + (row as f64).powi(2).sin();
        format!("u{unit},2024-0{month}-01,{},{x},{y}\n", u8::from(is_treated))
    };
    sandbox.write(
        "t.csv",
        "=id,<t>&_,d,x,<script>\n".to_owned() + &String::from_iter((0..960).map(line)),
    );
    let roles = "fit t.csv --model did -y <script> -d d --unit =id --time <t>&_";
    for (id, flags) in
        [("1", "--learner net --epochs 3 --base universal"), ("3", "-x x --learner linear")]
    {
        let result = sandbox.json(&Vec::from_iter(roles.split(' ').chain(flags.split(' '))));
        let did = &result["did"];
        assert_eq!((&did["group"][0]["at"], &did["units"]), (&"2024-03-01".into(), &240.into()));
        assert!(did["event"][0]["joint_ci"][0].is_number() && did["pre_test"]["df"] == 3);
        assert!(result["raw_gap"].is_null() && did["twfe"]["theta"].is_number());

        let export = |format| sandbox.run(&["export", id, "--format", format]);
        let html = export("html");
        assert!(html.contains("The event study") && html.contains("Who is treated when"));
        assert!(!html.contains("<script>") && !html.contains("<t>"));
        assert!(
            export("latex").contains("Effects by event time")
                && export("markdown").contains("Effects by cohort")
        );
        let csv = export("csv");
        assert!(csv.contains("did.event.1.theta,") && csv.contains("did.unit,'=id"), "{csv}");
        assert_eq!(export("predictions").lines().count(), 241);
        sandbox.write("again.toml", export("spec"));
        assert_eq!(&sandbox.json(&["fit", "--spec", "again.toml"])["did"], did);
    }
}

#[test]
fn a_column_of_dates_is_not_called_the_treatment() {
    let sandbox = Sandbox::new();
    let line = |row: usize| {
        let (unit, year, start) = (row / 4, row % 4 + 1, [3, 0][row / 4 % 2]);
        format!("{unit},{year},{start},{}\n", (row as f64).powi(2).sin())
    };
    sandbox.write("t.csv", "id,year,start,y\n".to_owned() + &String::from_iter((0..240).map(line)));
    let fit = "fit t.csv --model did -y y --first-treated start --unit id --time year";
    let summary = sandbox.run(&Vec::from_iter(fit.split(' ')));
    assert!(summary.starts_with("Run 1: the effect of the treatment (dated by start) on y in"));
}
