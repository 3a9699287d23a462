//! The dashboard: a whole analysis without leaving the terminal.
//!
//! `runtime` turns keys and finished work into messages, `state::update` applies each and returns
//! effects for `runtime` to perform, and `view` draws the state.

mod flags;
mod header;
mod look;
mod overlays;
mod runtime;
mod state;
mod tabs;
#[cfg(test)]
mod tests;
mod view;
mod widgets;
mod words;

use std::io::IsTerminal;
use std::path::Path;

#[cfg(test)]
pub use flags::key_for_flag;
pub use look::Glyphs;

use crate::error::{Result, refuse};
use crate::runs::{Store, require_slurm};
use crate::spec::Spec;
use look::{Depth, Themes};

/// What the dashboard shows first.
pub enum Start {
    Picker,
    /// A file, and any roles and settings already chosen.
    Table(Box<Spec>),
    /// A run's id or name.
    Run(String),
}

#[derive(Default)]
pub struct Options {
    /// A theme's name, or its file. Default: `$CDML_THEME`, or the terminal's own colours.
    pub theme: Option<String>,
    /// Default: what the locale and `$TERM` allow.
    pub glyphs: Option<Glyphs>,
    pub mouse: bool,
}

/// Runs the dashboard until the user leaves it.
pub fn run(start: Start, options: Options, store: Store) -> Result<()> {
    let variable = |name: &str| std::env::var(name).ok();
    let themes = themes(options.theme.or(variable("CDML_THEME")).filter(|name| !name.is_empty()))?;
    require_terminal(&start)?;
    let glyphs = options.glyphs.unwrap_or_else(|| Glyphs::detect(variable));
    let mut app = state::App::new(start, themes, glyphs, options.mouse);
    app.has_slurm = require_slurm().is_ok();
    runtime::run(app, store)
}

fn themes(choice: Option<String>) -> Result<Themes> {
    let mut themes = Themes::built_in(Depth::detect());
    let is_toml = |path: &Path| path.extension().is_some_and(|ending| ending == "toml");
    let folder = dirs::config_dir().and_then(|folder| folder.join("cdml/themes").read_dir().ok());
    let mut files: Vec<_> =
        folder.into_iter().flatten().flatten().map(|file| file.path()).collect();
    files.sort();
    for file in files.iter().filter(|file| is_toml(file)) {
        themes.add_file(file);
    }
    let name = match choice {
        Some(file) if is_toml(file.as_ref()) => themes.add_file(file.as_ref()),
        Some(name) => name,
        None => themes.names().remove(0),
    };
    themes.choose(&name)?;
    Ok(themes)
}

fn require_terminal(start: &Start) -> Result<()> {
    let mut spec = if let Start::Table(spec) = start { (**spec).clone() } else { Spec::default() };
    // With the table on standard input, crossterm reads the keys from /dev/tty.
    let has_keys = std::io::stdin().is_terminal() != (spec.data.file == Path::new("-"));
    let is_dumb = std::env::var("TERM").is_ok_and(|term| term == "dumb");
    if has_keys && std::io::stdout().is_terminal() && !is_dumb {
        return Ok(());
    }
    let data = &mut spec.data;
    for (name, example) in [(&mut data.outcome, "OUTCOME"), (&mut data.treatment, "TREATMENT")] {
        if name.is_empty() {
            *name = example.into();
        }
    }
    if data.file.as_os_str().is_empty() {
        data.file = "FILE".into();
    }
    refuse!("the dashboard needs a terminal. Without one, run: {}", spec.command())
}
