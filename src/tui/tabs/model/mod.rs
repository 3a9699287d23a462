//! The Model tab: every setting, and the command that they amount to.

mod settings;

use ratatui::layout::{Constraint, Direction, Layout, Rect};

use super::{Tab, data};
use crate::error::{Result, refuse};
use crate::spec::{SIMULATE, Section, Setting, Spec, Study};
use crate::tui::look::Ink;
use crate::tui::overlays::{Item, Overlay};
use crate::tui::state::{Action, App, Group, Load, NEXT_RUN, START_WHERE, Work};
use crate::tui::widgets::{
    Cell, Cursor, Screen, ScreenColumn, Table, Text, cycled, muted, plain, split, strong,
};
use crate::tui::words::{labelled, refusal, with_keys};
pub use settings::all as listed_settings;
use settings::{choices, range};

pub static TAB: Tab = Tab {
    name: "Model",
    groups: &[&ACTIONS, &NEXT_RUN],
    step: |app, by| app.tabs.model.cursor.step(by, settings::all().count()),
    subject: data::subject,
    draw,
    lists_runs: |_| false,
};

#[derive(Default)]
pub struct State {
    cursor: Cursor,
}

static ACTIONS: Group = Group {
    title: "Settings",
    when: |_| true,
    actions: &[
        Action::new("r", "run", "Start the run", App::start),
        START_WHERE,
        Action::new("enter", "edit", "Change the setting", |app| edit(app, current(app))),
        Action::new("right l", "choose", "Next choice", |app| cycle(app, 1))
            .shown_as("←→")
            .when(has_choices),
        Action::new("left h", "", "Previous choice", |app| cycle(app, -1)).when(has_choices),
        Action::new("d backspace", "default", "Go back to the default", |app| {
            pick(app, current(app), "")
        }),
        Action::new("c", "copy", "Copy the command", |app| app.copy("the command", app.command())),
        Action::new("/", "find", "Find a setting by name, or type a role's columns", |app| {
            let item = |setting: &'static Setting| {
                Item::new(setting.name, setting.about, move |app| edit_setting(app, setting.name))
            };
            let all = settings::all().chain(Setting::of(Section::Columns));
            app.overlay = Some(Overlay::menu("Settings", all.map(item).collect()));
        }),
        Action::new("w", "write", "Write the study's first table as CSV", write_table)
            .when(|app| app.spec.study.is_some() && app.can_start()),
    ],
};

fn write_table(app: &mut App) {
    let hint = "The first trial's table, as CSV. No study is run.";
    app.overlay = Some(Overlay::prompt("Write to", hint, "simulated.csv", |app, path| {
        if path.is_empty() {
            refuse!("type the name of a file");
        }
        app.emit(Work::Simulate(app.spec.clone(), path.into()));
        Ok(())
    }));
}

fn current(app: &App) -> &'static Setting {
    settings::all().nth(app.tabs.model.cursor.at).unwrap_or(&SIMULATE)
}

fn has_choices(app: &App) -> bool {
    !choices(current(app)).is_empty() && current(app).applies(&app.spec)
}

/// A role is typed as its flag takes it, with globs or `none`.
pub fn edit_setting(app: &mut App, name: &str) {
    if let Some(role) = Setting::of(Section::Columns).find(|role| role.name == name) {
        return edit(app, role);
    }
    app.tabs.model.cursor.at = settings::all().position(|own| own.name == name).unwrap_or(0);
    edit(app, current(app));
}

fn edit(app: &mut App, setting: &'static Setting) {
    if !setting.applies(&app.spec) {
        app.toast = Some(format!("The other settings leave no use for {}.", setting.name));
        return;
    }
    let mut listed = data::values_for(app, setting);
    if !listed.is_empty() {
        listed.push((setting.default(), "the default".into()));
    }
    listed.extend(choices(setting).into_iter().map(|(choice, means)| (choice, means.into())));
    app.overlay = Some(if listed.is_empty() {
        let (about, default) = (setting.about, setting.default());
        let default = if default.is_empty() { "none".into() } else { default };
        let hint =
            format!("{about}. Values: {}. Empty for the default, {default}.", range(setting));
        let text = settings::text(setting, &app.spec);
        Overlay::prompt(setting.name, hint, &text, move |app, text| set(app, setting, text))
            .for_setting(setting.name)
    } else {
        let item = |(choice, meaning): (String, String)| {
            Item::new(choice.clone(), meaning, move |app| pick(app, setting, &choice))
        };
        Overlay::menu(setting.name, listed.into_iter().map(item).collect())
    });
}

