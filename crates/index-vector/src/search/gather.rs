//! The approximate part of a search: scans the nearest partitions for the vectors that are worth measuring.
//!
//! It first looks for the nearest `reach` vectors whatever the filter says. If too few of them pass, it reaches
//! further and scans more, up to the whole index. So a filter that is rare, or far from the query, costs time and not
//! recall.

use foldhash::{HashSet, HashSetExt};

use super::Run;
use super::measure::Target;
use crate::codes::{Candidate, Form, Probe, Shortlist, Source};
use crate::view::View;
use crate::{Distance, Filter, Result};

/// For ten neighbours among `n` vectors, this times the root of `n` are scanned.
const BREADTH: f32 = 48.0;
/// How many standard deviations an estimate is taken to be off. Fewer would need far more scanning.
const DEVIATIONS: f32 = 1.0;
/// Where very many vectors are about equally near, at most this many are measured for each one wanted.
const MOST_MEASURED: f32 = 64.0;

/// A vector and its slot.
type Found = Candidate<(Source, usize)>;

impl Run<'_> {
    pub(super) async fn gather<'v>(&mut self, view: &'v View) -> Result<Vec<Target<'v>>> {
        let probe = Probe::new(&self.index.rotation, self.query);
        let total = view.directory.vector_count;
        let mut reach = match self.search.filter {
            Filter::Among(documents) => self.wanted.saturating_mul((total / documents.len()).max(1)),
            _ => self.wanted.saturating_mul(self.sieve.overask()),
        };
        let mut found = loop {
            let (mut found, bar) = self.scan(view, &probe, reach).await?;
            if matches!(self.search.filter, Filter::Ask) {
                self.sieve.ask(self.context, found.iter().map(|found| found.item.0.document).collect()).await?;
            }
            found.retain(|found| self.sieve.allows(found.item.0.document));
            let uppers = best_uppers(&mut found, self.wanted);
            let passed = uppers.partition_point(|&upper| upper <= bar);
            if passed == self.wanted || reach >= total {
                let bar = uppers.get(self.wanted - 1).copied().unwrap_or(f32::INFINITY);
                found.retain(|found| found.lower <= bar);
                break found;
            }
            reach = reach.saturating_mul((self.wanted.saturating_mul(2) / passed.max(1)).clamp(2, 16));
        };
        let most = MOST_MEASURED * self.search.effort.max(1.0) * self.wanted.max(10) as f32;
        keep_documents(&mut found, most as usize);
        let target = |found: Found| {
            let (source, slot) = found.item;
            Some(Target::Packed { source, partition: view.directory.partition(slot)? })
        };
        Ok(found.into_iter().filter_map(target).collect())
    }

    /// The vectors that may be among the nearest `reach`, and a distance within which that many are likely to lie.
    async fn scan(&mut self, view: &View, probe: &Probe<'_>, reach: usize) -> Result<(Vec<Found>, f32)> {
        let (index, directory) = (self.index, &*view.directory);
        let form = match index.space.distance {
            Distance::Cosine | Distance::Euclidean => Form::Squared { slack: 0.0 },
            // Codes estimate the straight-line distance, which ranks vectors nearly but not quite as this one does.
            Distance::Manhattan => Form::Squared { slack: (index.space.dimension as f32).sqrt().recip() },
            Distance::InnerProduct => Form::Product,
        };
        let total = directory.vector_count;
        let budget = BREADTH * self.search.effort * (total as f32 * reach.max(10) as f32 / 10.0).sqrt();
        let budget = (budget as usize).max(reach).min(total);
        let count = (budget * directory.partition_count).div_ceil(total);
        let mut slots = directory.router(index).nearest(probe, form, count);
        let mut taken = 0;
        slots.retain(|&slot| {
            let count = directory.partition(slot).map_or(0, |partition| partition.count);
            taken += count;
            count > 0 && taken - count < budget
        });

        let blocks = index.blocks(self.context.transaction(), directory, &slots).await?;
        let deviations = DEVIATIONS * self.search.effort.max(1.0).sqrt();
        let mut shortlist = Shortlist::new(reach);
        for (at, (block, &slot)) in blocks.iter().zip(&slots).enumerate() {
            let Some(partition) = directory.partition(slot) else { continue };
            let current = |place: usize| view.pending.is_empty() || !view.is_pending(block.sources()[place].document);
            let admit = |place| current(place).then_some((at as u32, place as u32));
            block.scan(probe, &partition.centroid, form, deviations, &mut shortlist, admit);
        }
        // Without `reach` candidates nothing is known of how far the nearest lie, unless everything was scanned.
        let bar = Some(shortlist.bar()).filter(|bar| bar.is_finite() || budget == total).unwrap_or(f32::NEG_INFINITY);
        let resolve = |Candidate { lower, upper, item: (at, place) }| Found {
            lower,
            upper,
            item: (blocks[at as usize].sources()[place as usize], slots[at as usize]),
        };
        Ok((shortlist.finish().into_iter().map(resolve).collect(), bar))
    }
}

/// Sorts by upper bound, and gives that of each of the first `count` documents.
fn best_uppers(found: &mut [Found], count: usize) -> Vec<f32> {
    found.sort_unstable_by(|a, b| a.upper.total_cmp(&b.upper));
    let mut seen = HashSet::with_capacity(count.min(found.len()));
    found.iter().filter(|found| seen.insert(found.item.0.document)).take(count).map(|found| found.upper).collect()
}

/// Keeps the vectors of the first `most` documents.
fn keep_documents(found: &mut Vec<Found>, most: usize) {
    if found.len() > most {
        let mut kept = HashSet::default();
        found.retain(|found| {
            let document = found.item.0.document;
            if kept.len() < most {
                kept.insert(document);
            }
            kept.contains(&document)
        });
    }
}
