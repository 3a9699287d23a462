//! Lists of estimates that are judged together, as tables, forest plots and the dashboard show them.

use super::Report;
use super::grid::{Cell, Grid};
use super::numbers::{p_phrase, p_value, percent};
use crate::finding::Kind;
use crate::infer::{Estimate, GroupEffects, JointEstimate, Labelled, Several};
use crate::words::listed;

const UNLIKE_ROWS: &str = "Each arm's effect leans toward the rows where that arm and the control \
                           overlap, so the arms cannot be compared. For contrasts and mean outcomes \
                           on the same rows, fit again with --model ate.";
const JOINTLY: &str = "The joint bands hold for all rows at once";

pub struct Listing {
    pub title: String,
    pub kind: ListingKind,
    pub lines: Vec<Line>,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ListingKind {
    Effects,
    Differences,
    Means,
    Groups,
}

pub struct Line {
    /// With its unit, for a risk. Empty where all lines have the same.
    pub outcome: String,
    /// In percent for a risk.
    pub joint: JointEstimate,
}

impl Line {
    /// Such as `bonus vs none on weeks`.
    pub fn name(&self, kind: ListingKind) -> String {
        match (&*self.outcome, &self.joint.label) {
            ("", label) => label.clone(),
            (outcome, label) if kind == ListingKind::Means => format!("{outcome} in arm {label}"),
            (outcome, label) => format!("{label} on {outcome}"),
        }
    }
}

/// With weak instruments no band is known to hold.
pub fn band_of(joint: &JointEstimate) -> [f64; 2] {
    let is_weak = joint.estimate.anderson_rubin.is_some();
    if is_weak { [f64::NEG_INFINITY, f64::INFINITY] } else { joint.joint_band }
}

pub fn in_percent(joint: &JointEstimate) -> JointEstimate {
    let (mut scaled, Estimate { theta, se, .. }) = (joint.clone(), joint.estimate);
    (scaled.estimate.theta, scaled.estimate.se) = (100.0 * theta, 100.0 * se);
    scaled.joint_band = joint.joint_band.map(|end| 100.0 * end);
    scaled
}

impl Listing {
    fn of_several(title: &str, kind: ListingKind, all: &[Labelled], note: String) -> Self {
        let line = |own: &Labelled| {
            // An Anderson-Rubin set stays in the outcome's own units.
            let is_scaled = own.is_risk && own.joint.estimate.anderson_rubin.is_none();
            let unit = if kind == ListingKind::Means { "%" } else { "points" };
            match is_scaled {
                true => Line {
                    outcome: format!("{} ({unit})", own.outcome),
                    joint: in_percent(&own.joint),
                },
                false if all.iter().all(|other| other.outcome == own.outcome) => {
                    Line { outcome: String::new(), joint: own.joint.clone() }
                }
                false => Line { outcome: own.outcome.clone(), joint: own.joint.clone() },
            }
        };
        Self { title: title.into(), kind, lines: all.iter().map(line).collect(), notes: vec![note] }
    }

    fn of_groups(title: String, kind: ListingKind, all: &[JointEstimate], note: String) -> Self {
        let line = |own: &JointEstimate| Line { outcome: String::new(), joint: own.clone() };
        Self { title, kind, lines: all.iter().map(line).collect(), notes: vec![note] }
    }

    /// The lines of each outcome, which share a scale.
    pub fn blocks(&self) -> impl Iterator<Item = &[Line]> {
        self.lines.chunk_by(|one, next| one.outcome == next.outcome)
    }

    pub(super) fn grid(&self, level: f64) -> Grid {
        let (mut grid, interval) = (Grid::new(&self.title), format!("{} interval", percent(level)));
        match self.kind {
            ListingKind::Groups => {
                grid.header(["", "rows", "estimate", "se", &interval, "joint band"])
            }
            ListingKind::Means => grid.header(["", "rows", "mean", "se", &interval, "joint band"]),
            _ => grid.header(["", "estimate", "se", "joint band", "adjusted p"]),
        }
        for block in self.blocks() {
            grid.rule();
            let like = reference_se(block);
            for line @ Line { joint, .. } in block {
                let (own, band) = (joint.estimate, super::figures::span(band_of(joint), like));
                let [theta, se] = [own.theta, own.se].map(|value| Cell::amount(value, like));
                let cells = match self.kind {
                    ListingKind::Groups | ListingKind::Means => {
                        vec![
                            Cell::count(joint.rows),
                            theta,
                            se,
                            Cell::set(own.set(level), like),
                            band,
                        ]
                    }
                    _ => vec![
                        theta,
                        se,
                        band,
                        joint.p_adjusted.map_or_default(|p| Cell::number(p, p_value)),
                    ],
                };
                grid.row([line.name(self.kind).into()].into_iter().chain(cells));
            }
        }
        self.notes.iter().for_each(|note| grid.note(note));
        grid
    }
}

/// The standard error that sets the decimals of some lines.
pub fn reference_se(lines: &[Line]) -> f64 {
    let errors = || lines.iter().map(|own| own.joint.estimate.se);
    errors().fold(f64::INFINITY, f64::min).max(errors().fold(0.0, f64::max) / 100.0)
}

impl Report<'_> {
    pub fn several(&self) -> Option<&Several> {
        self.state.fit.as_ref()?.several.as_ref()
    }

