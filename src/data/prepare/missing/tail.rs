//! Finds, at either end of a column, the numbers that cannot be amounts: codes and wild cells.
//!
//! Top-codes, heaps and zeros are honest, so being large or common is never enough. A code must
//! also stand apart from the other values, and a wild cell must be beyond what its tail allows.

use polars::prelude::PlHashMap;

use crate::data::prepare::spread_rows;

/// The distinct values of a sample that a tail reaches in from its end.
const DEPTH: usize = 48;
const MOST_WILD: usize = 200;
const MOST_CODES: usize = 8;
/// The values next to the codes, whose spacing says whether the codes stand apart.
const NEIGHBOURS: usize = 8;
/// The chance that an honest power law gives a gulf that counts as wild.
const CHANCE: f64 = 1e-4;

#[derive(Debug, Default, PartialEq)]
pub struct Oddities {
    pub codes: Vec<f64>,
    pub wild: Vec<f64>,
}

/// How readily a cell is called wild.
#[derive(Clone, Copy)]
pub struct Tolerance {
    /// It is at least this many times as far out as any other value.
    pub gulf: f64,
    /// This many times is enough in any tail, if it leaves the rest a tenth of the variance.
    pub dominant_gulf: f64,
}

pub fn oddities(values: &[f64], tolerance: Tolerance) -> Oddities {
    let mut found = Oddities::default();
    let [low, high] = extremes(values);
    let glance = distinct_sample(values, 32);
    let quartile = |at: usize| glance.get(glance.len() * at / 4).copied().unwrap_or(low);
    let reach = 5.0 * (quartile(3) - quartile(1));
    // Few values give no scale to glance at.
    let is_far =
        |end: f64| (end - quartile(2)).abs() > reach || (glance.len() < 8 && high - low > 9.0);
    let is_odd = |end: f64| is_far(end) || is_code_like(end) || (end < 0.0 && end.fract() == 0.0);
    found.codes = buried_codes(values, low, high);
    if !(high - low).is_finite() || !(is_odd(low) || is_odd(high)) {
        return found;
    }
    let mut sample = distinct_sample(values, 512);
    let mut tails = [-1.0, 1.0].map(|sign| Tail::new(values, &sample, sign));
    found.codes.extend(tails.iter().flat_map(Tail::codes));
    found.codes.sort_unstable_by(f64::total_cmp);
    found.codes.dedup();
    sample.retain(|value| !found.codes.contains(value));
    for tail in &mut tails {
        tail.values.retain(|(value, _)| !found.codes.contains(value));
        found.wild.extend(tail.wild(&sample, values, tolerance));
    }
    found
}

/// Negative codes among real negative values, where they make a heap that no bottom-code explains.
fn buried_codes(values: &[f64], low: f64, high: f64) -> Vec<f64> {
    let small = (1..=9).filter(|_| high > 1000.0 && low < -9.0);
    let codes = small.chain([99, 999, 9999]).map(|code| -f64::from(code));
    // Censuses stop real losses at -9999.
    let is_inside = |&code: &f64| code > low || (code == low && code > -9999.0);
    let codes: Vec<f64> = codes.filter(is_inside).collect();
    if codes.is_empty() {
        return codes;
    }
    let is_near = |value: f64, code: f64| value < 0.0 && (value - code).abs() < 20.0;
    let is_wanted =
        |&value: &f64| codes.iter().any(|&code| is_near(value, code)) && value.fract() == 0.0;
    let heaps = tally(values.iter().copied().filter(is_wanted));
    let is_heap = |&code: &f64| {
        let near =
            heaps.iter().filter(|(value, _)| is_near(*value, code) && !codes.contains(value));
        let usual = near.map(|(_, rows)| *rows).max().unwrap_or(0);
        heaps.iter().any(|&(value, rows)| value == code && rows > 4 + 5 * usual)
    };
    codes.iter().copied().filter(is_heap).collect()
}

/// Each distinct value with its rows, in no order.
fn tally(values: impl Iterator<Item = f64>) -> Vec<(f64, usize)> {
    let mut counts = PlHashMap::default();
    values.for_each(|value| *counts.entry((value + 0.0).to_bits()).or_insert(0) += 1);
    counts.into_iter().map(|(bits, rows)| (f64::from_bits(bits), rows)).collect()
}

/// The least and the greatest value, in lanes that compile to SIMD. NaN wins no comparison.
fn extremes(values: &[f64]) -> [f64; 2] {
    let widen = |[low, high]: [f64; 2], value: f64| {
        [if value < low { value } else { low }, if value > high { value } else { high }]
    };
    let (chunks, rest) = values.as_chunks::<8>();
    let (mut lows, mut highs) = ([f64::INFINITY; 8], [f64::NEG_INFINITY; 8]);
    for chunk in chunks {
        for lane in 0..8 {
            [lows[lane], highs[lane]] = widen([lows[lane], highs[lane]], chunk[lane]);
        }
    }
    let start =
        [lows.into_iter().fold(lows[0], f64::min), highs.into_iter().fold(highs[0], f64::max)];
    rest.iter().copied().fold(start, widen)
}

