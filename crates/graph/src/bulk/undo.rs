//! Removes what an unfinished load wrote.
//!
//! Any part of an element may be there without the rest, so nothing can be followed from anything else. This scans the
//! whole graph instead, and deletes each cell that has one of the load's numbers. It can be cut short and run again.

use yanus_graph_codec::layout::{ElementKind, IndexKey, Layout, VertexColumn, decode_number};
use yanus_kv_spi::{Cell, CellAddress, Store, Write};

use super::existing::{read_page, whole};
use super::fence::Reserved;
use super::writer::write_all;
use crate::{Graph, Result};

pub async fn undo(graph: &Graph, reserved: &Reserved) -> Result<()> {
    if reserved.vertices.is_empty() && reserved.edges.is_empty() {
        return Ok(());
    }
    for store in [Store::Edges, Store::Index] {
        let mut read = whole(store);
        loop {
            let page = read_page(graph, &read).await?;
            let mut deletions = Vec::new();
            for cell in page.cells {
                let (kind, number) = owner(graph.layout, store, &cell)?;
                if if kind == ElementKind::Vertex { &reserved.vertices } else { &reserved.edges }.contains(&number) {
                    deletions.push(Write {
                        address: CellAddress { store, key: cell.key, column: cell.column },
                        value: None,
                    });
                }
            }
            if !deletions.is_empty() {
                write_all(graph, deletions).await?;
            }
            let Some(next) = page.next else { break };
            read.resume = Some(next);
        }
    }
    Ok(())
}

/// The element that a cell is part of.
fn owner(layout: Layout, store: Store, cell: &Cell) -> Result<(ElementKind, u64)> {
    if store == Store::Index {
        return Ok(match layout.decode_index_key(&cell.key)? {
            IndexKey::SuppliedId(kind, _) => (kind, decode_number(&cell.value)?),
            IndexKey::LabelList(_) => (ElementKind::Vertex, decode_number(&cell.column)?),
        });
    }
    let row = layout.decode_row_key(&cell.key)?;
    if row.0 == ElementKind::Edge {
        return Ok(row);
    }
    Ok(match VertexColumn::decode(&cell.column)? {
        VertexColumn::Head | VertexColumn::Property { .. } => row,
        VertexColumn::Link { edge, .. } | VertexColumn::Pair { edge } => (ElementKind::Edge, edge),
    })
}
