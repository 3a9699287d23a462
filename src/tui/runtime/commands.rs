//! The requests that change a run or write a file.

use super::folders::from_home;
use crate::data::Prepared;
use crate::error::Result;
use crate::job::{Job, Rows};
use crate::runs::{self, Run, Store};
use crate::spec::Spec;
use crate::tui::state::{Control, Export, Message};

pub fn start(store: &Store, job: Job) -> Result<String> {
    let run = store.create(job)?;
    run.start(None).map(|()| run.id().into())
}

/// Starts the spec on the rows that a run has stored.
pub fn adopt(store: &Store, id: &str, spec: &Spec) -> Result<String> {
    let Job { design, description, .. } = store.run(id)?.job()?;
    let rows = Rows::Prepared(Prepared { design, description });
    start(store, Job::new(spec, rows, Some(runs::cores()))?)
}

pub fn steer(store: &Store, id: &str, control: &Control) -> Result<String> {
    let run = store.run(id)?;
    match control {
        Control::Pause => run.pause().map(|()| String::new()),
        Control::Resume => run.resume().map(|()| String::new()),
        Control::Stop => run.stop().map(|()| String::new()),
        Control::Rename(name) => run.rename(name).map(|()| String::new()),
        Control::Remove => run.remove().map(|()| format!("Run {id} is deleted.")),
    }
}

pub fn export(store: &Store, export: Export) -> Result<Message> {
    let path = from_home(&export.path);
    let runs = export.runs.iter().map(|id| store.run(id)).collect::<Result<Vec<_>>>()?;
    let mut specs = Run::specs(&runs)?;
    specs.push(export.open.clone());
    if path.is_file() && !export.overwrite {
        // Asks only where a yes would be obeyed.
        return runs::check_new(&path, true, &specs).map(|()| Message::Exists(export));
    }
    runs::write_new(&path, export.overwrite, &specs, |out| Run::export(&runs, export.format, out))?;
    Ok(Message::Exported(path))
}