    pub fn column_of<'g>(&'g self, groups: &'g GroupEffects) -> &'g str {
        let named = Some(&*groups.column).filter(|own| !own.is_empty());
        named.or(self.spec.data.groups.as_deref()).unwrap_or("group")
    }

    /// Such as `bonus vs none on weeks`, where there is more than one effect.
    pub fn name_of_effect(&self, effect: usize) -> Option<String> {
        let all = &self.several().filter(|own| own.effects.len() > 1)?.effects;
        all.get(effect).map(|own| format!("{} on {}", own.joint.label, own.outcome))
    }

    /// The effects, the arms, and then each column of groups. Those with nothing to list are left out.
    pub fn listings(&self) -> Vec<Listing> {
        let mut all = Vec::new();
        let adjusted = format!("{JOINTLY}, as do Romano and Wolf's adjusted p-values.");
        if let Some(Several { effects, means, contrasts, .. }) = self.several() {
            let effects = if effects.len() > 1 { &effects[..] } else { &[] };
            let has_arms = matches!(effects, [first, next, ..]
                if (&first.outcome, &first.treatment) == (&next.outcome, &next.treatment));
            let note = match has_arms && means.is_empty() {
                true => format!("{adjusted} {UNLIKE_ROWS}"),
                false => adjusted.clone(),
            };
            all.extend([
                Listing::of_several(
                    "Effects",
                    ListingKind::Effects,
                    effects,
                    note + &self.note_on_rows(|_| true),
                ),
                Listing::of_several(
                    "Between the arms",
                    ListingKind::Differences,
                    contrasts,
                    adjusted.clone(),
                ),
                Listing::of_several(
                    "Mean outcomes",
                    ListingKind::Means,
                    means,
                    self.note_on_means(),
                ),
            ]);
        }
        for groups in self.state.groups() {
            let whose =
                self.name_of_effect(groups.effect).map_or_default(|name| format!(": {name}"));
            let title = |stem: &str| format!("{stem} by {}{whose}", self.column_of(groups));
            let note = format!(
                "The joint bands hold for all groups at once. Test of equal effects: {}.",
                p_phrase(groups.equality_p_value)
            );
            all.extend([
                Listing::of_groups(title("Effects"), ListingKind::Groups, &groups.effects, note),
                Listing::of_groups(
                    title("Differences"),
                    ListingKind::Differences,
                    &groups.differences,
                    adjusted.clone(),
                ),
            ]);
        }
        all.retain(|own| !own.lines.is_empty());
        all
    }

    fn note_on_means(&self) -> String {
        let (whom, assuming) = match self.plan.model {
            crate::spec::Model::Att => ("every treated row", ""),
            crate::spec::Model::Plr => (
                "every row",
                " They take each effect to be the same for all rows, which --model ate does not.",
            ),
            _ => ("every row", ""),
        };
        let (kept, rows) =
            (self.plan.trim.map_or("", |_| " that --trim keeps"), self.note_on_rows(|_| true));
        format!("Each is the mean if {whom}{kept} were in that arm.{rows}{assuming}")
    }

    /// A sentence to append where any of some outcomes has gaps, and otherwise nothing.
    pub(super) fn note_on_rows(&self, is_shown: impl Fn(&str) -> bool) -> String {
        let all = self.description.findings.iter();
        let lost = all.filter(|own| matches!(own.kind, Kind::LostOutcomes { .. }));
        let gapped = Vec::from_iter(lost.flat_map(|own| &own.columns).filter(|own| is_shown(own)));
        match gapped.is_empty() {
            true => String::new(),
            false => format!(
                " For {} the figures are about only the rows in which that outcome is known, which \
                 may differ from the rest.",
                listed(&gapped)
            ),
        }
    }
}