/// Rising. Each value counts once, so that no heap can move a quantile.
fn distinct_sample(values: &[f64], size: usize) -> Vec<f64> {
    let rows = spread_rows(values.len(), size);
    let mut sample: Vec<f64> = rows.map(|row| values[row]).filter(|v| !v.is_nan()).collect();
    sample.sort_unstable_by(f64::total_cmp);
    sample.dedup();
    sample
}

/// Such as 9, 66, 98, 99.9, 888 or -9999999. Single precision may have rounded it.
fn is_code_like(value: f64) -> bool {
    let size = value.abs();
    let is = |code: f64| (size - code).abs() < 1e-9 || size == f64::from(code as f32);
    let next_power = 10_f64.powf((size + 0.001).log10().ceil());
    let nines = next_power - 1.0;
    let last_digits = if size < 10.0 { 3 } else { 5 };
    (7.0..1e15).contains(&size)
        && ((0..last_digits).any(|less| is(nines - f64::from(less)))
            || [nines + 0.9, nines + 0.99].into_iter().any(is)
            || (5..9).any(|digit| is(nines / 9.0 * f64::from(digit))))
}

/// One end of a column.
struct Tail {
    /// 1 for the upper end and -1 for the lower.
    sign: f64,
    /// The distinct values from the end inward, each with its rows.
    values: Vec<(f64, usize)>,
    /// The median of the distinct values, which no heap can move.
    centre: f64,
    /// A distinct value near the other end.
    base: f64,
    rows: usize,
}

impl Tail {
    fn new(all: &[f64], sample: &[f64], sign: f64) -> Self {
        let inner = if sign > 0.0 { sample.iter().nth_back(DEPTH) } else { sample.get(DEPTH) };
        let edge = inner.map_or(f64::NEG_INFINITY, |inner| sign * inner);
        let mut values = tally(all.iter().copied().filter(|v| sign * v >= edge));
        values.sort_unstable_by(|a, b| (sign * b.0).total_cmp(&(sign * a.0)));
        let tenth =
            |at: usize| sample.get(sample.len().saturating_sub(1) * at / 10).map_or(0.0, |v| *v);
        Self {
            sign,
            centre: tenth(5),
            base: tenth(if sign > 0.0 { 1 } else { 9 }),
            values,
            rows: all.len(),
        }
    }

    fn codes(&self) -> Vec<f64> {
        let most = MOST_CODES.min(self.values.len().saturating_sub(2));
        let apart = (1..=most).rev().find(|&count| self.stand_apart(count)).unwrap_or(0);
        let heaps = self.values[apart..].iter().filter(|&&heap| self.is_lone_heap(heap));
        // A lone loss beside the codes is real.
        let is_code =
            |&&(value, rows): &&(f64, usize)| rows > 1 || value > -10.0 || is_code_like(value);
        self.values[..apart].iter().filter(is_code).chain(heaps).map(|(value, _)| *value).collect()
    }

    /// Whether the outermost values are codes, set off from the rest by a gulf.
    fn stand_apart(&self, count: usize) -> bool {
        let (outer, body) = self.values.split_at(count);
        let near = &body[..body.len().min(NEIGHBOURS)];
        let steps = || near.windows(2).map(|pair| (pair[0].0 - pair[1].0).abs());
        let (narrowest, widest) = (steps().fold(f64::MAX, f64::min), steps().fold(0.0, f64::max));
        let (edge, innermost) = (body[0].0, outer[count - 1].0);
        let (gulf, reach) = ((innermost - edge).abs(), (edge - self.centre).abs().max(widest));
        let heap = outer.iter().map(|(_, rows)| *rows).max().unwrap_or(0);
        let all = |test: &dyn Fn(f64) -> bool| outer.iter().all(|&(value, _)| test(value));
        if outer.iter().any(|(value, _)| *value == 0.0) {
            return false;
        }

        // Whole negative numbers under values that are never negative, unless they carry the scale on.
        if self.sign < 0.0 && edge >= 0.0 && heap >= 3 && all(&|v| v < 0.0 && v.fract() == 0.0) {
            let in_step = (narrowest / 1.5..=widest * 1.5).contains(&gulf);
            let towers = body.len() > 20 && near[1..].iter().all(|(_, rows)| 5 * rows < heap);
            // A scale such as -2, -1, 1, 2 leaves out its zero.
            let negative: usize = outer.iter().map(|(_, rows)| rows).sum();
            let mirrored = innermost == -edge && (count == body.len() || 3 * negative > self.rows);
            let are_round = all(&|value| value % 50.0 == 0.0);
            let is_beside_yes_and_no = body.len() == 2 && edge == 0.0 && 10 * negative < self.rows;
            let is_under_a_rating =
                count == 1 && edge == 0.0 && matches!(body, [.., (10.0, 5..)]) && body.len() == 11;
            let breaks_scale = !in_step || towers || is_beside_yes_and_no || is_under_a_rating;
            if breaks_scale && !mirrored && !are_round {
                return true;
            }
        }
        if all(&|value| is_code_like(value) && self.sign * value > 0.0) && !self.is_price_list() {
            // Counts reach 7, 8 and 9 honestly, so there the scale must end abruptly.
            if innermost.abs() < 10.0 && innermost > 0.0 {
                let sure = heap >= 5 && (outer[0].0 >= 9.0 || gulf >= 3.0);
                return widest == 1.0 && gulf >= 2.0 && (sure || (gulf >= 4.0 && body[0].1 >= 20));
            }
            let has_nines = outer.iter().any(|(value, _)| value.abs().to_string().starts_with('9'));
            // Steps between whole numbers that nearly all occur vary less than those of a measurement.
            let usual = steps().sum::<f64>() / steps().count() as f64;
            let is_wide = gulf > 2.0 * widest && (usual <= 2.0 * narrowest || gulf > 15.0 * usual);
            return gulf > 2.0 * reach || (has_nines && heap >= 5 && is_wide);
        }
        let times = if innermost < 0.0 || !all(&|value| !is_code_like(value)) { 3.0 } else { 12.0 };
        let are_heaps = outer.iter().all(|&(value, rows)| rows >= 3 || is_code_like(value));
        let span = (edge - self.base).abs().max((edge - body[body.len() - 1].0).abs());
        // Seen from the wrong end, a whole scale stands apart from its codes.
        let are_few = 2 * outer.iter().map(|(_, rows)| rows).sum::<usize>() < self.rows;
        are_heaps && are_few && body.len() >= 5 && gulf > times * span
    }

