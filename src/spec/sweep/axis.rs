//! One setting with the values that a sweep gives it, from `SETTING=A,B`.

use serde::{Deserialize, Serialize};

use super::MOST_FITS;
use crate::design::Description;
use crate::error::{Result, refuse};
use crate::spec::{Given, Section, Setting, Spec};
use crate::words::{count, quoted};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub setting: String,
    pub values: Vec<Choice>,
    /// Where fits depart from the run in one setting or two, the place of the run's own value.
    pub usual: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub label: String,
    /// It stands for not giving the flag.
    is_unset: bool,
}

impl Axis {
    pub(super) fn read(text: &str, about: &Description) -> Result<Self> {
        let Some((name, list)) = text.split_once('=') else {
            refuse!(
                "{} has no values: write it as SETTING=A,B, such as folds=2,5,10",
                quoted(text)
            );
        };
        let setting = find(name)?;
        let mut axis = Self::new(setting.name, [""; 0]);
        for word in split(list) {
            for value in choices(setting, word, about).map_err(|cause| cause.at(setting.name))? {
                if !axis.values.contains(&value) {
                    axis.values.push(value);
                }
            }
            if axis.values.len() > MOST_FITS {
                refuse!("{name} has more than {} values: give it fewer", count(MOST_FITS));
            }
        }
        if axis.values.is_empty() {
            refuse!("{name} has no values: write them after the =, with commas between");
        }
        Ok(axis)
    }

    pub(super) fn new(setting: &str, words: impl IntoIterator<Item = impl ToString>) -> Self {
        let values = words.into_iter().map(Choice::of).collect();
        Self { setting: setting.into(), values, usual: None }
    }

    /// No feature left out, and then each in turn. Fixed effects are a setting of their own.
    pub(super) fn of_features(about: &Description) -> Self {
        let features = about.features.iter().filter(|name| !about.absorbed.contains(name));
        let mut axis = Self::new("exclude", features);
        axis.values.insert(0, Choice::unset("none"));
        axis
    }

    pub(super) fn given(&self, value: usize) -> Result<Given> {
        let Choice { label, is_unset } = &self.values[value];
        Ok((find(&self.setting)?, Vec::from_iter((!is_unset).then(|| label.clone()))))
    }

    /// Whether JSON holds its values as numbers, where they are such.
    pub fn is_numeric(&self) -> bool {
        find(&self.setting).is_ok_and(|setting| setting.field.is_number)
    }
}

impl Choice {
    fn of(word: impl ToString) -> Self {
        Self { label: word.to_string(), is_unset: false }
    }

    fn unset(label: &str) -> Self {
        Self { label: label.into(), is_unset: true }
    }
}

/// By its flag, long or short, with or without the dashes.
fn find(name: &str) -> Result<&'static Setting> {
    let name = name.trim().trim_start_matches('-').replace('_', "-");
    let all = Setting::all().filter(|own| own.section != Section::Study);
    let is_named = |own: &&Setting| own.name == name || own.flag()[1..] == name;
    let nearest = || all.clone().min_by_key(|own| strsim::levenshtein(own.name, &name));
    match all.clone().find(is_named) {
        Some(setting) => Ok(setting),
        None => refuse!(
            "there is no setting {}; the nearest is {}. The settings are the options of `cdml fit`, \
             and exclude=each leaves out each feature in turn",
            quoted(&name),
            nearest().map_or("", |own| own.name)
        ),
    }
}

/// At its semicolons, or if it has none at its commas, but never within brackets or quotes.
fn split(list: &str) -> Vec<&str> {
    let (mut marks, mut depth, mut quote) = (Vec::new(), 0_usize, None);
    for (at, letter) in list.char_indices() {
        match (quote, letter) {
            (Some(open), _) if open == letter => quote = None,
            (Some(_), _) => {}
            (_, '"' | '\'' | '`') if list[at + 1..].contains(letter) => quote = Some(letter),
            (_, '(' | '[') => depth += 1,
            (_, ')' | ']') => depth = depth.saturating_sub(1),
            (_, ',' | ';') if depth == 0 => marks.push((at, letter)),
            _ => {}
        }
    }
    if marks.iter().any(|&(_, letter)| letter == ';') {
        marks.retain(|&(_, letter)| letter == ';');
    }
    let ends = marks.iter().map(|&(at, _)| at).chain([list.len()]);
    let starts = [0].into_iter().chain(marks.iter().map(|&(at, _)| at + 1));
    starts.zip(ends).map(|(from, to)| list[from..to].trim()).filter(|own| !own.is_empty()).collect()
}

/// The values that one word stands for.
fn choices(setting: &Setting, word: &str, about: &Description) -> Result<Vec<Choice>> {
    let named = Vec::from_iter((setting.field.choices)().into_iter().map(|(name, _)| name));
    let range = word.split_once("..").filter(|_| setting.field.is_number);
    let range = range.and_then(|(from, to)| from.parse::<u64>().ok().zip(to.parse::<u64>().ok()));
    // These say something by `none`, or are never empty.
    let takes_none = ["cluster", "absorb", "features"].contains(&setting.name);
    Ok(match (word, range) {
        (_, Some((from, to))) => (from..=to).take(MOST_FITS + 1).map(Choice::of).collect(),
        ("default" | "auto", _) => vec![Choice::unset(word)],
        ("none", _) if !takes_none => vec![Choice::unset(word)],
        ("each", _) if setting.name == "exclude" => Axis::of_features(about).values,
        ("each", _) if !named.is_empty() => named.into_iter().map(Choice::of).collect(),
        _ if !named.is_empty() && !named.contains(&word) => {
            refuse!("{} is not one of {}", quoted(word), named.join(", "))
        }
        _ => {
            setting.set(&mut Spec::default(), &[word.into()])?;
            vec![Choice::of(word)]
        }
    })
}
