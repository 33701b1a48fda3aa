//! All the cells that make up one element. Adding, dropping and bulk loading go through here, so they cannot disagree.

use super::{
    EdgeRecord, ElementKind, Expiry, Layout, Side, StoredProperty, VertexHead, column, generated_id, put_expiry,
};
use crate::{Id, Result, VertexNumber, varint};

/// The store that a cell belongs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Area {
    Elements,
    Index,
}

/// One encoded cell, lent to a callback.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    pub area: Area,
    pub key: &'a [u8],
    pub column: &'a [u8],
    pub value: &'a [u8],
}

/// Encodes cells one after another in one buffer.
struct Encoder<F> {
    layout: Layout,
    expires: Expiry,
    buffer: Vec<u8>,
    emit: F,
}

impl<F: FnMut(Place<'_>)> Encoder<F> {
    fn new(layout: Layout, expires: Expiry, emit: F) -> Self {
        Self { layout, expires, buffer: Vec::with_capacity(128), emit }
    }

    /// Emits the cell whose key is in the buffer. `tag` and `parts` make the column.
    fn cell(
        &mut self,
        area: Area,
        tag: &[u8],
        parts: &[u64],
        value: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        let key_end = self.buffer.len();
        self.buffer.extend_from_slice(tag);
        parts.iter().for_each(|&part| varint::put(&mut self.buffer, part));
        let column_end = self.buffer.len();
        put_expiry(&mut self.buffer, self.expires);
        value(&mut self.buffer)?;
        let (key, column, value) =
            (&self.buffer[..key_end], &self.buffer[key_end..column_end], &self.buffer[column_end..]);
        (self.emit)(Place { area, key, column, value });
        self.buffer.clear();
        Ok(())
    }

    fn row(&mut self, kind: ElementKind, number: u64) -> &mut Self {
        self.layout.put_row_key(&mut self.buffer, kind, number);
        self
    }

    /// A generated id leads to its element by arithmetic, and needs no cell.
    fn id_cell(&mut self, kind: ElementKind, id: &Id, number: u64) -> Result<()> {
        if *id == generated_id(number) {
            return Ok(());
        }
        self.layout.put_id_key(&mut self.buffer, kind, id);
        self.cell(Area::Index, &[], &[], number_value(number))
    }
}

fn number_value(number: u64) -> impl FnOnce(&mut Vec<u8>) -> Result<()> {
    move |out| {
        varint::put(out, number);
        Ok(())
    }
}

impl Layout {
    /// The cells of a vertex, without its properties and edges.
    pub fn vertex_cells(self, vertex: VertexNumber, head: &VertexHead, emit: impl FnMut(Place<'_>)) -> Result<()> {
        let mut encoder = Encoder::new(self, head.expires, emit);
        encoder.row(ElementKind::Vertex, vertex.0).cell(Area::Elements, column::HEAD, &[], |out| {
            head.put(out, vertex);
            Ok(())
        })?;
        for label in [None, Some(head.label)] {
            self.put_label_key(&mut encoder.buffer, label, vertex.0 % self.label_buckets());
            encoder.cell(Area::Index, &[], &[vertex.0], |_| Ok(()))?;
        }
        encoder.id_cell(ElementKind::Vertex, &head.id, vertex.0)
    }

    pub fn property_cell(
        self,
        vertex: VertexNumber,
        property: &StoredProperty,
        emit: impl FnMut(Place<'_>),
    ) -> Result<()> {
        let parts = [property.key.0.into(), property.position];
        Encoder::new(self, property.expires, emit).row(ElementKind::Vertex, vertex.0).cell(
            Area::Elements,
            &[column::PROPERTY],
            &parts,
            |out| property.put(out),
        )
    }

    pub fn update_cell(
        self,
        vertex: VertexNumber,
        time: u64,
        expires: Expiry,
        emit: impl FnMut(Place<'_>),
    ) -> Result<()> {
        Encoder::new(self, expires, emit).row(ElementKind::Vertex, vertex.0).cell(
            Area::Elements,
            column::UPDATED,
            &[],
            number_value(time),
        )
    }

    /// The one cell that changes with an edge's properties.
    pub fn edge_record_cell(self, record: &EdgeRecord, emit: impl FnMut(Place<'_>)) -> Result<()> {
        Encoder::new(self, record.expires, emit).row(ElementKind::Edge, record.edge.number().0).cell(
            Area::Elements,
            column::EDGE_RECORD,
            &[],
            |out| record.put(out),
        )
    }

    /// The cells of an edge. Nothing is emitted if a property cannot be stored.
    pub fn edge_cells(self, record: &EdgeRecord, mut emit: impl FnMut(Place<'_>)) -> Result<()> {
        self.edge_record_cell(record, &mut emit)?;
        let mut encoder = Encoder::new(self, record.expires, emit);
        let edge = &record.edge;
        let (number, label) = (edge.number().0, u64::from(edge.label().0));
        let (out_vertex, in_vertex) = (edge.out_vertex().0, edge.in_vertex().0);
        for (side, vertex, other) in [(Side::Out, out_vertex, in_vertex), (Side::In, in_vertex, out_vertex)] {
            let parts = [label, record.created, number];
            let row = encoder.row(ElementKind::Vertex, vertex);
            if side == Side::In && record.unidirected {
                row.cell(Area::Elements, &[column::UNSEEN], &[number], |_| Ok(()))?;
            } else {
                row.cell(Area::Elements, &[side as u8], &parts, number_value(other))?;
            }
        }
        let pair = [in_vertex, label, number];
        encoder.row(ElementKind::Vertex, out_vertex).cell(Area::Elements, &[column::PAIR], &pair, |_| Ok(()))?;
        encoder.id_cell(ElementKind::Edge, &record.id, number)
    }
}
