//! A load obeys the schema as a transaction does.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::{Duration, SystemTime};

use yanus_graph_codec::Cardinality;
use yanus_graph_codec::layout::ElementKind;
use yanus_kv_spi::{ByteRange, Order};

use super::store::Fault;
use super::*;
use crate::schema::{
    DataType, EdgeLabel, Index, IndexOn, Multiplicity, PropertyKey, SchemaChange, Undeclared, VertexLabel,
};
use crate::{NameKind, NewProperty, WallClock};

const MINUTE: Duration = Duration::from_secs(60);

fn link(label: &str, from: i64, to: i64, properties: &[(&str, Value)]) -> Value {
    let Value::Edge(plain) = edge(Value::Null, from, to, properties) else { unreachable!() };
    Value::Edge(Arc::new(Edge { label: label.into(), ..(*plain).clone() }))
}

fn long_name(end: &str) -> Value {
    format!("{}{end}", "x".repeat(300)).into()
}

fn schema() -> Vec<SchemaChange> {
    let limited = |name, multiplicity| EdgeLabel::new(name).multiplicity(multiplicity).into();
    let by_n = IndexOn::EdgesOfVertex { label: "to".into(), direction: yanus_graph_codec::Direction::Both };
    vec![
        PropertyKey::new("age", DataType::Long).into(),
        PropertyKey::new("tag", DataType::String).cardinality(Cardinality::Set).into(),
        VertexLabel::new("event").set_static().into(),
        limited("mother", Multiplicity::ManyToOne),
        limited("owns", Multiplicity::OneToMany),
        limited("knows", Multiplicity::Simple),
        Index::vertices("byName", ["name"]).unique().into(),
        Index::new("bySerial", IndexOn::Edges { label: None }, ["serial"]).unique().into(),
        Index::new("byN", by_n, ["n"]).into(),
    ]
}

async fn indexed(graph: &Graph, name: &str) -> usize {
    let mut txn = graph.read().await.unwrap();
    let index = txn.live_indexes().iter().find(|index| index.name == name).unwrap().clone();
    txn.index_spans(&index, &[ByteRange::all()], Order::Ascending, usize::MAX).await.unwrap().hits.len()
}

async fn counts(graph: &Graph) -> [u64; 2] {
    let (mut txn, mut counts) = (graph.read().await.unwrap(), [0; 2]);
    for (count, kind) in counts.iter_mut().zip([ElementKind::Vertex, ElementKind::Edge]) {
        *count = txn.counts(kind).await.unwrap().iter().map(|(_, count)| count).sum();
    }
    counts
}

#[tokio::test]
async fn a_violation_is_named_and_nothing_is_written() {
    let named = |name: Value| vertex(9_i64, "new", &[("name", name)]);
    let cases = [
        (vertex(9_i64, "v", &[("age", "old".into())]), "declared as Long, which cannot hold", ""),
        (vertex(9_i64, "v", &[("age", 1.into()), ("age", 2.into())]), "age is declared as single", ""),
        (link("to", 1, 2, &[("tag", "a".into())]), "an edge cannot have the key tag", ""),
        (link("to", 4, 3, &[]), "the vertex 3 cannot be changed, since its label event is static", ""),
        (named("old".into()), "have old in the unique index byName", "in the graph"),
        (named(long_name("old")), "in the unique index byName", "in the graph"),
        (named(7.0.into()), "in the unique index byName", "in good on line 1"),
        (named(long_name("new")), "in the unique index byName", "in good on line 2"),
        (link("to", 4, 5, &[("serial", 1.into())]), "in the unique index bySerial", "in the graph"),
        (link("mother", 1, 4, &[]), "ManyToOne, and there is already such an edge out of", "in the graph"),
        (link("mother", 4, 5, &[]), "ManyToOne, and there is already such an edge out of", "in good on line 3"),
        (link("owns", 4, 2, &[]), "OneToMany, and there is already such an edge into", "in the graph"),
        (link("knows", 1, 2, &[]), "Simple, and there is already such an edge between", "in the graph"),
        (link("knows", 2, 1, &[]), "Simple, and there is already such an edge between", "in good on line 4"),
    ];
    let good = vec![
        vertex(4_i64, "v", &[("name", 7.into())]),
        vertex(5_i64, "v", &[("name", long_name("new"))]),
        link("mother", 4, 2, &[]),
        link("knows", 2, 1, &[]),
        vertex(6_i64, "event", &[("name", long_name("other"))]),
        link("owns", 1, 6, &[("serial", 2.into())]),
    ];
    for kind in Kind::BOTH {
        let store = TestStore::new(kind).await;
        let graph = open(&store.with_large_values()).await;
        graph.change_schema(&schema()).await.unwrap();
        let old = vec![
            vertex(1_i64, "v", &[("name", "old".into())]),
            vertex(2_i64, "v", &[("name", long_name("old"))]),
            vertex(3_i64, "event", &[]),
            link("mother", 1, 2, &[("serial", 1.into())]),
            link("owns", 1, 2, &[]),
            link("knows", 1, 2, &[]),
        ];
        load(&graph, old).await.unwrap();
        let before = (store.cells().await, graph.names_in_use(NameKind::VertexLabel).await.unwrap());
        for ((bad, problem, rival), bytes) in cases.iter().flat_map(|case| [(case, 1 << 28), (case, 0)]) {
            let inputs = vec![input("good", good.clone()), input("bad", vec![vertex(8_i64, "v", &[]), bad.clone()])];
            let message = graph.load(inputs, budget(bytes)).await.unwrap_err().to_string();
            assert!(message.starts_with("bad: line 2: ") && message.contains(problem), "{message}");
            assert!(message.ends_with(rival), "{message}");
            assert_eq!((store.cells().await, graph.names_in_use(NameKind::VertexLabel).await.unwrap()), before);
        }
        load(&graph, good.clone()).await.unwrap();
        assert_eq!((indexed(&graph, "byName").await, indexed(&graph, "bySerial").await), (5, 2));
        let mut txn = graph.write().await.unwrap();
        let late = txn.add_vertex("v", None).await.unwrap();
        let taken = txn.set_vertex_property(late, NewProperty::single("name", 7.into())).await;
        assert!(matches!(taken, Err(GraphError::NotUnique { .. })));
    }
}

