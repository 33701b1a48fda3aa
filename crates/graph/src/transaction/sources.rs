//! The kinds of data that are fetched in batches: where each is stored and cached, and how it is decoded.

use std::sync::Arc;

use bytes::Bytes;
use yanus_graph_codec::layout::{
    EdgeRecord, ElementKind, Layout, Side, StampedLink, StoredProperty, VertexColumn, VertexHead, column, decode_number,
};
use yanus_graph_codec::{EdgeNumber, Id, KeyId, LabelId, VertexNumber};
use yanus_kv_spi::{ByteRange, Cell, Keys, Slice, Store};

use super::fetch::Source;
use crate::cache::{Cache, IdSlot, LinkList, LookupSlot, PropertyValues, Table, address, id_address, lookup_address};
use crate::{GraphError, Result};

/// The parts of [`Source`] for data in a vertex's row.
macro_rules! in_vertex_row {
    ($source:ident => $name:expr) => {
        type Item = VertexNumber;

        #[inline]
        fn address(&$source, vertex: &VertexNumber) -> u64 {
            address($name, vertex.0)
        }

        fn put_key(&self, layout: Layout, out: &mut Vec<u8>, vertex: &VertexNumber) {
            layout.put_row_key(out, ElementKind::Vertex, vertex.0);
        }
    };
}

pub(super) struct Heads;

impl Source for Heads {
    type Slot = Option<VertexHead>;
    in_vertex_row!(self => None);

    fn table<'c>(&self, cache: &'c Cache) -> &'c Table<Self::Slot> {
        &cache.heads
    }

    fn slice(&self, keys: Keys) -> Slice {
        Slice::new(Store::Edges, keys, ByteRange::exactly(column::HEAD))
    }

    fn decode(&self, &vertex: &VertexNumber, cells: &[Cell]) -> Result<Self::Slot> {
        Ok(cells.first().map(|cell| VertexHead::decode(&cell.value, vertex)).transpose()?)
    }
}

/// The bare values of one key: the column that filters and `values()` read.
pub(super) struct Values(pub(super) KeyId);

impl Source for Values {
    type Slot = PropertyValues;
    in_vertex_row!(self => Some(self.0.0));

    fn table<'c>(&self, cache: &'c Cache) -> &'c Table<Self::Slot> {
        &cache.values
    }

    fn slice(&self, keys: Keys) -> Slice {
        Properties(Some(self.0)).slice(keys)
    }

    fn decode(&self, _: &VertexNumber, cells: &[Cell]) -> Result<Self::Slot> {
        let value = |cell: &Cell| StoredProperty::decode_value(&cell.value);
        Ok(match cells {
            [] => PropertyValues::Absent,
            [only] => PropertyValues::One(value(only)?),
            many => PropertyValues::Many(Arc::new(many.iter().map(value).collect::<Result<_, _>>()?)),
        })
    }
}

/// Properties with their ids and meta-properties: those of one key, or all.
pub(super) struct Properties(pub(super) Option<KeyId>);

impl Source for Properties {
    type Slot = Arc<[StoredProperty]>;
    in_vertex_row!(self => self.0.map(|key| key.0));

    fn table<'c>(&self, cache: &'c Cache) -> &'c Table<Self::Slot> {
        &cache.properties
    }

    fn slice(&self, keys: Keys) -> Slice {
        Slice::new(Store::Edges, keys, ByteRange::prefix(column::properties(self.0)))
    }

    fn decode(&self, _: &VertexNumber, cells: &[Cell]) -> Result<Self::Slot> {
        cells.iter().map(decode_property).collect()
    }
}

pub(super) fn decode_property(cell: &Cell) -> Result<StoredProperty> {
    match VertexColumn::decode(&cell.column)? {
        VertexColumn::Property { key, position } => Ok(StoredProperty::decode(&cell.value, key, position)?),
        _ => Err(GraphError::corrupt("cannot decode a property's column")),
    }
}

/// The edges on one side: those of one label, or all.
#[derive(Clone, Copy)]
pub(super) struct Links {
    pub(super) side: Side,
    pub(super) label: Option<LabelId>,
    pub(super) page: usize,
}

impl Source for Links {
    type Slot = LinkList;
    in_vertex_row!(self => self.label.map(|label| label.0));

