//! Reads indexes and counts. Values and spans of values are given as [`yanus_graph_codec::index_key`]s in a row.
//!
//! Keys may be lossy and spans are taken whole, so what is found is a superset that the caller tests again.

use std::sync::Arc;

use bytes::Bytes;
use yanus_graph_codec::layout::{Book, ElementKind, Side, StampedLink, decode_number, is_live};
use yanus_graph_codec::{EdgeNumber, EdgeRef, LabelId, VertexNumber, index_key, varint};
use yanus_kv_spi::{ByteRange, Cell, Keys, Order, PageLimit, Read, Slice, Store, Tracking};

use super::Transaction;
use super::fetch::Source;
use super::sources::{Links, Lookups};
use crate::index::{LiveIndex, SEVERAL_VALUES};
use crate::ledger::{Tally, book_slice};
use crate::{GraphError, Result};

/// The first entries of a span.
pub struct Found<T> {
    /// Each with its position: the values of its entry, and for a vertex's edge then what breaks ties.
    pub hits: Vec<(Bytes, T)>,
    /// Where the read stopped, if there may be more.
    pub cut_at: Option<Bytes>,
}

/// Which of a vertex's edges to list, and in which order.
#[derive(Clone)]
pub struct EdgeOrder {
    pub label: LabelId,
    pub side: Side,
    /// By the keys of a vertex-centric index, or with `None` by age.
    pub index: Option<Arc<LiveIndex>>,
    pub order: Order,
}

impl Transaction {
    /// The indexes that writes keep current. Only those that are enabled are whole.
    pub fn live_indexes(&self) -> &[Arc<LiveIndex>] {
        &self.rules.indexes
    }

    /// Whether a query that no index serves is to be refused.
    pub fn forces_indexes(&self) -> bool {
        self.graph.options.force_index
    }

    /// How many elements each label has. This reads no elements.
    pub async fn counts(&mut self, kind: ElementKind) -> Result<Vec<(LabelId, u64)>> {
        Ok(self.tally(Tracking::Tracked).await?.of(kind))
    }

    pub(super) async fn tally(&mut self, tracking: Tracking) -> Result<Tally> {
        let (layout, mut tally) = (self.layout(), self.ledger.pending());
        let mut books = vec![(Book::Counts, None)];
        books.extend(self.rules.stored.expires.then_some((Book::ExpiringCounts, Some(self.now))));
        let slices =
            books.into_iter().map(|(book, due_by)| book_slice(layout, book, 0..layout.label_buckets(), due_by));
        for cell in self.read_slices(slices.collect(), tracking).await? {
            tally.add_stored(&cell.value, if cell.slice == 0 { 1 } else { -1 })?;
        }
        Ok(tally)
    }

    /// The numbers of the elements that have any of these values for all the index's keys, or `None` if one value has
    /// so many that [`Self::index_spans`] should be used.
    pub async fn index_lookup(&mut self, index: &LiveIndex, values: &[Vec<u8>]) -> Result<Option<Vec<u64>>> {
        let prefix = self.layout().index_prefix(index.id);
        let keys: Vec<Bytes> = values.iter().map(|values| [&prefix[..], values].concat().into()).collect();
        let mut all = Some(Vec::new());
        self.fetch(&Lookups, &keys, Tracking::Tracked, |_, slot| match (&mut all, &slot.numbers) {
            (Some(all), Some(numbers)) => all.extend_from_slice(numbers),
            _ => all = None,
        })
        .await?;
        Ok(all)
    }

    /// Whether some vertex has several values of one of the index's keys.
    pub async fn has_several_values(&mut self, index: &LiveIndex) -> Result<bool> {
        let found = self.index_spans(index, &[ByteRange::exactly(SEVERAL_VALUES)], Order::Ascending, 1).await?;
        Ok(!found.hits.is_empty() || found.cut_at.is_some())
    }

