//! Tables for pdflatex, in a file that compiles alone and can also be `\input` into a paper.

use unicode_normalization::UnicodeNormalization;

use crate::report::grid::{Cell, Grid};

/// What fits on one page, beside the column that names the rows.
const MOST_COLUMNS: usize = 5;
const MOST_ROWS: usize = 38;
/// Characters in a line of `\small` text across an article's page, less a margin.
const LINE: usize = 96;
/// What a row's label may have of those, however wide the rest are.
const LABEL: usize = 24;

/// LaTeX turns `\@nodocument` into `\relax` at `\begin{document}`, which tells the two uses apart.
const OPENING: &str = r"% Compile this file alone, or \input it into a paper. It needs no packages.
\expandafter\ifx\csname @nodocument\endcsname\relax
  \def\cdmlend{}
\else
  \documentclass{article}
  \usepackage[T1]{fontenc}
  \IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
  \addtolength{\textwidth}{120pt}\addtolength{\oddsidemargin}{-60pt}
  \addtolength{\textheight}{80pt}\addtolength{\topmargin}{-40pt}
  \def\cdmlend{\end{document}}
  \begin{document}
\fi
";

/// The first table gets the label, and the others get it with their number.
pub fn write(tables: &[Grid], label: &str) -> String {
    let mut text = OPENING.to_owned();
    for (index, page) in
        tables.iter().flat_map(|grid| grid.pages(MOST_COLUMNS, MOST_ROWS)).enumerate()
    {
        // LaTeX holds only so many floats that wait for a page.
        text += if index % 10 == 9 { "\n\\clearpage\n" } else { "\n" };
        let number = if index == 0 { String::new() } else { format!(":{}", index + 1) };
        text += &table(&page, &format!("{label}{number}"));
    }
    text + "\n\\cdmlend\n"
}

fn table(grid: &Grid, label: &str) -> String {
    let (label_width, width) = longest_lines(grid);
    let line = |row: &[Cell], next: Option<&Vec<Cell>>| {
        let mut label = cell(&row[0], "raggedright", label_width);
        // A label's second line may stand beside the errors, which then stay under their estimates.
        let has_two_lines =
            (label_width + 1..label_width * 3 / 2).contains(&row[0].text.chars().count());
        if has_two_lines && next.is_some_and(|next| next[0].text.is_empty()) {
            label = format!("\\leavevmode\\smash{{{label}}}");
        }
        let others = row[1..].iter().map(|each| cell(each, "centering", width));
        format!("    {} \\\\\n", Vec::from_iter([label].into_iter().chain(others)).join(" & "))
    };
    let rule = "    \\hline\n";
    let blocks = grid.blocks.iter().map(|block| {
        String::from_iter(block.iter().zip(1..).map(|(row, next)| line(row, block.get(next))))
    });
    let notes: Vec<String> = grid.notes.iter().map(|note| escape(note)).collect();
    format!(
        "\\begin{{table}}[htbp]\n  \\centering\\small\\renewcommand{{\\arraystretch}}{{1.15}}\n  \
         \\caption{{{title}}}\\label{{{label}}}\n  \\smallskip\n  \
         \\begin{{tabular}}{{l{columns}}}\n\
         {rule}{rule}{header}{rule}{body}{rule}{rule}  \\end{{tabular}}\n\n  \\smallskip\n  \
         \\parbox{{0.85\\linewidth}}{{\\footnotesize {notes}}}\n\\end{{table}}\n",
        title = escape(&grid.title),
        columns = "c".repeat(grid.header.len() - 1),
        header = line(&grid.header, None),
        body = blocks.collect::<Vec<_>>().join(rule),
        notes = notes.join(" "),
    )
}

