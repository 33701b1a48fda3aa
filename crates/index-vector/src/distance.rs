//! The four distances, their scores, and which vectors are acceptable.

use std::borrow::Cow;
use std::str::FromStr;

use crate::{IndexError, Result, simd};

pub const MAX_DIMENSION: usize = 16_384;
/// Sums of squares of larger numbers would overflow.
const MAX_MAGNITUDE: f32 = 1e15;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Distance {
    /// Scores the cosine of the angle, from -1 to 1.
    #[default]
    Cosine,
    /// Scores `1 / (1 + d)`, where `d` is the straight-line distance.
    Euclidean,
    /// Scores `1 / (1 + d)`, where `d` is the sum of the absolute differences.
    Manhattan,
    /// Scores the dot product.
    InnerProduct,
}

impl Distance {
    pub const ALL: [Self; 4] = [Self::Cosine, Self::Euclidean, Self::Manhattan, Self::InnerProduct];

    pub fn name(self) -> &'static str {
        match self {
            Self::Cosine => "cosine",
            Self::Euclidean => "euclidean",
            Self::Manhattan => "manhattan",
            Self::InnerProduct => "inner_product",
        }
    }

    /// Orders prepared vectors: lower is closer.
    pub(crate) fn gap(self, left: &[f32], right: &[f32]) -> f32 {
        match self {
            Self::Cosine | Self::Euclidean => simd::squared_distance(left, right),
            Self::Manhattan => simd::manhattan(left, right),
            Self::InnerProduct => -simd::dot(left, right),
        }
    }

    pub(crate) fn score(self, gap: f32) -> f64 {
        let gap = f64::from(gap);
        match self {
            Self::Cosine => (1.0 - gap / 2.0).max(-1.0),
            Self::Euclidean => 1.0 / (1.0 + gap.sqrt()),
            Self::Manhattan => 1.0 / (1.0 + gap),
            Self::InnerProduct => -gap,
        }
    }
}

impl FromStr for Distance {
    type Err = IndexError;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|distance| distance.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            IndexError::Invalid(format!("unknown distance '{name}'; use {}", Self::ALL.map(Self::name).join(", ")))
        })
    }
}

/// The definition of an index. It cannot change once a document is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VectorSpace {
    pub(crate) dimension: usize,
    pub(crate) distance: Distance,
}

impl VectorSpace {
    pub fn new(dimension: usize, distance: Distance) -> Result<Self> {
        if !(1..=MAX_DIMENSION).contains(&dimension) {
            return Err(IndexError::Invalid(format!("the dimension is {dimension}; use 1 to {MAX_DIMENSION}")));
        }
        Ok(Self { dimension, distance })
    }

    pub fn dimension(self) -> usize {
        self.dimension
    }

    pub fn distance(self) -> Distance {
        self.distance
    }

    /// Refuses a vector that has no distance to others.
    pub fn check(self, vector: &[f32]) -> Result<()> {
        let usable = |number: &f32| number.abs() <= MAX_MAGNITUDE;
        let fault = if vector.len() != self.dimension {
            format!("the vector has {} numbers, and the index takes {}", vector.len(), self.dimension)
        } else if let Some(at) = vector.iter().position(|number| !usable(number)) {
            format!("the vector holds {:e} at position {at}; numbers must lie within ±{MAX_MAGNITUDE:e}", vector[at])
        } else if self.distance == Distance::Cosine && vector.iter().all(|&number| number == 0.0) {
            "a vector of zeros has no direction, and so no cosine".to_owned()
        } else {
            return Ok(());
        };
        Err(IndexError::Invalid(fault))
    }

    /// Checks a vector and gives it as it is stored: of length one under cosine.
    pub(crate) fn prepare(self, vector: &[f32]) -> Result<Cow<'_, [f32]>> {
        self.check(vector)?;
        if self.distance != Distance::Cosine {
            return Ok(vector.into());
        }
        // In double precision, the squares of tiny numbers do not vanish.
        let scale = vector.iter().map(|&number| f64::from(number).powi(2)).sum::<f64>().sqrt().recip();
        Ok(vector.iter().map(|&number| (f64::from(number) * scale) as f32).collect())
    }
}
