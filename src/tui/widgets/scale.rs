//! Maps values onto an axis, and picks round numbers to label it with.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub low: f64,
    pub high: f64,
    log: bool,
}

impl Scale {
    /// The narrowest scale that holds every finite value. It always has some width.
    pub fn over(values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let ends = finite.fold(None, |ends: Option<(f64, f64)>, value| {
            Some(ends.map_or((value, value), |(low, high)| (low.min(value), high.max(value))))
        });
        let (low, high) = ends.unwrap_or((0.0, 1.0));
        let is_point = high - low <= 1e-9 * high.abs();
        let room = if high == 0.0 { 1.0 } else { 0.05 * high.abs() };
        let room = if is_point { room } else { 0.0 };
        Self { low: low - room, high: high + room, log: false }
    }

    /// A logarithmic scale over the positive values.
    pub fn log_over(values: impl IntoIterator<Item = f64>) -> Self {
        let Self { low, high, .. } = Self::over(values.into_iter().map(f64::ln));
        Self { low: low.exp(), high: high.exp(), log: true }
    }

    /// Wider by a share of its length at each end.
    pub fn padded(self, share: f64) -> Self {
        Self { low: self.value(-share), high: self.value(1.0 + share), ..self }
    }

    /// 0 at the low end and 1 at the high end. Not finite for a value with no place.
    pub fn share(self, value: f64) -> f64 {
        if self.log {
            (value / self.low).ln() / (self.high / self.low).ln()
        } else {
            (value - self.low) / (self.high - self.low)
        }
    }

    pub fn value(self, share: f64) -> f64 {
        if self.log {
            self.low * (self.high / self.low).powf(share)
        } else {
            self.low + share * (self.high - self.low)
        }
    }

    /// Which of `cells` equal steps holds the value.
    pub fn cell(self, value: f64, cells: usize) -> Option<usize> {
        let share = self.share(value);
        let last = cells.checked_sub(1)?;
        (-1e-9..=1.0 + 1e-9).contains(&share).then(|| ((share * cells as f64) as usize).min(last))
    }

    /// Round values on the scale with their labels: at most `most` where two or more allow it.
    pub fn ticks(self, most: usize) -> Vec<(f64, String)> {
        if self.log && self.high > 10.0 * self.low {
            let powers = self.low.log10().floor() as i32..=self.high.log10() as i32;
            let values = powers.flat_map(|power| [1.0, 3.0].map(|lead| lead * 10_f64.powi(power)));
            let values: Vec<f64> = values.filter(|v| (self.low..=self.high).contains(v)).collect();
            let every = values.len().div_ceil(most.max(2)).max(1);
            return values.into_iter().step_by(every).map(|v| (v, tick_label(v, v))).collect();
        }
        let decade = 10_f64.powf(((self.high - self.low) / 100.0).log10().floor());
        let multiples =
            |step: f64| (self.low / step).ceil() as i64..=(self.high / step).floor() as i64;
        let count = |step| multiples(step).take(1000).count();
        let steps = [1.0, 10.0, 100.0].into_iter().flat_map(|x| [x, 2.0 * x, 5.0 * x]);
        let usable: Vec<f64> = steps.map(|x| x * decade).filter(|&step| count(step) >= 2).collect();
        let step = usable.iter().find(|&&step| count(step) <= most).or(usable.last());
        let ticks = |&step: &f64| {
            let values = multiples(step).take(most.max(5)).map(move |k| k as f64 * step);
            values.map(move |value| (value, tick_label(value, step)))
        };
        step.into_iter().flat_map(ticks).collect()
    }
}

/// A value with just the digits that tell it from a neighbour one step away.
fn tick_label(value: f64, step: f64) -> String {
    let decimals = |step: f64| (-(step.log10() + 1e-9).floor()).clamp(0.0, 12.0) as usize;
    match step {
        _ if value == 0.0 => "0".into(),
        1e12.. | ..1e-5 => format!("{value:.*e}", decimals(step / value.abs()).saturating_sub(1)),
        1e9.. => format!("{:.0}G", value / 1e9),
        1e6.. => format!("{:.0}M", value / 1e6),
        1e3.. => format!("{:.0}k", value / 1e3),
        _ => format!("{value:.*}", decimals(step)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(scale: Scale, most: usize) -> Vec<String> {
        scale.ticks(most).into_iter().map(|(_, label)| label).collect()
    }

    #[test]
    fn ticks_are_round_at_any_size() {
        assert_eq!(labels(Scale::over([5.9, 11.2]), 4), ["6", "8", "10"]);
        assert_eq!(labels(Scale::over([-0.13, 0.11]), 3), ["-0.1", "0", "0.1"]);
        assert_eq!(labels(Scale::over([4100.0, 12_500.0]), 4), ["6k", "8k", "10k", "12k"]);
        assert_eq!(labels(Scale::over([0.9e-7, 3.1e-7]), 3), ["1e-7", "2e-7", "3e-7"]);
        assert_eq!(labels(Scale::log_over([0.009, 1.2, 0.0]), 3), ["0.01", "0.1", "1"]);
    }

    #[test]
    fn a_constant_and_no_values_at_all_still_have_a_scale() {
        assert_eq!(Scale::over([3.0, f64::NAN]).cell(3.0, 9), Some(4));
        assert_eq!(Scale::over([]).cell(f64::NAN, 9), None);
    }
}
