//! The treatment's levels, for the prompts that choose among them.

use super::roles::TREATMENT;
use crate::tui::state::App;

const MOST: usize = 20;
const ROWS_AT_ONCE: usize = 4096;

/// Such as `0, 1, 2`. `None` for a derived treatment, or one with too many to list.
pub fn treatment_levels(app: &App) -> Option<String> {
    let (open, roles) = (app.table.ready()?, &app.tabs.data.roles);
    let column = (0..open.profiles.len()).find(|&column| roles.has(TREATMENT, column))?;
    let count = Some(open.profiles[column].distinct).filter(|count| (1..=MOST).contains(count))?;
    let read = |first: usize| open.table.preview(first..first + ROWS_AT_ONCE, column..column + 1);
    let mut cells = (0..open.table.rows()).step_by(ROWS_AT_ONCE).flat_map(read).flatten();
    let mut levels: Vec<String> = Vec::new();
    while levels.len() < count
        && let Some(level) = cells.find(|cell| !cell.is_empty() && !levels.contains(cell))
    {
        levels.push(level);
    }
    let number = |level: &String| level.parse().unwrap_or(f64::NAN);
    levels.sort_by(|a, b| number(a).total_cmp(&number(b)).then(a.cmp(b)));
    Some(levels.join(", "))
}
