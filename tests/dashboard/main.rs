//! The real binary in an emulated terminal, used as a person would use it.

#[path = "../common/mod.rs"]
mod common;
mod journeys;
mod manners;
mod ssh;
mod tables;
#[path = "../common/terminal.rs"]
mod terminal;

use std::process::Command;

use common::Sandbox;
use terminal::Terminal;

/// A fit whose networks train until they are stopped.
const ENDLESS: [&str; 9] = [
    "sample:401k",
    "--learner",
    "net",
    "--epochs",
    "10000000",
    "--patience",
    "10000000",
    "--folds",
    "2",
];

/// A sandbox with no user's themes in reach, whose runs end with the test.
struct Desk(Sandbox);

impl Desk {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        sandbox
            .write("401k.csv", std::fs::read(common::repository("sample_data/401k.csv")).unwrap());
        Self(sandbox)
    }

    /// Any program, in the sandbox's folder and with its runs.
    fn program(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(self.0.path("")).env("CDML_HOME", self.0.path("home"));
        command.env("HOME", self.0.path("")).env_remove("XDG_CONFIG_HOME");
        command
    }

    fn open(&self, arguments: &[&str]) -> Terminal {
        Terminal::spawn(&self.program(common::BINARY, arguments), 100, 30)
    }

    /// Newest first.
    fn states(&self) -> Vec<String> {
        let runs = self.0.json(&["runs"]);
        runs.as_array().unwrap().iter().map(|run| run["state"].as_str().unwrap().into()).collect()
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        let runs: serde_json::Value =
            serde_json::from_slice(&self.0.output(&["runs", "--json"]).stdout).unwrap_or_default();
        for run in runs.as_array().into_iter().flatten() {
            self.0.output(&["remove", run["run"].to_string().trim_matches('"')]);
        }
    }
}

/// The first number after the label.
fn figure(terminal: &Terminal, label: &str) -> f64 {
    let screen = terminal.text();
    let (_, rest) =
        screen.split_once(label).unwrap_or_else(|| panic!("no {label:?} in:\n{screen}"));
    let word = rest.split_whitespace().next().unwrap().replace(',', "");
    word.parse().unwrap_or_else(|_| panic!("no number after {label:?} in:\n{screen}"))
}

/// Starts the endless fit, and waits until its curves are on the screen.
fn start_endless(terminal: &mut Terminal) {
    terminal.wait_for("Ready").send("\r").wait_for("provisional").wait_for("◆");
}
