//! The manners of a Unix program: pipes, help, completions and man pages.

use std::fs::{self, File};
use std::process::Command;

use crate::fits::*;

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = sandbox();
    for command in [
        QUICK,
        "attach --json",
        "attach --predictions -",
        "runs",
        "export 1",
        "completions zsh",
        "--help",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut program = sandbox.command(&words(command, ""));
        let status = program.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert!(status.success(), "{command}: {status}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn output_that_is_lost_is_an_error() {
    let output = sandbox()
        .command(&words(QUICK, ""))
        .stdout(File::create("/dev/full").unwrap())
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("No space left"));
}

#[test]
fn control_characters_in_names_never_reach_the_terminal() {
    let sandbox = sandbox();
    let outcome = "net\u{1b}]0;title\u{7}";
    sandbox.write("t\u{1b}[2J.csv", table(400).replace("nettfa", outcome));
    let fit = |outcome| {
        ["fit", "t\u{1b}[2J.csv", "-y", outcome, "-d", "e401k", "-x", "age", "--learner", "linear"]
    };
    for arguments in [&fit(outcome)[..], &fit("net ]0;title"), &["runs"], &["export", "1"]] {
        let output = sandbox.output(arguments);
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            text.contains("net") && !text.contains(|c: char| c.is_control() && c != '\n'),
            "{text:?}"
        );
    }
}

#[test]
fn a_misspelt_command_and_a_missing_terminal_get_the_command_to_run() {
    let sandbox = sandbox();
    assert!(sandbox.refusal(&["rnus"]).contains("`cdml runs`"));
    assert!(sandbox.refusal(&["list"]).contains("`cdml runs`"));
    assert!(
        sandbox
            .refusal(&["t.csv", "-y", "nettfa"])
            .contains("cdml fit t.csv -y nettfa -d TREATMENT")
    );
}

#[test]
fn bash_completes_commands_and_values_and_each_command_has_a_man_page() {
    let sandbox = sandbox();
    let script = sandbox.run(&["completions", "bash"]);
    sandbox.write(
        "cdml.bash",
        script
            + "\nCOMP_WORDS=(cdml fit --learner l); COMP_CWORD=3\n\
        _cdml cdml l --learner; echo \"${COMPREPLY[@]}\"",
    );
    let offered = Command::new("bash").arg(sandbox.path("cdml.bash")).output().unwrap().stdout;
    assert_eq!(String::from_utf8(offered).unwrap(), "linear lasso\n");

    sandbox.run(&["manual", "man1"]);
    let page = |name: &str| fs::read_to_string(sandbox.path("man1").join(name));
    assert!(page("cdml.1").unwrap().contains("CDML_HOME"));
    assert!(page("cdml-fit.1").unwrap().contains("\\-\\-fold\\-column"));
    assert!(page("cdml-worker.1").is_err());
}
