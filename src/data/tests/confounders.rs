//! A column that predicts both the treatment and the outcome is used, in full, or asked about.

use super::*;

/// A dose, and an outcome that it moves one for one.
fn doses(rows: usize) -> Draft {
    let [v, u] = [11, 12].map(|seed| normals(rows, seed));
    Draft::study(rows).with("d", |row| v[row]).with("y", |row| v[row] + u[row])
}

fn confounded(study: &Draft, by: impl Fn(usize) -> f64) -> Draft {
    study.plus("d", &by).plus("y", |row| 3.0 * by(row))
}

/// Whether a column is in the design level by level.
fn is_category(prepared: &Prepared, name: &str) -> bool {
    let design = &prepared.design;
    design.categories.iter().any(|category| category.source == name)
        || design.sources().filter(|source| *source == name).count() > 2
}

#[test]
fn levels_that_confound_are_a_category_however_they_are_written_and_clustered() {
    for levels in [8, 30, 150, 400] {
        let effects = normals(levels, 13);
        let study = confounded(&doses(1200), |row| effects[row % levels]);
        for study in [
            study.with("place", |row| 3 * (row % levels) + 1),
            study.with("place", |row| format!("P{}", row % levels)),
        ] {
            for settings in ["", "cluster = 'place'", "features = ['x,place']"] {
                assert!(is_category(&study.load(settings), "place"), "{levels}: {settings}");
            }
            assert!(!is_category(&study.load("exclude = ['place']"), "place"));
        }
    }
    let effects = normals(700, 13);
    let names = confounded(&doses(1200), |row| effects[row % 700])
        .with("who", |row| format!("N{}", row % 700));
    assert!(is_category(&names.load(""), "who"));
}

#[test]
fn amounts_and_levels_that_predict_one_side_stay_as_they_are() {
    let (effects, age) = (normals(60, 13), |row: usize| row * 7 % 60);
    let study = doses(3000).with("age", age);
    for study in [
        confounded(&study, |row| (age(row) as f64 / 6.0).sin()),
        study.plus("y", |row| effects[age(row)]),
        study.plus("d", |row| effects[age(row)]).plus("y", |row| effects[age(row)]),
    ] {
        assert_eq!(notes(&study.load("")), "");
    }
}

#[test]
fn a_count_of_rows_is_a_feature_if_it_is_time_and_never_if_it_is_a_sort() {
    let trend = confounded(&doses(120), |row| row as f64 / 30.0);
    for (name, first) in [("year", 1900), ("jahr", 1900), ("t", 1), ("visit_no", 1)] {
        let loaded = trend.with(name, |row| first + row).load("");
        assert_eq!(loaded.description.features.last().unwrap(), name);
    }
    let study = Draft::study(600);
    let (d, y) = (study.numbers("d"), study.numbers("y"));
    let keys: [&dyn Fn(usize) -> f64; 3] =
        [&|row| y[row], &|row| d[row], &|row| 100.0 * d[row] + y[row]];
    for key in keys {
        let mut order: Vec<usize> = (0..600).collect();
        order.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
        let sorted = study.rows(order.into_iter()).with("n", |row| row + 1);
        assert_says(&notes(&sorted.load("")), &["row ids: \"n\""]);
    }
}

#[test]
fn an_earlier_value_is_kept_or_asked_about_and_a_spoilt_copy_is_left_out() {
    let [earlier, luck] = [14, 15].map(|seed| normals(3000, seed));
    let was = |row: usize| earlier[row] > 0.0;
    let study = Draft::study(3000)
        .with("d", |row| u8::from(luck[row] + f64::from(was(row)) > 0.5))
        .with("y", |row| u8::from(was(row) ^ (row % 50 == 0)));
    let with = |name| study.with(name, |row| u8::from(was(row)));
    assert_eq!(with("y_baseline").load("").description.features.len(), 4);
    assert_says(&with("y2019").refusal(""), &["98% of rows", "--keep y2019", "--exclude y2019"]);
    let spoilt = with("y").with("y2", |row| u8::from(was(row) ^ (row % 20 == 0)));
    assert_says(&notes(&spoilt.load("")), &["Left out \"y2\""]);
}

#[test]
fn the_baseline_of_a_change_is_kept_or_asked_about() {
    let first = normals(900, 14);
    let study = doses(900).plus("y", |row| 0.5 * first[row]);
    let change = |study: &Draft, name: &str| {
        let settings = format!("derive = ['gain=y-{name}']\noutcome = 'gain'");
        load(study.with(name, |row| first[row]).csv(), &settings)
    };
    let selected = study.plus("d", |row| first[row]).plus("y", |row| first[row]);
    assert_eq!(change(&selected, "pre").unwrap().description.features.len(), 4);
    assert_says(&refusal(change(&selected, "y0")), &["--keep", "--exclude 'y,y0'"]);
    assert_eq!(change(&study, "y0").unwrap().description.features.len(), 3);
}

