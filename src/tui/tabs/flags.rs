//! Advice is worded for the command line. This gives the keys that do what its flags do.

use super::data::key_for_role;
use super::model::is_setting;
use super::words::with_keys;
use crate::finding::Finding;
use crate::tui::widgets::Text;

/// Every other flag is a role on the Data tab, or a setting of its name on the Model tab.
const KEYS: [(&str, &str); 11] = [
    ("--exclude", "{space} on a column leaves it out"),
    ("--keep", "{K} on a column keeps it"),
    ("--categorical", "{#} marks a column as codes"),
    ("--treated", "{t} sets the treated level"),
    ("--control", "{u} sets the untreated level"),
    ("--where", "{f} filters the rows"),
    ("--derive", "{n} derives a column"),
    ("--missing", "{M} sets the codes for missing"),
    ("--hidden-rows", "{H} keeps or skips hidden rows"),
    ("--decimal", "{.} sets the decimal mark"),
    ("--sheet", "{S} sets the sheet"),
];

/// For a refusal, in the order in which it mentions them.
pub fn keys_for_flags(text: &str) -> Option<Text> {
    keys_for(text.split(|c: char| c != '-' && !c.is_alphanumeric()))
}

pub fn keys_for_remedies<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Option<Text> {
    let remedies = findings.into_iter().flat_map(|finding| &finding.remedy);
    let flags: Vec<String> = remedies.map(|(setting, _)| format!("--{setting}")).collect();
    keys_for(flags.iter().map(String::as_str))
}

fn keys_for<'a>(flags: impl Iterator<Item = &'a str>) -> Option<Text> {
    let mut keys = Vec::new();
    for word in flags {
        let own = KEYS.iter().find(|(flag, _)| *flag == word).map(|(_, key)| with_keys(key));
        let setting = word.strip_prefix("--").filter(|name| is_setting(name));
        let role = key_for_role(word).map(|key| with_keys(&key));
        let key = own.or(role).or(setting.map(|name| with_keys("{2} sets ") + name));
        keys.extend(key.filter(|key| !keys.contains(key)));
    }
    (!keys.is_empty()).then(|| Text::join(keys, " · "))
}
