//! Work that the machine cannot hold is refused before it begins.

use std::process::Command;

use crate::common::{BINARY, Sandbox};
use crate::support::*;

/// The refusal of a command that has 2 GB.
#[track_caller]
fn refusal(sandbox: &Sandbox, command: &str, more: &str) -> String {
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -d 2000000; exec \"$@\"", "sh", BINARY]).args(words(command, more));
    shell.current_dir(sandbox.path("")).env("CDML_HOME", sandbox.path("home"));
    let output = shell.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.code() == Some(2) && message.contains("of memory"), "{message}");
    message
}

#[test]
fn large_networks_and_long_simulated_tables_are_refused_with_the_flag_to_lower() {
    let sandbox = sandbox();
    for (command, more, flag) in [
        (FULL, "--layers 2048,2048,2048,2048", "--layers"),
        ("fit sample:401k", "--layers 2048 --batch-size 9000 --folds 20", "--batch-size"),
        ("simulate curved", "--layers 2048,2048,2048,2048", "--layers"),
        ("simulate curved", "--rows 50000000", "--rows"),
        ("simulate regimes", "--rows 50000000 --write big.csv", "--rows"),
    ] {
        assert!(refusal(&sandbox, command, more).contains(flag), "{more}");
    }
    assert!(!sandbox.path("home").exists() && !sandbox.path("big.csv").exists());
}

#[test]
fn a_run_from_a_cluster_is_not_resumed_on_a_machine_that_is_too_small() {
    let sandbox = sandbox();
    let path = mock_slurm(&sandbox, "[ ${0##*/} != sbatch ] || echo 41");
    let mut fit = sandbox.command(&words(FULL, "--layers 2048,2048,2048,2048 --slurm --detach"));
    assert!(fit.env("PATH", &path).output().unwrap().status.success());
    assert!(sandbox.command(&["stop", "1"]).env("PATH", &path).output().unwrap().status.success());
    assert!(refusal(&sandbox, "resume 1", "--local").contains("--layers"));
    assert_eq!(listed(&sandbox, "1")["state"], "failed");
}
