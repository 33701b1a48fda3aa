//! Drops elements and properties. Dropping what is already gone does nothing.

use std::sync::Arc;

use yanus_graph_codec::layout::{Area, EdgeRecord, ElementKind, Fields, Place, VertexColumn, VertexHead};
use yanus_graph_codec::{EdgeNumber, VertexNumber, VertexPropertyRef};
use yanus_kv_spi::{ByteRange, Cell, Slice, Tracking};

use super::fetch::Source;
use super::properties::locate;
use super::sources::{Edges, Heads, decode_property};
use super::{Change, Transaction};
use crate::Result;
use crate::changes::Action;
use crate::index::Subject;

impl Transaction {
    /// Drops vertices with their properties and edges. Whole rows are read, so a concurrent `add_edge` conflicts.
    pub async fn drop_vertices(&mut self, vertices: &[VertexNumber]) -> Result<()> {
        self.check_writable()?;
        let rows = Slice { columns: ByteRange::all(), ..Heads.request(self.layout(), vertices) };
        let cells = self.read_live(rows, Tracking::Guarded).await?;
        let (mut edges, mut own_cells) = (Vec::new(), Vec::new());
        for cell in cells {
            match VertexColumn::decode(&cell.column)? {
                VertexColumn::Head | VertexColumn::Updated | VertexColumn::Property { .. } => own_cells.push(cell),
                VertexColumn::Link { edge, .. } | VertexColumn::Pair { edge } | VertexColumn::Unseen { edge } => {
                    edges.push(EdgeNumber(edge))
                }
            }
        }
        self.drop_edges(&edges).await?;
        for row in own_cells.chunk_by(|a, b| a.key == b.key) {
            self.drop_row(row).await?;
        }
        Ok(())
    }

    /// Takes a vertex's head, and then its other cells but for its edges.
    async fn drop_row(&mut self, row: &[Cell]) -> Result<()> {
        let vertex = VertexNumber(self.layout().decode_row_key(&row[0].key)?.1);
        let head = VertexHead::decode(&row[0].value, vertex)?;
        let indexes = self.indexes_on(ElementKind::Vertex, head.label, None);
        if !indexes.is_empty() || self.is_logged() {
            let is_property =
                |cell: &&Cell| matches!(VertexColumn::decode(&cell.column), Ok(VertexColumn::Property { .. }));
            let properties: Vec<_> = row.iter().filter(is_property).map(decode_property).collect::<Result<_>>()?;
            let moves = self.plan_moves(&indexes, Some(Subject::Vertex(vertex, &head, &properties)), None).await?;
            self.make_moves(moves)?;
            self.note_properties(&head, &properties, None);
        }
        for cell in &row[1..] {
            self.change_cell(
                Change::Delete,
                Place { area: Area::Elements, key: &cell.key, column: &cell.column, value: &[] },
            )?;
        }
        self.change(Change::Delete, |layout, emit| layout.vertex_cells(vertex, &head, emit))?;
        self.ledger.count(ElementKind::Vertex, head.label, head.expires, -1);
        self.note_vertex(&head, Action::Dropped);
        Arc::make_mut(self.dropped_vertices.get_or_insert_default()).insert(vertex, head);
        Ok(())
    }

    pub async fn drop_edges(&mut self, edges: &[EdgeNumber]) -> Result<()> {
        self.check_writable()?;
        let (mut edges, mut records) = (edges.to_vec(), Vec::with_capacity(edges.len()));
        edges.sort_unstable();
        edges.dedup();
        self.fetch(&Edges, &edges, Tracking::Guarded, |_, record| records.extend(record.clone())).await?;
        for record in records {
            let label = record.edge.label();
            let moves = self
                .plan_moves(&self.indexes_on(ElementKind::Edge, label, None), Some(Subject::Edge(&record)), None)
                .await?;
            self.make_moves(moves)?;
            let bare = EdgeRecord { id: record.id.clone(), fields: Fields::new(), ..*record };
            self.change(Change::Delete, |layout, emit| layout.edge_cells(&bare, emit))?;
            self.ledger.count(ElementKind::Edge, label, record.expires, -1);
            self.note_edge(Some(&record), None);
            Arc::make_mut(self.dropped_edges.get_or_insert_default()).insert(record.edge.number(), bare);
        }
        Ok(())
    }

    pub async fn drop_vertex_property(&mut self, property: &VertexPropertyRef) -> Result<()> {
        self.check_writable()?;
        let present = self.stored_properties(property.vertex, property.key, self.tracking_of_replaced()).await?;
        let Some(stored) = locate(&present, property) else { return Ok(()) };
        let [head] = self.require_vertices([property.vertex]).await?;
        self.change_properties(property.vertex, &head, std::slice::from_ref(stored), None).await
    }
}
