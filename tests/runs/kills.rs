//! A run that is killed or stopped at any moment resumes to the uninterrupted result.

use std::fs::{self, DirEntry};
use std::io;
use std::time::{Duration, Instant};

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::support::*;

const STUDY: &str = "simulate curved --trials 12 --rows 200 --folds 2 --learner net";

/// Interrupts runs of the command until `wanted` kills have hit one in mid-course. Every other run
/// is also stopped, and a run may be hit several times.
fn survives(command: &str, wanted: usize, seed: u64) {
    let sandbox = sandbox();
    let began = Instant::now();
    let uninterrupted = numbers(sandbox.json(&words(command, "")));
    let mut length = began.elapsed();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut hits = 0;
    while hits < wanted {
        let (id, hits_before) = (detach(&sandbox, command, ""), hits);
        for _ in 0..random.random_range(1..=2) {
            std::thread::sleep(length.mul_f64(random.random()));
            hits += usize::from(kill(&sandbox, &id) == "interrupted");
            sandbox.run(&["resume", &id, "--detach"]);
        }
        if random.random() {
            sandbox.run(&["stop", &id]);
        }
        assert_eq!(numbers(sandbox.json(&["resume", &id, "--threads", "3"])), uninterrupted);
        if hits == hits_before {
            // The machine has become faster than it was for the first run.
            length = length.mul_f64(0.8);
        }
    }
}

#[test]
fn a_killed_fit_resumes_to_the_uninterrupted_result() {
    survives(FULL, 3, 1);
}

#[test]
fn a_killed_study_resumes_to_the_uninterrupted_result() {
    survives(STUDY, 2, 2);
}

#[test]
#[ignore = "needs a minute"]
fn fifty_kills_all_end_in_the_uninterrupted_result() {
    survives(FULL, 30, 3);
    survives("fit t.csv -y nettfa -d p401k -z e401k --model late --repeats 2 --folds 3", 5, 4);
    survives("fit t.csv -y nettfa -d e401k --exclude p401k --preset paper", 5, 5);
    survives(STUDY, 10, 6);
}

#[test]
#[ignore = "needs half a minute"]
fn networks_killed_in_mid_course_go_on_from_their_last_checkpoint() {
    let sandbox = sandbox();
    let long = ENDLESS.replace("10000000", "20000") + " --gamma 0 --folds 2";
    let id = detach(&sandbox, &long, "");
    wait_until("training", || listed(&sandbox, &id)["progress"].as_f64() > Some(0.0));
    // Time in a pause counts toward the next checkpoint, and costs no processor.
    sandbox.run(&["pause", &id]);
    std::thread::sleep(Duration::from_secs(30));
    sandbox.run(&["resume", &id, "--detach"]);
    let checkpoints = folder(&sandbox, &id).join("checkpoints");
    let is_midway =
        |file: io::Result<DirEntry>| file.unwrap().path().to_string_lossy().ends_with(".midway");
    wait_until("a checkpoint", || fs::read_dir(&checkpoints).unwrap().any(is_midway));
    assert_eq!(kill(&sandbox, &id), "interrupted");
    assert_eq!(numbers(sandbox.json(&["resume", &id])), numbers(sandbox.json(&words(&long, ""))));
}

#[test]
fn files_cut_by_a_power_failure_cost_only_time() {
    let sandbox = sandbox();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(7);
    for command in [FULL, STUDY] {
        let whole = sandbox.json(&words(command, ""));
        let id = whole["run"].as_str().unwrap();
        let run = folder(&sandbox, id);
        let checkpoints = contents(&run.join("checkpoints")).into_iter().step_by(2);
        let result = (run.join("result.json"), fs::read(run.join("result.json")).unwrap());
        for (path, bytes) in checkpoints.chain(contents(&run.join("logs"))).chain([result]) {
            fs::write(path, &bytes[..random.random_range(0..bytes.len())]).unwrap();
        }
        assert_eq!(listed(&sandbox, id)["state"], "interrupted");
        assert_eq!(sandbox.json(&["resume", id]), whole);
    }
}
