//! Settings that are given on top of a spec, as flags are or as a sweep varies them.

use super::{Setting, Spec};
use crate::error::Result;

/// A setting with its words. No words stand for the default.
pub type Given = (&'static Setting, Vec<String>);

impl Spec {
    /// Gives each setting its words, and takes back what those leave out of date.
    pub(crate) fn take(&mut self, settings: &[Given]) -> Result<()> {
        let given = |name: &str| {
            let found = settings.iter().find(|(own, words)| own.name == name && !words.is_empty());
            found.map(|(_, words)| &words[..])
        };
        let data = &mut self.data;
        // What was left out on purpose stays out, until it is asked for.
        let asked = ["outcome", "treatment", "instruments", "keep"].into_iter().filter_map(given);
        let asked: Vec<String> = asked.flat_map(parts).collect();
        if given("features").is_some() {
            data.exclude.clear();
        } else if parts(&data.exclude).iter().any(|name| asked.contains(name)) {
            data.exclude = parts(&data.exclude);
            data.exclude.retain(|name| !asked.contains(name));
        }
        if given("treatment").is_some_and(|name| name != [&*data.treatment]) {
            (data.treated, data.control) = (None, None);
        }
        settings.iter().try_for_each(|(setting, words)| {
            let mut earlier = if setting.adds { setting.get(self) } else { Vec::new() };
            let new: Vec<_> =
                words.iter().filter(|word| !earlier.contains(word)).cloned().collect();
            earlier.extend(new);
            setting.set(self, &earlier)
        })
    }

    /// The names and globs in the roles that keep a column from being a feature, and that another
    /// spec has changed.
    pub(crate) fn roles_changed_in(&self, other: &Self) -> Vec<String> {
        let changed =
            Setting::all().filter(|role| role.is_apart && role.get(self) != role.get(other));
        changed.flat_map(|role| parts(&role.get(self))).collect()
    }
}

/// The names and globs in a list flag's entries.
pub fn parts(entries: &[String]) -> Vec<String> {
    entries.iter().flat_map(|entry| entry.split(',')).map(|part| part.trim().into()).collect()
}
