//! Slurm's own commands, and what they print.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use super::Array;
use crate::error::{Context, Error, Result, refuse};

/// The whole job script. Paths reach it as arguments, so no shell ever parses them. It opens its
/// own output, because Slurm would read `%` and `\` anywhere in that path as a pattern.
const SCRIPT: &str = r#"#!/bin/sh
umask 077
folder=$1
shift
exec "$@" >>"$folder/$SLURM_ARRAY_TASK_ID.out" 2>&1
"#;

/// The states that squeue(1) gives a job which will not run again.
const ENDED: [&str; 10] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "REVOKED",
    "TIMEOUT",
];

/// One element of an array, as long as Slurm remembers it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub element: usize,
    pub state: String,
    pub reason: String,
}

impl Listing {
    pub fn is_live(&self) -> bool {
        !ENDED.contains(&self.state.as_str())
    }

    /// Why a job waits, unless it only waits for its turn. Slurm accepts jobs that can never start.
    pub fn obstacle(&self) -> Option<&str> {
        let is_routine = ["None", "Priority", "Resources"].contains(&self.reason.as_str());
        (self.state == "PENDING" && !is_routine).then_some(&self.reason)
    }
}

pub fn require_slurm() -> Result<()> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    if !std::env::split_paths(&path).any(|folder| folder.join("sbatch").is_file()) {
        refuse!("--slurm needs Slurm's sbatch, which is not on PATH: use the cluster's login node");
    }
    Ok(())
}

/// The most elements that an array may have.
pub fn array_limit() -> Result<usize> {
    let config = call(Command::new("scontrol").args(["show", "config"]))?;
    match parse_array_limit(&config) {
        Some(0) => {
            refuse!("this cluster allows no job arrays: call cdml from a job, without --slurm")
        }
        Some(limit) => Ok(limit),
        None => Err(Error::Failure("`scontrol show config` gives no MaxArraySize".into())),
    }
}

fn parse_array_limit(config: &str) -> Option<usize> {
    let setting = |name: &str| {
        config.lines().find_map(|line| line.strip_prefix(name)?.trim_start().strip_prefix('='))
    };
    let size: usize = setting("MaxArraySize")?.trim().parse().ok()?;
    let mut parameters = setting("SchedulerParameters").unwrap_or_default().trim().split(',');
    let tasks = parameters.find_map(|entry| entry.strip_prefix("max_array_tasks=")?.parse().ok());
    Some(size.min(tasks.unwrap_or(size)))
}

/// Submits a command as a job array whose output goes into a folder. Returns the array's id, and
/// its cluster if it was sent to one by name.
pub fn submit(
    options: &[String],
    folder: &Path,
    job: &Command,
) -> Result<(String, Option<String>)> {
    let unwritable = || "cannot write a job script".into();
    let mut script = tempfile::NamedTempFile::new().or_failure(unwritable)?;
    script.write_all(SCRIPT.as_bytes()).or_failure(unwritable)?;
    let mut sbatch = Command::new("sbatch");
    sbatch.args(options).args(["--parsable", "--output=/dev/null", "--chdir=/"]);
    sbatch.arg(script.path()).arg(folder);
    let answer = call(sbatch.arg(job.get_program()).args(job.get_args()))?;
    let mut fields = answer.trim().split(';').map(String::from);
    Ok((fields.next().unwrap_or_default(), fields.next()))
}

/// Jobs are found by name, because an id that Slurm has forgotten is an error, and may be reused.
pub fn list(array: &Array) -> Result<Vec<Listing>> {
    let options = ["--noheader", "--all", "--array", "--states=all", "--format=%K %T %r"];
    let listing = |line: &str| {
        let mut fields = line.trim().splitn(3, ' ');
        let element = fields.next()?.parse().ok()?;
        Some(Listing { element, state: fields.next()?.into(), reason: fields.next()?.into() })
    };
    Ok(call(selecting("squeue", array).args(options))?.lines().filter_map(listing).collect())
}

pub fn cancel(array: &Array) -> Result<()> {
    call(&mut selecting("scancel", array)).map(drop)
}

/// A command on one array's jobs, without the filters that a profile may export.
fn selecting(program: &str, array: &Array) -> Command {
    let mut command = Command::new(program);
    let prefix = format!("{}_", program.to_uppercase());
    for (variable, _) in std::env::vars_os() {
        if variable.as_encoded_bytes().starts_with(prefix.as_bytes()) {
            command.env_remove(variable);
        }
    }
    let user = rustix::process::getuid().as_raw();
    command.args([format!("--name={}", array.name), format!("--user={user}")]);
    // Once sbatch has answered, the cluster is known whatever this shell exports.
    if array.id.is_some() {
        command.env_remove("SLURM_CLUSTERS");
        command.args(array.cluster.iter().map(|cluster| format!("--clusters={cluster}")));
    }
    command
}

fn call(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    // In a group of its own, Ctrl-C cannot cut it off with its jobs half submitted.
    let output = command
        .process_group(0)
        .stdin(Stdio::null())
        .output()
        .or_failure(|| format!("cannot run Slurm's {program}"))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(Error::Failure(format!("Slurm's {program} failed:\n{}", complaint.trim())));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lower_of_the_two_array_limits_holds() {
        let size = "MailProg                = /bin/true\nMaxArraySize            = 1001\n";
        let with = |parameters| {
            parse_array_limit(&format!("{size}SchedulerParameters     = {parameters}\n"))
        };
        assert_eq!(with("(null)"), Some(1001));
        assert_eq!(with("bf_continue,max_array_tasks=300,defer"), Some(300));
        assert_eq!(with("max_array_tasks=5000"), Some(1001));
    }
}
