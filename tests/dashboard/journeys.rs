//! Whole analyses, from the first key to the result.

use super::*;

#[test]
fn picking_columns_leads_to_the_estimate_that_the_command_line_gives() {
    let desk = Desk::new();
    let mut terminal = desk.open(&[]);
    terminal.wait_for("401k.csv").send("/401k.csv\r\r").wait_for("Move to the outcome");
    terminal.send("/nettfa\ry/e401k\rd").wait_for("offers: exclude p401k");
    assert!(desk.states().is_empty());
    terminal.send("/p401k\r ").wait_for("Ready: 9,275 rows, 6 features");
    terminal.send("2").wait_for("cdml fit 401k.csv -y nettfa -d e401k --exclude p401k");
    terminal.send("r").wait_for("e export").wait_for("raises nettfa by about");
    let theta = figure(&terminal, "θ̂ =");
    assert!((7.5..9.5).contains(&theta), "{theta}");
    let scripted =
        desk.0.json(&["fit", "401k.csv", "-y", "nettfa", "-d", "e401k", "--exclude", "p401k"]);
    assert!((scripted["theta"].as_f64().unwrap() - theta).abs() < 0.006, "{scripted}");

    terminal.send("4\r7\r").wait_for("What if γ = 7").wait_for("at γ = 0:");
    let scripted = desk.0.json(&["gamma", "2", "7"]);
    let shown = figure(&terminal, "networks θ̂ =");
    assert!((scripted["networks"]["theta"].as_f64().unwrap() - shown).abs() < 0.006, "{scripted}");
    terminal.send("a").wait_for("γ 7 fixed").wait_for("which the interval ignores");
    terminal.send("5").wait_for("Overlap").send("7").wait_for("Robustness value");
    assert!(terminal.send("q").wait_for_exit().success());
    assert!(terminal.text().contains("cdml attach 3"), "{}", terminal.text());
}

