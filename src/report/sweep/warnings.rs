//! What to look into in a sweep, with each matter said once for all the fits that it is about.

use std::mem::discriminant;

use super::{label, placebo_checks};
use crate::event::Sweeping;
use crate::finding::{Finding, Kind};
use crate::report::words::printable;
use crate::report::{Report, worded};
use crate::spec::{Entry, Layout};
use crate::words::count;

/// What to look into: failed placebos, refusals, and the fits' own warnings.
pub fn warnings(report: &Report) -> Vec<String> {
    let Some(sweep) = &report.state.sweep else { return Vec::new() };
    let failed = placebo_checks(sweep).into_iter().filter(|(passed, _)| !passed);
    failed.map(|(_, words)| words).chain(refusals(sweep)).chain(doubts(report, sweep)).collect()
}

pub fn refusals(sweep: &Sweeping) -> Vec<String> {
    let say = |(why, fits)| printable(&format!("Refused, for {fits}: {why}")).into();
    gathered(&sweep.layout, sweep.refused(), |p, q| p == q).map(say).collect()
}

/// The warnings of the curve's fits, but not those that the run's table has already.
pub fn doubts(report: &Report, sweep: &Sweeping) -> Vec<String> {
    let curve = sweep.points().filter(|own| !own.is_placebo());
    let all = curve.flat_map(|point| point.warnings.iter().map(move |own| (point.entry, own)));
    let new = all.filter(|(_, own)| !report.description.findings.contains(own));
    let say =
        |(first, fits)| printable(&format!("For {fits}: {}", worded(first).sentence())).into();
    gathered(&sweep.layout, new, is_same_matter).map(say).collect()
}

/// Each fit has figures of its own, which do not count.
pub(super) fn is_same_matter(one: &Finding, other: &Finding) -> bool {
    match (&one.kind, &other.kind) {
        (Kind::OverTime(p), Kind::OverTime(q)) => discriminant(p) == discriminant(q),
        (Kind::MayLeak(p), Kind::MayLeak(q)) => p == q,
        (Kind::Leftover { residue: p, .. }, Kind::Leftover { residue: q, .. }) => {
            discriminant(p) == discriminant(q)
        }
        (p, q) => discriminant(p) == discriminant(q),
    }
}

/// The first of each matter, with a phrase for its fits.
fn gathered<'a, T: Copy>(
    layout: &Layout,
    all: impl Iterator<Item = (&'a Entry, T)>,
    is_same: impl Fn(T, T) -> bool,
) -> impl Iterator<Item = (T, String)> {
    let mut groups: Vec<(T, Vec<&Entry>)> = Vec::new();
    for (entry, matter) in all {
        match groups.iter_mut().find(|(known, _)| is_same(*known, matter)) {
            Some((_, entries)) => entries.push(entry),
            None => groups.push((matter, vec![entry])),
        }
    }
    groups.into_iter().map(|(matter, mut entries)| {
        // A fit can have two warnings of a kind.
        entries.dedup_by(|p, q| std::ptr::eq(*p, *q));
        let more = (entries.len() > 1).then(|| format!(" and {} more", count(entries.len() - 1)));
        (matter, format!("the fit ({}){}", label(layout, entries[0]), more.unwrap_or_default()))
    })
}
