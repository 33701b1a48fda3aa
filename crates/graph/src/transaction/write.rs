//! Adds elements and sets properties. Each write makes all its checks before it changes anything.
//!
//! Whatever the graph's structure rests on, such as an endpoint's existence or an id's absence, is read as
//! [`Tracking::Guarded`], so that it holds in the lock-free modes too.

use std::sync::Arc;

use yanus_graph_codec::layout::{EdgeRecord, ElementKind, Fields, StoredProperty, VertexHead};
use yanus_graph_codec::{Cardinality, EdgeNumber, EdgeRef, Id, KeyId, LabelId, Value, VertexNumber, VertexPropertyRef};
use yanus_kv_spi::{Order, Slice, Tracking};

use super::fetch::Source;
use super::properties::locate;
use super::sources::{Edges, Heads, Properties, decode_property};
use super::{Change, Transaction};
use crate::changes::Action;
use crate::index::Subject;
use crate::{GraphError, NameKind, Result};

/// A value to put on a vertex.
#[derive(Clone, Debug)]
pub struct NewProperty<'a> {
    pub cardinality: Cardinality,
    pub key: &'a str,
    /// Nulls are not stored: with `single` one removes the key, and otherwise it does nothing.
    pub value: Value,
    /// Generated if absent.
    pub id: Option<Id>,
    pub meta: Vec<(&'a str, Value)>,
}

impl<'a> NewProperty<'a> {
    pub fn single(key: &'a str, value: Value) -> Self {
        Self { cardinality: Cardinality::Single, key, value, id: None, meta: Vec::new() }
    }
}

impl Transaction {
    pub async fn add_vertex(&mut self, label: &str, id: Option<Id>) -> Result<VertexNumber> {
        let label = LabelId(self.label_to_write(NameKind::VertexLabel, label).await?);
        let (number, id) = self.new_identity(ElementKind::Vertex, id).await?;
        let expires = self.rules.vertex_expiry(self.now, label);
        let (vertex, head) =
            (VertexNumber(number), VertexHead { id, label, created: self.graph.clock.stamp(), expires });
        self.change(Change::Put, |layout, emit| layout.vertex_cells(vertex, &head, emit))?;
        self.ledger.count(ElementKind::Vertex, label, expires, 1);
        self.made.insert(vertex);
        self.note_vertex(&head, Action::Added);
        Ok(vertex)
    }

    /// Reads only whether the endpoints exist, so writers that add edges to one vertex do not conflict.
    pub async fn add_edge(
        &mut self,
        from: VertexNumber,
        label: &str,
        to: VertexNumber,
        id: Option<Id>,
        properties: &[(&str, Value)],
    ) -> Result<EdgeRef> {
        let label = LabelId(self.label_to_write(NameKind::EdgeLabel, label).await?);
        let mut fields = Fields::new();
        self.set_fields(&mut fields, Some(label), properties).await?;
        let [out_head, in_head] = self.require_vertices([from, to]).await?;
        self.check_changeable(from, &out_head).await?;
        self.check_changeable(to, &in_head).await?;
        self.check_connection(label, out_head.label, in_head.label).await?;
        if self.rules.labels.contains_key(&label) {
            Box::pin(self.check_multiplicity(from, label, to)).await?;
        }
        let expires = self.rules.edge_expiry(self.now, label, [out_head.expires, in_head.expires]);
        let unidirected = self.rules.is_unidirected(label);

        let (number, id) = self.new_identity(ElementKind::Edge, id).await?;
        let (edge, created) = (EdgeRef::new(EdgeNumber(number), label, from, to), self.graph.clock.stamp());
        let record = EdgeRecord { edge, id, created, updated: None, expires, unidirected, fields };
        let moves = self
            .plan_moves(&self.indexes_on(ElementKind::Edge, label, None), None, Some(Subject::Edge(&record)))
            .await?;
        self.change(Change::Put, |layout, emit| layout.edge_cells(&record, emit))?;
        self.ledger.count(ElementKind::Edge, label, expires, 1);
        self.note_edge(None, Some(&record));
        self.make_moves(moves).map(|()| edge)
    }

