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

/// Both networks' hidden layers' matrix products through `gemm`, and nothing else.
fn products(rows: usize, widths: &[usize], read: &[f32], written: &mut [f32]) {
    // Each factor comes with the steps to its next column and to its next row.
    let mut multiply = |[m, n, k]: [usize; 3], left: [usize; 2], right: [usize; 2]| {
        assert!(m * n <= written.len() && m.max(n) * k <= read.len());
        let ([a, b], [c, d]) = (left.map(|step| step as isize), right.map(|step| step as isize));
        let (from, to, alone) = (read.as_ptr(), written.as_mut_ptr(), gemm::Parallelism::None);
        // SAFETY: every matrix is contiguous, and the assertion keeps it inside its slice.
        unsafe {
            gemm::gemm(
                m, n, k, to, m as isize, 1, false, from, a, b, from, c, d, 0.0, 1.0, false, false,
                false, alone,
            );
        }
    };
    for (depth, &[inputs, outputs]) in
        widths.array_windows().enumerate().cycle().take(2 * (widths.len() - 1))
    {
        multiply([rows, outputs, inputs], [rows, 1], [inputs, 1]);
        multiply([inputs, outputs, rows], [1, rows], [rows, 1]);
        if depth > 0 {
            multiply([rows, inputs, outputs], [rows, 1], [1, inputs]);
        }
    }
}

fn main() {
    // candle would otherwise spread each product over all cores.
    if std::env::var_os("RAYON_NUM_THREADS").is_none() {
        eprintln!("Set RAYON_NUM_THREADS=1 to hold candle to one core, like the fused step.");
    }
    for (rows, widths) in SHAPES {
        let mut step = TrainingStep::new(rows, widths);
        let widest = widths.iter().max().unwrap();
        let [read, mut written] = [(); 2].map(|()| vec![0.5; widest * rows.max(*widest)]);
        let rounds = [(); ROUNDS].map(|()| {
            [
                microseconds(|| step.run(false)),
                microseconds(|| step.run(true)),
                microseconds(|| products(rows, widths, &read, &mut written)),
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