    fn table<'c>(&self, cache: &'c Cache) -> &'c Table<Self::Slot> {
        cache.links(self.side)
    }

    fn slice(&self, keys: Keys) -> Slice {
        Slice::new(Store::Edges, keys, ByteRange::prefix(column::links(self.side, self.label)))
    }

    fn cell_limit(&self) -> Option<usize> {
        Some(self.page)
    }

    fn decode(&self, _: &VertexNumber, cells: &[Cell]) -> Result<Self::Slot> {
        let (mut links, mut newest_stamp) = (Vec::with_capacity(cells.len()), 0);
        for cell in cells {
            let StampedLink { link, stamp } = StampedLink::decode(&cell.column, &cell.value)?;
            links.push(link);
            newest_stamp = stamp.max(newest_stamp);
        }
        Ok(LinkList::new(links, newest_stamp))
    }

    fn cut_short(&self, list: &mut LinkList, last: &Cell) {
        list.unfinished = Some(Box::new(last.column.clone()));
    }
}

pub(super) struct Edges;

impl Source for Edges {
    type Item = EdgeNumber;
    type Slot = Option<Arc<EdgeRecord>>;

    fn table<'c>(&self, cache: &'c Cache) -> &'c Table<Self::Slot> {
        &cache.edges
    }

    #[inline]
    fn address(&self, edge: &EdgeNumber) -> u64 {
        edge.0
    }

    fn put_key(&self, layout: Layout, out: &mut Vec<u8>, edge: &EdgeNumber) {
        layout.put_row_key(out, ElementKind::Edge, edge.0);
    }

    fn slice(&self, keys: Keys) -> Slice {
        Slice::new(Store::Edges, keys, ByteRange::exactly(column::EDGE_RECORD))
    }

    fn decode(&self, &edge: &EdgeNumber, cells: &[Cell]) -> Result<Self::Slot> {
        Ok(cells.first().map(|cell| EdgeRecord::decode(&cell.value, edge).map(Arc::new)).transpose()?)
    }
}

pub(super) struct SuppliedIds(pub(super) ElementKind);

impl Source for SuppliedIds {
    type Item = Id;
    type Slot = IdSlot;

    fn table<'c>(&self, cache: &'c Cache) -> &'c Table<Self::Slot> {
        &cache.ids
    }

    fn address(&self, id: &Id) -> u64 {
        id_address(self.0, id)
    }

    fn belongs(&self, slot: &IdSlot, id: &Id) -> bool {
        slot.kind == self.0 && slot.id == *id
    }

    fn put_key(&self, layout: Layout, out: &mut Vec<u8>, id: &Id) {
        layout.put_id_key(out, self.0, id);
    }

    fn slice(&self, keys: Keys) -> Slice {
        Slice::new(Store::Index, keys, ByteRange::exactly(Bytes::new()))
    }

    fn decode(&self, id: &Id, cells: &[Cell]) -> Result<Self::Slot> {
        let number = cells.first().map(|cell| decode_number(&cell.value)).transpose()?;
        Ok(IdSlot { kind: self.0, id: id.clone(), number })
    }
}

/// The elements under one whole key of a graph-wide index.
pub(super) struct Lookups;

impl Source for Lookups {
    type Item = Bytes;
    type Slot = LookupSlot;

    fn table<'c>(&self, cache: &'c Cache) -> &'c Table<Self::Slot> {
        &cache.lookups
    }

    fn address(&self, key: &Bytes) -> u64 {
        lookup_address(key)
    }

    fn belongs(&self, slot: &LookupSlot, key: &Bytes) -> bool {
        *slot.key == **key
    }

    fn put_key(&self, _: Layout, out: &mut Vec<u8>, key: &Bytes) {
        out.extend_from_slice(key);
    }

    fn slice(&self, keys: Keys) -> Slice {
        Slice::new(Store::Index, keys, ByteRange::all())
    }

    fn cell_limit(&self) -> Option<usize> {
        Some(16_384)
    }

    fn cut_short(&self, slot: &mut LookupSlot, _: &Cell) {
        slot.numbers = None;
    }

    fn decode(&self, key: &Bytes, cells: &[Cell]) -> Result<Self::Slot> {
        let numbers = cells.iter().map(|cell| decode_number(&cell.column)).collect::<Result<_, _>>()?;
        Ok(LookupSlot { key: Arc::from(&**key), numbers: Some(numbers) })
    }
}