#[tokio::test]
async fn values_are_converted_and_undeclared_names_and_constraints_are_judged() {
    let store = TestStore::new(Kind::Remote).await.with_large_values();
    let open_with = async |undeclared| {
        let options = GraphOptions { undeclared, constraints: true, ..GraphOptions::default() };
        Graph::open(store.clone(), options).await.unwrap()
    };
    let strict = open_with(Undeclared::Refuse).await;
    let person = VertexLabel { properties: vec!["age".into(), "tag".into()], ..VertexLabel::new("person") };
    let knows = SchemaChange::AllowConnection { label: "knows".into(), from: "person".into(), to: "person".into() };
    strict.change_schema(&[schema(), vec![person.into(), knows]].concat()).await.unwrap();
    load(&strict, vec![vertex(1_i64, "person", &[])]).await.unwrap();
    let cases = [
        (vertex(3_i64, "robot", &[]), "the vertex label robot is not declared"),
        (vertex(3_i64, "person", &[("height", 1.into())]), "the key height is not declared"),
        (vertex(3_i64, "event", &[("age", 1.into())]), "the label event is not declared to have the key age"),
        (link("knows", 1, 2, &[]), "the edge label knows is not declared to lead from person to event"),
    ];
    for (bad, expected) in cases {
        let message = load(&strict, vec![bad, vertex(2_i64, "event", &[])]).await.unwrap_err().to_string();
        assert!(message.starts_with(&format!("a: line 1: {expected}")), "{message}");
    }

    let lenient = open_with(Undeclared::IgnoreProperty).await;
    let given = [("age", "36".into()), ("height", 1.into()), ("tag", 1.into()), ("tag", "1".into())];
    let others = [vertex(3_i64, "vertex", &[]), link("knows", 1, 2, &[]), link("knows", 3, 1, &[])];
    load(&lenient, [&[vertex(2_i64, "person", &given)], &others[..]].concat()).await.unwrap();
    let expected = vertex(2_i64, "person", &[("age", 36_i64.into()), ("tag", "1".into())]);
    assert_eq!(describe(&elements(&lenient).await[1..2]), describe(&[expected]));
}

#[tokio::test]
async fn a_unidirected_edge_is_seen_from_its_out_vertex_only() {
    let graph = open(&TestStore::new(Kind::Local).await).await;
    graph.change_schema(&[EdgeLabel::new("cites").unidirected().into()]).await.unwrap();
    load(&graph, vec![vertex(1_i64, "v", &[]), link("cites", 1, 1, &[])]).await.unwrap();
    let mut txn = graph.read().await.unwrap();
    let only = txn.find_vertices(&[Id::Long(1)]).await.unwrap()[0].unwrap();
    for (side, expected) in [(Side::Out, 1), (Side::In, 0)] {
        assert_eq!(txn.adjacency(&[only], &[(side, None)]).await.unwrap()[0].links().len(), expected);
    }
}

