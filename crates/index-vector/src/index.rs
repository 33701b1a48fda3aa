//! The handle of one vector index.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;
use yanus_graph_codec::layout::Layout;
use yanus_kv_spi::{Transaction, Version, Write};

use crate::codes::Rotation;
use crate::directory::Directory;
use crate::engine::Shared;
use crate::journal::Journal;
use crate::keys::{Keys, Kind};
use crate::{Document, Hit, IndexProvider, Result, Search, SearchContext, VectorSpace, search};

#[derive(Clone)]
pub struct VectorIndex(pub(crate) Arc<Index>);

pub(crate) struct Index {
    pub engine: Arc<Shared>,
    pub keys: Keys,
    pub pending_keys: Vec<Bytes>,
    pub space: VectorSpace,
    pub rotation: Rotation,
    pub journal: Journal,
    /// The newest that was read from the store.
    pub latest_directory: Mutex<Arc<Directory>>,
    /// Held during upkeep, so that one process does not race itself.
    pub upkeep: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct IndexSize {
    pub partitions: usize,
    pub packed_vectors: usize,
    /// Written or removed, and not yet packed.
    pub pending_documents: usize,
}

impl Index {
    pub fn new(engine: Arc<Shared>, layout: Layout, id: u64, space: VectorSpace, version: Version) -> Self {
        let keys = Keys { layout, index: id };
        Self {
            engine,
            keys,
            pending_keys: (0..keys.buckets()).map(|bucket| keys.key(Kind::Pending, bucket)).collect(),
            space,
            rotation: Rotation::new(space.dimension),
            journal: Journal::new(version),
            latest_directory: Mutex::default(),
            upkeep: Arc::default(),
        }
    }
}

impl VectorIndex {
    pub fn space(&self) -> VectorSpace {
        self.0.space
    }

    /// The cells of a document whose number was never used, for a bulk load to write among its own.
    pub fn cells(&self, document: &Document<Vec<f32>>) -> Result<[Write; 2]> {
        Ok(self.0.cells(document.number, self.0.encode(document)?))
    }

    /// Holds this process's upkeep off until the result is dropped. During a load or a backfill that saves work:
    /// partitions are made faster and better from all documents at once. Settling and erasing wait for it too.
    pub async fn pause(&self) -> impl Send + Sync + use<> {
        self.0.upkeep.clone().lock_owned().await
    }

    /// Does now all the upkeep that is due, so that searches are at full speed. It computes on the calling task.
    pub async fn settle(&self) -> Result<()> {
        let _turn = self.0.upkeep.lock().await;
        self.0.settle().await
    }

    pub async fn size(&self, transaction: &mut Transaction) -> Result<IndexSize> {
        let view = self.0.view(transaction).await?;
        Ok(IndexSize {
            partitions: view.directory.partition_count,
            packed_vectors: view.directory.vector_count,
            pending_documents: view.pending.len(),
        })
    }
}

#[async_trait]
impl IndexProvider for VectorIndex {
    type Item = Vec<f32>;

    fn check(&self, vector: &Vec<f32>) -> Result<()> {
        self.0.space.check(vector)
    }

    async fn put(&self, transaction: &mut Transaction, documents: &[Document<Vec<f32>>]) -> Result<()> {
        self.0.put(transaction, documents).await
    }

    async fn search(&self, context: &mut dyn SearchContext, search: &Search<'_, Vec<f32>>) -> Result<Vec<Hit>> {
        search::run(&self.0, context, search).await
    }

    async fn erase(&self) -> Result<()> {
        let _turn = self.0.upkeep.lock().await;
        self.0.erase().await
    }
}
