//! From ids to elements.

use yanus_graph_codec::layout::{ElementKind, MAX_ID_BYTES, generating_number};
use yanus_graph_codec::{EdgeNumber, EdgeRef, Id, VertexNumber};
use yanus_kv_spi::Tracking;

use super::Transaction;
use super::fetch::Source;
use super::sources::{Edges, Heads, SuppliedIds};
use crate::Result;

impl Transaction {
    /// The vertex that has each id. A string that no vertex has also finds the integer or UUID that it spells.
    pub async fn find_vertices(&mut self, ids: &[Id]) -> Result<Vec<Option<VertexNumber>>> {
        let numbers = self.find_spelled(ElementKind::Vertex, ids).await?;
        Ok(numbers.into_iter().map(|number| number.map(VertexNumber)).collect())
    }

    /// The edge that has each id, matched as in [`Self::find_vertices`].
    pub async fn find_edges(&mut self, ids: &[Id]) -> Result<Vec<Option<EdgeRef>>> {
        let numbers = self.find_spelled(ElementKind::Edge, ids).await?;
        let found: Vec<_> = numbers.iter().flatten().copied().map(EdgeNumber).collect();
        let mut edges = Vec::with_capacity(found.len());
        self.edge_records(&found, |_, record| edges.push(record.edge)).await?;
        let mut edges = edges.into_iter();
        Ok(numbers.iter().map(|number| number.and_then(|_| edges.next())).collect())
    }

    async fn find_spelled(&mut self, kind: ElementKind, ids: &[Id]) -> Result<Vec<Option<u64>>> {
        let (places, others): (Vec<usize>, Vec<Id>) =
            ids.iter().enumerate().filter_map(|(index, id)| Some((index, id.spelled()?))).unzip();
        if others.is_empty() {
            return self.find(kind, ids, Tracking::Tracked).await;
        }
        let mut numbers = self.find(kind, &[ids, &others].concat(), Tracking::Tracked).await?;
        for (place, other) in places.into_iter().zip(numbers.split_off(ids.len())) {
            numbers[place] = numbers[place].or(other);
        }
        Ok(numbers)
    }

    /// The number of the element that has exactly each id.
    pub(super) async fn find(&mut self, kind: ElementKind, ids: &[Id], tracking: Tracking) -> Result<Vec<Option<u64>>> {
        if ids.iter().any(is_too_long) {
            let storable: Vec<Id> = ids.iter().filter(|id| !is_too_long(id)).cloned().collect();
            let mut found = self.find_storable(kind, &storable, tracking).await?.into_iter();
            return Ok(ids.iter().map(|id| if is_too_long(id) { None } else { found.next().flatten() }).collect());
        }
        self.find_storable(kind, ids, tracking).await
    }

    async fn find_storable(&mut self, kind: ElementKind, ids: &[Id], tracking: Tracking) -> Result<Vec<Option<u64>>> {
        let (places, generating): (Vec<usize>, Vec<u64>) =
            ids.iter().enumerate().filter_map(|(index, id)| Some((index, generating_number(id)?))).unzip();
        let vertices: Vec<_> = generating.iter().copied().map(VertexNumber).collect();
        let edges: Vec<_> = generating.iter().copied().map(EdgeNumber).collect();
        if !generating.is_empty() {
            self.read_ahead(|layout| {
                let rows = if kind == ElementKind::Vertex {
                    Heads.request(layout, &vertices)
                } else {
                    Edges.request(layout, &edges)
                };
                vec![SuppliedIds(kind).request(layout, ids), rows]
            })
            .await?;
        }

        let mut numbers = Vec::with_capacity(ids.len());
        self.fetch(&SuppliedIds(kind), ids, tracking, |_, slot| numbers.push(slot.number)).await?;
        if generating.is_empty() {
            return Ok(numbers);
        }
        // The element with that number has the generated id only if it was given no other.
        let mut confirm = |index: usize, id: Option<&Id>| {
            if id == Some(&ids[places[index]]) {
                numbers[places[index]] = Some(generating[index]);
            }
        };
        match kind {
            ElementKind::Vertex => {
                self.fetch(&Heads, &vertices, tracking, |index, head| {
                    confirm(index, head.as_ref().map(|head| &head.id))
                })
                .await?
            }
            ElementKind::Edge => {
                self.fetch(&Edges, &edges, tracking, |index, edge| confirm(index, edge.as_ref().map(|edge| &edge.id)))
                    .await?
            }
        }
        Ok(numbers)
    }
}

pub(super) fn is_too_long(id: &Id) -> bool {
    matches!(id, Id::String(text) if text.len() > MAX_ID_BYTES)
}
