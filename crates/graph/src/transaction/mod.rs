//! A graph transaction, and the plumbing that its reads and writes share.

mod adjacency;
mod detach;
mod fetch;
mod lookup;
mod properties;
mod removal;
mod scan;
mod sources;
mod write;

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;
use yanus_graph_codec::layout::{Area, EdgeRecord, Layout, Place, VertexHead};
use yanus_graph_codec::{CodecError, EdgeNumber, VertexNumber};
use yanus_kv_spi::{self as kv, Access, Cell, CellAddress, KvError, Read, Slice, Store, Tracking};

pub use adjacency::Adjacency;
pub use detach::Detail;
pub use scan::{EdgeScan, VertexScan};
pub use write::NewProperty;

pub use crate::cache::PropertyValues;
use crate::cache::{View, touched};
use crate::state::State;
use crate::{Graph, GraphError, NameKind, Result};

/// What a buffered write takes besides its own bytes.
const PENDING_CELL_BYTES: usize = 160;

/// Sees one snapshot and its own writes. Dropping it rolls back.
pub struct Transaction {
    graph: Graph,
    kv: kv::Transaction,
    writable: bool,
    pending_bytes: usize,
    /// The copy of the state cell that the next read takes along.
    unread_state: Option<Slice>,
    /// Whether every name in the snapshot is known.
    names_current: bool,
    /// Fingerprints of the cache slots that this transaction's writes have made wrong for it.
    written: HashSet<u64>,
    /// What was dropped here. A traversal may still hold such an element, and ask for its id or label.
    dropped_vertices: Option<Arc<HashMap<VertexNumber, VertexHead>>>,
    dropped_edges: Option<Arc<HashMap<EdgeNumber, EdgeRecord>>>,
    /// For each kind of element, numbers that were taken ahead and how many to take next.
    spare_numbers: [(Range<u64>, u64); 2],
}

impl Transaction {
    pub(crate) fn new(graph: Graph, kv: kv::Transaction, access: Access) -> Self {
        let remote = graph.features.remote;
        Self {
            graph,
            kv,
            writable: access != Access::ReadOnly,
            pending_bytes: 0,
            unread_state: remote.then(State::any_copy),
            names_current: !remote,
            written: HashSet::default(),
            dropped_vertices: None,
            dropped_edges: None,
            spare_numbers: [(0..0, 1), (0..0, 1)],
        }
    }

    pub fn is_writable(&self) -> bool {
        self.writable
    }

    /// About how much memory the writes take that wait for the commit.
    pub fn pending_bytes(&self) -> usize {
        self.pending_bytes
    }

    /// Whether a read costs a round trip, so that reading ahead pays.
    pub fn is_remote(&self) -> bool {
        self.graph.features.remote
    }

    /// Makes every write durable at once, or none.
    pub async fn commit(self) -> Result<()> {
        if self.writable && !self.is_remote() && self.graph.fenced.load(std::sync::atomic::Ordering::SeqCst) {
            return Err(GraphError::Fenced);
        }
        Ok(self.kv.commit().await?)
    }

    /// The id of a label or key, or `None` if nothing can have it.
    ///
    /// A writing transaction makes the name. Its reads then cover the cells where that name would be, so it conflicts
    /// with a concurrent first use as with any other.
    pub async fn name_id(&mut self, kind: NameKind, name: &str) -> Result<Option<u32>> {
        if let Some(id) = self.graph.names.id(kind, name) {
            return Ok(Some(id));
        }
        if kind.check(name).is_err() {
            return Ok(None);
        }
        if self.writable {
            return self.intern(kind, name).await.map(Some);
        }
        if !self.names_current {
            self.refresh_names().await?;
        }
        Ok(self.graph.names.id(kind, name))
    }

    /// The label or key that stored data refers to.
    pub async fn name(&mut self, id: u32) -> Result<SmolStr> {
        if let Some(name) = self.graph.names.name(id) {
            return Ok(name);
        }
        self.refresh_names().await?;
        self.graph.names.name(id).ok_or_else(|| GraphError::corrupt(format!("no label or key has the number {id}")))
    }

