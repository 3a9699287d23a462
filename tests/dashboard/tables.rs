//! Tables and figures for a paper, made in a terminal.

use super::*;

const QUICK: [&str; 3] = ["sample:401k", "--learner", "linear"];

#[test]
#[ignore = "needs ../shared/data and LibreOffice"]
fn five_fits_become_a_robustness_table_that_libreoffice_opens() {
    let desk = Desk::new();
    desk.0.write("pension.csv", std::fs::read(common::shared("data/pension.csv")).unwrap());
    let start = "pension.csv -y net_tfa -d e401 -x age,inc --learner linear --leftover ignore";
    let mut terminal = desk.open(&Vec::from_iter(start.split(' ')));
    terminal.resize(80, 24).wait_for("Ready").send("\r").wait_for("e export");
    let changes = [
        ("features", "\x15age,inc,educ,fsize,marr"),
        ("features", "\x15age,inc,educ,fsize,marr,twoearn,db,pira,hown"),
        ("learner", "lasso"),
        ("model", "ate"),
    ];
    for ((setting, value), run) in changes.into_iter().zip(2..) {
        terminal.send(&format!("2/{setting}\r{value}\rr"));
        terminal.wait_until("the fit", |_| desk.states() == vec!["done"; run]).wait_for("e export");
    }
    // The list has the newest first, and a mark moves down it.
    terminal.send("6").wait_for("5 runs").send("G k kk kk kk ").wait_for("5 marked");
    terminal.send("eword\r").wait_for("run-1-2-3-4-5.docx");
    terminal.send("\x15robust.docx\tEligibility & wealth\tnet_tfa=Net assets; e401=Eligible");
    terminal.send("\t\t0\t0.05,0.01\traw gap").wait_for("$ cdml export 1 2 3 4 5 -o robust.docx");
    terminal.send("\r").wait_for("Wrote robust.docx");

    let text = desk.0.converted("robust.docx", "txt:Text (encoded):UTF8", "robust.txt");
    let text = text.replace(',', "").split_whitespace().collect::<Vec<_>>().join(" ");
    let fits = ["1", "2", "3", "4", "5"].map(|run| desk.0.json(&["attach", run]));
    let row = |key: &str, show: fn(f64) -> String| {
        fits.each_ref().map(|fit| show(fit[key].as_f64().unwrap())).join(" ")
    };
    let stars = |fit: &serde_json::Value| {
        let under = [0.05, 0.01].iter().filter(|&&p| fit["p_value"].as_f64().unwrap() < p).count();
        format!("{:.0}{}", fit["theta"].as_f64().unwrap(), "*".repeat(under))
    };
    let estimates = fits.each_ref().map(stars).join(" ");
    for part in [
        "Table 1. Eligibility & wealth (1) (2) (3) (4) (5) Outcome Net assets",
        &format!("Eligible {estimates} {}", row("se", |se| format!("({se:.0})"))),
        "Model PLR PLR PLR PLR ATE Learner linear linear linear lasso lasso",
        "Controls 2 5 9 9 9 age inc Yes Yes Yes Yes Yes",
        "No Yes Yes Yes Yes",
        "No No Yes Yes Yes",
        "Outcome mean 18052 18052 18052 18052 18052 Observations 9915",
        "p < 0.05 (one) and p < 0.01 (two)",
    ] {
        assert!(text.contains(part), "no {part} in {text}");
    }
    assert!(!text.contains("Raw gap"));
}

#[test]
fn the_form_stays_open_on_a_bad_label_and_asks_before_it_replaces_figures() {
    let desk = Desk::new();
    let mut terminal = desk.open(&QUICK);
    terminal.wait_for("Ready").send("\r").wait_for("e export");
    terminal.send("esvg\r\t\tnetfa=Wealth\r").wait_for("the nearest is");
    assert!(!desk.0.path("run-1-figures").exists());
    terminal.send("\x15nettfa=Wealth\r").wait_for("Wrote run-1-figures");
    let drawn = std::fs::read_to_string(desk.0.path("run-1-figures/sensitivity.svg")).unwrap();
    assert!(drawn.contains("% of Wealth"));
    terminal.send("esvg\r").wait_for("nettfa=Wealth").send("\r").wait_for("Replace them?");
}

#[test]
fn a_binary_file_is_never_written_to_a_terminal() {
    let desk = Desk::new();
    desk.0.json(&[&["fit"], &QUICK[..]].concat());
    for flags in ["--format docx", "--format excel -o /dev/tty"] {
        let arguments = ["export", "1"].into_iter().chain(flags.split(' '));
        let mut terminal = desk.open(&Vec::from_iter(arguments));
        assert_eq!(terminal.wait_for_exit().exit_code(), 2);
        assert!(terminal.text().starts_with("error: the format"), "{}", terminal.text());
    }
    assert!(desk.0.output(&["export", "1", "--format", "word"]).stdout.starts_with(b"PK"));
}