    /// Whether far more rows have a run of nines than a top-code would gather from the values below.
    fn is_lone_heap(&self, (value, rows): (f64, usize)) -> bool {
        if rows < 5 || value.abs() < 990.0 || !is_code_like(value) || self.is_price_list() {
            return false;
        }
        let is_near = |other: f64| self.sign * (other - value.midpoint(self.centre)) > 0.0;
        let near = self.values.iter().filter(|(other, _)| is_near(*other) && !is_code_like(*other));
        !self.values.last().is_some_and(|(inner, _)| is_near(*inner))
            && rows > 3 + 4 * near.map(|(_, rows)| rows).sum::<usize>()
    }

    fn is_price_list(&self) -> bool {
        let plain = || self.values.iter().take(DEPTH).filter(|(value, _)| !is_code_like(*value));
        2 * plain().filter(|(value, _)| value.to_string().ends_with('9')).count() > plain().count()
    }

    /// The few outermost values, if the gulf below them is too wide for the tail's own power law
    /// (by Hill's estimate of it), and they would sway a regression.
    fn wild(&self, sample: &[f64], all: &[f64], tolerance: Tolerance) -> Vec<f64> {
        let far_side = if self.sign > 0.0 { sample.len() / 10 } else { sample.len() * 9 / 10 };
        let Some(&base) = sample.get(far_side) else { return Vec::new() };
        let distances = self.values.iter().map(|(value, _)| self.sign * (value - base));
        let logs: Vec<f64> = distances.take_while(|&far| far > 0.0).map(f64::ln).collect();
        let mut rows = 0;
        let few = self.values.iter().take_while(|(_, more)| {
            rows += more;
            rows <= (self.rows / 20).max(2)
        });
        let is_wild = |&count: &usize| {
            let gulf = (logs[count - 1] - logs[count]).exp();
            // A small share of real giants is commoner than one.
            let is_many = count > (self.rows / 100).max(2);
            if gulf < tolerance.gulf * if is_many { 2.5 } else { 1.0 } {
                return false;
            }
            let body = &logs[count..logs.len().min(count + 21)];
            let spans = (body.len() - 1) as f64;
            let total: f64 = body.iter().map(|log| log - body[body.len() - 1]).sum();
            let allowed = if spans > 0.0 { total * (CHANCE.powf(-1.0 / spans) - 1.0) } else { 3.0 };
            let edge = self.sign * self.values[count].0;
            let (mut outer, mut inner) = (0.0, 0.0);
            for value in all.iter().filter(|value| !value.is_nan()) {
                let square = ((value - self.centre) / logs[count].exp()).powi(2);
                *(if self.sign * value > edge { &mut outer } else { &mut inner }) += square;
            }
            let beyond_chance = count as f64 * gulf.ln() > allowed || gulf > 1000.0;
            (beyond_chance && outer > 0.1 * inner)
                || (gulf > tolerance.dominant_gulf && outer > 9.0 * inner)
        };
        let most = few.take(MOST_WILD).count().min(logs.len().saturating_sub(1));
        let count = (1..=most).rev().find(is_wild).unwrap_or(0);
        self.values[..count].iter().map(|(value, _)| *value).collect()
    }
}
