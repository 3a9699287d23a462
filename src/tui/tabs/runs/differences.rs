//! What sets a run apart from others.

use std::collections::{BTreeMap, BTreeSet};

use crate::report::{self, contrasts, count, number_like};
use crate::spec::{Section, Setting};
use crate::tui::flags::noun;
use crate::tui::look::Ink;
use crate::tui::overlays::Overlay;
use crate::tui::state::RunCard;
use crate::tui::tabs::model::chosen_settings;
use crate::tui::widgets::{Text, muted, plain, strong};
use crate::tui::words::{se, theta};

/// The first of [`settings`] say what a run asks, and have no usual value.
const IDENTITY: usize = 3;
const MOST_FEATURES: usize = 50;
const ENDED: &str = "finished";
const ROWS: &str = "rows used";

/// Everything that decides a run's numbers, but for its features. Defaults other than the model
/// are empty.
pub fn settings(card: &RunCard) -> Vec<(&'static str, String)> {
    let (spec, about) = (card.spec.clone().unwrap_or_default(), &card.description);
    let roles = [
        ("table", about.table.clone()),
        ("outcome", about.outcomes()),
        ("treatment", contrasts(&spec.data, about)),
        (ENDED, if card.is_early { "early" } else { "" }.into()),
        ("sweep", card.sweep.as_ref().map_or_default(|own| format!("of run {}", own.of))),
        ("model", spec.method.model.to_string()),
        ("instruments", about.instruments.join(",")),
    ];
    let is_said = |name| {
        roles.iter().any(|(own, _)| *own == name)
            || ["features", "exclude", "keep"].contains(&name)
            || (["treated", "control"].contains(&name) && about.treatment_levels.is_some())
    };
    let others = Setting::of(Section::Columns).map(|role| (role.name, role.get(&spec).join(",")));
    let others = others.chain(chosen_settings(&spec)).chain([(ROWS, count(about.rows))]);
    let others =
        others.map(|(name, value)| (name, if is_said(name) { String::new() } else { value }));
    roles.iter().cloned().chain(others).collect()
}

/// What must be the same for two estimates to answer one question.
pub fn question_of(card: &RunCard) -> impl PartialEq {
    let about = &card.description;
    let data = card.spec.as_ref().map(|spec| &spec.data);
    let defines = |entry: &&String| {
        crate::data::derived_name(entry)
            .is_some_and(|name| [&about.outcome, &about.treatment].contains(&&name))
    };
    let definitions = Vec::from_iter(data.iter().flat_map(|data| &data.derive).filter(defines));
    let arms = data.map(|data| contrasts(data, about));
    (&about.table, &about.outcome, &about.outcome_levels, arms, definitions)
}

/// A setting and its value, in a few words.
fn phrase(name: &str, value: &str) -> Text {
    match Setting::all().find(|setting| setting.name == name).filter(|_| value.is_empty()) {
        Some(own) if [Section::Columns, Section::Rows].contains(&own.section) => {
            muted("no ") + noun(own)
        }
        Some(own) => muted(format!("{name} ")) + own.default(),
        None if name == ENDED && value.is_empty() => muted("finished ") + "in full",
        None => muted(format!("{name} ")) + if value.is_empty() { "off" } else { value },
    }
}

/// Features as `+gained` and `−lost`.
fn feature_changes(from: &BTreeSet<&String>, to: &BTreeSet<&String>) -> Vec<Text> {
    let gained = to.difference(from).map(|name| Ink::Good.of("+") + name.as_str());
    let lost = from.difference(to).map(|name| Ink::Bad.of("−") + name.as_str());
    gained.chain(lost).take(MOST_FEATURES).collect()
}

fn features(card: &RunCard) -> BTreeSet<&String> {
    card.description.features.iter().collect()
}

/// The value that most have. A tie goes to one that is preferred, and then to the first.
fn usual<T: Ord + Copy>(
    values: impl Iterator<Item = T>,
    is_preferred: impl Fn(T) -> bool,
) -> Option<T> {
    let mut tally = BTreeMap::new();
    values.enumerate().for_each(|(place, value)| tally.entry(value).or_insert((0, place)).0 += 1);
    let rank = |&(value, (count, place)): &(T, (usize, usize))| {
        (count, is_preferred(value), std::cmp::Reverse(place))
    };
    tally.into_iter().max_by_key(rank).map(|(value, _)| value)
}

