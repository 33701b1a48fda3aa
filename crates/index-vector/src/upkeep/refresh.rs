//! Makes one partition anew from its vectors: as several if it is large, and as none if it is small.
//!
//! A vector that is now nearer to another partition moves there, as in SPFresh (Xu and others, 2023). Moves never make
//! a partition too large or too small, except those out of a dissolved one, so refreshing comes to an end.

use std::sync::Arc;

use foldhash::HashMap;

use super::Upkeep;
use super::edit::Edit;
use crate::codes::{Encoder, Entry, Probe, Source};
use crate::documents::Stored;
use crate::keys::Kind;
use crate::router::Router;
use crate::{Result, simd};

const SPLIT_ROUNDS: usize = 6;

type Member<'a> = (Source, &'a [f32]);

impl Upkeep<'_> {
    pub(super) async fn refresh(&mut self, slot: usize) -> Result<()> {
        let (index, dimension) = (self.index, self.index.space.dimension);
        let mut edit = Edit::begin(self).await?;
        edit.open(vec![slot]).await?;
        let sources: Vec<Source> = edit.draft(slot).entries.iter().map(Entry::source).collect();
        edit.free(slot);
        let numbers: Vec<u64> = sources.iter().map(|source| source.document).collect();
        let stored = index.read_documents(&mut edit.transaction, &numbers).await?;
        let stored: HashMap<u64, &Stored> = stored.iter().map(|stored| (stored.number, stored)).collect();

        let mut members = Vec::with_capacity(sources.len());
        for source in sources {
            let current = stored.get(&source.document).filter(|stored| stored.stamp == source.stamp);
            match current.and_then(|stored| stored.vectors.chunks(dimension).nth(source.ordinal.into())) {
                Some(vector) => members.push((source, vector)),
                // It was written since, and so is pending.
                None => {
                    edit.transaction.delete(index.keys.cell(Kind::Home, source.document, &[source.ordinal.into()]))?
                }
            }
        }
        let placed = if members.len() < self.fewest() && self.directory.partition_count > 1 {
            self.dissolve(slot, &members)
        } else {
            self.regroup(&mut edit, slot, &mut members)
        };

        edit.open(placed.iter().map(|(slot, _)| *slot).collect()).await?;
        let mut encoders = HashMap::default();
        for (slot, (source, vector)) in placed {
            let centroid = &edit.draft(slot).partition.centroid;
            let encoder = encoders.entry(slot).or_insert_with(|| Encoder::new(&index.rotation, centroid.clone()));
            edit.add(slot, encoder.encode(source, vector))?;
        }
        self.directory = edit.commit().await?;
        Ok(())
    }

    fn dissolve<'v>(&self, slot: usize, members: &[Member<'v>]) -> Vec<(usize, Member<'v>)> {
        let any_other = self.directory.partitions().map(|(other, _)| other).find(|&other| other != slot);
        let place = |&member: &Member<'v>| Some((self.nearest_other(slot, member.1).or(any_other)?, member));
        members.iter().filter_map(place).collect()
    }

    fn regroup<'v>(&self, edit: &mut Edit, slot: usize, members: &mut [Member<'v>]) -> Vec<(usize, Member<'v>)> {
        let (mut placed, mut arrivals) = (Vec::new(), HashMap::<usize, usize>::default());
        let groups = self.split(members);
        let peers = self.directory.partition_count + groups.len() - 1;
        for group in groups {
            let centroid: Arc<[f32]> = self.mean(group).into();
            let own = edit.create(centroid.clone(), peers);
            let mut spare = group.len().saturating_sub(self.fewest());
            for &member in &*group {
                let gap = |centroid: &[f32]| Router::gap(self.index.space.distance, member.1, centroid);
                let better = self.nearest_other(slot, member.1).filter(|other| {
                    let arrived = arrivals.get(other).unwrap_or(&0);
                    let other = self.directory.partition(*other).filter(|other| other.count + arrived < self.most());
                    spare > 0 && other.is_some_and(|other| gap(&other.centroid) < gap(&centroid))
                });
                if let Some(other) = better {
                    spare -= 1;
                    *arrivals.entry(other).or_default() += 1;
                }
                placed.push((better.unwrap_or(own), member));
            }
        }
        placed
    }

    fn nearest_other(&self, slot: usize, vector: &[f32]) -> Option<usize> {
        self.directory.router(self.index).home_except(&Probe::new(&self.index.rotation, vector), Some(slot))
    }

    fn mean(&self, members: &[Member]) -> Vec<f32> {
        simd::mean(self.index.space.dimension, members.iter().map(|member| member.1))
    }

    /// Halves the members by two-means until no group is too large. Each side gets at least a quarter.
    fn split<'m, 'v>(&self, members: &'m mut [Member<'v>]) -> Vec<&'m mut [Member<'v>]> {
        let count = members.len();
        if count <= self.most() {
            return vec![members];
        }
        let mut cut = count / 2;
        for _ in 0..SPLIT_ROUNDS {
            let (left, right) = (self.mean(&members[..cut]), self.mean(&members[cut..]));
            let lean = |vector| simd::squared_distance(vector, &left) - simd::squared_distance(vector, &right);
            let mut leaning: Vec<(f32, Member)> = members.iter().map(|&member| (lean(member.1), member)).collect();
            leaning.sort_by(|a, b| a.0.total_cmp(&b.0));
            cut = leaning.partition_point(|(lean, _)| *lean < 0.0).clamp(count / 4, count - count / 4);
            members.iter_mut().zip(leaning).for_each(|(member, (_, sorted))| *member = sorted);
        }
        let (left, right) = members.split_at_mut(cut);
        self.split(left).into_iter().chain(self.split(right)).collect()
    }
}
