//! Features that would give a confident wrong estimate are caught, and honest ones are not.

use super::*;

const HONEST: [&str; 3] = ["x", "pay", "city"];

#[test]
fn a_copy_is_left_out_refused_when_named_and_used_when_kept() {
    let study = Draft::study(6000);
    let (y, d, noise) = (study.numbers("y"), study.numbers("d"), normals(6000, 9));
    let grade = |row: usize| {
        ["low", "middle", "high"][usize::from(y[row] > 0.0) + usize::from(y[row] > 2.0)]
    };
    for (copy, how) in [
        (study.with("z", |row| y[row]), "equals the outcome"),
        (study.with("z", |row| format!("{:.2}", y[row].exp())), "monotone function of the outcome"),
        (study.with("z", |row| if row % 3 == 0 { f64::NAN } else { -y[row] }), "monotone"),
        (study.with("z", |row| y[row] < -1.0), "threshold of the outcome"),
        (study.with("z", grade), "cut into ranges"),
        (study.with("z", |row| if row % 4 == 0 { noise[row] } else { y[row] }), "in 75% of rows"),
        (study.with("z", |row| 1.0 - d[row]), "of the treatment"),
        (
            study.with("z", |row| if row % 50 == 0 { 1.0 - d[row] } else { d[row] }),
            "in 98% of rows",
        ),
        (study.with("z", |row| d[row] * noise[row].exp()), "function of the treatment"),
        (
            study.with("z", |row| format!("dose {}", (1 + row % 100) * d[row] as usize)),
            "determines the treatment",
        ),
        (study.with("z", |row| 2 * (row % 3) + d[row] as usize), "determines the treatment"),
    ] {
        let automatic = copy.load("");
        assert_eq!(automatic.description.features, HONEST, "{how}");
        assert_says(&notes(&automatic), &["Left out \"z\"", how]);
        assert_says(&copy.refusal("features = ['x,z']"), &[how, "--keep z"]);
    }
    let kept = study.with("z", |row| y[row].exp()).load("keep = ['z']");
    assert_eq!(kept.description.features, ["x", "pay", "city", "z"]);
}

#[test]
fn a_copy_of_an_instrument_or_of_the_outcome_before_its_log_is_caught() {
    let (z, noise) = (normals(500, 8), normals(500, 9));
    let weeks = |row: usize| (2.0 + noise[row]).exp().ceil();
    let study = Draft::study(500)
        .with("z", |row| z[row])
        .with("raw", |row| z[row].exp())
        .with("y", weeks)
        .with("again", |row| if row % 10 == 0 { 1.0 + (row % 7) as f64 } else { weeks(row) });
    for settings in ["derive = ['y=log(y)']", "derive = ['ly=log(y)']\noutcome = 'ly'"] {
        assert_eq!(
            study.load(&format!("{settings}\ninstruments = ['z']")).description.features,
            HONEST
        );
    }
}

#[test]
fn strong_and_honest_predictors_are_never_questioned() {
    for (rows, slope, shift) in
        [(60, 2.0, 0.0), (200, 4.0, 0.0), (1000, 3.0, 0.0), (5000, 8.0, 0.0), (5000, 2.0, 4.5)]
    {
        for seed in 0..5 {
            let [x, v, u, w] = [0, 1, 2, 3].map(|part| normals(rows, 100 + 4 * seed + part));
            let earns = |shock: f64| (shock - 0.8).max(0.0);
            let rating = |shock: f64| shock.round().clamp(-2.0, 2.0);
            let study = Draft::study(rows)
                .with("x", |row| x[row])
                .with("d", |row| u8::from(slope * x[row] + v[row] > shift))
                .with("flag", |row| u8::from(w[row] > 0.0));
            for study in [
                study.with("y", |row| 30.0 * x[row] + u[row]),
                study.with("y", |row| 100.0 * f64::from(w[row] > 0.0) + u[row]),
                study.with("y", |row| earns(u[row] + w[row])).with("pay", |row| earns(u[row])),
                study
                    .with("y", |row| rating(u[row] + 0.4 * w[row]))
                    .with("pay", |row| rating(u[row])),
                study.with("d", |row| (20.0 * x[row] + v[row]).max(0.0)),
            ] {
                assert_eq!(
                    study.load("").description.features,
                    ["x", "pay", "city", "flag"],
                    "{rows} rows"
                );
            }
        }
    }
}