    pub async fn set_vertex_property(&mut self, vertex: VertexNumber, new: NewProperty<'_>) -> Result<()> {
        let Some(key) = self.name_to_write(NameKind::Key, new.key).await?.map(KeyId) else { return Ok(()) };
        let (cardinality, value) =
            (self.rules.cardinality(key, new.cardinality)?, self.rules.converted(key, &new.value)?);
        let [head] = self.require_vertices([vertex]).await?;
        if !self.allows_property(head.label, key).await? {
            return Ok(());
        }
        let single = cardinality == Cardinality::Single;
        let present = match cardinality {
            Cardinality::List => self.last_property(vertex, key).await?.into_iter().collect(),
            Cardinality::Single | Cardinality::Set => {
                self.stored_properties(vertex, key, self.tracking_of_replaced()).await?
            }
        };
        let mut removed = if single { &present[..] } else { &[] };
        if value.is_null() {
            return self.change_properties(vertex, &head, removed, None).await;
        }
        // TinkerPop keeps the property that already has the value, and only updates its meta-properties.
        let mut property = match present.iter().find(|old| cardinality == Cardinality::Set && old.value == value) {
            Some(same) => {
                removed = std::slice::from_ref(same);
                same.clone()
            }
            None => {
                let position = present.last().filter(|_| !single).map_or(0, |last| last.position + 1);
                StoredProperty {
                    key,
                    position,
                    id: self.new_property_id(new.id).await?,
                    value,
                    expires: None,
                    fields: Fields::new(),
                }
            }
        };
        property.expires = self.rules.property_expiry(self.now, key, head.expires);
        self.set_fields(&mut property.fields, None, &new.meta).await?;
        self.change_properties(vertex, &head, removed, Some(&property)).await
    }

    /// Removes some values of one key and puts one, with all that follows from it. One that is changed in place is in both.
    pub(super) async fn change_properties(
        &mut self,
        vertex: VertexNumber,
        head: &VertexHead,
        removed: &[StoredProperty],
        added: Option<&StoredProperty>,
    ) -> Result<()> {
        let Some(key) = added.or(removed.first()).map(|property| property.key) else { return Ok(()) };
        self.check_changeable(vertex, head).await?;
        let indexes = self.indexes_on(ElementKind::Vertex, head.label, Some(key));
        let mut moves = Default::default();
        if !indexes.is_empty() {
            let before = Box::pin(self.indexed_properties(vertex, &indexes)).await?;
            let is_gone = |old: &StoredProperty| {
                old.key == key && removed.iter().chain(added).any(|gone| gone.position == old.position)
            };
            let after: Vec<_> = before.iter().filter(|old| !is_gone(old)).chain(added).cloned().collect();
            let (before, after) = (Subject::Vertex(vertex, head, &before), Subject::Vertex(vertex, head, &after));
            moves = self.plan_moves(&indexes, Some(before), Some(after)).await?;
        }
        let mut updated = None;
        if !self.made.contains(&vertex) && !self.updated.contains(&vertex) {
            let last = Box::pin(self.update_times(&[vertex], self.tracking_of_replaced())).await?[0];
            updated = Some(self.stamp_after(last.unwrap_or(head.created)));
        }

        if let Some(added) = added {
            self.change(Change::Put, |layout, emit| layout.property_cell(vertex, added, emit))?;
        }
        for old in removed.iter().filter(|old| added.is_none_or(|added| added.position != old.position)) {
            self.change(Change::Delete, |layout, emit| layout.property_cell(vertex, old, emit))?;
        }
        if let Some(time) = updated {
            self.change(Change::Put, |layout, emit| layout.update_cell(vertex, time, head.expires, emit))?;
            self.updated.insert(vertex);
        }
        self.note_properties(head, removed, added);
        self.make_moves(moves)
    }

