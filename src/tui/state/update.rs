//! Applies one message, and asks for whatever the new state lacks.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::Position;

use super::{App, Effect, Export, Load, Message, Work, key_name};
use crate::design::Description;
use crate::error::Error;
use crate::event;
use crate::spec::{DataSpec, Section, Setting, Spec};
use crate::tui::overlays::{self, Overlay};
use crate::tui::tabs;

pub fn update(app: &mut App, message: Message) -> Vec<Effect> {
    match message {
        Message::Input(event) => input(app, event),
        Message::Wake => {}
        Message::Read(spec) => {
            app.edit(spec);
            app.reload();
        }
        Message::Unheeded(key) => app.say(format!("{key} has nothing to change just now.")),
        Message::Browsed(folder, entries) => tabs::data::browsed(app, folder, entries),
        Message::Opened(data, Err(error)) if data == app.spec.data && retract(app, &error) => {}
        Message::Opened(data, table) if is_same_source(&data, &app.spec.data) => {
            app.table = table.into();
            check(app);
        }
        Message::Viewed(data, view) if app.asked.view.as_ref() == Some(&data) => match view {
            Err(error) if retract(app, &error) => {}
            view => app.view = view.into(),
        },
        Message::Checked(spec, verdict) if spec == app.spec => match verdict {
            Err(error) if retract(app, &error) => {}
            verdict => app.readiness = verdict.into(),
        },
        Message::Surveyed(data, survey) => app.tabs.data.explore.surveyed(&data, survey),
        Message::Balanced(spec, balance) => app.tabs.data.explore.balanced(&spec, balance),
        Message::Partitions(found) => app.partitions = found.into(),
        Message::Started(Ok(id)) => {
            app.toast = None;
            app.follow(id);
        }
        Message::Started(Err(error)) => {
            app.detach();
            if matches!(app.accepted, Some(Overlay::Form(_))) {
                overlays::reopen(app, &error);
            }
            app.run = Load::Failed(error);
        }
        Message::Followed(id, view) if app.asked.run.as_ref() == Some(&id) => {
            let older = std::mem::take(&mut app.run);
            let was_at_work = older.ready().is_some_and(|run| run.fit().is_none());
            app.run = view.map(|view| view.after(older)).into();
            if was_at_work {
                tabs::fit::announce_any_result(app);
            }
        }
        Message::Listed(cards) => tabs::runs::listed(app, cards),
        Message::Live(runs) => app.live_runs = runs,
        Message::Tried { run, gamma, penalty, answer } if is_shown(app, &run) => {
            app.tabs.gamma.answered(gamma, penalty, answer.as_ref().err());
            if let Err(error @ (Error::Input(_) | Error::Failure(_))) = &answer
                && app.tabs.gamma.is_tracing(gamma)
            {
                app.complain(error);
            }
            learn(app, answer.ok().map(|point| event::Event::Gamma(point.into())));
        }
        Message::Benchmarked { run, feature, answer } if is_shown(app, &run) => {
            tabs::sensitivity::answered(app, &feature, &answer);
            learn(app, answer.ok().map(event::Event::Benchmark));
        }
        Message::Exists(export) => {
            let question = match (export.path.display(), export.fills_folder()) {
                (path, true) => format!("{path} already has some of these figures. Replace them?"),
                (path, false) => format!("{path} already exists. Replace it?"),
            };
            app.overlay = Some(Overlay::confirm(question, move |app| {
                app.emit(Work::Export(Export { overwrite: true, ..export.clone() }));
            }));
        }
        Message::Exported(path) => {
            app.tabs.runs.drop_marks();
            app.toast = Some(format!("Wrote {}.", path.display()));
        }
        Message::Done(Ok(news)) => app.toast = Some(news).filter(|news| !news.is_empty()),
        Message::Done(Err(error)) if overlays::reopen(app, &error) => {}
        Message::Done(Err(error)) => app.complain(&error),
        Message::Opened(..)
        | Message::Viewed(..)
        | Message::Checked(..)
        | Message::Followed(..)
        | Message::Tried { .. }
        | Message::Benchmarked { .. } => {}
    }
    catch_up(app);
    std::mem::take(&mut app.effects)
}

/// Takes back the value that was just typed, if it is what is refused, and asks for it again.
fn retract(app: &mut App, refusal: &Error) -> bool {
    let is_at_fault = app.accepted.as_ref().is_some_and(|own| own.is_blamed_by(refusal));
    if is_at_fault && overlays::reopen(app, refusal) {
        app.history.retract(&mut app.spec);
    }
    is_at_fault
}

fn is_shown(app: &App, id: &str) -> bool {
    app.run.ready().is_some_and(|run| run.id == id)
}

