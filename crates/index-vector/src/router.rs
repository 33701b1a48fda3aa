//! Finds the centroids nearest to a vector, by scanning their codes as a search scans a partition's.

use std::sync::Arc;

use crate::codes::{Block, Candidate, Encoder, Entry, Form, Probe, Rotation, Shortlist, Source};
use crate::{Distance, VectorSpace, simd};

pub struct Router {
    distance: Distance,
    points: Vec<Point>,
    mean: Arc<[f32]>,
    codes: Block,
}

struct Point {
    slot: usize,
    centroid: Arc<[f32]>,
    stretch: f32,
}

impl Router {
    pub fn new(space: VectorSpace, rotation: &Rotation, centroids: impl Iterator<Item = (usize, Arc<[f32]>)>) -> Self {
        let point = |(slot, centroid): (usize, Arc<[f32]>)| Point {
            slot,
            stretch: stretch(space.distance, &centroid),
            centroid,
        };
        let points: Vec<Point> = centroids.map(point).collect();
        let stretched = |point: &Point| point.centroid.iter().map(|number| number * point.stretch).collect();
        let stretched: Vec<Vec<f32>> = points.iter().map(stretched).collect();
        let mean: Arc<[f32]> = simd::mean(space.dimension, stretched.iter().map(Vec::as_slice)).into();
        let encoder = Encoder::new(rotation, mean.clone());
        let entries: Vec<Entry> = stretched.iter().map(|point| encoder.encode(Source::default(), point)).collect();
        Self { distance: space.distance, points, mean, codes: Block::new(&entries) }
    }

    /// The measure by which [`Router::home`] chooses: lower is nearer.
    pub fn gap(distance: Distance, vector: &[f32], centroid: &[f32]) -> f32 {
        match distance {
            Distance::Cosine => -simd::dot(vector, centroid) * stretch(distance, centroid),
            _ => simd::squared_distance(vector, centroid),
        }
    }

    /// The slot in which a vector belongs, if there is any.
    pub fn home(&self, probe: &Probe) -> Option<usize> {
        self.home_except(probe, None)
    }

    pub fn home_except(&self, probe: &Probe, slot: Option<usize>) -> Option<usize> {
        let ranked = self.rank(probe, Form::Squared { slack: 0.0 }, 1, 1.5, slot);
        ranked.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, slot)| slot)
    }

    /// About `count` slots or somewhat more, the most promising for a search first.
    pub fn nearest(&self, probe: &Probe, form: Form, count: usize) -> Vec<usize> {
        let mut ranked = self.rank(probe, form, count, 0.5, None);
        ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        ranked.into_iter().map(|(_, slot)| slot).collect()
    }

    fn rank(
        &self,
        probe: &Probe,
        form: Form,
        count: usize,
        deviations: f32,
        except: Option<usize>,
    ) -> Vec<(f32, usize)> {
        let mut shortlist = Shortlist::new(count);
        let admit = |at: usize| (except != Some(self.points[at].slot)).then_some(at);
        self.codes.scan(probe, &self.mean, form, deviations, &mut shortlist, admit);
        let mut candidates = shortlist.finish();
        Candidate::keep_best(&mut candidates, count.saturating_mul(2).max(64));
        let measure = |point: &Point| match form {
            Form::Squared { .. } if self.distance != Distance::Cosine => {
                simd::squared_distance(probe.query, &point.centroid)
            }
            _ => -simd::dot(probe.query, &point.centroid) * point.stretch,
        };
        let points = candidates.iter().map(|candidate| &self.points[candidate.item]);
        points.map(|point| (measure(point), point.slot)).collect()
    }
}

/// Under cosine this makes a centroid's length one. A wide cluster has a short mean, which is near everything.
fn stretch(distance: Distance, centroid: &[f32]) -> f32 {
    if distance == Distance::Cosine { simd::dot(centroid, centroid).sqrt().max(1e-6).recip() } else { 1.0 }
}
