//! `cdml runs`.

use super::console;
use crate::error::Result;
use crate::report;
use crate::runs::{Record, Status, Store, Summary};
use crate::spec::StudyDesign;

const HEADINGS: [&str; 8] =
    ["run", "state", "started", "effect (se)", "size", "name", "method", "what"];

pub fn print(as_json: bool) -> Result<()> {
    let store = Store::open()?;
    let runs = store.list()?;
    if as_json {
        return console::print_json(&runs.iter().map(Summary::json).collect());
    }
    let home = store.root().to_string_lossy();
    let home = report::printable(&home);
    if runs.is_empty() {
        return console::print(&format!("No runs in {home}. Try `cdml fit sample:401k`."));
    }
    let rows = [HEADINGS.map(String::from)].into_iter().chain(runs.iter().map(cells));
    let rows = report::padded(rows.map(Vec::from).collect(), |_| true);
    let table: String =
        rows.iter().map(|row| row.join("  ").trim_end().to_owned() + "\n").collect();
    let total = report::bytes(runs.iter().map(|run| run.bytes).sum());
    console::print(&format!("{table}\n{total} in {home}"))?;
    for run in &runs {
        match (&run.status, &run.record) {
            (Status::Failed(error), Some(_)) => {
                console::warn(&format!("run {} failed: {error}", run.id))
            }
            (Status::Failed(error), None) => console::warn(&error.to_string()),
            _ => run
                .troubles
                .iter()
                .for_each(|trouble| console::warn(&format!("run {}: {trouble}", run.id))),
        }
    }
    Ok(())
}

fn cells(run: &Summary) -> [String; 8] {
    let record = run.record.as_ref();
    let state = match run.status {
        Status::Done | Status::Failed(_) => run.status.to_string(),
        _ => format!("{} {}", run.status, report::progress(run.progress)),
    };
    let effect = run.estimate.map(|estimate| {
        let [theta, se] =
            [estimate.theta, estimate.se].map(|x| report::number_like(x, estimate.se));
        format!("{theta} ({se})")
    });
    let plan = record.map(|record| &record.plan);
    let cells = [
        Some(run.id.clone()),
        Some(state),
        record.map(|record| report::local_time(record.created)),
        effect,
        Some(report::bytes(run.bytes)),
        record.and_then(|record| record.name.clone()),
        plan.map(|plan| match &plan.sweep {
            Some(sweep) => format!("sweep of run {}", sweep.of),
            None => format!("{} {}", plan.model, plan.learner),
        }),
        record.map(|own| {
            subject(own) + &own.note.as_ref().map_or_default(|note| format!(": {note}"))
        }),
    ];
    cells.map(|cell| report::printable(&cell.unwrap_or_default()).into_owned())
}

fn subject(Record { spec, description, .. }: &Record) -> String {
    match &spec.study {
        Some(study) if study.design == StudyDesign::Table => {
            format!("{} trials on {}", report::count(study.trials), description.table)
        }
        Some(study) => format!("{} trials of {}", report::count(study.trials), study.design),
        None => format!(
            "{} on {} in {}",
            report::contrasts(&spec.data, description),
            description.outcomes(),
            description.table
        ),
    }
}
