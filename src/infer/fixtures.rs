//! Simulated designs whose true nuisances stand in for a learner's predictions.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::HeldOut;
use crate::design::Design;
use crate::numeric::{Matrix, Stream};
use crate::spec::{Method, Model, Plan};

pub struct Truth {
    pub design: Design,
    pub held_out: HeldOut,
    pub theta: f64,
}

impl Truth {
    /// One feature confounds. With instruments, so does an unobserved one.
    pub fn draw(model: Model, rows: usize, seed: u64) -> Self {
        let theta = 1.5;
        let mut random = Stream::new(seed).named("truth").random();
        let (mut treatment, mut outcome) = (Vec::new(), Vec::new());
        let (mut instruments, mut values) = (Vec::new(), Vec::new());
        for _ in 0..rows {
            let [x, hidden, e, f, g, h] = [(); 6].map(|()| random.sample::<f64, _>(StandardNormal));
            let p = 1.0 / (1.0 + (-0.8 * x).exp());
            let drawn = f64::from(random.random_bool(p));
            let (d, z, predictions) = match model {
                Model::Plr => (x + f, vec![], vec![x, theta * x + x]),
                Model::Ate | Model::Att => (drawn, vec![], vec![p, x, theta + x]),
                Model::Pliv => (x + g + h + hidden, vec![x + g, h], vec![x, theta * x + x, x, 0.0]),
                Model::Late => {
                    let d = if hidden > 0.0 { drawn } else { 0.0 };
                    (d, vec![drawn], vec![p, x, theta / 2.0 + x, 0.0, 0.5])
                }
            };
            treatment.push(d);
            outcome.push(theta * d + x + hidden + e);
            for (columns, row) in [(&mut instruments, z), (&mut values, predictions)] {
                columns.resize(row.len(), Vec::new());
                columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
            }
        }
        let design = Design::new(Matrix::new(Vec::new(), rows, 0), treatment, outcome);
        let folds = (0..rows as u32).map(|row| row % 5).collect();
        let held_out = HeldOut { rows: (0..rows as u32).collect(), folds, values };
        Self { design: Design { instruments, ..design }, held_out, theta }
    }
}

pub fn plan(model: Model) -> Plan {
    Method { model, ..Method::default() }.check().unwrap()
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64, relative: f64) {
    assert!((found - expected).abs() <= relative * expected.abs(), "{found} is not {expected}");
}