fn learn(app: &mut App, event: Option<event::Event>) {
    if let (Some(run), Some(event)) = (app.run.ready_mut(), event) {
        run.learn(event);
    }
}

fn is_same_source(a: &DataSpec, b: &DataSpec) -> bool {
    let [a, b] = [a, b].map(|data| Spec::new(data.clone(), Default::default(), None));
    a.data.file == b.data.file && Setting::of(Section::File).all(|own| own.get(&a) == own.get(&b))
}

/// Tabs edit the spec freely. This notices, and reloads or rechecks.
fn catch_up(app: &mut App) {
    app.history.note(&app.spec);
    if app.asked.spec.as_ref() != Some(&app.spec) {
        let before = app.asked.spec.replace(app.spec.clone());
        if !before.is_some_and(|before| is_same_source(&before.data, &app.spec.data)) {
            (app.table, app.view, app.asked.view) = Default::default();
            if !app.spec.data.file.as_os_str().is_empty() {
                app.table = Load::Pending;
                app.emit(Work::Open(app.spec.data.clone()));
            }
        }
        check(app);
    }
    if app.asked.placement != app.start_options.placement {
        check(app);
    }
    if let Some(before) = app.refit_of.take().filter(|_| !matches!(app.table, Load::Failed(_))) {
        match (&app.readiness, app.spec != before) {
            _ if app.overlay.is_some() => app.refit_of = Some(before),
            (Load::Absent | Load::Pending, true) => app.refit_of = Some(before),
            (Load::Ready(_), true) => app.start(),
            _ => {}
        }
    }
    tabs::data::explore::catch_up(app);
    tabs::gamma::catch_up(app);
    let lists_runs = (app.tab.lists_runs)(app);
    if app.asked.lists_runs.replace(lists_runs) != Some(lists_runs) {
        // A list that is not kept fresh would offer the wrong runs.
        app.runs = Load::Pending;
        app.emit(Work::ListRuns(lists_runs));
    }
}

/// Asks for the table as the spec has it, where that is not as the file has it.
fn view(app: &mut App) {
    let Some(open) = app.table.ready() else { return };
    let wanted = tabs::data::lens(&app.spec.data);
    let is_plain = wanted.derive.is_empty() && wanted.filter.is_none() && wanted.missing.is_empty();
    let (wanted, table) = ((!is_plain).then_some(wanted), open.table.clone());
    if app.asked.view != wanted {
        (app.view, app.asked.view) = (Load::Absent, wanted.clone());
        wanted.into_iter().for_each(|data| app.emit(Work::View(data, table.clone())));
    }
}

fn check(app: &mut App) {
    view(app);
    tabs::data::refresh(app);
    app.asked.placement = app.start_options.placement.clone();
    app.readiness = match (app.spec.check(), app.table.ready()) {
        (_, None) if app.spec.needs_table() => Load::Absent,
        (Err(error), _) => Load::Failed(error),
        (Ok(_), Some(open)) if app.spec.needs_table() => {
            app.emit(Work::Check(
                app.spec.clone(),
                open.table.clone(),
                app.asked.placement.clone(),
            ));
            Load::Pending
        }
        (Ok(_), _) => Load::Ready(Description::default()),
    };
}

fn input(app: &mut App, event: Event) {
    match &event {
        // Esc and the next key, sent together over a slow link, arrive as that key with Alt.
        Event::Key(KeyEvent { code: code @ KeyCode::Char(_), modifiers, .. })
            if *modifiers - KeyModifiers::SHIFT == KeyModifiers::ALT =>
        {
            [KeyCode::Esc, *code].into_iter().for_each(|code| input(app, Event::Key(code.into())));
        }
        Event::Key(key) if key.kind != KeyEventKind::Release => {
            (app.toast, app.accepted) = (None, None);
            let name = key_name(key);
            if !app.interrupt(&name) && !overlays::input(app, &name, &event) {
                app.press(&name);
            }
        }
        Event::Paste(_) => drop(overlays::input(app, "", &event)),
        Event::Mouse(mouse) => point(app, mouse, &event),
        _ => {}
    }
}

fn point(app: &mut App, mouse: &MouseEvent, event: &Event) {
    let key = match mouse.kind {
        MouseEventKind::ScrollUp => "up",
        MouseEventKind::ScrollDown => "down",
        MouseEventKind::Down(MouseButton::Left) => {
            (app.toast, app.accepted) = (None, None);
            let at = Position::new(mouse.column, mouse.row);
            // Taken, since a second click before the next frame would aim at an old screen.
            let targets = std::mem::take(&mut app.targets);
            if let Some(target) = targets.iter().rfind(|target| target.area.contains(at)) {
                (target.click)(app);
            }
            return;
        }
        _ => return,
    };
    if !overlays::input(app, key, event) {
        app.press(key);
    }
}
