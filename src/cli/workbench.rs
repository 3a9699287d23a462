//! `cdml [FILE]`, which opens the dashboard.

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};

use super::commands::grammar;
use super::flags::{SpecFlags, choice};
use super::start::is_a_word;
use crate::error::{Result, refuse};
use crate::tui::{self, Glyphs};

#[derive(Args)]
pub struct Workbench {
    /// The table to open, perhaps with roles and settings as `cdml fit` takes them; without one,
    /// a file picker opens
    #[arg(value_hint = ValueHint::FilePath)]
    file: Option<PathBuf>,
    #[command(flatten)]
    look: LookFlags,
    #[command(flatten)]
    settings: SpecFlags,
}

#[derive(Args)]
pub struct LookFlags {
    /// The dashboard's colours: a theme's name, or a TOML file of your own
    #[arg(long, value_name = "NAME|FILE")]
    theme: Option<String>,
    /// What the dashboard draws with, for fonts that lack braille or Unicode
    #[arg(long, value_parser = choice::<Glyphs>())]
    glyphs: Option<Glyphs>,
    /// Let the dashboard take the mouse
    #[arg(long)]
    mouse: bool,
}

impl From<LookFlags> for tui::Options {
    fn from(LookFlags { theme, glyphs, mouse }: LookFlags) -> Self {
        Self { theme, glyphs, mouse }
    }
}

pub fn open(flags: Workbench) -> Result<()> {
    if let Some(word) = flags.file.as_deref().filter(|&name| is_a_word(name)) {
        refuse!("there is no command or file {}: {}", word.display(), advice_on(word));
    }
    let spec = flags.settings.into_spec(flags.file)?;
    let has_table = !spec.data.file.as_os_str().is_empty();
    let start = if has_table { tui::Start::Table(Box::new(spec)) } else { tui::Start::Picker };
    tui::run(start, flags.look.into(), super::store()?)
}

fn advice_on(word: &Path) -> String {
    let grammar = grammar();
    let commands = grammar.get_subcommands().filter(|command| !command.is_hide_set());
    let word = word.to_string_lossy();
    let meant = match &*word {
        "list" | "ls" | "status" => "runs",
        "delete" | "rm" => "remove",
        "cancel" | "kill" => "stop",
        other => other,
    };
    let distance = |name| strsim::damerau_levenshtein(name, meant);
    match commands.map(|command| (distance(command.get_name()), command.get_name())).min() {
        Some((..=2, name)) => format!("did you mean `cdml {name}`?"),
        _ => "`cdml --help` lists the commands".into(),
    }
}
