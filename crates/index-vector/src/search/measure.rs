//! Measures documents against the query, from the cache or else from the store.

use yanus_kv_spi::Transaction;

use crate::Result;
use crate::cache::{Item, Key, Rounded};
use crate::codes::Source;
use crate::directory::Partition;
use crate::documents::Stored;
use crate::index::Index;

pub enum Target<'a> {
    /// All vectors of a document, exactly.
    Whole { document: u64, stamp: u64 },
    /// The same, past the cache.
    Uncached { document: u64 },
    /// One vector, rounded whether or not it was cached, so that the cache never changes an answer.
    Packed { source: Source, partition: &'a Partition },
}

impl Target<'_> {
    fn document(&self) -> u64 {
        match *self {
            Self::Whole { document, .. } | Self::Uncached { document } => document,
            Self::Packed { source, .. } => source.document,
        }
    }

    /// Its place in the cache, given the document's stamp.
    fn key(&self, read: Option<u64>) -> Option<Key> {
        match *self {
            Self::Whole { stamp, .. } => Some(Key::Vectors { stamp: read.unwrap_or(stamp) }),
            Self::Uncached { .. } => None,
            Self::Packed { source: Source { stamp, ordinal, .. }, partition } => {
                Some(Key::Rounded { stamp: read.unwrap_or(stamp), ordinal, centroid_hash: partition.centroid_hash })
            }
        }
    }

    fn item(&self, stored: &Stored, dimension: usize) -> Option<Item> {
        let Self::Packed { source, partition } = self else { return Some(Item::Vectors(stored.vectors.clone())) };
        let vector = stored.vectors.chunks(dimension).nth(source.ordinal.into())?;
        Some(Item::Rounded(Rounded::new(vector, &partition.centroid)))
    }
}

pub struct Measurer<'a> {
    index: &'a Index,
    query: &'a [f32],
    scratch: Vec<f32>,
    /// How far each measured vector is, and its document.
    pub gaps: Vec<(f32, u64)>,
}

impl<'a> Measurer<'a> {
    pub fn new(index: &'a Index, query: &'a [f32]) -> Self {
        Self { index, query, scratch: vec![0.0; query.len()], gaps: Vec::new() }
    }

    pub async fn measure(&mut self, transaction: &mut Transaction, targets: Vec<Target<'_>>) -> Result<()> {
        let (cache, dimension) = (&self.index.engine.cache, self.query.len());
        self.gaps.reserve(targets.len());
        let mut missing = Vec::new();
        for target in targets {
            match target.key(None).and_then(|key| cache.get(&key)) {
                Some(item) => self.add(&target, &item),
                None => missing.push(target),
            }
        }
        missing.sort_unstable_by_key(Target::document);
        for batch in missing.chunks(self.index.batch()) {
            let numbers: Vec<u64> = batch.iter().map(Target::document).collect();
            for stored in self.index.read_documents(transaction, &numbers).await? {
                let first = numbers.partition_point(|&number| number < stored.number);
                for target in batch[first..].iter().take_while(|target| target.document() == stored.number) {
                    let Some(item) = target.item(&stored, dimension) else { continue };
                    self.add(target, &item);
                    // In the lock-free modes what was read may be newer than the view.
                    if let Some(key) = target.key(Some(stored.stamp)) {
                        cache.insert(key, item);
                    }
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, target: &Target, item: &Item) {
        let vectors = match (item, target) {
            (Item::Vectors(vectors), _) => &vectors[..],
            (Item::Rounded(rounded), Target::Packed { partition, .. }) => {
                rounded.restore(&partition.centroid, &mut self.scratch);
                &self.scratch[..]
            }
            _ => return,
        };
        let gaps = vectors.chunks(self.query.len()).map(|vector| self.index.space.distance.gap(self.query, vector));
        self.gaps.extend(gaps.reduce(f32::min).map(|gap| (gap, target.document())));
    }
}
