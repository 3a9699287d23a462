//! Everything that the dashboard knows, and how each message changes it. No I/O and no clock.

mod actions;
mod forms;
mod history;
mod message;
mod run;
mod run_actions;
mod update;

use std::sync::Arc;

pub use actions::{Action, Group, NEXT_RUN, commands_key, key_name};
pub use forms::export::ask_to_export;
pub use forms::placement::{START_WHERE, StartOptions};
pub use forms::sweep::SWEEP;
pub use message::{Control, Effect, Export, FolderEntry, Message, Work};
pub use run::{LiveRun, RunCard, RunView};
pub use run_actions::{CONTROLS, MODIFY, REFIT, RUN_ACTIONS, fit_alone, modify_and_fit};
pub use update::update;

use super::Start;
use super::look::{Glyphs, Themes};
use super::overlays::Overlay;
use super::tabs::{self, Tab};
use super::widgets::Target;
use crate::data::{Profile, Table};
use crate::design::Description;
use crate::error::{Error, Result};
use crate::runs::{Partition, Placement};
use crate::spec::{DataSpec, Spec, command_line};

pub struct App {
    pub tab: &'static Tab,
    pub tabs: tabs::States,
    /// The next run, as the Data and Model tabs have it.
    pub spec: Spec,
    pub start_options: StartOptions,
    exporting: forms::export::Exporting,
    /// Whether this machine can submit jobs, and where to.
    pub has_slurm: bool,
    /// Whether questions to a run that used Slurm are answered on this machine all the same.
    pub asks_here: bool,
    partitions: Load<Vec<Partition>>,
    pub table: Load<OpenTable>,
    /// The table with the spec's gaps, derived columns and filter, if it has any.
    view: Load<OpenTable>,
    history: history::History,
    /// What `spec` would fit, or why it cannot be fitted.
    pub readiness: Load<Description>,
    /// The run that is on screen.
    pub run: Load<RunView>,
    pub runs: Load<Vec<RunCard>>,
    /// Newest first.
    pub live_runs: Vec<LiveRun>,
    /// While this is set, the next run starts by itself once it differs from this and is ready.
    refit_of: Option<Spec>,
    sweep: forms::sweep::Draft,
    pub overlay: Option<Overlay>,
    /// The box that the last key accepted, which opens again if its answer is refused.
    pub accepted: Option<Overlay>,
    /// A line in place of the footer, until the next key.
    pub toast: Option<String>,
    pub themes: Themes,
    pub glyphs: Glyphs,
    pub mouse: bool,
    /// Where the last frame can be clicked.
    pub targets: Vec<Target>,
    asked: Asked,
    effects: Vec<Effect>,
}

/// Something that arrives in the background.
#[derive(Default)]
pub enum Load<T> {
    #[default]
    Absent,
    Pending,
    Failed(Error),
    Ready(T),
}

pub struct OpenTable {
    pub table: Arc<Table>,
    pub profiles: Vec<Profile>,
}

/// The latest requests to the background, by which late answers to older ones are known.
#[derive(Default)]
struct Asked {
    spec: Option<Spec>,
    view: Option<DataSpec>,
    /// The placement that the spec was checked for.
    placement: Placement,
    run: Option<String>,
    lists_runs: Option<bool>,
}

impl OpenTable {
    pub fn new(table: Table) -> Self {
        Self { profiles: table.profiles(), table: table.into() }
    }
}

impl<T> Load<T> {
    pub fn ready(&self) -> Option<&T> {
        if let Self::Ready(value) = self { Some(value) } else { None }
    }

    pub fn ready_mut(&mut self) -> Option<&mut T> {
        if let Self::Ready(value) = self { Some(value) } else { None }
    }
}

impl<T> From<Result<T>> for Load<T> {
    fn from(result: Result<T>) -> Self {
        result.map_or_else(Self::Failed, Self::Ready)
    }
}

