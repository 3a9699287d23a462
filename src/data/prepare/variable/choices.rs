//! The levels of a column with a role: finding the one that a flag names, and making indicators.

use super::{Variable, distinct};
use crate::data::cells::number::{self, Mark};
use crate::data::cells::words;
use crate::data::table::{Categories, Column, Table, Values, names};
use crate::design::{FEWEST_ARM_ROWS, Levels, MOST_TREATMENTS, is_binary};
use crate::error::{Result, refuse};
use crate::finding::Part;
use crate::words::{counted, listed, quoted};

const MOST_INSTRUMENTS: usize = 100;

/// A column's levels, where "Yes" and "yes" are one.
pub struct Choices<'a> {
    pub column: &'a Column,
    pub levels: Categories,
}

impl<'a> Choices<'a> {
    pub fn of(column: &'a Column) -> Result<Self> {
        let mut levels = column.categories()?.into_owned();
        if matches!(column.values, Values::Text(..)) && levels.labels.len() <= 100 {
            let folded: Vec<String> =
                levels.labels.iter().map(|label| names::folded(label)).collect();
            let first: Vec<_> =
                folded.iter().map(|label| folded.iter().position(|other| other == label)).collect();
            levels =
                Categories::from_keys(levels.spread(&first, None), |&at| levels.labels[at].clone());
        }
        Ok(Self { column, levels })
    }

    pub fn labels(&self) -> Vec<&str> {
        self.levels.labels.iter().map(String::as_str).collect()
    }

    /// The number behind a level.
    pub fn value(&self, code: usize) -> Option<f64> {
        let Values::Numbers(values, _) = &self.column.values else { return None };
        Some(values[self.levels.codes.iter().position(|&other| other as usize == code)?])
    }

    /// The level that a flag names, by its label or by its number.
    pub fn find(&self, flag: &str, wanted: &str) -> Result<usize> {
        let labels = self.labels();
        let by_value = || {
            let Values::Numbers(values, _) = &self.column.values else { return None };
            let value = number::parse(wanted, Mark::Point)?.value;
            Some(self.levels.codes[values.iter().position(|&other| other == value)?] as usize)
        };
        let by_truth = || {
            labels.iter().position(|label| {
                words::truth(label).is_some_and(|truth| Some(truth) == words::truth(wanted))
            })
        };
        match names::position(&labels, wanted).or_else(by_value).or_else(by_truth) {
            Some(code) => Ok(code),
            None => refuse!(
                "{flag}: column {} has no level {} in the rows used: there are {}",
                quoted(&self.column.name),
                quoted(wanted),
                listed(&labels)
            ),
        }
    }

    /// Which of two levels counts as one: by their labels, or else by numbers that are not mere
    /// codes for labels.
    pub fn active(&self) -> Option<usize> {
        let labels = self.labels();
        (0..2).find(|&code| words::is_active(labels[code], labels[1 - code])).or_else(|| {
            let values = [self.value(0)?, self.value(1)?];
            let ordered = !self.column.is_labelled() || is_binary(&values);
            ordered.then_some(usize::from(values[1] > values[0]))
        })
    }

    pub fn indicators(&self, levels: usize) -> Result<impl Iterator<Item = Variable>> {
        let name = &self.column.name;
        let counts = self.levels.counts();
        let (rows, smallest) = counts.iter().zip(self.labels()).min().expect("there are levels");
        // Each small level lets the first stage fit its own rows' noise, which is the very bias
        // that an instrument is there to remove.
        if levels > MOST_INSTRUMENTS || *rows < FEWEST_ARM_ROWS {
            refuse!(
                "the instrument {} has {levels} levels, the smallest ({}) with {}, and a fit takes \
                 up to {MOST_INSTRUMENTS} levels of at least {FEWEST_ARM_ROWS} rows: merge some with \
                 --derive, or leave them out with --where",
                quoted(name),
                quoted(smallest),
                counted(*rows, "row")
            );
        }
        Ok((1..levels).map(|level| self.against(Part::Instrument, level, 0)))
    }

    /// An indicator for each level but the control, in the order of their numbers or labels.
    pub fn arms(&self, control: usize) -> Result<Vec<Variable>> {
        let (name, labels, counts) = (&self.column.name, self.labels(), self.levels.counts());
        if labels.len() > MOST_TREATMENTS + 1 {
            refuse!(
                "the treatment {} has {} levels, and a fit takes {MOST_TREATMENTS} arms and a \
                 control: merge some with --derive, or for amounts drop --control and use --model dose",
                quoted(name),
                labels.len()
            );
        }
        if let Some(small) = counts.iter().position(|&rows| rows < FEWEST_ARM_ROWS) {
            refuse!(
                "the arm {} of {} has {}, and a fit needs at least {FEWEST_ARM_ROWS} in each: merge \
                 it with another, or leave it out with --where",
                quoted(labels[small]),
                quoted(name),
                counted(counts[small], "row")
            );
        }
        let mut arms = Vec::from_iter((0..labels.len()).filter(|&code| code != control));
        let value = |code| self.value(code).unwrap_or_default();
        arms.sort_by(|&a, &b| value(a).total_cmp(&value(b)).then(labels[a].cmp(labels[b])));
        Ok(arms.into_iter().map(|arm| self.against(Part::Treatment, arm, control)).collect())
    }

    pub fn binary(&self, part: Part, one: usize) -> Variable {
        self.against(part, one, 1 - one)
    }

    fn against(&self, part: Part, one: usize, zero: usize) -> Variable {
        let labels = self.labels();
        Variable {
            part,
            name: self.column.name.clone(),
            values: self.levels.codes.iter().map(|&code| f64::from(code as usize == one)).collect(),
            levels: Some(Levels { zero: labels[zero].into(), one: labels[one].into() }),
        }
    }
}

/// The column's levels, unless it has more than two and they are plain numbers.
pub fn choices<'a>(
    table: &Table,
    column: &'a Column,
    part: Part,
    as_labels: bool,
    vouched: bool,
) -> Result<Option<Choices<'a>>> {
    if !vouched {
        column.check_doubt(&table.file_rows)?;
    }
    if let Values::Numbers(..) = column.values
        && distinct(column.finite_numbers(&table.file_rows)?, 3) > 2
        && !as_labels
    {
        return Ok(None);
    }
    let choices = Choices::of(column)?;
    if let [only] = choices.labels()[..] {
        refuse!(
            "the {part} {} is constant: it is {} in all {} rows used",
            quoted(&column.name),
            quoted(only),
            table.rows()
        );
    }
    Ok(Some(choices))
}
