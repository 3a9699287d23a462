//! Tables and figures for a paper: their rows, their options and their files.

use std::fs;

use calamine::{Data, Reader, Xlsx, open_workbook};

use crate::common::{Sandbox, shared};
use crate::table::{self, fit, number, unwrapped};

fn export(sandbox: &Sandbox, flags: &[&str]) -> String {
    unwrapped(&sandbox.run(&[&["export"], flags].concat()))
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part} in {text}"));
}

#[test]
fn a_table_says_what_each_column_adjusts_for_and_gives_the_outcomes_mean() {
    let sandbox = table::plain();
    sandbox.json(&fit("-d d"));
    sandbox.json(&fit("-d d -x dose,coin --absorb firm --cluster firm --weights weight"));
    let mut file = csv::Reader::from_path(sandbox.path("table.csv")).unwrap();
    let (mut plain, mut weighted, mut weights) = (0.0, 0.0, 0.0);
    for row in file.records().map(Result::unwrap) {
        let [y, weight] = [0, 8].map(|at| row[at].parse::<f64>().unwrap());
        (plain, weighted, weights) = (plain + y, weighted + weight * y, weights + weight);
    }
    let means = format!("| Outcome mean | {:.5} | {:.5} |", plain / 600.0, weighted / weights);
    assert_has(
        &export(&sandbox, &["1", "2", "--digits", "5", "--label", "firm=Firm"]),
        &[
            "| Controls | 1 | 3 | | x | Yes | Yes | | coin, dose | No | Yes |",
            "| Firm fixed effects | No | Yes |",
            "| Clustered by | | Firm | | Clusters | | 60 |",
            &means,
        ],
    );
    assert_has(&export(&sandbox, &["2"]), &["Controls: x, coin, dose."]);
}

#[test]
fn the_options_set_the_table_and_bad_ones_are_refused() {
    let sandbox = table::plain();
    let result = sandbox.json(&fit("-d d --groups region"));
    let [theta, se] = ["theta", "se"].map(|key| number(&result[key]));
    let flags = "1 --caption Pay --label y=Wage --label region=Place --digits 1 --omit raw,ols";
    let flags = Vec::from_iter(flags.split(' '));
    let text = export(&sandbox, &[&flags[..], &["--stars", "0.05"]].concat());
    let estimate = format!(r"| d | {theta:.1}\* | | | ({se:.1}) |");
    let west = number(&result["groups"]["effects"][2]["theta"]);
    let west = format!("| west | 200 | {west:.1} |");
    assert_has(
        &text,
        &["**Pay**", "| Wage |", &estimate, "A star marks p &lt; 0.05.", "by Place", &west],
    );
    assert!(!text.contains("Raw gap") && !text.contains("OLS"));
    let bare = export(&sandbox, &["1", "--stars", "none"]);
    assert!(!bare.contains(r"\*") && !bare.contains("tars"));
    let page = export(&sandbox, &[&flags[..], &["--format", "html"]].concat());
    assert_has(&page, &["<h2>Pay</h2>", "on Wage in", "-y y -d d"]);

    for (flags, advice) in [
        ("--digits 99", "from 0 to 12"),
        ("--stars 0.01,0.05", "falling"),
        ("--stars 5%", "p-values"),
        ("--stars nan", "p-values"),
        ("--label regoin=Place", "nearest is \"region\""),
        ("--label Place", "COLUMN=LABEL"),
        ("--omit Folsd", "nearest is \"Folds\""),
        ("--format json --digits 2", "changes nothing"),
        ("--format latex --figure estimates", "svg"),
        ("--format svg", "among effects-by-region, "),
        ("--figure nothing", "no figure"),
    ] {
        let arguments = Vec::from_iter(["export", "1"].into_iter().chain(flags.split(' ')));
        assert_has(&sandbox.refusal(&arguments), &[advice]);
    }
}

#[test]
fn a_workbook_holds_numbers_in_full() {
    let sandbox = table::plain();
    let result = sandbox.json(&fit("-d d"));
    sandbox.run(&["export", "1", "-o", "table.xlsx", "--digits", "1"]);
    let mut book: Xlsx<_> = open_workbook(sandbox.path("table.xlsx")).unwrap();
    let mut beside = |sheet: &str, label: &str, below: usize| {
        let cells = book.worksheet_range(sheet).unwrap();
        cells[(cells.rows().position(|row| row[0] == label).unwrap() + below, 1)].clone()
    };
    for (sheet, label, below, value) in [
        ("Table 1", "d", 0, &result["theta"]),
        ("Table 1", "d", 1, &result["se"]),
        ("Table 1", "Observations", 0, &result["n"]),
        ("Table 1", "Outcome mean", 0, &result["outcome_mean"]),
        ("All figures", "ci_low", 0, &result["ci"][0]),
    ] {
        assert_eq!(beside(sheet, label, below), Data::Float(number(value)), "{label}");
    }
}

#[test]
fn figures_go_into_a_folder_and_replace_none_unasked() {
    let sandbox = table::plain();
    sandbox.json(&fit("-d d --groups region"));
    let command = ["export", "1", "--format", "svg", "-o", "figures"];
    sandbox.run(&command);
    let page = sandbox.run(&["export", "1", "--format", "html"]);
    assert_eq!(sandbox.path("figures").read_dir().unwrap().count(), page.matches("<svg").count());
    let read = |name: &str| fs::read_to_string(sandbox.path(name)).unwrap();
    let drawn = read("figures/effects-by-region.svg");
    sandbox.run(&["export", "1", "--figure", "effects-by-region", "-o", "one.svg"]);
    assert!(drawn.contains("west") && drawn == read("one.svg"));

    fs::remove_dir_all(sandbox.path("figures")).unwrap();
    fs::create_dir(sandbox.path("figures")).unwrap();
    sandbox.write("figures/sensitivity.svg", "mine");
    assert_has(&sandbox.refusal(&command), &["--force"]);
    assert_eq!(sandbox.path("figures").read_dir().unwrap().count(), 1);
    assert_eq!(read("figures/sensitivity.svg"), "mine");
    sandbox.run(&[&command[..], &["--force"]].concat());
    assert!(read("figures/sensitivity.svg").starts_with("<svg"));
}

#[test]
#[ignore = "needs ../shared/data"]
fn a_stata_files_labels_name_its_columns_unless_the_user_does() {
    let (sandbox, file) = (Sandbox::new(), shared("data/cattaneo2.dta"));
    let flags = "-y bweight -d mbsmoke -x mage,medu --learner linear".split(' ');
    let result =
        sandbox.json(&Vec::from_iter(["fit", file.to_str().unwrap()].into_iter().chain(flags)));
    assert_eq!(result["labels"].as_object().unwrap().len(), 4);
    let labelled = export(&sandbox, &["1", "--label", "medu=Schooling"]);
    assert_has(&labelled, &["(grams) |", "Controls: Mother's age, Schooling."]);
    assert_has(&export(&sandbox, &["1", "--names"]), &["| bweight |", "Controls: mage, medu."]);
}
