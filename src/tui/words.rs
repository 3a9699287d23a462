//! Phrases and figures that tabs, forms and the header show alike.

use super::flags::in_keys;
use crate::design::Description;
use crate::error::Error;
use crate::infer::{Estimate, is_found};
use crate::report::{contrasts, number_like};
use crate::runs::Status;
use crate::spec::Spec;
use crate::tui::look::Ink;
use crate::tui::state::RunView;
use crate::tui::widgets::{Text, muted, plain};

/// What a run asks: the effect of what on what.
pub fn question(spec: &Spec, description: &Description) -> Text {
    match &spec.study {
        Some(study) => plain(format!("study of {}", study.design)),
        None => effect_of(&contrasts(&spec.data, description), &description.outcomes()),
    }
}

pub fn effect_of(treatment: &str, outcome: &str) -> Text {
    Ink::Treatment.of(treatment) + muted(" → ") + Ink::Outcome.of(outcome)
}

pub fn status(status: &Status) -> Text {
    let ink = match status {
        Status::Running => Ink::Accent,
        Status::Done => Ink::Good,
        Status::Queued | Status::Paused | Status::Stopped => Ink::Warn,
        Status::Interrupted | Status::Failed(_) => Ink::Bad,
    };
    ink.of(status.to_string())
}

pub fn theta(estimate: Estimate) -> String {
    number_like(estimate.theta, estimate.se)
}

pub fn se(estimate: Estimate) -> String {
    number_like(estimate.se, estimate.se)
}

/// An R², a weight or a correlation.
pub fn ratio(value: f64) -> String {
    if value.abs() < 10.0 { format!("{value:.3}") } else { crate::report::number(value) }
}

pub fn labelled(label: &str, value: impl Into<Text>) -> Text {
    muted(format!("{label} ")) + value
}

/// A command as it is typed in a shell.
pub fn shell_line(command: String) -> Text {
    muted(format!("$ {command}"))
}

pub fn note(text: &str) -> Text {
    muted("· ") + in_keys(text)
}

pub fn warning(text: &str) -> Text {
    Ink::Warn.of("! ").bold() + in_keys(text)
}

pub fn refusal(error: &Error) -> Text {
    Ink::Bad.of("✗ ").bold() + in_keys(&error.to_string().replace('\n', " "))
}

pub fn verdict(passed: bool, text: &str) -> Text {
    if passed { Ink::Good.of("✓ ") + text } else { warning(text) }
}

/// A sentence in which each `{key}` is picked out.
pub fn with_keys(sentence: &str) -> Text {
    let parts = sentence.split(['{', '}']).enumerate();
    let part =
        |(index, part)| if index % 2 == 1 { Ink::Accent.of(part).bold() } else { plain(part) };
    parts.map(part).fold(Text::default(), |text, part| text + part)
}

/// The meter's latest reading of plain DML's bias.
pub fn leftover(run: &RunView) -> Option<Text> {
    let result = run.fit().and_then(|fit| fit.leftover.as_ref());
    let bias = result.map(|own| own.bias).or(run.state.live.leftover)?;
    let is_found = result
        .map_or_else(|| run.state.estimate().is_some_and(|of| is_found(bias, of)), |own| own.found);
    let ink = if is_found { Ink::Warn } else { Ink::Text };
    Some(muted("leftover bias ") + ink.of(theta(bias)) + muted(format!(" ± {}", se(bias))))
}
