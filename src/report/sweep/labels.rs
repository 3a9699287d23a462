//! What a sweep's fits, and the choices that make them, are called.

use crate::event::Point;
use crate::report::words::printable;
use crate::spec::{Axis, Entry, Layout, Variant};

/// One row of the grid under a curve.
pub struct Choice {
    pub label: String,
    axis: usize,
    value: usize,
}

impl Choice {
    pub fn is_in(&self, point: &Point) -> bool {
        point.choices()[self.axis] == self.value
    }
}

/// All but those that nearly every fit makes.
pub fn choices(layout: &Layout) -> Vec<Choice> {
    let mut all = Vec::new();
    for (axis, own @ Axis { values, usual, .. }) in layout.axes.iter().enumerate() {
        let fits = |value| {
            let has =
                |own: &&Entry| matches!(&own.variant, Variant::Choices(at) if at[axis] == value);
            layout.entries.iter().filter(has).count()
        };
        // Where each other value has one fit, the run's own goes without saying.
        let unsaid = usual.filter(|&own| (0..values.len()).all(|at| at == own || fits(at) == 1));
        let told = (0..values.len()).filter(|&at| Some(at) != unsaid);
        all.extend(told.map(|value| Choice { label: choice_label(own, value), axis, value }));
    }
    all
}

/// Such as `learner lasso, folds 2`. Where fits depart from the run a little, only that is named.
pub fn label(layout: &Layout, entry: &Entry) -> String {
    let choices = match &entry.variant {
        Variant::Choices(choices) => choices,
        Variant::Shuffled(number) => return format!("shuffled treatment {number}"),
        Variant::Outcome(name) => return printable(&format!("outcome {name}")).into(),
    };
    let unusual = layout.axes.iter().zip(choices).filter(|&(axis, &own)| axis.usual != Some(own));
    let named = Vec::from_iter(unusual.map(|(axis, &value)| choice_label(axis, value)));
    if named.is_empty() { "as in the run".into() } else { printable(&named.join(", ")).into() }
}

fn choice_label(axis: &Axis, value: usize) -> String {
    format!("{} {}", axis.setting, axis.values[value].label)
}
