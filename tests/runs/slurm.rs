//! Runs on a real Slurm cluster of two one-core nodes, which these tests take in turn.

use std::collections::BTreeSet;
use std::fs;
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};

use crate::common::Sandbox;
use crate::support::*;
use crate::terminal::Terminal;

fn cluster() -> MutexGuard<'static, ()> {
    static CLUSTER: Mutex<()> = Mutex::new(());
    CLUSTER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn slurm(command: &str) -> String {
    let words = words(command, "");
    let output = Command::new(words[0]).args(&words[1..]).output().unwrap();
    assert!(output.status.success(), "{command}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn array(sandbox: &Sandbox, id: &str, launch: usize) -> Value {
    let path = folder(sandbox, id).join(format!("launches/{launch}/launch.json"));
    serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap()["array"].take()
}

/// The distinct values of squeue's fields over an array's elements.
fn fields(array: &Value, format: &str) -> BTreeSet<String> {
    let name = array["name"].as_str().unwrap();
    let listing =
        slurm(&format!("squeue --noheader --array --states=all --name={name} --format={format}"));
    listing.lines().map(String::from).collect()
}

#[test]
fn without_sbatch_cdml_says_so_and_leaves_no_run() {
    let sandbox = sandbox();
    let output =
        sandbox.command(&words(QUICK, "--slurm")).env("PATH", sandbox.path("")).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("sbatch"));
    assert!(!sandbox.path("home").exists());
    assert!(sandbox.refusal(&words(QUICK, "--partition main")).contains("need --slurm"));
}

#[test]
fn an_array_is_followed_on_its_own_cluster_whatever_a_later_shell_exports() {
    let mock = r#"
cluster=${SLURM_CLUSTERS:-home}
for option; do case $option in --clusters=*) cluster=${option#*=};; esac; done
jobs=${0%/*}/$cluster.jobs
case ${0##*/} in
  sbatch) echo '0 PENDING Priority' >>"$jobs"
    if [ $cluster = home ]; then echo 41; else echo "41;$cluster"; fi;;
  squeue) echo "CLUSTER: $cluster"; cat "$jobs" || true;;
  scancel) echo '0 CANCELLED None' >"$jobs";;
