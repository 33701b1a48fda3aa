//! One transaction of upkeep: changes to some partitions, committed under the next generation.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use xxhash_rust::xxh3::xxh3_64;
use yanus_kv_spi::{Access, KvError, Transaction};

use super::Upkeep;
use crate::Result;
use crate::codes::Entry;
use crate::directory::{Directory, Head, Partition};
use crate::index::Index;
use crate::keys::{self, Kind};

pub struct Edit<'a> {
    index: &'a Index,
    pub transaction: Transaction,
    directory: Arc<Directory>,
    /// `None` frees the slot.
    drafts: BTreeMap<usize, Option<Draft>>,
    next_free: usize,
}

pub struct Draft {
    pub partition: Partition,
    pub entries: Vec<Entry>,
}

impl<'a> Edit<'a> {
    pub async fn begin(upkeep: &Upkeep<'a>) -> Result<Self> {
        let Upkeep { index, ref directory } = *upkeep;
        let mut transaction = index.begin(Access::Serializable).await?;
        transaction.expect(index.keys.head(), directory.head.map(Head::encode));
        Ok(Self { index, transaction, directory: directory.clone(), drafts: BTreeMap::new(), next_free: 0 })
    }

    /// Reads these partitions, so that they can be changed.
    pub async fn open(&mut self, mut slots: Vec<usize>) -> Result<()> {
        slots.sort_unstable();
        slots.dedup();
        slots.retain(|slot| !self.drafts.contains_key(slot));
        let entries = self.index.entries(&mut self.transaction, &self.directory, &slots).await?;
        for (slot, entries) in slots.into_iter().zip(entries) {
            // A slot that the directory lacks was named by a later generation.
            let partition = self.directory.partition(slot).ok_or(KvError::Conflict)?.clone();
            self.drafts.insert(slot, Some(Draft { partition, entries }));
        }
        Ok(())
    }

    pub fn draft(&mut self, slot: usize) -> &mut Draft {
        self.drafts.get_mut(&slot).and_then(Option::as_mut).expect("a partition is opened before it is changed")
    }

    /// Makes an empty partition in a free slot.
    pub fn create(&mut self, centroid: Arc<[f32]>, peers: usize) -> usize {
        let freed = self.drafts.iter().find(|(_, draft)| draft.is_none()).map(|(&slot, _)| slot);
        let slot = freed.unwrap_or_else(|| {
            while self.directory.partition(self.next_free).is_some() || self.drafts.contains_key(&self.next_free) {
                self.next_free += 1;
            }
            self.next_free
        });
        self.drafts.insert(slot, Some(Draft { partition: Partition::new(centroid, peers), entries: Vec::new() }));
        slot
    }

    pub fn free(&mut self, slot: usize) {
        self.drafts.insert(slot, None);
    }

    /// Adds an entry, and notes where its vector now is.
    pub fn add(&mut self, slot: usize, entry: Entry) -> Result<()> {
        let source = entry.source();
        self.draft(slot).entries.push(entry);
        let home = self.index.keys.cell(Kind::Home, source.document, &[source.ordinal.into()]);
        Ok(self.transaction.put(home, keys::encode(&[slot as u64]))?)
    }

    pub async fn commit(mut self) -> Result<Arc<Directory>> {
        // Even deleting only marks has to move the head: another server may be about to pack those documents.
        if self.drafts.is_empty() {
            let any = self.directory.partitions().take(1).map(|(slot, _)| slot).collect();
            self.open(any).await?;
        }
        let Self { index, mut transaction, directory, drafts, .. } = self;
        let head = Head::after(directory.head);
        let mut cells = Vec::with_capacity(drafts.len());
        for (slot, draft) in drafts {
            let listing = |generation| index.keys.cell(Kind::Directory, 0, &[generation, slot as u64]);
            if let Some(old) = directory.slots.get(slot) {
                transaction.delete(listing(old.generation))?;
            }
            let block_cell = index.keys.cell(Kind::Block, slot as u64, &[]);
            let value = match draft {
                Some(Draft { partition, entries }) => {
                    let block = Entry::join(&entries);
                    let partition = Partition { count: entries.len(), block_hash: xxh3_64(&block), ..partition };
                    transaction.put(block_cell, block)?;
                    partition.encode()
                }
                None => transaction.delete(block_cell).map(|()| Bytes::new())?,
            };
            let listing = listing(head.generation);
            cells.push((listing.column.clone(), value.clone()));
            transaction.put(listing, value)?;
        }
        // An index without partitions needs no head: whoever packs has first to make one, which fails this commit.
        if cells.is_empty() {
            transaction.commit().await?;
            return Ok(directory);
        }
        transaction.put(index.keys.head(), head.encode())?;
        transaction.commit().await?;
        Ok(Arc::new(directory.advance(Some(head), &cells, index.space.dimension)?))
    }
}
