//! The Effects tab: what a run found beyond its one estimate, a page at a time.

mod dose;
mod forest;
mod varying;

use ratatui::layout::{Direction, Rect};

use super::{Tab, waiting};
use crate::tui::header::run_subject;
use crate::tui::overlays::Overlay;
use crate::tui::state::{Action, App, CONTROLS, Group, RUN_ACTIONS, RunView, Work};
use crate::tui::widgets::{Cursor, Screen, cycled, muted, plain, split, strong};
use crate::tui::words::with_keys;

pub static TAB: Tab = Tab {
    name: "Effects",
    groups: &[&CONTROLS, &ACTIONS, &RUN_ACTIONS],
    step,
    subject: run_subject,
    draw,
    lists_runs: |_| false,
};

/// Each gives the pages that a run has of one kind.
const KINDS: [fn(&RunView) -> Vec<Page>; 3] = [dose::pages, varying::pages, forest::pages];

#[derive(Default)]
pub struct State {
    page: Cursor,
    /// The line or the point that is being read.
    line: Cursor,
}

struct Page {
    title: String,
    /// How many places the cursor has.
    length: usize,
    /// Draws inside the page's pane, whose bottom border is free for an axis or a caption.
    draw: Draw,
}

/// Takes the pane, and the area inside it.
type Draw = Box<dyn Fn(&RunView, &Cursor, &mut Screen, [Rect; 2])>;

static ACTIONS: Group = Group {
    title: "Effects",
    when: |app| app.run.ready().is_some_and(|run| run.fit().is_some()),
    actions: &[
        Action::new("tab right l", "page", "Next page", |app| turn(app, 1)).when(has_pages),
        Action::new("shift-tab left h", "", "Previous page", |app| turn(app, -1)).when(has_pages),
        Action::new("down", "read", "Read the next line or dose", |app| step(app, 1))
            .shown_as("↑↓")
            .when(|app| !pages(app).is_empty()),
        Action::new("b", "by group", "Add the effects by a column, with no refit", ask_for_groups),
    ],
};

fn pages(app: &App) -> Vec<Page> {
    app.run.ready().map_or_default(|run| KINDS.iter().flat_map(|kind| kind(run)).collect())
}

fn has_pages(app: &App) -> bool {
    pages(app).len() > 1
}

fn open(app: &mut App, page: usize) {
    (app.tabs.effects.page.at, app.tabs.effects.line) = (page, Cursor::default());
}

fn turn(app: &mut App, by: isize) {
    open(app, cycled(app.tabs.effects.page.at, by, pages(app).len()));
}

fn step(app: &mut App, by: isize) {
    let length = pages(app).get(app.tabs.effects.page.at).map_or(0, |page| page.length);
    app.tabs.effects.line.step(by, length);
}

fn ask_for_groups(app: &mut App) {
    let Some(run) = app.run.ready().map(|run| run.id.clone()) else { return };
    let hint = "One or more of the table's columns, such as region,age.";
    app.overlay = Some(Overlay::prompt("Effects by", hint, "", move |app, columns| {
        if !columns.trim().is_empty() {
            app.toast = Some("Working out the groups…".into());
            app.emit(Work::Groups { run: run.clone(), columns: columns.into() });
        }
        Ok(())
    }));
}

fn draw(app: &App, screen: &mut Screen, mut area: Rect) {
    let Some((run, _)) = waiting::for_result(app, screen, area) else { return };
    let (state, pages) = (&app.tabs.effects, pages(app));
    let at = state.page.at.min(pages.len().saturating_sub(1));
    let Some(page) = pages.get(at) else {
        let paragraphs = vec![
            strong("This run has one effect"),
            with_keys("{b} takes it apart by a column, with no refit."),
            with_keys(
                "For more, on {1} Data press {Y} to add an outcome, {A} to add a treatment, or {u} to name \
                 the control among many arms. The model dose, on {2} Model, draws a curve, and \
                 varying finds who benefits.",
            ),
        ];
        return waiting::notice(app, screen, area, paragraphs);
    };
    let has_list = pages.len() > 1 && area.width >= 140;
    if has_list {
        let [list, rest] =
            split(area, Direction::Horizontal, area.width - (area.width / 4).min(40));
        draw_list(&pages, &state.page, screen, list);
        area = rest;
    }
    let inside = screen.pane(area, plain(&page.title), true);
    if pages.len() > 1 && !has_list {
        screen.corner(
            area,
            with_keys("{tab}") + muted(format!(": page {} of {}", at + 1, pages.len())),
        );
    }
    (page.draw)(run, &state.line, screen, [area, inside]);
}

fn draw_list(pages: &[Page], cursor: &Cursor, screen: &mut Screen, area: Rect) {
    let inside = screen.pane(area, "Pages", false);
    for (index, row) in cursor.window(pages.len(), inside.height.into()).zip(inside.rows()) {
        screen.line(row, plain(&pages[index].title));
        if index == cursor.at {
            screen.select(row, None);
        }
        screen.on_click(row, move |app| open(app, index));
    }
}
