//! The mean outcome at each dose, in its band.

use ratatui::layout::Rect;

use super::Page;
use crate::infer::{DoseCurve, DosePoint};
use crate::report::{count, number, number_like};
use crate::tui::look::Ink;
use crate::tui::state::RunView;
use crate::tui::widgets::{Cursor, Plot, Scale, Screen, Stroke, below};
use crate::tui::words::labelled;

pub fn pages(run: &RunView) -> Vec<Page> {
    let page = |curve: DoseCurve| Page {
        title: format!("Mean {} at each dose of {}", curve.outcome, run.description.treatment),
        length: curve.points.len(),
        draw: Box::new(move |_, cursor, screen, [_, inside]| draw(&curve, cursor, screen, inside)),
    };
    run.fit().into_iter().flat_map(|fit| fit.analysis.curves.clone()).map(page).collect()
}

fn draw(curve: &DoseCurve, cursor: &Cursor, screen: &mut Screen, area: Rect) {
    let Some(DosePoint { at, mean, .. }) = curve.points.get(cursor.at) else { return };
    let show = |value| number_like(value, mean.estimate.se);
    let figures = vec![
        labelled("dose", Ink::Treatment.of(number(*at))),
        labelled("mean", Ink::Outcome.of(show(mean.estimate.theta))),
        labelled("joint band", format!("[{}]", mean.joint_band.map(show).join(", "))),
        labelled("rows near", count(mean.rows)),
    ];
    screen.line(area, screen.fitting(figures, "   ", area.width));

    let x = Scale::over(curve.points.iter().map(|own| own.at)).padded(0.02);
    let y = Scale::over(curve.points.iter().flat_map(|own| own.mean.joint_band)).padded(0.03);
    let plot = Plot::new(screen, below(area, 1), x, y);
    plot.label_x(screen);
    plot.vertical(screen, *at, Ink::Border);
    for piece in curve.pieces() {
        let [low, high] = [0, 1]
            .map(|end| Vec::from_iter(piece.iter().map(|own| (own.at, own.mean.joint_band[end]))));
        let means = Vec::from_iter(piece.iter().map(|own| (own.at, own.mean.estimate.theta)));
        plot.band(screen, &low, &high);
        plot.curve(screen, &means, Ink::Accent, Stroke::Solid);
        if let [only] = piece {
            plot.whisker(screen, only.at, only.mean.joint_band, Ink::Muted);
            plot.mark(screen, means[0], '●', Ink::Muted);
        }
    }
    plot.mark(screen, (*at, mean.estimate.theta), '●', Ink::Accent);
}
