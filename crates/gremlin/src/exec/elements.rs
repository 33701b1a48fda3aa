//! Reads ids, labels and properties for a batch of values, with one graph call for each kind of element in it.

use std::sync::Arc;

use chrono::{DateTime, TimeDelta};
use smol_str::SmolStr;
use yanus_graph::{NameKind, Times};
use yanus_graph_codec::layout::StoredProperty;
use yanus_graph_codec::{EdgeNumber, KeyId, Property, T, Value, VertexNumber, VertexPropertyRef};

use super::Run;
use crate::{GremlinError, Result};

/// The elements of a batch by kind, each with its index in the batch.
#[derive(Default)]
struct Elements<'a> {
    vertices: (Vec<usize>, Vec<VertexNumber>),
    edges: (Vec<usize>, Vec<EdgeNumber>),
    properties: (Vec<usize>, Vec<&'a VertexPropertyRef>),
    others: Vec<(usize, &'a Value)>,
}

impl<'a> Elements<'a> {
    fn sort(values: impl Iterator<Item = &'a Value>) -> Self {
        let mut sorted = Self::default();
        let expected = values.size_hint().0;
        sorted.vertices = (Vec::with_capacity(expected), Vec::with_capacity(expected));
        for (index, value) in values.enumerate() {
            match value {
                Value::VertexRef(vertex) => sorted.vertices.extend([(index, *vertex)]),
                Value::EdgeRef(edge) => sorted.edges.extend([(index, edge.number())]),
                Value::VertexPropertyRef(property) => sorted.properties.extend([(index, &**property)]),
                other => sorted.others.push((index, other)),
            }
        }
        sorted
    }

    /// An element that the graph does not have is still an element, with no properties.
    fn require_all(&self, step: &str) -> Result<()> {
        let is_element = |value: &Value| matches!(value, Value::Vertex(_) | Value::Edge(_) | Value::VertexProperty(_));
        let stranger = self.others.iter().find(|(_, value)| !is_element(value));
        stranger.map_or(Ok(()), |(_, value)| Err(GremlinError::wrong_type(step, "an element", value)))
    }
}

/// Whether properties are wanted as bare values or as properties.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PropertyForm {
    Value,
    Property,
}

/// A property of the element at `index` in a batch.
pub(crate) struct OwnedProperty {
    pub(crate) index: usize,
    pub(crate) key: SmolStr,
    pub(crate) value: Value,
}

