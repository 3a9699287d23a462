//! One way to write each kind of number, for every screen and report.

use chrono::{DateTime, Local};

use crate::infer::{ConfidenceSet, Estimate};
use crate::words::with_thousands;

const ABSENT: &str = "n/a";

/// Four significant digits, with no trailing zeros.
pub fn number(x: f64) -> String {
    if !x.is_finite() {
        return ABSENT.into();
    }
    match magnitude(x) {
        _ if x == 0.0 => "0".into(),
        power @ -5..=11 => trimmed(&fixed(x, (3 - power).max(0) as usize)).into(),
        _ => {
            let text = format!("{x:.3e}");
            let (digits, power) = text.split_once('e').unwrap_or_default();
            format!("{}e{power}", trimmed(digits))
        }
    }
}

/// As many decimals as give the standard error three significant digits.
pub fn number_like(x: f64, se: f64) -> String {
    if !(x.is_finite() && se.is_finite() && se > 0.0) {
        return number(x);
    }
    match (magnitude(x.abs().max(se)), magnitude(se)) {
        (..=11, power @ -6..) => fixed(x, (2 - power).max(0) as usize),
        (own, power) => format!("{x:.*e}", (own - power + 2).clamp(2, 8) as usize),
    }
}

/// Such as `[5.93, 11.11]`.
pub fn interval(estimate: Estimate, level: f64) -> String {
    estimate.set(level).map_or("empty".into(), |set| confidence_set(set, estimate.se))
}

pub fn confidence_set(set: ConfidenceSet, se: f64) -> String {
    set_with(set, |x| number_like(x, se))
}

pub(super) fn set_with(set: ConfidenceSet, show: impl Fn(f64) -> String) -> String {
    match set {
        ConfidenceSet::Between(low, high) => format!("[{}, {}]", show(low), show(high)),
        ConfidenceSet::Outside(low, high) => format!("outside ({}, {})", show(low), show(high)),
        ConfidenceSet::Everything => "every value".into(),
    }
}

/// Such as `0.032` or `<0.001`.
pub fn p_value(p: f64) -> String {
    if p < 0.001 { "<0.001".into() } else { fixed(p, 3) }
}

/// Such as `p = 0.032` or `p < 0.001`.
pub fn p_phrase(p: f64) -> String {
    let value = p_value(p);
    value.strip_prefix('<').map_or_else(|| format!("p = {value}"), |bound| format!("p < {bound}"))
}

/// One decimal at most, or two where one would round to none or all.
pub fn percent(share: f64) -> String {
    if !share.is_finite() {
        return ABSENT.into();
    }
    let near_an_end = share.abs() < 0.001 || (0.999..1.0).contains(&share);
    format!("{}%", trimmed(&fixed(100.0 * share, 1 + usize::from(near_an_end))))
}

/// As [`percent`], but with its decimal even if that is zero, for figures that stand side by side.
pub fn aligned_percent(share: f64) -> String {
    let text = percent(share);
    if text.contains('.') { text } else { text.replace('%', ".0%") }
}

/// Rounded down, so that only finished work shows as `100%`.
pub fn progress(share: f64) -> String {
    format!("{:.0}%", (100.0 * share).floor())
}

/// A tuning score, whose rivals often differ only in the fifth decimal.
pub fn score(ratio: f64) -> String {
    fixed(ratio, 5)
}

/// Unix seconds as local time, such as `2026-03-07 09:30`.
pub fn local_time(seconds: i64) -> String {
    let time = DateTime::from_timestamp(seconds, 0).unwrap_or_default();
    time.with_timezone(&Local).format("%Y-%m-%d %H:%M").to_string()
}

/// Such as `0.4s`, `12s`, `1m20s`, `2h05m` or `3d04h`.
pub fn duration(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match whole {
        _ if !seconds.is_finite() => ABSENT.into(),
        _ if seconds < 9.95 => format!("{}s", fixed(seconds.max(0.0), 1)),
        ..60 => format!("{whole}s"),
        60..3600 => format!("{}m{:02}s", whole / 60, whole % 60),
        3600..86_400 => format!("{}h{:02}m", whole / 3600, whole / 60 % 60),
        _ => format!("{}d{:02}h", whole / 86_400, whole / 3600 % 24),
    }
}

/// In powers of 1,000, such as `1.5 MB`.
pub fn bytes(n: u64) -> String {
    let units = ["B", "kB", "MB", "GB", "TB"];
    let scaled = |power: usize| n as f64 / 1000_f64.powi(power as i32);
    let power = (0..4).find(|&power| scaled(power) < 999.5).unwrap_or(4);
    let decimals = usize::from(power > 0 && scaled(power) < 9.95);
    format!("{} {}", fixed(scaled(power), decimals), units[power])
}

/// A set number of decimals, with commas between thousands and no minus on a zero.
pub(super) fn fixed(x: f64, decimals: usize) -> String {
    if !x.is_finite() {
        return ABSENT.into();
    }
    let text = with_thousands(format!("{:.decimals$}", x.abs()));
    let is_zero = text.bytes().all(|byte| matches!(byte, b'0' | b'.'));
    if x < 0.0 && !is_zero { format!("-{text}") } else { text }
}

fn magnitude(x: f64) -> i32 {
    x.abs().log10().floor() as i32
}

fn trimmed(text: &str) -> &str {
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_four_digits_at_any_size() {
        let values =
            [0.0, 0.3, -8.5249, 999.96, 1_234_567.8, 0.000_123_456, 2.5e-9, -1e15, f64::NAN];
        let texts =
            ["0", "0.3", "-8.525", "1,000", "1,234,568", "0.0001235", "2.5e-9", "-1e15", "n/a"];
        assert_eq!(values.map(number), texts);
    }

    #[test]
    fn an_estimate_has_the_decimals_of_its_standard_error() {
        let pairs =
            [(8.524, 1.32), (-8910.4, 1322.0), (-0.0001, 0.35), (2.0, 0.0), (1.23456e-8, 2e-9)];
        let texts = ["8.52", "-8,910", "0.000", "2", "1.235e-8"];
        assert_eq!(pairs.map(|(x, se)| number_like(x, se)), texts);
    }

    #[test]
    fn shares_times_and_sizes_round_into_their_next_unit() {
        assert_eq!([0.95, 0.0704, 0.9999, 0.0004].map(percent), ["95%", "7%", "99.99%", "0.04%"]);
        assert_eq!([0.06, 0.068, 0.0004].map(aligned_percent), ["6.0%", "6.8%", "0.04%"]);
        assert_eq!([0.42, 9.97, 59.7, 7500.0].map(duration), ["0.4s", "10s", "1m00s", "2h05m"]);
        assert_eq!([12, 999_700, 25_000_000].map(bytes), ["12 B", "1.0 MB", "25 MB"]);
        assert_eq!([0.0004, 0.0321].map(p_phrase), ["p < 0.001", "p = 0.032"]);
    }
}
