//! Gathers cells into batches, and writes each while the next is gathered.

use std::sync::Arc;

use bytes::Bytes;
use yanus_graph_codec::layout::{Area, Place};
use yanus_kv_spi::{Backoff, CellAddress, KvError, Write};

use super::fence::Fence;
use super::stage::{Stage, Worker};
use super::{Load, LoadError, Result};
use crate::Graph;
use crate::transaction::store_of;

const BATCHES_IN_FLIGHT: usize = 2;
/// A remote batch should take a small part of a lease, and little should be lost when one is repeated.
const LARGEST_REMOTE_BATCH: usize = 8 << 20;

pub struct Writer {
    batch: Batch,
    batch_bytes: usize,
    stage: Stage<BatchWriter>,
}

impl Writer {
    pub fn start(load: &Arc<Load>, fence: &Fence) -> Result<Self> {
        let stage = Stage::start("write", BATCHES_IN_FLIGHT, BatchWriter { load: load.clone(), fence: fence.clone() })?;
        let largest = if load.graph.features.remote { LARGEST_REMOTE_BATCH } else { usize::MAX };
        Ok(Self { batch: Batch::default(), batch_bytes: load.share(8).min(largest), stage })
    }

    #[inline]
    pub fn push(&mut self, place: Place<'_>) -> Result<()> {
        let (Batch { bytes, cells }, parts) = (&mut self.batch, [place.key, place.column, place.value]);
        parts.iter().for_each(|part| bytes.extend_from_slice(part));
        cells.push((place.area, parts.map(|part| part.len() as u32)));
        if bytes.len() + cells.len() * size_of::<Write>() > self.batch_bytes { self.flush() } else { Ok(()) }
    }

    /// Ends a batch.
    pub fn flush(&mut self) -> Result<()> {
        if self.batch.cells.is_empty() { Ok(()) } else { self.stage.send(std::mem::take(&mut self.batch)) }
    }

    /// Returns once every cell is durable.
    pub fn finish(mut self) -> Result<()> {
        self.flush()?;
        self.stage.finish().map(drop)
    }
}

/// Packed, because a [`Write`] is several times the size of the usual cell.
#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    /// The lengths of each key, column and value.
    cells: Vec<(Area, [u32; 3])>,
}

struct BatchWriter {
    load: Arc<Load>,
    fence: Fence,
}

impl Worker for BatchWriter {
    type Batch = Batch;

    fn take(&mut self, Batch { bytes, cells }: Batch) -> Result<()> {
        let mut bytes = Bytes::from(bytes);
        let unpack = |(area, lengths): (Area, [u32; 3])| {
            let [key, column, value] = lengths.map(|length| bytes.split_to(length as usize));
            Write { address: CellAddress { store: store_of(area), key, column }, value: Some(value) }
        };
        let mut writes: Vec<Write> = cells.into_iter().map(unpack).collect();
        let (graph, fence) = (self.load.graph.clone(), self.fence.clone());
        if graph.layout.spread {
            // Edge records come in the order of their numbers, which the hash undoes.
            writes.sort_unstable_by(|a, b| a.address.cmp(&b.address));
        }
        let (cells, (reply, outcome)) = (writes.len(), std::sync::mpsc::channel());
        self.load.runtime.spawn(async move {
            let write = async {
                fence.keep().await?;
                Ok(write_all(&graph, writes).await?)
            };
            _ = reply.send(write.await);
        });
        outcome.recv().map_err(|_| LoadError::Stopped)?.inspect(|()| tracing::debug!(cells, "wrote a batch"))
    }
}

/// Writing the same cells again changes nothing, so on a remote backend even an unknown outcome is simply repeated.
pub async fn write_all(graph: &Graph, writes: Vec<Write>) -> Result<(), KvError> {
    if !graph.features.remote {
        return graph.backend.bulk_write(writes).await;
    }
    let mut backoff = Backoff::new();
    loop {
        match graph.backend.bulk_write(writes.clone()).await {
            Err(KvError::Undetermined(_)) if backoff.wait().await => {}
            Err(error) if backoff.wait_after(&error).await => {}
            outcome => return outcome,
        }
    }
}