impl Run<'_> {
    pub(crate) async fn key_id(&mut self, key: &str) -> Result<Option<KeyId>> {
        Ok(self.txn.name_id(NameKind::Key, key).await?.map(KeyId))
    }

    /// Calls `visit` with the values of `key`, for at least the elements that have some. It skips other values.
    pub(crate) async fn visit_values<'v>(
        &mut self,
        values: impl Iterator<Item = &'v Value> + Send,
        key: &str,
        mut visit: impl FnMut(usize, &[Value]) + Send,
    ) -> Result<()> {
        let Elements { vertices, edges, properties, .. } = Elements::sort(values);
        if key.starts_with('~') {
            let found = Box::pin(self.implicit_values(&vertices, &edges, key)).await?;
            found.into_iter().for_each(|(index, value)| visit(index, &[value]));
            return Ok(());
        }
        let Some(key) = self.key_id(key).await? else { return Ok(()) };
        if !vertices.1.is_empty() {
            self.txn.vertex_values(&vertices.1, key, |index, values| visit(vertices.0[index], values)).await?;
        }
        let mut visit_fields = |index: usize, fields: &[(KeyId, Value)]| {
            if let Some((_, value)) = fields.iter().find(|(own, _)| *own == key) {
                visit(index, std::slice::from_ref(value));
            }
        };
        if !edges.1.is_empty() {
            self.txn.edge_records(&edges.1, |index, record| visit_fields(edges.0[index], &record.fields)).await?;
        }
        if !properties.1.is_empty() {
            let meta = self.txn.meta_properties(&properties.1).await?;
            properties.0.iter().zip(&meta).for_each(|(&index, fields)| visit_fields(index, fields));
        }
        Ok(())
    }

    /// The values of a key that the graph keeps by itself: when an element was made and last changed, and how long it lives.
    async fn implicit_values(
        &mut self,
        vertices: &(Vec<usize>, Vec<VertexNumber>),
        edges: &(Vec<usize>, Vec<EdgeNumber>),
        key: &str,
    ) -> Result<Vec<(usize, Value)>> {
        let instant = |micros: u64| {
            DateTime::from_timestamp_micros(micros as i64).map(|time| Value::DateTime(time.fixed_offset()))
        };
        let value = |times: Times| match key {
            "~created" | "~timestamp" => instant(times.created),
            "~updated" => instant(times.updated),
            "~expires" => instant(times.expires?),
            // The element's stamp comes a little after the time from which its life is counted.
            "~ttl" => TimeDelta::try_seconds(
                times.expires.map_or(0, |end| end.saturating_sub(times.created).div_ceil(1_000_000)) as i64,
            )
            .map(Value::Duration),
            _ => None,
        };
        let times = [self.txn.vertex_times(&vertices.1).await?, self.txn.edge_times(&edges.1).await?].concat();
        Ok(vertices
            .0
            .iter()
            .chain(&edges.0)
            .zip(times)
            .filter_map(|(&index, times)| Some((index, value(times)?)))
            .collect())
    }

    /// The properties of each element in turn: those of `keys` in that order, or with `None` all.
    pub(crate) async fn properties(
        &mut self,
        step: &str,
        values: &[&Value],
        keys: Option<&[SmolStr]>,
        form: PropertyForm,
    ) -> Result<Vec<OwnedProperty>> {
        let elements = Elements::sort(values.iter().copied());
        elements.require_all(step)?;
        let Elements { vertices, edges, properties, .. } = elements;
        let mut wanted = Vec::new();
        for key in keys.unwrap_or_default() {
            wanted.extend(self.key_id(key).await?.filter(|key| !wanted.contains(key)));
        }
        let wanted = keys.map(|_| wanted.as_slice());

        // Names are filled in last, since looking one up may wait for the store.
        let mut found: Vec<(usize, KeyId, Value)> = Vec::with_capacity(values.len());
        if !vertices.1.is_empty() {
            self.vertex_properties(&vertices, wanted, form, &mut found).await?;
        }
        let mut add_fields = |index: usize, fields: &[(KeyId, Value)]| {
            let owned = |(key, value): &(KeyId, Value)| (index, *key, value.clone());
            match wanted {
                None => found.extend(fields.iter().map(owned)),
                Some(keys) => {
                    found.extend(keys.iter().filter_map(|key| fields.iter().find(|(own, _)| own == key)).map(owned))
                }
            }
        };
        if !edges.1.is_empty() {
            self.txn.edge_records(&edges.1, |index, record| add_fields(edges.0[index], &record.fields)).await?;
        }
        if !properties.1.is_empty() {
            let meta = self.txn.meta_properties(&properties.1).await?;
            properties.0.iter().zip(&meta).for_each(|(&index, fields)| add_fields(index, fields));
        }
        found.sort_by_key(|&(index, ..)| index);

        let (mut named, mut names) = (Vec::with_capacity(found.len()), NameMemo::default());
        for (index, key, mut value) in found {
            let key = names.get(self, key.0).await?;
            match &mut value {
                Value::VertexPropertyRef(property) => Arc::make_mut(property).name = key.clone(),
                _ if form == PropertyForm::Value => {}
                bare => {
                    let property =
                        Property { key: key.clone(), value: std::mem::take(bare), owner: values[index].clone() };
                    *bare = Value::Property(Arc::new(property));
                }
            }
            named.push(OwnedProperty { index, key, value });
        }
        for key in keys.unwrap_or_default().iter().filter(|key| form == PropertyForm::Value && key.starts_with('~')) {
            let found = Box::pin(self.implicit_values(&vertices, &edges, key)).await?;
            named.extend(found.into_iter().map(|(index, value)| OwnedProperty { index, key: key.clone(), value }));
            named.sort_by_key(|property| property.index);
        }
        Ok(named)
    }

    async fn vertex_properties(
        &mut self,
        (indexes, vertices): &(Vec<usize>, Vec<VertexNumber>),
        keys: Option<&[KeyId]>,
        form: PropertyForm,
        found: &mut Vec<(usize, KeyId, Value)>,
    ) -> Result<()> {
        let in_form = |index: usize, stored: &StoredProperty| {
            let StoredProperty { key, position, .. } = *stored;
            let mut value = stored.value.clone();
            if form == PropertyForm::Property {
                let (vertex, id, name) = (vertices[index], stored.id.clone(), SmolStr::default());
                value =
                    Value::VertexPropertyRef(Arc::new(VertexPropertyRef { vertex, key, position, id, name, value }));
            }
            (indexes[index], key, value)
        };
        let Some(keys) = keys else {
            let add = |index, all: &[StoredProperty]| found.extend(all.iter().map(|stored| in_form(index, stored)));
            return Ok(self.txn.vertex_properties(vertices, None, add).await?);
        };
        if keys.len() > 1 {
            self.txn.expect_reads(vertices, Some(keys), &[]).await?;
        }
        for &key in keys {
            if form == PropertyForm::Value {
                let add =
                    |index, all: &[Value]| found.extend(all.iter().map(|value| (indexes[index], key, value.clone())));
                self.txn.vertex_values(vertices, key, add).await?;
            } else {
                let add = |index, all: &[StoredProperty]| found.extend(all.iter().map(|stored| in_form(index, stored)));
                self.txn.vertex_properties(vertices, Some(key), add).await?;
            }
        }
        Ok(())
    }

    /// The id, label, key or value of each, or `None` where it has no such thing.
    pub(crate) async fn tokens(&mut self, values: &[&Value], token: T) -> Result<Vec<Option<Value>>> {
        let mut found: Vec<Option<Value>> = values.iter().map(|value| own_token(value, token)).collect();
        if !matches!(token, T::Id | T::Label) {
            return Ok(found);
        }
        let Elements { vertices, edges, .. } = Elements::sort(values.iter().copied());
        if token == T::Id {
            self.txn
                .vertex_heads(&vertices.1, |index, head| found[vertices.0[index]] = Some(head.id.clone().into()))
                .await?;
            self.txn.edge_records(&edges.1, |index, edge| found[edges.0[index]] = Some(edge.id.clone().into())).await?;
            return Ok(found);
        }
        let edge_label = |(index, value): (usize, &&Value)| {
            if let Value::EdgeRef(edge) = value { Some((index, edge.label())) } else { None }
        };
        let mut labels: Vec<_> = values.iter().enumerate().filter_map(edge_label).collect();
        self.txn.vertex_heads(&vertices.1, |index, head| labels.push((vertices.0[index], head.label))).await?;
        let mut names = NameMemo::default();
        for (index, label) in labels {
            found[index] = Some(Value::String(names.get(self, label.0).await?));
        }
        Ok(found)
    }

    /// As [`Self::tokens`], but a value that has no such thing is an error.
    pub(crate) async fn required_tokens(&mut self, values: &[&Value], token: T) -> Result<Vec<Value>> {
        let expected = if matches!(token, T::Id | T::Label) { "an element" } else { "a property" };
        let found = self.tokens(values, token).await?.into_iter().zip(values);
        found
            .map(|(found, value)| found.ok_or_else(|| GremlinError::wrong_type(token.name(), expected, value)))
            .collect()
    }
}

