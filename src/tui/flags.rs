//! Advice is worded for the command line. This finds its flags, and puts keys in their place.

use std::ops::Range;

use super::tabs::data;
use crate::spec::Setting;
use crate::tui::look::Ink;
use crate::tui::widgets::{Text, plain};

/// Begins a whole command, whose flags stay as they are.
pub const COMMAND: &str = "cdml fit ";

/// The flags that are no settings, by the key that does their work.
const OTHERS: [(&str, &[&str]); 6] = [
    ("S", &["vary", "shuffles", "placebo-outcome"]),
    (
        "W",
        &[
            "slurm",
            "partition",
            "account",
            "time-limit",
            "mem",
            "sbatch",
            "jobs",
            "threads",
            "name",
            "local",
        ],
    ),
    ("e", &["predictions", "json", "force"]),
    ("o", &["spec"]),
    ("w", &["write"]),
    ("q", &["detach"]),
];

/// Where the words that look like flags are. What stands between quotes is the table's own text.
pub fn flags_in(line: &str) -> Vec<Range<usize>> {
    let (mut found, mut is_quoted, mut before) = (Vec::new(), false, ' ');
    for (start, letter) in line.char_indices() {
        is_quoted ^= letter == '"';
        if letter == '-' && !is_quoted && " (".contains(before) {
            let length = line[start..].find(|c: char| c != '-' && !c.is_alphanumeric());
            found.push(start..length.map_or(line.len(), |length| start + length));
        }
        before = letter;
    }
    found
}

pub fn setting_of(flag: &str) -> Option<&'static Setting> {
    Setting::all().find(|own| own.flag() == flag || flag.strip_prefix("--") == Some(own.name))
}

/// The key that does what a flag does, and what to call that. A setting that has no key on the Data
/// tab has that of the Model tab, which lists it.
pub fn key_for_flag(flag: &str) -> Option<(&'static str, &str)> {
    if let Some(setting) = setting_of(flag) {
        return Some((data::key_for(setting).unwrap_or("2"), noun(setting)));
    }
    let name = flag.strip_prefix("--")?;
    OTHERS.iter().find(|(_, names)| names.contains(&name)).map(|&(key, _)| (key, name))
}

pub fn noun(setting: &Setting) -> &'static str {
    if setting.name == "where" { "filter" } else { setting.name }
}

pub fn key_tag(key: &str) -> Text {
    Ink::Accent.of(format!("[{key}]")).bold() + " "
}

/// Such as "leave them out with [f] filter", for "leave them out with --where".
pub fn in_keys(advice: &str) -> Text {
    let own_words = advice.find(COMMAND).unwrap_or(advice.len());
    let (mut text, mut done) = (Text::default(), 0);
    for place in flags_in(&advice[..own_words]) {
        let Some((key, name)) = key_for_flag(&advice[place.clone()]) else { continue };
        let before = &advice[done..place.start];
        let is_verb = ["exclude", "keep", "derive", "absorb"].contains(&name);
        text += before.strip_suffix("add ").filter(|_| is_verb).unwrap_or(before);
        // A flag that opens a refusal only names what is at fault.
        if place.start > 0 {
            text += key_tag(key);
        }
        text += name;
        done = place.end;
    }
    text + plain(&advice[done..])
}
