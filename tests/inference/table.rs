//! A small simulated table with a column for every role.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::common::Sandbox;

/// `y` rises by 2 with `d`, or by 4 in the west. `offer` moves `d`, and `coin` moves nothing.
pub const COLUMNS: [&str; 9] = ["y", "d", "x", "offer", "coin", "dose", "region", "firm", "weight"];

/// A sandbox that holds `table.csv`.
pub fn sandbox(columns: [&str; 9], regions: [&str; 3]) -> Sandbox {
    let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(0);
    let mut table = csv::Writer::from_writer(Vec::new());
    table.write_record(columns).unwrap();
    for row in 0..600 {
        let [x, u, v, e] = [(); 4].map(|()| random.sample::<f64, _>(StandardNormal));
        let [offer, coin] = [(); 2].map(|()| u8::from(random.random_bool(0.5)));
        let d = u8::from(0.5 * x + f64::from(offer) + u > 0.5);
        let y = f64::from(d) * if row % 3 == 2 { 4.0 } else { 2.0 } + x + e;
        let weight = random.random_range(1.0..3.0);
        table.serialize((y, d, x, offer, coin, x + v, regions[row % 3], row / 10, weight)).unwrap();
    }
    let sandbox = Sandbox::new();
    sandbox.write("table.csv", table.into_inner().unwrap());
    sandbox
}

pub fn plain() -> Sandbox {
    sandbox(COLUMNS, ["east", "north", "west"])
}

/// The arguments of a quick fit, followed by more that are split at spaces.
pub fn fit(flags: &str) -> Vec<&str> {
    "fit table.csv -y y -x x --learner linear".split(' ').chain(flags.split(' ')).collect()
}

/// Undoes the wrapping of lines.
pub fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn number(value: &serde_json::Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is not a number"))
}
