//! Loads, judged by what transactions then see and by the cells in the store.

mod contents;
mod interruption;
mod refusal;
mod schema;
mod store;

use std::sync::Arc;

use yanus_graph_codec::layout::Side;
use yanus_graph_codec::{Edge, Id, Value, Vertex, VertexProperty};

use super::{Input, LoadError, LoadOptions, Loaded, Phase};
use crate::{Detail, EdgeScan, Graph, GraphError, GraphOptions, VertexScan};
use store::{Kind, TestStore};

/// Small enough that a few thousand elements spill everywhere, and that runs are merged in more than one pass.
const TINY_BUDGET: usize = 16 << 10;

fn budget(memory_budget: usize) -> LoadOptions {
    LoadOptions { memory_budget, ..LoadOptions::default() }
}

async fn open(store: &Arc<TestStore>) -> Graph {
    Graph::open(store.clone(), GraphOptions::default()).await.unwrap()
}

fn bare(id: impl Into<Value>, label: &str) -> Vertex {
    Vertex { id: id.into(), label: label.into(), properties: Vec::new() }
}

fn vertex(id: impl Into<Value>, label: &str, properties: &[(&str, Value)]) -> Value {
    let property = |(key, value): &(&str, Value)| VertexProperty {
        id: Value::Null,
        key: (*key).into(),
        value: value.clone(),
        properties: Vec::new(),
    };
    Value::Vertex(Arc::new(Vertex { properties: properties.iter().map(property).collect(), ..bare(id, label) }))
}

fn edge(id: impl Into<Value>, from: impl Into<Value>, to: impl Into<Value>, properties: &[(&str, Value)]) -> Value {
    let properties = properties.iter().map(|(key, value)| ((*key).into(), value.clone())).collect();
    let (out_vertex, in_vertex) = (bare(from, ""), bare(to, ""));
    Value::Edge(Arc::new(Edge { id: id.into(), label: "to".into(), out_vertex, in_vertex, properties }))
}

/// One element on each line, from line 1.
fn input(name: &str, elements: Vec<Value>) -> Input {
    Input::new(name, move |sink| Ok((1..).zip(&elements).try_for_each(|(line, element)| sink.push(line, element))?))
}

async fn load(graph: &Graph, elements: Vec<Value>) -> Result<Loaded, LoadError> {
    graph.load(vec![input("a", elements)], LoadOptions::default()).await
}

/// Vertices with ids of both kinds, and then edges at random between them.
fn random_graph(vertices: i64, edges: i64) -> (Vec<Value>, Vec<Value>) {
    let mut random = fastrand::Rng::with_seed(7);
    let id = |n: i64| {
        if n % 3 == 0 { Value::from(format!("a vertex with a long name, {n}")) } else { (n * 7919 % 10_007).into() }
    };
    let mut end = || id(random.i64(0..vertices));
    let vertex = |n| vertex(id(n), ["even", "odd"][n as usize % 2], &[("n", n.into()), ("n", "again".into())]);
    ((0..vertices).map(vertex).collect(), (0..edges).map(|n| edge(-n, end(), end(), &[("n", n.into())])).collect())
}

/// Every vertex and then every edge, in the graph's order. Checks on the way that all routes to an element agree.
async fn elements(graph: &Graph) -> Vec<Value> {
    let mut txn = graph.read().await.unwrap();
    let (mut vertices, mut scan) = (Vec::new(), VertexScan::new(None));
    while let Some(page) = txn.next_vertices(&mut scan).await.unwrap() {
        vertices.extend(page.iter().copied());
    }
    let (mut edges, mut scan) = (Vec::new(), EdgeScan::default());
    while let Some(page) = txn.next_edges(&mut scan).await.unwrap() {
        edges.extend(page);
    }
    edges.sort_by_key(|edge| edge.number());
    for side in Side::BOTH {
        let mut linked = Vec::new();
        for list in txn.adjacency(&vertices, &[(side, None)]).await.unwrap() {
            assert!(!list.has_more() && list.links().is_sorted_by_key(|link| (link.label(), link.edge_number())));
            linked.extend(list.links().iter().map(|link| link.edge(list.vertex(), side)));
        }
        linked.sort_by_key(|edge| edge.number());
        assert_eq!(linked, edges);
    }
    for edge in edges.iter().take(50) {
        assert!(txn.edges_between(edge.out_vertex(), edge.label(), edge.in_vertex()).await.unwrap().contains(edge));
    }

    let mut values: Vec<Value> =
        vertices.iter().copied().map(Value::VertexRef).chain(edges.iter().copied().map(Value::EdgeRef)).collect();
    txn.detach(&mut values, Detail::WithProperties).await.unwrap();
    let ids: Vec<Id> = values.iter().map(id_of).collect();
    let (vertex_ids, edge_ids) = ids.split_at(vertices.len());
    assert!(txn.find_vertices(vertex_ids).await.unwrap().into_iter().eq(vertices.into_iter().map(Some)));
    assert!(txn.find_edges(edge_ids).await.unwrap().into_iter().eq(edges.into_iter().map(Some)));
    values
}

fn id_of(element: &Value) -> Id {
    let id = match element {
        Value::Vertex(vertex) => &vertex.id,
        Value::Edge(edge) => &edge.id,
        other => panic!("{other:?} is no element"),
    };
    Id::from_value(id).unwrap()
}

/// All that a load is given of each element, since elements compare by id alone.
fn describe(elements: &[Value]) -> Vec<String> {
    let describe = |element: &Value| match element {
        Value::Vertex(vertex) => {
            let properties: Vec<_> = vertex.properties.iter().map(|it| (&it.key, &it.value, &it.properties)).collect();
            format!("{:?} {} {properties:?}", vertex.id, vertex.label)
        }
        Value::Edge(it) => {
            format!("{:?} {} {:?} {:?} {:?}", it.id, it.label, it.out_vertex.id, it.in_vertex.id, it.properties)
        }
        other => panic!("{other:?} is no element"),
    };
    elements.iter().map(describe).collect()
}

async fn assert_holds(graph: &Graph, expected: &[Value]) {
    assert_eq!(describe(&elements(graph).await), describe(expected));
}
