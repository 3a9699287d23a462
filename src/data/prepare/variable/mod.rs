//! The outcome, the treatment and the instruments as numbers, with two labels made 0 and 1.

mod choices;

use polars::prelude::PlHashSet;

use self::choices::{Choices, choices};
use super::roles::Roles;
use crate::data::cells::number;
use crate::data::table::{Column, MISSING, Style, Table, Values, names};
use crate::design::{Description, FEWEST_ARM_ROWS, Levels};
use crate::error::{Result, refuse};
use crate::finding::{Kind, Part};
use crate::spec::DataSpec;
use crate::words::{counted, listed, quoted, typed};

pub struct Variable {
    pub part: Part,
    pub name: String,
    pub values: Vec<f64>,
    pub levels: Option<Levels>,
}

/// With both `--treated` and `--control`, leaves out the rows at any other level.
pub fn keep_compared_levels(
    table: &mut Table,
    at: usize,
    spec: &DataSpec,
    about: &mut Description,
) -> Result<()> {
    let (Some(treated), Some(control)) = (&spec.treated, &spec.control) else { return Ok(()) };
    let choices = Choices::of(&table.columns[at])?;
    let compared =
        [choices.find("--treated", treated)? as u32, choices.find("--control", control)? as u32];
    if compared[0] == compared[1] {
        refuse!("--treated and --control both name {}: give two different levels", quoted(treated));
    }
    let codes = choices.levels.codes;
    let others = table.retain(|row| compared.contains(&codes[row]) || codes[row] == MISSING);
    if others > 0 {
        about
            .findings
            .push(Kind::OtherLevels { rows: others }.note().about([&table.columns[at].name]));
    }
    Ok(())
}

/// The number of distinct values, counted no further than `most`.
pub fn distinct(values: &[f64], most: usize) -> usize {
    let mut seen = Vec::new();
    for chunk in values.chunks(256) {
        // Counting has no branches to mispredict, and most chunks hold nothing new.
        let rows_of = |known: &f64| chunk.iter().filter(|value| *value == known).count();
        let gaps = chunk.iter().filter(|value| value.is_nan()).count();
        if gaps + seen.iter().map(rows_of).sum::<usize>() == chunk.len() {
            continue;
        }
        for &value in chunk.iter().filter(|value| !value.is_nan()) {
            if !seen.contains(&value) {
                seen.push(value);
            }
            if seen.len() >= most {
                return most;
            }
        }
    }
    seen.len()
}

impl Variable {
    /// One for each column of `-d`, or for each arm but the control.
    pub fn treatments(
        table: &Table,
        roles: &Roles,
        spec: &DataSpec,
        about: &mut Description,
    ) -> Result<Vec<Self>> {
        if let (Some(control), None) = (&spec.control, &spec.treated) {
            let column = &table.columns[roles.treatment];
            let vouched = roles.categorical[roles.treatment];
            let found = choices(table, column, Part::Treatment, true, vouched)?;
            if let Some(choices) = found.filter(|own| own.labels().len() > 2) {
                return choices.arms(choices.find("--control", control)?);
            }
        }
        let own =
            |treatment| Self::treatment(table, &Roles { treatment, ..roles.clone() }, spec, about);
        roles.treatments().map(own).collect()
    }

    pub fn treatment(
        table: &Table,
        roles: &Roles,
        spec: &DataSpec,
        about: &mut Description,
    ) -> Result<Self> {
        let column = &*table.columns[roles.treatment];
        let name = quoted(&column.name);
        let named = spec.treated.is_some() || spec.control.is_some();
        let as_labels = named || column.is_labelled() || roles.categorical[roles.treatment];
        let Some(choices) =
            choices(table, column, Part::Treatment, as_labels, roles.categorical[roles.treatment])?
        else {
            let dose = Self::numeric(table, column, Part::Treatment, about)?;
            let levels = distinct(&dose.values, 11);
            if levels <= 10 && dose.values.iter().all(|value| value.fract() == 0.0) {
                let few = Kind::FewDoses { values: levels }.warning().about([&column.name]);
                about.findings.push(few.remedy("treated", "").remedy("control", ""));
            }
            return dose.checked();
        };
        let labels = choices.labels();
        if labels.len() > 2 {
            let bare = names::in_expression(&column.name);
            let amounts = format!(
                ", or take its codes as amounts with --derive {}",
                typed(&format!("{bare}=number({bare})"))
            );
            refuse!(
                "the treatment {name} has {} levels ({}): compare each with one of them, named by \
                 --control, or only two, with both --treated and --control{}",
                labels.len(),
                listed(&column.sorted_categories()?.labels.iter().collect::<Vec<_>>()),
                if column.is_labelled() && choices.value(0).is_some() { &amounts } else { "" }
            );
        }
        let treated = match (&spec.treated, &spec.control) {
            (Some(treated), _) => Some(choices.find("--treated", treated)?),
            (None, Some(control)) => Some(1 - choices.find("--control", control)?),
            (None, None) => choices.active(),
        };
        let Some(treated) = treated else {
            refuse!(
                "the treatment {name} has the levels {}, which do not say who is treated: add \
                 --treated {} or --treated {}",
                listed(&labels),
                typed(labels[0]),
                typed(labels[1])
            );
        };
        choices.binary(Part::Treatment, treated).checked()
    }

