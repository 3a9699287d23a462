//! One curve as dots, finer than the terminal's cells where the glyphs allow.

use ratatui::layout::{Position, Rect};
use ratatui::symbols::braille::BRAILLE;

use super::Screen;
use crate::tui::look::{Glyphs, Ink};

/// Tells curves apart without colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke {
    Solid,
    Dotted,
    /// The points alone.
    Scatter,
}

/// Each raster replaces the cells that it touches, so two curves never share a cell's colour.
pub struct Raster {
    area: Rect,
    stroke: Stroke,
    /// Dots across and down a cell.
    grain: (usize, usize),
    /// For each cell, a bit for each dot, row by row.
    cells: Vec<u8>,
    /// The last dot that the curve passed, and how many it has passed.
    passed: ((usize, usize), usize),
}

impl Raster {
    pub fn new(area: Rect, glyphs: Glyphs, stroke: Stroke) -> Self {
        let grain = match (glyphs, stroke) {
            (Glyphs::Braille, _) => (2, 4),
            (Glyphs::Block, Stroke::Solid) => (1, 2),
            _ => (1, 1),
        };
        Self { area, stroke, grain, cells: vec![0; area.area() as usize], passed: ((0, 0), 0) }
    }

    /// Takes shares of the width and height, from the bottom left. One that is not finite leaves
    /// a gap.
    pub fn trace(&mut self, points: impl IntoIterator<Item = (f64, f64)>) {
        let across = f64::from(self.area.width) * self.grain.0 as f64 - 1e-6;
        let down = f64::from(self.area.height) * self.grain.1 as f64 - 1e-6;
        let mut last: Option<(f64, f64)> = None;
        for (x, y) in points {
            if !(x.is_finite() && y.is_finite()) {
                last = None;
                continue;
            }
            // A point far outside only steers the line's way out.
            let to = (x.clamp(-2.0, 3.0) * across, (1.0 - y).clamp(-2.0, 3.0) * down);
            let from = last.filter(|_| self.stroke != Stroke::Scatter).unwrap_or(to);
            let steps = (to.0 - from.0).abs().max((to.1 - from.1).abs()).ceil().max(1.0);
            for share in (0..=steps as usize).map(|step| step as f64 / steps) {
                self.dot(from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1));
            }
            last = Some(to);
        }
    }

    fn dot(&mut self, x: f64, y: f64) {
        let (dot_x, dot_y, (across, down)) = (x as usize, y as usize, self.grain);
        let (column, row, width) = (dot_x / across, dot_y / down, usize::from(self.area.width));
        if self.passed.0 != (dot_x, dot_y) {
            self.passed = ((dot_x, dot_y), self.passed.1 + 1);
        }
        let is_gap = self.stroke == Stroke::Dotted && across > 1 && self.passed.1 % 3 != 1;
        if x >= 0.0 && y >= 0.0 && column < width && row < self.area.height.into() && !is_gap {
            self.cells[row * width + column] |= 1 << (dot_y % down * across + dot_x % across);
        }
    }

    pub fn draw(self, screen: &mut Screen, ink: Ink) {
        let cells = self.area.positions().zip(self.cells).filter(|&(_, dots)| dots != 0);
        for (Position { x, y }, dots) in cells {
            let symbol = match (self.grain, self.stroke) {
                ((2, _), _) => BRAILLE[usize::from(dots)],
                ((_, 2), _) => [' ', '▀', '▄', '█'][usize::from(dots)],
                (_, Stroke::Solid) => '*',
                _ => '·',
            };
            screen.put(Position::new(x, y), symbol, ink);
        }
    }
}
