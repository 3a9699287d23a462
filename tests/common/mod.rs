//! Runs the real binary in a folder of its own.

// Each test program uses its own part of this module.
#![allow(dead_code)]

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

pub const BINARY: &str = env!("CARGO_BIN_EXE_cdml");

/// A file of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A file of the reference data that lies beside the repository. Tests that use it are ignored
/// by default.
pub fn shared(path: &str) -> PathBuf {
    repository("../shared").join(path)
}

/// A temporary working folder, with its own `CDML_HOME` inside.
pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command.args(arguments).current_dir(self.0.path()).env("CDML_HOME", self.path("home"));
        command
    }

    pub fn output(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// Standard output of a command that must succeed.
    pub fn run(&self, arguments: &[&str]) -> String {
        let output = self.output(arguments);
        assert!(
            output.status.success(),
            "{arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[arguments, &["--json"]].concat())).unwrap()
    }

    /// The text of the file, here named `converted`, that LibreOffice makes of another.
    pub fn converted(&self, file: &str, filter: &str, converted: &str) -> String {
        let profile = format!("-env:UserInstallation=file://{}", self.path("office").display());
        let mut command = Command::new("soffice");
        command.args([&profile, "--headless", "--convert-to", filter, file]);
        let output = command.current_dir(self.0.path()).output().unwrap();
        let text = std::fs::read(self.path(converted)).unwrap_or_else(|_| panic!("{output:?}"));
        String::from_utf8_lossy(&text).into()
    }

    /// Standard error of a command that must be refused as bad input.
    pub fn refusal(&self, arguments: &[&str]) -> String {
        let output = self.output(arguments);
        let message = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(output.status.code(), Some(2), "{arguments:?}: {message}");
        message
    }
}
