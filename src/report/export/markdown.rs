//! Tables as GitHub's Markdown and Pandoc read them.

use unicode_width::UnicodeWidthStr;

use crate::report::grid::Grid;

pub fn write(tables: &[Grid]) -> String {
    tables.iter().map(table).collect::<Vec<_>>().join("\n")
}

fn table(grid: &Grid) -> String {
    let mut rows = grid.aligned(|cell| escape(&(cell.text.clone() + &cell.marks())));
    let rule = rows[0].iter().enumerate().map(|(column, heading)| {
        let dashes = "-".repeat(heading.width().saturating_sub(1).max(1));
        if column == 0 { format!(":{dashes}") } else { format!("{dashes}:") }
    });
    rows.insert(1, rule.collect());
    let mut text = format!("**{}**\n\n", escape(grid.title.trim_end()));
    text.extend(rows.iter().map(|row| format!("| {} |\n", row.join(" | "))));
    text.extend(grid.notes.iter().map(|note| format!("\n{}\n", escape(note))));
    text
}

fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in text.chars() {
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '\\' | '`' | '*' | '_' | '|' | '~' | '$' | '^' | '@' => escaped.extend(['\\', c]),
            // Brackets alone, as around an interval, make no link.
            '(' | '[' | '{' if escaped.ends_with(']') => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_tags_and_bars_stay_text() {
        assert_eq!(escape("![a](b) <i>|_ [1, 2]"), r"![a]\(b) &lt;i&gt;\|\_ [1, 2]");
    }
}
