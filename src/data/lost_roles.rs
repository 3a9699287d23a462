//! Keeps a column out of the features when another setting takes away its role in a spec.
//!
//! An outcome that became a feature would soak up the effect on the next one.

use std::collections::BTreeSet;

use super::{derived_name, select};
use crate::spec::{Setting, Spec, parts};

/// Returns those that it has left out. `names` are the columns of the file.
pub fn leave_out_former(before: &Spec, spec: &mut Spec, mut names: Vec<String>) -> Vec<String> {
    let apart = Setting::all().filter(|role| role.is_apart);
    names.extend(spec.data.derive.iter().filter_map(|entry| derived_name(entry)));
    let columns = |entries: &[String]| -> BTreeSet<&String> {
        let entries = [entries, &parts(entries)].concat();
        let found = entries.chunks(1).filter_map(|entry| select(&names, entry).ok());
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
    let former = Vec::from_iter(former.into_iter().cloned());
    spec.data.exclude.extend(former.clone());
    former
}
