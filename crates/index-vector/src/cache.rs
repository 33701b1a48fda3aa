//! A bounded cache of decoded blocks and vectors, which all indexes of an engine share.
//!
//! Each item is kept under a hash of what it was made from. So it is never stale, whatever the snapshot and whoever
//! else writes the store: a transaction asks only for hashes that its own view names.

use std::sync::Arc;

use foldhash::fast::RandomState;
use quick_cache::Weighter;
use quick_cache::sync::DefaultLifecycle;
use xxhash_rust::xxh3::xxh3_64;
use yanus_kv_spi::{KvError, Tracking, Transaction};

use crate::codes::{Block, Entry};
use crate::directory::{Directory, Head};
use crate::index::Index;
use crate::keys::Kind;
use crate::{IndexError, Result, simd};

/// What the table and the allocator take for an item.
const OVERHEAD: usize = 112;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Block { hash: u64, index: u64 },
    Vectors { stamp: u64 },
    Rounded { stamp: u64, ordinal: u16, centroid_hash: u64 },
}

#[derive(Clone)]
pub enum Item {
    Block(Arc<Block>),
    Vectors(Arc<[f32]>),
    Rounded(Rounded),
}

pub type Cache = quick_cache::sync::Cache<Key, Item, BySize, RandomState>;

pub fn new(bytes: usize) -> Cache {
    let items = (bytes >> 10).clamp(1, 1 << 22);
    Cache::with(items, bytes as u64, BySize, RandomState::default(), DefaultLifecycle::default())
}

#[derive(Clone)]
pub struct BySize;

impl Weighter<Key, Item> for BySize {
    fn weight(&self, _: &Key, item: &Item) -> u64 {
        let bytes = match item {
            Item::Block(block) => block.bytes(),
            Item::Vectors(vectors) => size_of_val(&**vectors),
            Item::Rounded(rounded) => size_of_val(&*rounded.steps),
        };
        (OVERHEAD + bytes) as u64
    }
}

/// A vector's offset from its centroid, at sixteen bits for each number. That halves the memory, and moves a distance
/// by a few millionths of the offset's length.
#[derive(Clone)]
pub struct Rounded {
    step: f32,
    steps: Arc<[i16]>,
}

impl Rounded {
    pub fn new(vector: &[f32], centroid: &[f32]) -> Self {
        let offset = simd::difference(vector, centroid);
        let largest = offset.iter().fold(0.0, |largest, number| number.abs().max(largest));
        let step = (largest / f32::from(i16::MAX)).max(f32::MIN_POSITIVE);
        Self { step, steps: offset.iter().map(|number| (number / step + 0.5f32.copysign(*number)) as i16).collect() }
    }

    pub fn restore(&self, centroid: &[f32], out: &mut [f32]) {
        let (step, steps) = (self.step, &*self.steps);
        simd::vectorized(
            #[inline(always)]
            || {
                for (out, (centre, &steps)) in out.iter_mut().zip(centroid.iter().zip(steps)) {
                    *out = centre + step * f32::from(steps);
                }
            },
        );
    }
}

impl Index {
    /// The blocks of these slots, in the same order.
    pub async fn blocks(
        &self,
        transaction: &mut Transaction,
        directory: &Directory,
        slots: &[usize],
    ) -> Result<Vec<Arc<Block>>> {
        let cache = &self.engine.cache;
        let hash = |slot| directory.partition(slot).map_or(0, |partition| partition.block_hash);
        let key = |slot| Key::Block { hash: hash(slot), index: self.keys.index };
        let cached = |&slot: &usize| match cache.get(&key(slot)) {
            Some(Item::Block(block)) => Some(block),
            _ => None,
        };
        let mut blocks: Vec<Option<Arc<Block>>> = slots.iter().map(cached).collect();
        let missing: Vec<usize> = (0..slots.len()).filter(|&at| blocks[at].is_none()).collect();
        if !missing.is_empty() {
            let missing_slots: Vec<usize> = missing.iter().map(|&at| slots[at]).collect();
            for (at, entries) in missing.into_iter().zip(self.entries(transaction, directory, &missing_slots).await?) {
                let block = Arc::new(Block::new(&entries));
                cache.insert(key(slots[at]), Item::Block(block.clone()));
                blocks[at] = Some(block);
            }
        }
        Ok(blocks.into_iter().flatten().collect())
    }

    /// Reads the entries of these slots, in the same order. Fails with a conflict if the directory is out of date.
    pub async fn entries(
        &self,
        transaction: &mut Transaction,
        directory: &Directory,
        slots: &[usize],
    ) -> Result<Vec<Vec<Entry>>> {
        let numbers: Vec<u64> = slots.iter().map(|&slot| slot as u64).collect();
        let cells = self.keys.read(transaction, Kind::Block, numbers, Tracking::Untracked).await?;
        let cells: foldhash::HashMap<_, _> = cells.into_iter().collect();
        let decode = |&slot: &usize| {
            let block = cells.get(&(slot as u64)).map(|cell| cell.value.clone()).unwrap_or_default();
            let listed = directory.partition(slot).is_none_or(|partition| partition.block_hash == xxh3_64(&block));
            listed.then_some(block)
        };
        if let Some(blocks) = slots.iter().map(decode).collect::<Option<Vec<_>>>() {
            return blocks.iter().map(|block| Entry::split(block, &self.rotation)).collect();
        }
        let head = self.keys.read(transaction, Kind::Head, [0], Tracking::Untracked).await?.pop();
        match head.map(|(_, cell)| cell.value) == directory.head.map(Head::encode) {
            true => Err(IndexError::corrupt("a block")),
            false => Err(KvError::Conflict.into()),
        }
    }
}
