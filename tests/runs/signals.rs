//! A stop or a signal at any moment loses nothing, and leaves nothing behind.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::Duration;

use cdml::Store;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::common::Sandbox;
use crate::support::*;

/// As a shell starts it: in a process group of its own, all of which gets the terminal's signals.
fn foreground(sandbox: &Sandbox, arguments: &[&str]) -> Child {
    let mut command = sandbox.command(arguments);
    command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Returns the moment that it holds, where the moment is too short to sleep through.
fn spin_until(child: &mut Child, mut holds: impl FnMut() -> bool) {
    while !holds() && child.try_wait().unwrap().is_none() {
        std::thread::yield_now();
    }
}

fn ending(child: Child) -> (Option<i32>, String) {
    let output = child.wait_with_output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[test]
fn a_stop_while_a_run_is_starting_or_resuming_stops_it() {
    let sandbox = sandbox();
    let store = Store::at(&sandbox.path("home")).unwrap();
    for round in 1..=10 {
        let id = round.to_string();
        for command in [words(ENDLESS, ""), vec!["resume", &id]] {
            let mut starter = foreground(&sandbox, &command);
            let has_begun = || match command[0] {
                "fit" => folder(&sandbox, &id).exists(),
                _ => store.run(&id).unwrap().status().is_live(),
            };
            spin_until(&mut starter, has_begun);
            std::thread::sleep(Duration::from_micros(100) * (round - 1));
            store.run(&id).unwrap().stop().unwrap();
            assert_eq!(listed(&sandbox, &id)["state"], "stopped");
            let (code, told) = ending(starter);
            assert!(code == Some(1) && told.contains(&format!("run {id} was stopped")), "{told}");
        }
    }
}

#[test]
fn a_stop_while_sbatch_is_at_work_cancels_its_jobs() {
    let sandbox = sandbox();
    let path = mock_slurm(
        &sandbox,
        r#"case ${0##*/} in
  sbatch) touch called; until [ -e cancelled ]; do sleep 0.01; done
    echo '0 PENDING Priority' >jobs; echo 41;;
  squeue) cat jobs;;
  scancel) echo '0 CANCELLED None' >jobs; touch cancelled;;
esac"#,
    );
    let mut fit = sandbox.command(&words(QUICK, "--slurm --detach"));
    let mut fit = fit.env("PATH", &path).stdout(Stdio::null()).spawn().unwrap();
    wait_until("sbatch", || sandbox.path("called").exists());
    let stopped = sandbox.command(&["stop", "1"]).env("PATH", &path).output().unwrap();
    assert!(String::from_utf8_lossy(&stopped.stderr).contains("is stopped"), "{stopped:?}");
    assert!(fit.wait().unwrap().success());
    assert!(fs::read_to_string(sandbox.path("jobs")).unwrap().contains("CANCELLED"));
}

#[test]
fn ctrl_c_while_the_worker_is_starting_stops_the_run() {
    let sandbox = sandbox();
    for round in 1..=12 {
        let id = round.to_string();
        let mut fit = foreground(&sandbox, &words(ENDLESS, ""));
        spin_until(&mut fit, || folder(&sandbox, &id).join("launches/1/0.out").exists());
        std::thread::sleep(Duration::from_micros(200) * round);
        kill_process_group(Pid::from_child(&fit), Signal::INT).unwrap();
        let (code, told) = ending(fit);
        assert!(code == Some(130) && told.contains(&format!("Run {id} is stopped")), "{told}");
        assert_eq!(listed(&sandbox, &id)["state"], "stopped");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn an_interrupted_export_leaves_no_file() {
    let sandbox = sandbox();
    sandbox.run(&words("fit sample:401k --learner linear --folds 2 --repeats 20", ""));
    fs::create_dir(sandbox.path("out")).unwrap();
    for signal in [Signal::TERM, Signal::KILL] {
        let mut export = foreground(&sandbox, &words("export 1 --format predictions -o out/p", ""));
        let open = format!("/proc/{}/fd", export.id());
        let has_rows = |file: fs::DirEntry| {
            fs::read_link(file.path()).is_ok_and(|path| path.starts_with(sandbox.path("out")))
                && fs::metadata(file.path()).is_ok_and(|file| file.len() > 0)
        };
        spin_until(&mut export, || {
            fs::read_dir(&open).is_ok_and(|all| all.flatten().any(has_rows))
        });
        kill_process(Pid::from_child(&export), signal).unwrap();
        assert_eq!((ending(export).0, count(&sandbox.path("out"))), (None, 0), "{signal:?}");
    }
}

#[test]
fn a_hang_up_while_rows_are_copied_leaves_no_draft() {
    for round in 0..10 {
        let sandbox = Sandbox::new();
        let mut fit = foreground(&sandbox, &words("fit sample:401k --learner linear", ""));
        spin_until(&mut fit, || sandbox.path("home/snapshots").exists());
        std::thread::sleep(Duration::from_micros(100) * round);
        kill_process(Pid::from_child(&fit), Signal::HUP).ok();
        ending(fit);
        let runs = sandbox.json(&["runs"]).as_array().unwrap().len();
        let holds_rows = |(path, bytes): &(std::path::PathBuf, Vec<u8>)| {
            !path.starts_with(folder(&sandbox, "1")) && !bytes.is_empty()
        };
        // A worker that did start must be out of the way.
        wait_until("the worker's end", || listed(&sandbox, "1")["state"] != "running");
        let left = contents(&sandbox.path("home/runs")).into_iter().filter(holds_rows).count();
        assert!(left == 0 && count(&sandbox.path("home/snapshots")) <= runs);
    }
}

#[test]
fn what_a_killed_command_left_in_the_store_goes_with_the_next_command() {
    let sandbox = sandbox();
    for (id, leftover) in [("1", ".draft-killed"), ("2", ".removed-2")] {
        sandbox.run(&words(QUICK, ""));
        fs::rename(folder(&sandbox, id), folder(&sandbox, leftover)).unwrap();
        sandbox.run(&["runs"]);
        assert!(contents(&sandbox.path("home")).is_empty());
        fs::create_dir(folder(&sandbox, &format!(".removed-{id}"))).ok();
    }
}

#[test]
fn a_run_that_takes_a_deleted_runs_id_is_not_taken_for_it() {
    let sandbox = sandbox();
    let fit = foreground(&sandbox, &words(ENDLESS, ""));
    wait_until("training", || folder(&sandbox, "1").join("logs/1").exists());
    let processes = [Pid::from_child(&fit), worker(&sandbox, "1")];
    let signal = |signal| processes.map(|process| kill_process(process, signal).unwrap());
    signal(Signal::STOP);
    fs::remove_dir_all(sandbox.path("home")).unwrap();
    assert_eq!(sandbox.json(&words(QUICK, ""))["run"], "1");
    let theirs = contents(&folder(&sandbox, "1"));
    signal(Signal::CONT);

    let output = fit.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b""[..]));
    assert!(String::from_utf8_lossy(&output.stderr).contains("run 1 has been removed"));
    let state = || fs::read_to_string(format!("/proc/{}/stat", processes[1].as_raw_pid()));
    wait_until("the worker's end", || !state().is_ok_and(|state| !state.contains(") Z")));
    assert!(contents(&folder(&sandbox, "1")) == theirs);
}
