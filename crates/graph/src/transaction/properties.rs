//! Reads what elements hold. Each method calls `visit` once for every element, in order, with its index.

use yanus_graph_codec::layout::{EdgeRecord, Fields, StoredProperty, VertexHead, column};
use yanus_graph_codec::{EdgeNumber, KeyId, Value, VertexNumber, VertexPropertyRef};
use yanus_kv_spi::{ByteRange, Slice, Tracking};

use super::Transaction;
use super::fetch::Source;
use super::sources::{Edges, Heads, Properties, Values};
use crate::Result;

impl Transaction {
    /// Ids and labels. A vertex that was dropped in this transaction still has them.
    pub async fn vertex_heads(
        &mut self,
        vertices: &[VertexNumber],
        mut visit: impl FnMut(usize, &VertexHead) + Send,
    ) -> Result<()> {
        let (dropped, mut missing) = (self.dropped_vertices.clone(), None);
        self.fetch(&Heads, vertices, Tracking::Tracked, |index, head| {
            match head.as_ref().or_else(|| dropped.as_ref()?.get(&vertices[index])) {
                Some(head) => visit(index, head),
                None => missing = Some(vertices[index]),
            }
        })
        .await?;
        missing.map_or(Ok(()), |vertex| Err(self.missing("vertex", vertex.0)))
    }

    /// The values of one key.
    pub async fn vertex_values(
        &mut self,
        vertices: &[VertexNumber],
        key: KeyId,
        mut visit: impl FnMut(usize, &[Value]) + Send,
    ) -> Result<()> {
        self.fetch(&Values(key), vertices, Tracking::Tracked, |index, values| visit(index, values.as_slice())).await
    }

    /// The properties of one key, or all of them by key, with their ids and meta-properties.
    pub async fn vertex_properties(
        &mut self,
        vertices: &[VertexNumber],
        key: Option<KeyId>,
        mut visit: impl FnMut(usize, &[StoredProperty]) + Send,
    ) -> Result<()> {
        self.fetch(&Properties(key), vertices, Tracking::Tracked, |index, properties| visit(index, properties)).await
    }

    /// An edge that was dropped in this transaction keeps its id, but has no properties.
    pub async fn edge_records(
        &mut self,
        edges: &[EdgeNumber],
        mut visit: impl FnMut(usize, &EdgeRecord) + Send,
    ) -> Result<()> {
        let (dropped, mut missing) = (self.dropped_edges.clone(), None);
        self.fetch(&Edges, edges, Tracking::Tracked, |index, record| {
            match record.as_deref().or_else(|| dropped.as_ref()?.get(&edges[index])) {
                Some(record) => visit(index, record),
                None => missing = Some(edges[index]),
            }
        })
        .await?;
        missing.map_or(Ok(()), |edge| Err(self.missing("edge", edge.0)))
    }

    /// The meta-properties of each property. One that is gone has none.
    pub async fn meta_properties(&mut self, properties: &[&VertexPropertyRef]) -> Result<Vec<Fields>> {
        let vertices: Vec<_> = properties.iter().map(|property| property.vertex).collect();
        let shared_key =
            properties.first().map(|first| first.key).filter(|&key| properties.iter().all(|other| other.key == key));
        let mut fields = Vec::with_capacity(properties.len());
        self.vertex_properties(&vertices, shared_key, |index, stored| {
            fields.push(locate(stored, properties[index]).map(|found| found.fields.clone()).unwrap_or_default());
        })
        .await?;
        Ok(fields)
    }

    /// Says that heads and properties of these elements are about to be read in several calls, so that a remote
    /// backend can send them in one round trip. With no `keys`, every property is fetched.
    pub async fn expect_reads(
        &mut self,
        vertices: &[VertexNumber],
        keys: Option<&[KeyId]>,
        edges: &[EdgeNumber],
    ) -> Result<()> {
        self.expect(vertices, column::UPDATED, keys, edges).await
    }

    /// As [`Self::expect_reads`], for keys that are about to be changed. That also reads the vertices' update times,
    /// and the other keys of the indexes that it concerns.
    pub async fn expect_changes(
        &mut self,
        vertices: &[VertexNumber],
        keys: &[KeyId],
        edges: &[EdgeNumber],
    ) -> Result<()> {
        let concerned = self.rules.indexes.iter().filter(|index| index.keys.iter().any(|key| keys.contains(key)));
        let mut keys: Vec<KeyId> = concerned.flat_map(|index| &index.keys).chain(keys).copied().collect();
        keys.sort_unstable();
        keys.dedup();
        self.expect(vertices, column::TIMES_END, Some(&keys), edges).await
    }

    async fn expect(
        &mut self,
        vertices: &[VertexNumber],
        head_end: &'static [u8],
        keys: Option<&[KeyId]>,
        edges: &[EdgeNumber],
    ) -> Result<()> {
        self.read_ahead(|layout| {
            let heads = Heads.request(layout, vertices);
            let mut slices = vec![Edges.request(layout, edges)];
            slices.extend(keys.unwrap_or_default().iter().map(|&key| Values(key).slice(heads.keys.clone())));
            let end = if keys.is_some() { head_end } else { column::PROPERTIES_END };
            slices.push(Slice { columns: ByteRange::between(column::HEAD, end), ..heads });
            slices
        })
        .await
    }
}

/// The stored form of `property`, unless it was dropped or replaced.
pub(super) fn locate<'a>(stored: &'a [StoredProperty], property: &VertexPropertyRef) -> Option<&'a StoredProperty> {
    let place = (property.key, property.position);
    let index = stored.binary_search_by_key(&place, |stored| (stored.key, stored.position)).ok()?;
    Some(&stored[index]).filter(|found| found.id == property.id)
}
