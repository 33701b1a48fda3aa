//! Moves pending documents into partitions.
//!
//! It encodes many documents in memory first, and commits them in the order of their partitions. So a block is written
//! once for all that it gains, and a backlog of a million costs each document no more than a backlog of a thousand.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use yanus_kv_spi::{CellAddress, Store, Tracking};

use super::Upkeep;
use super::edit::Edit;
use crate::Result;
use crate::codes::{Encoder, Entry, Probe, Source};
use crate::documents::REMOVED;
use crate::keys::{Kind, integers};

/// Memory for encoded documents that wait for their commit.
const PLAN_BYTES: usize = 192 << 20;
const PLAN_OVERHEAD: usize = 128;
/// One commit takes about this many vectors, or rewrites about this many bytes of blocks.
const COMMIT_VECTORS: usize = 4096;
const COMMIT_BYTES: usize = 4 << 20;

struct Planned {
    document: u64,
    stamp: u64,
    /// Each with its slot.
    entries: Vec<(usize, Entry)>,
}

impl Upkeep<'_> {
    pub(super) async fn pack(&mut self, mut documents: &[u64]) -> Result<()> {
        let block_bytes = self.size() * Entry::size(&self.index.rotation);
        let most_blocks = (COMMIT_BYTES / block_bytes).max(1);
        while !documents.is_empty() {
            let mut plan = self.plan(&mut documents).await?;
            plan.sort_by_key(|planned| planned.entries.first().map(|(slot, _)| *slot));
            let mut rest = &plan[..];
            while !rest.is_empty() {
                let (mut slots, mut vectors) = (HashSet::default(), 0);
                let fitting = rest.iter().take_while(|planned| {
                    let fits = slots.len() < most_blocks && vectors < COMMIT_VECTORS;
                    slots.extend(planned.entries.iter().map(|(slot, _)| *slot));
                    vectors += planned.entries.len().max(1);
                    fits
                });
                let done = self.commit(&rest[..fitting.count()], most_blocks).await?;
                rest = &rest[done..];
            }
        }
        Ok(())
    }

    /// Encodes documents from the front of the list, until the memory for it is used.
    async fn plan(&self, documents: &mut &[u64]) -> Result<Vec<Planned>> {
        let Self { index, directory } = self;
        let mut encoders = HashMap::default();
        let (mut plan, mut bytes) = (Vec::new(), 0);
        while !documents.is_empty() && bytes < PLAN_BYTES {
            let batch;
            (batch, *documents) = documents.split_at(index.batch().min(documents.len()));
            let mut removed: BTreeSet<u64> = batch.iter().copied().collect();
            for stored in index.latest_documents(batch).await? {
                let (document, stamp) = (stored.number, stored.stamp);
                removed.remove(&document);
                let encode = |(vector, ordinal)| {
                    let slot = directory.router(index).home(&Probe::new(&index.rotation, vector))?;
                    let centroid = &directory.partition(slot)?.centroid;
                    let encoder =
                        encoders.entry(slot).or_insert_with(|| Encoder::new(&index.rotation, centroid.clone()));
                    Some((slot, encoder.encode(Source { document, stamp, ordinal }, vector)))
                };
                // While there are no partitions, a document that was written again stays pending.
                let entries: Option<Vec<_>> =
                    stored.vectors.chunks(index.space.dimension).zip(0..).map(encode).collect();
                if let Some(entries) = entries {
                    bytes += entries.len() * (Entry::size(&index.rotation) + PLAN_OVERHEAD);
                    plan.push(Planned { document, stamp, entries });
                }
            }
            plan.extend(removed.into_iter().map(|document| Planned { document, stamp: REMOVED, entries: Vec::new() }));
        }
        Ok(plan)
    }

    /// Commits as many of the documents as keep the transaction short, and says how many.
    async fn commit(&mut self, plan: &[Planned], most_blocks: usize) -> Result<usize> {
        let keys = self.index.keys;
        let mut edit = Edit::begin(self).await?;
        let numbers: Vec<u64> = plan.iter().map(|planned| planned.document).collect();
        let mut homes: HashMap<u64, Vec<_>> = HashMap::default();
        for (document, cell) in keys.read(&mut edit.transaction, Kind::Home, numbers, Tracking::Untracked).await? {
            homes.entry(document).or_default().push(cell);
        }

        let (mut left, mut gone) = (BTreeSet::new(), HashSet::default());
        for planned in plan {
            for cell in homes.remove(&planned.document).into_iter().flatten() {
                let [slot] = integers(&cell.value)?;
                left.insert(slot as usize);
                edit.transaction.delete(CellAddress { store: Store::Index, key: cell.key, column: cell.column })?;
            }
            edit.transaction.delete(keys.mark(planned.document, planned.stamp))?;
            gone.insert(planned.document);
            if left.len() >= 4 * most_blocks {
                break;
            }
        }
        let plan = &plan[..gone.len()];
        let added = || plan.iter().flat_map(|planned| &planned.entries);
        edit.open(added().map(|(slot, _)| *slot).chain(left.iter().copied()).collect()).await?;
        for slot in left {
            let draft = edit.draft(slot);
            let before = draft.entries.len();
            draft.entries.retain(|entry| !gone.contains(&entry.source().document));
            draft.partition.churn += before - draft.entries.len();
        }

        // A flood of like vectors overflows into twins of its partition, so that no block grows without bound.
        let mut twins = HashMap::default();
        for (slot, entry) in added() {
            let target = twins.entry(*slot).or_insert(*slot);
            let draft = edit.draft(*target);
            if draft.entries.len() >= 8 * self.size() {
                let (centroid, peers) = (draft.partition.centroid.clone(), draft.partition.peers);
                *target = edit.create(centroid, peers);
            }
            // A partition that was empty has just been trained on these vectors.
            let is_old = self.directory.partition(*target).is_some_and(|partition| partition.count > 0);
            edit.draft(*target).partition.churn += usize::from(is_old);
            edit.add(*target, entry.clone())?;
        }
        self.directory = edit.commit().await?;
        Ok(plan.len())
    }
}
