//! Labels and keys, each known by a small integer.
//!
//! The list is one row, `id -> kind name`. It only grows, and a new name commits apart from the transaction that first
//! uses it, so whatever a process has learnt stays true and making a name causes no conflict.
//!
//! A name may be made only to be asked about. Before anything is written under an id, the list says that it is in use:
//! by a flag on the name's own entry, or by a later entry that points to it.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use bytes::Bytes;
use dashmap::{DashMap, DashSet};
use foldhash::fast::RandomState;
use smol_str::SmolStr;
use yanus_graph_codec::{EdgeRef, varint};
use yanus_kv_spi::{Backend, ByteRange, CellAddress, Keys, Read, Slice, Store, Tracking, Transaction};

use crate::graph::bookkeep;
use crate::{GraphError, Result};

const ROW: Bytes = Bytes::from_static(b"names");
const MAX_NAME_BYTES: usize = 4096;
/// Added to an entry's kind.
const USED: u8 = 0x80;
/// In place of a kind. The id of an earlier entry follows.
const NOW_USED: u8 = 0x7F;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NameKind {
    VertexLabel = 0,
    EdgeLabel = 1,
    Key = 2,
}

impl NameKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::VertexLabel => "vertex label",
            Self::EdgeLabel => "edge label",
            Self::Key => "key",
        }
    }

    /// Refuses what TinkerPop refuses, in its words.
    pub fn check(self, name: &str) -> Result<()> {
        let what = if self == Self::Key { "Property key" } else { "Label" };
        let fault = if name.is_empty() {
            "empty".to_owned()
        } else if name.len() > MAX_NAME_BYTES {
            format!("longer than {MAX_NAME_BYTES} bytes")
        } else if name.starts_with('~') {
            format!("a hidden key: {name}")
        } else {
            return Ok(());
        };
        Err(GraphError::Invalid(format!("{what} can not be {fault}")))
    }
}

#[derive(Default)]
pub(crate) struct Names {
    /// One map for each [`NameKind`].
    ids: [DashMap<SmolStr, u32, RandomState>; 3],
    names: DashMap<u32, SmolStr, RandomState>,
    used: DashSet<u32, RandomState>,
    /// Every entry from 1 to this one has been learnt.
    known: AtomicU32,
    /// Keeps this process's writers from conflicting with each other over the next id.
    making: tokio::sync::Mutex<()>,
}

impl Names {
    pub(crate) fn id(&self, kind: NameKind, name: &str) -> Option<u32> {
        self.ids[kind as usize].get(name).map(|id| *id)
    }

    pub(crate) fn name(&self, id: u32) -> Option<SmolStr> {
        self.names.get(&id).map(|name| name.clone())
    }

    pub(crate) fn is_used(&self, id: u32) -> bool {
        self.used.contains(&id)
    }

    pub(crate) fn ids_of(&self, kind: NameKind) -> Vec<u32> {
        let mut ids: Vec<u32> = self.ids[kind as usize].iter().map(|entry| *entry.value()).collect();
        ids.sort_unstable();
        ids
    }

    /// Learns the entries in `txn`'s snapshot that are new to this process, and returns the highest id.
    pub(crate) async fn refresh(&self, txn: &mut Transaction, tracking: Tracking) -> Result<u32> {
        let mut highest = self.known.load(SeqCst);
        let unknown = ByteRange { start: encode(highest + 1).into(), end: None };
        let read = Read { tracking, ..Read::new(vec![Slice::new(Store::System, Keys::one(ROW), unknown)]) };
        for cell in txn.read_all(read).await? {
            highest += 1;
            let learnt = if cell.column == encode(highest) { self.learn(highest, &cell.value) } else { None };
            learnt.ok_or_else(|| GraphError::corrupt(format!("cannot decode name {highest}")))?;
        }
        Ok(highest)
    }

    /// The id of a name, which is made if it is new. `used` saves a new one the call of [`Self::mark_used`].
    pub(crate) async fn intern(&self, backend: &dyn Backend, kind: NameKind, name: &str, used: bool) -> Result<u32> {
        if let Some(id) = self.id(kind, name) {
            return Ok(id);
        }
        kind.check(name)?;
        let entry = [&[kind as u8 | if used { USED } else { 0 }], name.as_bytes()].concat();
        self.append(backend, entry.into(), || self.id(kind, name)).await
    }

    pub(crate) async fn mark_used(&self, backend: &dyn Backend, id: u32) -> Result<()> {
        if !self.is_used(id) {
            let entry = [vec![NOW_USED], encode(id)].concat();
            self.append(backend, entry.into(), || self.is_used(id).then_some(id)).await?;
        }
        Ok(())
    }

    /// Adds an entry, unless `present` finds that someone else did meanwhile.
    async fn append(
        &self,
        backend: &dyn Backend,
        entry: Bytes,
        present: impl Fn() -> Option<u32> + Sync,
    ) -> Result<u32> {
        let _making = self.making.lock().await;
        let (entry, present) = (&entry, &present);
        let attempt = |mut txn: Transaction| async move {
            let id = self.refresh(&mut txn, Tracking::Tracked).await? + 1;
            if let Some(id) = present() {
                return Ok(id);
            }
            if id >= EdgeRef::NAME_LIMIT {
                return Err(GraphError::Invalid(format!("the graph already has {} labels and keys", id - 1)));
            }
            txn.put(CellAddress { store: Store::System, key: ROW, column: encode(id).into() }, entry.clone())?;
            txn.commit().await?;
            self.learn(id, entry);
            Ok(id)
        };
        Box::pin(bookkeep(backend, attempt)).await
    }

    fn learn(&self, id: u32, entry: &[u8]) -> Option<()> {
        let (&kind, mut rest) = entry.split_first()?;
        if kind == NOW_USED {
            self.used.insert(varint::take(&mut rest).ok()?.try_into().ok()?);
        } else {
            let name = SmolStr::new(std::str::from_utf8(rest).ok()?);
            if kind & USED != 0 {
                self.used.insert(id);
            }
            self.names.insert(id, name.clone());
            self.ids.get(usize::from(kind & !USED))?.insert(name, id);
        }
        self.known.fetch_max(id, SeqCst);
        Some(())
    }
}

fn encode(id: u32) -> Vec<u8> {
    let mut out = Vec::new();
    varint::put(&mut out, id.into());
    out
}
