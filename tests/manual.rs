//! Runs the manual's commands, and follows its links.

mod common;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use common::{BINARY, Sandbox, repository};

fn pages() -> Vec<(PathBuf, String)> {
    let docs = repository("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths
        .chain([repository("README.md")])
        .map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
        .collect()
}

fn script(page: &str) -> String {
    page.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap()).collect()
}

#[test]
fn each_pages_commands_succeed_in_order_in_a_fresh_folder() {
    let path = format!(
        "{}:{}",
        Path::new(BINARY).parent().unwrap().display(),
        std::env::var("PATH").unwrap()
    );
    let mut scripts = 0;
    for (page, text) in pages() {
        let script = script(&text);
        let sandbox = Sandbox::new();
        std::fs::create_dir(sandbox.path("sample_data")).unwrap();
        for file in ["sample_data/401k.csv", "sample_data/401k.toml"] {
            std::fs::copy(repository(file), sandbox.path(file)).unwrap();
        }
        let mut shell = Command::new("sh");
        shell.args(["-exc", &script]).current_dir(sandbox.path("")).stdin(Stdio::null());
        let output =
            shell.env("PATH", &path).env("CDML_HOME", sandbox.path("home")).output().unwrap();
        assert!(
            output.status.success(),
            "{}:\n{}",
            page.display(),
            String::from_utf8_lossy(&output.stderr)
        );
        scripts += usize::from(!script.is_empty());
    }
    assert!(scripts >= 5);
}

#[test]
fn every_link_between_pages_leads_to_a_file() {
    for (page, text) in pages() {
        let targets = text.split("](").skip(1).map(|rest| rest.split([')', '#']).next().unwrap());
        for target in targets.filter(|target| !target.starts_with("http")) {
            assert!(page.parent().unwrap().join(target).exists(), "{}: {target}", page.display());
        }
    }
}

#[test]
fn no_script_opens_the_dashboard_when_it_is_pasted_into_a_terminal() {
    for (page, text) in pages() {
        for line in script(&text).lines().filter(|line| line.contains("cdml attach")) {
            let is_plain = ["--plain", "--json", "--predictions"].iter().any(|f| line.contains(f));
            assert!(is_plain, "{}: {line}", page.display());
        }
    }
}
