//! Adds elements and sets properties.
//!
//! Whatever the graph's structure rests on, such as an endpoint's existence or an id's absence, is read as
//! [`Tracking::Guarded`], so that it holds in the lock-free modes too.

use std::sync::Arc;

use yanus_graph_codec::layout::{
    EdgeRecord, ElementKind, Fields, MAX_ID_BYTES, StoredProperty, VertexHead, generated_id, generating_number,
};
use yanus_graph_codec::{Cardinality, EdgeNumber, EdgeRef, Id, KeyId, LabelId, Value, VertexNumber, VertexPropertyRef};
use yanus_kv_spi::{Order, Slice, Store, Tracking};

use super::fetch::Source;
use super::lookup::is_too_long;
use super::properties::locate;
use super::sources::{Edges, Heads, Properties, SuppliedIds, decode_property};
use super::{Change, Transaction};
use crate::{GraphError, NameKind, Result};

/// The most numbers whose generated ids a remote backend is asked about at once.
const MOST_SPARE_NUMBERS: u64 = 1024;
/// Above every generated id and still exact in JavaScript.
const SUBSTITUTE_IDS: std::ops::Range<i64> = 2_000_000_000_000_000..1 << 53;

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
        let label = LabelId(self.intern(NameKind::VertexLabel, label).await?);
        let (number, id) = self.new_identity(ElementKind::Vertex, id).await?;
        let head = VertexHead { id, label, created: self.graph.clock.stamp() };
        self.change(Change::Put, |layout, emit| layout.vertex_cells(VertexNumber(number), &head, emit))?;
        Ok(VertexNumber(number))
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
        let label = LabelId(self.intern(NameKind::EdgeLabel, label).await?);
        let mut fields = Fields::new();
        self.set_fields(&mut fields, properties).await?;
        self.require_vertices(&[from, to]).await?;
        let (number, id) = self.new_identity(ElementKind::Edge, id).await?;
        let edge = EdgeRef::new(EdgeNumber(number), label, from, to);
        let record = EdgeRecord { edge, id, created: self.graph.clock.stamp(), fields };
        self.change(Change::Put, |layout, emit| layout.edge_cells(&record, emit))?;
        Ok(edge)
    }

    pub async fn set_vertex_property(&mut self, vertex: VertexNumber, new: NewProperty<'_>) -> Result<()> {
        let key = KeyId(self.intern(NameKind::Key, new.key).await?);
        self.require_vertices(&[vertex]).await?;
        let present = match new.cardinality {
            Cardinality::List => self.last_property(vertex, key).await?.into_iter().collect(),
            Cardinality::Single | Cardinality::Set => self.stored_properties(vertex, key, Tracking::Tracked).await?,
        };
        let single = new.cardinality == Cardinality::Single;
        if !new.value.is_null() {
            // TinkerPop keeps the property that already has the value, and only updates its meta-properties.
            let same = present.iter().find(|old| new.cardinality == Cardinality::Set && old.value == new.value);
            let mut property = match same {
                Some(same) => same.clone(),
                None => StoredProperty {
                    key,
                    position: present.last().filter(|_| !single).map_or(0, |last| last.position + 1),
                    id: self.new_property_id(new.id).await?,
                    value: new.value.clone(),
                    fields: Fields::new(),
                },
            };
            self.set_fields(&mut property.fields, &new.meta).await?;
            self.change(Change::Put, |layout, emit| layout.property_cell(vertex, &property, emit))?;
        }
        let replaced = present.iter().filter(|old| single && (old.position > 0 || new.value.is_null()));
        replaced
            .into_iter()
            .try_for_each(|old| self.change(Change::Delete, |layout, emit| layout.property_cell(vertex, old, emit)))
    }

    /// Sets a property of an edge. A null removes it.
    pub async fn set_edge_property(&mut self, edge: EdgeNumber, key: &str, value: Value) -> Result<()> {
        let mut record = None;
        self.fetch(&Edges, &[edge], Tracking::Guarded, |_, stored| record = stored.as_deref().cloned()).await?;
        let Some(mut record) = record else {
            return if value.is_null() { Ok(()) } else { Err(GraphError::Dropped(ElementKind::Edge)) };
        };
        self.set_fields(&mut record.fields, &[(key, value)]).await?;
        self.change(Change::Put, |layout, emit| layout.edge_record_cell(&record, emit))
    }

    /// Sets a meta-property. A null removes it.
    pub async fn set_meta_property(&mut self, property: &VertexPropertyRef, key: &str, value: Value) -> Result<()> {
        let present = self.stored_properties(property.vertex, property.key, Tracking::Guarded).await?;
        let Some(mut stored) = locate(&present, property).cloned() else {
            let dropped = GraphError::Invalid(format!("the property {} was dropped or replaced", property.name));
            return if value.is_null() { Ok(()) } else { Err(dropped) };
        };
        self.set_fields(&mut stored.fields, &[(key, value)]).await?;
        self.change(Change::Put, |layout, emit| layout.property_cell(property.vertex, &stored, emit))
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

    async fn set_fields(&mut self, fields: &mut Fields, changes: &[(&str, Value)]) -> Result<()> {
        for (key, value) in changes {
            let key = KeyId(self.intern(NameKind::Key, key).await?);
            match (fields.iter().position(|(present, _)| *present == key), value.is_null()) {
                (Some(index), true) => drop(fields.remove(index)),
                (Some(index), false) => fields[index].1 = value.clone(),
                (None, true) => {}
                (None, false) => fields.push((key, value.clone())),
            }
        }
        Ok(())
    }

    async fn require_vertices(&mut self, vertices: &[VertexNumber]) -> Result<()> {
        let mut missing = None;
        self.fetch(&Heads, vertices, Tracking::Guarded, |index, head| {
            missing = missing.or(head.is_none().then_some(vertices[index]))
        })
        .await?;
        match missing {
            None => Ok(()),
            Some(vertex) if self.dropped_vertices.as_ref().is_some_and(|dropped| dropped.contains_key(&vertex)) => {
                Err(GraphError::Dropped(ElementKind::Vertex))
            }
            Some(vertex) => Err(self.missing("vertex", vertex.0)),
        }
    }

    /// A number and an id for a new element.
    async fn new_identity(&mut self, kind: ElementKind, supplied: Option<Id>) -> Result<(u64, Id)> {
        if let Some(id) = &supplied {
            check_length(id)?;
            if self.is_taken(kind, id).await? {
                return Err(GraphError::DuplicateId { kind, id: id.clone() });
            }
        }
        let number = self.new_number(kind, supplied.is_none()).await?;
        let mut key = Vec::new();
        self.layout().put_row_key(&mut key, kind, number);
        self.kv.assume_empty(Store::Edges, key.into());
        if let Some(id) = supplied {
            return Ok((number, id));
        }
        let mut id = generated_id(number);
        // A restored graph has supplied ids that another graph generated.
        let mut taken = !self
            .read_slice(SuppliedIds(kind).request(self.layout(), &[id.clone()]), Tracking::Guarded)
            .await?
            .is_empty();
        while taken {
            id = Id::Long(fastrand::i64(SUBSTITUTE_IDS));
            taken = self.is_taken(kind, &id).await?;
        }
        Ok((number, id))
    }

    async fn is_taken(&mut self, kind: ElementKind, id: &Id) -> Result<bool> {
        Ok(self.find(kind, std::slice::from_ref(id), Tracking::Guarded).await?[0].is_some())
    }

    /// On a remote backend, takes ever more numbers at once and checks their generated ids in one round trip.
    async fn new_number(&mut self, kind: ElementKind, generates_id: bool) -> Result<u64> {
        let index = usize::from(kind == ElementKind::Edge);
        if self.spare_numbers[index].0.is_empty() {
            let count = self.spare_numbers[index].1;
            let numbers = [&self.graph.vertex_numbers, &self.graph.edge_numbers][index].take(count).await?;
            if generates_id && self.is_remote() {
                let ids: Vec<Id> = numbers.clone().map(generated_id).collect();
                self.read_ahead(|layout| vec![SuppliedIds(kind).request(layout, &ids)]).await?;
            }
            let next_count = if self.is_remote() { (count * 8).min(MOST_SPARE_NUMBERS) } else { 1 };
            self.spare_numbers[index] = (numbers, next_count);
        }
        let spare = &mut self.spare_numbers[index].0;
        spare.start += 1;
        Ok(spare.start - 1)
    }

    async fn new_property_id(&mut self, supplied: Option<Id>) -> Result<Id> {
        let numbers = &self.graph.property_numbers;
        let Some(id) = supplied else { return Ok(generated_id(numbers.take(1).await?.start)) };
        check_length(&id)?;
        if let Some(number) = generating_number(&id) {
            numbers.skip_past(number).await?;
        }
        Ok(id)
    }
}

fn check_length(id: &Id) -> Result<()> {
    if is_too_long(id) {
        Err(GraphError::Invalid(format!("an id can not be longer than {MAX_ID_BYTES} bytes")))
    } else {
        Ok(())
    }
}
