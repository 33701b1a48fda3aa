//! One vector's code as it is stored. A partition's block is its entries, end to end.
//!
//! Little-endian: `document: u64, stamp: u64, ordinal: u16, norm: f32, shifted_norm: f32, scale: f32, code`.

use std::sync::Arc;

use bytes::{Buf, BufMut, Bytes};

use super::Rotation;
use crate::simd::{self, vectorized};
use crate::{IndexError, Result};

const SOURCE_BYTES: usize = 18;
const CODE_START: usize = SOURCE_BYTES + 12;

/// Which vector an entry stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Source {
    pub document: u64,
    /// Which contents of the document.
    pub stamp: u64,
    /// Which of its vectors.
    pub ordinal: u16,
}

#[derive(Clone)]
pub struct Entry(Bytes);

impl Entry {
    pub fn size(rotation: &Rotation) -> usize {
        CODE_START + rotation.code_bytes()
    }

    pub fn split(block: &Bytes, rotation: &Rotation) -> Result<Vec<Self>> {
        let size = Self::size(rotation);
        if !block.len().is_multiple_of(size) {
            return Err(IndexError::corrupt("a block"));
        }
        Ok(block.chunks(size).map(|entry| Self(block.slice_ref(entry))).collect())
    }

    pub fn join(entries: &[Self]) -> Bytes {
        entries.iter().map(|entry| &entry.0[..]).collect::<Vec<_>>().concat().into()
    }

    pub fn source(&self) -> Source {
        let mut bytes = &self.0[..];
        Source { document: bytes.get_u64_le(), stamp: bytes.get_u64_le(), ordinal: bytes.get_u16_le() }
    }

    /// The residual's squared length; that plus twice its estimated product with the centroid; and the code's scale.
    pub(super) fn factors(&self) -> [f32; 3] {
        let mut bytes = &self.0[SOURCE_BYTES..];
        [(); 3].map(|()| bytes.get_f32_le())
    }

    pub(super) fn code(&self) -> &[u8] {
        &self.0[CODE_START..]
    }
}

/// Makes the entries of one partition.
pub struct Encoder<'a> {
    rotation: &'a Rotation,
    centroid: Arc<[f32]>,
    rotated_centroid: Vec<f32>,
}

impl<'a> Encoder<'a> {
    pub fn new(rotation: &'a Rotation, centroid: Arc<[f32]>) -> Self {
        Self { rotation, rotated_centroid: rotation.apply(&centroid), centroid }
    }

    pub fn encode(&self, source: Source, vector: &[f32]) -> Entry {
        let residual = self.rotation.apply(&simd::difference(vector, &self.centroid));
        let mut signs = residual.clone();
        vectorized(
            #[inline(always)]
            || signs.iter_mut().for_each(|number| *number = 1f32.copysign(*number)),
        );
        let norm = simd::dot(&residual, &residual);
        let scale = norm / simd::dot(&residual, &signs).max(f32::MIN_POSITIVE);
        let shifted_norm = norm + 2.0 * scale * simd::dot(&signs, &self.rotated_centroid);

        let mut out = Vec::with_capacity(Entry::size(self.rotation));
        out.put_u64_le(source.document);
        out.put_u64_le(source.stamp);
        out.put_u16_le(source.ordinal);
        [norm, shifted_norm, scale].into_iter().for_each(|factor| out.put_f32_le(factor));
        let byte = |signs: &[f32; 8]| signs.iter().rfold(0, |byte, sign| byte << 1 | u8::from(sign.is_sign_positive()));
        out.extend(signs.as_chunks().0.iter().map(byte));
        Entry(out.into())
    }
}
