//! Lists all vertices or all edges, a page at a time.

use std::sync::Arc;

use bytes::Bytes;
use yanus_graph_codec::layout::{EdgeRecord, ElementKind, decode_number};
use yanus_graph_codec::{EdgeNumber, EdgeRef, LabelId, VertexNumber, varint};
use yanus_kv_spi::{ByteRange, Keys, PageLimit, Read, Slice, Store, Tracking};

use super::Transaction;
use super::fetch::Source;
use super::sources::Edges;
use crate::Result;
use crate::cache::{VertexList, address};

const FIRST_PAGE: usize = 4096;
const LARGEST_PAGE: usize = 65_536;

/// A cursor over the label index. Vertices come in the order of their numbers, on every backend.
pub struct VertexScan {
    label: Option<LabelId>,
    /// The lowest number not yet listed, or `None` at the end.
    next: Option<u64>,
    page: usize,
    /// Everything listed so far, kept while the whole may still fit the cache.
    listed: Option<Vec<VertexNumber>>,
}

impl VertexScan {
    pub fn new(label: Option<LabelId>) -> Self {
        Self { label, next: Some(0), page: FIRST_PAGE, listed: Some(Vec::new()) }
    }
}

/// A cursor over every edge.
#[derive(Default)]
pub struct EdgeScan {
    read: Option<Read>,
}

impl Transaction {
    pub async fn next_vertices(&mut self, scan: &mut VertexScan) -> Result<Option<Arc<Vec<VertexNumber>>>> {
        let Some(next) = scan.next else { return Ok(None) };
        let address = address(scan.label.map(|label| label.0), 0);
        if next == 0
            && let Some(whole) = self.cached_label_list(address)
        {
            if self.writable {
                self.kv.declare_read(&self.label_slice(scan.label, 0));
            }
            scan.next = None;
            return Ok(Some(whole));
        }

        // Twice a bucket's share, since numbers do not fall into buckets quite evenly.
        let per_bucket = scan.page.min(2 * scan.page / self.layout().label_buckets() as usize);
        let slice = Slice { per_key_limit: Some(per_bucket), ..self.label_slice(scan.label, next) };
        let cells = self.read_slice(slice, Tracking::Tracked).await?;
        // Past the end of a bucket that was cut short, vertices may be missing.
        let mut complete_to = u64::MAX;
        for bucket in cells.chunk_by(|a, b| a.key == b.key).filter(|bucket| bucket.len() == per_bucket) {
            complete_to = complete_to.min(decode_number(&bucket[per_bucket - 1].column)?);
        }
        let mut page =
            cells.iter().map(|cell| decode_number(&cell.column).map(VertexNumber)).collect::<Result<Vec<_>, _>>()?;
        page.retain(|vertex| vertex.0 <= complete_to);
        page.sort();
        scan.next = complete_to.checked_add(1);
        scan.page = (scan.page * 4).min(LARGEST_PAGE);

        if let (Some(view), Some(mut listed)) = (self.view(), scan.listed.take()) {
            listed.extend_from_slice(&page);
            if scan.next.is_none() {
                listed.shrink_to_fit();
                view.cache.label_lists.offer(view, [(address, Arc::new(listed))]);
            } else if size_of_val(listed.as_slice()) <= view.cache.largest_slot() {
                scan.listed = Some(listed);
            }
        }
        Ok(Some(Arc::new(page)))
    }

    pub async fn next_edges(&mut self, scan: &mut EdgeScan) -> Result<Option<Vec<EdgeRef>>> {
        if scan.read.as_ref().is_some_and(|read| read.resume.is_none()) {
            return Ok(None);
        }
        if self.unread_state.is_some() {
            self.read_slice(Edges.slice(Keys::List(Vec::new())), Tracking::Tracked).await?;
        }
        let layout = self.layout();
        let read = scan.read.get_or_insert_with(|| {
            let rows = Keys::Range(ByteRange::prefix(layout.row_prefix(ElementKind::Edge)));
            Read { limit: PageLimit { rows: FIRST_PAGE, ..PageLimit::default() }, ..Read::new(vec![Edges.slice(rows)]) }
        });
        let page = self.kv.read(read).await?;
        read.resume = page.next;
        read.limit.rows = (read.limit.rows * 2).min(LARGEST_PAGE);

        let mut records = Vec::with_capacity(page.cells.len());
        for cell in &page.cells {
            let (_, number) = layout.decode_row_key(&cell.key)?;
            records.push(EdgeRecord::decode(&cell.value, EdgeNumber(number))?);
        }
        // Hashed keys shuffle the edges. This puts those of a small graph back in the order they were made.
        records.sort_by_key(|record| record.edge.number());
        let edges = records.iter().map(|record| record.edge).collect();
        if let Some(view) = self.view() {
            view.cache
                .edges
                .offer(view, records.into_iter().map(|record| (record.edge.number().0, Some(Arc::new(record)))));
        }
        Ok(Some(edges))
    }

    fn cached_label_list(&self, address: u64) -> Option<VertexList> {
        let view = self.view()?;
        view.cache.label_lists.read(view).lookup()(address).cloned()
    }

    fn label_slice(&self, label: Option<LabelId>, from: u64) -> Slice {
        let keys = (0..self.layout().label_buckets()).map(|bucket| {
            let mut key = Vec::new();
            self.layout().put_label_key(&mut key, label, bucket);
            Bytes::from(key)
        });
        let mut start = Vec::new();
        varint::put(&mut start, from);
        Slice::new(Store::Index, Keys::list(keys), ByteRange { start: start.into(), end: None })
    }
}
