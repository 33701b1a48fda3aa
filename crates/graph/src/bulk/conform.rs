//! Brings one element into the form that the schema gives it, or refuses it: names, types, cardinality and the keys
//! that a label may have. What concerns several elements is left to [`super::claims`].

use std::sync::Arc;

use foldhash::HashMap;
use smol_str::SmolStr;
use yanus_graph_codec::{Cardinality, Edge, KeyId, LabelId, Value, Vertex, VertexProperty};

use crate::schema::Rules;
use crate::{Graph, GraphError, NameKind, Result};

/// The id of no name. It stands for one that the graph has yet to make, and which therefore has no rules.
pub const UNMADE: u32 = 0;

pub struct Conformer {
    graph: Graph,
    rules: Arc<Rules>,
}

impl Conformer {
    /// `None` if every element may stay as it is.
    pub fn new(graph: &Graph, rules: &Arc<Rules>) -> Option<Self> {
        (!rules.keys.is_empty() || !graph.options.makes_names())
            .then(|| Self { graph: graph.clone(), rules: rules.clone() })
    }

    pub fn conform(&self, element: &Value) -> Result<Value> {
        Ok(match element {
            Value::Vertex(vertex) => Value::Vertex(Arc::new(self.vertex(vertex)?)),
            Value::Edge(edge) => Value::Edge(Arc::new(self.edge(edge)?)),
            other => other.clone(),
        })
    }

    fn vertex(&self, vertex: &Vertex) -> Result<Vertex> {
        let label = self.label(NameKind::VertexLabel, &vertex.label)?;
        let mut properties: Vec<VertexProperty> = Vec::with_capacity(vertex.properties.len());
        // Where each value of a set is, and with `None` the one value of a single key.
        let mut places: HashMap<(KeyId, Option<Value>), usize> = HashMap::default();
        for given in vertex.properties.iter().filter(|property| !property.value.is_null()) {
            let Some(key) = self.key(&given.key, Some(label))? else { continue };
            let (value, meta) = (self.rules.converted(key, &given.value)?, self.fields(&given.properties, None)?);
            let cardinality = self.rules.keys.get(&key).map_or(Cardinality::List, |key| key.cardinality);
            if cardinality != Cardinality::List {
                let place = (key, (cardinality == Cardinality::Set).then(|| value.clone()));
                let first = *places.entry(place).or_insert(properties.len());
                if let Some(same) = properties.get_mut(first) {
                    if cardinality == Cardinality::Single {
                        let name = &given.key;
                        return Err(GraphError::Schema(format!(
                            "the key {name} is declared as single, and this vertex has several values for it"
                        )));
                    }
                    same.properties.retain(|(old, _)| meta.iter().all(|(new, _)| new != old));
                    same.properties.extend(meta);
                    continue;
                }
            }
            properties.push(VertexProperty { id: given.id.clone(), key: given.key.clone(), value, properties: meta });
        }
        Ok(Vertex { id: vertex.id.clone(), label: vertex.label.clone(), properties })
    }

    fn edge(&self, edge: &Edge) -> Result<Edge> {
        let label = self.label(NameKind::EdgeLabel, &edge.label)?;
        Ok(Edge {
            id: edge.id.clone(),
            label: edge.label.clone(),
            out_vertex: edge.out_vertex.clone(),
            in_vertex: edge.in_vertex.clone(),
            properties: self.fields(&edge.properties, Some(label))?,
        })
    }

    /// Those of an edge with this label, or with `None` those of a property.
    fn fields(&self, given: &[(SmolStr, Value)], label: Option<(LabelId, &str)>) -> Result<Vec<(SmolStr, Value)>> {
        let mut fields = Vec::with_capacity(given.len());
        for (name, value) in given.iter().filter(|(_, value)| !value.is_null()) {
            let Some(key) = self.key(name, label)? else { continue };
            label.map_or(Ok(()), |_| self.rules.check_edge_key(key))?;
            fields.push((name.clone(), self.rules.converted(key, value)?));
        }
        Ok(fields)
    }

    fn label<'a>(&self, kind: NameKind, name: &'a str) -> Result<(LabelId, &'a str)> {
        Ok((LabelId(self.name(kind, name)?.unwrap_or(UNMADE)), name))
    }

    /// `None` if the property is to be left out.
    fn key(&self, name: &str, label: Option<(LabelId, &str)>) -> Result<Option<KeyId>> {
        let options = &self.graph.options;
        let Some(key) = self.name(NameKind::Key, name)?.map(KeyId) else { return Ok(None) };
        match label {
            Some((label, label_name)) if options.enforces_constraints() && !self.rules.lists_property(label, key) => {
                Ok(options.allows_unlisted_property(label_name, name)?.then_some(key))
            }
            _ => Ok(Some(key)),
        }
    }

    fn name(&self, kind: NameKind, name: &str) -> Result<Option<u32>> {
        let known = self.graph.known_name(&self.rules, kind, name);
        Ok(self.graph.may_write_name(&self.rules, kind, name, known)?.then(|| known.unwrap_or(UNMADE)))
    }
}
