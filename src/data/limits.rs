//! The largest inputs that are accepted, and the memory that this process may count on.

use std::io::{Read, Write};
use std::sync::LazyLock;

use rustix::process::{Resource, getrlimit};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::design::Design;
use crate::error::{Context, Result, refuse};
use crate::spec::{Learner, Plan};

const COLUMNS: usize = 100_000;
const ROWS: usize = 200_000_000;
const FILE_BYTES: u64 = 64_000_000_000;
pub const ROW_BYTES: usize = 16_000_000;
pub const ENCODED_FEATURES: usize = 20_000;

/// Real tables shrink by a factor of three to thirty.
const EXPANSION: u64 = 100;
/// Below this size, an archive may expand by any factor.
const SMALL: u64 = 100_000_000;

/// The machine's memory, or less under a control group or `ulimit`.
static MEMORY: LazyLock<u64> = LazyLock::new(|| {
    let own = Pid::from_u32(std::process::id());
    let [machine, own, root] = System::new().map_or_default(|mut system| {
        system.refresh_memory();
        system.refresh_processes_specifics(
            ProcessesToUpdate::Some(&[own]),
            false,
            ProcessRefreshKind::nothing(),
        );
        // The process's own group, as under Slurm or systemd, and the root one, as in a container.
        let [own, root] =
            [system.process(own).and_then(Process::cgroup_limits), system.cgroup_limits()]
                .map(|group| group.map(|limits| limits.total_memory));
        [Some(system.total_memory()), own, root]
    });
    let [space, data] = [Resource::As, Resource::Data].map(|limit| getrlimit(limit).current);
    let limits = [machine, own, root, space, data];
    limits.into_iter().flatten().filter(|&bytes| bytes > 0).min().unwrap_or(u64::MAX)
});

pub fn gigabytes(bytes: u64) -> String {
    format!("{:.1} GB", bytes as f64 / 1e9)
}

pub fn check_memory(work: &str, bytes: u64, advice: &str) -> Result<()> {
    if bytes > *MEMORY {
        let (needed, there) = (gigabytes(bytes), gigabytes(*MEMORY));
        refuse!("{work} needs about {needed} of memory, and {there} is available: {advice}");
    }
    Ok(())
}

/// Refuses a fit that this machine cannot hold. A cluster's nodes may be larger, so it is asked only
/// of fits that will run here.
pub fn check_fit_memory(design: &Design, plan: &Plan) -> Result<()> {
    let advice = "choose fewer features with -x or fewer rows with --where, or use --slurm";
    check_memory("the fit", fit_bytes(design, plan), advice)
}

/// About the most that a fit holds at once.
pub fn fit_bytes(design: &Design, plan: &Plan) -> u64 {
    let large = design.categories.iter().map(|category| category.count);
    let (levels, largest) = (large.clone().sum::<usize>(), large.clone().max().unwrap_or(0));
    let (rows, width) = (design.rows(), design.features.columns() + levels);
    let dense = if plan.paper { width } else { width - levels };
    // The matrix and the trees' bins, and a row's targets and predictions in every fold.
    let row =
        8 * dense + 200 + 16 * (plan.folds + plan.gammas.len()) + 24 * plan.folds * large.len();
    // Least squares holds its normal equations thrice, and the lasso a part of them nine times.
    let cores = rayon::current_num_threads().min(2 * plan.folds * plan.repeats);
    let exact = 24 * (width - largest) * width;
    let lasso = 72 * dense * dense.min(rows / 4).min(1000);
    let baseline = if dense < rows { exact } else { 0 };
    let equations =
        if plan.learner == Learner::Linear { exact * cores } else { baseline.max(lasso * cores) };
    (rows * row + equations) as u64
}

/// Checks that a table fits, given the bytes of text that it holds besides its cells.
pub fn check_shape(rows: usize, columns: usize, text_bytes: u64) -> Result<()> {
    if columns > COLUMNS {
        refuse!("it has {columns} columns, and the limit is {COLUMNS}");
    }
    if rows > ROWS {
        refuse!("it has {rows} rows, and the limit is {ROWS}");
    }
    // Eight bytes a cell, and half as much again for the readers' buffers.
    let bytes = (12 * rows as u64 * (columns as u64 + 1)).saturating_add(text_bytes);
    check_memory("the table", bytes, "save fewer rows or columns, or use a larger machine")
}

pub fn check_expansion(bytes: u64, packed: u64) -> Result<()> {
    if bytes > FILE_BYTES {
        refuse!("it is larger than the limit of {}", gigabytes(FILE_BYTES));
    }
    if bytes > SMALL.max(packed.saturating_mul(EXPANSION)) {
        refuse!(
            "it expands to over {EXPANSION} times its size, which is the limit for archives: if it \
             really is a table, unpack it or save it as CSV"
        );
    }
    Ok(())
}

/// Copies a stream, and stops as soon as it outgrows the limits. `packed` gives the bytes of
/// compressed input behind what has been copied so far.
pub fn copy<R: Read>(mut from: R, to: &mut impl Write, packed: impl Fn(&R) -> u64) -> Result<u64> {
    let (mut total, mut piece) = (0, Vec::new());
    loop {
        piece.clear();
        let read = from.by_ref().take(1 << 18).read_to_end(&mut piece);
        total += read.or_input(|| "it could not be unpacked to its end".into())? as u64;
        check_expansion(total, packed(&from))?;
        if piece.is_empty() {
            return Ok(total);
        }
        to.write_all(&piece).or_failure(no_room)?;
    }
}

pub fn no_room() -> String {
    let folder = std::env::temp_dir();
    format!("cannot copy the table into {}; set TMPDIR to a folder with room", folder.display())
}
