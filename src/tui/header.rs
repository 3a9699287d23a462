//! The line under the tab bar: what the tab is about, and how the runs stand. It takes a second
//! line where the first has no room for the conditions of a fit, or for the other runs.

use ratatui::layout::Rect;

use super::look::Ink;
use super::state::{App, LiveRun, Load, RunView};
use super::tabs::{DATA, MODEL, runs};
use super::widgets::{Screen, Text, below, gauge, indented, muted, plain, strong};
use super::words::{question, status};
use crate::report::{self, count, counted, duration};
use crate::runs::Status;

const GAP: &str = "  ";

/// Returns the area under it.
pub fn draw(app: &App, screen: &mut Screen, area: Rect) -> Rect {
    let row = indented(area);
    let (subject, conditions) = ((app.tab.subject)(app), conditions(app));
    let own = app.run.ready().map(|run| progress(run, row.width)).unwrap_or_default();
    let others = others(app, screen, if conditions.is_empty() { row.width } else { row.width / 2 });
    let together =
        [subject.clone(), conditions.clone(), vec![others.clone(), own.clone()]].concat();
    if screen.width(&Text::join(together, GAP)) <= row.width
        || (conditions.is_empty() && others == Text::default())
    {
        draw_line(screen, row, [subject, conditions].concat(), Text::join([others, own], GAP));
        return below(area, 1);
    }
    draw_line(screen, row, subject, own);
    draw_line(screen, below(row, 1), vec![Text::join(conditions, GAP)], others);
    below(area, 2)
}

fn draw_line(screen: &mut Screen, row: Rect, left: Vec<Text>, right: Text) {
    let room = row.width.saturating_sub(screen.line_right(row, right).width + 2);
    let left = screen.fitting(left, GAP, room);
    screen.line(Rect { width: room, ..row }, left);
}

/// What the run on screen is about, most needed first.
pub fn run_subject(app: &App) -> Vec<Text> {
    let Some(run) = app.run.ready() else { return Vec::new() };
    let mut parts = vec![question(&run.spec, &run.description).bold()];
    let about = &run.description;
    if let Some(sweep) = &run.plan.sweep {
        parts.extend([plain(format!("sweep of run {}", sweep.of)), muted(&about.table)]);
        return parts;
    }
    if run.spec.study.is_none() {
        let sizes = [counted(about.rows, "row"), counted(about.features.len(), "feature")];
        parts.push(plain(&about.table));
        parts.extend(sizes.map(muted));
    }
    parts.push(muted(format!("{} by {}", run.plan.model, run.plan.learner)));
    parts.extend(run.plan.paper.then(|| muted("the paper's set-up")));
    parts.push(muted(format!("seed {}", run.plan.seed)));
    parts
}

/// The clusters, the weights and the filter of the next run or of the run on screen.
fn conditions(app: &App) -> Vec<Text> {
    let (data, about) = match app.run.ready() {
        _ if [DATA.name, MODEL.name].contains(&app.tab.name) => {
            (&app.spec.data, app.readiness.ready())
        }
        Some(run) if !runs::is_shown(app) => (&run.spec.data, Some(&run.description)),
        _ => return Vec::new(),
    };
    let named = data.cluster.clone().filter(|name| name != "none");
    let clusters = about.and_then(|about| about.clustered_by()).or(named);
    let all =
        [("clustered by ", &clusters), ("weighted by ", &data.weights), ("where ", &data.filter)];
    all.into_iter().filter_map(|(words, what)| Some(muted(words) + what.as_deref()?)).collect()
}

fn progress(run: &RunView, width: u16) -> Text {
    let name = run.name.as_ref().filter(|_| width >= 100).map(strong).unwrap_or_default();
    let mut parts = vec![muted(format!("run {}", run.id)), name, status(&run.status)];
    let share = run.state.progress();
    match run.status {
        Status::Done => parts.push(muted(format!("in {}", duration(run.elapsed)))),
        Status::Queued | Status::Failed(_) => {}
        _ => {
            parts.push(gauge(share, (width / 10).into(), Ink::Accent));
            parts.push(report::progress(share).into());
            let left = run.seconds_left.filter(|_| matches!(run.status, Status::Running));
            parts.extend(left.map(|seconds| muted(format!("{} left", duration(seconds)))));
        }
    }
    Text::join(parts, " ")
}

/// The runs that are going beside the one on screen: by number, or where they are many by count.
fn others(app: &App, screen: &Screen, room: u16) -> Text {
    // The run that is on its way to the screen would flash by as another.
    let is_other = |run: &&LiveRun| match &app.run {
        Load::Pending => false,
        shown => shown.ready().is_none_or(|shown| shown.id != run.id),
    };
    let listed = |most: usize| {
        let part = |state: Status| {
            let runs =
                app.live_runs.iter().rev().filter(is_other).filter(|run| run.status == state);
            let runs: Vec<&LiveRun> = runs.collect();
            let ids = || runs.iter().map(|run| &*run.id).collect::<Vec<_>>().join(", ");
            Some(match runs[..] {
                [] => return None,
                [run] if state == Status::Running => {
                    let share = muted(format!(" {}", report::progress(run.progress)));
                    plain(format!("run {} ", run.id)) + status(&state) + share
                }
                [run] => plain(format!("run {} ", run.id)) + status(&state),
                _ if runs.len() <= most => plain(format!("runs {} ", ids())) + status(&state),
                _ => plain(format!("{} runs ", count(runs.len()))) + status(&state),
            })
        };
        Text::join(
            [Status::Running, Status::Paused, Status::Queued].into_iter().filter_map(part),
            " · ",
        )
    };
    let fits = |text: &Text| screen.width(text) <= room;
    [8, 3].into_iter().map(listed).find(fits).unwrap_or_else(|| listed(0))
}