/// For each of the runs, how it departs from what is usual among them.
pub fn among(cards: &[&RunCard]) -> Vec<Text> {
    let settings: Vec<_> = cards.iter().map(|card| settings(card)).collect();
    let values = |place: usize| settings.iter().map(move |own| own[place].1.as_str());
    let norm = |place: usize| match place {
        ..IDENTITY => values(place).next().filter(|&first| values(place).all(|own| own == first)),
        _ => usual(values(place), str::is_empty),
    };
    let norms: Vec<Option<&str>> = (0..settings.first().map_or(0, Vec::len)).map(norm).collect();
    let usual_features = usual(cards.iter().map(|card| &card.description.features), |_| false);
    let usual_features = usual_features.into_iter().flatten().collect();
    let describe = |(own, card): (&Vec<(&str, String)>, &&RunCard)| {
        let odd = own.iter().zip(&norms).filter(|((_, value), norm)| **norm != Some(value));
        let (rows, odd): (Vec<_>, Vec<_>) = odd.map(|(own, _)| own).partition(|own| own.0 == ROWS);
        let phrases = |own: Vec<&(&str, String)>| {
            Vec::from_iter(own.into_iter().map(|own| phrase(own.0, &own.1)))
        };
        let parts = [phrases(odd), feature_changes(&usual_features, &features(card))].concat();
        // The rows follow from the rest, unless the file has changed.
        Text::join(if parts.is_empty() { phrases(rows) } else { parts }, ", ")
    };
    settings.iter().zip(cards).map(describe).collect()
}

/// Runs on one table's outcome and treatment are compared with each other.
pub fn family(card: &RunCard) -> [&String; 3] {
    let about = &card.description;
    [&about.table, &about.outcome, &about.treatment]
}

/// The same for a whole history, which is newest first, by each run's id.
pub fn in_history(cards: &[RunCard]) -> BTreeMap<String, Text> {
    let mut families = BTreeMap::<_, Vec<&RunCard>>::new();
    for card in cards.iter().rev() {
        let arms = card.spec.as_ref().map(|spec| contrasts(&spec.data, &card.description));
        families.entry((family(card), arms)).or_default().push(card);
    }
    let of_family = |runs: &Vec<&RunCard>| {
        Vec::from_iter(runs.iter().map(|card| card.id.clone()).zip(among(runs)))
    };
    families.values().flat_map(of_family).collect()
}

/// What changed from one run to another, and what that did to the estimate.
pub fn between(from: &RunCard, to: &RunCard) -> Overlay {
    let arrow = || muted("  →  ");
    let changed = settings(from).into_iter().zip(settings(to)).filter(|(a, b)| a != b);
    let mut lines: Vec<Text> =
        changed.map(|(a, b)| phrase(a.0, &a.1) + arrow() + phrase(b.0, &b.1)).collect();
    let moved = feature_changes(&features(from), &features(to));
    lines.extend((!moved.is_empty()).then(|| muted("features ") + Text::join(moved, " ")));
    if lines.is_empty() {
        lines.push(plain("Their settings, features and numbers of rows are the same."));
    }
    if let (Some(a), Some(b)) = (from.estimate, to.estimate) {
        let shift = format!(
            "   a change of {}, or {:.2} of the first's standard error",
            number_like(b.theta - a.theta, a.se),
            b.distance_from(a)
        );
        let [first, second] = [a, b].map(|own| report::interval(own, super::compare::LEVEL));
        lines.extend([
            Text::default(),
            muted("effect ") + strong(theta(a)) + arrow() + strong(theta(b)) + muted(shift),
            muted("se ") + se(a) + arrow() + se(b),
            muted("95% interval ") + first + arrow() + second,
        ]);
    }
    let note = |card: &RunCard| Some(muted(format!("{}: ", card.label())) + card.note.as_deref()?);
    lines.extend([from, to].into_iter().filter_map(note));
    Overlay::note(&format!("From {} to {}", from.label(), to.label()), lines)
}
