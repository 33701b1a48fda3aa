//! The fixed rotation that spreads a vector's weight over all dimensions. Stored codes depend on it.
//!
//! Each round flips signs at random, then interleaves the sums and differences of the two halves. That is a randomized
//! Hadamard transform which works at any even length.

use xxhash_rust::xxh3::xxh3_64;

use crate::simd::vectorized;

/// Shorter vectors are padded, which gives their codes more bits.
const FEWEST_BITS: usize = 128;

pub struct Rotation {
    bits: usize,
    /// For each round, `bits` factors of plus or minus the root of a half.
    signs: Vec<f32>,
}

impl Rotation {
    pub fn new(dimension: usize) -> Self {
        let bits = dimension.next_multiple_of(32).max(FEWEST_BITS);
        let rounds = bits.ilog2() as u64 + 3;
        let sign = |at: u64| if xxh3_64(&at.to_le_bytes()) & 1 == 0 { 1.0 } else { -1.0 };
        Self { bits, signs: (0..rounds * bits as u64).map(|at| sign(at) * std::f32::consts::FRAC_1_SQRT_2).collect() }
    }

    pub fn code_bytes(&self) -> usize {
        self.bits / 8
    }

    pub fn apply(&self, vector: &[f32]) -> Vec<f32> {
        let (mut from, mut to) = (vec![0.0; self.bits], vec![0.0; self.bits]);
        from[..vector.len()].copy_from_slice(vector);
        for signs in self.signs.chunks_exact(self.bits) {
            vectorized(
                #[inline(always)]
                || round(&from, signs, &mut to),
            );
            std::mem::swap(&mut from, &mut to);
        }
        from
    }
}

#[inline(always)]
fn round(from: &[f32], signs: &[f32], to: &mut [f32]) {
    let half = from.len() / 2;
    let (first, second) = (from[..half].iter().zip(&signs[..half]), from[half..].iter().zip(&signs[half..]));
    for (pair, ((a, sign_a), (b, sign_b))) in to.as_chunks_mut::<2>().0.iter_mut().zip(first.zip(second)) {
        *pair = [a * sign_a + b * sign_b, a * sign_a - b * sign_b];
    }
}
