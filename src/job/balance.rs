//! The balance table of a job that has not been fitted.

use std::ops::ControlFlow;

use crate::data::Table;
use crate::design::Design;
use crate::error::{Error, Result, refuse};
use crate::event::Event;
use crate::fit::{Host, predict_treatment};
use crate::infer::balance::Adjustment;
use crate::numeric::thin;
use crate::spec::Model;

/// With more, the figures' noise would fall by less than they show.
const MOST_ROWS: usize = 100_000;

pub struct Balance {
    pub adjustment: Adjustment,
    pub rows: usize,
    /// The raw and the adjusted figure of each feature or level, the largest raw one first.
    pub features: Vec<(String, [f64; 2])>,
}

/// Keeps nothing, and stops the work once it is no longer wanted.
struct Passing<F>(F);

impl<F: Fn() -> ControlFlow<()> + Sync> Host for Passing<F> {
    fn emit(&self, _: Event) {}

    fn proceed(&self) -> Result<()> {
        if self.0().is_break() { Err(Error::Stopped) } else { Ok(()) }
    }

    fn save(&self, _: &str, _: &[u8]) -> Result<()> {
        Ok(())
    }

    fn load(&self, _: &str) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    fn discard(&self, _: &str) {}
}

impl Balance {
    /// The rows to judge, with what was assigned as their treatment: the first instrument, if any.
    /// Of many arms, they are those of the first and of the control.
    pub fn rows_of(design: &Design) -> Result<Design> {
        if design.panel.is_some() {
            refuse!(
                "a difference in differences needs no balance, but parallel trends, which its event study checks"
            );
        }
        let has_arms = design.has_arms();
        let is_compared = |&row: &u32| !has_arms || design.arm_of(row as usize) < 2;
        let compared = (0..design.rows() as u32).filter(is_compared).collect();
        let mut rows = design.select(&thin(compared, MOST_ROWS));
        rows.other_treatments.clear();
        rows.other_outcomes.clear();
        rows.names.treatments.truncate(1);
        let assigned = std::mem::take(&mut rows.instruments).into_iter().next();
        Ok(Design { treatment: assigned.unwrap_or(rows.treatment), ..rows })
    }

    /// `table` names the levels.
    pub fn of(
        design: &Design,
        (model, table): (Model, &Table),
        threads: usize,
        watch: impl Fn() -> ControlFlow<()> + Sync,
    ) -> Result<Self> {
        let predicted = predict_treatment(design, &Passing(watch), threads)?;
        let adjustment = Adjustment::of(model, &design.treatment);
        let line =
            |at| Some((label(design, table, at)?, adjustment.figures(design, &predicted, at)));
        let mut features: Vec<_> = (0..design.features.columns()).filter_map(line).collect();
        features.retain(|(_, figures)| figures.iter().all(|figure| figure.is_finite()));
        features.sort_by(|a, b| b.1[0].abs().total_cmp(&a.1[0].abs()));
        Ok(Self { adjustment, rows: design.rows(), features })
    }
}

/// An indicator is named after a cell that it marks. A date's cycles have no name, and no line.
fn label(design: &Design, table: &Table, feature: usize) -> Option<String> {
    let (source, mut rows) = (&design.feature_sources[feature], 0..design.rows());
    let value = |row: usize| design.features.row(row)[feature];
    let is_first = feature == 0 || design.feature_sources[feature - 1] != *source;
    if rows.clone().map(value).any(|value| value != 0.0 && value != 1.0 && !value.is_nan()) {
        return is_first.then(|| source.clone());
    }
    let cell = table.cell(design.file_rows[rows.find(|&row| value(row) == 1.0)?], source)?;
    let is_alone = is_first && design.feature_sources.get(feature + 1) != Some(source);
    Some(match &*cell {
        "" => format!("{source} is missing"),
        "1" if is_alone => source.clone(),
        level => format!("{source} = {level}"),
    })
}
