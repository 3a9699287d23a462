use super::*;
use crate::design::Description;
use crate::event::Ending;
use crate::finding::{Kind, PanelFact};
use crate::infer::Estimate;
use crate::spec::{Checked, Entry, Layout, Spec, Sweep};

/// Seeds and then shuffles, with these estimates and errors of one.
fn swept(curve: &[f64], shuffled: &[f64]) -> Sweeping {
    let spec = Spec::from_toml("data = { outcome = 'y', treatment = 'd' }").unwrap();
    let (plan, vary) = (spec.check().unwrap(), vec![format!("seed=1..{}", curve.len())]);
    let asked = Sweep { vary, shuffles: Some(shuffled.len()), ..Sweep::default() };
    let (axes, variants) = asked.variants(&spec, (&plan, &Description::default())).unwrap();
    let checked = Ok(Checked { plan, rows: String::new(), bytes: 0, warnings: Vec::new() });
    let entry = |variant| {
        let (spec, checked) = (spec.clone(), checked.clone());
        Entry { variant, spec, is_own: false, dropped: Vec::new(), checked }
    };
    let ending = |&theta| Ending::Fitted {
        estimate: Estimate::new(theta, 1.0),
        rows: 9,
        warnings: Vec::new(),
    };
    Sweeping {
        layout: Layout { axes, entries: variants.into_iter().map(entry).collect() }.into(),
        endings: curve.iter().chain(shuffled).map(ending).enumerate().collect(),
        is_done: true,
    }
}

#[test]
fn the_verdict_follows_the_intervals_and_never_the_placebos() {
    let mostly = [[-3.0; 9].as_slice(), &[-1.0]].concat();
    for (curve, words) in [
        (&[3.0, 4.0, 2.5][..], "The result holds up: all 3 fits find a positive"),
        (&[3.0, 9.0, 2.5], "The sign holds up, but not the size"),
        (&mostly, "The result mostly holds up: 9 of 10 fits find a negative"),
        (&[1.9, 2.0, -1.0], "The result is fragile: a positive effect is found in 1 of 3"),
        (&[3.0, 3.0, -2.0], "The result does not hold up"),
        (&[1.9, -1.9], "No effect shows"),
        (&[5.0], "One fit cannot"),
    ] {
        let said = reading(&swept(curve, &[-8.0, 8.0]));
        assert!(said[0].starts_with(words), "{said:?}");
    }
}

#[test]
fn shuffles_fail_only_past_what_chance_gives() {
    // Of ten, two or more come by chance 8.6% of the time, and three or more 1.2%.
    for (found, all, passes) in [(0, 10, true), (2, 10, true), (3, 10, false), (1, 1, true)] {
        let shuffled = Vec::from_iter((0..all).map(|at| if at < found { 2.5 } else { 0.3 }));
        assert_eq!(placebo_checks(&swept(&[1.0], &shuffled))[0].0, passes, "{found} of {all}");
    }
}

#[test]
fn two_fits_have_no_median_and_an_even_number_has_its_true_one() {
    let said = |curve: &[f64]| reading(&swept(curve, &[])).join(" ");
    assert_eq!(
        said(&[41.0, 40.0]),
        "The result holds up: both fits find a positive effect. The estimate is 40.0 with seed=2, \
         and 41.0 with seed=1."
    );
    assert!(said(&[4.0, 4.2]).ends_with("4.0 and 4.2, lie within half a standard error."));
    assert!(said(&[2.0, 2.0, 8.0, 8.0]).contains("with a median of 5.0."));
}

#[test]
fn different_warnings_about_a_panel_are_not_taken_for_one() {
    let [ahead, few, more] = [
        PanelFact::LooksAhead,
        PanelFact::SharedShocks { growth: 1.3 },
        PanelFact::SharedShocks { growth: 1.6 },
    ]
    .map(|fact| Kind::OverTime(fact).warning());
    assert!(warnings::is_same_matter(&few, &more) && !warnings::is_same_matter(&ahead, &few));
}