#[test]
fn a_trait_of_clusters_is_no_copy_of_their_treatment() {
    let (traits, luck) = (normals(40, 5), normals(40, 6));
    let study = Draft::study(2000)
        .with("x", |row| traits[row % 40])
        .with("d", |row| u8::from(luck[row % 40] > 0.0));
    assert_says(&study.refusal(""), &["40 levels of \"x\"", "--cluster x"]);
    assert_eq!(study.load("cluster = 'x'").description.features, HONEST);
}

#[test]
fn a_feature_that_settles_the_treatment_is_asked_about_unless_named() {
    let study = Draft::study(2000);
    let (d, score) = (study.numbers("d"), normals(2000, 9));
    let share = Vec::from_iter(score.iter().map(|own| (1000.0 * own).rem_euclid(1.0)));
    for (study, place) in [
        (
            study.with("z", |row| d[row] * f64::from(score[row] > 0.0)),
            "wherever it is 1, the treatment is \"1\"",
        ),
        (study.with("z", |row| d[row] * score[row].max(0.0)), "wherever it is at least"),
        (
            study
                .with("z", |row| if d[row] == 1.0 || row % 2 == 0 { score[row] } else { f64::NAN }),
            "missing",
        ),
        (
            study.with("z", |row| ["a", "b", "c"][row % (2 + d[row] as usize)]),
            "wherever it is \"c\"",
        ),
        (study.with("z", |row| score[row]).with("d", |row| u8::from(score[row] > 0.3)), "100%"),
        // The treatment widens a range, shifts one, or lifts a cap.
        (study.with("z", |row| share[row] * (1.0 + 5.0 * d[row])), "at least"),
        (study.with("z", |row| share[row] + 0.5 * d[row]), "wherever it is at"),
        (study.with("z", |row| score[row].min(9.0 * d[row])), "at least"),
        // A limit at each end leaves no rows to compare.
        (
            study.with("z", |row| score[row]).with("d", |row| u8::from(score[row].abs() < 0.7)),
            "at most",
        ),
    ] {
        assert_says(
            &study.refusal(""),
            &["settles the treatment", place, "--exclude z", "--keep z"],
        );
        assert_eq!(study.load("exclude = ['z']").description.features, HONEST);
        assert_eq!(study.load("features = ['z']").description.features, ["z"]);
        assert_eq!(study.load("keep = ['z']").description.features.len(), 4);
    }
}

#[test]
fn a_limit_on_who_can_be_treated_is_a_cause_and_no_question() {
    let study = Draft::study(2000);
    let (d, score) = (study.numbers("d"), normals(2000, 9));
    let heaped = |row: usize| {
        let step = if row.is_multiple_of(3) { 10.0 } else { 1.0 };
        ((50.0 + 15.0 * score[row]) / step).round() * step
    };
    let skewed = |row: usize| 50.0 * score[row].exp();
    for value in [&heaped as &dyn Fn(usize) -> f64, &skewed] {
        for arm in [0.0, 1.0] {
            for is_above in [false, true] {
                let ruled =
                    |row: usize| if (value(row) >= 50.0) == is_above { arm } else { d[row] };
                assert_eq!(
                    study.with("z", value).with("d", ruled).load("").description.features.len(),
                    4
                );
            }
        }
    }
}

