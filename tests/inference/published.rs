//! Estimates that Stata's ddml and DoubleML publish for real tables.

use serde_json::Value;

use crate::common::{Sandbox, shared};
use crate::table::number;

const PENSION: &str = "-y net_tfa -x age,inc,educ,fsize,marr,twoearn,db,pira,hown";

fn fit(file: &str, flags: &str) -> Value {
    let path = shared("data").join(file);
    let arguments = ["fit", path.to_str().unwrap()]
        .into_iter()
        .chain(["--errors", "plain"])
        .chain(flags.split_whitespace());
    Sandbox::new().json(&arguments.collect::<Vec<_>>())
}

/// From `cert/DoubleML_results.csv` in aahrens1/ddml.
#[track_caller]
fn assert_exact(file: &str, flags: &str, published: [f64; 2]) {
    let result = fit(file, &format!("{flags} --learner linear --clip 0 --fold-column fold"));
    for (key, published) in ["theta", "se"].into_iter().zip(published) {
        let found = number(&result[key]);
        println!("{file} {} {key}: {found} against {published}", result["model"]);
        let half_of_sixth_digit = 5.0 * 10_f64.powf(published.abs().log10().floor() - 6.0);
        assert!((found - published).abs() <= half_of_sixth_digit, "{flags}: {key} is {found}");
    }
}

/// From DoubleML's example gallery, with a random forest.
#[track_caller]
fn assert_near(file: &str, flags: &str, [theta, se]: [f64; 2]) -> Value {
    let result = fit(file, flags);
    let found = number(&result["theta"]);
    println!("{file} {}: {found} ({}) against {theta} ({se})", result["model"], result["se"]);
    assert!((found - theta).abs() <= se, "{flags}: {found}");
    assert!((number(&result["se"]) / se - 1.0).abs() < 0.2, "{flags}: se is {}", result["se"]);
    result
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_birth_weight_figures_are_exact() {
    let flags =
        "-y bweight -d mbsmoke -x prenatal1,mmarried,fbaby,mage,medu --derive fold=row()>2321";
    assert_exact("cattaneo2.dta", flags, [-222.323957, 22.551099]);
    assert_exact("cattaneo2.dta", &format!("{flags} --model ate"), [-231.810390, 23.482049]);
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_401k_figures_are_exact() {
    for (model, published) in [
        ("-d e401", [5210.204983, 1087.561015]),
        ("-d e401 --model ate", [2633.680392, 2771.161904]),
        ("-d p401 -z e401 --model pliv", [7515.858485, 1567.248041]),
        ("-d p401 -z e401 --model late", [3829.545322, 4028.865588]),
    ] {
        assert_exact(
            "sipp1991.dta",
            &format!("{PENSION},tw {model} --derive fold=row()%3"),
            published,
        );
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_defaults_are_within_a_standard_error_of_doubleml_on_the_401k_table() {
    let near = |model: &str, published| {
        assert_near("pension.csv", &format!("{PENSION} {model}"), published)
    };
    let plr = near("-d e401", [8910.0, 1322.0]);
    near("-d e401 --model ate", [8102.0, 1121.0]);
    near("-d p401 -z e401 --model late", [12_003.0, 1629.0]);
    // One standard error of the estimate is one point of the published 7.0%.
    let robustness = number(&plr["sensitivity"]["robustness_value"]);
    assert!((robustness - 0.07).abs() < 0.01, "{robustness}");
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_defaults_are_within_a_standard_error_of_doubleml_on_the_bonus_experiment() {
    let flags = "--derive weeks=log(inuidur1) -y weeks -d tg --treated 4 --control 0 \
        -x female,black,othrace,dep,q2,q3,q4,q5,q6,agelt35,agegt54,durable,lusd,husd --categorical dep";
    assert_eq!(assert_near("penn_jae.dat", flags, [-0.079, 0.035])["n"], 5099);
    assert_near("penn_jae.dat", &format!("{flags} --model ate"), [-0.077, 0.036]);
}
