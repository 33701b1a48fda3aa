//! Elements with every part filled in.

use std::sync::Arc;

use yanus_graph_codec::{Edge, Subgraph, Value, Vertex, VertexProperty};

pub fn name(id: i64, value: &str) -> VertexProperty {
    VertexProperty {
        id: id.into(),
        key: "name".into(),
        value: value.into(),
        properties: vec![("since".into(), 1815.into())],
    }
}

pub fn vertex() -> Vertex {
    Vertex { id: 1i64.into(), label: "person".into(), properties: vec![name(10, "Ada"), name(11, "Augusta")] }
}

pub fn edge() -> Edge {
    let end = |id: Value, label: &str| Vertex { id, label: label.into(), properties: Vec::new() };
    Edge {
        id: 7i64.into(),
        label: "wrote".into(),
        out_vertex: end(1i64.into(), "person"),
        in_vertex: end("g".into(), "note"),
        properties: vec![("year".into(), 1843.into())],
    }
}

pub fn date_time(text: &str) -> Value {
    chrono::DateTime::parse_from_rfc3339(text).unwrap().into()
}

pub fn bulk_set() -> Value {
    Value::BulkSet(Arc::new([("a".into(), 1), ("b".into(), 1), ("a".into(), 1)].into_iter().collect()))
}

pub fn tree() -> Value {
    let above = |below, object: &str| Value::Tree(Arc::new([(object.into(), below)].into_iter().collect()));
    ["b", "a"].into_iter().fold(Value::Tree(Arc::default()), above)
}

pub fn graph() -> Value {
    let vertices = [vertex(), edge().in_vertex].into_iter().map(Value::from).collect();
    Value::Graph(Arc::new(Subgraph { vertices, edges: [edge().into()].into_iter().collect() }))
}
