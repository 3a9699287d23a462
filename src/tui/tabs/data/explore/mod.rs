//! Three pages to look at before a fit, in place of the list of columns.

mod balance;
mod lost;
mod summary;

use ratatui::layout::Rect;

use super::{is_picking, lens, readiness};
use crate::data::Survey;
use crate::error::Result;
use crate::job::Balance;
use crate::spec::{DataSpec, Spec};
use crate::tui::look::Ink;
use crate::tui::state::{Action, App, Group, Load, Work};
use crate::tui::widgets::{Cursor, Screen, Text, muted, strong};

#[derive(Clone, Copy, PartialEq)]
enum Page {
    Summary,
    Balance,
    Lost,
}

const PAGES: [(Page, &str, &str); 3] = [
    (Page::Summary, "s", "Summary"),
    (Page::Balance, "O", "Balance"),
    (Page::Lost, "L", "Lost rows"),
];

/// Each answer is kept with what it was asked for.
#[derive(Default)]
pub struct State {
    page: Option<Page>,
    survey: (Option<DataSpec>, Option<Survey>),
    balance: (Option<Spec>, Load<Balance>),
    /// In the balance table.
    cursor: Cursor,
}

impl State {
    pub fn surveyed(&mut self, data: &DataSpec, survey: Survey) {
        if self.survey.0.as_ref() == Some(data) {
            self.survey.1 = Some(survey);
        }
    }

    pub fn balanced(&mut self, spec: &Spec, balance: Result<Balance>) {
        if self.balance.0.as_ref() == Some(spec) {
            self.balance.1 = balance.into();
        }
    }

    pub(super) fn is_open(&self) -> bool {
        self.page.is_some()
    }

    /// Whether the page leaves the cursor among the columns out of sight.
    pub(super) fn hides_columns(&self) -> bool {
        self.page.is_some_and(|page| page != Page::Summary)
    }

    pub(super) fn step(&mut self, by: isize) {
        self.cursor.step(by, self.balance.1.ready().map_or(0, |own| own.features.len()));
    }
}

pub(super) static ACTIONS: Group = Group {
    title: "Looking before you fit",
    when: |app| !is_picking(app) && app.table.ready().is_some(),
    actions: &[
        Action::new("esc", "back", "Go back to the list of columns", |app| {
            app.tabs.data.explore.page = None
        })
        .when(|app| app.tabs.data.explore.is_open()),
        Action::new("enter r", "fit", "Start the fit", App::start)
            .when(|app| app.tabs.data.explore.hides_columns()),
        Action::new("tab", "page", "Next page", |app| {
            let state = &mut app.tabs.data.explore;
            let at = PAGES.iter().position(|own| Some(own.0) == state.page).unwrap_or(0);
            state.page = Some(PAGES[(at + 1) % PAGES.len()].0);
        })
        .when(|app| app.tabs.data.explore.is_open()),
        Action::new("s", "", "Show counts, means and histograms by arm", |app| {
            turn_to(app, Page::Summary)
        }),
        Action::new("O", "", "Show the features' balance, raw and adjusted", |app| {
            turn_to(app, Page::Balance)
        }),
        Action::new("L", "", "Show where rows were lost", |app| turn_to(app, Page::Lost)),
    ],
};

/// A page's own key closes it.
fn turn_to(app: &mut App, page: Page) {
    let shown = &mut app.tabs.data.explore.page;
    *shown = (*shown != Some(page)).then_some(page);
    app.tabs.data.is_previewing = false;
}

/// Asks for what the open page shows, if that is not at hand.
pub fn catch_up(app: &mut App) {
    let (Some(page), Some(open)) = (app.tabs.data.explore.page, app.table.ready()) else { return };
    let (table, viewed) = (open.table.clone(), app.viewed_exactly().map(|own| own.table.clone()));
    let DataSpec { treatment, first_treated, treated, control, .. } = app.spec.data.clone();
    let arms = DataSpec { treatment, first_treated, treated, control, ..lens(&app.spec.data) };
    let state = &mut app.tabs.data.explore;
    if page == Page::Summary && state.survey.0.as_ref() != Some(&arms) {
        state.survey = (viewed.is_some().then(|| arms.clone()), None);
        viewed.into_iter().for_each(|viewed| app.emit(Work::Survey(arms.clone(), viewed)));
    } else if page == Page::Balance && state.balance.0.as_ref() != Some(&app.spec) {
        let viewed = viewed.filter(|_| app.readiness.ready().is_some());
        (state.balance, state.cursor.at) =
            ((viewed.is_some().then(|| app.spec.clone()), Load::Pending), 0);
        viewed
            .into_iter()
            .for_each(|own| app.emit(Work::Balance(app.spec.clone(), [table.clone(), own])));
    }
}

/// A pane with the pages' names for its title.
fn pane(app: &App, screen: &mut Screen, area: Rect) -> Rect {
    let name =
        |(page, key, name): (Page, &str, &str)| match Some(page) == app.tabs.data.explore.page {
            true => strong(name),
            false => Ink::Accent.of(key) + muted(format!(" {name}")),
        };
    screen.pane(area, Text::join(PAGES.map(name), " · "), true)
}

pub(super) fn draw(app: &App, screen: &mut Screen, area: Rect) {
    let state = &app.tabs.data.explore;
    match (state.page, &state.survey.1, state.balance.1.ready()) {
        (Some(Page::Summary), Some(survey), _) => summary::draw(app, survey, screen, area),
        (Some(Page::Balance), _, Some(found)) => balance::draw(app, found, screen, area),
        (Some(Page::Lost), ..) => lost::draw(app, screen, area),
        (page, ..) => {
            let inside = pane(app, screen, area);
            screen.notice(
                inside,
                match &state.balance.1 {
                    Load::Failed(error) if page == Some(Page::Balance) => {
                        vec![error.to_string().into()]
                    }
                    _ if !app.can_start() => readiness::paragraphs(app),
                    _ => vec![muted("Working it out…")],
                },
            );
        }
    }
}