esac
"#;
    for (cluster, exported, option, later) in [
        ("far", "far", "", ""),
        ("far", "", "--sbatch=--clusters=far", ""),
        ("home", "", "", "far"),
    ] {
        let sandbox = sandbox();
        let path = mock_slurm(&sandbox, mock);
        let run = |command: &str, exported: &str| {
            let mut command = sandbox.command(&words(command, ""));
            let output =
                command.env("PATH", &path).env("SLURM_CLUSTERS", exported).output().unwrap();
            assert!(output.status.success(), "{output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        let jobs = || fs::read_to_string(sandbox.path(&format!("{cluster}.jobs"))).unwrap();
        run(&format!("{QUICK} --slurm --detach {option}"), exported);
        assert!(run("runs", later).contains("queued"));
        run("resume 1 --detach", later);
        assert_eq!(
            (jobs().lines().count(), count(&folder(&sandbox, "1").join("launches"))),
            (1, 1)
        );
        run("stop 1", later);
        assert!(jobs().contains("CANCELLED"));
    }
}

#[test]
#[ignore = "needs Slurm"]
fn a_fit_and_a_study_give_their_local_results_on_both_nodes() {
    let (_turn, sandbox) = (cluster(), sandbox());
    for command in [FULL, "simulate curved --trials 60 --rows 100 --folds 2 --learner net"] {
        let local = numbers(sandbox.json(&words(command, "")));
        let options = "--slurm --partition main --account lab --time 7 --mem 1M --jobs 2 --sbatch=--comment=hi";
        let remote = sandbox.json(&words(command, options));
        let array = array(&sandbox, remote["run"].as_str().unwrap(), 1);
        assert_eq!(numbers(remote), local);
        assert_eq!(fields(&array, "%K").len(), 2);
        assert_eq!(fields(&array, "%N").len(), 2);
        assert_eq!(fields(&array, "%P,%a,%l,%m,%k"), ["main,lab,7:00,1M,hi".into()].into());
    }
}

#[test]
#[ignore = "needs Slurm"]
fn a_what_if_is_a_job_that_gives_the_local_answer() {
    let (_turn, sandbox) = (cluster(), sandbox());
    let answers = [("1", ""), ("2", "--slurm --sbatch=--comment=asked")].map(|(id, more)| {
        sandbox.run(&words(FULL, more));
        numbers(sandbox.json(&["gamma", id, "0.7"]))
    });
    assert_eq!(answers[0], answers[1]);
    let jobs = slurm("squeue --noheader --array --states=all --format=%k");
    assert_eq!(jobs.matches("asked").count(), 3, "two repeats and the question");
}

#[test]
#[ignore = "needs Slurm"]
fn an_element_cancelled_by_hand_is_reported_and_made_up_by_resume() {
    let (_turn, sandbox) = (cluster(), sandbox());
    let command = FULL.replace("--repeats 2", "--repeats 3");
    let local = numbers(sandbox.json(&words(&command, "")));
    // A pause keeps the elements in mid-course, so that the cancelled one is surely unfinished.
    let id = detach(&sandbox, &command, "--slurm --sbatch=--hold");
    assert_eq!(listed(&sandbox, &id)["state"], "queued");
    sandbox.run(&["pause", &id]);
    let first = array(&sandbox, &id, 1);
    let job = first["id"].as_str().unwrap();
    slurm(&format!("scontrol release {job}"));
    wait_until("the second element", || folder(&sandbox, &id).join("launches/1/1.json").exists());
    slurm(&format!("scancel {job}_1"));
    fs::remove_file(folder(&sandbox, &id).join("pause")).unwrap();

    let watched = sandbox.output(&["attach", &id]);
    let told = String::from_utf8_lossy(&watched.stderr);
    assert_eq!(watched.status.code(), Some(1), "{told}");
    assert!(
        told.contains(&format!("job {job}_1 ended before its work was done (cancelled)")),
        "{told}"
    );
    assert_eq!(listed(&sandbox, &id)["state"], "interrupted");

    sandbox.run(&["resume", &id, "--detach"]);
    let second = array(&sandbox, &id, 2);
    assert_eq!(second["elements"], json!([[1]]));
    let job = second["id"].as_str().unwrap();
    let warnings = listed(&sandbox, &id)["warnings"].take();
    assert_eq!(warnings, json!([format!("Slurm holds back job {job} (JobHeldUser)")]));
    slurm(&format!("scontrol release {job}"));
    assert_eq!(numbers(sandbox.json(&["resume", &id])), local);
    assert_eq!(count(&folder(&sandbox, &id).join("launches")), 2);
}

#[test]
#[ignore = "needs Slurm"]
fn stop_cancels_the_jobs_and_resume_never_doubles_a_live_one() {
    let (_turn, sandbox) = (cluster(), sandbox());
    let id = detach(&sandbox, ENDLESS, "--repeats 4 --slurm");
    wait_for_state(&sandbox, &id, "running");
    let first = array(&sandbox, &id, 1);
    slurm(&format!("scancel {}_3", first["id"].as_str().unwrap()));
    assert!(sandbox.refusal(&["resume", &id, "--local"]).contains("cdml stop"));
    sandbox.run(&["resume", &id, "--detach"]);
    let second = array(&sandbox, &id, 2);
    assert_eq!(second["elements"], json!([[3]]));
    sandbox.run(&["stop", &id]);
    assert_eq!(listed(&sandbox, &id)["state"], "stopped");
    assert!([first, second].iter().all(|array| fields(array, "%T") == ["CANCELLED".into()].into()));
    sandbox.run(&["resume", &id, "--local", "--detach"]);
    assert_eq!(listed(&sandbox, &id)["state"], "running");
}

#[test]
#[ignore = "needs Slurm"]
fn odd_names_of_files_folders_and_columns_stay_text() {
    let (_turn, sandbox) = (cluster(), Sandbox::new());
    let odd = |name: &str| format!("{name} it's $(touch ran) `touch ran` %a \\ ;");
    let (file, outcome, home) =
        (odd("\"table\"") + ".csv", odd("y"), sandbox.path(&odd("\"home\"")));
    sandbox.write(&file, table(400).replace("nettfa", &outcome));
    let theta = |more: &str| {
        let rest = words("-d e401k --exclude p401k --learner linear --repeats 2 --json", more);
        let mut fit = sandbox.command(&[&["fit", &file, "-y", &outcome], &rest[..]].concat());
        let output = fit.env("CDML_HOME", &home).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["theta"].as_f64().unwrap()
    };
    assert_eq!(theta("--slurm"), theta(""));
    assert!(contents(&sandbox.path("")).iter().all(|(path, _)| !path.ends_with("ran")));
}

#[test]
#[ignore = "needs Slurm"]
fn what_sbatch_refuses_is_passed_on_and_leaves_no_run() {
    let (_turn, sandbox) = (cluster(), sandbox());
    assert!(sandbox.refusal(&words(QUICK, "--slurm --partition nowhere")).contains("nowhere"));
    assert_eq!(sandbox.json(&["runs"]), json!([]));
}

/// Changes the cluster's settings for as long as it lives.
struct Reconfigured(String);

impl Reconfigured {
    fn with(setting: &str) -> Self {
        let before = fs::read_to_string(std::env::var("SLURM_CONF").unwrap()).unwrap();
        Self::write(&format!("{before}{setting}\n"));
        Self(before)
    }

    fn write(settings: &str) {
        fs::write(std::env::var("SLURM_CONF").unwrap(), settings).unwrap();
        slurm("scontrol reconfigure");
    }
}

impl Drop for Reconfigured {
    fn drop(&mut self) {
        Self::write(&self.0);
    }
}

#[test]
#[ignore = "needs Slurm"]
fn a_time_limit_is_named_after_slurm_has_forgotten_the_job() {
    let (_turn, sandbox) = (cluster(), sandbox());
    let _forgetful = Reconfigured::with("MinJobAge=2");
    let id = detach(&sandbox, ENDLESS, "--slurm --time-limit 9");
    wait_until("the job", || folder(&sandbox, &id).join("launches/1/0.json").exists());
    // A paused job leaves the cores to other tests.
    sandbox.run(&["pause", &id]);
    let array = array(&sandbox, &id, 1);
    slurm(&format!("scontrol update JobId={}_0 EndTime=now+2", array["id"].as_str().unwrap()));
    wait_until("Slurm to forget", || {
        std::thread::sleep(std::time::Duration::from_millis(500));
        fields(&array, "%T").is_empty()
    });
    let run = listed(&sandbox, &id);
    let warning = run["warnings"][0].as_str().unwrap();
    assert_eq!(run["state"], "interrupted");
    let (_, output) = warning.split_once("(timeout): see ").expect(warning);
    assert!(fs::read_to_string(output).unwrap().contains("DUE TO TIME LIMIT"));
}

#[test]
fn a_time_limit_reaches_sbatch_under_either_name() {
    let sandbox = sandbox();
    let path = mock_slurm(
        &sandbox,
        r#"case ${0##*/} in sbatch) echo "$*" >"${0%/*}/sent"; echo 41;; esac"#,
    );
    for (command, flag, limit) in [
        (QUICK, "--time-limit", "1:00:00"),
        (QUICK, "--time", "1-12:00"),
        ("simulate curved", "--time", "30"),
        ("resume 1", "--time-limit", "4:00:00"),
        ("resume 1", "--time", "8:00:00"),
    ] {
        let flags = format!("--slurm --detach {flag} {limit}");
        let output = sandbox.command(&words(command, &flags)).env("PATH", &path).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        let sent = fs::read_to_string(sandbox.path("sent")).unwrap();
        let last = sent.rsplit(' ').find_map(|of| of.strip_prefix("--time="));
        assert_eq!(last, Some(limit));
    }
}

#[test]
fn the_accounts_say_how_forgotten_jobs_ended() {
    let sandbox = sandbox();
    let path = mock_slurm(
        &sandbox,
        r#"case ${0##*/} in
  sbatch) echo 41;;
  sacct) echo "$*" >>asked; printf '41_0|OUT_OF_MEMORY\n41_[1-2%%2]|CANCELLED by 0\n';;
esac"#,
    );
    let run = |command, more| {
        let output = sandbox.command(&words(command, more)).env("PATH", &path).output().unwrap();
        String::from_utf8(output.stdout).unwrap()
    };
    run(QUICK, "--repeats 3 --slurm --detach");
    for _ in 0..2 {
        let runs: Value = serde_json::from_str(&run("runs", "--json")).unwrap();
        let expected = [(0, "out_of_memory"), (1, "cancelled"), (2, "cancelled")]
            .map(|(at, why)| format!("Slurm job 41_{at} ended before its work was done ({why})"));
        assert_eq!(runs[0]["warnings"], json!(expected));
    }
    assert_eq!(fs::read_to_string(sandbox.path("asked")).unwrap().matches("--jobs=41").count(), 1);
}

