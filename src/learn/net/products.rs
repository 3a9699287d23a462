//! The three matrix products of a layer, on activations stored unit by unit.

use super::shape::Layer;
use crate::numeric::dot;

/// `outputs[j] = Σᵢ matrix[j][i]·inputs[i]`
#[inline(always)]
pub fn forward(layer: Layer, rows: usize, matrix: &[f32], inputs: &[f32], outputs: &mut [f32]) {
    combine(layer, rows, (inputs, layer.inputs), (matrix, 1, layer.inputs), outputs);
}

/// `input_slopes[i] = Σⱼ matrix[j][i]·slopes[j]`
#[inline(always)]
pub fn backward(
    layer: Layer,
    rows: usize,
    matrix: &[f32],
    slopes: &[f32],
    input_slopes: &mut [f32],
) {
    combine(layer, rows, (slopes, layer.outputs), (matrix, layer.inputs, 1), input_slopes);
}

/// `gradient[j][i] = slopes[j]·inputs[i]`
#[inline(always)]
pub fn gradient(layer: Layer, rows: usize, inputs: &[f32], slopes: &[f32], gradient: &mut [f32]) {
    if !is_skinny(layer) {
        return multiply(
            (layer.inputs, layer.outputs, rows),
            (inputs, rows, 1),
            (slopes, 1, rows),
            gradient,
        );
    }
    for (j, slopes) in slopes.chunks_exact(rows).enumerate() {
        for (i, inputs) in inputs.chunks_exact(rows).enumerate() {
            gradient[j * layer.inputs + i] = dot(inputs, slopes);
        }
    }
}

/// Plain loops beat `gemm` on these.
fn is_skinny(layer: Layer) -> bool {
    layer.outputs == 1 || layer.inputs * layer.outputs <= 16
}

#[inline(always)]
fn combine(
    layer: Layer,
    rows: usize,
    (sources, count): (&[f32], usize),
    matrix: Strided,
    results: &mut [f32],
) {
    if !is_skinny(layer) {
        return multiply((rows, results.len() / rows, count), (sources, 1, rows), matrix, results);
    }
    let (matrix, by_source, by_result) = matrix;
    for (j, result) in results.chunks_exact_mut(rows).enumerate() {
        for (i, source) in sources.chunks_exact(rows).enumerate() {
            let (weight, pairs) =
                (matrix[i * by_source + j * by_result], result.iter_mut().zip(source));
            if i == 0 {
                pairs.for_each(|(sum, value)| *sum = weight * value);
            } else {
                pairs.for_each(|(sum, value)| *sum += weight * value);
            }
        }
    }
}

/// A matrix, with the steps to its next row and to its next column.
pub type Strided<'a> = (&'a [f32], usize, usize);

/// Writes the m×n product of an m×k and a k×n matrix, column by column.
pub fn multiply(
    (m, n, k): (usize, usize, usize),
    left: Strided,
    right: Strided,
    product: &mut [f32],
) {
    assert!(m > 0 && n > 0 && k > 0 && product.len() == m * n);
    assert!((m - 1) * left.1 + (k - 1) * left.2 < left.0.len());
    assert!((k - 1) * right.1 + (n - 1) * right.2 < right.0.len());
    // SAFETY: the assertions keep every cell inside its slice, and `product` is borrowed alone.
    // `gemm` has no safe interface, and candle's allocates a tensor for each product.
    #[allow(unsafe_code)]
    unsafe {
        gemm::gemm(
            m,
            n,
            k,
            product.as_mut_ptr(),
            m as isize,
            1,
            false,
            left.0.as_ptr(),
            left.2 as isize,
            left.1 as isize,
            right.0.as_ptr(),
            right.2 as isize,
            right.1 as isize,
            0.0,
            1.0,
            false,
            false,
            false,
            gemm::Parallelism::None,
        );
    }
}
