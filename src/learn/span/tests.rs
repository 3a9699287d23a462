use rand::RngExt;
use rand_distr::StandardNormal;

use super::axis::Axis;
use super::*;
use crate::design::{Category, Design};
use crate::numeric::{Matrix, Stream, dot, mean, variance};

/// A design whose targets both follow `shared`, and that part of each row.
fn sharing(rows: usize, width: usize, shared: fn(&[f32]) -> f32) -> (Design, Vec<f64>) {
    let mut random = Stream::new(4).random();
    let mut normal = || random.sample::<f64, _>(StandardNormal);
    let features = Matrix::from_fn(rows, width, |_, _| normal() as f32);
    let part = Vec::from_iter((0..rows).map(|row| f64::from(shared(features.row(row)))));
    let [d, y] = [1.0, -2.0].map(|slope| part.iter().map(|own| slope * own + normal()).collect());
    (Design::new(features, d, y), part)
}

fn search(design: &Design) -> Span {
    Span::search(design, design.rows(), Stream::new(0), &|| Ok(())).unwrap()
}

fn all(design: &Design) -> Vec<u32> {
    (0..design.rows() as u32).collect()
}

#[test]
fn an_axis_has_orthonormal_polynomials_and_no_more_than_its_values_allow() {
    let skewed = Vec::from_iter((0..500).map(|i| (i as f32 / 150.0).exp() / 7.0 - 1.0));
    let curves = Axis::new(Vec::new(), &skewed, 10).polynomials(&skewed);
    assert_eq!(curves.len(), 10);
    for (i, first) in curves.iter().enumerate() {
        for (j, second) in curves.iter().enumerate() {
            assert!((dot(first, second) / 500.0 - f32::from(i == j)).abs() < 1e-2, "{i}, {j}");
        }
    }
    assert_eq!(Axis::new(Vec::new(), &[-1.0, 0.0, 1.0].repeat(50), 10).degree(), 2);
}

#[test]
fn clearing_removes_each_kind_of_shared_part_and_keeps_the_noise() {
    let kinds: [fn(&[f32]) -> f32; 5] = [
        |x| if x[0] > 0.8 { 3.0 * x[1] } else { -x[1] },
        |x| x.iter().map(|own| 0.3 * (1.5 * own + 1.0).cos()).sum(),
        |x| (2.0 * x[0]).sin() * (2.0 * x[1]).cos() * 2.0,
        |x| x.array_windows().map(|[p, q]| p * q / 3.0).sum(),
        |x| 1.5 * (x.iter().sum::<f32>() / 3.0).abs(),
    ];
    for (kind, shared) in kinds.into_iter().enumerate() {
        let (design, part) = sharing(2000, 10, shared);
        let span = search(&design);
        let block = Block::new(&span, &design, &all(&design));
        let explained = block.ridge(None).explained(&design.treatment);
        let cleared =
            Vec::from_iter(design.treatment.iter().zip(explained).map(|(d, own)| d - own));
        let centred = Vec::from_iter(part.iter().map(|own| own - mean(&part)));
        let left = dot(&cleared, &centred) / dot(&centred, &centred);
        assert!(left.abs() < 0.05 && variance(&cleared) > 0.8, "{kind}: {left}");
    }
}

#[test]
fn a_tree_enters_for_nested_rules_and_not_for_smooth_curves_or_outliers() {
    let nested = |x: &[f32]| {
        let leaf = (0..5).fold(1, |node, _| 2 * node + usize::from(x[node * 7 % 8] > 0.0));
        1.5 * (leaf as f32 * 2.4).sin() + (leaf as f32 / 3.0).cos()
    };
    assert!(search(&sharing(2000, 8, nested).0).has_tree);
    assert!(!search(&sharing(2000, 8, |x| x.iter().map(|own| own.sin()).sum()).0).has_tree);
    let (mut skewed, _) = sharing(4000, 8, |_| 0.0);
    let spread = |row: usize| f64::from(skewed.features.row(row)[0]).exp();
    skewed.outcome = (0..4000).map(|row| spread(row) * skewed.outcome[row].exp()).collect();
    assert!(!search(&skewed).has_tree);
}