    /// Sets a property of an edge. A null removes it.
    pub async fn set_edge_property(&mut self, edge: EdgeNumber, key: &str, value: Value) -> Result<()> {
        let mut before = None;
        self.fetch(&Edges, &[edge], Tracking::Guarded, |_, stored| before.clone_from(stored)).await?;
        let Some(before) = before else {
            return if value.is_null() { Ok(()) } else { Err(GraphError::Dropped(ElementKind::Edge)) };
        };
        let (label, updated) = (before.edge.label(), self.stamp_after(before.updated.unwrap_or(before.created)));
        let mut after = EdgeRecord { updated: Some(updated), ..(*before).clone() };
        self.set_fields(&mut after.fields, Some(label), &[(key, value)]).await?;
        let indexes = self.indexes_on(ElementKind::Edge, label, None);
        let moves = self.plan_moves(&indexes, Some(Subject::Edge(&before)), Some(Subject::Edge(&after))).await?;
        self.change(Change::Put, |layout, emit| layout.edge_record_cell(&after, emit))?;
        self.note_edge(Some(&before), Some(&after));
        self.make_moves(moves)
    }

    /// Sets a meta-property. A null removes it.
    pub async fn set_meta_property(&mut self, property: &VertexPropertyRef, key: &str, value: Value) -> Result<()> {
        let present = self.stored_properties(property.vertex, property.key, Tracking::Guarded).await?;
        let Some(before) = locate(&present, property) else {
            let dropped = GraphError::Invalid(format!("the property {} was dropped or replaced", property.name));
            return if value.is_null() { Ok(()) } else { Err(dropped) };
        };
        let mut stored = before.clone();
        self.set_fields(&mut stored.fields, None, &[(key, value)]).await?;
        let [head] = self.require_vertices([property.vertex]).await?;
        self.change_properties(property.vertex, &head, std::slice::from_ref(before), Some(&stored)).await
    }

    pub(super) async fn stored_properties(
        &mut self,
        vertex: VertexNumber,
        key: KeyId,
        tracking: Tracking,
    ) -> Result<Arc<[StoredProperty]>> {
        let mut present = Arc::default();
        self.fetch(&Properties(Some(key)), &[vertex], tracking, |_, stored| present = stored.clone()).await?;
        Ok(present)
    }

    /// Reads one cell, so that appending costs the same however long the list is.
    async fn last_property(&mut self, vertex: VertexNumber, key: KeyId) -> Result<Option<StoredProperty>> {
        let all = Properties(Some(key)).request(self.layout(), &[vertex]);
        let last = Slice { order: Order::Descending, per_key_limit: Some(1), ..all };
        self.read_slice(last, Tracking::Guarded).await?.first().map(decode_property).transpose()
    }

    fn stamp_after(&self, earlier: u64) -> u64 {
        self.graph.clock.stamp().max(earlier.saturating_add(1))
    }

    /// Changes the fields of an edge with this label, or with `None` those of a property.
    async fn set_fields(
        &mut self,
        fields: &mut Fields,
        label: Option<LabelId>,
        changes: &[(&str, Value)],
    ) -> Result<()> {
        for (name, value) in changes {
            let Some(key) = self.name_to_write(NameKind::Key, name).await?.map(KeyId) else { continue };
            label.map_or(Ok(()), |_| self.rules.check_edge_key(key))?;
            if let Some(label) = label
                && !self.allows_property(label, key).await?
            {
                continue;
            }
            let value = self.rules.converted(key, value)?;
            match (fields.iter().position(|(present, _)| *present == key), value.is_null()) {
                (Some(index), true) => drop(fields.remove(index)),
                (Some(index), false) => fields[index].1 = value,
                (None, true) => {}
                (None, false) => fields.push((key, value)),
            }
        }
        Ok(())
    }

    pub(super) async fn require_vertices<const N: usize>(
        &mut self,
        vertices: [VertexNumber; N],
    ) -> Result<[VertexHead; N]> {
        let mut heads = Vec::with_capacity(N);
        self.fetch(&Heads, &vertices, Tracking::Guarded, |_, head| heads.extend(head.clone())).await?;
        let was_dropped = |vertex| self.dropped_vertices.as_ref().is_some_and(|dropped| dropped.contains_key(vertex));
        heads.try_into().map_err(|_| {
            if vertices.iter().any(was_dropped) {
                GraphError::Dropped(ElementKind::Vertex)
            } else {
                self.missing("vertex", vertices[0].0)
            }
        })
    }
}
