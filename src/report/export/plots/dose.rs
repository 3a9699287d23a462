//! The mean outcome at each dose, in its band.

use super::Figures;
use super::chart::{Chart, Ink, Shape, span};
use crate::infer::{DoseCurve, DosePoint};
use crate::report::{Report, percent};

pub fn dose_curve(report: &Report, curve: &DoseCurve) -> Figures {
    let x = span(curve.points.iter().map(|own| own.at));
    let y = span(curve.points.iter().flat_map(|own| own.mean.joint_band));
    let mut marks = Vec::new();
    for piece in curve.pieces() {
        let path = |of: &dyn Fn(&DosePoint) -> f64| {
            Vec::from_iter(piece.iter().map(|own| (own.at, of(own))))
        };
        let means = path(&|own| own.mean.estimate.theta);
        let edges = [0, 1].map(|end| path(&|own| own.mean.joint_band[end]));
        let shapes = match piece {
            [_] => vec![Shape::Dashes(edges.concat()), Shape::Dots(means)],
            _ => {
                let outline = edges[0].iter().chain(edges[1].iter().rev()).copied().collect();
                vec![Shape::Band(outline), Shape::Line(means)]
            }
        };
        marks.extend(shapes.into_iter().map(|shape| (shape, Ink::Blue, "")));
    }
    let caption =
        format!("The curve in its joint {} band, where there are rows.", percent(report.level()));
    let (x_title, y_title) =
        (report.description.treatment.clone(), format!("mean {}", curve.outcome));
    let name = format!("dose {}", curve.outcome);
    Chart { name, caption, x_title, y_title, x, y, marks, is_large: true, ..Chart::default() }
        .figure()
        .map(Some)
}
