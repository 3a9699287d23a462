//! Reads the columns' roles out of the spec, and writes changes back into it.

use std::collections::BTreeSet;

use strum::{Display, EnumCount, VariantArray};

use super::COLUMN_ACTIONS;
use crate::error::refuse;
use crate::spec::{DataSpec, Model};
use crate::tui::overlays::{Item, Overlay};
use crate::tui::state::App;
use crate::tui::tabs::model::drop_what_does_not_apply;

/// Keeps each argument of the equivalent command far under the system's limit.
const NAMES_TO_A_FLAG: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumCount, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    Outcome,
    Treatment,
    Instrument,
    Feature,
    #[strum(serialize = "left out")]
    Excluded,
    Kept,
    Categorical,
    Cluster,
    Weights,
    Groups,
    Folds,
}

/// A column has at most one of these.
const EXCLUSIVE: [Role; 5] =
    [Role::Outcome, Role::Treatment, Role::Instrument, Role::Feature, Role::Excluded];

enum Field<'a> {
    Required(&'a mut String),
    Optional(&'a mut Option<String>),
    List(&'a mut Vec<String>),
}

impl Role {
    pub const fn help(self) -> &'static str {
        match self {
            Self::Outcome => "Outcome: what the treatment may change",
            Self::Treatment => "Treatment: whose effect you want",
            Self::Instrument => "Instrument: moves the treatment, and nothing else",
            Self::Feature => "Feature: once you name any, only those are used",
            Self::Excluded => "Left out of the features",
            Self::Kept => "Keep: vouch for a feature that a check questions",
            Self::Categorical => "Categorical: its numbers are codes",
            Self::Cluster => "Cluster: rows that share a value are dependent",
            Self::Weights => "Weights: each row's sampling weight",
            Self::Groups => "Groups: report an effect for each level or quantile",
            Self::Folds => "Folds: your own split of the rows",
        }
    }

    fn field(self, data: &mut DataSpec) -> Field<'_> {
        match self {
            Self::Outcome => Field::Required(&mut data.outcome),
            Self::Treatment => Field::Required(&mut data.treatment),
            Self::Instrument => Field::List(&mut data.instruments),
            Self::Feature => Field::List(&mut data.features),
            Self::Excluded => Field::List(&mut data.exclude),
            Self::Kept => Field::List(&mut data.keep),
            Self::Categorical => Field::List(&mut data.categorical),
            Self::Cluster => Field::Optional(&mut data.cluster),
            Self::Weights => Field::Optional(&mut data.weights),
            Self::Groups => Field::Optional(&mut data.groups),
            Self::Folds => Field::Optional(&mut data.fold_column),
        }
    }
}

/// The columns that hold each role.
#[derive(Clone, Default)]
pub struct Roles([BTreeSet<usize>; Role::COUNT]);

impl Roles {
    pub fn of(data: &DataSpec, names: &[String]) -> Self {
        let mut data = data.clone();
        Self(std::array::from_fn(|index| {
            let entries = match Role::VARIANTS[index].field(&mut data) {
                Field::Required(name) if name.is_empty() => Vec::new(),
                Field::Required(name) => vec![name.clone()],
                Field::Optional(name) => name.iter().cloned().collect(),
                Field::List(entries) => entries.clone(),
            };
            // An entry that matches nothing is reported by the check of the whole spec.
            let select = |entries: &[String]| crate::data::select(names, entries).ok();
            let one_by_one = || entries.chunks(1).filter_map(select).flatten().collect();
            BTreeSet::from_iter(select(&entries).unwrap_or_else(one_by_one))
        }))
    }

    pub fn has(&self, role: Role, column: usize) -> bool {
        self.0[role as usize].contains(&column)
    }

    pub fn are_features_automatic(&self) -> bool {
        self.0[Role::Feature as usize].is_empty()
    }

    fn give(&mut self, role: Role, columns: &[usize]) {
        if EXCLUSIVE.contains(&role) {
            EXCLUSIVE.into_iter().for_each(|other| self.take(other, columns));
            self.take(Role::Kept, if role == Role::Feature { &[] } else { columns });
        }
        if role == Role::Kept {
            self.take(Role::Excluded, columns);
        }
        if !matches!(role.field(&mut DataSpec::default()), Field::List(_)) {
            self.0[role as usize].clear();
        }
        self.0[role as usize].extend(columns);
    }

    fn take(&mut self, role: Role, columns: &[usize]) {
        for column in columns {
            self.0[role as usize].remove(column);
        }
    }

    /// Those of the columns that a range or a search may turn into features.
    fn candidates(&self, mut columns: Vec<usize>) -> Vec<usize> {
        let special =
            [Role::Outcome, Role::Treatment, Role::Instrument, Role::Weights, Role::Folds];
        if columns.len() > 1 {
            columns.retain(|&column| !special.iter().any(|&role| self.has(role, column)));
        }
        columns
    }
}

