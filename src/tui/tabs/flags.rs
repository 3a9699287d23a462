//! Advice is worded for the command line. This gives the keys that do what its flags do.

use super::model::is_setting;
use super::words::with_keys;
use crate::tui::widgets::Text;

/// The keys of the Data tab. Every other flag is a setting of its name on the Model tab.
const KEYS: [(&str, &str); 15] = [
    ("--exclude", "{space} on a column leaves it out"),
    ("--keep", "{K} on a column keeps it"),
    ("--categorical", "{#} marks a column as codes"),
    ("--treated", "{t} sets the treated level"),
    ("--control", "{u} sets the untreated level"),
    ("--where", "{f} filters the rows"),
    ("--derive", "{n} derives a column"),
    ("--decimal", "{.} sets the decimal mark"),
    ("--sheet", "{S} sets the sheet"),
    ("--groups", "{b} on a column groups by it"),
    ("--cluster", "{c} on a column clusters by it"),
    ("--weights", "{w} on a column weights by it"),
    ("--fold-column", "{F} on a column takes its folds"),
    ("-x", "{x} names a feature"),
    ("-z", "{z} makes a column an instrument"),
];

/// In the order in which the text mentions them.
pub fn keys_for_flags(text: &str) -> Option<Text> {
    let mut keys = Vec::new();
    for word in text.split(|c: char| c != '-' && !c.is_alphanumeric()) {
        let own = KEYS.iter().find(|(flag, _)| *flag == word).map(|(_, key)| with_keys(key));
        let setting = word.strip_prefix("--").filter(|name| is_setting(name));
        let key = own.or(setting.map(|name| with_keys("{2} sets ") + name));
        keys.extend(key.filter(|key| !keys.contains(key)));
    }
    (!keys.is_empty()).then(|| Text::join(keys, " · "))
}
