//! Who benefits, in words: features, rules and verdicts.

use chrono::{NaiveDate, NaiveTime};

use super::numbers::{interval, number, number_like, p_phrase, percent};
use super::{Report, printable};
use crate::design::{Code, Cycle, Meaning, Novel, Novelty};
use crate::infer::Estimate;
use crate::infer::varying::{Condition, Modifier, Policy, Rule, Span, Varying};
use crate::words::{counted, listed, quoted, with_thousands};

pub const IMPORTANCE: &str = "Importance is a feature's share in how far the predicted effects \
                              move when each in turn is shuffled.";
const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// What is measured, such as `age` or `weekday of visit`.
pub fn subject(Code { source, meaning, .. }: &Code) -> String {
    match meaning {
        Meaning::Place(Cycle::Year) => format!("day of the year of {source}"),
        Meaning::Place(Cycle::Week) => format!("weekday of {source}"),
        Meaning::Place(Cycle::Day) => format!("time of day of {source}"),
        _ => source.clone(),
    }
}

/// A value in the table's units, with all the digits that a cut needs.
fn value(code: &Code, value: f64) -> String {
    let time = |share: f64| {
        let seconds = (share.rem_euclid(1.0) * 86_400.0) as u32;
        let time = NaiveTime::from_num_seconds_from_midnight_opt(seconds, 0);
        time.unwrap_or_default().format("%H:%M").to_string()
    };
    match (&code.meaning, NaiveDate::from_epoch_days(value.floor() as i32)) {
        (Meaning::Date, Some(date)) if value.fract() == 0.0 => date.to_string(),
        (Meaning::Date, Some(date)) => format!("{date} {}", time(value)),
        (Meaning::Time | Meaning::Place(Cycle::Day), _) => time(value),
        (Meaning::Place(Cycle::Week), _) => WEEKDAYS[(value as usize).min(6)].into(),
        _ if code.is_two_valued || !(1e-5..1e15).contains(&value.abs()) => number(value),
        // Years and the like read badly with a comma.
        _ if value.abs() < 1e4 => value.to_string(),
        _ => format!(
            "{}{}",
            if value < 0.0 { "-" } else { "" },
            with_thousands(value.abs().to_string())
        ),
    }
}

/// What a feature of two values is at its low or its high one.
fn state(code: &Code, is_high: bool) -> String {
    let (end, not) = (usize::from(is_high), if is_high { "" } else { "not " });
    match &code.meaning {
        Meaning::Gap => format!("{not}missing"),
        Meaning::Level(label) => format!("{not}{label}"),
        Meaning::Pair { labels, .. } => labels[end].clone(),
        _ => value(code, code.decode(code.range[end])),
    }
}

/// Such as `over 30, up to 45`.
pub fn span(codes: &[Code], span: Span) -> String {
    let code = &codes[span.feature];
    printable(&match (span.above, span.up_to) {
        (None, None) => "missing".into(),
        (above, _) if code.is_two_valued => state(code, above.is_some()),
        (above, up_to) if code.meaning == Meaning::Place(Cycle::Week) => {
            let days = [above.map_or(0.0, |day| day + 1.0), up_to.unwrap_or(6.0)];
            let [first, last] = days.map(|day| value(code, day));
            if first == last { first } else { format!("{first} to {last}") }
        }
        (Some(low), Some(high)) => {
            format!("over {}, up to {}", value(code, low), value(code, high))
        }
        (Some(low), None) => format!("over {}", value(code, low)),
        (None, Some(high)) => format!("up to {}", value(code, high)),
    })
    .into()
}

/// What a slope of the linear summary is for, and the multiple of it that is shown.
fn slope_name(codes: &[Code], references: &[usize], feature: usize) -> (String, f64) {
    let code = &codes[feature];
    if !code.is_two_valued {
        let unit = if code.meaning == Meaning::Date { ", by the day" } else { "" };
        return (subject(code) + unit, 1.0);
    }
    let reference = references.iter().map(|&at| &codes[at]).find(|own| own.source == code.source);
    let other =
        reference.filter(|_| code.is_level()).map_or(state(code, false), |own| state(own, true));
    let [low, high] = code.range.map(|end| code.decode(end));
    (format!("{}: {} vs {other}", subject(code), state(code, true)), high - low)
}

/// Each with its name. That of a feature with two values is the step from one to the other.
pub fn slopes(codes: &[Code], varying: &Varying) -> Vec<(String, Estimate)> {
    let named = |&(feature, own): &(usize, Estimate)| {
        let (name, step) = slope_name(codes, &varying.linear.references, feature);
        (name, Estimate { theta: step * own.theta, se: step * own.se, ..own })
    };
    varying.linear.slopes.iter().map(named).collect()
}

pub fn linear_notes(varying: &Varying) -> Vec<String> {
    let meaning = "Each is the change in the effect for one unit of the feature, given the others.";
    let choice = "One fold chose these among many features, and the others estimated them.";
    [meaning]
        .into_iter()
        .chain(varying.linear.is_selected.then_some(choice))
        .map(Into::into)
        .collect()
}

/// What a feature's profile runs along.
pub fn profiled(codes: &[Code], modifier: &Modifier) -> String {
    modifier.profile.first().map_or_default(|(span, _)| subject(&codes[span.feature]))
}

fn condition(codes: &[Code], Condition { feature, cut, is_above }: Condition) -> String {
    let code = &codes[feature];
    let test = match code.is_two_valued {
        true => state(code, is_above),
        false => format!("{} {}", if is_above { "over" } else { "at most" }, value(code, cut)),
    };
    let gaps = if code.has_gaps && !is_above { " (or missing)" } else { "" };
    format!("{} is {test}{gaps}", subject(code))
}

