//! Removes what an unfinished load wrote.
//!
//! Any part of an element may be there without the rest, so nothing can be followed from anything else. This scans the
//! whole graph instead, and deletes each cell that has one of the load's numbers. It can be cut short and run again.

use yanus_graph_codec::layout::{ElementKind, IndexKey, Layout, VertexColumn, decode_number};
use yanus_kv_spi::{Cell, CellAddress, Store, Write};

use super::existing::{read_page, whole};
use super::fence::Reserved;
use super::writer::write_all;
use crate::schema::Rules;
use crate::{Graph, Result};

pub async fn undo(graph: &Graph, reserved: &Reserved) -> Result<()> {
    if reserved.vertices.is_empty() && reserved.edges.is_empty() {
        return Ok(());
    }
    let rules = graph.latest_rules().await?;
    for store in [Store::Edges, Store::Index] {
        let mut read = whole(store);
        loop {
            let page = read_page(graph, &read).await?;
            let mut deletions = Vec::new();
            for cell in page.cells {
                let Some((kind, number)) = owner(graph.layout, &rules, store, &cell)? else { continue };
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

/// What the columns of a load's cells in the books end in. A commit's own end in a random number.
pub fn signature(kind: ElementKind, first_number: u64) -> Vec<u8> {
    [SIGNED.as_slice(), &[kind as u8], &first_number.to_be_bytes()].concat()
}

/// No commit has these bytes where it has the start of its stamp.
const SIGNED: [u8; 7] = [u8::MAX; 7];

/// The element that a cell is part of.
fn owner(layout: Layout, rules: &Rules, store: Store, cell: &Cell) -> Result<Option<(ElementKind, u64)>> {
    if store == Store::Index {
        return Ok(match layout.decode_index_key(&cell.key)? {
            IndexKey::SuppliedId(kind, _) => Some((kind, decode_number(&cell.value)?)),
            IndexKey::LabelList(_) => Some((ElementKind::Vertex, decode_number(&cell.column)?)),
            IndexKey::Book(_) => cell.column.last_chunk().and_then(|&number| {
                let number = u64::from_be_bytes(number);
                let signed = |&kind: &ElementKind| cell.column.ends_with(&signature(kind, number));
                [ElementKind::Vertex, ElementKind::Edge].into_iter().find(signed).map(|kind| (kind, number))
            }),
            // The entries of an index that is not live are all being deleted anyway.
            IndexKey::Entries(id) => match rules.indexes.iter().find(|index| index.id == id) {
                Some(index) => Some((index.kind, index.element_of(&cell.column)?)),
                None => None,
            },
            IndexKey::Other => None,
        });
    }
    let row = layout.decode_row_key(&cell.key)?;
    if row.0 == ElementKind::Edge {
        return Ok(Some(row));
    }
    Ok(Some(match VertexColumn::decode(&cell.column)? {
        VertexColumn::Head | VertexColumn::Updated | VertexColumn::Property { .. } => row,
        VertexColumn::Link { edge, .. } | VertexColumn::Pair { edge } | VertexColumn::Unseen { edge } => {
            (ElementKind::Edge, edge)
        }
    }))
}
