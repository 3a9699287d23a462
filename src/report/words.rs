//! Results in plain sentences.

use std::borrow::Cow;

use super::numbers::{number, number_like, percent};
use crate::design::{Description, Levels};
use crate::event::FitResult;
use crate::infer::{self, DoseCurve, DosePoint, Estimate, Sensitivity};
use crate::spec::{DataSpec, Model};

/// Replaces what could steer a terminal or reorder the text around it.
pub fn printable(text: &str) -> Cow<'_, str> {
    let replacement = |c: char| match c {
        '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => Some(' '),
        '\u{061c}'
        | '\u{200e}'
        | '\u{200f}'
        | '\u{202a}'..='\u{202e}'
        | '\u{2066}'..='\u{2069}' => Some('?'),
        // XML cannot hold these two.
        '\u{fffe}' | '\u{ffff}' => Some('?'),
        _ => c.is_control().then_some('?'),
    };
    if text.chars().any(|c| replacement(c).is_some()) {
        text.chars().map(|c| replacement(c).unwrap_or(c)).collect()
    } else {
        text.into()
    }
}

/// A fit's [`sentence`], or that of the average effect where the slope would misstate it.
pub fn conclusion(description: &Description, fit: &FitResult) -> String {
    let slope = fit.analysis.estimate;
    if let Some(turn) = fit.analysis.curves.first().and_then(turn) {
        return format!("{} {turn}", sentence(description, fit.model, slope, fit.level));
    }
    let Some(average) = fit.analysis.average.filter(|average| average.differs) else {
        return sentence(description, fit.model, slope, fit.level);
    };
    format!(
        "The effect varies, so θ = {} is not its average: θ gives most weight to rows that are \
         about as likely to be treated as not. {}",
        number_like(slope.theta, 10.0 * slope.se),
        sentence(description, Model::Ate, average.estimate, fit.level)
    )
}

/// What one slope cannot say: that the curve both rises and falls, beyond its band.
fn turn(curve: &DoseCurve) -> Option<String> {
    let points = &curve.points;
    [(1.0, "rises to a peak", "falls"), (-1.0, "falls to a low", "rises")].into_iter().find_map(
        |(sign, first, then)| {
            let height = |at: &usize| sign * points[*at].mean.estimate.theta;
            let top = (0..points.len()).max_by(|a, b| height(a).total_cmp(&height(b)))?;
            let is_below = |own: &DosePoint| {
                let [own, top] = [own, &points[top]].map(|own| own.mean.joint_band);
                if sign > 0.0 { own[1] < top[0] } else { own[0] > top[1] }
            };
            let dose = number_like(points[top].at, points[points.len() - 1].at - points[0].at);
            (points[..top].iter().any(is_below) && points[top..].iter().any(is_below))
                .then(|| format!("The curve {first} near a dose of {dose}, and then {then}."))
        },
    )
}

/// The result, and the assumption that makes it an effect.
pub fn sentence(description: &Description, model: Model, estimate: Estimate, level: f64) -> String {
    let Description { treatment, outcome, .. } = description;
    let change = match &description.treatment_levels {
        Some(Levels { zero, one }) => format!("Setting {treatment} from {zero} to {one}"),
        None if description.schedule.is_some() => "The treatment".into(),
        None => format!("One more unit of {treatment}"),
    };
    let [low, high] = estimate.interval(level);
    // A curve can rise and fall a long way about a line that does neither.
    if model == Model::Dose && (low..=high).contains(&0.0) {
        let text = format!(
            "Over all doses, {treatment} neither clearly raises nor lowers {outcome}, if {}. Chance \
             alone could give the slope of the line nearest to the curve.",
            assumption(description)
        );
        return printable(&text).into();
    }
    let direction = if estimate.theta < 0.0 { "lowers" } else { "raises" };
    let roughly =
        |scale: f64| number_like(scale * estimate.theta.abs(), 10.0 * scale * estimate.se);
    let effect = match &description.outcome_levels {
        Some(Levels { one, .. }) => format!(
            "the chance that {outcome} is {one} by about {} percentage points",
            roughly(100.0)
        ),
        None => format!("{outcome} by about {}", roughly(1.0)),
    };
    let population = infer::wording(model).population;
    let claim = format!("{change} {direction} {effect} {population}");
    let doubt = match [low, high] {
        [low, _] if low.is_nan() => " But no one effect suits all the instruments.",
        [low, _] if low.is_infinite() => {
            " But the first stage is too weak to tell its size or sign."
        }
        [low, high] if (low..=high).contains(&0.0) => {
            " Chance alone could give an estimate this size."
        }
        _ => "",
    };
    printable(&format!("{}, if {}.{doubt}", claim.trim_end(), assumption(description))).into()
}

