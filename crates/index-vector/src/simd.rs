//! Sums over pairs of vectors, in the widest instructions that the processor has.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    dispatch!(Level::new(), simd => sum(simd, left, right, #[inline(always)] |a, b, sum| a.mul_add(b, sum)))
}

pub fn squared_distance(left: &[f32], right: &[f32]) -> f32 {
    dispatch!(Level::new(), simd => sum(simd, left, right, #[inline(always)] |a, b, sum| (a - b).mul_add(a - b, sum)))
}

pub fn manhattan(left: &[f32], right: &[f32]) -> f32 {
    dispatch!(Level::new(), simd => sum(simd, left, right, #[inline(always)] |a, b, sum| (a - b).abs() + sum))
}

/// Compiles `work`, which must be `#[inline(always)]`, for each instruction set, so that its plain loops use them.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    dispatch!(Level::new(), _ => work())
}

/// Adds `weight` times `vector` to `sum`.
pub fn add_scaled(sum: &mut [f32], weight: f32, vector: &[f32]) {
    vectorized(
        #[inline(always)]
        || sum.iter_mut().zip(vector).for_each(|(sum, number)| *sum += weight * number),
    );
}

pub fn difference(left: &[f32], right: &[f32]) -> Vec<f32> {
    let mut difference = left.to_vec();
    add_scaled(&mut difference, -1.0, right);
    difference
}

pub fn mean<'a>(dimension: usize, vectors: impl ExactSizeIterator<Item = &'a [f32]>) -> Vec<f32> {
    let (mut mean, weight) = (vec![0.0; dimension], (vectors.len() as f32).recip());
    vectors.for_each(|vector| add_scaled(&mut mean, weight, vector));
    mean
}

#[inline(always)]
fn sum<S: Simd>(
    simd: S,
    left: &[f32],
    right: &[f32],
    step: impl Fn(f32x16<S>, f32x16<S>, f32x16<S>) -> f32x16<S>,
) -> f32 {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<32>(), right.as_chunks::<32>());
    // Two sums, so that one step need not wait for the last.
    let (mut low, mut high) = (f32x16::splat(simd, 0.0), f32x16::splat(simd, 0.0));
    for (left, right) in left.iter().zip(right) {
        low = step(f32x16::from_slice(simd, &left[..16]), f32x16::from_slice(simd, &right[..16]), low);
        high = step(f32x16::from_slice(simd, &left[16..]), f32x16::from_slice(simd, &right[16..]), high);
    }
    for (left_rest, right_rest) in left_rest.chunks(16).zip(right_rest.chunks(16)) {
        let (mut left, mut right) = ([0.0; 16], [0.0; 16]);
        left[..left_rest.len()].copy_from_slice(left_rest);
        right[..right_rest.len()].copy_from_slice(right_rest);
        low = step(f32x16::load_array(simd, left), f32x16::load_array(simd, right), low);
    }
    (low + high).reduce_sum()
}
