//! The cells that writers keep: a document's vectors, and the mark that says that it is pending.
//!
//! A stamp is a hash of a document's contents. The rule that keeps an index right is this: either the partitions hold
//! exactly a document's current vectors, or it has a mark with its current stamp. A writer swaps the old mark for a new
//! one. Upkeep deletes only the mark of the contents that it has packed. So neither has to check what the other did,
//! and they never conflict.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use xxhash_rust::xxh3::xxh3_64_with_seed;
use yanus_kv_spi::{Tracking, Transaction, Write};

use crate::index::Index;
use crate::keys::{self, Kind};
use crate::{Document, IndexError, Result};

/// The stamp of a document that has no vectors.
pub const REMOVED: u64 = 0;
const MOST_VECTORS: usize = 4096;
/// The most vector data that one read should ask for.
const BATCH_BYTES: usize = 4 << 20;

/// A document as it is stored.
pub struct Stored {
    pub number: u64,
    pub stamp: u64,
    /// End to end.
    pub vectors: Arc<[f32]>,
}

impl Index {
    pub async fn put(&self, transaction: &mut Transaction, documents: &[Document<Vec<f32>>]) -> Result<()> {
        let encoded = documents.iter().map(|document| Ok((document.number, self.encode(document)?)));
        let changes: BTreeMap<u64, Option<Bytes>> = encoded.collect::<Result<_>>()?;
        let numbers: Vec<u64> = changes.keys().copied().collect();
        let old = self.keys.read(transaction, Kind::Vectors, numbers, Tracking::Guarded).await?;
        let old: BTreeMap<u64, u64> = old.iter().map(|(number, cell)| (*number, stamp(*number, &cell.value))).collect();
        for (number, value) in changes {
            let old = old.get(&number).copied().unwrap_or(REMOVED);
            if old == value.as_ref().map_or(REMOVED, |value| stamp(number, value)) {
                continue;
            }
            transaction.delete(self.keys.mark(number, old))?;
            for Write { address, value } in self.cells(number, value) {
                match value {
                    Some(value) => transaction.put(address, value)?,
                    None => transaction.delete(address)?,
                }
            }
        }
        Ok(())
    }

    pub fn cells(&self, number: u64, value: Option<Bytes>) -> [Write; 2] {
        let mark = self.keys.mark(number, value.as_ref().map_or(REMOVED, |value| stamp(number, value)));
        let vectors = self.keys.cell(Kind::Vectors, number, &[]);
        [Write { address: mark, value: Some(Bytes::new()) }, Write { address: vectors, value }]
    }

    pub fn encode(&self, document: &Document<Vec<f32>>) -> Result<Option<Bytes>> {
        let count = document.items.len();
        let most = MOST_VECTORS.min(self.engine.backend.features().max_value_bytes / (4 * self.space.dimension));
        if count > most {
            return Err(IndexError::Invalid(format!("an element has {count} vectors; the limit is {most}")));
        }
        let mut value = Vec::with_capacity(4 * self.space.dimension * count);
        for vector in &document.items {
            keys::put_floats(&mut value, &self.space.prepare(vector)?);
        }
        Ok((count > 0).then(|| value.into()))
    }

    /// Those of these documents that exist, in no order.
    pub async fn read_documents(&self, transaction: &mut Transaction, numbers: &[u64]) -> Result<Vec<Stored>> {
        let cells = self.keys.read(transaction, Kind::Vectors, numbers.to_vec(), Tracking::Untracked).await?;
        let decode = |number, value: &[u8]| {
            Ok(Stored { number, stamp: stamp(number, value), vectors: keys::floats(value, self.space.dimension)? })
        };
        cells.iter().map(|(number, cell)| decode(*number, &cell.value)).collect()
    }

    /// How many documents to read at once.
    pub fn batch(&self) -> usize {
        (BATCH_BYTES / (4 * self.space.dimension)).min(4096)
    }
}

fn stamp(number: u64, value: &[u8]) -> u64 {
    xxh3_64_with_seed(value, number).max(REMOVED + 1)
}
