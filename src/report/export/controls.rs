//! The rows that say which controls and fixed effects each column of a table has.

use std::collections::HashSet;

use crate::design::Description;
use crate::report::figures::Entry;
use crate::report::figures::fit::controls;
use crate::report::words::first_names;

const MOST_IN_A_ROW: usize = 4;
const MOST_IN_A_NOTE: usize = 40;

/// Controls that come and go together share a row.
pub struct Controls<'a> {
    columns: Vec<&'a Description>,
    /// Some controls, and whether each column has them.
    sets: Vec<(Vec<String>, Vec<bool>)>,
}

impl<'a> Controls<'a> {
    pub fn new(columns: Vec<&'a Description>) -> Self {
        let own: Vec<HashSet<_>> = columns.iter().map(|own| controls(own).collect()).collect();
        let (mut seen, mut sets) = (HashSet::new(), Vec::<(Vec<String>, Vec<bool>)>::new());
        for name in columns.iter().flat_map(|own| controls(own)).filter(|name| seen.insert(*name)) {
            let pattern = Vec::from_iter(own.iter().map(|all| all.contains(name)));
            match sets.iter_mut().find(|(_, known)| *known == pattern) {
                Some((names, _)) => names.push(name.clone()),
                None => sets.push((vec![name.clone()], pattern)),
            }
        }
        Self { columns, sets }
    }

    fn differ(&self) -> bool {
        self.sets.iter().any(|(_, pattern)| pattern.contains(&false))
    }

    /// One column's entries: the controls if they differ, and then the fixed effects.
    pub fn entries(&self, column: usize) -> Vec<Entry> {
        let entry = |label, has: bool| (label, vec![if has { "Yes" } else { "No" }.into()]);
        let sets = self.sets.iter().filter(|_| self.differ());
        let sets =
            sets.map(|(names, pattern)| entry(first_names(names, MOST_IN_A_ROW), pattern[column]));
        let own = self.columns[column];
        // A difference in differences removes its units' and periods' levels in another way.
        let absorbed = self.columns.iter().flat_map(|all| &all.absorbed);
        let absorbed = absorbed
            .filter(|_| own.schedule.is_none())
            .map(|name| entry(format!("{name} fixed effects"), own.absorbed.contains(name)));
        sets.chain(absorbed).collect()
    }

    /// Names the controls that no row does.
    pub fn note(&self) -> Option<String> {
        let sentence = |(names, _): &(Vec<String>, _)| match self.differ() {
            false => Some(format!("Controls: {}.", first_names(names, MOST_IN_A_NOTE))),
            true if names.len() > MOST_IN_A_ROW => Some(format!(
                "The row of {} also stands for {}.",
                names[..MOST_IN_A_ROW].join(", "),
                first_names(&names[MOST_IN_A_ROW..], MOST_IN_A_NOTE)
            )),
            true => None,
        };
        self.sets.iter().filter_map(sentence).reduce(|all, next| all + " " + &next)
    }
}