/// Writes the roles that `change` alters, so that the others stay as they were typed.
fn edit(app: &mut App, change: impl FnOnce(&mut Roles)) {
    let state = &app.tabs.data;
    let mut roles = state.roles.clone();
    change(&mut roles);
    let changed = |role: Role| roles.0[role as usize] != state.roles.0[role as usize];
    for &role in Role::VARIANTS.iter().filter(|&&role| changed(role)) {
        let mut names = roles.0[role as usize].iter().map(|&column| state.names[column].clone());
        match role.field(&mut app.spec.data) {
            Field::Required(name) => *name = names.next().unwrap_or_default(),
            Field::Optional(name) => *name = names.next(),
            Field::List(entries) => *entries = list_entries(names),
        }
    }
    if changed(Role::Treatment) {
        (app.spec.data.treated, app.spec.data.control) = (None, None);
    }
    let has_instruments = !app.spec.data.instruments.is_empty();
    if changed(Role::Instrument) && has_instruments != app.spec.method.model.is_instrumented() {
        let model = if has_instruments { Model::Pliv } else { Model::Plr };
        app.spec.method.model = model;
        drop_what_does_not_apply(app);
        app.toast = Some(format!("The model is now {model}. The Model tab has the others."));
    }
}

/// Joins names with commas, except those that would then read as something else.
fn list_entries(names: impl Iterator<Item = String>) -> Vec<String> {
    let is_plain = |name: &String| name.chars().all(|c| c.is_alphanumeric() || "_.".contains(c));
    let (plain, odd): (Vec<String>, Vec<String>) = names.partition(is_plain);
    plain.chunks(NAMES_TO_A_FLAG).map(|names| names.join(",")).chain(odd).collect()
}

pub fn toggle(app: &mut App, role: Role) {
    let current = app.tabs.data.current().into_iter().collect();
    let chosen = app.tabs.data.take_chosen();
    let is_list = matches!(role.field(&mut app.spec.data), Field::List(_));
    edit(app, |roles| {
        let columns = if is_list { roles.candidates(chosen) } else { current };
        if columns.iter().all(|&column| roles.has(role, column)) {
            roles.take(role, &columns);
        } else {
            roles.give(role, &columns);
        }
    });
}

/// Moves columns in or out of the features, whether those are named or automatic.
pub fn flip(app: &mut App) {
    let is_automatic = app.tabs.data.roles.are_features_automatic();
    toggle(app, if is_automatic { Role::Excluded } else { Role::Feature });
}

pub fn use_all(app: &mut App) {
    if app.tabs.data.search.is_empty() {
        (app.spec.data.features, app.spec.data.exclude) = Default::default();
        app.toast = Some("Every other usable column is a feature.".into());
    } else {
        let found = app.tabs.data.shown.clone();
        edit(app, |roles| roles.give(Role::Feature, &roles.candidates(found)));
    }
}

pub fn clear(app: &mut App) {
    edit(app, |roles| *roles = Roles::default());
    let DataSpec { file, sheet, decimal, derive, filter, .. } = std::mem::take(&mut app.spec.data);
    app.spec.data = DataSpec { file, sheet, decimal, derive, filter, ..DataSpec::default() };
}

pub fn open_menu(app: &mut App) {
    let item = |&role: &Role| {
        let action = COLUMN_ACTIONS.actions.iter().find(|action| action.help == role.help());
        Item::new(role.help(), action.map_or("space", |action| action.key()), move |app| {
            toggle(app, role)
        })
    };
    app.overlay =
        Some(Overlay::menu("Give or take a role", Role::VARIANTS.iter().map(item).collect()));
}

pub fn derived_name(entry: &str) -> String {
    crate::data::derived_name(entry).unwrap_or_else(|| entry.into())
}

/// The place among the spec's derived columns of the one with this name.
pub fn derivation(app: &App, name: &str) -> Option<usize> {
    app.spec.data.derive.iter().position(|entry| derived_name(entry) == name)
}

pub fn derive(app: &mut App) {
    let column = app.tabs.data.current();
    let edited = column.and_then(|column| derivation(app, &app.tabs.data.names[column]));
    let text = edited.map(|index| app.spec.data.derive[index].clone()).unwrap_or_default();
    let hint = "NAME=EXPRESSION, such as log_inc=log(inc) or older=age >= 50. Clear it to remove the column.";
    app.overlay = Some(Overlay::prompt("Derive a column", hint, &text, move |app, entry| {
        let name = derived_name(entry);
        if !entry.is_empty() && crate::data::derived_name(entry).is_none() {
            refuse!("write the new column's name, then =, then the expression");
        }
        let entry = Some(entry.to_owned()).filter(|entry| !entry.is_empty());
        if let (Some(index), Some(column)) = (edited, column) {
            if name != app.tabs.data.names[column] {
                edit(app, |roles| {
                    Role::VARIANTS.iter().for_each(|&role| roles.take(role, &[column]))
                });
            }
            app.spec.data.derive.splice(index..=index, entry);
        } else {
            app.spec.data.derive.extend(entry);
        }
        super::search(app, "");
        let state = &mut app.tabs.data;
        state.cursor.at =
            state.names.iter().position(|own| *own == name).unwrap_or(state.cursor.at);
        Ok(())
    }));
}
