//! Turns handles into plain data that outlives the transaction.

use std::sync::Arc;

use foldhash::HashMap;
use smol_str::SmolStr;
use yanus_graph_codec::layout::{EdgeRecord, Fields, StoredProperty, VertexHead};
use yanus_graph_codec::{
    Edge, EdgeNumber, Path, Property, Subgraph, Value, Vertex, VertexNumber, VertexProperty, VertexPropertyRef,
};

use super::Transaction;
use crate::Result;

/// How much of an element to copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    IdAndLabel,
    WithProperties,
}

/// The handles within some values.
#[derive(Default)]
struct Handles<'a> {
    vertices: Vec<VertexNumber>,
    edges: Vec<EdgeNumber>,
    /// The ends of those edges.
    ends: Vec<VertexNumber>,
    properties: Vec<&'a VertexPropertyRef>,
}

impl<'a> Handles<'a> {
    /// Returns whether `value` holds anything that belongs to the transaction.
    fn collect(&mut self, value: &'a Value) -> bool {
        match value {
            Value::VertexRef(vertex) => self.vertices.push(*vertex),
            Value::EdgeRef(edge) => {
                self.edges.push(edge.number());
                self.ends.extend([edge.out_vertex(), edge.in_vertex()]);
            }
            Value::VertexPropertyRef(property) => self.properties.push(property),
            Value::Property(property) => return !property.owner.is_null(),
            Value::List(items) => return self.collect_all(items.iter()),
            Value::Set(items) => return self.collect_all(items.iter()),
            Value::BulkSet(items) => return self.collect_all(items.distinct()),
            Value::Graph(graph) => return self.collect_all(graph.vertices.iter().chain(&graph.edges)),
            Value::Map(map) | Value::Tree(map) => {
                return self.collect_all(map.iter().flat_map(|(key, value)| [key, value]));
            }
            Value::Entry(entry) => return self.collect_all([&entry.0, &entry.1]),
            Value::Path(path) => return self.collect_all(&path.objects),
            _ => return false,
        }
        true
    }

    fn collect_all(&mut self, values: impl IntoIterator<Item = &'a Value>) -> bool {
        values.into_iter().fold(false, |found, value| self.collect(value) | found)
    }
}

/// The plain form of each handle.
#[derive(Default)]
struct Detached {
    vertices: HashMap<VertexNumber, Arc<Vertex>>,
    edges: HashMap<EdgeNumber, Arc<Edge>>,
    properties: HashMap<VertexPropertyRef, Arc<VertexProperty>>,
}

impl Detached {
    fn replace(&self, value: &Value) -> Value {
        match value {
            Value::VertexRef(vertex) => Value::Vertex(self.vertices[vertex].clone()),
            Value::EdgeRef(edge) => Value::Edge(self.edges[&edge.number()].clone()),
            Value::VertexPropertyRef(property) => Value::VertexProperty(self.properties[&**property].clone()),
            Value::Property(property) => {
                Value::Property(Arc::new(Property { owner: Value::Null, ..(**property).clone() }))
            }
            Value::List(items) => Value::list(items.iter().map(|item| self.replace(item))),
            Value::Set(items) => Value::set(items.iter().map(|item| self.replace(item))),
            Value::Map(map) | Value::Tree(map) => {
                let map = Arc::new(map.iter().map(|(key, value)| (self.replace(key), self.replace(value))).collect());
                if matches!(value, Value::Tree(_)) { Value::Tree(map) } else { Value::Map(map) }
            }
            Value::BulkSet(items) => {
                Value::BulkSet(Arc::new(items.counts().map(|(item, count)| (self.replace(item), count)).collect()))
            }
            Value::Graph(graph) => {
                let [vertices, edges] =
                    [&graph.vertices, &graph.edges].map(|all| all.iter().map(|one| self.replace(one)).collect());
                Value::Graph(Arc::new(Subgraph { vertices, edges }))
            }
            Value::Entry(entry) => Value::Entry(Arc::new((self.replace(&entry.0), self.replace(&entry.1)))),
            Value::Path(path) => {
                let objects = path.objects.iter().map(|object| self.replace(object)).collect();
                Value::Path(Arc::new(Path { objects, labels: path.labels.clone() }))
            }
            plain => plain.clone(),
        }
    }
}

