//! Offers the samples, runs in progress, recent files and a folder's tables.

use std::path::{Path, PathBuf};

use ratatui::layout::{Direction, Rect};

use crate::data::SAMPLES;
use crate::error::{Result, refuse};
use crate::report::bytes;
use crate::spec::{DataSpec, Spec, Study};
use crate::tui::look::Ink;
use crate::tui::overlays::Overlay;
use crate::tui::state::{Action, App, FolderEntry, Group, Load, Work};
use crate::tui::widgets::{Cursor, Screen, ScreenColumn, Table, Text, muted, plain, split, strong};
use crate::tui::words::{effect_of, question, status, with_keys};

const MOST_RECENT: usize = 5;

#[derive(Default)]
pub struct State {
    pub is_open: bool,
    folder: PathBuf,
    entries: Load<Vec<FolderEntry>>,
    search: String,
    cursor: Cursor,
}

impl State {
    /// A search is for one table, and would hide the others on the next visit.
    pub fn close(&mut self) {
        self.is_open = false;
        if !std::mem::take(&mut self.search).is_empty() {
            self.cursor.at = 0;
        }
    }
}

struct Entry {
    kind: &'static str,
    name: String,
    detail: Text,
    choose: Box<dyn Fn(&mut App)>,
}

pub static ACTIONS: Group = Group {
    title: "Choosing a table",
    when: super::is_picking,
    actions: &[
        Action::new("enter right l", "open", "Open the table, folder or run", |app| {
            choose(app, app.tabs.data.picker.cursor.at);
        }),
        Action::new("/", "search", "Search the list", |app| {
            app.overlay = Some(Overlay::search("", |app, text| {
                let state = &mut app.tabs.data.picker;
                (state.search, state.cursor.at) = (text.into(), 0);
                if entries(app).is_empty() {
                    refuse!("nothing in the list has that name. Outside this box, o takes a path");
                }
                Ok(())
            }));
        }),
        Action::new("o", "type a path", "Type the path of a table or a folder", ask_for_path),
        Action::new("backspace left h", "folder up", "Go to the folder above", |app| {
            app.emit(Work::Browse(app.tabs.data.picker.folder.join("..")));
        }),
        Action::new("esc", "", "Drop the search, and go back to the open table", |app| {
            let state = &mut app.tabs.data.picker;
            state.is_open &= !std::mem::take(&mut state.search).is_empty();
        }),
    ],
};

/// `path` is a folder with its entries, or else a typed file.
pub fn browsed(app: &mut App, path: PathBuf, entries: Option<Result<Vec<FolderEntry>>>) {
    let Some(entries) = entries else { return open(app, &path) };
    let state = &mut app.tabs.data.picker;
    let is_first = state.folder.as_os_str().is_empty();
    (state.folder, state.entries, state.search) = (path, entries.into(), String::new());
    if !is_first {
        let first_of_folder = self::entries(app).iter().position(|entry| entry.kind == "folder");
        app.tabs.data.picker.cursor.at = first_of_folder.unwrap_or(0);
    }
}

/// Settings belong to the table that they were chosen for, or to the first if none was open.
fn open(app: &mut App, file: &Path) {
    let is_first = app.spec.data.file.as_os_str().is_empty() && app.spec.study.is_none();
    let method = if is_first { app.spec.method.clone() } else { Default::default() };
    app.edit(Spec::new(DataSpec { file: file.into(), ..DataSpec::default() }, method, None));
    app.reload();
}

fn ask_for_path(app: &mut App) {
    let hint =
        "Text, Excel, Parquet, Arrow, Stata, R, SPSS or SAS; a spec; or a folder to look in.";
    app.overlay = Some(Overlay::prompt("Open", hint, "", |app, path| {
        if path.is_empty() {
            refuse!("type the path of a table");
        }
        app.emit(Work::Browse(path.into()));
        Ok(())
    }));
}