#[test]
#[ignore = "needs Slurm"]
fn a_look_from_another_cluster_leaves_a_run_alive() {
    let (_turn, sandbox) = (cluster(), sandbox());
    let id = detach(&sandbox, ENDLESS, "--slurm");
    let launch = folder(&sandbox, &id).join("launches/1");
    wait_until("the job", || launch.join("0.json").exists());
    // Now this cluster is the other one, and knows no job of that name.
    let own = fs::read_to_string(launch.join("launch.json")).unwrap();
    assert!(own.contains(r#""home":"local""#));
    let foreign = own.replace(r#""local""#, r#""far""#).replace("cdml-", "far-");
    fs::write(launch.join("launch.json"), foreign).unwrap();
    let run = listed(&sandbox, &id);
    assert_eq!(run["state"], "running");
    assert!(run["warnings"][0].as_str().unwrap().contains("cluster far"), "{run}");
    assert!(!sandbox.output(&["resume", &id, "--detach"]).status.success());
    assert_eq!(count(&folder(&sandbox, &id).join("launches")), 1);

    fs::write(launch.join("launch.json"), own).unwrap();
    assert_eq!(listed(&sandbox, &id)["state"], "running");
    sandbox.run(&["stop", &id]);
    assert_eq!(fields(&array(&sandbox, &id, 1), "%T"), ["CANCELLED".into()].into());
}

#[test]
#[ignore = "needs Slurm"]
fn an_element_waits_for_a_node_whose_lock_it_cannot_see() {
    let (_turn, sandbox) = (cluster(), sandbox());
    let id = detach(&sandbox, QUICK, "--repeats 2 --slurm --sbatch=--hold");
    let (run, array) = (folder(&sandbox, &id), array(&sandbox, &id, 1));
    let mark = run.join("checkpoints/.lock-0@far");
    fs::write(&mark, "").unwrap();
    slurm(&format!("scontrol release {}", array["id"].as_str().unwrap()));
    wait_until("the other element", || {
        fs::write(&mark, "").unwrap();
        run.join("checkpoints/.lock-0").exists() && fields(&array, "%T").contains("COMPLETED")
    });
    assert!(!run.join("checkpoints/repeat0.predictions").exists());
    fs::remove_file(mark).unwrap();
    sandbox.json(&["attach", &id]);
    assert!(run.join("checkpoints/repeat0.predictions").exists());
}

#[test]
#[ignore = "needs Slurm"]
fn an_sbatch_that_would_wait_does_not_and_so_costs_no_run() {
    let (_turn, sandbox) = (cluster(), sandbox());
    // Had it waited, it would give a cancelled job's status as its own.
    let mut fit = sandbox.command(&words(QUICK, "--slurm --detach --sbatch=--hold --sbatch=-W"));
    let mut fit = fit.env("SBATCH_WAIT", "1").stdout(Stdio::null()).spawn().unwrap();
    wait_until("the submission", || fit.try_wait().unwrap().is_some());
    assert!(fit.wait().unwrap().success());
    slurm(&format!("scancel {}", array(&sandbox, "1", 1)["id"].as_str().unwrap()));
    assert_eq!(listed(&sandbox, "1")["state"], "interrupted");
}

#[test]
#[ignore = "needs Slurm"]
fn a_users_memory_and_limit_on_the_array_are_kept() {
    let (_turn, sandbox) = (cluster(), sandbox());
    let own = "--slurm --repeats 3 --sbatch=--hold --sbatch=--mem-per-cpu=1M --sbatch=--array=%2";
    let id = detach(&sandbox, QUICK, own);
    let shown = |launch| {
        let job = array(&sandbox, &id, launch)["id"].take();
        let shown = slurm(&format!("scontrol show job {}", job.as_str().unwrap()));
        sandbox.run(&["stop", &id]);
        shown
    };
    let first = shown(1);
    assert!(first.contains("ArrayTaskId=0-2%2") && first.contains("MinMemoryCPU=1M"), "{first}");
    let mut resume = sandbox.command(&["resume", &id, "--mem", "1M", "--detach"]);
    assert!(resume.env("SBATCH_MEM_PER_CPU", "1M").output().unwrap().status.success());
    let second = shown(2);
    assert!(second.contains("0-2%2") && second.contains("MinMemoryNode=1M"), "{second}");
}

#[test]
#[ignore = "needs Slurm"]
fn a_fit_is_sent_from_the_dashboard_and_gives_the_local_result() {
    let (_turn, sandbox) = (cluster(), sandbox());
    let local = numbers(sandbox.json(&words(QUICK, "--repeats 2")));
    let command = sandbox.command(&words(QUICK, "--repeats 2")[1..]);
    let mut terminal = Terminal::spawn(&command, 80, 24);
    terminal.wait_for("W Slurm").wait_for("Ready").send("W").wait_for("of 2 cores idle");
    terminal.send("\tnowhere\t5\t1M\t\t\t\t--hold\r").wait_for("invalid partition");
    terminal.send("\t\t\t\x15main\r").wait_for("2 pending (JobHeld");
    let id = sandbox.json(&["runs"])[0]["run"].as_str().unwrap().to_owned();
    let array = array(&sandbox, &id, 1);
    assert_eq!(fields(&array, "%P,%l,%m"), ["main,5:00,1M".to_owned()].into());
    slurm(&format!("scontrol release {}", array["id"].as_str().unwrap()));
    terminal.wait_for("Answer");
    assert_eq!(numbers(sandbox.json(&["attach", &id])), local);
}

#[test]
#[ignore = "needs Slurm"]
fn a_sweep_is_sent_from_the_dashboard_with_a_job_for_each_fit() {
    let (_turn, sandbox) = (cluster(), sandbox());
    sandbox.run(&words(QUICK, ""));
    let local = sandbox.json(&words("sweep 1 --vary learner=stack,lasso --shuffles 1", ""));
    let mut terminal = Terminal::spawn(&sandbox.command(&["attach", "1"]), 80, 24);
    terminal.wait_for("Answer").send("Slearner=stack,lasso\t\t1\t\t\x1b[C\r");
    terminal.wait_for("of 2 cores idle").send("\t\t\t1M\r").wait_for("3 of 3 fits");
    assert_eq!(fields(&array(&sandbox, "3", 1), "%K").len(), 3);
    assert_eq!(numbers(sandbox.json(&["attach", "3"])), numbers(local));
}

#[test]
#[ignore = "needs Slurm"]
fn an_array_is_finished_early_without_its_waiting_repeats() {
    let (_turn, sandbox) = (cluster(), sandbox());
    let id = detach(&sandbox, ENDLESS, "--repeats 5 --slurm");
    wait_for_state(&sandbox, &id, "running");
    let result = sandbox.json(&["finish", &id]);
    assert!(result["warnings"].to_string().contains(" of 5 repeats"), "{result}");
    let array = array(&sandbox, &id, 1);
    wait_until("the jobs' end", || fields(&array, "%T") == ["COMPLETED".to_owned()].into());
}
