//! The changes that a refusal or a finding advises, offered as a list to choose from.

use super::model::{drop_what_does_not_apply, edit_setting, listed_settings};
use crate::data::select;
use crate::error::Result;
use crate::finding::Finding;
use crate::spec::{Section, Setting, Spec};
use crate::tui::flags::{COMMAND, flags_in, noun, setting_of};
use crate::tui::overlays::{Item, Overlay};
use crate::tui::state::{App, OpenTable};

#[derive(Clone, PartialEq)]
pub enum Remedy {
    /// Values that go together. One that is absent puts its setting back to the default.
    Set(Vec<(&'static Setting, Option<String>)>),
    /// The same, in place of every other choice.
    Restart(Vec<(&'static Setting, Option<String>)>),
    /// Only the user knows the value.
    Ask(&'static Setting),
}

impl Remedy {
    pub fn label(&self) -> String {
        let change = |(setting, value): &(&Setting, Option<String>)| match value {
            Some(value) => format!("{} {value}", noun(setting)),
            None => format!("drop {}", noun(setting)),
        };
        match self {
            Self::Set(changes) => changes.iter().map(change).collect::<Vec<_>>().join(", "),
            Self::Restart(changes) => {
                let model = changes.iter().find(|(setting, _)| setting.name == "model");
                format!(
                    "the fit that it spells out{}",
                    model.map_or_default(|own| format!(", with {}", change(own)))
                )
            }
            Self::Ask(setting) => format!("set {}…", noun(setting)),
        }
    }

    fn applied_to(&self, before: &Spec) -> Result<Spec> {
        let mut spec = before.clone();
        if let Self::Restart(_) = self {
            Setting::all().for_each(|setting| setting.reset(&mut spec));
        }
        let (Self::Set(changes) | Self::Restart(changes)) = self else { return Ok(spec) };
        for (setting, value) in changes {
            let adds = setting.field.is_list && !setting.field.is_number && value.is_some();
            let mut words = if adds { setting.get(&spec) } else { Vec::new() };
            words.retain(|word| Some(word) != value.as_ref());
            words.extend(value.clone());
            setting.set(&mut spec, &words)?;
        }
        Ok(spec)
    }

    /// A role with no column named is one to give on the list of columns.
    fn changes(&self, spec: &Spec) -> bool {
        match self {
            Self::Ask(setting) => setting.section != Section::Columns && setting.applies(spec),
            _ => self.applied_to(spec).is_ok_and(|after| after != *spec),
        }
    }

    fn follow(&self, app: &mut App) {
        match (self, self.applied_to(&app.spec)) {
            (Self::Ask(setting), _) => edit_setting(app, setting.name),
            (_, Err(error)) => app.complain(&error),
            (_, Ok(spec)) => {
                app.spec = spec;
                app.say(format!("Done: {}. Z undoes it.", self.label()));
                drop_what_does_not_apply(app);
            }
        }
    }
}

fn useful(all: impl Iterator<Item = Remedy>, spec: &Spec) -> Vec<Remedy> {
    let mut kept = Vec::new();
    for remedy in all.filter(|remedy| remedy.changes(spec)) {
        if !kept.contains(&remedy) {
            kept.push(remedy);
        }
    }
    kept
}

pub fn of_findings<'a>(all: impl IntoIterator<Item = &'a Finding>, spec: &Spec) -> Vec<Remedy> {
    let remedy = |(name, value): &(String, String)| {
        let setting = Setting::all().find(|own| own.name == name)?;
        Some(match value.is_empty() {
            true => Remedy::Ask(setting),
            false => Remedy::Set(vec![(setting, Some(value.clone()))]),
        })
    };
    useful(all.into_iter().flat_map(|finding| &finding.remedy).filter_map(remedy), spec)
}

/// Every setting that can be changed by itself, and then leaving out each feature.
pub fn variations(spec: &Spec, features: &[String]) -> Vec<Remedy> {
    const EXCLUDE: &Setting = Setting::named("exclude");
    let settings =
        listed_settings().filter(|own| own.section != Section::File && own.applies(spec));
    let without = |name: &String| Remedy::Set(vec![(EXCLUDE, Some(name.clone()))]);
    settings.map(Remedy::Ask).chain(features.iter().map(without)).collect()
}

pub fn of_refusal(message: &str, spec: &Spec, table: &OpenTable) -> Vec<Remedy> {
    let of_line = |line: &str| match line.split_once(COMMAND) {
        Some((_, arguments)) => Vec::from_iter(of_command(arguments)),
        None => of_prose(line, table),
    };
    useful(message.lines().flat_map(of_line), spec)
}

fn of_command(arguments: &str) -> Option<Remedy> {
    let mut words = shlex::split(arguments)?.into_iter().skip(1);
    let mut changes = Vec::new();
    while let Some(word) = words.next() {
        let (flag, value) = word.split_once('=').map_or((&*word, None), |(a, b)| (a, Some(b)));
        changes.push((setting_of(flag)?, value.map(String::from).or_else(|| words.next())));
    }
    Some(Remedy::Restart(changes))
}

/// Flags that follow each other with their values, and no words between, are one remedy.
fn of_prose(line: &str, table: &OpenTable) -> Vec<Remedy> {
    let (mut found, mut end) = (Vec::new(), 0);
    for place in flags_in(line) {
        let Some(setting) = setting_of(&line[place.clone()]) else { continue };
        let value = argument(&line[place.end..]).find(|(word, _)| suits(setting, word, table));
        match (value, found.last_mut()) {
            _ if line[..place.start].ends_with("drop ") => {
                found.push(Remedy::Set(vec![(setting, None)]));
            }
            (Some((word, length)), last) => {
                match last.filter(|_| place.start == end + 1) {
                    Some(Remedy::Set(changes)) => changes.push((setting, Some(word))),
                    _ => found.push(Remedy::Set(vec![(setting, Some(word))])),
                }
                end = place.end + length;
            }
            (None, _) => found.push(Remedy::Ask(setting)),
        }
    }
    found
}

/// The shell's word after a flag and its length, without the sentence's punctuation and with it.
fn argument(rest: &str) -> impl Iterator<Item = (String, usize)> {
    let one_word = |end: usize| {
        let [word] = shlex::split(&rest[..end])?.try_into().ok()?;
        Some((word, end))
    };
    let ends = rest.match_indices(' ').map(|(at, _)| at).chain([rest.len()]);
    let end = ends.filter(|_| rest.starts_with(' ')).find(|&end| one_word(end).is_some());
    let bare = end.map(|end| rest[..end].trim_end_matches([',', ';', '.']).len());
    Vec::from_iter(bare.into_iter().chain(end).filter_map(one_word)).into_iter()
}

/// Whether a word is a value of the setting, and not just the next word of the sentence.
fn suits(setting: &Setting, word: &str, OpenTable { table, profiles }: &OpenTable) -> bool {
    let choices = (setting.field.choices)();
    match setting.name {
        // What comes before a colon is the value at fault.
        _ if word.ends_with(':') => false,
        "cluster" | "absorb" if word == "none" => true,
        "derive" | "missing" => word.contains('='),
        "where" => word.contains(['=', '<', '>', '(']),
        "treated" | "control" => {
            profiles.iter().flat_map(|own| &own.levels).any(|level| level.label == word)
        }
        _ if setting.section == Section::Columns => select(&table.names(), &[word.into()]).is_ok(),
        _ if setting.field.is_number => word.parse::<f64>().is_ok(),
        _ => choices.iter().any(|(choice, _)| *choice == word),
    }
}

/// `prepare` comes first, once one is chosen.
pub fn offer(app: &mut App, title: &str, remedies: Vec<Remedy>, prepare: fn(&mut App)) {
    let item = |remedy: Remedy| {
        Item::new(remedy.label(), "", move |app| {
            prepare(app);
            remedy.follow(app);
        })
    };
    app.overlay = Some(Overlay::menu(title, remedies.into_iter().map(item).collect()));
}
