//! Pictures made of blocks: gauges, sliders, sparklines and histograms.

use ratatui::layout::Rect;

use super::{Plot, Scale, Screen, Text, below};
use crate::numeric::Histogram;
use crate::tui::look::Ink;

const EIGHTHS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn gauge(share: f64, width: usize, ink: Ink) -> Text {
    let filled = ((share * width as f64).round() as usize).min(width);
    ink.of("━".repeat(filled)) + Ink::Border.of("─".repeat(width - filled))
}

pub fn slider(share: f64, width: usize, ink: Ink) -> Text {
    let track = width.saturating_sub(1);
    let before = ((share * track as f64).round() as usize).min(track);
    ink.of("━".repeat(before)) + ink.of("●").bold() + Ink::Border.of("─".repeat(track - before))
}

/// One bar for each share of the full height, which stops short of the row above. Only a share of
/// zero, or NaN, is blank.
pub fn sparkline(shares: impl IntoIterator<Item = f64>) -> String {
    shares.into_iter().map(|share| EIGHTHS[((share * 6.0).ceil() as usize).min(6)]).collect()
}

/// Draws the bars across the area, and returns the plot for labels and marks.
pub fn histogram(screen: &mut Screen, area: Rect, histogram: &Histogram, ink: Ink) -> Plot {
    let (counts, width) = (&histogram.counts, usize::from(area.width));
    let height = |column: usize| {
        let first = column * counts.len() / width;
        let bins = counts.get(first..((column + 1) * counts.len() / width).max(first + 1));
        bins.map_or(0.0, |bins| bins.iter().sum::<u64>() as f64 / bins.len() as f64)
    };
    let tallest = (0..width).map(height).fold(0.0, f64::max);
    for (index, column) in area.columns().enumerate() {
        let eighths = (height(index) / tallest * f64::from(area.height) * 8.0).ceil() as usize;
        for row in 0..area.height {
            let filled = eighths.saturating_sub(8 * usize::from(area.height - 1 - row)).min(8);
            screen.put(below(column, row).as_position(), EIGHTHS[filled], ink);
        }
    }
    Plot { area, x: Scale::over([histogram.low, histogram.high]), y: Scale::over([0.0, tallest]) }
}
