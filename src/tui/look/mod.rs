//! How the dashboard looks on this terminal: its colours and its characters.

mod glyphs;
mod theme;

pub use glyphs::Glyphs;
pub use theme::{Depth, Ink, Theme, Themes};
