//! The three matrix products of a layer, on activations stored unit by unit.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use super::shape::Layer;
use crate::numeric::dot;

/// `outputs[j] = Σᵢ matrix[j][i]·inputs[i]`
#[inline(always)]
pub fn forward(layer: Layer, rows: usize, matrix: &[f32], inputs: &[f32], outputs: &mut [f32]) {
    combine(layer, rows, inputs, weights(layer, matrix), outputs);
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
    combine(layer, rows, slopes, weights(layer, matrix).transpose(), input_slopes);
}

/// `gradient[j][i] = slopes[j]·inputs[i]`
#[inline(always)]
pub fn gradient(layer: Layer, rows: usize, inputs: &[f32], slopes: &[f32], gradient: &mut [f32]) {
    if !is_skinny(layer) {
        return multiply(units(inputs, rows).transpose(), units(slopes, rows), gradient);
    }
    for (j, slopes) in slopes.chunks_exact(rows).enumerate() {
        for (i, inputs) in inputs.chunks_exact(rows).enumerate() {
            gradient[j * layer.inputs + i] = dot(inputs, slopes);
        }
    }
}

/// A row for each input, and a column for each output.
fn weights(layer: Layer, matrix: &[f32]) -> MatRef<'_, f32> {
    MatRef::from_column_major_slice(matrix, layer.inputs, layer.outputs)
}

/// A column for each unit.
fn units(values: &[f32], rows: usize) -> MatRef<'_, f32> {
    MatRef::from_column_major_slice(values, rows, values.len() / rows)
}

/// Plain loops beat a matrix product on these.
fn is_skinny(layer: Layer) -> bool {
    layer.outputs == 1 || layer.inputs * layer.outputs <= 16
}

#[inline(always)]
fn combine(
    layer: Layer,
    rows: usize,
    sources: &[f32],
    matrix: MatRef<'_, f32>,
    results: &mut [f32],
) {
    if !is_skinny(layer) {
        return multiply(units(sources, rows), matrix, results);
    }
    for (j, result) in results.chunks_exact_mut(rows).enumerate() {
        for (i, source) in sources.chunks_exact(rows).enumerate() {
            let (weight, pairs) = (matrix[(i, j)], result.iter_mut().zip(source));
            if i == 0 {
                pairs.for_each(|(sum, value)| *sum = weight * value);
            } else {
                pairs.for_each(|(sum, value)| *sum += weight * value);
            }
        }
    }
}

/// Writes the product column by column.
fn multiply(left: MatRef<'_, f32>, right: MatRef<'_, f32>, product: &mut [f32]) {
    let product = MatMut::from_column_major_slice_mut(product, left.nrows(), right.ncols());
    matmul(product, Accum::Replace, left, right, 1.0, Par::Seq);
}
