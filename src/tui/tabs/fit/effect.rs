//! The estimate in figures and in words, and until it is final whether it has settled.

use ratatui::layout::Rect;

use super::answer;
use crate::event::{FitResult, Stage, Standing};
use crate::finding::{Finding, Severity};
use crate::infer::Estimate;
use crate::report::{self, counted, duration, number_like};
use crate::runs::Status;
use crate::tui::look::Ink;
use crate::tui::state::RunView;
use crate::tui::tabs::waiting::situation;
use crate::tui::widgets::{Screen, Text, below, muted, plain};
use crate::tui::words::{labelled, se, theta, verdict, warning, with_keys};

/// Returns the area under it.
pub fn draw(run: &RunView, screen: &mut Screen, area: Rect) -> Rect {
    let width = area.width.saturating_sub(4);
    let is_roomy = area.height >= 30 && width >= 100;
    let mut figures =
        run.state.estimate().map(|estimate| figures(run, estimate)).unwrap_or_default();
    let beside = run.fit().filter(|_| !answer::is_shown(run)).map(beside).unwrap_or_default();
    let has_room_beside = screen.width(&figures) + screen.width(&beside) + 4 <= width;
    if run.state.estimate().is_none() {
        figures = muted("θ̂ comes with the first predictions.");
    }
    let paragraphs = [figures].into_iter().chain(explanations(run, is_roomy));
    let lines: Vec<Text> = paragraphs.flat_map(|text| screen.wrap(text, width)).collect();
    let place =
        Rect { height: (lines.len().clamp(2, 100) as u16 + 2).min(area.height / 2 + 1), ..area };

    let inside = screen.pane(place, "Effect", false);
    screen.lines(inside, lines);
    match run.fit() {
        Some(_) if has_room_beside || beside == Text::default() => {
            _ = screen.line_right(inside, beside)
        }
        Some(_) => _ = screen.corner(place, beside),
        None => _ = screen.corner(place, provisional(run)),
    }
    if run.fit().is_some() {
        let verdicts = screen.fitting(verdicts(run), "  ", width);
        screen.caption(place, verdicts);
    }
    below(area, place.height)
}

fn figures(run: &RunView, estimate: Estimate) -> Text {
    let kind = if estimate.anderson_rubin.is_some() { "AR set" } else { "CI" };
    let level = format!("{}% {kind}", (run.plan.level * 1e4).round() / 100.0);
    let mut parts = vec![
        Ink::Accent.of(format!("θ̂ = {}", theta(estimate))).bold(),
        labelled(&level, report::interval(estimate, run.plan.level)),
        labelled("se", se(estimate)),
    ];
    if let Some(fit) = run.fit() {
        parts.push(muted(report::p_phrase(estimate.p_value())));
        parts.extend(fit.gamma.map(|gamma| {
            labelled("γ", gamma.value.to_string())
                + muted(if gamma.tuned { " tuned" } else { " fixed" })
        }));
        parts.extend(
            fit.analysis
                .first_stage
                .as_ref()
                .map(|stage| labelled("stage 1 F", report::f_statistic(stage))),
        );
    }
    Text::join(parts, "   ")
}

fn beside(fit: &FitResult) -> Text {
    let part = |(name, other): (&str, Estimate)| {
        labelled(name, number_like(other.theta, fit.analysis.estimate.se))
    };
    Text::join(answer::simpler(fit).into_iter().map(part), "   ")
}

fn provisional(run: &RunView) -> Text {
    let live = &run.state.live;
    let mut parts = vec![Ink::Warn.of("provisional"), plain(live.stage.to_string())];
    parts.extend(
        (run.plan.repeats > 1)
            .then(|| muted(format!("repeat {} of {}", live.index + 1, run.plan.repeats))),
    );
    Text::join(parts, " · ")
}

