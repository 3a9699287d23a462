//! Which rows depend on one another, and the covariance that allows for it.

use std::collections::HashMap;

use faer::{Mat, Side};

use crate::design::Clusters;

pub struct Clustering<'a> {
    ways: &'a [Clusters],
    /// With two ways, the rows that share a cluster in both.
    pairs: Option<Clusters>,
}

impl<'a> Clustering<'a> {
    pub fn new(ways: &'a [Clusters]) -> Self {
        let pairs = ways.as_array().map(|[first, second]| {
            let mut known = HashMap::new();
            let mut id = |pair| {
                let next = known.len() as u32;
                *known.entry(pair).or_insert(next)
            };
            let ids = first.ids.iter().zip(&second.ids).map(&mut id).collect();
            Clusters { ids, count: known.len(), split_within: false }
        });
        Self { ways, pairs }
    }

    /// Each way's clusters, or without any `None`, which stands for the rows themselves.
    pub fn ways(&self) -> impl Iterator<Item = Option<&Clusters>> {
        self.ways.iter().map(Some).chain(self.ways.is_empty().then_some(None))
    }

    /// Sums within these, with their signs, count once each row that shares a cluster with a row.
    pub fn overlaps(&self) -> impl Iterator<Item = (Option<&Clusters>, f64)> {
        self.ways().map(|way| (way, 1.0)).chain(self.pairs.iter().map(|pairs| (Some(pairs), -1.0)))
    }

    pub fn is_two_way(&self) -> bool {
        self.pairs.is_some()
    }

    /// `products` gives Σss′, with s summed within each of some clusters, or else for each row.
    ///
    /// For two ways the usual V₁ + V₂ − V₁₂ can be negative. This is the larger of V₁ and V₂, plus
    /// the positive part of what the other adds to V₁₂: for one effect, max(V₁ + V₂ − V₁₂, V₁, V₂).
    pub fn covariance(&self, mut products: impl FnMut(Option<&Clusters>) -> Mat<f64>) -> Mat<f64> {
        let Some(pairs) = &self.pairs else { return products(self.ways.first()) };
        let [first, second, both] =
            [&self.ways[0], &self.ways[1], pairs].map(|by| products(Some(by)));
        // Measured in these, neither the choice nor the positive part depends on any units.
        let size = both.nrows();
        let unit = |j| (first[(j, j)] + second[(j, j)]).max(f64::MIN_POSITIVE).sqrt();
        let share = |of: &Mat<f64>| (0..size).map(|j| of[(j, j)] / unit(j).powi(2)).sum::<f64>();
        let (larger, other) =
            if share(&first) >= share(&second) { (&first, &second) } else { (&second, &first) };
        let added =
            Mat::from_fn(size, size, |j, k| (other[(j, k)] - both[(j, k)]) / unit(j) / unit(k));
        // Only values that are not finite fail to factor, and the sum passes them on.
        let Ok(eigen) = added.self_adjoint_eigen(Side::Lower) else { return larger + other };
        let half = Mat::from_fn(size, size, |j, k| {
            unit(j) * eigen.U()[(j, k)] * eigen.S()[k].max(0.0).sqrt()
        });
        larger + &half * half.transpose()
    }
}

#[cfg(test)]
mod tests {
    use crate::design::{Clusters, Design};
    use crate::infer::fixtures::{assert_close, plan};
    use crate::infer::{Estimate, Question};
    use crate::numeric::mean;
    use crate::spec::{Errors, Model, Plan};

    /// The slope of u on v, plain and corrected.
    fn slopes(ways: [Vec<u32>; 2], v: &[f64], u: &[f64]) -> [Estimate; 2] {
        let way = |ids: Vec<u32>| {
            let count = *ids.iter().max().unwrap() as usize + 1;
            Clusters { ids, count, split_within: false }
        };
        let design =
            Design { outcome: u.into(), clusters: ways.map(way).into(), ..Design::default() };
        [Errors::Plain, Errors::Jackknife].map(|errors| {
            Question::new(&design, &Plan { errors, ..plan(Model::Plr) }).slope(v, u).unwrap()
        })
    }

    #[test]
    fn two_ways_add_up_less_their_pairs_but_never_to_less_than_one_way() {
        let grid = || [(0..9).map(|row| row / 3).collect(), (0..9).map(|row| row % 3).collect()];
        let smooth = [2, 1, 0, 1, 0, -1, 0, -1, -2];
        let rough = [3, 1, 0, -1, -3, 0, 0, 0, 0];
        // Each has its V₁, V₂ and V₁₂ times 81. Leaving out a cluster leaves 2/3 of the rows, and a pair 8/9.
        for (u, sums) in [(smooth, [18.0, 18.0, 12.0]), (rough, [32.0, 8.0, 20.0])] {
            let [plain, corrected] = slopes(grid(), &[1.0; 9], &u.map(f64::from));
            let two_way = |[a, b, both]: [f64; 3]| f64::max(a + b - both, a.max(b)).sqrt();
            assert_close(plain.se, two_way(sums) / 9.0, 1e-12);
            assert_close(
                corrected.se,
                two_way([sums[0] / 36.0, sums[1] / 36.0, sums[2] / 64.0]),
                1e-12,
            );
            // The quantile of t on two degrees of freedom.
            assert_close(corrected.interval(0.95)[1], 4.302_652_73 * corrected.se, 1e-7);
        }
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn the_plain_two_way_error_is_that_of_r_on_petersens_table() {
        let shared = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared");
        let mut file =
            csv::Reader::from_path(format!("{shared}/data/panels/petersen.csv")).unwrap();
        let rows: Vec<[f64; 4]> = file.deserialize().map(Result::unwrap).collect();
        let column = |j: usize| rows.iter().map(|row| row[j]).collect::<Vec<_>>();
        let ways = [0, 1].map(|j| column(j).iter().map(|&id| id as u32 - 1).collect());
        let [x, y] = [2, 3].map(|j| {
            let centre = mean(&column(j));
            column(j).iter().map(|value| value - centre).collect::<Vec<_>>()
        });
        let [plain, corrected] = slopes(ways, &x, &y);
        println!("plain {plain:?}, corrected {corrected:?}");
        let expected = std::fs::read_to_string(format!("{shared}/reference/expected.csv")).unwrap();
        let line =
            expected.lines().find_map(|line| line.strip_prefix("petersen,cluster_firm_year,cr0,"));
        let (theta, se) = line.unwrap().split_once(',').unwrap();
        assert_close(plain.theta, theta.parse().unwrap(), 1e-10);
        assert_close(plain.se, se.parse().unwrap(), 1e-10);
    }
}
