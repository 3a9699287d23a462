//! Clears values of the effects of one or more categories.

const MOST_ROUNDS: usize = 200;

/// Some rows' weights and categories.
pub struct Demeaner {
    weights: Vec<f64>,
    /// For each category, each row's level, and one over each level's weight.
    categories: Vec<(Vec<u32>, Vec<f64>)>,
}

impl Demeaner {
    /// `levels` gives, for each category, its number of levels and each row's level.
    pub fn new(weights: Vec<f64>, levels: impl IntoIterator<Item = (usize, Vec<u32>)>) -> Self {
        let with_shares = |(count, ids): (usize, Vec<u32>)| {
            let mut masses = vec![0.0; count];
            ids.iter().zip(&weights).for_each(|(&id, weight)| masses[id as usize] += weight);
            (ids, masses.into_iter().map(|own| if own > 0.0 { 1.0 / own } else { 0.0 }).collect())
        };
        Self { categories: levels.into_iter().map(with_shares).collect(), weights }
    }

    /// The number of levels in all categories.
    pub fn levels(&self) -> usize {
        self.categories.iter().map(|(_, shares)| shares.len()).sum()
    }

    /// Subtracts each category's weighted level means in turn, until nothing moves.
    pub fn sweep(&self, values: &mut [f64]) {
        let (mut means, mut settled) = (Vec::new(), 0);
        for (ids, shares) in
            self.categories.iter().cycle().take(MOST_ROUNDS * self.categories.len())
        {
            means.clear();
            means.resize(shares.len(), 0.0);
            for ((&id, value), weight) in ids.iter().zip(&*values).zip(&self.weights) {
                means[id as usize] += weight * value;
            }
            let mut moved = 0.0;
            for (sum, share) in means.iter_mut().zip(shares) {
                moved += *sum * *sum * share;
                *sum *= share;
            }
            let mut squares = 0.0_f64;
            for ((&id, value), weight) in ids.iter().zip(&mut *values).zip(&self.weights) {
                *value -= means[id as usize];
                squares = squares.algebraic_add(weight * *value * *value);
            }
            // A category that has just moved is itself settled.
            settled = if moved > 1e-14 * squares { 1 } else { settled + 1 };
            if settled == self.categories.len() {
                break;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_sum_of_two_effects_is_swept_from_an_unbalanced_table() {
        let ids = |of: fn(u32) -> u32| (0..200).map(of).collect::<Vec<_>>();
        let levels = [(23, ids(|row| row % 23)), (7, ids(|row| row * row / 11 % 7))];
        let weights: Vec<f64> = (0..200).map(|row| f64::from(1 + row % 3)).collect();
        let mut noise: Vec<f64> = (0..200).map(|row| f64::from(row).sin()).collect();
        let effects =
            |row: usize| f64::from(levels[0].1[row].pow(2)) - 40.0 * f64::from(levels[1].1[row]);
        let mut both: Vec<f64> = (0..200).map(|row| noise[row] + effects(row)).collect();
        let demeaner = Demeaner::new(weights, levels);
        demeaner.sweep(&mut noise);
        demeaner.sweep(&mut both);
        assert!(noise.iter().zip(&both).all(|(a, b)| (a - b).abs() < 1e-6));
        assert!(noise.iter().map(|x| x * x).sum::<f64>() > 50.0);
    }
}
