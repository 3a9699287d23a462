//! Tables shaped like analysts' mistakes give the true effect, at once or after the refusal's hint.

use cdml::{Estimator, Table};
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

const ROWS: usize = 1200;

fn normals(seed: u64) -> Vec<f64> {
    Xoshiro256PlusPlus::seed_from_u64(seed).sample_iter(StandardNormal).take(ROWS).collect()
}

fn column(cell: impl Fn(usize) -> f64) -> Vec<f64> {
    (0..ROWS).map(cell).collect()
}

/// A dose with an effect of 1, confounded by `x` and, three times as much, by `hidden`.
fn study(hidden: impl Fn(usize) -> f64) -> Vec<(&'static str, Vec<f64>)> {
    let [x, v, u] = [1, 2, 3].map(normals);
    let d = column(|row| 0.5 * x[row] + hidden(row) + v[row]);
    let y = column(|row| d[row] + x[row] + 3.0 * hidden(row) + u[row]);
    vec![("y", y), ("d", d), ("x", x)]
}

/// Fits with the defaults, and follows the first flag that a refusal says to add.
#[track_caller]
fn assert_right(columns: &[(&str, Vec<f64>)], mut estimator: Estimator, least_se: f64) {
    let columns: Vec<(&str, &[f64])> = columns.iter().map(|(name, all)| (*name, &**all)).collect();
    let fitted = estimator.fit(Table::Columns(&columns)).or_else(|refusal| {
        let message = refusal.to_string();
        let hint = message.split_once("dd --").unwrap_or_else(|| panic!("{message}")).1;
        let (flag, rest) = hint.split_once(' ').unwrap();
        let value = match rest.strip_prefix('\'') {
            Some(quoted) => quoted.split('\'').next(),
            None => rest.split([' ', '.', ';']).next(),
        };
        let (data, value) = (&mut estimator.data, value.unwrap().to_owned());
        match flag {
            "missing" => data.missing.push(value),
            "cluster" => data.cluster = Some(value),
            "where" => data.filter = Some(value),
            _ => panic!("{message}"),
        }
        estimator.fit(Table::Columns(&columns))
    });
    let found = fitted.unwrap().estimate;
    assert!((found.theta - 1.0).abs() < 3.0 * found.se, "{found:?}");
    assert!((least_se..4.0 * least_se).contains(&found.se), "{found:?}");
}

fn plain() -> Estimator {
    Estimator::new("y", "d")
}

#[test]
fn codes_and_wild_cells_leave_the_effect_as_it_is() {
    for (at, cell, every) in [(0, 9_999_999.0, 20), (1, -99.0, 50), (2, 999.0, 10), (2, 1e7, ROWS)]
    {
        let mut table = study(|_| 0.0);
        table[at].1.iter_mut().skip(6).step_by(every).for_each(|value| *value = cell);
        let mut linear = plain();
        linear.method.learner = Some(cdml::Learner::Linear);
        assert_right(&table, linear, 0.02);
    }
}

#[test]
fn districts_trends_and_gapped_confounders_are_adjusted_for() {
    let hidden = normals(4);
    let with = |mut table: Vec<_>, name, values| {
        table.push((name, values));
        table
    };
    let districts =
        with(study(|row| hidden[row % 60]), "district", column(|row| (row % 60) as f64));
    assert_right(&districts, plain(), 0.02);
    let mut clustered = plain();
    clustered.data.cluster = Some("district".into());
    assert_right(&districts, clustered, 0.02);
    assert_right(
        &with(study(|row| row as f64 / 300.0), "serial", column(|row| row as f64)),
        plain(),
        0.02,
    );
    let gapped = column(|row| if row % 4 == 0 { f64::NAN } else { hidden[row] });
    assert_right(&with(study(|row| hidden[row]), "h", gapped), plain(), 0.02);
}

#[test]
fn families_of_two_and_a_panel_are_cleared_of_what_their_rows_share() {
    let (hidden, shocks) = (normals(4), normals(5));
    let mut twins = study(|row| hidden[row / 2]);
    twins.push(("family", column(|row| (row / 2) as f64)));
    assert_right(&twins, plain(), 0.03);
    let mut panel = study(|row| hidden[row / 6] + shocks[row % 6]);
    panel.extend([
        ("unit", column(|row| (row / 6) as f64)),
        ("year", column(|row| (2000 + row % 6) as f64)),
    ]);
    let mut boosted = plain();
    boosted.method.learner = Some(cdml::Learner::Boost);
    assert_right(&panel, boosted, 0.02);
}

#[test]
fn whole_schools_and_repeated_rows_get_the_errors_of_their_clusters() {
    let [x, shocks, u] = [1, 4, 3].map(normals);
    let (school, d) = (column(|row| (row % 40) as f64), column(|row| (row % 2) as f64));
    let y = column(|row| d[row] + x[row] + shocks[row % 40] + u[row]);
    assert_right(&[("y", y), ("d", d), ("x", x), ("school", school)], plain(), 0.2);
    let stacked =
        study(|_| 0.0).into_iter().map(|(name, all)| (name, column(|row| all[row % 240])));
    assert_right(&stacked.collect::<Vec<_>>(), plain(), 0.05);
}

#[test]
fn an_arm_is_compared_with_the_controls_alone() {
    let ([x, u], arm) = ([1, 3].map(normals), |level| column(|row| f64::from(row % 3 == level)));
    let y = column(|row| x[row] + [0.0, 1.0, 3.0][row % 3] + u[row]);
    assert_right(&[("y", y), ("d", arm(1)), ("d2", arm(2)), ("x", x)], plain(), 0.05);
}

#[test]
fn judges_numbers_are_names() {
    let ([x, hidden, push], judge) = ([1, 4, 5].map(normals), |row: usize| row % 8);
    let d = column(|row| 2.0 * push[judge(row)] + hidden[row] + x[row]);
    let y = column(|row| d[row] + 2.0 * hidden[row] + x[row]);
    let mut estimator = plain();
    estimator.method.model = cdml::Model::Pliv;
    (estimator.data.instruments, estimator.data.categorical) = (vec!["j".into()], vec!["j".into()]);
    assert_right(
        &[("y", y), ("d", d), ("x", x), ("j", column(|row| judge(row) as f64))],
        estimator,
        0.02,
    );
}
