//! The two designs of Fingerhut, Sesia and Romano (2022).
//!
//! Ten standard normal features have correlation 0.8^|i − j|. The fifth of the rows with the
//! highest first feature follow other formulas. Both noises are standard normal.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::world::{Draw, Truth};
use crate::design::Design;
use crate::numeric::{Matrix, Random, quantile};

const FEATURES: usize = 10;

/// m(x) and g(x), for a row of the majority or of the minority.
pub type Formulas = fn(&[f64], bool) -> (f64, f64);

pub fn regimes(x: &[f64], majority: bool) -> (f64, f64) {
    let mix = |first: f64, second: f64| {
        if majority { first + 10.0 * second } else { 10.0 * first + second }
    };
    (mix(x[1], x[3]) + 5.0 * x[6], mix(x[0], x[2]) + 5.0 * x[5])
}

pub fn curved(x: &[f64], majority: bool) -> (f64, f64) {
    let m = if majority {
        0.5 * x[1].powi(2) + x[5] + x[3].powi(3)
    } else {
        -2.5 * x[1].powi(2) + x[9] + x[4]
    };
    (m.max(0.0), x[9] + x[2].abs() + 0.5 * (x[4] + x[5]).exp())
}

pub fn draw(formulas: Formulas, rows: usize, theta: f64, random: &mut Random) -> Draw {
    let mut normal = || random.sample::<f64, _>(StandardNormal);
    let mut previous = 0.0;
    let features = Matrix::from_fn(rows, FEATURES, |_, j| {
        previous = if j == 0 { normal() } else { 0.8 * previous + 0.6 * normal() };
        previous as f32
    });
    let mut firsts: Vec<f64> = (0..rows).map(|row| features.row(row)[0].into()).collect();
    firsts.sort_by(f64::total_cmp);
    let threshold = quantile(&firsts, 0.8);
    let means = (0..rows).map(|row| {
        let x: [f64; FEATURES] = std::array::from_fn(|j| features.row(row)[j].into());
        formulas(&x, x[0] < threshold)
    });
    let (m, g): (Vec<f64>, Vec<f64>) = means.unzip();
    let treatment: Vec<f64> = m.iter().map(|m| m + normal()).collect();
    let outcome = treatment.iter().zip(&g).map(|(d, g)| theta * d + g + normal()).collect();
    let l = m.iter().zip(&g).map(|(m, g)| theta * m + g).collect();
    Draw { design: Design::new(features, treatment, outcome), truth: Some(Truth { m, l }) }
}
