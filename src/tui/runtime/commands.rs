//! The requests that change a run or write a file.

use std::path::Path;

use super::folders::from_home;
use crate::data::Prepared;
use crate::error::{Result, refuse};
use crate::job::{Job, Rows};
use crate::runs::{Output, Placement, Run, Store};
use crate::spec::{Spec, Sweep};
use crate::tui::state::{Control, Export, Message, StartOptions};

pub fn start(
    store: &Store,
    job: Job,
    origin: Option<&Run>,
    options: &StartOptions,
) -> Result<String> {
    launch(store.create(job, origin)?, options)
}

pub fn sweep(store: &Store, id: &str, asked: &Sweep, options: &StartOptions) -> Result<String> {
    launch(store.run(id)?.create_sweep(asked, None, &options.placement)?, options)
}

fn launch(run: Run, options: &StartOptions) -> Result<String> {
    options.name.iter().try_for_each(|name| run.rename(name).map(drop))?;
    Ok(run.launched(&options.placement)?.id().into())
}

/// Starts the spec on the rows that a run has stored.
pub fn adopt(store: &Store, id: &str, spec: &Spec) -> Result<String> {
    let origin = store.run(id)?;
    let Job { design, description, .. } = origin.job()?;
    let rows = Rows::Prepared(Prepared { design, description });
    let placement = Placement { urgent: false, ..origin.placement_for_questions() };
    let job = Job::new(spec, rows, placement.cores_here())?;
    start(store, job, Some(&origin), &StartOptions { placement, name: None })
}

pub fn steer(store: &Store, id: &str, control: &Control) -> Result<String> {
    let run = store.run(id)?;
    match control {
        Control::Pause => run.pause().map(|()| String::new()),
        Control::Resume => run.resume().map(|()| String::new()),
        Control::ResumeOn(placement) => run.resume_on(placement).map(|()| String::new()),
        Control::Stop => run.request_stop().map(|()| String::new()),
        Control::Finish => run.finish_now().map(|()| format!("Finishing run {id}.")),
        Control::Rename(name) => run.rename(name).map(|former| {
            former
                .first()
                .map_or_default(|own| format!("Run {} no longer has that name.", own.id()))
        }),
        Control::Note(note) => run.set_note(note).map(|()| String::new()),
        Control::Remove => run.remove().map(|()| format!("Run {id} is deleted.")),
    }
}

pub fn simulate(spec: &Spec, path: &Path) -> Result<String> {
    let path = from_home(path);
    if path.exists() {
        refuse!("{} already exists: choose another name", path.display());
    }
    let output = Output { path: &path, overwrite: false, inputs: &[], runs: &[] };
    output.write(|out| spec.write_simulated(None, out))?;
    Ok(format!("Wrote {}.", path.display()))
}

pub fn export(store: &Store, export: Export) -> Result<Message> {
    let path = from_home(&export.path);
    let runs = export.runs.iter().map(|id| store.run(id)).collect::<Result<Vec<_>>>()?;
    let inputs = &[export.open.data.file.as_path()];
    let output = Output { path: &path, overwrite: export.overwrite, inputs, runs: &runs };
    if !export.overwrite && output.would_replace(&export.options)? {
        return Ok(Message::Exists(export));
    }
    output.export(&export.options)?;
    Ok(Message::Exported(path))
}
