//! A cosine index on an embedded store, with upkeep done only when asked for, so that runs repeat.

use std::sync::Arc;

use anyhow::Result;
use yanus_graph_codec::layout::Layout;
use yanus_index_vector::{Distance, Document, IndexProvider, VectorEngine, VectorIndex, VectorOptions, VectorSpace};
use yanus_kv_spi::{Access, Backend, Transaction};

use super::data::{DIMENSION, Vector};

pub struct Store {
    pub backend: Arc<dyn Backend>,
    pub index: VectorIndex,
}

impl Store {
    pub fn on(backend: Arc<dyn Backend>) -> Result<Self> {
        // hnswlib keeps everything in memory, so the cache may too.
        let options = VectorOptions { background: false, cache_bytes: 2 << 30, ..VectorOptions::default() };
        let engine = VectorEngine::new(backend.clone(), Layout { spread: false }, options)?;
        backend.observe(engine.observer());
        Ok(Self { index: engine.index(1, VectorSpace::new(DIMENSION, Distance::Cosine)?)?, backend })
    }

    /// Writes the vectors as a bulk load does, numbered from zero, and builds the index.
    pub async fn load<'a>(&self, vectors: impl IntoIterator<Item = &'a Vector>) -> Result<()> {
        let numbered: Vec<(u64, &Vector)> = (0..).zip(vectors).collect();
        for batch in numbered.chunks(4096) {
            let mut writes = Vec::new();
            for &(number, vector) in batch {
                writes.extend(self.index.cells(&Document::new(number, vector.to_vec()))?);
            }
            writes.sort_by(|a, b| a.address.cmp(&b.address));
            self.backend.bulk_write(writes).await?;
        }
        Ok(self.index.settle().await?)
    }

    pub async fn commit(&self, document: Document<Vec<f32>>) -> Result<()> {
        let mut transaction = Transaction::begin(&*self.backend, Access::ReadWrite).await?;
        self.index.put(&mut transaction, &[document]).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn snapshot(&self) -> Result<Transaction> {
        Ok(Transaction::begin(&*self.backend, Access::ReadOnly).await?)
    }
}

/// The processor time that all threads of this process have used, in seconds.
pub fn cpu_seconds() -> f64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