/// Such as `Treat the rows where age is over 40 and marr is 1.`
pub fn rule(report: &Report, policy: &Policy) -> String {
    let about = report.description;
    let whom = match &policy.rule {
        Rule::Any(0.0) => "no one".into(),
        Rule::Any(1.0) => "everyone".into(),
        Rule::Any(share) => format!("any {} of the rows", percent(*share)),
        &Rule::Drawn(only, chances) => {
            let rows = format!("the rows where {}", condition(&about.codes, only));
            match chances {
                [1.0, others] => format!("{rows}, and a random {} of the others", percent(others)),
                [within, _] => format!("a random {} of {rows}", percent(within)),
            }
        }
        Rule::Where(clauses) => {
            let clause = |all: &Vec<Condition>| {
                Vec::from_iter(all.iter().map(|&own| condition(&about.codes, own))).join(" and ")
            };
            let clauses = Vec::from_iter(clauses.iter().map(clause));
            format!("the rows where {}", clauses.join(", and those where "))
        }
    };
    printable(&match about.treatment_levels {
        Some(_) => format!("Treat {whom}."),
        None => format!("Give one more unit of {} to {whom}.", about.treatment),
    })
    .into()
}

/// Such as `Whom to treat at a cost of 2`.
pub fn rule_title(report: &Report) -> String {
    let cost = report.plan.cost.map(|cost| format!(" at a cost of {}", number(cost)));
    let budget = |share| format!(" within a budget of {}", percent(share));
    format!("Whom to treat{}", cost.or(report.plan.budget.map(budget)).unwrap_or_default())
}

/// Each rival of the rule with its key and its name, and the rule's gain over it.
pub fn gains(policy: &Policy) -> [(&'static str, &'static str, Option<Estimate>); 3] {
    [
        ("over_no_one", "treating no one", policy.over_no_one),
        ("over_everyone", "treating everyone", policy.over_everyone),
        ("over_chance", "as many at random", policy.over_chance),
    ]
}

/// Those of the [`gains`] that are over a rival other than the rule itself.
pub fn distinct_gains(policy: &Policy) -> impl Iterator<Item = (&'static str, Estimate)> {
    let all = gains(policy).into_iter();
    all.filter_map(|(_, name, own)| Some((name, own.filter(|own| own.se > 0.0)?)))
}

pub fn rule_note(report: &Report, policy: &Policy) -> String {
    let scope = match policy.rule {
        Rule::Any(_) => "No subgroup does clearly better.".into(),
        _ => format!(
            "That is {} of them. Each fold is judged by the rule that the other folds give.",
            percent(policy.share)
        ),
    };
    let outcome = printable(&report.description.outcome);
    let kept = report.plan.trim.map_or("", |_| " that --trim keeps");
    format!(
        "{scope} Gains are in {outcome}, net of any cost, as means over all rows{kept}. More is taken \
         to be better."
    )
}

/// The test's verdict, and how far the rows' effects spread. `like` sets the decimals.
pub fn verdict(varying: &Varying, like: f64) -> String {
    let [low, _, high] = varying.percentiles.map(|effect| number_like(effect, 10.0 * like));
    let spread = match low == high {
        true => format!("The rows' predicted effects are about {low}."),
        false => format!("Nine in ten rows have a predicted effect from {low} to {high}."),
    };
    let p = p_phrase(varying.p_value);
    match varying.found {
        true => format!("The effect varies with the features ({p}). {spread}"),
        false => {
            format!("There is no evidence that the effect varies with the features ({p}). {spread}")
        }
    }
}

/// The statistic behind the verdict.
pub fn test(varying: &Varying, level: f64) -> Option<String> {
    let area = varying.rank_weighted.filter(|_| varying.has_ranking())?;
    Some(format!(
        "The test is that the rank-weighted effect is above zero: it is {}, with the {} interval {}.",
        number_like(area.theta, area.se),
        percent(level),
        interval(area, level)
    ))
}

pub fn learners(varying: &Varying) -> String {
    let mut members = Vec::from_iter(varying.members.iter().filter(|own| own.1 >= 0.005));
    members.sort_by(|a, b| b.1.total_cmp(&a.1));
    let shares = members.iter().map(|(name, weight)| format!("{name} {:.0}%", 100.0 * weight));
    format!("The effects' learners: {}.", Vec::from_iter(shares).join(", "))
}

pub fn quintile_name(number: usize) -> String {
    format!("{number}{}", [" (lowest)", "", "", "", " (highest)"][number - 1])
}

pub fn novelty(Novelty { column, kind, rows, first }: &Novelty) -> String {
    let (what, instead) = match kind {
        Novel::Levels(labels) => {
            (format!("a new level ({})", listed(labels)), "the average over the fit's levels")
        }
        Novel::OutOfRange => ("a value outside the fitted range".into(), "the nearer end"),
        Novel::Gaps => ("a gap, where the fit had none,".into(), "the fit's mean"),
    };
    format!(
        "Column {} has {what} in {}, first in row {first}: {instead} stands in for it.",
        quoted(column),
        counted(*rows, "row")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_leaves_out_its_lower_end_and_speaks_in_the_tables_terms() {
        let said = |meaning, above, up_to| {
            span(&[Code { meaning, ..Code::default() }], Span { feature: 0, above, up_to })
        };
        assert_eq!(said(Meaning::Amount, Some(0.3), Some(25e3)), "over 0.3, up to 25,000");
        assert_eq!(said(Meaning::Date, None, Some(365.0)), "up to 1971-01-01");
        assert_eq!(said(Meaning::Place(Cycle::Week), Some(4.0), Some(5.0)), "Saturday");
        assert_eq!(said(Meaning::Place(Cycle::Week), None, Some(4.0)), "Monday to Friday");
    }
}
