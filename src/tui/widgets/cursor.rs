//! A place in a list, and the part of the list that is in view.

use std::cell::Cell;
use std::ops::Range;

/// The place so many steps on, in a list whose ends meet.
pub fn cycled(at: usize, by: isize, length: usize) -> usize {
    (at as isize + by).rem_euclid(length as isize) as usize
}

#[derive(Clone, Debug, Default)]
pub struct Cursor {
    pub at: usize,
    /// Only drawing knows how many rows fit, so drawing scrolls.
    top: Cell<usize>,
}

impl Cursor {
    pub fn step(&mut self, by: isize, length: usize) {
        self.at = self.at.saturating_add_signed(by).min(length.saturating_sub(1));
    }

    /// The rows to show, scrolled no further than needed to keep the cursor among them.
    pub fn window(&self, length: usize, height: usize) -> Range<usize> {
        let top = self.top.get().max((self.at + 1).saturating_sub(height)).min(self.at);
        self.top.set(top.min(length.saturating_sub(height)));
        self.top.get()..(self.top.get() + height).min(length)
    }
}
