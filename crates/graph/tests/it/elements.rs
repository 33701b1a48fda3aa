//! Ids, paging and stored state, through the graph's own API.

use std::sync::Arc;

use bytes::Bytes;
use yanus_embedded_backend::EmbeddedBackend;
use yanus_graph::{Detail, Graph, GraphError, GraphOptions, NameKind, NewProperty, Transaction, VertexScan};
use yanus_graph_codec::layout::{Side, generated_id};
use yanus_graph_codec::{Id, LabelId, Value, VertexNumber};
use yanus_kv_spi::{self as kv, Access, Backend, CellAddress, CountingBackend, Store};

async fn backend() -> CountingBackend {
    CountingBackend::new(EmbeddedBackend::in_memory().await.unwrap())
}

async fn open(backend: &Arc<CountingBackend>) -> Graph {
    Graph::open(backend.clone(), GraphOptions::default()).await.unwrap()
}

async fn ids(txn: &mut Transaction, vertices: &[VertexNumber]) -> Vec<Id> {
    let mut ids = Vec::new();
    txn.vertex_heads(vertices, |_, head| ids.push(head.id.clone())).await.unwrap();
    ids
}

#[tokio::test]
async fn generated_ids_avoid_those_that_a_restore_supplied() {
    let graph = open(&Arc::new(backend().await)).await;
    let mut txn = graph.write().await.unwrap();
    let mut vertices = Vec::new();
    for number in (1..=20).rev() {
        vertices.push(txn.add_vertex("restored", Some(generated_id(number + 10))).await.unwrap());
    }
    for _ in 0..20 {
        vertices.push(txn.add_vertex("new", None).await.unwrap());
    }
    txn.commit().await.unwrap();

    let mut txn = graph.write().await.unwrap();
    let ids = ids(&mut txn, &vertices).await;
    assert_eq!(txn.find_vertices(&ids).await.unwrap(), vertices.iter().copied().map(Some).collect::<Vec<_>>());
    // The first vertex has number 1 but another id, so the id that number 1 would generate is free.
    assert_eq!(txn.find_vertices(&[generated_id(1)]).await.unwrap(), [None]);
    let again = txn.add_vertex("again", ids.last().cloned()).await;
    assert!(matches!(again, Err(GraphError::DuplicateId { .. })));
}

#[tokio::test]
async fn generated_property_ids_avoid_supplied_ones() {
    let graph = open(&Arc::new(backend().await)).await;
    let mut txn = graph.write().await.unwrap();
    let vertex = txn.add_vertex("v", None).await.unwrap();
    for (key, id) in [("a", Some(generated_id(2))), ("b", None), ("c", None)] {
        txn.set_vertex_property(vertex, NewProperty { id, ..NewProperty::single(key, 1.into()) }).await.unwrap();
    }
    let mut ids = Vec::new();
    txn.vertex_properties(&[vertex], None, |_, all| ids.extend(all.iter().map(|one| one.id.clone()))).await.unwrap();
    assert_eq!(ids, [2, 3, 4].map(generated_id));
}

#[tokio::test]
async fn an_overlong_id_is_refused_and_finds_nothing() {
    let graph = open(&Arc::new(backend().await)).await;
    let (mut txn, long) = (graph.write().await.unwrap(), Id::from("x".repeat(100_000)));
    assert!(matches!(txn.add_vertex("v", Some(long.clone())).await, Err(GraphError::Invalid(_))));
    let vertex = txn.add_vertex("v", Some(7.into())).await.unwrap();
    assert_eq!(txn.find_vertices(&[long, 7.into()]).await.unwrap(), [None, Some(vertex)]);
}

#[tokio::test]
async fn a_supernode_is_paged_in_order_and_never_scanned_for_one_edge() {
    // A random draw at each commit can start tidying, whose reads would be counted too.
    fastrand::seed(1);
    for backend in [backend().await, backend().await.remote().sharded().short_pages(700)] {
        let backend = Arc::new(backend);
        let graph = open(&backend).await;
        let mut txn = graph.write().await.unwrap();
        let mut vertices = vec![txn.add_vertex("hub", None).await.unwrap()];
        for id in 0..10_000 {
            vertices.push(txn.add_vertex("spoke", None).await.unwrap());
            txn.add_edge(vertices[0], "to", vertices[id + 1], Some(Id::Long(id as i64)), &[]).await.unwrap();
        }
        txn.commit().await.unwrap();

        let mut txn = graph.read().await.unwrap();
        let label = LabelId(txn.name_id(NameKind::EdgeLabel, "to").await.unwrap().unwrap());
        backend.take_counts();
        let between = txn.edges_between(vertices[0], label, vertices[5001]).await.unwrap();
        assert_eq!(txn.find_edges(&[5000.into()]).await.unwrap(), [Some(between[0])]);
        assert_eq!(backend.take_counts().cells, 3);

        // The second time round, a local graph answers from its cache.
        for _ in 0..2 {
            let mut cursor = txn.adjacency(&vertices[..1], &[(Side::Out, Some(label))]).await.unwrap().remove(0);
            let mut others = Vec::new();
            while !cursor.links().is_empty() {
                others.extend(cursor.links().iter().map(|link| link.other));
                txn.turn_page(&mut cursor).await.unwrap();
            }
            assert_eq!(others, vertices[1..]);
            assert_eq!(
                txn.degrees(&[vertices[0], vertices[1], vertices[0]], &[(Side::Out, None)]).await.unwrap(),
                [10_000, 0, 10_000]
            );

            let (mut scan, mut listed) = (VertexScan::new(None), Vec::new());
            while let Some(page) = txn.next_vertices(&mut scan).await.unwrap() {
                listed.extend_from_slice(&page);
            }
            assert_eq!(listed, vertices);
        }
    }
}

#[tokio::test]
async fn names_made_by_another_server_are_found() {
    let backend = Arc::new(backend().await.remote());
    let (here, there) = (open(&backend).await, open(&backend).await);
    for (graph, label) in [(&there, "theirs"), (&here, "ours"), (&there, "later")] {
        let mut txn = graph.write().await.unwrap();
        txn.add_vertex(label, Some(label.into())).await.unwrap();
        txn.commit().await.unwrap();
    }
    let mut txn = here.read().await.unwrap();
    let found = txn.find_vertices(&["theirs", "ours", "later"].map(Id::from)).await.unwrap();
    let mut values: Vec<Value> = found.into_iter().flatten().map(Value::VertexRef).collect();
    txn.detach(&mut values, Detail::IdAndLabel).await.unwrap();
    let labels = values.iter().map(|value| if let Value::Vertex(vertex) = value { vertex.label.as_str() } else { "" });
    assert_eq!(labels.collect::<Vec<_>>(), ["theirs", "ours", "later"]);
}

#[tokio::test]
async fn an_unknown_format_is_refused() {
    let backend: Arc<dyn Backend> = Arc::new(backend().await);
    Graph::open(backend.clone(), GraphOptions::default()).await.unwrap();
    let cell = CellAddress { store: Store::System, key: Bytes::from_static(b"format"), column: Bytes::new() };
    let mut txn = kv::Transaction::begin(&*backend, Access::ReadWrite).await.unwrap();
    assert_eq!(txn.get(&cell).await.unwrap().unwrap().as_ref(), [1, 0]);
    txn.put(cell, Bytes::from_static(&[2, 0, 0])).unwrap();
    txn.commit().await.unwrap();
    assert!(matches!(Graph::open(backend, GraphOptions::default()).await, Err(GraphError::UnknownFormat(2))));
}