    /// The id of a label or key that is about to be written.
    pub async fn intern(&mut self, kind: NameKind, name: &str) -> Result<u32> {
        self.check_writable()?;
        self.graph.names.intern(&*self.graph.backend, kind, name).await
    }

    async fn refresh_names(&mut self) -> Result<()> {
        self.graph.names.refresh(&mut self.kv, Tracking::Untracked).await?;
        self.names_current = true;
        Ok(())
    }

    fn check_writable(&self) -> Result<()> {
        if self.writable { Ok(()) } else { Err(GraphError::Invalid("the transaction is read-only".into())) }
    }

    fn layout(&self) -> Layout {
        self.graph.layout
    }

    fn view(&self) -> Option<View<'_>> {
        Some(View { cache: self.graph.cache.as_deref()?, snapshot: self.kv.version()?, written: &self.written })
    }

    /// Reads one slice whole.
    async fn read_slice(&mut self, slice: Slice, tracking: Tracking) -> Result<Vec<Cell>> {
        let state = self.unread_state.clone();
        let with_state = state.is_some();
        let slices = std::iter::once(slice).chain(state).collect();
        let mut cells = self.kv.read_all(Read { tracking, ..Read::new(slices) }).await?;
        if with_state {
            let state = cells.pop_if(|cell| cell.slice == 1);
            if State::decode(state.as_ref().map(|cell| &*cell.value))?.fence.is_some() {
                return Err(GraphError::Fenced);
            }
            self.unread_state = None;
        }
        Ok(cells)
    }

    /// Where reads cost a round trip, fetches in one what several coming reads will ask for.
    async fn read_ahead(&mut self, slices: impl FnOnce(Layout) -> Vec<Slice>) -> Result<()> {
        if self.is_remote() {
            let mut slices = slices(self.layout());
            slices.retain(|slice| !matches!(&slice.keys, kv::Keys::List(keys) if keys.is_empty()));
            if !slices.is_empty() {
                // First, so that a cut at the prefetch's size limit cannot leave it out.
                slices.splice(0..0, self.unread_state.clone());
                self.kv.prefetch(slices).await?;
            }
        }
        Ok(())
    }

    /// Puts or deletes the cells that `cells` emits. Only the first can be too large, so a failure changes nothing.
    fn change<F>(&mut self, change: Change, cells: F) -> Result<()>
    where
        F: FnOnce(Layout, &mut dyn FnMut(Place<'_>)) -> Result<(), CodecError>,
    {
        let mut outcome = Ok(());
        cells(self.layout(), &mut |place| {
            if outcome.is_ok() {
                outcome = self.change_cell(change, place);
            }
        })?;
        outcome
    }

    fn change_cell(&mut self, change: Change, place: Place<'_>) -> Result<()> {
        let store = store_of(place.area);
        if self.graph.cache.is_some() {
            let slots = touched(self.layout(), store, place.key, place.column)?;
            self.written.extend(slots.into_iter().map(|(part, address)| part.fingerprint(address)));
        }
        let value = if change == Change::Put { place.value } else { &[] };
        let mut bytes = Bytes::from([place.key, place.column, value].concat());
        self.pending_bytes += bytes.len() + PENDING_CELL_BYTES;
        let address =
            CellAddress { store, key: bytes.split_to(place.key.len()), column: bytes.split_to(place.column.len()) };
        match change {
            Change::Put => self.kv.put(address, bytes)?,
            Change::Delete => self.kv.delete(address)?,
        }
        Ok(())
    }

    /// The error for an element that other data refers to but that is not there.
    fn missing(&self, what: &str, number: u64) -> GraphError {
        if self.graph.features.serializable {
            GraphError::corrupt(format!("{what} number {number} is referred to but not stored"))
        } else {
            // Lock-free reads share no snapshot, so it was dropped between two of them.
            KvError::Conflict.into()
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Change {
    Put,
    Delete,
}

pub(crate) fn store_of(area: Area) -> Store {
    match area {
        Area::Elements => Store::Edges,
        Area::Index => Store::Index,
    }
}
