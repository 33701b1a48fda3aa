//! A query, made ready to be multiplied with codes.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::Rotation;
use crate::simd;

/// Row `i` holds the sign that each of the sixteen half-bytes gives to dimension `i` of its four.
const SIGNS: [[f32; 16]; 4] = {
    let mut signs = [[-1.0; 16]; 4];
    let mut at = 0;
    while at < 64 {
        signs[at / 16][at % 16] += 2.0 * ((at % 16) >> (at / 16) & 1) as f32;
        at += 1;
    }
    signs
};

pub struct Probe<'a> {
    pub query: &'a [f32],
    pub(super) rotation: &'a Rotation,
    pub(super) length: f32,
    pub(super) tables: Tables,
}

impl<'a> Probe<'a> {
    pub fn new(rotation: &'a Rotation, query: &'a [f32]) -> Self {
        Self { query, rotation, length: simd::dot(query, query).sqrt(), tables: Tables::new(rotation, query) }
    }
}

/// A code's product with the query is about `step * (the sum of its lookups) + base`.
pub(super) struct Tables {
    /// For each byte of a code, the tables of its low and its high half.
    pub lookups: Vec<[[u8; 16]; 2]>,
    pub step: f32,
    pub base: f32,
}

impl Tables {
    pub fn new(rotation: &Rotation, query: &[f32]) -> Self {
        let rotated = rotation.apply(query);
        dispatch!(Level::new(), simd => Self::round(simd, rotated.as_chunks().0))
    }

    /// The standard deviation that rounding adds to a product.
    pub fn noise(&self) -> f32 {
        self.step * (self.lookups.len() as f32 / 6.0).sqrt()
    }

    #[inline(always)]
    fn round<S: Simd>(simd: S, quads: &[[f32; 4]]) -> Self {
        // Two lookups must add up within a byte, and all of them within sixteen bits.
        let middle = (usize::from(u16::MAX) / quads.len() / 2).min(63) as f32;
        let largest = quads.iter().map(|quad| quad.iter().map(|number| number.abs()).sum()).fold(0.0, f32::max);
        let step = (largest / middle).max(f32::MIN_POSITIVE);
        let mut lookups = vec![[[0; 16]; 2]; quads.len() / 2];
        for (table, quad) in lookups.as_flattened_mut().iter_mut().zip(quads) {
            let mut sums = f32x16::splat(simd, 0.0);
            for (&number, signs) in quad.iter().zip(SIGNS) {
                sums = f32x16::load_array(simd, signs).mul_add(number, sums);
            }
            // At two to the 23rd a float has no fraction, so its low byte is the rounded number.
            *table = sums.mul_add(step.recip(), middle + 8_388_608.0).to_array().map(|sum| sum.to_bits() as u8);
        }
        Self { lookups, step, base: -step * middle * quads.len() as f32 }
    }
}
