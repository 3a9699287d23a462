//! A sweep of 24 fits against the same fits one by one: `cargo bench --bench sweep [-- ROUNDS]`.
//!
//! Processor time counts every process, the detached workers among them.

#[path = "../tests/common/mod.rs"]
mod common;

use std::time::Instant;

use common::Sandbox;
use rustix::process::{WaitOptions, getpid, set_child_subreaper, wait};

const BASE: [&str; 2] = ["fit", "sample:401k"];
/// From the most work in common to the least.
const SWEEPS: [&[&str]; 3] = [
    &["learner=stack,lasso,boost", "folds=2,5", "model=plr,ate", "level=0.9,0.95"],
    &["learner=stack,lasso,boost", "folds=2,3,5,10", "seed=0,1"],
    &["seed=0..23"],
];

fn main() {
    set_child_subreaper(Some(getpid())).unwrap();
    let rounds = std::env::args().find_map(|word| word.parse().ok()).unwrap_or(3);
    for vary in SWEEPS {
        let mut all = Vec::from_iter((0..rounds).map(|_| round(vary)));
        let [wall, processor] = [0, 1].map(|at| {
            all.sort_by(|a, b| (a[0][at] / a[1][at]).total_cmp(&(b[0][at] / b[1][at])));
            let [swept, alone] = all[rounds / 2].map(|own| own[at]);
            format!("{swept:.1} s against {alone:.1} s ({:.2})", swept / alone)
        });
        println!("{}\n  wall: {wall}; processor: {processor}", vary.join(" × "));
    }
}

/// The seconds of the sweep, and of its fits alone.
fn round(vary: &[&str]) -> [[f64; 2]; 2] {
    let sandbox = Sandbox::new();
    sandbox.run(&BASE);
    let flags = vary.iter().flat_map(|&own| ["--vary", own]);
    let command = Vec::from_iter(["sweep", "1"].into_iter().chain(flags));
    let (sweep, swept) = timed(|| sandbox.json(&command));
    let fits = sweep["fits"].as_array().unwrap();
    assert_eq!(fits.len(), 24);
    let ((), alone) = timed(|| {
        for fit in fits {
            let words = fit["command"].as_str().unwrap().split(' ').skip(1);
            let alone = sandbox.json(&Vec::from_iter(words));
            assert_eq!([&alone["theta"], &alone["se"]], [&fit["theta"], &fit["se"]]);
        }
    });
    [swept, alone]
}

/// With its wall time and its processor time.
fn timed<T>(work: impl FnOnce() -> T) -> (T, [f64; 2]) {
    let (before, began) = (seconds_of_children(), Instant::now());
    let (value, wall) = (work(), began.elapsed().as_secs_f64());
    (value, [wall, seconds_of_children() - before])
}

/// Linux counts them in hundredths of a second, once they have been waited for.
fn seconds_of_children() -> f64 {
    while wait(WaitOptions::empty()).is_ok() {}
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
    fields.skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}