/// What a value can tell without the store.
fn own_token(value: &Value, token: T) -> Option<Value> {
    Some(match (value, token) {
        (Value::VertexPropertyRef(property), T::Id) => property.id.clone().into(),
        (Value::VertexPropertyRef(property), T::Label | T::Key) => property.name.clone().into(),
        (Value::VertexPropertyRef(property), T::Value) => property.value.clone(),
        (Value::Property(property), T::Key) => property.key.clone().into(),
        (Value::Property(property), T::Value) => property.value.clone(),
        (Value::Vertex(vertex), T::Id) => vertex.id.clone(),
        (Value::Vertex(vertex), T::Label) => vertex.label.clone().into(),
        (Value::Edge(edge), T::Id) => edge.id.clone(),
        (Value::Edge(edge), T::Label) => edge.label.clone().into(),
        (Value::VertexProperty(property), T::Id) => property.id.clone(),
        (Value::VertexProperty(property), T::Label | T::Key) => property.key.clone().into(),
        (Value::VertexProperty(property), T::Value) => property.value.clone(),
        _ => return None,
    })
}

/// The names met lately in one batch, which saves a locked lookup for each.
#[derive(Default)]
struct NameMemo([(u32, SmolStr); 8]);

impl NameMemo {
    async fn get(&mut self, run: &mut Run<'_>, id: u32) -> Result<SmolStr> {
        let place = &mut self.0[id as usize % 8];
        if place.0 != id {
            *place = (id, run.txn.name(id).await?);
        }
        Ok(place.1.clone())
    }
}
