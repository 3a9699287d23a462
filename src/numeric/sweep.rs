//! Clears values of the effects of one or more categories.

const MOST_ROUNDS: usize = 200;

/// Subtracts each category's weighted level means in turn, until nothing moves. `levels` gives,
/// for each category, its number of levels and each value's level.
pub fn sweep(values: &mut [f64], weights: &[f64], levels: &[(usize, Vec<u32>)]) {
    let squares = |values: &[f64]| values.iter().zip(weights).map(|(x, w)| w * x * x).sum::<f64>();
    let mass = |(count, ids): &(usize, Vec<u32>)| {
        let mut masses = vec![0.0; *count];
        ids.iter().zip(weights).for_each(|(&id, weight)| masses[id as usize] += weight);
        masses
    };
    let masses = Vec::from_iter(levels.iter().map(mass));
    for _ in 0..if levels.len() > 1 { MOST_ROUNDS } else { 1 } {
        let mut moved = 0.0;
        for ((count, ids), masses) in levels.iter().zip(&masses) {
            let mut means = vec![0.0; *count];
            for ((&id, value), weight) in ids.iter().zip(&*values).zip(weights) {
                means[id as usize] += weight * value;
            }
            for (mean, mass) in means.iter_mut().zip(masses).filter(|own| *own.1 > 0.0) {
                *mean /= mass;
                moved += mass * *mean * *mean;
            }
            ids.iter().zip(&mut *values).for_each(|(&id, value)| *value -= means[id as usize]);
        }
        if moved.is_nan() || moved <= 1e-14 * squares(values) {
            break;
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
        sweep(&mut noise, &weights, &levels);
        sweep(&mut both, &weights, &levels);
        assert!(noise.iter().zip(&both).all(|(a, b)| (a - b).abs() < 1e-6));
        assert!(noise.iter().map(|x| x * x).sum::<f64>() > 50.0);
    }
}
