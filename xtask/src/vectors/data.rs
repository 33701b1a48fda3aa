//! The vectors to index, the queries held out from them, and the true answers.

use std::path::Path;

use anyhow::{Result, ensure};
use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::{K, python};

pub const DIMENSION: usize = 384;
const QUERIES: usize = 1000;
const CLUSTERS: usize = 1000;

/// Of length one, so that a dot product is a cosine.
pub type Vector = [f32; DIMENSION];

pub struct Data {
    pub vectors: Vec<Vector>,
    /// In the order of their places among the vectors.
    pub queries: Vec<Vector>,
}

impl Data {
    /// Embeddings of WordNet's definitions, in the order of its topics.
    pub fn glosses(wordnet: &Path) -> Result<Self> {
        let file = python::folder().join("glosses.f32");
        if !file.exists() {
            ensure!(wordnet.exists(), "{} is missing; install wordnet-base, or pass --wordnet", wordnet.display());
            python::run("embed.py", &[wordnet, &file])?;
        }
        Ok(Self::hold_out(read(&file)?))
    }

    /// Each is one of a thousand random centres, plus as much random noise.
    pub fn clustered(count: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let mut noise = || -> Vector { std::array::from_fn(|_| random.f32() - random.f32()) };
        let centres: Vec<Vector> = (0..CLUSTERS).map(|_| noise()).collect();
        let mut choice = fastrand::Rng::with_seed(2);
        let member = |_| {
            let (centre, noise) = (&centres[choice.usize(..CLUSTERS)], noise());
            let sum: Vector = std::array::from_fn(|at| centre[at] + noise[at]);
            let length = dot(&sum, &sum).sqrt();
            sum.map(|number| number / length)
        };
        Self::hold_out((0..count + QUERIES).map(member).collect())
    }

    fn hold_out(mut vectors: Vec<Vector>) -> Self {
        let (stride, mut places) = (vectors.len() / QUERIES, 1..);
        let queries = vectors.extract_if(.., |_| places.next().is_some_and(|place| place % stride == 0)).collect();
        Self { vectors, queries }
    }
}

/// For each query, the scores and numbers of its nearest documents, best first, by brute force.
pub fn nearest<'a>(queries: &[Vector], documents: impl Iterator<Item = (u64, &'a Vector)>) -> Vec<Vec<(f32, u64)>> {
    let documents: Vec<_> = documents.collect();
    let mut answers = vec![Vec::<(f32, u64)>::new(); queries.len()];
    // A few documents at a time stay in the processor's cache.
    for documents in documents.chunks(16) {
        for (query, best) in queries.iter().zip(&mut answers) {
            for &(number, vector) in documents {
                let score = dot(query, vector);
                if best.get(K - 1).is_none_or(|last| score > last.0) {
                    best.insert(best.partition_point(|better| better.0 >= score), (score, number));
                    best.truncate(K);
                }
            }
        }
    }
    answers
}

pub fn dot(left: &Vector, right: &Vector) -> f32 {
    dispatch!(Level::new(), simd => {
        let mut sums = f32x16::splat(simd, 0.0);
        for (left, right) in left.as_chunks().0.iter().zip(right.as_chunks().0) {
            sums += f32x16::load_array_ref(simd, left) * f32x16::load_array_ref(simd, right);
        }
        sums.reduce_sum()
    })
}

pub fn read(file: &Path) -> Result<Vec<Vector>> {
    let bytes = std::fs::read(file)?;
    let rows = bytes.as_chunks::<4>().0.as_chunks::<DIMENSION>().0;
    Ok(rows.iter().map(|row| row.map(f32::from_le_bytes)).collect())
}

pub fn write(file: &Path, vectors: &[Vector]) -> Result<()> {
    let bytes: Vec<u8> = vectors.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect();
    Ok(std::fs::write(file, bytes)?)
}