impl App {
    /// The first [`update`] returns the effects that load what `start` names.
    pub fn new(start: Start, themes: Themes, glyphs: Glyphs, mouse: bool) -> Self {
        let mut app = Self {
            tab: &tabs::DATA,
            tabs: tabs::States::default(),
            spec: Spec::default(),
            start_options: StartOptions::default(),
            exporting: Default::default(),
            has_slurm: false,
            asks_here: false,
            partitions: Load::Absent,
            table: Load::Absent,
            view: Load::Absent,
            history: Default::default(),
            readiness: Load::Absent,
            run: Load::Absent,
            runs: Load::Pending,
            live_runs: Vec::new(),
            refit_of: None,
            sweep: Default::default(),
            overlay: None,
            accepted: None,
            toast: None,
            themes,
            glyphs,
            mouse,
            targets: Vec::new(),
            asked: Asked::default(),
            effects: vec![Effect::Mouse(mouse), Work::Browse(".".into()).into()],
        };
        match start {
            Start::Picker => {}
            Start::Table(spec) => app.edit(*spec),
            Start::Run(id) => app.attach(id),
        }
        app
    }

    pub fn emit(&mut self, effect: impl Into<Effect>) {
        self.effects.push(effect.into());
    }

    pub fn say(&mut self, news: impl Into<String>) {
        self.toast = Some(news.into());
    }

    /// The rows as the next run would see them, or until those are known as the file has them.
    pub fn viewed(&self) -> Option<&OpenTable> {
        self.view.ready().or(self.table.ready())
    }

    /// The same, but only once they are known.
    pub fn viewed_exactly(&self) -> Option<&OpenTable> {
        if self.asked.view.is_some() { self.view.ready() } else { self.table.ready() }
    }

    pub fn complain(&mut self, error: &Error) {
        self.overlay = Some(Overlay::error(error));
    }

    pub fn copy(&mut self, what: &str, text: String) {
        self.emit(Effect::Copy(text));
        self.toast = Some(format!("Sent {what} to the terminal's clipboard."));
    }

    /// Makes the spec the next run's, and shows the tab on which to go on with it.
    pub fn edit(&mut self, spec: Spec) {
        self.tab = if spec.study.is_some() { &tabs::MODEL } else { &tabs::DATA };
        self.tabs.data.close_picker();
        self.tabs.runs.drop_marks();
        self.spec = spec;
        if let Load::Failed(_) = self.table {
            self.reload();
        }
    }

    /// Reads the spec's file even if it is the one that is open.
    pub fn reload(&mut self) {
        self.asked.spec = None;
    }

    /// The command that would start the next run as it is set up here.
    pub fn command(&self) -> String {
        command_line([self.spec.arguments(), self.start_options.arguments()].concat())
    }

    /// Where the next run goes, as the end of a sentence.
    pub fn destination(&self) -> &'static str {
        if self.start_options.placement.slurm.is_some() { " on Slurm" } else { "" }
    }

    pub fn can_start(&self) -> bool {
        matches!(self.readiness, Load::Pending | Load::Ready(_))
    }

    /// Starts the next run, or says why it cannot start.
    pub fn start(&mut self) {
        match &self.readiness {
            Load::Failed(error) => self.overlay = Some(Overlay::error(error)),
            Load::Absent => self.toast = Some("Open a table on the Data tab first.".into()),
            Load::Pending | Load::Ready(_) => {
                let table = self.table.ready().filter(|_| self.spec.needs_table());
                let (table, options) =
                    (table.map(|open| open.table.clone()), self.start_options.clone());
                self.start_options.name = None;
                self.launch(Work::Start(self.spec.clone(), table, options));
            }
        }
    }

    /// Waits on the Fit tab for the run that the work makes.
    pub fn launch(&mut self, work: Work) {
        self.emit(work);
        self.detach();
        self.run = Load::Pending;
        self.tab = &tabs::FIT;
    }

    pub fn attach(&mut self, id: String) {
        self.follow(id);
        self.tab = &tabs::FIT;
    }

    fn follow(&mut self, id: String) {
        self.detach();
        self.run = Load::Pending;
        self.asked.run = Some(id.clone());
        self.emit(Work::Follow(Some(id)));
    }

    pub fn detach(&mut self) {
        self.run = Load::Absent;
        self.tabs.forget_run();
        if self.asked.run.take().is_some() {
            self.emit(Work::Follow(None));
        }
    }
}