#[test]
fn the_sample_fits_by_its_spec_and_questions_participation_without_it() {
    let spec = crate::data::SAMPLES[0].spec();
    let plan = spec.check().unwrap();
    let about = crate::data::load(&spec.data, &plan).unwrap().description;
    assert_eq!(
        (about.rows, about.features.join(" ")),
        (9275, "inc marr male age fsize pira".into())
    );
    assert_eq!(about.findings, []);
    let careless = DataSpec { exclude: Vec::new(), ..spec.data };
    assert_says(&refusal(crate::data::load(&careless, &plan)), &["2,562 rows", "--exclude p401k"]);
}

#[test]
fn features_that_add_up_to_the_treatment_are_refused() {
    let study = Draft::study(3000);
    let (x, pay) = (study.numbers("x"), study.numbers("pay"));
    let sum = study.with("d", |row| x[row] - pay[row] / 1e4);
    assert_says(&sum.refusal(""), &["\"x\", \"pay\" together", "no variation"]);
}

#[test]
fn ids_names_constants_and_repeats_change_nothing() {
    let study = Draft::study(500);
    let cluttered = study
        .with("n", |row| row + 1)
        .with("person_id", |row| 1000 + row * 7919 % 100_003)
        .with("who", |row| format!("person {row}"))
        .with("wave", |_| 3)
        .with("blank", |_| "")
        .with("again", |row| &study.cells("x")[row]);
    let loaded = cluttered.load("");
    assert_eq!(numbers(&loaded), numbers(&study.load("")));
    assert_says(
        &notes(&loaded),
        &["ids: \"n\", \"person_id\"", "text: \"who\"", "\"wave\", \"blank\"", "\"again\""],
    );
    assert_eq!(cluttered.load("where = 'x > 0'").description.features, HONEST);
    assert_eq!(cluttered.load("features = ['n']").description.features, ["n"]);
}

#[test]
fn hundreds_of_fixed_effects_and_rare_levels_are_encoded() {
    let study = Draft::study(3000).with("unit", |row| row % 600).set("city", 7, "Ulm");
    let design = study.load("categorical = ['unit']").design;
    assert_eq!((design.features.columns(), design.categories[0].count), (2 + 4, 600));
    assert!((0..3000).all(|row| design.categories[0].ids[row] == row as u32 % 600));
}

#[test]
fn offsets_and_extreme_units_cost_no_precision() {
    let study = Draft::study(500).with("x", |row| row * 37 % 101);
    let x = study.numbers("x");
    assert_eq!(numbers(&study.with("x", |row| x[row] + 1.7e15).load("")), numbers(&study.load("")));
    for scale in [1e-60, 1e60] {
        let design = study.with("x", |row| format!("{:e}", x[row] * scale)).load("").design;
        let [offset, unit] = design.feature_units[0];
        let restored =
            |row: usize| (offset + unit * f64::from(design.features.row(row)[0])) / scale;
        assert!((0..500).all(|row| (restored(row) - x[row]).abs() < 1e-5));
    }
}

#[test]
fn a_handful_of_treated_rows_is_refused_and_a_rare_sorted_treatment_is_not() {
    let study = Draft::study(1000);
    assert_says(
        &study.with("d", |row| u8::from(row < 3)).refusal(""),
        &["3 treated rows", "997 untreated"],
    );
    assert_says(
        &study.with("d", |row| if row < 4 { row } else { 0 }).refusal(""),
        &["differs in only 3"],
    );
    let rare = study.with("id", |row| row).with("d", |row| u8::from(row < 20));
    assert_eq!(rare.load("").description.features, HONEST);
}

#[test]
fn what_the_outcome_is_derived_from_is_no_automatic_feature() {
    let study = Draft::study(300).with("hours", |row| 20 + row * 7 % 31);
    let loaded = study.load("derive = ['rate=pay/hours']\noutcome = 'rate'\nexclude = ['y']");
    assert_eq!(loaded.description.features, ["x", "city"]);
}
