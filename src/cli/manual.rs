//! Shell completions and man pages, made from the same grammar as the help.

use std::path::Path;

use clap_complete::Shell;

use super::commands::grammar;
use super::console;
use crate::error::{Context, Result};

pub fn completions(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut grammar(), "cdml", &mut script);
    console::print(&String::from_utf8_lossy(&script))
}

pub fn write_pages(folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(grammar(), folder))
        .or_failure(|| format!("cannot write man pages in {}", folder.display()))
}
