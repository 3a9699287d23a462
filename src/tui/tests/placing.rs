//! Sending runs to Slurm, and seeing them wait there.

use super::*;
use crate::error::Error;
use crate::runs::{Partition, Placement, SlurmOptions, Status};
use crate::tui::state::Control;

fn on_a_cluster() -> Dashboard {
    let mut dashboard = Dashboard::at_work();
    dashboard.app.has_slurm = true;
    let partition = |(name, idle_cores): (&str, usize)| Partition {
        name: name.into(),
        is_default: name == "short",
        is_up: true,
        time_limit: "2:00:00".into(),
        megabytes: Some(64_000),
        idle_cores,
        cores: 128,
        waiting: 128 - idle_cores,
    };
    let all = [("short", 0), ("long", 96)].map(partition).into();
    dashboard.press("1 W").send(Message::Partitions(Ok(all)));
    dashboard
}

fn started(work: Work) -> Option<String> {
    if let Work::Start(.., options) = work { Some(options.arguments().join(" ")) } else { None }
}

#[test]
fn the_form_starts_a_run_on_slurm_and_later_runs_follow_it_there() {
    let mut dashboard = on_a_cluster();
    dashboard.press("down right right down 3 0 down 8 G up up up up a").snapshot("slurm");
    let options = "--slurm --partition long --time-limit 30 --mem 8G";
    assert_eq!(dashboard.press("enter").take(started), [format!("{options} --name=a")]);
    let spec = dashboard.press("1").app.spec.clone();
    dashboard
        .send(Message::Checked(spec, Ok(made_up::description())))
        .shows("starts the fit on Slurm");
    assert_eq!(dashboard.press("enter").take(started), [options]);
    assert_eq!(dashboard.press("1 W left enter").take(started), [""]);
}

#[test]
fn the_form_stays_open_on_a_bad_field_and_opens_again_when_slurm_refuses() {
    let mut dashboard = on_a_cluster();
    dashboard.press("down down down down 0 enter").shows("cores takes a whole number from 1");
    dashboard.press("backspace up up up x enter");
    dashboard.send(Message::Started(Err(Error::Input("invalid partition specified: x".into()))));
    dashboard.shows("Start the run").shows("› x").shows("✗ invalid partition");
    Dashboard::at_work().press("1 W right enter").shows("sbatch is not on PATH");
}

#[test]
fn a_run_shows_its_jobs_and_is_resumed_with_other_options() {
    let mut dashboard = on_a_cluster();
    let slurm = |options: &[&str]| Placement {
        slurm: Some(SlurmOptions {
            sbatch: options.iter().map(|&own| own.into()).collect(),
            jobs: None,
        }),
        ..Placement::default()
    };
    let jobs = Some("Slurm job 41: 3 pending (Resources)".to_owned());
    let run = RunView { jobs, placement: slurm(&["--qos=a b", "--mem=1G"]), ..made_up::running() };
    dashboard.press("esc").show(run.clone()).shows_at((80, 24), "3 pending (Resources)");
    dashboard
        .show(RunView { status: Status::Interrupted, ..run })
        .press("W down down down")
        .answer("9G");
    let control = |work| if let Work::Control(_, control) = work { Some(control) } else { None };
    assert_eq!(dashboard.take(control), [Control::ResumeOn(slurm(&["--mem=9G", "--qos=a b"]))]);
}
