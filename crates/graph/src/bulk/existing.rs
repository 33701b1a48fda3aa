//! What the graph holds already, read from behind the fence and past the cache.

use std::ops::Range;

use bytes::Bytes;
use foldhash::HashMap;
use yanus_graph_codec::layout::{
    EdgeRecord, ElementKind, VertexHead, column, decode_number, generated_id, generating_number, is_live,
};
use yanus_graph_codec::{EdgeNumber, Id, LabelId, VertexNumber};
use yanus_kv_spi::{Access, Backoff, ByteRange, Cell, Keys, Page, PageLimit, Read, Slice, Store, Transaction};

use super::intake::Census;
use crate::{Graph, Result};

const NUMBERS_PER_LOOKUP: usize = 4096;

pub struct Existing {
    graph: Graph,
    empty: bool,
    /// What has expired by then counts as absent.
    now: u64,
}

impl Existing {
    pub async fn open(graph: &Graph) -> Result<Self> {
        let mut read = Read { limit: PageLimit { rows: 1, ..PageLimit::default() }, ..whole(Store::Edges) };
        let empty = loop {
            let page = read_page(graph, &read).await?;
            if !page.cells.is_empty() || page.next.is_none() {
                break page.cells.is_empty();
            }
            read.resume = page.next;
        };
        Ok(Self { graph: graph.clone(), empty, now: graph.clock.now() })
    }

    pub fn is_empty(&self) -> bool {
        self.empty
    }

    /// The number of each element that has exactly one of these ids.
    pub async fn find(&self, kind: ElementKind, ids: &[Id]) -> Result<HashMap<Id, u64>> {
        let layout = self.graph.layout;
        let mut found = HashMap::default();
        let supplied: HashMap<Bytes, &Id> =
            ids.iter().map(|id| (key(|out| layout.put_id_key(out, kind, id)), id)).collect();
        for cell in self.cells(Store::Index, supplied.keys().cloned(), &[]).await? {
            found.insert(supplied[&cell.key].clone(), decode_number(&cell.value)?);
        }
        // A generated id has no cell in the index.
        let rows =
            ids.iter().filter_map(generating_number).map(|number| key(|out| layout.put_row_key(out, kind, number)));
        let column = if kind == ElementKind::Vertex { column::HEAD } else { column::EDGE_RECORD };
        for cell in self.cells(Store::Edges, rows.collect::<Vec<_>>(), column).await? {
            let (_, number) = layout.decode_row_key(&cell.key)?;
            let id = match kind {
                ElementKind::Vertex => VertexHead::decode(&cell.value, VertexNumber(number))?.id,
                ElementKind::Edge => EdgeRecord::decode(&cell.value, EdgeNumber(number))?.id,
            };
            if id == generated_id(number) {
                found.insert(id, number);
            }
        }
        Ok(found)
    }

    /// The label of each of these vertices.
    pub async fn labels(&self, vertices: impl Iterator<Item = u64>) -> Result<HashMap<u64, LabelId>> {
        let layout = self.graph.layout;
        let rows = vertices.map(|number| key(|out| layout.put_row_key(out, ElementKind::Vertex, number)));
        let label = |cell: &Cell| {
            let (_, number) = layout.decode_row_key(&cell.key)?;
            Ok((number, VertexHead::decode(&cell.value, VertexNumber(number))?.label))
        };
        self.cells(Store::Edges, rows, column::HEAD).await?.iter().map(label).collect()
    }

    /// Takes numbers for these elements, such that no id generated from one was supplied here or earlier.
    pub async fn reserve(&self, kind: ElementKind, census: &Census) -> Result<Range<u64>> {
        let counter = if kind == ElementKind::Vertex { &self.graph.vertex_numbers } else { &self.graph.edge_numbers };
        if census.without_id == 0 {
            return counter.take(census.count).await;
        }
        if let Some(number) = census.highest_generating {
            counter.skip_past(number).await?;
        }
        loop {
            let numbers = counter.take(census.count).await?;
            let Some(taken) = self.highest_taken(kind, &numbers).await? else { return Ok(numbers) };
            counter.skip_past(taken).await?;
        }
    }

    /// Looks a whole lookup past the range too, so that a long run of taken ids is crossed in few steps.
    async fn highest_taken(&self, kind: ElementKind, numbers: &Range<u64>) -> Result<Option<u64>> {
        if self.empty {
            return Ok(None);
        }
        for start in numbers.clone().step_by(NUMBERS_PER_LOOKUP) {
            let ids: Vec<Id> = (start..).take(NUMBERS_PER_LOOKUP).map(generated_id).collect();
            let taken: Vec<u64> = self.find(kind, &ids).await?.keys().filter_map(generating_number).collect();
            if taken.iter().any(|number| numbers.contains(number)) {
                return Ok(taken.into_iter().max());
            }
        }
        Ok(None)
    }

    async fn cells(
        &self,
        store: Store,
        keys: impl IntoIterator<Item = Bytes>,
        column: &'static [u8],
    ) -> Result<Vec<Cell>> {
        self.live_cells(vec![Slice::new(store, Keys::list(keys), ByteRange::exactly(column))]).await
    }

    pub async fn live_cells(&self, slices: Vec<Slice>) -> Result<Vec<Cell>> {
        let mut cells = Vec::new();
        if self.empty || slices.iter().all(Slice::is_empty) {
            return Ok(cells);
        }
        let mut read = Read::new(slices);
        loop {
            let page = read_page(&self.graph, &read).await?;
            cells.extend(page.cells.into_iter().filter(|cell| is_live(&cell.value, self.now)));
            let Some(next) = page.next else { return Ok(cells) };
            read.resume = Some(next);
        }
    }
}

pub fn whole(store: Store) -> Read {
    Read::new(vec![Slice::new(store, Keys::Range(ByteRange::all()), ByteRange::all())])
}

/// Each page has a snapshot of its own: nothing changes behind the fence, and a snapshot may not last a whole load.
pub async fn read_page(graph: &Graph, read: &Read) -> Result<Page> {
    let mut backoff = Backoff::new();
    loop {
        match Transaction::begin(&*graph.backend, Access::ReadOnly).await?.read(read).await {
            Err(error) if backoff.wait_after(&error).await => {}
            outcome => return Ok(outcome?),
        }
    }
}

fn key(put: impl FnOnce(&mut Vec<u8>)) -> Bytes {
    let mut out = Vec::new();
    put(&mut out);
    out.into()
}
