//! A curve of any length in bounded memory.

/// Past this many buckets, neighbours merge.
const MOST_BUCKETS: usize = 512;

/// Points in order of x. Long curves are thinned to each bucket's extremes, so spikes survive.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    buckets: Vec<Bucket>,
    /// Each full bucket holds 2^`merges` points.
    merges: u32,
    in_last_bucket: u64,
    last: Option<Point>,
}

type Point = (u32, f64);

#[derive(Clone, Copy, Debug, PartialEq)]
struct Bucket {
    low: Point,
    high: Point,
}

impl Bucket {
    fn join(self, other: Self) -> Self {
        Self {
            low: if other.low.1 < self.low.1 { other.low } else { self.low },
            high: if other.high.1 > self.high.1 { other.high } else { self.high },
        }
    }
}

impl Series {
    /// Ignores a point that is not finite or not past the last one.
    pub fn push(&mut self, x: u32, y: f64) {
        if !y.is_finite() || self.last.is_some_and(|(last, _)| x <= last) {
            return;
        }
        self.last = Some((x, y));
        let point = Bucket { low: (x, y), high: (x, y) };
        if let Some(open) =
            self.buckets.last_mut().filter(|_| self.in_last_bucket < 1 << self.merges)
        {
            *open = open.join(point);
            self.in_last_bucket += 1;
            return;
        }
        if self.buckets.len() == MOST_BUCKETS {
            self.buckets = self.buckets.chunks(2).map(|pair| pair[0].join(pair[1])).collect();
            self.merges += 1;
        }
        self.buckets.push(point);
        self.in_last_bucket = 1;
    }

    pub fn points(&self) -> Vec<(f64, f64)> {
        let in_order =
            |&Bucket { low, high }: &Bucket| if low.0 < high.0 { [low, high] } else { [high, low] };
        let mut points: Vec<Point> =
            self.buckets.iter().flat_map(in_order).chain(self.last).collect();
        points.dedup();
        points.into_iter().map(|(x, y)| (x.into(), y)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_curve_stays_small_and_keeps_its_spikes_and_its_end() {
        let mut series = Series::default();
        for x in 0..1_000_000 {
            series.push(x, if x == 123_457 { 99.0 } else { (x as f64).sin() });
        }
        let points = series.points();
        assert!(points.len() <= 2 * MOST_BUCKETS + 1);
        assert!(points.contains(&(123_457.0, 99.0)));
        assert_eq!(points.last().unwrap().0, 999_999.0);
        assert!(points.is_sorted_by(|a, b| a.0 < b.0));
    }
}