    /// Whether it marks one of more than two levels, so that its zeros are not all controls.
    pub fn is_arm_of(&self, column: &Column) -> bool {
        self.levels.is_some() && Choices::of(column).is_ok_and(|all| all.labels().len() > 2)
    }

    pub fn outcome(table: &Table, at: usize, about: &mut Description) -> Result<Self> {
        let column = &*table.columns[at];
        match choices(table, column, Part::Outcome, false, false)? {
            Some(choices) if column.is_labelled() => {
                Self::two_labels(table, &choices, Part::Outcome)
            }
            _ => Self::numeric(table, column, Part::Outcome, about),
        }
    }

    /// A category gives an indicator for each level but its first.
    pub fn instruments(table: &Table, roles: &Roles) -> Result<Vec<Self>> {
        let (part, mut all) = (Part::Instrument, Vec::new());
        for &at in &roles.instruments {
            let column = &*table.columns[at];
            let as_labels = roles.categorical[at] || column.is_labelled();
            let Some(choices) = choices(table, column, part, as_labels, roles.categorical[at])?
            else {
                all.push(
                    Self::numeric(table, column, part, &mut Description::default())?.checked()?,
                );
                continue;
            };
            match choices.labels().len() {
                // Swapping an instrument's two levels leaves θ as it is.
                2 => all.push(choices.binary(part, choices.active().unwrap_or(1)).checked()?),
                levels => all.extend(choices.indicators(levels)?),
            }
        }
        Ok(all)
    }

    fn two_labels(table: &Table, choices: &Choices<'_>, part: Part) -> Result<Self> {
        let labels = choices.labels();
        if labels.iter().filter(|label| number::is_number(label)).count() > 1 {
            choices.column.numbers(&table.file_rows)?;
        }
        if let Some(one) = (labels.len() == 2).then(|| choices.active()).flatten() {
            return Ok(choices.binary(part, one));
        }
        let bare = names::in_expression(&choices.column.name);
        refuse!(
            "the {part} {} has the labels {}, which do not say what counts as 1: choose one, as \
             with --derive {}",
            quoted(&choices.column.name),
            listed(&labels),
            typed(&format!("{bare}={bare}==\"{}\"", labels[0].replace('"', "\"\"")))
        )
    }

    fn numeric(
        table: &Table,
        column: &Column,
        part: Part,
        about: &mut Description,
    ) -> Result<Self> {
        let (name, values) = (quoted(&column.name), column.finite_numbers(&table.file_rows)?);
        if let Some(row) = values.iter().position(|value| value.abs() > 1e50) {
            refuse!(
                "the {part} {name} is {:e} in row {}, and the limit is 1e50: correct it, or change \
                 the units",
                values[row],
                table.file_rows[row]
            );
        }
        if values.iter().all(|value| value.abs() < 1e-50) {
            refuse!("the {part} {name} is under the limit of 1e-50 in every row: change its units");
        }
        let units = match column.values {
            Values::Numbers(_, Style::Percent) => Some(Kind::InPercent),
            _ => column.is_date().then_some(Kind::InDays),
        };
        about.findings.extend(column.note_on_codes());
        about.findings.extend(units.map(|kind| kind.note().about([&column.name])));
        Ok(Self { part, name: column.name.clone(), values: values.to_vec(), levels: None })
    }

    /// Refuses a variable that only a handful of rows move.
    fn checked(self) -> Result<Self> {
        let (part, name, rows) = (self.part, quoted(&self.name), self.values.len());
        let count = |value: f64| self.values.iter().filter(|&&other| other == value).count();
        if let Some(Levels { zero, one }) = &self.levels {
            let ones = count(1.0);
            if ones.min(rows - ones) < FEWEST_ARM_ROWS {
                let (zeros, zero, one) = (rows - ones, quoted(zero), quoted(one));
                let (ones, zeros) = match part {
                    Part::Treatment => {
                        (counted(ones, "treated row"), counted(zeros, "untreated row"))
                    }
                    _ => (counted(ones, "row"), counted(zeros, "row")),
                };
                refuse!(
                    "the {part} {name} has {ones} ({one}) and {zeros} ({zero}), and a fit needs \
                     at least {FEWEST_ARM_ROWS} of each"
                );
            }
            return Ok(self);
        }
        // A value that all but a handful of rows have is among any handful of them.
        let first: PlHashSet<u64> =
            self.values[..FEWEST_ARM_ROWS].iter().map(|value| value.to_bits()).collect();
        for usual in first.into_iter().map(f64::from_bits) {
            let others =
                self.values.iter().filter(|&&value| value != usual).take(FEWEST_ARM_ROWS).count();
            if others < FEWEST_ARM_ROWS {
                refuse!(
                    "the {part} {name} is {} in {} rows and differs in only {others}, and a fit \
                     needs at least {FEWEST_ARM_ROWS} that differ",
                    number::show(usual),
                    count(usual)
                );
            }
        }
        Ok(self)
    }
}
