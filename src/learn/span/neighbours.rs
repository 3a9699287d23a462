//! Means over each row's nearest neighbours, which follow a function of any shape.

use rand::seq::SliceRandom;

use super::Span;
use super::sheet::Sheet;
use crate::design::Design;
use crate::numeric::{Stream, vectorised};

const NEIGHBOURS: usize = 4;
/// Neighbours are sought among at most this many rows, since the cost grows with their square.
const CROWD: usize = 4096;
/// So many distances are compared at once, since most runs hold none that is near.
const GLANCE: usize = 32;

/// Some rows' coordinates along the directions in which the targets curve.
pub struct Neighbourhood {
    /// The rows' places, shuffled: a file may be sorted by its treatment or its outcome, and its
    /// order would then decide the crowds and the ties.
    order: Vec<usize>,
    /// In that order.
    axes: Vec<Vec<f32>>,
}

impl Span {
    /// `None` where nothing says which rows are near.
    pub fn neighbourhood(
        &self,
        design: &Design,
        rows: &[u32],
        stream: Stream,
    ) -> Option<Neighbourhood> {
        let features = Vec::from_iter(self.metric.first()?.iter().map(|own| own.0));
        let mut order = Vec::from_iter(0..rows.len());
        order.shuffle(&mut stream.random());
        let rows = Vec::from_iter(order.iter().map(|&place| rows[place]));
        let sheet = Sheet::new(design, &self.scaler, &rows, &features);
        let axes = self.metric.iter().map(|own| sheet.coordinate(own)).collect();
        Some(Neighbourhood { order, axes })
    }
}

impl Neighbourhood {
    /// Over the nearest rows that are `counted`. A row is never its own neighbour.
    pub fn means(&self, values: &[f64], counted: Option<&[bool]>) -> Vec<f64> {
        let size = values.len().div_ceil(values.len().div_ceil(CROWD));
        let barred = |&place: &usize| {
            if counted.is_none_or(|marks| marks[place]) { 0.0 } else { f32::INFINITY }
        };
        let barred: Vec<f32> = self.order.iter().map(barred).collect();
        let (mut means, mut distances) = (vec![0.0; values.len()], Vec::new());
        for (i, &place) in self.order.iter().enumerate() {
            let start = i / size * size;
            let crowd = start..(start + size).min(values.len());
            barred[crowd.clone()].clone_into(&mut distances);
            distances[i - start] = f32::INFINITY;
            vectorised!(for axis in &self.axes {
                let own = axis[i];
                for (sum, other) in distances.iter_mut().zip(&axis[crowd.clone()]) {
                    *sum += (other - own) * (other - own);
                }
            });
            // Starting past the row spreads ties over all the rows that share a place.
            let mut nearest = [(f32::INFINITY, 0.0); NEIGHBOURS];
            for part in [i - start..distances.len(), 0..i - start] {
                let others = self.order[start..][part.clone()].chunks(GLANCE);
                vectorised!(
                    for (distances, others) in distances[part].chunks(GLANCE).zip(others) {
                        let reach = nearest[NEIGHBOURS - 1].0;
                        if distances.iter().fold(false, |any, &own| any | (own < reach)) {
                            for (&distance, &other) in distances.iter().zip(others) {
                                admit(&mut nearest, (distance, values[other]));
                            }
                        }
                    }
                );
            }
            means[place] = nearest.iter().map(|own| own.1).sum::<f64>() / NEIGHBOURS as f64;
        }
        means
    }
}

/// Takes a distance and a value into the nearest, which stay in rising order.
#[inline(always)]
fn admit(nearest: &mut [(f32, f64); NEIGHBOURS], new: (f32, f64)) {
    if new.0 < nearest[NEIGHBOURS - 1].0 {
        let place = nearest.iter().filter(|own| own.0 <= new.0).count();
        nearest[place..].rotate_right(1);
        nearest[place] = new;
    }
}
