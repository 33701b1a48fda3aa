//! Drops elements and properties. Dropping what is already gone does nothing.

use std::sync::Arc;

use yanus_graph_codec::layout::{Area, EdgeRecord, Fields, Place, VertexColumn, VertexHead};
use yanus_graph_codec::{EdgeNumber, VertexNumber, VertexPropertyRef};
use yanus_kv_spi::{ByteRange, Slice, Tracking};

use super::fetch::Source;
use super::properties::locate;
use super::sources::{Edges, Heads};
use super::{Change, Transaction};
use crate::Result;

impl Transaction {
    /// Drops vertices with their properties and edges. Whole rows are read, so a concurrent `add_edge` conflicts.
    pub async fn drop_vertices(&mut self, vertices: &[VertexNumber]) -> Result<()> {
        self.check_writable()?;
        let rows = Slice { columns: ByteRange::all(), ..Heads.request(self.layout(), vertices) };
        let cells = self.read_slice(rows, Tracking::Guarded).await?;
        let (mut edges, mut heads, mut properties) = (Vec::new(), Vec::new(), Vec::new());
        for cell in &cells {
            match VertexColumn::decode(&cell.column)? {
                VertexColumn::Head => {
                    let vertex = VertexNumber(self.layout().decode_row_key(&cell.key)?.1);
                    heads.push((vertex, VertexHead::decode(&cell.value, vertex)?));
                }
                VertexColumn::Property { .. } => properties.push(cell),
                VertexColumn::Link { edge, .. } => edges.push(EdgeNumber(edge)),
                VertexColumn::Pair { .. } => {}
            }
        }
        // Every read comes before the first write, so a failure leaves no half-dropped vertex.
        self.drop_edges(&edges).await?;
        for cell in properties {
            self.change_cell(
                Change::Delete,
                Place { area: Area::Elements, key: &cell.key, column: &cell.column, value: &[] },
            )?;
        }
        for (vertex, head) in heads {
            self.change(Change::Delete, |layout, emit| layout.vertex_cells(vertex, &head, emit))?;
            Arc::make_mut(self.dropped_vertices.get_or_insert_default()).insert(vertex, head);
        }
        Ok(())
    }

    pub async fn drop_edges(&mut self, edges: &[EdgeNumber]) -> Result<()> {
        self.check_writable()?;
        let mut records = Vec::with_capacity(edges.len());
        self.fetch(&Edges, edges, Tracking::Guarded, |_, record| {
            let bare = |record: &EdgeRecord| EdgeRecord { id: record.id.clone(), fields: Fields::new(), ..*record };
            records.extend(record.as_deref().map(bare));
        })
        .await?;
        for record in records {
            self.change(Change::Delete, |layout, emit| layout.edge_cells(&record, emit))?;
            Arc::make_mut(self.dropped_edges.get_or_insert_default()).insert(record.edge.number(), record);
        }
        Ok(())
    }

    pub async fn drop_vertex_property(&mut self, property: &VertexPropertyRef) -> Result<()> {
        self.check_writable()?;
        let present = self.stored_properties(property.vertex, property.key, Tracking::Tracked).await?;
        let Some(stored) = locate(&present, property) else { return Ok(()) };
        self.change(Change::Delete, |layout, emit| layout.property_cell(property.vertex, stored, emit))
    }
}
