//! Elements with every part filled in.

use yanus_graph_codec::{Edge, Value, Vertex, VertexProperty};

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
