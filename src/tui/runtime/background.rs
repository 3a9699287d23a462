//! Does the work that the dashboard asks for, each kind on a lane of its own.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tokio::sync::mpsc::Sender;

use super::lane::Lane;
use super::rows::Rows;
use super::watch;
use crate::data::{self, Prepared};
use crate::error::{Context, Result};
use crate::report::{self, Report};
use crate::runs::{self, Store};
use crate::spec::Spec;
use crate::tui::state::{Control, Export, FolderEntry, Message, Work};

pub struct Background {
    store: Store,
    messages: Sender<Message>,
    rows: Arc<Rows>,
    folders: Lane,
    checks: Lane,
    follower: Lane,
    lister: Lane,
    what_ifs: Lane,
    benchmarks: Lane,
    /// Whatever changes a run or writes a file. These are finished before the dashboard ends.
    commands: Lane,
}

impl Background {
    pub fn new(store: Store, messages: Sender<Message>) -> Self {
        let [folders, checks, follower, lister, what_ifs, benchmarks, commands] =
            std::array::from_fn(|_| Lane::new(&messages));
        Self {
            store,
            messages,
            rows: Arc::default(),
            folders,
            checks,
            follower,
            lister,
            what_ifs,
            benchmarks,
            commands,
        }
    }

    pub fn finish(self) {
        self.commands.finish();
    }

    pub fn perform(&mut self, work: Work) {
        let (store, rows) = (self.store.clone(), self.rows.clone());
        match work {
            Work::Browse(path) => self.folders.replace(move |errand| errand.send(browse(path))),
            // A read cannot be cancelled, so the next must not wait behind it.
            Work::Open(spec) => Lane::new(&self.messages).queue(move |errand| {
                let table = rows.open(&spec);
                errand.send(Message::Opened(spec, table));
            }),
            Work::Check(spec, table) => self.checks.replace(move |errand| {
                let verdict = rows.check(&spec, &table);
                errand.send(Message::Checked(spec, verdict));
            }),
            Work::Start(spec, table) => self.command(move || {
                let rows = rows.take(&spec, table.as_deref());
                Message::Started(rows.and_then(|rows| start(&store, &spec, rows)))
            }),
            Work::Adopt(id, spec) => self.command(move || {
                let rows = store.run(&id).and_then(|run| run.prepared());
                Message::Started(rows.and_then(|rows| start(&store, &spec, Some(rows))))
            }),
            Work::Follow(Some(id)) => {
                self.follower.replace(move |errand| watch::follow(&store, &id, errand))
            }
            Work::Follow(None) => {
                [&self.follower, &self.what_ifs].into_iter().for_each(Lane::cancel)
            }
            Work::ListRuns(true) => self.lister.replace(move |errand| watch::list(&store, errand)),
            Work::ListRuns(false) => self.lister.cancel(),
            Work::Control(id, control) => {
                self.command(move || Message::Done(steer(&store, &id, &control)))
            }
            Work::WhatIf { run, gamma, penalty } => self.what_ifs.replace(move |errand| {
                let answer =
                    store.run(&run).and_then(|run| run.what_if(gamma, penalty, errand.cancel));
                errand.send(Message::Tried { run, gamma, penalty, answer });
            }),
            Work::Benchmark { run, feature } => self.benchmarks.queue(move |errand| {
                let answer = store.run(&run).and_then(|run| run.benchmark(&feature, errand.cancel));
                errand.send(Message::Benchmarked { run, feature, answer });
            }),
            Work::Export(export) => self.command(move || match from_home(&export.path) {
                path if path.is_file() && !export.overwrite => Message::Exists(export),
                path => Message::Done(write(&store, &export, &path)),
            }),
        }
    }

    /// Wakes the watchers afterwards, so that the change shows at once.
    fn command(&mut self, command: impl FnOnce() -> Message + Send + 'static) {
        let watchers = [&self.follower, &self.lister].map(|lane| lane.thread().clone());
        self.commands.queue(move |errand| {
            errand.send(command());
            watchers.iter().for_each(std::thread::Thread::unpark);
        });
    }
}

fn start(store: &Store, spec: &Spec, rows: Option<Prepared>) -> Result<String> {
    let run = store.create(spec, rows)?;
    run.start(None).map(|()| run.id().into())
}

fn steer(store: &Store, id: &str, control: &Control) -> Result<String> {
    let run = store.run(id)?;
    match control {
        Control::Pause => run.pause().map(|()| String::new()),
        Control::Resume => run.resume().map(|()| String::new()),
        Control::Stop => run.stop().map(|()| String::new()),
        Control::Rename(name) => run.rename(name).map(|()| String::new()),
        Control::Remove => run.remove().map(|()| format!("Run {id} is deleted.")),
    }
}

fn write(store: &Store, export: &Export, path: &Path) -> Result<String> {
    let runs = export.runs.iter().map(|id| store.run(id)).collect::<Result<Vec<_>>>()?;
    runs::write_new(path, export.overwrite, |out: &mut dyn Write| {
        let Some(format) = export.format else { return runs[0].write_predictions(out) };
        let views = runs.iter().map(|run| watch::view(run.id(), &run.follow()?, &None));
        let views = views.collect::<Result<Vec<_>>>()?;
        let reports: Vec<Report> = views.iter().map(|view| view.report()).collect();
        out.write_all(report::export(&reports, format)?.as_bytes())
            .or_failure(|| format!("cannot write {}", path.display()))
    })?;
    Ok(format!("Wrote {}.", path.display()))
}

/// No shell stands between a prompt and the file system to expand a leading `~`.
fn from_home(path: &Path) -> PathBuf {
    path.strip_prefix("~")
        .ok()
        .and_then(|rest| Some(dirs::home_dir()?.join(rest)))
        .unwrap_or(path.into())
}

fn browse(path: PathBuf) -> Message {
    let path = from_home(&path);
    let Some(folder) = path.canonicalize().ok().filter(|folder| folder.is_dir()) else {
        // Standard input is the keyboard here, so a typed dash can only be a file's name.
        return Message::Browsed(if path == Path::new("-") { "./-".into() } else { path }, None);
    };
    let here = std::env::current_dir().unwrap_or_default();
    let entry = |entry: std::fs::DirEntry| {
        let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        let found = path.metadata().ok().filter(|found| found.is_dir() || data::is_table(&path))?;
        let path = path.strip_prefix(&here).unwrap_or(&path).into();
        (!name.starts_with('.')).then(|| FolderEntry {
            name,
            path,
            bytes: found.is_file().then_some(found.len()),
        })
    };
    let entries =
        folder.read_dir().or_input(|| format!("cannot read {}", folder.display())).map(|entries| {
            let mut entries: Vec<FolderEntry> = entries.flatten().filter_map(entry).collect();
            entries.sort_by_cached_key(|entry| (entry.bytes.is_none(), entry.name.to_lowercase()));
            entries
        });
    Message::Browsed(folder, Some(entries))
}
