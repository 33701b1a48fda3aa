//! A graph transaction, and the plumbing that its reads and writes share.

mod adjacency;
mod compare_and_set;
mod detach;
mod enforce;
mod fetch;
mod fields;
mod identity;
mod indexing;
mod journal;
mod lookup;
mod naming;
mod properties;
mod ranking;
mod removal;
mod scan;
mod search;
mod sources;
mod write;

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use yanus_graph_codec::layout::{Area, EdgeRecord, Layout, Place, VertexHead, is_live};
use yanus_graph_codec::{CodecError, EdgeNumber, VertexNumber};
use yanus_kv_spi::{self as kv, Access, Cell, CellAddress, KvError, Read, Slice, Store, Tracking, Traffic};

pub use adjacency::Adjacency;
pub use compare_and_set::{Element, Times};
pub use detach::Detail;
pub use naming::DEFAULT_VERTEX_LABEL;
pub use ranking::Searcher;
pub use scan::{EdgeScan, VertexScan};
pub use search::{EdgeOrder, Found};
pub use write::NewProperty;

pub use crate::cache::PropertyValues;
use crate::cache::{View, touched};
use crate::ledger::Ledger;
use crate::schema::Rules;
use crate::state::State;
use crate::{Graph, GraphError, Result};

/// One commit in about this many has the counts folded.
const COMMITS_PER_TIDYING: u32 = 256;

/// What a buffered write takes besides its own bytes.
const PENDING_CELL_BYTES: usize = 160;

/// Sees one snapshot and its own writes. Dropping it rolls back.
pub struct Transaction {
    graph: Graph,
    kv: kv::Transaction,
    writable: bool,
    rules: Arc<Rules>,
    /// The one time by which it judges what has expired. Zero in a graph where nothing can.
    now: u64,
    ledger: Ledger,
    /// Empty unless the change log is on.
    journal: Vec<journal::Note>,
    documents: fields::Documents,
    /// The vertices that it made, and those whose update time it has moved.
    made: HashSet<VertexNumber>,
    updated: HashSet<VertexNumber>,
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
    pub(crate) fn new(graph: Graph, kv: kv::Transaction, access: Access, rules: Arc<Rules>) -> Self {
        let remote = graph.features.remote;
        Self {
            now: if rules.stored.expires { graph.clock.now() } else { 0 },
            graph,
            kv,
            rules,
            ledger: Ledger::default(),
            journal: Vec::new(),
            documents: fields::Documents::new(),
            made: HashSet::default(),
            updated: HashSet::default(),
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

    /// Begins a reader for the load that holds the fence, and whose schema therefore cannot change.
    pub(crate) async fn behind_fence(graph: &Graph, rules: Arc<Rules>) -> Result<Self> {
        let kv = kv::Transaction::begin(&*graph.backend, Access::ReadOnly).await?;
        Ok(Self { unread_state: None, ..Self::new(graph.clone(), kv, Access::ReadOnly, rules) })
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

    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// What it has asked of the store so far.
    pub fn traffic(&self) -> Traffic {
        self.kv.traffic()
    }

    /// Makes every write durable at once, or none.
    pub async fn commit(mut self) -> Result<()> {
        if !self.journal.is_empty() {
            Box::pin(self.log_changes()).await?;
        }
        if !self.documents.is_empty() {
            Box::pin(self.put_documents()).await?;
        }
        if self.pending_bytes > 0 {
            let unique = [self.graph.clock.stamp().to_be_bytes(), fastrand::u64(..).to_be_bytes()].concat();
            let ledger = std::mem::take(&mut self.ledger);
            self.change(Change::Put, |layout, emit| {
                ledger.cells(layout, &unique, emit);
                Ok(())
            })?;
            // Elsewhere, the read of the state cell sees to it that no write is made under an old schema.
            if !(self.is_remote() && self.graph.features.serializable && self.unread_state.is_none()) {
                State::expect(&mut self.kv, self.rules.version);
            }
        }
        self.kv.commit().await?;
        if self.pending_bytes > 0 && fastrand::u32(..COMMITS_PER_TIDYING) == 0 {
            self.graph.janitor().iter().for_each(|janitor| janitor.tidy_soon());
        }
        Ok(())
    }

    /// Fails with a conflict if another server has changed the schema, unless a read has already made sure of it.
    /// Call it before trusting a refusal, which may rest on an old schema.
    pub async fn confirm_schema(&mut self) -> Result<()> {
        if self.unread_state.is_some() {
            Box::pin(self.read_slices(Vec::new(), Tracking::Tracked)).await?;
        }
        Ok(())
    }

    pub(crate) fn store(&mut self) -> &mut kv::Transaction {
        &mut self.kv
    }

    pub(crate) fn into_store(self) -> kv::Transaction {
        self.kv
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

    /// Reads one slice whole, expired cells too.
    async fn read_slice(&mut self, slice: Slice, tracking: Tracking) -> Result<Vec<Cell>> {
        self.read_slices(vec![slice], tracking).await
    }

    async fn read_live(&mut self, slice: Slice, tracking: Tracking) -> Result<Vec<Cell>> {
        let mut cells = self.read_slice(slice, tracking).await?;
        cells.retain(|cell| is_live(&cell.value, self.now));
        Ok(cells)
    }

    async fn read_slices(&mut self, mut slices: Vec<Slice>, tracking: Tracking) -> Result<Vec<Cell>> {
        let state_slice = slices.len();
        slices.extend(self.unread_state.clone());
        let mut cells = self.kv.read_all(Read { tracking, ..Read::new(slices) }).await?;
        if self.unread_state.is_some() {
            let state = cells.pop_if(|cell| cell.slice == state_slice);
            Box::pin(self.accept_state(State::decode(state.as_ref().map(|cell| &*cell.value))?)).await?;
        }
        Ok(cells)
    }

    /// Reads the next page of a read, and moves it on.
    async fn read_page(&mut self, read: &mut Read) -> Result<Vec<Cell>> {
        self.confirm_schema().await?;
        let page = self.kv.read(read).await?;
        read.resume = page.next;
        Ok(page.cells)
    }

    async fn accept_state(&mut self, state: State) -> Result<()> {
        if state.fence.is_some() {
            return Err(GraphError::Fenced);
        }
        if state.schema_version != self.rules.version {
            self.graph.adopt(Rules::load(&mut self.kv, &self.graph.names).await?).await;
            return Err(KvError::Conflict.into());
        }
        self.unread_state = None;
        Ok(())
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
        self.ledger.note(Place { value, ..place });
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