/// Events that live a minute, each with an edge to a vertex that stays.
fn events() -> Vec<Value> {
    let event = |n: i64| {
        [vertex(n, "event", &[("name", n.into())]), link("to", 0, n, &[("n", n.into()), ("serial", n.into())])]
    };
    (1..=30).flat_map(event).collect()
}

async fn expiring_graph(store: &Arc<TestStore>) -> (Graph, Arc<AtomicU64>) {
    let (start, minutes) = (SystemTime::now(), Arc::new(AtomicU64::new(0)));
    let passed = minutes.clone();
    let clock = WallClock(Arc::new(move || start + MINUTE * passed.load(SeqCst) as u32));
    let graph = Graph::open(store.clone(), GraphOptions { clock, ..GraphOptions::default() }).await.unwrap();
    let ttl = SchemaChange::SetTtl { kind: NameKind::VertexLabel, name: "event".into(), ttl: Some(MINUTE) };
    graph.change_schema(&[schema(), vec![ttl]].concat()).await.unwrap();
    (graph, minutes)
}

#[tokio::test]
async fn what_expires_vanishes_and_is_reclaimed() {
    for kind in Kind::BOTH {
        let store = TestStore::new(kind).await.with_large_values();
        let (graph, minutes) = expiring_graph(&store).await;
        load(&graph, vec![vertex(0_i64, "v", &[])]).await.unwrap();
        let before = store.cells().await.len();
        for _ in 0..2 {
            // The second time, ids and unique values are free although their cells are still there.
            graph.load(vec![input("a", events())], budget(TINY_BUDGET)).await.unwrap();
            assert_eq!((counts(&graph).await, indexed(&graph, "byN").await), ([31, 30], 60));
            minutes.fetch_add(2, SeqCst);
            assert_eq!((counts(&graph).await, indexed(&graph, "byName").await), ([1, 0], 0));
            assert_eq!(elements(&graph).await.len(), 1);
        }
        graph.tidy().await.unwrap();
        // Each bucket keeps one cell for its counts.
        assert!(store.cells().await.len() < before + graph.layout.label_buckets() as usize);
    }
}

#[tokio::test]
async fn undoing_removes_index_entries_and_the_ledger() {
    for kind in Kind::BOTH {
        let store = TestStore::new(kind).await.with_large_values();
        load(&expiring_graph(&store).await.0, vec![vertex(0_i64, "v", &[("name", 0.into())])]).await.unwrap();
        let before = store.cells().await;
        for at in (0..).step_by(5) {
            let graph = open(&store.with_fault(at, Fault::Fail)).await;
            if graph.load(vec![input("a", events())], budget(TINY_BUDGET)).await.is_ok() {
                assert!(at > 10);
                break;
            }
            assert_eq!(store.cells().await, before);
        }
    }
}

#[tokio::test]
async fn the_schema_under_the_fence_is_the_one_that_counts() {
    for kind in Kind::BOTH {
        let graph = open(&TestStore::new(kind).await).await;
        let load_across = |change: SchemaChange| {
            let (other, runtime) = (graph.clone(), tokio::runtime::Handle::current());
            let read = move |sink: &mut super::super::Sink| {
                sink.push(1, &vertex(1_i64, "v", &[("name", "ada".into())]))?;
                Ok(runtime.block_on(other.change_schema(&[change]))?)
            };
            graph.load(vec![Input::new("a", read)], LoadOptions::default())
        };
        let typed = load_across(PropertyKey::new("name", DataType::Int).into()).await;
        assert!(matches!(typed, Err(LoadError::SchemaChanged)));
        graph
            .change_schema(&[SchemaChange::Rename { kind: NameKind::Key, from: "name".into(), to: "n".into() }])
            .await
            .unwrap();
        load_across(Index::vertices("byName", ["name"]).into()).await.unwrap();
        assert_eq!(indexed(&graph, "byName").await, 1);
    }
}

#[tokio::test]
async fn a_writer_cannot_take_a_unique_value_across_a_load() {
    for kind in Kind::BOTH {
        let graph = open(&TestStore::new(kind).await).await;
        graph.change_schema(&[Index::vertices("byName", ["name"]).unique().into()]).await.unwrap();
        let mut txn = graph.write().await.unwrap();
        let rival = txn.add_vertex("v", None).await.unwrap();
        txn.set_vertex_property(rival, NewProperty::single("name", "ada".into())).await.unwrap();
        load(&graph, vec![vertex(1_i64, "v", &[("name", "ada".into())])]).await.unwrap();
        assert!(txn.commit().await.unwrap_err().is_retryable());
    }
}
