//! The forms: what each asks for, and what it does with the answers.

pub mod export;
pub mod placement;
pub mod sweep;
