//! Labels and keys, each known by a small integer.
//!
//! The list is one row, `id -> kind name`. It only grows, and a new name commits apart from the transaction that first
//! uses it, so whatever a process has learnt stays true and making a name causes no conflict.

use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use bytes::Bytes;
use dashmap::DashMap;
use foldhash::fast::RandomState;
use smol_str::SmolStr;
use yanus_graph_codec::{EdgeRef, varint};
use yanus_kv_spi::{Backend, ByteRange, CellAddress, Keys, Read, Slice, Store, Tracking, Transaction};

use crate::graph::bookkeep;
use crate::{GraphError, Result};

const ROW: Bytes = Bytes::from_static(b"names");
const MAX_NAME_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NameKind {
    VertexLabel = 0,
    EdgeLabel = 1,
    Key = 2,
}

impl NameKind {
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
    /// Every id from 1 to this one is in the maps.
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

    /// Learns the names in `txn`'s snapshot that are new to this process, and returns the highest id.
    pub(crate) async fn refresh(&self, txn: &mut Transaction, tracking: Tracking) -> Result<u32> {
        let mut highest = self.known.load(SeqCst);
        let unknown = ByteRange { start: column(highest + 1), end: None };
        let read = Read { tracking, ..Read::new(vec![Slice::new(Store::System, Keys::one(ROW), unknown)]) };
        for cell in txn.read_all(read).await? {
            highest += 1;
            let (kind, name) = cell
                .value
                .split_first()
                .filter(|&(&kind, _)| usize::from(kind) < self.ids.len() && cell.column == column(highest))
                .and_then(|(&kind, name)| Some((kind, std::str::from_utf8(name).ok()?)))
                .ok_or_else(|| GraphError::corrupt(format!("cannot decode name {highest}")))?;
            self.learn(kind.into(), name, highest);
        }
        Ok(highest)
    }

    /// The id of a name, which is made if it is new.
    pub(crate) async fn intern(&self, backend: &dyn Backend, kind: NameKind, name: &str) -> Result<u32> {
        if let Some(id) = self.id(kind, name) {
            return Ok(id);
        }
        kind.check(name)?;
        let _making = self.making.lock().await;
        bookkeep(backend, |mut txn| async move {
            let id = self.refresh(&mut txn, Tracking::Tracked).await? + 1;
            if let Some(made_meanwhile) = self.id(kind, name) {
                return Ok(made_meanwhile);
            }
            if id >= EdgeRef::NAME_LIMIT {
                return Err(GraphError::Invalid(format!("the graph already has {} labels and keys", id - 1)));
            }
            let value = [&[kind as u8], name.as_bytes()].concat();
            txn.put(CellAddress { store: Store::System, key: ROW, column: column(id) }, value.into())?;
            txn.commit().await?;
            self.learn(kind as usize, name, id);
            Ok(id)
        })
        .await
    }

    fn learn(&self, kind: usize, name: &str, id: u32) {
        self.names.insert(id, name.into());
        self.ids[kind].insert(name.into(), id);
        self.known.fetch_max(id, SeqCst);
    }
}

fn column(id: u32) -> Bytes {
    let mut out = Vec::new();
    varint::put(&mut out, id.into());
    out.into()
}
