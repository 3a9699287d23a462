//! Which column plays which part.

use crate::data::table::{Table, names, select};
use crate::error::{Error, Result, refuse};
use crate::finding::{Finding, Kind};
use crate::spec::DataSpec;
use crate::words::quoted;

/// Positions among the table's columns.
#[derive(Clone)]
pub struct Roles {
    pub outcome: usize,
    pub treatment: usize,
    pub other_outcomes: Vec<usize>,
    pub other_treatments: Vec<usize>,
    pub instruments: Vec<usize>,
    pub weights: Option<usize>,
    pub clusters: Vec<usize>,
    /// `None` leaves the fixed effects to be found.
    pub absorbed: Option<Vec<usize>>,
    pub folds: Option<usize>,
    pub groups: Vec<usize>,
    /// For each column, whether `--categorical` lists it.
    pub categorical: Vec<bool>,
    pub excluded: Vec<bool>,
    /// `--cluster none`: the user vouches that the rows are independent.
    pub independent: bool,
}

/// Adds the flag at fault to a message about a name, and how the table was read, which may be why.
pub fn under(flag: &str, table: &Table) -> impl Fn(Error) -> Error {
    let reading = |note: &Finding| match &note.kind {
        Kind::Sheet { read, .. } => {
            Some(format!("\nSheet {} was read; --sheet chooses another.", quoted(read)))
        }
        Kind::Member { read, .. } => {
            Some(format!("\nTable {} was read; --sheet chooses another.", quoted(read)))
        }
        Kind::NoHeader { row } => {
            Some(format!("\nRow {row} holds values, so the file has no header."))
        }
        Kind::Titles { header } => Some(format!("\nThe header is taken to be in row {header}.")),
        _ => None,
    };
    move |cause| {
        let reading: String = table.notes.iter().filter_map(reading).collect();
        Error::Input(format!("{flag}: {cause}{reading}"))
    }
}

/// For each column, whether a list flag stands for it.
fn marks(table: &Table, flag: &str, entries: &[String]) -> Result<Vec<bool>> {
    let mut marks = vec![false; table.columns.len()];
    for at in select(&table.names(), entries).map_err(under(flag, table))? {
        marks[at] = true;
    }
    Ok(marks)
}

impl Roles {
    pub fn find(table: &Table, spec: &DataSpec) -> Result<Self> {
        let names = table.names();
        let find = |flag, name: &str| names::find(&names, name).map_err(under(flag, table));
        let optional =
            |flag, name: &Option<String>| name.as_deref().map(|name| find(flag, name)).transpose();
        let is_none =
            |entries: &[String]| entries == ["none"] && names::position(&names, "none").is_none();
        let independent = is_none(spec.cluster.as_slice());
        let absorbed = if is_none(&spec.absorb) { &[] } else { &spec.absorb[..] };
        let absorbed = select(&names, absorbed).map_err(under("--absorb", table))?;
        let asked = spec.cluster.as_slice().iter().filter(|_| !independent).cloned();
        let found = names::matches(&names, &Vec::from_iter(asked));
        let mut clusters: Vec<usize> =
            found.map_err(under("--cluster", table))?.into_iter().map(|(at, _)| at).collect();
        clusters.dedup();
        if spec.cluster.is_some() && !independent && !(1..=2).contains(&clusters.len()) {
            refuse!("--cluster takes one column or two, not {}", clusters.len());
        }
        let several =
            |flag, entry: &str| names::in_order(&names, entry).map_err(under(flag, table));
        let mut outcomes = several("-y", &spec.outcome)?;
        let mut treatments = match &spec.first_treated {
            Some(name) if spec.treatment.is_empty() => vec![find("--first-treated", name)?],
            _ => several("-d", &spec.treatment)?,
        };
        let groups = spec.groups.as_deref().map(|entry| several("--groups", entry));
        let roles = Self {
            outcome: outcomes.remove(0),
            treatment: treatments.remove(0),
            other_outcomes: outcomes,
            other_treatments: treatments,
            instruments: select(&names, &spec.instruments).map_err(under("-z", table))?,
            weights: optional("--weights", &spec.weights)?,
            clusters,
            absorbed: (!spec.absorb.is_empty()).then_some(absorbed),
            folds: optional("--fold-column", &spec.fold_column)?,
            groups: groups.transpose()?.unwrap_or_default(),
            categorical: marks(table, "--categorical", &spec.categorical)?,
            excluded: marks(table, "--exclude", &spec.exclude)?,
            independent,
        };
        // The clusters may well be the folds or the groups too.
        let variables = roles.variables().count() + roles.instruments.len();
        let all: Vec<_> = roles.all().collect();
        for (index, &(at, role)) in all[..variables].iter().enumerate() {
            if let Some((_, other)) = all[index + 1..].iter().find(|(other, _)| *other == at) {
                refuse!("column {} cannot be both {role} and {other}", quoted(&names[at]));
            }
        }
        Ok(roles)
    }

    /// The outcomes, and then the treatments.
    pub fn variables(&self) -> impl Iterator<Item = (usize, &'static str)> {
        let outcomes = [&self.outcome].into_iter().chain(&self.other_outcomes);
        let treatments = self.treatments().map(|at| (at, "the treatment"));
        outcomes.map(|&at| (at, "the outcome")).chain(treatments)
    }

    pub fn treatments(&self) -> impl Iterator<Item = usize> {
        [self.treatment].into_iter().chain(self.other_treatments.iter().copied())
    }

    fn all(&self) -> impl Iterator<Item = (usize, &'static str)> {
        let optional = [(self.weights, "the weights"), (self.folds, "the fold column")];
        self.variables()
            .chain(self.instruments.iter().map(|&at| (at, "an instrument")))
            .chain(self.clusters.iter().map(|&at| (at, "the clusters")))
            .chain(self.absorbed.iter().flatten().map(|&at| (at, "absorbed")))
            .chain(optional.into_iter().filter_map(|(at, role)| Some((at?, role))))
            .chain(self.groups.iter().map(|&at| (at, "the groups")))
    }

    /// The part that keeps a column from being a feature. Clusters, fixed effects and groups can be both.
    pub fn exclusive(&self, column: usize) -> Option<&'static str> {
        let mut shared = self.clusters.iter().chain(self.absorbed.iter().flatten());
        let shared = shared.any(|&at| at == column) || self.groups.contains(&column);
        self.all().find(|&(at, _)| at == column && !shared).map(|(_, role)| role)
    }
}
