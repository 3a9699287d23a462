//! On honest tables of many shapes, each guard fires less than once in a hundred.

use std::collections::BTreeMap;

use rand_distr::{Poisson, StudentT};
use rayon::prelude::*;

use super::*;

/// Independent rows, with the kinds of column that surveys and registers have.
fn honest_table(seed: u64) -> Vec<(String, Vec<f64>)> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let rows = [60, 200, 600, 3000][random.random_range(0..4)];
    let mut shaped = |latent: &[f64], kinds: usize| -> Vec<f64> {
        let (kind, rate) = (random.random_range(0..kinds), random.random_range(0.3..6.0));
        let cell = |&z: &f64| match kind {
            0 => z,
            1 => f64::from(z > 0.3),
            2 => (10.0 + 0.7 * z).exp().round().min(99_999.0),
            3 => (3.0 + z).round().clamp(1.0, 5.0),
            4 => (45.0 + 14.0 * z).round().clamp(18.0, 99.0),
            5 => random.sample(Poisson::new(rate * (0.3 * z).exp()).unwrap()),
            6 => (z.max(0.0) * 20.0).round() * 500.0,
            7 => z + 0.5 * random.sample(StudentT::new(3.0).unwrap()),
            8 => (1.2 * z).exp(),
            9 => (2.0 * z).round(),
            10 => (0.8 + 0.6 * z).exp().ceil(),
            _ => f64::from(random.random_range(1..80)),
        };
        latent.iter().map(cell).collect()
    };
    let draw = |part: u64| normals(rows, 1000 * seed + part);
    let latent: Vec<Vec<f64>> = (0..2 + seed % 7).map(draw).collect();
    let mut columns: Vec<_> =
        latent.iter().enumerate().map(|(at, z)| (format!("x{at}"), shaped(z, 12))).collect();
    // Only what is recorded confounds, and not in a straight line.
    let index = |at: usize, row: usize| {
        let values = &columns[at].1;
        let (centre, spread) =
            (crate::numeric::mean(&values[..50]), crate::numeric::variance(&values[..50]));
        ((values[row] - centre) / spread.sqrt().max(1e-9)).tanh()
    };
    let signal: Vec<f64> =
        (0..rows).map(|row| index(0, row) + 0.5 * index(1, row).powi(2)).collect();
    let (v, u, luck) = (draw(20), draw(21), draw(22));
    let dose: Vec<f64> = (0..rows).map(|row| 0.6 * signal[row] + 0.8 * v[row]).collect();
    let treatment = shaped(&dose, 4);
    let centre = crate::numeric::mean(&treatment);
    let response =
        |row: usize| 0.3 * f64::from(treatment[row] > centre) + 0.6 * signal[row] + 0.7 * u[row];
    let mut outcome = shaped(&(0..rows).map(response).collect::<Vec<_>>(), 10);
    let with_gaps = |values: &mut Vec<f64>, side: f64| {
        values
            .iter_mut()
            .zip(&luck)
            .filter(|(_, luck)| side * **luck > 1.2)
            .for_each(|(v, _)| *v = f64::NAN)
    };
    if seed.is_multiple_of(3) {
        with_gaps(&mut outcome, 1.0);
    }
    if let Some((_, idle)) = columns.get_mut(2) {
        with_gaps(idle, -1.0);
    }
    columns.extend([("y".into(), outcome), ("d".into(), treatment)]);
    columns.push(("id".into(), (0..rows).map(|row| row as f64).collect()));
    columns
}

#[test]
fn no_guard_fires_on_one_honest_table_in_a_hundred() {
    const GUARDS: [(&str, &str); 10] = [
        ("codes", "like a code"),
        ("wild cells", "far beyond"),
        ("levels", "is used as a category"),
        ("row ids", "looks like an id"),
        ("baselines", "the estimate depends on it"),
        ("gaps", "complete rows"),
        ("lost outcomes", "unequally"),
        ("groups", "add --cluster"),
        ("repeats", "repeat another"),
        ("arms", "among the controls"),
    ];
    let tables: u64 = std::env::var("HONEST_TABLES").map_or(1000, |count| count.parse().unwrap());
    let said = |seed: u64| {
        let columns = honest_table(seed);
        let columns: Vec<(&str, &[f64])> =
            columns.iter().map(|(name, all)| (&**name, &**all)).collect();
        match prepare(&crate::data::from_columns("honest", &columns).unwrap(), "") {
            Ok(prepared) => notes(&prepared),
            Err(refusal) => refusal.to_string(),
        }
    };
    let said: Vec<String> = (0..tables).into_par_iter().map(said).collect();
    let mut fired = BTreeMap::new();
    for (guard, words) in GUARDS {
        let texts: Vec<&String> = said.iter().filter(|text| text.contains(words)).collect();
        assert!(100 * (texts.len() as u64) < tables, "{guard}, {} times: {texts:#?}", texts.len());
        fired.insert(guard, texts.len());
    }
    println!("of {tables} tables: {fired:?}");
}
