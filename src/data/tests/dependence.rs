//! Rows that hang together, rows of other arms, and rows that are lost.

use super::*;

#[test]
fn a_treatment_given_to_whole_groups_needs_their_clusters() {
    let (shocks, luck, study) = (normals(40, 5), normals(40, 6), Draft::study(1600));
    let treatments: [&dyn Fn(usize) -> f64; 3] =
        [&|school| f64::from(luck[school] > 0.0), &|school| f64::from(school < 20), &|school| {
            luck[school]
        }];
    for treatment in treatments {
        let study = study.with("d", |row| treatment(row % 40)).plus("y", |row| shocks[row % 40]);
        let study = study.with("room", |row| format!("R{}", row % 160));
        for study in [
            study.with("school", |row| row % 40),
            study.with("school", |row| format!("S{}", row % 40)),
        ] {
            for settings in ["", "features = ['x']", "exclude = ['school']", "cluster = 'room'"] {
                assert_says(
                    &study.refusal(settings),
                    &["40 levels of \"school\"", "--cluster school"],
                );
            }
            let loaded = study.load("cluster = 'school'");
            assert_eq!(loaded.description.features, ["x", "pay", "city"]);
            assert!(!loaded.design.clusters[0].split_within);
            assert!(
                study.load("cluster = 'none'\nexclude = ['school']").design.clusters.is_empty()
            );
        }
    }
}

#[test]
fn repeated_and_imputed_rows_need_their_clusters() {
    let (study, noise) = (Draft::study(400), normals(2000, 9));
    let coarse = study
        .edit("y", |cell| u8::from(cell.parse::<f64>().unwrap() > 1.0).to_string())
        .with("x", |row| (noise[row] * 15.0).round())
        .with("pay", |row| (noise[400 + row] * 14.0).round());
    assert_says(
        &study.rows((0..480).map(|row| row % 400)).refusal(""),
        &["80 rows", "add --cluster "],
    );
    for study in [&study, &coarse] {
        let stacked = study.rows((0..2000).map(|row| row % 400));
        let cells = stacked.numbers("pay");
        let imputed = stacked
            .with("pay", |row| if row % 5 == 0 { cells[row] + noise[row] } else { cells[row] })
            .with("imputation", |row| row / 400);
        for repeated in [study.rows((0..480).map(|row| row % 400)), stacked, imputed.clone()] {
            assert_says(&repeated.refusal(""), &["--cluster"]);
            assert_eq!(repeated.load("cluster = 'none'").design.rows(), repeated.cells("y").len());
        }
        assert!(!imputed.refusal("").contains("--cluster pay"));
        assert!(
            !notes(&imputed.with("id", |row| row % 400).load("cluster = 'id'"))
                .contains("category")
        );
        assert_says(&imputed.with("id", |row| row % 400).refusal(""), &["--cluster id"]);
    }
}

#[test]
fn other_arms_never_join_the_controls_unasked() {
    let study = Draft::study(1500);
    let (x, arm) = (study.numbers("x"), |row: usize| row * 7 / 3 % 4);
    let dummy = |study: Draft, (name, level)| study.with(name, |row| u8::from(arm(row) == level));
    let study = study.with("y", |row| x[row] + arm(row) as f64 + x[(row + 1) % 1500]);
    let arms = [("d", 1), ("food", 2), ("d3", 3)].into_iter().fold(study, dummy);
    let hint = "food==0 and d3==0";
    for settings in ["", "features = ['x']"] {
        assert_says(&arms.refusal(settings), &[&format!("--where '{hint}'")]);
        assert_eq!(arms.load(&format!("where = '{hint}'\n{settings}")).description.rows, 750);
    }
    assert_says(&arms.refusal("where = 'x > -1'"), &["'(x > -1) and (food==0 and d3==0)'"]);
    assert_says(&dummy(arms.clone(), ("control", 0)).refusal(""), &["--where 'd==1 or control>0'"]);
    let named = arms.with("group", |row| ["control", "cash", "food", "both"][arm(row)]);
    assert_says(&named.refusal(""), &["-d group --treated cash --control control"]);
    assert_eq!(named.load("exclude = ['group,food,d3']").description.rows, 1500);
}

#[test]
fn lost_outcomes_are_counted_by_arm() {
    let study = Draft::study(2000).with("d", |row| ["control", "treated"][row % 2]);
    let attrition = |is_lost: fn(usize) -> bool| {
        let gapped = study.with("y", |row| if is_lost(row) { "" } else { &study.cells("y")[row] });
        gapped.load("").description.findings.into_iter().find_map(|each| match each.kind {
            crate::finding::Kind::LostOutcomes { lost, rows, .. } => {
                Some((lost, rows, each.is_fault()))
            }
            _ => None,
        })
    };
    assert_eq!(attrition(|_| false), None);
    assert_eq!(attrition(|row| row % 5 == 0), Some(([200, 200], [1000, 1000], false)));
    assert_eq!(attrition(|row| row % 10 == 1), Some(([0, 200], [1000, 1000], true)));
}

#[test]
fn a_sorted_table_of_few_values_has_neither_groups_nor_repeats() {
    let [x, v, u, kind] = [1, 2, 3, 4].map(|seed| normals(3000, seed));
    let cells = |row: usize| {
        let (x, d) = (x[row].round(), f64::from(x[row] + v[row] > 0.0));
        [d, f64::from(0.5 * x + d + u[row] > 0.0), x, (3.0 * kind[row]).round()]
    };
    let mut rows: Vec<[f64; 4]> = (0..3000).map(cells).collect();
    rows.sort_by(|a, b| a.partial_cmp(b).unwrap());
    let names = ["d", "y", "x", "pay"].into_iter().zip(0..);
    let study =
        names.fold(Draft::study(3000), |study, (name, at)| study.with(name, |row| rows[row][at]));
    assert_eq!(notes(&study.load("exclude = ['city']")), "");
}

#[test]
fn arms_are_known_by_their_outcomes_when_their_names_say_nothing() {
    let study = Draft::study(900).with("d", |row| u8::from(row / 3 % 3 == 1));
    let moved = study.plus("y", |row| (row / 3 % 3) as f64);
    for names in [["A", "B", "C"], ["1", "2", "3"]] {
        assert_says(
            &moved.with("kind", |row| names[row / 3 % 3]).refusal(""),
            &["-d kind --treated"],
        );
    }
    let dose = moved.with("d2", |row| if row / 3 % 3 == 2 { 50 + row % 100 } else { 0 });
    assert_says(&dose.refusal("features = ['x']"), &["--where 'd2==0'"]);
}

#[test]
fn groups_are_found_in_the_cells_of_two_columns_and_despite_some_crossing_over() {
    let (shocks, luck, study) = (normals(40, 5), normals(40, 6), Draft::study(2000));
    let study =
        study.with("d", |row| u8::from(luck[row % 40] > 0.0)).plus("y", |row| shocks[row % 40]);
    let cells = study.with("state", |row| row % 10).with("wave", |row| row % 40 / 10);
    for settings in ["", "features = ['x']"] {
        assert_says(&cells.refusal(settings), &["\"wave\"", "add --cluster state"]);
    }
    let crossed = study
        .with("d", |row| u8::from((luck[row % 40] > 0.0) != (row % 13 == 0)))
        .with("school", |row| row % 40);
    assert_says(&crossed.refusal("features = ['x']"), &["is alike within", "add --cluster school"]);
}
