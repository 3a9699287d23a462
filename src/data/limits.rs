//! The largest inputs that are accepted, and the memory that this process may count on.

use std::io::{Read, Write};
use std::sync::LazyLock;

use rustix::process::{Resource, getrlimit};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::design::Design;
use crate::error::{Context, Result, refuse};
use crate::spec::{Learner, Model, Plan, Study, StudyDesign};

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

/// How many fits of this size may be made at once, with half the memory left to others.
pub fn most_abreast(bytes: u64) -> usize {
    (*MEMORY / 2 / bytes.max(1)).max(1) as usize
}

/// Refuses a fit or a study that this machine cannot hold. A cluster's nodes may be larger, so it is
/// asked only of work that will be done here.
pub fn check_fit_memory(design: &Design, plan: &Plan, cores: usize) -> Result<()> {
    let Some(study) = &plan.study else {
        let (rows, networks) = parts_of_fit(design, design.rows(), plan, cores);
        let advice = if networks > rows {
            "choose narrower --layers, a smaller --batch-size or fewer --folds, or use --slurm"
        } else {
            "choose fewer features with -x or fewer rows with --where, or use --slurm"
        };
        return check_memory("the fit", rows + networks, advice);
    };
    check_study_table(design, plan, study, cores)?;
    // Each core fits a table of its own.
    let (rows, networks) = parts_of_fit(design, study.rows.unwrap_or(design.rows()), plan, 1);
    let bytes =
        (rows + networks + study_table_bytes(design, study)) * cores.min(study.trials) as u64;
    let smaller = if networks > rows { "narrower --layers" } else { "fewer --rows" };
    check_memory(
        "the study",
        bytes,
        &format!("choose {smaller} or fewer --threads, or use --slurm"),
    )
}

/// Refuses to draw a table that this machine cannot hold. A user's own is first fitted whole.
pub fn check_study_table(design: &Design, plan: &Plan, study: &Study, cores: usize) -> Result<()> {
    if study.design == StudyDesign::Table {
        check_fit_memory(design, &Plan { study: None, ..plan.clone() }, cores)?;
    }
    check_memory("a simulated table", study_table_bytes(design, study), "choose fewer --rows")
}

/// Its features, and nine numbers a row.
fn study_table_bytes(design: &Design, study: &Study) -> u64 {
    (study.rows.unwrap_or(design.rows()) * (4 * dense_features(design) + 72)) as u64
}

/// A study with no rows of its own draws the paper's ten.
fn dense_features(design: &Design) -> usize {
    if design.rows() == 0 { 10 } else { design.features.columns() }
}

/// About the most that a fit holds at once on this machine's cores.
pub fn fit_bytes(design: &Design, plan: &Plan) -> u64 {
    let (rows, networks) = parts_of_fit(design, design.rows(), plan, rayon::current_num_threads());
    rows + networks
}

/// The bytes that grow with the table, and those that grow with the networks.
fn parts_of_fit(design: &Design, rows: usize, plan: &Plan, cores: usize) -> (u64, u64) {
    let large = design.categories.iter().map(|category| category.count);
    let (levels, largest) = (large.clone().sum::<usize>(), large.clone().max().unwrap_or(0));
    let width = dense_features(design) + levels;
    let dense = if plan.paper { width } else { width - levels };
    let own_folds = design.own_folds(0).into_iter().flatten().max().map(|&last| last as usize + 1);
    let folds = own_folds.unwrap_or(design.crossed().map_or(plan.folds, |_| plan.folds.pow(2)));
    // Repeats run side by side where there are cores to spare.
    let abreast = (cores / plan.folds).clamp(1, plan.repeats);
    // The matrix and the trees' bins, and a row's targets and predictions in every fold.
    let row =
        8 * dense + abreast * (200 + 16 * (folds + plan.gammas.len()) + 24 * folds * large.len());
    // Each further treatment has its learners' predictions, and each effect its influences.
    let further = if plan.model == Model::Dose { 14 } else { design.other_treatments.len() };
    let row = row + abreast * (250 * further + 48 * (design.count_effects() - 1));
    // With --varying there are two more matrices, and each learner's effect for the row.
    let row = row + if plan.varying { 8 * dense + 400 } else { 0 };
    // Least squares holds its normal equations thrice, and the lasso a part of them nine times.
    let cores = cores.min(2 * folds * plan.repeats);
    let exact = 24 * (width - largest) * width;
    let lasso = 72 * dense * dense.min(rows / 4).min(1000);
    let baseline = if dense < rows { exact } else { 0 };
    let equations =
        if plan.learner == Learner::Linear { exact * cores } else { baseline.max(lasso * cores) };
    let networks = if plan.learner.has_networks() {
        // A treatment and an outcome, each perhaps by arm, and the instruments.
        let instruments = design.instruments.len();
        let count = if plan.gammas.is_empty() { 3 + instruments + instruments.min(1) } else { 2 };
        let folds = if plan.paper { 1 } else { folds };
        (count + 2 * further) * network_bytes(plan, rows, dense, folds * abreast, cores)
    } else {
        0
    };
    ((rows * row + equations + panel_bytes(design, abreast)) as u64, networks as u64)
}

/// Its observations, each cluster's influence on every effect, and what each cohort has to learn.
fn panel_bytes(design: &Design, abreast: usize) -> usize {
    design.panel.as_ref().map_or(0, |panel| {
        let (periods, cohorts) = (panel.schedule.periods.len(), panel.schedule.cohorts.len());
        let clusters = design.clusters.first().map_or(design.rows(), |way| way.count);
        let learned =
            if design.sources().next().is_some() { 150 * design.rows() * cohorts } else { 0 };
        100 * panel.observations.len()
            + abreast * (40 * clusters * (3 * periods + cohorts) + learned)
    })
}

/// One network of every fold. The folds train in turns, so all are in memory at once.
fn network_bytes(plan: &Plan, rows: usize, features: usize, folds: usize, cores: usize) -> usize {
    let widths = [vec![features], plan.net.hidden(features), vec![1]].concat();
    let weights: usize =
        widths.array_windows().map(|[inputs, outputs]| (inputs + 1) * outputs).sum();
    let batch = plan.net.batch_size.unwrap_or(if plan.paper { rows } else { 256 }).min(rows);
    let units = widths.iter().sum::<usize>() + widths.iter().max().unwrap_or(&0);
    // Training keeps seven copies of the weights, and a finished γ one. Saving takes ten more.
    let copies = folds * (8 + plan.gammas.len() / 2) + 10 * cores.min(folds);
    4 * (weights * copies + batch * units * folds)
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

/// Numbers are counted by their cells, so what else a file unpacks to is text.
pub fn text_bytes(unpacked: u64, rows: usize, columns: usize) -> u64 {
    unpacked.saturating_sub((rows as u64).saturating_mul(8 * columns as u64))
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
pub fn copy(mut from: impl Read, to: &mut impl Write, packed: impl Fn() -> u64) -> Result<u64> {
    let (mut total, mut piece) = (0, Vec::new());
    loop {
        piece.clear();
        let read = from.by_ref().take(1 << 18).read_to_end(&mut piece);
        total += read.or_input(|| "it could not be unpacked to its end".into())? as u64;
        check_expansion(total, packed())?;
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
