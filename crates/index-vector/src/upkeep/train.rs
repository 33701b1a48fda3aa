//! Places many new centroids at once, for a backlog that is larger than the index.
//!
//! This is k-means over a stream of samples, so it needs memory for the centroids only. They are committed as empty
//! partitions before anything is packed, which lets an interrupted build go on where it stopped.

use std::sync::Arc;

use super::Upkeep;
use super::edit::Edit;
use crate::codes::Probe;
use crate::router::Router;
use crate::{Result, simd};

const ROUNDS: usize = 8;
/// In each round, for each centroid.
const SAMPLES: usize = 32;
/// How much of its weight a centroid keeps from one round to the next.
const MEMORY: f32 = 0.5;

struct Cluster {
    centroid: Vec<f32>,
    weight: f32,
    /// The latest vector that it took.
    member: Vec<f32>,
}

impl Upkeep<'_> {
    pub(super) async fn train(&mut self, documents: &[u64]) -> Result<()> {
        let existing = self.directory.partition_count;
        let needed = (self.directory.vector_count + documents.len()).div_ceil(self.size());
        if needed <= 2 * existing {
            return Ok(());
        }
        let centroids = self.cluster(documents, needed - existing).await?;
        for batch in centroids.chunks(self.index.batch()) {
            let mut edit = Edit::begin(self).await?;
            if self.directory.head.is_none() {
                self.expect_not_erased(&mut edit).await?;
            }
            for centroid in batch {
                edit.create(centroid.clone(), needed);
            }
            self.directory = edit.commit().await?;
        }
        Ok(())
    }

    async fn cluster(&self, documents: &[u64], count: usize) -> Result<Vec<Arc<[f32]>>> {
        let (index, dimension) = (self.index, self.index.space.dimension);
        let mut random = fastrand::Rng::with_seed(documents.len() as u64);
        let mut shuffled = documents.to_vec();
        random.shuffle(&mut shuffled);
        let mut stream = shuffled.iter().copied().cycle();
        let mut sample = |size: usize| {
            let mut sample: Vec<u64> = stream.by_ref().take(size.min(documents.len())).collect();
            sample.sort_unstable();
            sample
        };
        let mut pick =
            |vectors: &[f32]| vectors[random.usize(..vectors.len() / dimension) * dimension..][..dimension].to_vec();

        let mut clusters = Vec::with_capacity(count);
        for batch in sample(count).chunks(index.batch()) {
            for stored in index.latest_documents(batch).await? {
                let member = pick(&stored.vectors);
                clusters.push(Cluster { centroid: member.clone(), weight: 0.0, member });
            }
        }
        for round in 0..ROUNDS {
            let centroids = clusters.iter().map(|cluster| cluster.centroid[..].into()).enumerate();
            let router = Router::new(index.space, &index.rotation, centroids);
            clusters.iter_mut().for_each(|cluster| cluster.weight *= MEMORY);
            for batch in sample(count * SAMPLES).chunks(index.batch()) {
                for stored in index.latest_documents(batch).await? {
                    let vector = pick(&stored.vectors);
                    if let Some(nearest) = router.home(&Probe::new(&index.rotation, &vector)) {
                        clusters[nearest].take(vector);
                    }
                }
            }
            if round + 2 < ROUNDS {
                even_out(&mut clusters);
            }
        }
        Ok(clusters.into_iter().map(|cluster| cluster.centroid.into()).collect())
    }
}

impl Cluster {
    fn take(&mut self, vector: Vec<f32>) {
        self.weight += 1.0;
        let offset = simd::difference(&vector, &self.centroid);
        simd::add_scaled(&mut self.centroid, self.weight.recip(), &offset);
        self.member = vector;
    }
}

/// Gives up the lightest clusters to halve the heaviest.
fn even_out(clusters: &mut [Cluster]) {
    clusters.sort_by(|a, b| a.weight.total_cmp(&b.weight));
    let (light, heavy) = clusters.split_at_mut(clusters.len() / 2);
    for (light, heavy) in light.iter_mut().zip(heavy.iter_mut().rev()) {
        if heavy.weight <= 3.0 * light.weight {
            break;
        }
        let offset = simd::difference(&heavy.member, &heavy.centroid);
        light.centroid.clone_from(&heavy.centroid);
        light.member.clone_from(&heavy.member);
        simd::add_scaled(&mut light.centroid, 0.02, &offset);
        simd::add_scaled(&mut heavy.centroid, -0.02, &offset);
        heavy.weight /= 4.0;
        light.weight = heavy.weight;
    }
}
