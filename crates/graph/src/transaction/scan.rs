//! Lists all vertices or all edges, a page at a time.

use std::sync::Arc;

use bytes::Bytes;
use yanus_graph_codec::layout::{EdgeRecord, ElementKind, decode_number, expiry_of, is_live};
use yanus_graph_codec::{EdgeNumber, EdgeRef, LabelId, VertexNumber, varint};
use yanus_kv_spi::{ByteRange, Continuation, Keys, PageLimit, Read, Slice, Store, Tracking};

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
        if cells.iter().any(|cell| expiry_of(&cell.value).is_some()) {
            scan.listed = None;
        }
        let mut page = cells
            .iter()
            .filter(|cell| is_live(&cell.value, self.now))
            .map(|cell| decode_number(&cell.column).map(VertexNumber))
            .collect::<Result<Vec<_>, _>>()?;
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
        let layout = self.layout();
        let read = scan.read.get_or_insert_with(|| edge_rows(layout, FIRST_PAGE));
        let cells = self.read_page(read).await?;
        read.limit.rows = (read.limit.rows * 2).min(LARGEST_PAGE);

        let mut records = Vec::with_capacity(cells.len());
        for cell in cells.iter().filter(|cell| is_live(&cell.value, self.now)) {
            let (_, number) = layout.decode_row_key(&cell.key)?;
            records.push(EdgeRecord::decode(&cell.value, EdgeNumber(number))?);
        }
        // Hashed keys shuffle the edges. This puts those of a small graph back in the order they were made.
        records.sort_by_key(|record| record.edge.number());
        let edges = records.iter().map(|record| record.edge).collect();
        if let Some(view) = self.view() {
            view.cache.edges.offer(
                view,
                records
                    .into_iter()
                    .filter(|record| record.expires.is_none())
                    .map(|record| (record.edge.number().0, Some(Arc::new(record)))),
            );
        }
        Ok(Some(edges))
    }

    /// The numbers of about `count` elements after a position that an earlier call gave, and the next position.
    /// `label` narrows only a list of vertices.
    pub(crate) async fn list_after(
        &mut self,
        kind: ElementKind,
        label: Option<LabelId>,
        mut position: &[u8],
        count: usize,
    ) -> Result<Option<(Vec<u64>, Vec<u8>)>> {
        if kind == ElementKind::Vertex {
            let from = if position.is_empty() { 1 } else { varint::take(&mut position)? };
            let page = count.max(self.layout().label_buckets() as usize);
            let mut scan = VertexScan { label, next: Some(from), page, listed: None };
            while let Some(page) = self.next_vertices(&mut scan).await? {
                let numbers: Vec<u64> = page.iter().take(count).map(|vertex| vertex.0).collect();
                if let Some(last) = numbers.last() {
                    let mut next = Vec::new();
                    varint::put(&mut next, last + 1);
                    return Ok(Some((numbers, next)));
                }
            }
            return Ok(None);
        }
        let mut read = edge_rows(self.layout(), count);
        let column = Bytes::from_static(yanus_graph_codec::layout::column::EDGE_RECORD);
        read.resume = (!position.is_empty()).then(|| Continuation {
            slice: 0,
            key: Bytes::copy_from_slice(position),
            column,
            taken: 0,
        });
        loop {
            let cells = self.read_page(&mut read).await?;
            if let Some(last) = cells.last() {
                let numbers =
                    cells.iter().map(|cell| Ok(self.layout().decode_row_key(&cell.key)?.1)).collect::<Result<_>>()?;
                return Ok(Some((numbers, last.key.to_vec())));
            }
            if read.resume.is_none() {
                return Ok(None);
            }
        }
    }

    /// How many vertices a label has, if the cache can tell.
    pub fn cached_count(&self, label: Option<LabelId>) -> Option<u64> {
        let list = self.cached_label_list(address(label.map(|label| label.0), 0)).filter(|_| !self.writable)?;
        Some(list.len() as u64)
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

fn edge_rows(layout: yanus_graph_codec::layout::Layout, rows: usize) -> Read {
    let keys = Keys::Range(ByteRange::prefix(layout.row_prefix(ElementKind::Edge)));
    Read { limit: PageLimit { rows, ..PageLimit::default() }, ..Read::new(vec![Edges.slice(keys)]) }
}