impl Transaction {
    /// Replaces every handle within `values`, at any depth, by the element that it stands for.
    pub async fn detach(&mut self, values: &mut [Value], detail: Detail) -> Result<()> {
        let mut handles = Handles::default();
        let holders: Vec<usize> = (0..values.len()).filter(|&index| handles.collect(&values[index])).collect();
        if !holders.is_empty() {
            let detached = Box::pin(self.read_handles(handles, detail)).await?;
            holders.into_iter().for_each(|index| values[index] = detached.replace(&values[index]));
        }
        Ok(())
    }

    async fn read_handles(&mut self, handles: Handles<'_>, detail: Detail) -> Result<Detached> {
        let Handles { mut vertices, mut edges, mut ends, properties } = handles;
        for numbers in [&mut vertices, &mut ends] {
            numbers.sort_unstable();
            numbers.dedup();
        }
        edges.sort_unstable();
        edges.dedup();
        if self.is_remote() {
            let keys = (detail == Detail::IdAndLabel || vertices.is_empty()).then_some([].as_slice());
            self.expect_reads(&[vertices.as_slice(), &ends].concat(), keys, &edges).await?;
        }

        let mut detached = Detached::default();
        let plain = self.plain_vertices(&vertices, detail).await?;
        detached.vertices.extend(vertices.into_iter().zip(plain.into_iter().map(Arc::new)));
        if !edges.is_empty() {
            let plain = self.plain_vertices(&ends, Detail::IdAndLabel).await?;
            let end = |vertex| plain[ends.partition_point(|&end| end < vertex)].clone();
            let mut records = Vec::with_capacity(edges.len());
            self.edge_records(&edges, |_, record| records.push(record.clone())).await?;
            for EdgeRecord { edge, id, fields, .. } in records {
                let plain = Edge {
                    id: id.into(),
                    label: self.name(edge.label().0).await?,
                    out_vertex: end(edge.out_vertex()),
                    in_vertex: end(edge.in_vertex()),
                    properties: if detail == Detail::WithProperties { self.named(fields).await? } else { Vec::new() },
                };
                detached.edges.insert(edge.number(), Arc::new(plain));
            }
        }
        if !properties.is_empty() {
            let meta = match detail {
                Detail::WithProperties => self.meta_properties(&properties).await?,
                Detail::IdAndLabel => vec![Fields::new(); properties.len()],
            };
            for (property, fields) in properties.into_iter().zip(meta) {
                let VertexPropertyRef { id, name, value, .. } = property.clone();
                let plain = VertexProperty { id: id.into(), key: name, value, properties: self.named(fields).await? };
                detached.properties.insert(property.clone(), Arc::new(plain));
            }
        }
        Ok(detached)
    }

    async fn plain_vertices(&mut self, vertices: &[VertexNumber], detail: Detail) -> Result<Vec<Vertex>> {
        let mut stored: Vec<(VertexHead, Vec<StoredProperty>)> = Vec::with_capacity(vertices.len());
        self.vertex_heads(vertices, |_, head| stored.push((head.clone(), Vec::new()))).await?;
        if detail == Detail::WithProperties {
            self.vertex_properties(vertices, None, |index, properties| stored[index].1 = properties.to_vec()).await?;
        }
        let mut plain = Vec::with_capacity(vertices.len());
        for (head, stored) in stored {
            let mut properties = Vec::with_capacity(stored.len());
            for StoredProperty { key, id, value, fields, .. } in stored {
                let key = self.name(key.0).await?;
                properties.push(VertexProperty { id: id.into(), key, value, properties: self.named(fields).await? });
            }
            plain.push(Vertex { id: head.id.into(), label: self.name(head.label.0).await?, properties });
        }
        Ok(plain)
    }

    /// Puts each key's name in place of its id.
    pub async fn named(&mut self, fields: Fields) -> Result<Vec<(SmolStr, Value)>> {
        let mut named = Vec::with_capacity(fields.len());
        for (key, value) in fields {
            named.push((self.name(key.0).await?, value));
        }
        Ok(named)
    }
}