    /// The numbers of up to about `limit` elements whose values lie in the spans: span by span, and within each
    /// in the order of those values.
    pub async fn index_spans(
        &mut self,
        index: &LiveIndex,
        spans: &[ByteRange],
        order: Order,
        limit: usize,
    ) -> Result<Found<u64>> {
        let prefix = self.layout().index_prefix(index.id);
        let slice = |span: &ByteRange| Slice {
            order,
            ..Slice::new(Store::Index, Keys::Range(span.under(&prefix)), ByteRange::all())
        };
        let mut read = Read::new(spans.iter().map(slice).collect());
        let (mut found, mut passed) = (Found { hits: Vec::new(), cut_at: None }, 0);
        while passed < limit {
            read.limit = PageLimit { rows: (limit - passed).min(PageLimit::default().rows), ..read.limit };
            let page = self.read_page(&mut read).await?;
            passed += page.len();
            for cell in page {
                let position = cell.key.slice(prefix.len()..);
                if is_live(&cell.value, self.now) {
                    found.hits.push((position.clone(), decode_number(&cell.column)?));
                }
                found.cut_at = Some(position);
            }
            if read.resume.is_none() {
                found.cut_at = None;
                break;
            }
        }
        Ok(found)
    }

    /// For each vertex, its first `limit` edges within a span of positions. Each comes with the time it was made.
    pub async fn edges_in_order(
        &mut self,
        vertices: &[VertexNumber],
        by: &EdgeOrder,
        span: &ByteRange,
        limit: Option<usize>,
    ) -> Result<Vec<Found<(u64, EdgeRef)>>> {
        let (layout, links) = (self.layout(), Links { side: by.side, label: Some(by.label), page: 0 });
        let (store, keys, prefix) = match &by.index {
            None => (Store::Edges, links.keys(layout, vertices), links.slice(Keys::List(Vec::new())).columns.start),
            Some(index) => {
                let key = |&vertex| layout.centric_key(index.id, by.side, vertex).into();
                (Store::Index, vertices.iter().map(key).collect(), Bytes::new())
            }
        };
        let all = Slice::new(store, Keys::list(keys.iter().cloned()), span.under(&prefix));
        let cells = self.read_slice(Slice { order: by.order, per_key_limit: limit, ..all }, Tracking::Tracked).await?;
        let rows: foldhash::HashMap<&Bytes, &[Cell]> =
            cells.chunk_by(|a, b| a.key == b.key).map(|row| (&row[0].key, row)).collect();
        let found = |(&vertex, key)| {
            let row = rows.get(key).copied().unwrap_or_default();
            let position = |cell: &Cell| cell.column.slice(prefix.len()..);
            let live = row.iter().filter(|cell| is_live(&cell.value, self.now));
            let hits = live.map(|cell| Ok((position(cell), by.decode(vertex, cell)?))).collect::<Result<_>>()?;
            Ok(Found { hits, cut_at: row.last().filter(|_| Some(row.len()) == limit).map(position) })
        };
        vertices.iter().zip(&keys).map(found).collect()
    }
}

impl EdgeOrder {
    fn decode(&self, vertex: VertexNumber, cell: &Cell) -> Result<(u64, EdgeRef)> {
        if self.index.is_none() {
            let StampedLink { link, stamp } = StampedLink::decode(&cell.column, &cell.value)?;
            return Ok((stamp, link.edge(vertex, self.side)));
        }
        let mut rest = &*cell.column;
        for _ in self.index.iter().flat_map(|index| &index.keys) {
            index_key::skip(&mut rest)?;
        }
        let (stamp, number) = (varint::take(&mut rest)?, EdgeNumber(decode_number(rest)?));
        let mut ends = [vertex, VertexNumber(decode_number(&cell.value).map_err(GraphError::from)?)];
        ends.rotate_left(usize::from(self.side == Side::In));
        Ok((stamp, EdgeRef::new(number, self.label, ends[0], ends[1])))
    }
}
