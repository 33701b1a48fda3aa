//! Reads the edges of vertices, a page at a time.

use yanus_graph_codec::layout::{Link, Side, VertexColumn, column};
use yanus_graph_codec::{EdgeNumber, EdgeRef, LabelId, VertexNumber};
use yanus_kv_spi::{ByteRange, Slice, Tracking};

use super::Transaction;
use super::fetch::Source;
use super::sources::Links;
use crate::cache::{LinkList, Slot};
use crate::{GraphError, Result};

/// Enough for most vertices, and little enough that a batch of supernodes fits in memory.
const FIRST_PAGE: usize = 1024;
const LARGEST_PAGE: usize = 65_536;

/// A cursor over one vertex's edges on one side, by label and then oldest first.
pub struct Adjacency {
    vertex: VertexNumber,
    source: Links,
    page: LinkList,
    /// The pages before this one, kept while the whole may still fit the cache.
    earlier: Option<Box<LinkList>>,
}

impl Adjacency {
    pub fn vertex(&self) -> VertexNumber {
        self.vertex
    }

    pub fn side(&self) -> Side {
        self.source.side
    }

    /// The current page.
    #[inline]
    pub fn links(&self) -> &[Link] {
        self.page.as_slice()
    }

    /// Whether [`Transaction::turn_page`] may find more.
    #[inline]
    pub fn has_more(&self) -> bool {
        self.page.unfinished.is_some()
    }
}

fn first_pages(side: Side, label: Option<LabelId>) -> Links {
    Links { side, label, page: FIRST_PAGE }
}

impl Transaction {
    /// For each vertex, one cursor for each of `selections` in turn. A selection with no label takes every edge.
    pub async fn adjacency(
        &mut self,
        vertices: &[VertexNumber],
        selections: &[(Side, Option<LabelId>)],
    ) -> Result<Vec<Adjacency>> {
        self.expect_several_selections(vertices, selections).await?;
        let mut cursors = Vec::with_capacity(vertices.len() * selections.len());
        for &vertex in vertices {
            cursors.extend(selections.iter().map(|&(side, label)| Adjacency {
                vertex,
                source: first_pages(side, label),
                page: LinkList::default(),
                earlier: None,
            }));
        }
        for (offset, &(side, label)) in selections.iter().enumerate() {
            self.fetch(&first_pages(side, label), vertices, Tracking::Tracked, |index, page| {
                cursors[index * selections.len() + offset].page = page.clone();
            })
            .await?;
        }
        Ok(cursors)
    }

    /// Moves a cursor to its next page, which is empty if there is none.
    pub async fn turn_page(&mut self, cursor: &mut Adjacency) -> Result<()> {
        let Some(last_column) = &cursor.page.unfinished else {
            cursor.page = LinkList::default();
            return Ok(());
        };
        let was_first = cursor.source.page == FIRST_PAGE;
        let source = Links { page: (cursor.source.page * 8).min(LARGEST_PAGE), ..cursor.source };
        let mut slice = source.request(self.layout(), &[cursor.vertex]);
        slice.columns = slice.columns.after(last_column);
        let cells = self.read_slice(slice, Tracking::Tracked).await?;
        let previous = std::mem::replace(&mut cursor.page, self.decode_slot(&source, &cursor.vertex, &cells)?.0);
        cursor.source = source;

        // Earlier pages do not say whether an edge in them will expire.
        let Some(view) = self.view().filter(|_| !self.rules.stored.expires) else { return Ok(()) };
        let Some(mut whole) = cursor.earlier.take().or_else(|| was_first.then(|| Box::new(previous))) else {
            return Ok(());
        };
        whole.extend(&cursor.page);
        if !cursor.has_more() {
            source.table(view.cache).offer(view, [(source.address(&cursor.vertex), *whole)]);
        } else if whole.heap_bytes() <= view.cache.largest_slot() {
            cursor.earlier = Some(whole);
        }
        Ok(())
    }

    /// How many edges each vertex has, over all of `selections`.
    pub async fn degrees(
        &mut self,
        vertices: &[VertexNumber],
        selections: &[(Side, Option<LabelId>)],
    ) -> Result<Vec<u64>> {
        self.expect_several_selections(vertices, selections).await?;
        let mut degrees = vec![0; vertices.len()];
        for &(side, label) in selections {
            let (source, mut long) = (first_pages(side, label), Vec::new());
            self.fetch(&source, vertices, Tracking::Tracked, |index, page| {
                degrees[index] += page.len as u64;
                if page.unfinished.is_some() {
                    long.push((vertices[index], index, page.clone()));
                }
            })
            .await?;
            long.sort_unstable_by_key(|&(vertex, ..)| vertex);
            for repeats in long.chunk_by(|a, b| a.0 == b.0) {
                let mut cursor = Adjacency { vertex: repeats[0].0, source, page: repeats[0].2.clone(), earlier: None };
                while cursor.has_more() {
                    self.turn_page(&mut cursor).await?;
                    repeats.iter().for_each(|&(_, index, _)| degrees[index] += cursor.page.len as u64);
                }
            }
        }
        Ok(degrees)
    }

    /// The edges of one label from one vertex to another. The cost does not depend on either's degree.
    pub async fn edges_between(
        &mut self,
        from: VertexNumber,
        label: LabelId,
        to: VertexNumber,
    ) -> Result<Vec<EdgeRef>> {
        let row = first_pages(Side::Out, None).request(self.layout(), &[from]);
        let slice = Slice::new(row.store, row.keys, ByteRange::prefix(column::pairs(to, label)));
        let cells = self.read_live(slice, Tracking::Tracked).await?;
        let edges = cells.iter().map(|cell| match VertexColumn::decode(&cell.column)? {
            VertexColumn::Pair { edge } => Ok(EdgeRef::new(EdgeNumber(edge), label, from, to)),
            _ => Err(GraphError::corrupt("cannot decode the column of a pair of vertices")),
        });
        edges.collect()
    }

    /// Says that these edges are about to be read in several calls, as [`Self::expect_reads`] does for properties.
    pub async fn expect_adjacency(
        &mut self,
        vertices: &[VertexNumber],
        selections: &[(Side, Option<LabelId>)],
    ) -> Result<()> {
        self.read_ahead(|layout| {
            selections.iter().map(|&(side, label)| first_pages(side, label).request(layout, vertices)).collect()
        })
        .await
    }

    async fn expect_several_selections(
        &mut self,
        vertices: &[VertexNumber],
        selections: &[(Side, Option<LabelId>)],
    ) -> Result<()> {
        if selections.len() > 1 && self.is_remote() {
            Box::pin(self.expect_adjacency(vertices, selections)).await?;
        }
        Ok(())
    }
}
