//! Keeps a column out of the features when a flag takes away its role in a spec.
//!
//! An outcome that became a feature would soak up the effect on the next one.

use std::collections::BTreeSet;

use crate::cli::console;
use crate::data;
use crate::error::Result;
use crate::spec::{Setting, Spec};

pub fn leave_out(before: &Spec, spec: &mut Spec) -> Result<()> {
    let apart = Setting::all().filter(|role| role.is_apart);
    let changed = apart.clone().filter(|role| role.get(before) != role.get(spec));
    let lost: Vec<_> = changed.flat_map(|role| parts(&role.get(before))).collect();
    if lost.is_empty() {
        return Ok(());
    }
    // The spec may have been written for another table. A pipe cannot be read twice to find out.
    let mut names =
        if spec.data.file.is_file() { data::open(&spec.data)?.names() } else { lost.clone() };
    names.extend(spec.data.derive.iter().filter_map(|entry| data::derived_name(entry)));
    let columns = |entries: &[String]| -> BTreeSet<&String> {
        let entries = [entries, &parts(entries)].concat();
        let found = entries.chunks(1).filter_map(|entry| data::select(&names, entry).ok());
        found.flatten().map(|at| &names[at]).collect()
    };
    let (features, keep) = (&spec.data.features, &spec.data.keep);
    let mut settled = parts(&[&features[..], keep].concat());
    settled.retain(|name| !name.contains(['*', '?']));
    settled.extend(apart.clone().flat_map(|role| role.get(spec)).chain(spec.data.exclude.clone()));
    let mut former = columns(&apart.flat_map(|role| role.get(before)).collect::<Vec<_>>());
    former = &former - &columns(&settled);
    if !features.is_empty() {
        former = &former & &columns(features);
    }
    for name in former {
        console::tell(&format!(
            "note: {name:?} has lost the role that the spec gave it, and is left out of the \
             features. If it was known before the treatment, name it in --keep."
        ));
        spec.data.exclude.push(name.clone());
    }
    Ok(())
}

/// The names and globs in a list flag's entries.
pub fn parts(entries: &[String]) -> Vec<String> {
    entries.iter().flat_map(|entry| entry.split(',')).map(|part| part.trim().into()).collect()
}