fn cycle(app: &mut App, by: isize) {
    let setting = current(app);
    let (choices, value) = (choices(setting), settings::text(setting, &app.spec));
    let index = choices.iter().position(|(choice, _)| *choice == value).unwrap_or(0);
    pick(app, setting, &choices[cycled(index, by, choices.len())].0);
}

fn pick(app: &mut App, setting: &Setting, choice: &str) {
    if let Err(error) = set(app, setting, choice) {
        app.complain(&error);
    }
}

/// Refuses a value that is wrong in itself. How it sits with the others shows as readiness.
fn set(app: &mut App, setting: &Setting, text: &str) -> Result<()> {
    // A preset brings defaults of its own, so under one the usual default is a real choice.
    let is_overridden = app.spec.method.preset.is_some()
        && setting.section == Section::Networks
        && (setting.field.default)().is_some();
    let is_overridden = is_overridden || supplies_learner(&app.spec, setting);
    let text = if text == setting.default() && !is_overridden { "" } else { text };
    if choices(setting).is_empty() {
        let mut alone = Spec::new(Default::default(), Default::default(), Some(Study::default()));
        if !setting.applies(&alone) {
            alone.method = app.spec.method.clone();
        }
        settings::write(setting, &mut alone, text)?;
        if setting.section == Section::Study { alone.check() } else { alone.method.check() }?;
    }
    settings::write(setting, &mut app.spec, text)?;
    drop_what_does_not_apply(app);
    Ok(())
}

/// Supplied predictions take the place of the default learner.
fn supplies_learner(spec: &Spec, setting: &Setting) -> bool {
    spec.method.nuisances.is_some() && setting == Setting::named("learner")
}

pub fn drop_what_does_not_apply(app: &mut App) {
    let mut dropped = Vec::new();
    for setting in settings::all() {
        if !setting.applies(&app.spec) && !setting.get(&app.spec).is_empty() {
            setting.reset(&mut app.spec);
            dropped.push(setting.name);
        }
    }
    if !dropped.is_empty() {
        app.toast = Some(format!("No longer in use, so cleared: {}.", dropped.join(", ")));
    }
}

/// Each setting's name and value, which is empty at its default.
pub fn chosen_settings(spec: &Spec) -> impl Iterator<Item = (&'static str, String)> {
    settings::all().map(|setting| (setting.name, settings::text(setting, spec)))
}

/// What stands for a setting that the spec leaves alone.
pub fn default_of(spec: &Spec, name: &str) -> Option<Text> {
    settings::all().find(|setting| setting.name == name).map(|setting| value(spec, setting))
}

fn value(spec: &Spec, setting: &Setting) -> Text {
    let is_preset = spec.method.preset.is_some() && setting.section == Section::Networks;
    match settings::text(setting, spec) {
        _ if !setting.applies(spec) => muted("not in use"),
        value if !value.is_empty() => Ink::Accent.of(value).bold() + Ink::Accent.of(" •"),
        _ if is_preset => plain("the paper's"),
        _ if supplies_learner(spec, setting) => plain(spec.method.chosen_learner().to_string()),
        _ => plain(setting.default()),
    }
}

