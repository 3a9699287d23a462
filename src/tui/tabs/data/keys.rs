//! The keys that work on the open table and its columns.

use super::roles::{self, toggle};
use super::{is_picking, levels, readiness, reading, search, step_columns};
use crate::spec::Setting;
use crate::tui::state::{Action, App, Group, START_WHERE};
use crate::tui::tabs::model::edit_setting;

/// A role needs no key, as the menu lists them all.
macro_rules! role_key {
    ($key:literal, $label:literal, $name:literal) => {
        Action::new($key, $label, Setting::named($name).about, |app| {
            toggle(app, Setting::named($name))
        })
        .sets($name)
    };
}

macro_rules! setting_key {
    ($key:literal, $label:literal, $name:literal, $help:literal) => {
        Action::new($key, $label, $help, |app| edit_setting(app, $name)).sets($name)
    };
}

pub static COLUMN_ACTIONS: Group = Group {
    title: "Columns",
    when: |app| {
        !is_picking(app) && app.table.ready().is_some() && !app.tabs.data.explore.hides_columns()
    },
    actions: &[
        Action::new("enter r", "fit", "Start the fit", App::start).when(App::can_start),
        Action::new("!", "fix", "Follow the advice under Before you start", readiness::offer)
            .when(|app| !readiness::remedies(app).is_empty())
            .in_footer(|app| !app.can_start()),
        START_WHERE.in_footer(|app| app.has_slurm && app.can_start()),
        role_key!("y", "outcome", "outcome").in_footer(|app| app.spec.data.outcome.is_empty()),
        role_key!("d", "treatment", "treatment").in_footer(|app| !app.spec.data.has_treatment()),
        Action::new("space", "in/out", "Use the column as a feature, or leave it out", roles::flip)
            .sets("exclude"),
        Action::new("m", "roles", "List every role", roles::open_menu),
        Action::new("/", "search", "Search for one column, or several", search::open),
        Action::new("tab shift-tab", "rows", "Move between the columns and the rows", |app| {
            app.tabs.data.is_previewing ^= true;
        })
        .when(|app| !app.tabs.data.explore.is_open()),
        Action::new("#", "read as", "Read the column as levels, or as numbers", reading::switch)
            .sets("categorical"),
        role_key!("x", "feature", "features"),
        Action::new(
            "a",
            "all",
            "Use all the columns, or all that the search found",
            roles::use_all,
        ),
        Action::new("v", "range", "Begin or drop a range of columns", |app| {
            let state = &mut app.tabs.data;
            state.anchor = state.anchor.xor(Some(state.cursor.at));
        }),
        setting_key!("f", "filter", "where", "Keep only the rows that meet a condition"),
        Action::new(
            "=",
            "",
            "Keep only the rows at one level of the column",
            levels::filter_by_level,
        ),
        Action::new("n", "derive", "Derive a new column, or edit a derived one", roles::derive)
            .sets("derive"),
        Action::new("Y", "", "Add another outcome", |app| roles::add(app, roles::OUTCOME)),
        Action::new("A", "", "Add another treatment", |app| roles::add(app, roles::TREATMENT)),
        Action::new("B", "", "Add another column of groups", |app| roles::add(app, roles::GROUPS)),
        role_key!("z", "", "instruments"),
        role_key!("P", "", "time"),
        role_key!("I", "", "unit"),
        role_key!("D", "", "first-treated"),
        role_key!("K", "", "keep"),
        role_key!("c", "", "cluster"),
        role_key!("E", "", "absorb"),
        role_key!("w", "", "weights"),
        role_key!("b", "", "groups"),
        role_key!("F", "", "fold-column"),
        setting_key!("t", "", "treated", "Say which level is treated"),
        setting_key!("u", "", "control", "Say which level is untreated"),
        setting_key!("M", "", "missing", "Say which codes mean missing"),
        Action::new("R", "", "Clear every role", roles::clear),
        Action::new("i", "", "Read all the notes on this choice", readiness::open),
        Action::new("enter r", "", "See why the fit cannot start", readiness::open)
            .when(|app| !app.can_start()),
        Action::new("shift-up", "", "Extend the range up", |app| extend(app, -1)),
        Action::new("shift-down", "", "Extend the range down", |app| extend(app, 1)),
        Action::new("left h", "", "Previous column", |app| step_columns(app, -1)),
        Action::new("right l", "", "Next column", |app| step_columns(app, 1)),
        Action::new("esc", "", "Drop the range and the search", search::clear),
    ],
};

pub static TABLE_ACTIONS: Group = Group {
    title: "The table",
    when: |app| !is_picking(app),
    actions: &[
        Action::new("o", "open", "Open another table", |app| app.tabs.data.picker.is_open = true),
        setting_key!("S", "", "sheet", "Choose the worksheet"),
        setting_key!("H", "", "hidden-rows", "Keep or skip hidden rows"),
        setting_key!(".", "", "decimal", "Choose the decimal mark"),
    ],
};

/// The key that changes a setting on this tab. Every role is at least in the list of roles.
pub fn key_for(setting: &Setting) -> Option<&'static str> {
    let mut actions = COLUMN_ACTIONS.actions.iter().chain(TABLE_ACTIONS.actions);
    let own = actions.find(|action| action.setting == Some(setting.name)).map(Action::key);
    own.or(roles::all().any(|role| role == setting).then_some("m"))
}

fn extend(app: &mut App, by: isize) {
    let state = &mut app.tabs.data;
    state.anchor.get_or_insert(state.cursor.at);
    step_columns(app, by);
}
