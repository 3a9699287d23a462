//! Options that say where a run's work is done.

use clap::Args;
use clap::builder::RangedU64ValueParser;

use super::SpecFlags;
use crate::error::{Result, refuse};
use crate::runs::{self, Placement, SlurmOptions};

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct PlacementFlags {
    /// Print the run's id and return; the run queues behind others on this machine
    #[arg(long)]
    pub detach: bool,
    /// Cores to use, or with --slurm to ask for in each job; the result is the same [default: all]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::from(1..=Placement::MOST_THREADS as u64))]
    pub threads: Option<usize>,
    /// Submit a Slurm job array, with an element for each repeat, batch of trials or fit of a sweep
    #[arg(long, help_heading = "Slurm")]
    slurm: bool,
    /// The partition to submit to
    #[arg(long, value_name = "NAME", help_heading = "Slurm")]
    partition: Option<String>,
    /// The account to charge
    #[arg(long, value_name = "NAME", help_heading = "Slurm")]
    account: Option<String>,
    /// Each job's time limit, such as 2:00:00; --time takes one too
    #[arg(long, value_name = "TIME", help_heading = "Slurm")]
    time_limit: Option<String>,
    /// Each job's memory, such as 8G
    #[arg(long, alias = "memory", value_name = "SIZE", help_heading = "Slurm")]
    mem: Option<String>,
    /// Any other option for sbatch, such as --sbatch=--qos=long; can be repeated
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true, help_heading = "Slurm")]
    sbatch: Vec<String>,
    /// The most jobs to submit [default: the cluster's array limit]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::from(1..), help_heading = "Slurm")]
    jobs: Option<usize>,
}

impl PlacementFlags {
    /// `--time` names the column of periods, but to users of sbatch it is a time limit.
    pub fn claim_time(&mut self, spec: &mut SpecFlags) {
        let is_limit = |word: &str| {
            word.chars().all(|c| c.is_ascii_digit() || ":-".contains(c))
                || ["unlimited", "infinite"].contains(&&*word.to_lowercase())
        };
        if self.time_limit.is_none() {
            self.time_limit = spec.settings.take_if("time", is_limit);
        }
    }

    /// These options on top of how the run was placed before.
    pub fn over(&self, earlier: Placement) -> Result<Placement> {
        let named = [&self.partition, &self.account, &self.time_limit, &self.mem];
        let sbatch = SlurmOptions::new(named.map(Option::as_deref), &self.sbatch, None)?.sbatch;
        let mut slurm = earlier.slurm.or_else(|| self.slurm.then(Default::default));
        if let Some(options) = &mut slurm {
            runs::require_slurm()?;
            options.sbatch.extend(sbatch);
            options.jobs = self.jobs.or(options.jobs);
        } else if !sbatch.is_empty() || self.jobs.is_some() {
            refuse!(
                "--partition, --account, --time-limit, --mem, --sbatch and --jobs need --slurm"
            );
        }
        Ok(Placement { threads: self.threads.or(earlier.threads), urgent: !self.detach, slurm })
    }
}
