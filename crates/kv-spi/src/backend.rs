//! The traits that a backend implements.

use std::sync::Arc;

use async_trait::async_trait;

use crate::{Commit, KvError, Page, Read, Result, Slice, Write};

/// A named store. The set is closed so that a backend can create its tables, and fix its query texts, up front.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Store {
    /// Elements, their properties and their adjacency.
    Edges,
    /// Everything that finds an element.
    Index,
    /// Id counters.
    Ids,
    /// The format version, names and schema.
    System,
    /// The change log.
    TxLog,
    /// Messages between servers.
    SystemLog,
}

impl Store {
    pub const ALL: [Store; 6] = [Self::Edges, Self::Index, Self::Ids, Self::System, Self::TxLog, Self::SystemLog];

    pub fn name(self) -> &'static str {
        match self {
            Self::Edges => "edgestore",
            Self::Index => "graphindex",
            Self::Ids => "janusgraph_ids",
            Self::System => "system_properties",
            Self::TxLog => "txlog",
            Self::SystemLog => "systemlog",
        }
    }
}

/// Counts commits within one open backend. A snapshot at a version sees exactly the commits up to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u64);

/// What a transaction may do, known when it begins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Reads one snapshot, takes no locks and never conflicts.
    ReadOnly,
    /// Reads and writes, with the isolation that the backend is set to.
    ReadWrite,
    /// Reads and writes serializably and atomically even where the backend is set to a lock-free or batch-loading
    /// mode. For short bookkeeping: id blocks, names, the load fence.
    Serializable,
}

/// What layers above may rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features {
    /// Keys are split across shards by range, so writers should spread their first bytes evenly.
    pub sharded: bool,
    /// Reads cost a round trip, and other processes may write the same stores.
    pub remote: bool,
    /// [`Access::ReadWrite`] is serializable. False in the lock-free modes, where the last write wins.
    pub serializable: bool,
    /// The longest key and column together, in bytes.
    pub max_key_bytes: usize,
    pub max_value_bytes: usize,
}

impl Features {
    /// Refuses a write with an empty key, or past the size limits.
    pub fn check(&self, write: &Write) -> Result<()> {
        let store = write.address.store.name();
        let key_bytes = write.address.key.len() + write.address.column.len();
        let value_bytes = write.value.as_ref().map_or(0, |value| value.len());
        let fault = if write.address.key.is_empty() {
            format!("a key in {store} is empty")
        } else if key_bytes > self.max_key_bytes {
            format!("a key and column in {store} take {key_bytes} bytes; the limit is {}", self.max_key_bytes)
        } else if value_bytes > self.max_value_bytes {
            format!("a value in {store} takes {value_bytes} bytes; the limit is {}", self.max_value_bytes)
        } else {
            return Ok(());
        };
        Err(KvError::Invalid(fault))
    }
}

#[async_trait]
pub trait Backend: Send + Sync + 'static {
    fn features(&self) -> Features;

    /// Opens a session. This makes no round trip: the snapshot is fixed no later than the first read, and sees every
    /// commit that was acknowledged before this call.
    async fn begin(&self, access: Access) -> Result<Box<dyn Session>>;

    /// Writes outside any transaction. On success every write is durable; on failure any part may have been applied.
    /// Cells are distinct, and come sorted by store, key and column.
    async fn bulk_write(&self, writes: Vec<Write>) -> Result<()>;

    /// Asks to hear of every later write. Returns false if the backend cannot tell, as when other processes share it.
    fn observe(&self, _observer: Arc<dyn CommitObserver>) -> bool {
        false
    }

    /// Finishes the commits under way and releases the storage. Later calls fail with [`crate::KvError::Closed`].
    async fn close(&self) -> Result<()>;
}

/// One transaction as a backend sees it: reads of committed data, then at most one commit. Dropping it rolls back.
#[async_trait]
pub trait Session: Send + Sync {
    /// Reads one page. See [`Read`] for order, limits and continuation.
    async fn read(&mut self, read: &Read) -> Result<Page>;

    /// Checks the expectations and applies all writes or none. Success means that they are durable.
    async fn commit(self: Box<Self>, commit: Commit) -> Result<()>;

    /// The snapshot's version, on a backend whose [`Backend::observe`] returns true.
    fn version(&self) -> Option<Version> {
        None
    }

    /// Counts a slice as read although a cache answered it. Called only where [`Session::version`] is `Some`.
    fn declare_read(&mut self, _slice: &Slice) {}
}

/// Keeps a cache current. Calls come one at a time in version order, each before any snapshot can have its version.
pub trait CommitObserver: Send + Sync {
    fn committed(&self, version: Version, writes: &[Write]);

    /// A bulk write took this version. Its cells are not listed.
    fn bulk_written(&self, version: Version);
}
