//! The requests that change a run or write a file.

use super::folders::from_home;
use crate::data::{self, Prepared};
use crate::error::Result;
use crate::runs::{self, Run, Store};
use crate::spec::Spec;
use crate::tui::state::{Control, Export, Message};

/// Reads the rows unless they are given.
pub fn start(store: &Store, spec: &Spec, rows: Option<Prepared>) -> Result<String> {
    let rows = rows.map_or_else(|| runs::prepare(spec), Ok)?;
    data::check_fit_memory(&rows.design, &spec.check()?)?;
    let run = store.create(spec, rows)?;
    run.start(None).map(|()| run.id().into())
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
