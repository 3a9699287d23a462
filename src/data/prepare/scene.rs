//! What the checks before a fit look at.

use std::sync::{Arc, OnceLock};

use super::evidence::{QuickFit, gather};
use super::roles::Roles;
use super::variable::Variable;
use crate::data::expression::Derived;
use crate::data::table::{Column, Table};
use crate::spec::DataSpec;

pub struct Scene<'a> {
    pub spec: &'a DataSpec,
    pub roles: &'a Roles,
    pub derived: &'a [Derived],
    pub table: &'a Table,
    /// The outcome, the treatment, and then any instruments.
    pub variables: &'a [&'a Variable],
    /// The features that nothing speaks against.
    pub features: Vec<Arc<Column>>,
    /// The sample that evidence comes from.
    pub rows: Vec<usize>,
    /// The learner can fit curves.
    pub bends: bool,
    /// The model averages the effect over all rows, those that are never treated too.
    pub averages: bool,
    pub fit: OnceLock<QuickFit>,
}

impl Scene<'_> {
    pub fn fit(&self) -> &QuickFit {
        self.fit
            .get_or_init(|| QuickFit::new(&self.features, self.variables, &self.rows, self.bends))
    }

    pub fn is_feature(&self, column: &Column) -> bool {
        self.features.iter().any(|feature| feature.name == column.name)
    }

    /// What was assigned: the first instrument, or else the treatment.
    pub fn cause_variable(&self) -> &Variable {
        self.variables.get(2).unwrap_or(&self.variables[1])
    }

    /// Its values in the sample.
    pub fn cause(&self) -> Vec<f64> {
        gather(&self.cause_variable().values, &self.rows)
    }
}