fn entries(app: &App) -> Vec<Entry> {
    let state = &app.tabs.data.picker;
    let edit = |kind, name: String, detail, spec: Spec| Entry {
        kind,
        name,
        detail,
        choose: Box::new(move |app| app.edit(spec.clone())),
    };
    let mut entries: Vec<Entry> = SAMPLES
        .iter()
        .map(|sample| edit("sample", sample.name.into(), muted(sample.title), sample.spec()))
        .collect();
    let study = Spec::new(DataSpec::default(), Default::default(), Some(Study::default()));
    entries.push(edit(
        "study",
        "simulate".into(),
        muted("Try the method on tables with a known effect"),
        study,
    ));

    let cards = app.runs.ready().into_iter().flatten();
    let cards = cards.filter_map(|card| Some((card, card.spec.as_ref()?)));
    for (card, spec) in cards.clone().filter(|(card, _)| card.status.is_live()) {
        let (id, detail) =
            (card.id.clone(), status(&card.status) + "  " + question(spec, &card.description));
        entries.push(Entry {
            kind: "run",
            name: card.label(),
            detail,
            choose: Box::new(move |app| {
                app.tabs.data.close_picker();
                app.attach(id.clone());
            }),
        });
    }
    let mut recent: Vec<&Path> = Vec::new();
    for (card, spec) in
        cards.filter(|(_, spec)| spec.study.is_none() && spec.data.file.is_absolute())
    {
        if recent.len() < MOST_RECENT && !recent.contains(&&*spec.data.file) {
            recent.push(&spec.data.file);
            let about = &card.description;
            let folder = spec.data.file.parent().unwrap_or(&spec.data.file).display();
            let detail =
                effect_of(&about.treatment, &about.outcome) + muted(format!("  in {folder}"));
            entries.push(edit("recent", about.table.clone(), detail, spec.clone()));
        }
    }
    let up = FolderEntry { name: "..".into(), path: state.folder.join(".."), bytes: None };
    for entry in [&up].into_iter().chain(state.entries.ready().into_iter().flatten()) {
        let path = entry.path.clone();
        let is_whole_folder = path == state.folder;
        entries.push(Entry {
            kind: match entry.bytes {
                Some(_) if entry.name.ends_with(".toml") => "spec",
                Some(_) => "table",
                None => "folder",
            },
            name: entry.name.clone() + if entry.bytes.is_some() { "" } else { "/" },
            detail: muted(entry.bytes.map(bytes).unwrap_or_default()),
            choose: Box::new(move |app| match is_whole_folder {
                true => open(app, &path),
                false => app.emit(Work::Browse(path.clone())),
            }),
        });
    }
    let search = state.search.to_lowercase();
    entries.retain(|entry| entry.name.to_lowercase().contains(&search));
    entries
}

fn choose(app: &mut App, index: usize) {
    if let Some(entry) = entries(app).get(index) {
        (entry.choose)(app);
    }
}

pub fn step(app: &mut App, by: isize) {
    let length = entries(app).len();
    app.tabs.data.picker.cursor.step(by, length);
}

pub fn draw(app: &App, screen: &mut Screen, area: Rect) {
    let state = &app.tabs.data.picker;
    let [list, guide] = match (area.width, area.height) {
        (130.., _) => split(area, Direction::Horizontal, 62),
        (_, 18..) => split(area, Direction::Vertical, 6),
        _ => [area, Rect::ZERO],
    };
    draw_guide(screen, guide);
    let mut title = plain("Open a table");
    if !state.search.is_empty() {
        title += muted(" matching ") + Ink::Accent.of(&state.search);
    }
    let inside = screen.pane(list, title, true);
    screen.caption(
        list,
        match &state.entries {
            Load::Failed(error) => Ink::Bad.of(format!("✗ {error}")),
            _ => muted(state.folder.display().to_string()),
        },
    );
    let entries = entries(app);
    if entries.is_empty() {
        return screen.notice(inside, [with_keys("Nothing matches. {esc} shows everything.")]);
    }
    let window = state.cursor.window(entries.len(), inside.height.saturating_sub(1).into());
    let names = entries[window.clone()].iter().map(|entry| screen.width(&plain(&entry.name))).max();
    let columns = [
        ScreenColumn::left("").between(6, 6),
        ScreenColumn::left("name").between(14, names.unwrap_or(0)),
        ScreenColumn::left("").between(10, u16::MAX),
    ];
    let rows = entries[window.clone()].iter().map(|entry| {
        let name = if entry.kind == "folder" { plain(&entry.name) } else { strong(&entry.name) };
        vec![muted(entry.kind).into(), name.into(), entry.detail.clone().into()]
    });
    let table = Table::new(columns, rows).cursor(state.cursor.at.checked_sub(window.start));
    for (index, line) in window.zip(table.draw(screen, inside)) {
        screen.on_click(line, move |app| choose(app, index));
    }
}

fn draw_guide(screen: &mut Screen, area: Rect) {
    let mut inside = screen.pane(area, "How it goes", false);
    let is_roomy = inside.height > 16;
    for step in [
        "{1 Data}   Open a table. Mark the outcome and the treatment.",
        "{2 Model}  The defaults suit most tables.",
        "{3 Fit}    Watch the estimate settle in its interval.",
        "{5 Checks} See whether to believe it, then export.",
    ] {
        inside = screen.paragraph(inside, with_keys(step));
    }
    if is_roomy {
        for paragraph in [
            "",
            "cdml predicts the treatment and the outcome from the other columns, and relates what is left of the one to what is left of the other. That is double machine learning: a regression with controls that assumes nothing about their shape.",
            "",
            "New here? Open the 401k sample, whose columns are already chosen, and press enter again.",
        ] {
            inside = screen.paragraph(inside, muted(paragraph));
        }
    }
}