#[test]
fn runs_are_compared_renamed_exported_and_deleted() {
    let desk = Desk::new();
    let mut terminal = desk.open(&["sample:401k", "--learner", "linear"]);
    terminal.wait_for("Ready").send("\r").wait_for("e export");
    terminal.send("7binc\r").wait_for("● inc");
    terminal.send("2/model\rate\rr").wait_for("ate by linear").wait_for("e export");
    terminal.send("6").wait_for("2 runs").send("naverage\r").wait_for("average  ");
    terminal.send("  ").wait_for("Compared").wait_for("model ate");

    desk.0.write("table.tex", "mine");
    terminal
        .send("elatex\r\x15table.tex\r")
        .wait_for("already exists")
        .send("n")
        .wait_for("e export");
    assert_eq!(std::fs::read_to_string(desk.0.path("table.tex")).unwrap(), "mine");
    terminal
        .send("elatex\r\x15table.tex\r")
        .wait_for("already exists")
        .send("y")
        .wait_for("Wrote table.tex");
    let table = std::fs::read_to_string(desk.0.path("table.tex")).unwrap();
    assert_eq!(table, desk.0.run(&["export", "2", "1", "--format", "latex"]));

    assert!(desk.0.run(&["export", "1", "--format", "spec"]).contains(r#"benchmark = ["inc"]"#));

    terminal.send("g  d").wait_for("Delete runs 1, 2").send("y").wait_for("No runs yet");
    assert!(desk.states().is_empty());
}

#[test]
fn an_export_never_replaces_the_table() {
    let desk = Desk::new();
    let table = || std::fs::read(desk.0.path("401k.csv")).unwrap();
    let before = table();
    let mut terminal =
        desk.open(&["401k.csv", "-y", "nettfa", "-d", "e401k", "-x", "inc", "--learner", "linear"]);
    terminal.wait_for("Ready").send("\r").wait_for("e export");
    terminal.send("ecsv\r\x15./401k.csv\r").wait_for("is the table itself");
    terminal.send("y\rq").wait_for_exit();
    assert!(table() == before);
}

#[test]
fn a_fit_is_paused_stopped_and_resumed_and_goes_on_after_leaving() {
    let desk = Desk::new();
    let mut terminal = desk.open(&ENDLESS);
    start_endless(&mut terminal);
    for (key, sign, state) in [
        ("p", "Paused.", "paused"),
        ("r", "p pause", "running"),
        ("s", "Stopped,", "stopped"),
        ("r", "p pause", "running"),
    ] {
        terminal.send(key).wait_for(sign);
        assert_eq!(desk.states(), [state]);
    }
    terminal.send("q").wait_for_exit();
    assert_eq!(desk.states(), ["running"]);
    desk.open(&["attach"]).wait_for("provisional").wait_for("◆");
}

#[test]
fn a_study_is_started_and_its_histograms_are_drawn() {
    let desk = Desk::new();
    let mut terminal = desk.open(&[]);
    terminal.wait_for("Open a table").send("/simulate\r\r").wait_for("cdml simulate regimes");
    terminal.send("/trials\r6\r/learner\rlinear\r").wait_for("--trials 6 --learner linear");
    terminal.send("r").wait_for("6 of 6 trials").wait_for("DML · θ̂ − θ").wait_for("█");
}

#[test]
fn a_table_from_a_pipe_is_fitted_with_keys_from_the_terminal() {
    let desk = Desk::new();
    let script = "cat 401k.csv | \"$0\" - -y nettfa -d e401k -x age,inc --learner linear";
    let mut terminal =
        Terminal::spawn(&desk.program("sh", &["-c", script, common::BINARY]), 100, 30);
    terminal.wait_for("Ready: 9,275 rows, 2 features").send("\r").wait_for("e export");
}

#[test]
fn a_file_that_changed_while_it_was_open_is_fitted_as_it_now_is() {
    let desk = Desk::new();
    let mut terminal =
        desk.open(&["401k.csv", "-y", "nettfa", "-d", "e401k", "-x", "inc", "--learner", "linear"]);
    terminal.wait_for("Ready: 9,275 rows");
    let table = std::fs::read_to_string(desk.0.path("401k.csv")).unwrap();
    desk.0.write("401k.csv", table.split_inclusive('\n').take(3001).collect::<String>());
    terminal.send("\r").wait_for("e export").wait_for("3,000 rows");
}

#[test]
fn nine_named_confounders_are_chosen_and_fitted_in_seventy_keys() {
    let desk = Desk::new();
    let confounders = "age inc fsize educ db marr twoearn pira hown";
    let mut table = format!("nifa,net_tfa,tw,e401,p401,{}\n", confounders.replace(' ', ","));
    for row in 0..300_u32 {
        let cell = |column: u32| match (f64::from(row * row + 977 * column * row).sin(), column) {
            (noise, 3 | 4) => u8::from(noise > 0.0).to_string(),
            (noise, _) => format!("{noise:.3}"),
        };
        table += &((0..14).map(cell).collect::<Vec<_>>().join(",") + "\n");
    }
    desk.0.write("pension.csv", table);
    let mut terminal = desk.open(&["pension.csv", "--learner", "linear"]);
    let keys = format!("/net_tfa\ry/e401\rd/{confounders}\rx\r");
    assert!(keys.len() <= 70);
    terminal.wait_for("Move to the outcome").send(&keys).wait_for("e export");
    let spec = desk.0.json(&["runs"])[0]["spec"]["data"].take();
    assert_eq!(spec["features"][0], confounders.replace(' ', ","));
    assert_eq!([&spec["outcome"], &spec["treatment"]], ["net_tfa", "e401"]);
    terminal.send("1").wait_for("Ready").send("g").wait_for("has nothing to change");
}

#[test]
fn an_endless_fit_is_finished_now() {
    let desk = Desk::new();
    let mut terminal = desk.open(&ENDLESS);
    start_endless(&mut terminal);
    terminal
        .wait_for("f finish now")
        .send("f")
        .wait_for("Finish run 1 now?")
        .send("y")
        .wait_for("It was finished early");
    terminal.send("5G").wait_for("finished early on request");
    let result = desk.0.json(&["attach", "1"]);
    assert!((5.0..12.0).contains(&result["theta"].as_f64().unwrap()), "{result}");
}

#[test]
fn a_spec_is_opened_named_and_run_and_its_simulated_table_is_written() {
    let desk = Desk::new();
    desk.0.write("study.toml", "method.learner = 'linear'\nstudy = { trials = 2, rows = 60 }");
    desk.0.write("other.toml", "[package]");
    let mut terminal = desk.open(&[]);
    terminal.wait_for("study.toml");
    assert!(!terminal.text().contains("other.toml"));
    terminal.send("/study.toml\r\r").wait_for("--trials 2 --rows 60").send("w\r").wait_for("Wrote");
    desk.0.run(&["simulate", "--spec", "study.toml", "--write", "same.csv"]);
    let [shown, scripted] =
        ["simulated.csv", "same.csv"].map(|name| std::fs::read(desk.0.path(name)).unwrap());
    assert!(shown == scripted);
    terminal
        .send("w\r")
        .wait_for("already exists")
        .send("\x1b")
        .wait_for("r run")
        .send("W")
        .wait_for("‹");
    if terminal.text().contains("‹ Slurm") {
        terminal.send("\x1b[D");
    }
    terminal.send("\t1\ttiny\r").wait_for("2 of 2 trials");
    assert_eq!(desk.0.json(&["runs"])[0]["name"], "tiny");
}

#[test]
fn a_sweep_that_is_killed_on_screen_resumes_to_the_commands_figures() {
    let desk = Desk::new();
    desk.0.run(&["fit", "sample:401k", "--learner", "linear", "--where", "age < 28"]);
    let mut terminal = desk.open(&["attach", "1"]);
    terminal.wait_for("Answer").send("Slearner=stack\tseed=1..12").wait_for("12 fits of run 1");
    terminal.send("\r").wait_for("▲");
    let note = std::fs::read(desk.0.path("home/runs/2/launches/1/0.json")).unwrap();
    let worker = serde_json::from_slice::<serde_json::Value>(&note).unwrap()["pid"].as_i64();
    let worker = rustix::process::Pid::from_raw(worker.unwrap() as i32).unwrap();
    rustix::process::kill_process(worker, rustix::process::Signal::KILL).unwrap();
    terminal.wait_for("Its worker died").send("r").wait_for("12 of 12 fits").wait_for("e export");
    let scripted = desk.0.json(&["sweep", "1", "--vary", "learner=stack", "--vary", "seed=1..12"]);
    assert_eq!(desk.0.json(&["attach", "2"])["fits"], scripted["fits"]);
    assert!((scripted["theta"].as_f64().unwrap() - figure(&terminal, "▲")).abs() < 0.006);
}
