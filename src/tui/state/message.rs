//! What reaches the dashboard, and what it asks the outside world to do.

use std::path::PathBuf;
use std::sync::Arc;

use super::{LiveRun, OpenTable, RunCard, RunView, StartOptions};
use crate::data::{Survey, Table};
use crate::design::Description;
use crate::error::Result;
use crate::event::GammaPoint;
use crate::infer::Benchmark;
use crate::job::Balance;
use crate::report::{ExportOptions, Format};
use crate::runs::{Partition, Placement};
use crate::spec::{DataSpec, Penalty, Spec, Sweep};

/// Each answer repeats its request, since a newer one may have been made meanwhile.
#[expect(clippy::large_enum_variant, reason = "only a few are ever held at once")]
pub enum Message {
    Input(crossterm::event::Event),
    /// Changes nothing but brings a fresh frame.
    Wake,
    /// The key of this name left the screen as it was.
    Unheeded(String),
    /// Has no entries when the path is not a folder.
    Browsed(PathBuf, Option<Result<Vec<FolderEntry>>>),
    /// A spec, in place of a table.
    Read(Spec),
    Opened(DataSpec, Result<OpenTable>),
    Viewed(DataSpec, Result<OpenTable>),
    Checked(Spec, Result<Description>),
    Surveyed(DataSpec, Survey),
    Balanced(Spec, Result<Balance>),
    Partitions(Result<Vec<Partition>>),
    Started(Result<String>),
    Followed(String, Result<Box<RunView>>),
    Listed(Result<Vec<RunCard>>),
    Live(Vec<LiveRun>),
    Tried {
        run: String,
        gamma: f64,
        penalty: Penalty,
        answer: Result<GammaPoint>,
    },
    Benchmarked {
        run: String,
        feature: String,
        answer: Result<Benchmark>,
    },
    /// The export would replace a file.
    Exists(Export),
    Exported(PathBuf),
    /// How a request with no other answer went.
    Done(Result<String>),
}

#[expect(clippy::large_enum_variant, reason = "only a few are ever held at once")]
pub enum Effect {
    Work(Work),
    Copy(String),
    Mouse(bool),
    Repaint,
    Suspend,
    Quit,
}

impl From<Work> for Effect {
    fn from(work: Work) -> Self {
        Self::Work(work)
    }
}

/// What is done in the background, and answered by a message.
pub enum Work {
    Browse(PathBuf),
    Open(DataSpec),
    View(DataSpec, Arc<Table>),
    /// Of the table as it is viewed.
    Survey(DataSpec, Arc<Table>),
    /// Of the table as it was read, and as it is viewed.
    Balance(Spec, [Arc<Table>; 2]),
    Check(Spec, Arc<Table>, Placement),
    Partitions,
    Start(Spec, Option<Arc<Table>>, StartOptions),
    /// Starts the spec on the rows that the run has stored, where that run was.
    Adopt(String, Spec),
    /// Of the run with this id.
    Sweep(String, Sweep, StartOptions),
    Follow(Option<String>),
    /// Watches all runs, or else only those that are going.
    ListRuns(bool),
    Control(String, Control),
    WhatIf {
        run: String,
        gamma: f64,
        penalty: Penalty,
        is_local: bool,
    },
    Benchmark {
        run: String,
        feature: String,
        is_local: bool,
    },
    Groups {
        run: String,
        columns: String,
    },
    Export(Export),
    /// Writes the first table of a study.
    Simulate(Spec, PathBuf),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Control {
    Pause,
    Resume,
    ResumeOn(Placement),
    Stop,
    Finish,
    Remove,
    Rename(String),
    Note(String),
}

#[derive(Clone, Debug)]
pub struct Export {
    pub runs: Vec<String>,
    pub options: ExportOptions,
    pub path: PathBuf,
    /// The next run's spec, whose table must be spared as the runs' own are.
    pub open: Spec,
    pub overwrite: bool,
}

impl Export {
    pub(super) fn fills_folder(&self) -> bool {
        self.options.format == Format::Svg && Format::of_file(&self.path).is_none()
    }
}

/// A table, a spec or a folder.
pub struct FolderEntry {
    pub name: String,
    pub path: PathBuf,
    /// `None` for a folder.
    pub bytes: Option<u64>,
}
