//! The list of an index's partitions.
//!
//! Each commit of upkeep raises the head's generation, and files the partitions that it changed under the new one. So
//! the cells after a known generation are exactly what has changed since, and one read brings a copy up to date.

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use xxhash_rust::xxh3::xxh3_64;

use crate::index::Index;
use crate::keys::{self, integers, take_integers};
use crate::router::Router;
use crate::{IndexError, Result};

/// Far more than an index has. It keeps a damaged cell from using up the memory.
const MOST_SLOTS: u64 = 1 << 26;

/// Stored as three varints. An index that upkeep has never changed has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Head {
    /// Drawn at random with the first generation. It tells an erased index from its successor.
    pub epoch: u64,
    pub generation: u64,
    pub erasing: bool,
}

impl Head {
    pub fn after(head: Option<Self>) -> Self {
        let first = || Self { epoch: fastrand::u64(..), generation: 1, erasing: false };
        head.map_or_else(first, |head| Self { generation: head.generation + 1, ..head })
    }

    pub fn encode(self) -> Bytes {
        keys::encode(&[self.epoch, self.generation, self.erasing.into()])
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        integers(bytes).map(|[epoch, generation, erasing]| Self { epoch, generation, erasing: erasing != 0 })
    }
}

/// Stored as the varints `count, block, churn, peers`, then the centroid. A free slot has an empty value.
#[derive(Clone)]
pub struct Partition {
    pub centroid: Arc<[f32]>,
    /// Hashes of the centroid and of the block, under which the cache keeps what derives from them.
    pub centroid_hash: u64,
    pub block_hash: u64,
    pub count: usize,
    /// How many vectors writers have added and removed since the centroid was set.
    pub churn: usize,
    /// How many partitions there were then.
    pub peers: usize,
}

impl Partition {
    pub fn new(centroid: Arc<[f32]>, peers: usize) -> Self {
        Self { centroid, centroid_hash: 0, block_hash: 0, count: 0, churn: 0, peers }
    }

    pub fn encode(&self) -> Bytes {
        let mut out =
            keys::encode(&[self.count as u64, self.block_hash, self.churn as u64, self.peers as u64]).to_vec();
        keys::put_floats(&mut out, &self.centroid);
        out.into()
    }

    fn decode(mut bytes: &[u8], dimension: usize) -> Result<Self> {
        let [count, block_hash, churn, peers] = take_integers(&mut bytes)?;
        if bytes.len() != 4 * dimension {
            return Err(IndexError::corrupt("a centroid"));
        }
        let [count, churn, peers] = [count, churn, peers].map(|number| number.min(u32::MAX.into()) as usize);
        let centroid = keys::floats(bytes, dimension)?;
        Ok(Self { centroid, centroid_hash: xxh3_64(bytes), block_hash, count, churn, peers })
    }
}

#[derive(Clone, Default)]
pub struct Slot {
    /// When it last changed, or zero if it has no cell.
    pub generation: u64,
    pub partition: Option<Partition>,
}

#[derive(Clone, Default)]
pub struct Directory {
    pub head: Option<Head>,
    pub slots: Vec<Slot>,
    pub partition_count: usize,
    pub vector_count: usize,
    /// Made when first needed, and shared by later generations until a centroid changes.
    router: Arc<OnceLock<Router>>,
}

impl Directory {
    pub fn generation(&self) -> u64 {
        self.head.map_or(0, |head| head.generation)
    }

    pub fn partition(&self, slot: usize) -> Option<&Partition> {
        self.slots.get(slot)?.partition.as_ref()
    }

    pub fn partitions(&self) -> impl Iterator<Item = (usize, &Partition)> {
        self.slots.iter().enumerate().filter_map(|(at, slot)| Some((at, slot.partition.as_ref()?)))
    }

    pub fn router(&self, index: &Index) -> &Router {
        let centroids = self.partitions().map(|(slot, partition)| (slot, partition.centroid.clone()));
        self.router.get_or_init(|| Router::new(index.space, &index.rotation, centroids))
    }

    /// The directory at a later head, given the columns and values that were written since, oldest first.
    pub fn advance(&self, head: Option<Head>, cells: &[(Bytes, Bytes)], dimension: usize) -> Result<Self> {
        if head.is_none_or(|head| head.erasing) {
            return Ok(Self { head, ..Self::default() });
        }
        let mut next = Self { head, ..self.clone() };
        for (column, value) in cells {
            let [generation, slot @ ..MOST_SLOTS] = integers(column)? else {
                return Err(IndexError::corrupt("a slot"));
            };
            next.slots.resize(next.slots.len().max(slot as usize + 1), Slot::default());
            let slot = &mut next.slots[slot as usize];
            let mut partition = (!value.is_empty()).then(|| Partition::decode(value, dimension)).transpose()?;
            match (&slot.partition, &mut partition) {
                (Some(old), Some(new)) if old.centroid_hash == new.centroid_hash => new.centroid = old.centroid.clone(),
                _ => next.router = Arc::default(),
            }
            *slot = Slot { generation, partition };
        }
        next.partition_count = next.partitions().count();
        next.vector_count = next.partitions().map(|(_, partition)| partition.count).sum();
        Ok(next)
    }
}
