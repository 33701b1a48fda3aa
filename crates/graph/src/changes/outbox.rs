//! Where a commit leaves its record, with no read that could make it conflict.
//!
//! ```text
//! key        column         value
//! unique     chunk number   a part of the record
//! "outbox"   stamp unique   a pointer: unique, size, chunks
//! id hash    empty          in the lock-free modes, a mark that changes when such an id is dropped
//! ```
//!
//! The stamp is above all that are in the outbox just before the commit. So if one commit saw another, it sorts after
//! it, or else that one has been sequenced already, whatever the clocks say. Commits that change the same element
//! always see each other or conflict.

use bytes::Bytes;
use yanus_graph_codec::{CodecError, varint};
use yanus_kv_spi::{self as kv, Access, ByteRange, CellAddress, Keys, Order, Read, Slice, Store, Tracking};

use super::{Event, encode};
use crate::{Graph, Result};

const OUTBOX: Bytes = Bytes::from_static(b"outbox");
const LARGEST_CHUNK: usize = 256 << 10;
const UNIQUE_BYTES: usize = 16;

/// Leads to a record.
pub(super) struct Pointer {
    pub(super) row: Bytes,
    pub(super) size: usize,
    pub(super) chunks: u32,
}

impl Pointer {
    fn encode(&self) -> Bytes {
        let mut out = self.row.to_vec();
        [self.size as u64, self.chunks.into()].into_iter().for_each(|part| varint::put(&mut out, part));
        out.into()
    }

    pub(super) fn decode(stored: &Bytes) -> Result<Self> {
        let mut rest = stored.get(UNIQUE_BYTES..).ok_or(CodecError::Corrupt("a pointer of the change log"))?;
        let (size, chunks) = (varint::take(&mut rest)? as usize, varint::take(&mut rest)? as u32);
        Ok(Self { row: stored.slice(..UNIQUE_BYTES), size, chunks })
    }

    pub(super) fn addresses(&self) -> impl Iterator<Item = CellAddress> {
        (0..self.chunks).map(|chunk| address(self.row.clone(), chunk.to_be_bytes().to_vec().into()))
    }
}

pub(super) fn address(key: Bytes, column: Bytes) -> CellAddress {
    CellAddress { store: Store::TxLog, key, column }
}

/// The pointers that wait, from a column on.
pub(super) fn waiting(start: Bytes) -> Slice {
    Slice::new(Store::TxLog, Keys::one(OUTBOX), ByteRange { start, end: None })
}

impl Graph {
    /// Makes an event part of `txn`. Call it after the last read of `txn`.
    pub(crate) async fn log(&self, txn: &mut kv::Transaction, event: &Event) -> Result<()> {
        let time = self.clock.stamp();
        let (record, chunk_bytes) =
            (Bytes::from(encode(time, event)?), self.features.max_value_bytes.min(LARGEST_CHUNK));
        // The random part comes first, to spread the rows over shards.
        let row = Bytes::from([fastrand::u64(..), time].map(u64::to_be_bytes).concat());
        let pointer = Pointer { row, size: record.len(), chunks: record.len().div_ceil(chunk_bytes) as u32 };
        for (address, chunk) in pointer.addresses().zip(record.chunks(chunk_bytes)) {
            txn.put(address, record.slice_ref(chunk))?;
        }
        let column = [&self.stamp_above_outbox(time).await?.to_be_bytes(), &*pointer.row].concat();
        let place = address(OUTBOX, column.into());
        if !self.features.serializable {
            // A compare-and-set is atomic even under batch loading, so no pointer is ever without its record.
            txn.expect(place.clone(), None);
        }
        Ok(txn.put(place, pointer.encode())?)
    }

    async fn stamp_above_outbox(&self, time: u64) -> Result<u64> {
        let last =
            Slice { order: Order::Descending, per_key_limit: Some(1), ..waiting(time.to_be_bytes().to_vec().into()) };
        // Apart from the writer's transaction, whose untracked reads may be stale in a lock-free mode.
        let mut fresh = kv::Transaction::begin(&*self.backend, Access::Serializable).await?;
        let cells = fresh.read_all(Read { tracking: Tracking::Untracked, ..Read::new(vec![last]) }).await?;
        let highest = cells.first().and_then(|cell| cell.column.first_chunk());
        Ok(highest.map_or(time, |&stamp| u64::from_be_bytes(stamp).saturating_add(1)))
    }
}