fn draw(app: &App, screen: &mut Screen, area: Rect) {
    let width = area.width.saturating_sub(4);
    let command = screen.wrap(muted("$ ") + strong(app.command()), width);
    let command_rows = command.len().clamp(1, (area.height / 5).max(1).into()) as u16;
    let readiness = screen.wrap(readiness(app), width);
    let readiness_rows = readiness.len().min(2) as u16;
    let about_rows = if area.height >= 16 { 4 } else { 0 };
    let list_rows =
        Constraint::Max(settings::all().count() as u16 + settings::sections().count() as u16 + 3);
    let [list, about, bottom] = Layout::vertical([
        list_rows,
        Constraint::Min(about_rows),
        Constraint::Length(command_rows + readiness_rows + 2),
    ])
    .areas(area);
    draw_list(app, screen, list);
    let [about, file] =
        split(about, Direction::Horizontal, if about.height >= 12 { area.width / 3 } else { 0 });
    draw_about(app, screen, about);
    let inside =
        screen.pane(file, plain("The same as a spec") + muted(" · for cdml fit --spec"), false);
    let toml =
        if inside.is_empty() { String::new() } else { app.spec.to_toml().unwrap_or_default() };
    let is_set = |line: &&str| !line.is_empty() && !line.ends_with("= []");
    screen.lines(inside, toml.lines().filter(is_set).map(muted).collect());
    let inside = screen.pane(bottom, "The same from a script", false);
    let rest = screen.lines(Rect { height: command_rows.min(inside.height), ..inside }, command);
    screen.lines(Rect { height: readiness_rows, ..rest }.intersection(inside), readiness);
}

fn readiness(app: &App) -> Text {
    match &app.readiness {
        Load::Absent => with_keys("Open a table on {1} Data, or set simulate for a study."),
        Load::Pending => muted("Checking…"),
        Load::Failed(error) => refusal(error),
        Load::Ready(_) => {
            Ink::Good.of("✓ Ready").bold()
                + with_keys(&format!(". {{r}} starts it{}.", app.destination()))
        }
    }
}

fn draw_about(app: &App, screen: &mut Screen, area: Rect) {
    let setting = current(app);
    let inside = screen.pane(area, setting.name, false);
    screen.corner(area, labelled("default", setting.default()));
    let rest = screen.paragraph(inside, setting.about);
    let choices = choices(setting);
    if choices.is_empty() || usize::from(rest.height) <= choices.len() {
        screen.line(rest, labelled("Values:", range(setting)));
        return;
    }
    let row = |(choice, meaning): (String, &str)| {
        vec![Ink::Accent.of(choice).into(), plain(meaning).into()]
    };
    Table::new(
        [ScreenColumn::left(""), ScreenColumn::left("").between(1, u16::MAX)],
        choices.into_iter().map(row),
    )
    .draw(screen, rest);
}

fn draw_list(app: &App, screen: &mut Screen, area: Rect) {
    let inside = screen.pane(area, "Settings", true);
    let (cursor, total) = (&app.tabs.model.cursor, settings::all().count());
    screen.corner(area, muted(format!("{} of {total}", cursor.at + 1)));
    let window = cursor.window(total, inside.height.saturating_sub(1).into());
    let is_spaced = usize::from(inside.height) >= total + settings::sections().count();
    let mut above = None;
    let mut rows: Vec<(Option<usize>, Vec<Cell>)> = Vec::new();
    for (index, setting) in settings::all().enumerate().filter(|(index, _)| window.contains(index))
    {
        let opens_section = above.replace(setting.section) != Some(setting.section);
        if is_spaced && opens_section && index > 0 {
            rows.push((None, Vec::new()));
        }
        let section = if opens_section {
            Ink::Accent.of(<&str>::from(setting.section))
        } else {
            Text::default()
        };
        let name =
            if setting.applies(&app.spec) { plain(setting.name) } else { muted(setting.name) };
        let cells = [
            section,
            name,
            value(&app.spec, setting),
            muted(setting.default()),
            muted(range(setting)),
            muted(setting.about),
        ];
        rows.push((Some(index), cells.map(Cell::from).into()));
    }
    let columns = [
        ScreenColumn::left("").between(8, 8).optional(1),
        ScreenColumn::left("setting").between(12, 12),
        ScreenColumn::left("value").between(13, 16),
        ScreenColumn::left("default").between(10, 10).optional(3),
        ScreenColumn::left("range").between(35, 36).optional(2),
        ScreenColumn::left("").between(70, u16::MAX).optional(4),
    ];
    let (indexes, rows): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    let table = Table::new(columns, rows)
        .cursor(indexes.iter().position(|&index| index == Some(cursor.at)));
    for (index, line) in indexes.into_iter().zip(table.draw(screen, inside)) {
        if let Some(index) = index {
            screen.on_click(line, move |app| {
                if std::mem::replace(&mut app.tabs.model.cursor.at, index) == index {
                    edit(app, current(app));
                }
            });
        }
    }
}