/// Whether it is worth waiting on.
fn outlook(run: &RunView) -> Text {
    let (state, live) = (&run.state, &run.state.live);
    let is_unmeasured =
        live.provisional.as_ref().is_some_and(|own| own.standing == Standing::Unmeasured);
    let words = match (state.settled_for(), live.stage) {
        _ if state.is_estimate_fixed() => {
            "θ̂ has settled, and the work that is left cannot move it.".into()
        }
        (Some(seconds), _) => {
            format!("θ̂ has settled: within a quarter of its se for {}.", duration(seconds))
        }
        _ if !state.repeats.is_empty() => {
            return muted("Not settled: θ̂ is the median of the repeats so far.");
        }
        _ if is_unmeasured => {
            return muted("Not settled: the learners' leftover bias is yet to be measured.");
        }
        (None, Stage::Pilot) => {
            return muted("Not settled: the learners are at work on their predictions.");
        }
        (None, Stage::Refit) => {
            return muted("Not settled: the outcome is being learned, less the effect so far.");
        }
        (None, _) => return muted("Not settled: the networks are training on at each γ."),
    };
    Ink::Good.of("✓ ") + words + with_keys(" {f} finishes now.")
}

fn explanations(run: &RunView, is_roomy: bool) -> Vec<Text> {
    let mut paragraphs = Vec::new();
    let Some(fit) = run.fit() else {
        paragraphs.extend(run.troubles.iter().map(|trouble| warning(trouble)));
        match (run.state.estimate(), &run.status) {
            (Some(estimate), Status::Running) => {
                let so_far =
                    report::sentence(&run.description, run.plan.model, estimate, run.plan.level);
                paragraphs.push(outlook(run));
                paragraphs.extend(run.jobs.as_ref().map(|_| situation(run)));
                paragraphs.extend(is_roomy.then(|| muted(format!("So far: {so_far}"))));
            }
            _ => paragraphs.push(situation(run)),
        }
        return paragraphs;
    };
    paragraphs.push(plain(report::conclusion(&run.description, fit)));
    paragraphs
        .extend(fit.was_finished_early().then(|| warning("It was finished early, on request.")));
    paragraphs.extend(report::several::reading(&run.report(), fit).into_iter().map(plain));
    if fit.several.is_some() || !fit.analysis.curves.is_empty() {
        paragraphs.push(with_keys("There is more on {8} Effects."));
    }
    paragraphs
        .extend(report::correction(fit).into_iter().chain(report::gamma_caveat(fit)).map(muted));
    if let Some(set) = fit.analysis.first_stage.as_ref().and_then(|stage| stage.anderson_rubin) {
        let set = report::confidence_set(set, fit.analysis.estimate.se);
        paragraphs
            .push(warning(&format!("The instrument is weak. Anderson-Rubin interval: {set}")));
    }
    if let (Some(sensitivity), true) = (&fit.analysis.sensitivity, is_roomy) {
        paragraphs.push(muted(report::robustness_sentence(&run.description, sensitivity)));
    }
    if let (Some(found), true) = (run.over_time(), is_roomy) {
        paragraphs.push(muted(report::bound_notes(found.bound, fit.analysis.estimate).join(" ")));
    }
    paragraphs
}

/// What needs a look comes first.
fn verdicts(run: &RunView) -> Vec<Text> {
    let report = run.report();
    let concerns = report.findings().filter(|each| each.is_fault()).count() + run.troubles.len();
    let concerns = concerns + report::several::faults(&report).len();
    let lead = match concerns {
        0 => verdict(true, "every check passed"),
        _ => warning(&counted(concerns, "thing")) + with_keys(" to look at on {5} Checks"),
    };
    let mut checks = report.checks();
    checks.retain(|(_, check)| check.severity != Severity::Skipped);
    checks.sort_by_key(|(_, check)| !check.is_fault());
    let line = |(_, check)| verdict(!Finding::is_fault(check), &report::worded(check).statement);
    [lead].into_iter().chain(checks.into_iter().map(line)).collect()
}
