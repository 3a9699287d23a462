//! The checks that a sweep's placebos make.

use statrs::distribution::{Binomial, DiscreteCDF};

use crate::event::{Point, Sweeping};
use crate::report::numbers::{number, number_like, p_phrase};
use crate::report::words::printable;
use crate::spec::Variant;
use crate::words::{count, counted};

/// Shuffles fail if sound intervals would give so many effects less often than this.
const RARE: f64 = 0.05;

/// Each placebo check, with whether it passed.
pub fn placebo_checks(sweep: &Sweeping) -> Vec<(bool, String)> {
    let shuffles = Vec::from_iter(sweep.shuffles());
    of_shuffles(&shuffles).into_iter().chain(sweep.placebos().filter_map(of_outcome)).collect()
}

fn of_shuffles(shuffles: &[Point]) -> Option<(bool, String)> {
    let (all, rate) = (shuffles.len(), 1.0 - shuffles.first()?.level);
    let found = shuffles.iter().filter(|own| own.finds_effect()).count();
    let law = Binomial::new(rate, all as u64).expect("a level is a share");
    // Rounding must not let a lone shuffle's effect, which is as rare as this, fail.
    let passed = found == 0 || law.sf(found as u64 - 1) > RARE - 1e-9;
    let tally = format!(
        "A shuffled treatment shows an effect in {} of {}, where chance would give {}",
        count(found),
        counted(all, "fit"),
        number(rate * all as f64)
    );
    let doubt = ": the intervals are too narrow, perhaps for want of --cluster";
    Some((passed, format!("{tally}{}.", if passed { "" } else { doubt })))
}

fn of_outcome(point: Point) -> Option<(bool, String)> {
    let Variant::Outcome(name) = &point.entry.variant else { return None };
    let [theta, se] = [point.estimate.theta, point.estimate.se]
        .map(|own| number_like(own, 10.0 * point.estimate.se));
    let figures = format!("{theta} (se {se}, {})", p_phrase(point.estimate.p_value()));
    let words = match point.finds_effect() {
        true => format!(
            "The treatment seems to move {name}, by {figures}. If it cannot have, then some \
                 confounding is left."
        ),
        false => format!("No effect shows on the placebo outcome {name}: {figures}."),
    };
    Some((!point.finds_effect(), printable(&words).into()))
}