/// The most characters that a row's label, and any other cell, can have on one line if the table
/// is to fit the page.
fn longest_lines(grid: &Grid) -> (usize, usize) {
    let width = |column: usize| {
        let cells = grid.rows().chain([&grid.header]).map(|row| &row[column]);
        cells.map(|cell| cell.text.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<usize> = (0..grid.header.len()).map(width).collect();
    let fits = |&(label, most): &(usize, usize)| {
        let others = widths[1..].iter().map(|width| width.min(&most) + 2);
        widths[0].min(label) + 2 + others.sum::<usize>() <= LINE
    };
    let mut choices = (12..=LINE).rev().map(|most| (most.max(LABEL), most));
    choices.find(fits).unwrap_or((LABEL, 12))
}

fn cell(cell: &Cell, align: &str, longest: usize) -> String {
    if cell.stars > 0 {
        return format!("{}\\rlap{{$^{{{}}}$}}", escape(&cell.text), cell.marks());
    }
    if cell.text.chars().count() <= longest {
        return escape(&cell.text);
    }
    let word = |word: &str| {
        let letters: Vec<char> = word.chars().collect();
        let pieces = letters
            .chunks(if letters.len() > longest { 4 } else { longest })
            .map(|piece| escape(&String::from_iter(piece)));
        pieces.collect::<Vec<_>>().join("\\allowbreak{}")
    };
    let words: Vec<String> = cell.text.split(' ').map(word).collect();
    format!("\\parbox[t]{{{}em}}{{\\{align} {}\\strut}}", longest as f32 / 2.0, words.join(" "))
}

/// pdflatex stops at a character that it has no glyph for, so those become their code points.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    let mut letters = text.chars().peekable();
    let mut previous = ' ';
    while let Some(c) = letters.next() {
        let starts_number =
            " [(".contains(previous) && letters.peek().is_some_and(char::is_ascii_digit);
        match (c, symbol(c)) {
            (_, Some(symbol)) => escaped += &symbol,
            ('-', _) if starts_number => escaped += "$-$",
            ('#' | '$' | '%' | '&' | '_' | '{' | '}', _) => escaped.extend(['\\', c]),
            // Kept apart from a preceding `\\`, and from the ligatures of dashes and quotes.
            ('[' | '*', _) if escaped.is_empty() => escaped.extend(['{', '}', c]),
            ('-' | '\'' | ',', _) if previous == c => escaped.extend(['{', '}', c]),
            ('Ħ' | 'ħ' | 'ĸ' | 'Ŀ' | 'ŀ' | 'ŉ' | 'Ŧ' | 'ŧ', _) => escaped += &code_point(c),
            (
                ' '..='~'
                | '\u{a0}'..='ž'
                | 'Ș'..='ț'
                | '–'
                | '—'
                | '‘'
                | '’'
                | '“'
                | '”'
                | '…'
                | '€',
                _,
            ) => {
                escaped.push(c);
            }
            _ => escaped += &code_point(c),
        }
        previous = c;
    }
    escaped
}

fn code_point(c: char) -> String {
    format!("{{\\tiny U+{:04X}}}\\allowbreak{{}}", u32::from(c))
}

fn symbol(c: char) -> Option<String> {
    const TEXT: &str =
        "\\backslash ~asciitilde ^asciicircum <less >greater |bar \"quotedbl `asciigrave";
    let text = entry(TEXT, c).map(|name| format!("\\text{name}{{}}"));
    text.or_else(|| math(c).map(|symbol| format!("${symbol}$")))
}

/// Greek is set as mathematics, which needs no package.
fn math(c: char) -> Option<String> {
    const NAMED: &str = "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa \
        λlambda μmu νnu ξxi πpi ρrho ςvarsigma σsigma τtau υupsilon φphi χchi ψpsi ωomega ΓGamma \
        ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega ϵepsilon ϑvartheta ϕphi \
        ϖvarpi ϱvarrho ϐbeta ϰkappa ∆Delta ℓell ≤leq ≥geq ≠neq ≈approx ∞infty →rightarrow";
    // TeX has no names for the letters that look like Latin ones.
    const LATIN: &str = "ΑA ΒB ΕE ΖZ ΗH ΙI ΚK ΜM ΝN ΟO ΡP ΤT ΧX";
    const ACCENTS: &str = "\u{300}grave \u{301}acute \u{308}ddot \u{342}tilde";
    let plain = |c| match c {
        '−' => Some("-".into()),
        'ο' => Some("o".into()),
        _ => (entry(NAMED, c).map(|name| format!("\\{name}")))
            .or_else(|| entry(LATIN, c).map(|letter| format!("\\mathrm{{{letter}}}"))),
    };
    let accented = |letter, mark| match entry(ACCENTS, mark) {
        Some(accent) => format!("\\{accent}{{{letter}}}"),
        None => letter,
    };
    plain(c).or_else(|| {
        let mut parts = c.nfd();
        let letter = plain(parts.next().filter(|letter| letter.is_alphabetic())?)?;
        Some(parts.fold(letter, accented))
    })
}

fn entry(table: &'static str, c: char) -> Option<&'static str> {
    table.split(' ').find_map(|entry| entry.strip_prefix(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn commands_and_special_characters_stay_text() {
        assert_eq!(escape("50%_a&b"), r"50\%\_a\&b");
        assert_eq!(escape(r"\input{x}"), r"\textbackslash{}input\{x\}");
        assert_eq!(escape("[-1, 2] --é γ"), r"{}[$-$1, 2] -{}-é $\gamma$");
    }

    #[test]
    fn every_greek_letter_is_set_as_a_letter() {
        let alphabet = ('Ά'..='ώ').filter(|c| c.is_alphabetic()).chain("ϑϕϵϱ\u{2126}".chars());
        assert!(!escape(&String::from_iter(alphabet)).contains("U+"));
        assert_eq!(escape("Αόΐ"), r"$\mathrm{A}$$\acute{o}$$\acute{\ddot{\iota}}$");
    }

    #[test]
    fn a_table_too_large_for_a_page_continues_with_every_cell() {
        let mut grid = Grid::new("Large");
        grid.header((0..8).map(|column| column.to_string()));
        (0..50).for_each(|row| grid.row((0..8).map(|column| format!("{row}:{column};"))));
        let text = write(&[grid], "tab:a");
        assert!(text.contains(r"\label{tab:a}") && text.contains(r"\label{tab:a:4}"));
        assert_eq!(text.matches("(continued)").count(), 3);
        assert!(
            (0..50).all(|row| (1..8).all(|column| text.contains(&format!(" {row}:{column};"))))
        );
    }
}