fn assumption(description: &Description) -> String {
    let Description { treatment, instruments, .. } = description;
    match &instruments[..] {
        _ if description.schedule.is_some() => format!(
            "trends would have been parallel without it{}",
            if description.features.is_empty() { "" } else { ", given the features" }
        ),
        [] => "the features cover all confounding".into(),
        [only] => format!(
            "{only} is as good as random given the features and acts only through {treatment}"
        ),
        _ => format!(
            "the instruments are as good as random given the features and act only through \
             {treatment}"
        ),
    }
}

pub fn robustness_sentence(description: &Description, sensitivity: &Sensitivity) -> String {
    printable(&format!(
        "To bring the estimate to zero, an unobserved confounder would have to explain {} of the \
         variation that the features leave in both {} and {}.",
        percent(sensitivity.robustness_value),
        description.treatment,
        description.outcome
    ))
    .into()
}

/// What follows "the effect of", where a column of dates stands for the treatment.
pub(super) fn dated_treatment(data: &DataSpec, description: &Description) -> Option<String> {
    let is_dated = data.first_treated.is_some() && data.treatment.is_empty();
    is_dated.then(|| format!("the treatment (dated by {})", description.treatment))
}

/// The treatment, with the levels that are compared unless they are a plain 1 and 0.
pub fn contrast(data: &DataSpec, description: &Description) -> String {
    let treatment = &description.treatment;
    match &description.treatment_levels {
        None if description.schedule.is_some() => format!("Treated from {treatment}"),
        levels => with_levels(treatment, levels.as_ref(), data.control.is_some()),
    }
}

/// Such as `tg (4 vs 0)`. A plain 1 and 0 are named only if they were chosen among others.
pub(super) fn with_levels(name: &str, levels: Option<&Levels>, are_chosen: bool) -> String {
    match levels {
        Some(Levels { zero, one }) if are_chosen || zero != "0" || one != "1" => {
            format!("{name} ({one} vs {zero})")
        }
        _ => name.into(),
    }
}

/// The same for a whole run, which may have several treatments or arms.
pub fn contrasts(data: &DataSpec, description: &Description) -> String {
    match description.other_treatments.is_empty() && !description.has_arms {
        true => contrast(data, description),
        false => description.treatments(),
    }
}

/// Such as `γ = 0.3`.
pub(super) fn gamma_phrase(gamma: f64) -> String {
    format!("γ = {}", number(gamma))
}

/// Names with commas between, up to a number that can still be read.
pub(super) fn first_names(names: &[String], most: usize) -> String {
    match names.split_at_checked(most) {
        Some((shown, rest)) if !rest.is_empty() => {
            format!("{} and {} more", shown.join(", "), super::count(rest.len()))
        }
        _ => names.join(", "),
    }
}

pub(super) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_steers_a_terminal_is_printable() {
        assert_eq!(printable("a\x1b[2J\u{9b}\u{202e}b\nç年"), "a?[2J??b ç年");
    }

    #[test]
    fn the_sentence_follows_the_kind_of_treatment_and_outcome() {
        let levels = |zero: &str, one: &str| Some(Levels { zero: zero.into(), one: one.into() });
        let mut description =
            Description { treatment: "dose".into(), outcome: "cure".into(), ..Default::default() };
        assert_eq!(
            sentence(&description, Model::Plr, Estimate::new(8.524, 1.32), 0.95),
            "One more unit of dose raises cure by about 8.5, if the features cover all confounding."
        );
        description.treatment_levels = levels("low", "high");
        description.outcome_levels = levels("no", "yes");
        assert_eq!(
            sentence(&description, Model::Att, Estimate::new(-0.042, 0.023), 0.95),
            "Setting dose from low to high lowers the chance that cure is yes by about 4.2 \
             percentage points on average among the treated, if the features cover all confounding. \
             Chance alone could give an estimate this size."
        );
    }
}