#[test]
fn curves_along_what_many_features_have_in_common_are_found() {
    let (mut design, _) = sharing(1000, 62, |_| 0.0);
    let own = design.features.clone();
    design.features = Matrix::from_fn(1000, 60, |i, j| own.row(i)[j] + own.row(i)[60 + j % 2]);
    let half =
        |i: usize, k: usize| design.features.row(i).iter().skip(k).step_by(2).sum::<f32>() / 30.0;
    let part = Vec::from_iter((0..1000).map(|i| f64::from((2.0 * half(i, 0)).sin() * half(i, 1))));
    for target in [&mut design.treatment, &mut design.outcome] {
        target.iter_mut().zip(&part).for_each(|(value, more)| *value += more);
    }
    let span = search(&design);
    let block = Block::new(&span, &design, &all(&design));
    let explained = block.ridge(None).explained(&part);
    assert!((dot(&explained, &part) / dot(&part, &part) - 1.0).abs() < 0.1);
}

#[test]
fn a_lone_product_is_found_among_hundreds_of_features() {
    let (design, part) = sharing(1000, 400, |x| 0.5 * x[123] * x[321]);
    let span = search(&design);
    let block = Block::new(&span, &design, &all(&design));
    let explained = block.ridge(None).explained(&part);
    assert!((dot(&explained, &part) / dot(&part, &part) - 1.0).abs() < 0.1);
}

#[test]
fn a_shock_to_those_above_a_threshold_in_some_periods_is_cleared() {
    let (mut design, _) = sharing(4000, 5, |_| 0.0);
    let ids = Vec::from_iter((0..4000).map(|row| row % 4));
    let is_hit = |row: usize| design.features.row(row)[2] > 0.5;
    let shock = |row: usize| f64::from(is_hit(row)) * if ids[row] < 2 { -1.5 } else { 1.5 };
    let mut part = Vec::from_iter((0..4000).map(shock));
    for target in [&mut design.treatment, &mut design.outcome] {
        target.iter_mut().zip(&part).for_each(|(value, more)| *value += more);
    }
    design.categories.push(Category { source: "year".into(), ids, count: 4 });
    design.sweeps = true;
    let span = search(&design);
    let block = Block::new(&span, &design, &all(&design));
    part = block.swept(part);
    // Slopes alone would explain two thirds of it.
    let explained = block.ridge(None).explained(&part);
    assert!((dot(&explained, &part) / dot(&part, &part) - 1.0).abs() < 0.05);
}

#[test]
fn terms_are_credited_to_the_features_that_they_are_made_of() {
    let (design, _) = sharing(1500, 8, |x| x[2] * x[5]);
    let span = search(&design);
    let block = Block::new(&span, &design, &all(&design));
    let (slopes, pulls) =
        (block.ridge(None).coefficients(&design.treatment), block.pulls(&design.treatment));
    let shares = span.by_feature(&Vec::from_iter((0..span.terms()).map(|j| slopes[j] * pulls[j])));
    assert!(shares[2] + shares[5] > 0.9 * shares.iter().sum::<f64>(), "{shares:?}");
}

#[test]
fn noise_gives_few_terms_and_no_directions() {
    let (design, _) = sharing(1500, 20, |_| 0.0);
    let span = search(&design);
    assert!(span.terms() < 100 && span.unreached.is_none(), "{}", span.terms());
    assert!(span.neighbourhood(&design, &all(&design), Stream::new(0)).is_none());
}

#[test]
fn neighbours_follow_the_features_and_not_the_order_of_the_rows() {
    let (design, part) = sharing(9000, 3, |x| x[0] * x[1]);
    let near = search(&design).neighbourhood(&design, &all(&design), Stream::new(0)).unwrap();
    let slope = |values: &[f64]| dot(&near.means(values, None), values) / dot(values, values);
    assert!(slope(&part) > 0.8, "{}", slope(&part));
    let sorted = Vec::from_iter((0..9000).map(|row| if row < 4500 { -1.0 } else { 1.0 }));
    assert!(slope(&sorted).abs() < 0.05, "{}", slope(&sorted));
}

#[test]
fn blocks_hold_every_row_once_and_small_levels_whole() {
    let (mut design, _) = sharing(3000, 1, |_| 0.0);
    let ids = (0..3000).map(|row| row % 600).collect();
    design.categories.push(Category { source: "unit".into(), ids, count: 600 });
    design.sweeps = true;
    let blocks = deal(&design, &all(&design), 1000, Stream::new(0));
    let mut places = blocks.concat();
    places.sort_unstable();
    assert!(blocks.len() == 3 && places.into_iter().eq(0..3000));
    assert!(blocks.iter().all(|own| own.iter().all(|place| own.contains(&(place % 600)))));
}
