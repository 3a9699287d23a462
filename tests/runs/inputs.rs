//! `--force` never costs users the files that they gave.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

use crate::support::*;

#[track_caller]
fn assert_spares(command: &mut Command) {
    let output = command.arg("--force").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && message.contains("the table itself"), "{message}");
}

#[test]
fn a_table_is_spared_under_every_name() {
    let sandbox = sandbox();
    fs::hard_link(sandbox.path("t.csv"), sandbox.path("hard.csv")).unwrap();
    symlink("t.csv", sandbox.path("soft.csv")).unwrap();
    let study = "simulate t.csv -y nettfa -d e401k --exclude p401k";
    for name in ["./t.csv", "hard.csv", "soft.csv"] {
        for (command, flag) in [(QUICK, "--predictions"), (study, "--write")] {
            for input in ["t.csv", "-", "/dev/stdin"] {
                let command = format!("{} {flag} {name}", command.replace("t.csv", input));
                let redirected = File::open(sandbox.path("t.csv")).unwrap();
                assert_spares(sandbox.command(&words(&command, "")).stdin(redirected));
            }
        }
    }
    assert_eq!(fs::read_to_string(sandbox.path("t.csv")).unwrap(), table(400));
    assert!(!sandbox.path("home").exists(), "the refusal comes before the fit");
}

#[test]
fn a_runs_table_is_spared_however_it_was_read_and_wherever_it_went() {
    let sandbox = sandbox();
    let (path, piped) = (sandbox.path("t.csv"), QUICK.replace("t.csv", "-"));
    let fit = |input: Stdio| sandbox.command(&words(&piped, "")).stdin(input).output().unwrap();
    assert!(fit(File::open(&path).unwrap().into()).status.success());
    let mut cat = Command::new("cat").arg(&path).stdout(Stdio::piped()).spawn().unwrap();
    assert!(fit(cat.stdout.take().unwrap().into()).status.success());
    cat.wait().unwrap();
    sandbox.run(&words(QUICK, ""));

    fs::rename(&path, sandbox.path("moved.csv")).unwrap();
    for id in ["1", "2", "3"] {
        for command in ["export ID -o", "attach ID --predictions", "resume ID --predictions"] {
            assert_spares(&mut sandbox.command(&words(&command.replace("ID", id), "moved.csv")));
        }
    }
    assert_eq!(fs::read_to_string(sandbox.path("moved.csv")).unwrap(), table(400));
    sandbox.write("t.csv", table(500));
    assert_spares(&mut sandbox.command(&["export", "3", "-o", "t.csv"]));
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "needs a file system that takes any bytes in a name")]
fn a_table_whose_name_is_not_utf_8_is_known_again() {
    let sandbox = sandbox();
    let path = sandbox.path("").join(OsStr::from_bytes(b"m\xe9nages.csv"));
    fs::write(&path, table(400)).unwrap();
    let mut fit = sandbox.command(&words(&QUICK.replace("t.csv", ""), ""));
    assert!(fit.arg(&path).output().unwrap().status.success());
    assert_eq!(String::from_utf8_lossy(&sandbox.output(&["resume", "1"]).stderr), "");
    fs::write(&path, table(401)).unwrap();
    assert_spares(sandbox.command(&["export", "1", "-o"]).arg(&path));
    assert_eq!(fs::read_to_string(path).unwrap(), table(401));
}

#[test]
fn the_spec_that_a_command_reads_is_spared() {
    let sandbox = sandbox();
    sandbox.write("s.toml", "[data]\nfile = 't.csv'\noutcome = 'nettfa'\ntreatment = 'e401k'");
    for command in ["fit --predictions", "simulate --write"] {
        assert_spares(&mut sandbox.command(&words(command, "s.toml --spec s.toml")));
    }
}
