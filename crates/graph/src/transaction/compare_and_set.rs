//! Changes an element's properties only if they are as expected, and tells when it was made and last changed.

use yanus_graph_codec::layout::{Expiry, column, decode_time};
use yanus_graph_codec::{EdgeNumber, KeyId, Value, VertexNumber, compare};
use yanus_kv_spi::{ByteRange, Slice, Tracking};

use super::fetch::Source;
use super::sources::{Edges, Heads};
use super::{NewProperty, Transaction};
use crate::{NameKind, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Vertex(VertexNumber),
    Edge(EdgeNumber),
}

/// Microseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Times {
    pub created: u64,
    /// Rises with each transaction that changes the element's properties, whatever the clock does.
    pub updated: u64,
    pub expires: Expiry,
}

impl Transaction {
    /// If each key of `expect` has just that value (with null: none), sets each key of `changes` (with null: removes
    /// it). Returns whether it did, and false if the element is gone. It holds in the lock-free modes too.
    pub async fn compare_and_set(
        &mut self,
        element: Element,
        expect: &[(&str, Value)],
        changes: &[(&str, Value)],
    ) -> Result<bool> {
        self.check_writable()?;
        let mut keys = Vec::new();
        for (key, _) in expect.iter().chain(changes) {
            NameKind::Key.check(key)?;
            keys.extend(self.name_id(NameKind::Key, key).await?.map(KeyId));
        }
        let mut present: Vec<(KeyId, Value)> = Vec::new();
        let mut exists = false;
        match element {
            Element::Vertex(vertex) => {
                self.expect_changes(&[vertex], &keys, &[]).await?;
                self.fetch(&Heads, &[vertex], Tracking::Guarded, |_, head| exists = head.is_some()).await?;
                self.update_times(&[vertex], Tracking::Guarded).await?;
                for &key in &keys[..expect.len()] {
                    let stored = self.stored_properties(vertex, key, Tracking::Guarded).await?;
                    present.extend(stored.iter().map(|property| (key, property.value.clone())));
                }
            }
            Element::Edge(edge) => {
                self.fetch(&Edges, &[edge], Tracking::Guarded, |_, record| {
                    exists = record.is_some();
                    present.extend(record.iter().flat_map(|record| record.fields.clone()));
                })
                .await?;
            }
        }
        let as_expected = |(&key, (_, expected)): (&KeyId, &(&str, Value))| {
            let expected = self.rules.converted(key, expected).unwrap_or_else(|_| expected.clone());
            match present.iter().filter(|(own, _)| *own == key).collect::<Vec<_>>().as_slice() {
                [] => expected.is_null(),
                [(_, only)] => *only == expected || compare::equals(only, &expected),
                _ => false,
            }
        };
        if !exists || !keys.iter().zip(expect).all(as_expected) {
            return Ok(false);
        }
        for (key, value) in changes {
            match element {
                Element::Vertex(vertex) => {
                    self.set_vertex_property(vertex, NewProperty::single(key, value.clone())).await?
                }
                Element::Edge(edge) => self.set_edge_property(edge, key, value.clone()).await?,
            }
        }
        Ok(true)
    }

    pub async fn vertex_times(&mut self, vertices: &[VertexNumber]) -> Result<Vec<Times>> {
        self.expect_changes(vertices, &[], &[]).await?;
        let (updated, mut times) = (self.update_times(vertices, Tracking::Tracked).await?, Vec::new());
        self.vertex_heads(vertices, |index, head| {
            times.push(Times {
                created: head.created,
                updated: updated[index].unwrap_or(head.created),
                expires: head.expires,
            });
        })
        .await?;
        Ok(times)
    }

    pub async fn edge_times(&mut self, edges: &[EdgeNumber]) -> Result<Vec<Times>> {
        let mut times = Vec::new();
        self.edge_records(edges, |_, edge| {
            times.push(Times {
                created: edge.created,
                updated: edge.updated.unwrap_or(edge.created),
                expires: edge.expires,
            });
        })
        .await?;
        Ok(times)
    }

    /// `None` for a vertex that has not changed since the transaction that made it.
    pub(super) async fn update_times(
        &mut self,
        vertices: &[VertexNumber],
        tracking: Tracking,
    ) -> Result<Vec<Option<u64>>> {
        let slice = Slice { columns: ByteRange::exactly(column::UPDATED), ..Heads.request(self.layout(), vertices) };
        let cells = self.read_slice(slice, tracking).await?;
        let time = |key| {
            cells
                .binary_search_by(|cell| cell.key.cmp(&key))
                .ok()
                .map(|index| decode_time(&cells[index].value))
                .transpose()
        };
        Ok(Heads.keys(self.layout(), vertices).into_iter().map(time).collect::<Result<_, _>>()?)
    }
}