#[test]
fn a_category_is_an_instrument_for_each_level_but_one() {
    let study = doses(600);
    for (judges, settings) in [
        (study.with("judge", |row| row % 12), "categorical = ['judge']"),
        (study.with("judge", |row| format!("J{}", row % 12)), ""),
    ] {
        let loaded = judges.load(&format!("instruments = ['judge']\n{settings}"));
        assert_eq!(
            (loaded.design.instruments.len(), loaded.description.instruments.len()),
            (11, 1)
        );
    }
    let many = study.with("judge", |row| format!("J{}", row % 100));
    assert_says(&many.refusal("instruments = ['judge']"), &["100 levels", "6 rows"]);
}

#[test]
fn rows_go_for_a_gap_only_where_it_hides_confounding() {
    let (study, hidden) = (doses(2000), normals(2000, 16));
    let gapped =
        |study: &Draft| study.with("h", |row| if row % 4 == 0 { f64::NAN } else { hidden[row] });
    let banded = |row: usize| f64::from(hidden[row] > 0.0) + f64::from(hidden[row] > 1.0);
    let bands = |row: usize| {
        if row.is_multiple_of(4) { "Unknown" } else { ["a", "b", "c"][banded(row) as usize] }
    };
    for study in [
        gapped(&confounded(&study, |row| hidden[row])),
        gapped(&confounded(&study, |row| hidden[row].abs())),
        confounded(&study, banded).with("h", bands),
    ] {
        let loaded = study.load("");
        assert_eq!((loaded.description.rows, loaded.description.dropped_rows), (1500, 500));
        assert_says(&notes(&loaded), &["500 rows with a gap in \"h\"", "complete rows"]);
    }
    for study in [
        study.plus("y", |row| hidden[row]),
        // The gap is a fact, as where there is no spouse, so nothing hides behind it.
        confounded(&study, |row| if row % 4 == 0 { 0.0 } else { hidden[row] }),
        // The effect differs where the gaps are, which is no bias.
        study.plus(
            "y",
            |row| if row % 4 == 0 { study.cells("d")[row].parse().unwrap() } else { 0.0 },
        ),
    ] {
        assert_eq!(gapped(&study).load("").description.rows, 2000);
    }
}

#[test]
fn gaps_are_weighed_when_shared_filled_by_hand_in_a_product_or_in_a_large_category() {
    let (study, hidden) = (doses(2000), normals(2000, 16));
    let (x, lacks) = (study.numbers("x"), |row: usize| row.is_multiple_of(4));
    let or_gap = |row: usize, value: f64| if lacks(row) { f64::NAN } else { value };
    let linear = confounded(&study, |row| hidden[row]);
    for study in [
        linear
            .with("h", |row| or_gap(row, hidden[row]))
            .with("h2", |row| or_gap(row, (9.0 + hidden[row]).powi(2))),
        linear
            .with("h", |row| if lacks(row) { 0.0 } else { 20.0 + hidden[row] })
            .with("h_missing", |row| u8::from(lacks(row))),
        confounded(&study, |row| hidden[row] * x[row]).with("h", |row| or_gap(row, hidden[row])),
        confounded(&study, |row| hidden[row % 79])
            .with("h", |row| if lacks(row) { "".into() } else { format!("S{}", row % 79) }),
    ] {
        assert_eq!(study.load("").description.rows, 1500);
    }
}

#[test]
fn codes_with_decimals_are_tested_by_level_and_an_age_that_clusters_is_not_dropped() {
    let effects = normals(60, 13);
    let study = confounded(&doses(1200), |row| effects[row % 60])
        .with("icd", |row| format!("{}.1", 400 + row % 60));
    assert!(
        is_category(&study.load(""), "icd") && is_category(&study.load("cluster = 'icd'"), "icd")
    );
    assert!(!is_category(&study.load("keep = ['icd']"), "icd"));
    let rounded = study.with("icd", |row| f64::from(400.17 + (row % 60) as f32));
    assert!(is_category(&rounded.load(""), "icd"));
    let measured = study.with("icd", |row| 1.1502 + 0.013 * (row % 60) as f64);
    assert!(!is_category(&measured.load(""), "icd"));
    let rule = Draft::study(1200)
        .with("age", |row| 18 + row % 60)
        .with("d", |row| u8::from(row % 60 > 46));
    assert_says(&rule.refusal("cluster = 'age'"), &["settles the treatment", "--keep age"]);
}
