//! Times one training step of both networks: fused, through candle's autograd, and `gemm` alone.
//!
//! Prints a line of JSON for each shape, with the median microseconds of interleaved rounds.

use std::time::{Duration, Instant};

use cdml::TrainingStep;

const SHAPES: [(usize, &[usize]); 4] =
    [(1000, &[10, 5, 2]), (256, &[20, 32, 32]), (256, &[10, 64, 64]), (1024, &[100, 128, 128])];
const ROUNDS: usize = 7;

fn microseconds(mut step: impl FnMut()) -> f64 {
    step();
    let (began, mut count) = (Instant::now(), 0_u32);
    while began.elapsed() < Duration::from_millis(40) {
        step();
        count += 1;
    }
    1e6 * began.elapsed().as_secs_f64() / f64::from(count)
}

fn main() {
    // candle would otherwise spread each product over all cores.
    if std::env::var_os("RAYON_NUM_THREADS").is_none() {
        eprintln!("Set RAYON_NUM_THREADS=1 to hold candle to one core, like the fused step.");
    }
    for (rows, widths) in SHAPES {
        let mut step = TrainingStep::new(rows, widths);
        let rounds = [(); ROUNDS].map(|()| {
            [
                microseconds(|| step.run(false)),
                microseconds(|| step.run(true)),
                microseconds(|| step.run_products_alone()),
            ]
        });
        let [fused, autograd, gemm] = [0, 1, 2].map(|side| {
            let mut times = rounds.map(|round| round[side]);
            times.sort_by(f64::total_cmp);
            times[ROUNDS / 2]
        });
        println!(
            r#"{{"rows": {rows}, "widths": {widths:?}, "fused": {fused:.1}, "autograd": {autograd:.1}, "gemm": {gemm:.1}, "autograd_over_fused": {:.1}}}"#,
            autograd / fused
        );
    }
}
