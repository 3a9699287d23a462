//! A sweep's fits in the order of their estimates, whole and by each choice.

use crate::event::{Point, Sweeping};
use crate::numeric::median;
use crate::spec::Layout;

/// A curve of at least one fit.
pub struct Curve<'a> {
    pub points: Vec<Point<'a>>,
    /// Of an even number, the lower of the two.
    pub middle: Point<'a>,
    pub(super) layout: &'a Layout,
}

/// At least one fit, from the lowest estimate up, with one value of one setting.
pub struct Slice<'a> {
    pub label: &'a str,
    pub points: Vec<Point<'a>>,
}

impl<'a> Curve<'a> {
    pub fn of(sweep: &'a Sweeping) -> Option<Self> {
        let points = sweep.curve();
        let middle = *points.get(points.len().checked_sub(1)? / 2)?;
        Some(Self { points, middle, layout: &sweep.layout })
    }

    /// What a plot of it must hold: the intervals, and zero unless that would flatten them.
    pub fn reach(&self) -> [f64; 2] {
        let ends = |own: &Point| own.interval().into_iter().chain([own.estimate.theta]);
        let all = self.points.iter().flat_map(ends).filter(|end| end.is_finite());
        let [low, high] = [all.clone().fold(f64::MAX, f64::min), all.fold(f64::MIN, f64::max)];
        let is_near = low.max(-high) <= high - low;
        if is_near { [low.min(0.0), high.max(0.0)] } else { [low, high] }
    }

    /// The standard error that sets the decimals of a fit's figures.
    pub fn like(&self, point: &Point) -> f64 {
        if self.layout.asks_one_question() { self.middle.estimate.se } else { point.estimate.se }
    }

    /// One for each value of an axis that has a fit.
    pub fn slices(&self, axis: usize) -> Vec<Slice<'a>> {
        let values = self.layout.axes[axis].values.iter().enumerate();
        let slices = values.map(|(value, own)| {
            let points = self.points.iter().filter(|point| point.choices()[axis] == value);
            Slice { label: &own.label, points: points.copied().collect() }
        });
        slices.filter(|own| !own.points.is_empty()).collect()
    }
}

/// The lowest estimate, the median and the highest, of at least one fit in their order.
pub fn range(points: &[Point]) -> [f64; 3] {
    let [low, high] = [0, points.len() - 1].map(|at| points[at].estimate.theta);
    [low, median(points.iter().map(|own| own.estimate.theta)), high]
}
