//! The change log: what it says, in which order, and for how long.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::time::{Duration, SystemTime};

use yanus_embedded_backend::EmbeddedBackend;
use yanus_graph::bulk::{Input, LoadOptions};
use yanus_graph::changes::{Action, Change, ChangeReader, Commit, Event, Start};
use yanus_graph::schema::{EdgeLabel, SchemaChange};
use yanus_graph::{Backoff, Graph, GraphError, GraphOptions, NameKind, NewProperty, Result, Transaction, WallClock};
use yanus_graph_codec::{Cardinality, Id, KeyId, Value, Vertex, VertexNumber};
use yanus_kv_spi::{self as kv, Access, Backend, ByteRange, CountingBackend, Keys, Read, Slice, Store};

use crate::gate::Gate;

const DAY: Duration = Duration::from_secs(86_400);
const ON: [SchemaChange; 1] = [SchemaChange::SetChangeLog { retention: Some(DAY) }];
const OFF: [SchemaChange; 1] = [SchemaChange::SetChangeLog { retention: None }];

async fn shared(lock_free: bool) -> Arc<dyn Backend> {
    let backend = CountingBackend::new(EmbeddedBackend::in_memory().await.unwrap()).remote().sharded();
    Arc::new(if lock_free { backend.lock_free() } else { backend })
}

/// A graph, and the seconds by which its clock is ahead.
async fn open(backend: Arc<dyn Backend>, ahead: i64) -> (Graph, Arc<AtomicI64>) {
    let ahead = Arc::new(AtomicI64::new(ahead));
    let seconds = ahead.clone();
    let clock = WallClock(Arc::new(move || SystemTime::now() + Duration::from_secs(seconds.load(SeqCst) as u64)));
    (Graph::open(backend, GraphOptions { clock, ..GraphOptions::default() }).await.unwrap(), ahead)
}

async fn logging() -> Graph {
    let graph = open(EmbeddedBackend::in_memory().await.unwrap(), 0).await.0;
    graph.change_schema(&ON).await.unwrap();
    graph
}

async fn write(graph: &Graph, work: impl AsyncFn(&mut Transaction) -> Result<()>) {
    let mut backoff = Backoff::new();
    loop {
        let mut txn = graph.write().await.unwrap();
        match async {
            work(&mut txn).await?;
            txn.commit().await
        }
        .await
        {
            Err(error) if error.wait_to_retry(&mut backoff).await => {}
            outcome => return outcome.unwrap(),
        }
    }
}

async fn add(graph: &Graph, id: &str) {
    write(graph, async |txn| txn.add_vertex("v", Some(id.into())).await.map(drop)).await;
}

async fn remove(graph: &Graph, id: &str) {
    write(graph, async |txn| {
        let vertex = find(txn, id).await?;
        txn.drop_vertices(&[vertex]).await
    })
    .await;
}

async fn find(txn: &mut Transaction, id: &str) -> Result<VertexNumber> {
    Ok(txn.find_vertices(&[id.into()]).await?[0].unwrap())
}

async fn drain(reader: &mut ChangeReader) -> Vec<Commit> {
    let mut commits = Vec::new();
    while let Some(commit) = reader.next().await.unwrap() {
        assert_eq!(commit.position + 1, reader.position());
        commits.push(commit);
    }
    commits
}

fn describe(commit: &Commit) -> String {
    let value = |value: &Option<Value>| value.as_ref().map_or("-".into(), Value::to_string);
    let change = |Change { element, action }: &Change| {
        let ends = element.ends.as_ref().map(|[from, to]| format!("({from},{to})")).unwrap_or_default();
        let action = match action {
            Action::Property { key, old, new, .. } => format!("{key} {}>{}", value(old), value(new)),
            Action::MetaProperty { of, key, old, new, .. } => format!("{of}.{key} {}>{}", value(old), value(new)),
            other => format!("{other:?}"),
        };
        format!("{}:{}{ends} {action}", element.label, element.id)
    };
    match &commit.event {
        Event::Transaction(changes) => changes.iter().map(change).collect::<Vec<_>>().join(", "),
        other => format!("{other:?}"),
    }
}

async fn told(graph: &Graph, from: impl Into<Start>) -> Vec<String> {
    drain(&mut graph.changes(from).await.unwrap()).await.iter().map(describe).collect()
}

#[tokio::test]
async fn changes_are_told_in_users_terms() {
    let graph = logging().await;
    let tag =
        |cardinality, value: i32, meta| NewProperty { cardinality, meta, ..NewProperty::single("tag", value.into()) };
    write(&graph, async |txn| {
        let (a, b) = (txn.add_vertex("v", Some("a".into())).await?, txn.add_vertex("v", Some("b".into())).await?);
        txn.set_vertex_property(a, tag(Cardinality::List, 1, vec![])).await?;
        txn.set_vertex_property(a, tag(Cardinality::List, 2, vec![("by", "me".into())])).await?;
        txn.add_edge(a, "to", b, Some("e".into()), &[("w", 1.into())]).await.map(drop)
    })
    .await;
    write(&graph, async |txn| {
        let (a, edge) = (find(txn, "a").await?, txn.find_edges(&["e".into()]).await?[0].unwrap().number());
        txn.set_vertex_property(a, tag(Cardinality::Set, 2, vec![("by", "you".into())])).await?;
        txn.set_vertex_property(a, tag(Cardinality::Single, 3, vec![])).await?;
        for (key, value) in [("w", 2.into()), ("x", 5.into()), ("w", Value::Null)] {
            txn.set_edge_property(edge, key, value).await?;
        }
        assert!(txn.add_vertex("v", Some("a".into())).await.is_err());
        Ok(())
    })
    .await;
    graph.write().await.unwrap().add_vertex("abandoned", None).await.unwrap();
    remove(&graph, "a").await;
    let rename = SchemaChange::Rename { kind: NameKind::VertexLabel, from: "v".into(), to: "w".into() };
    graph.change_schema(&[rename]).await.unwrap();
    remove(&graph, "b").await;
    let expected = [
        "Started",
        "v:a Added, v:b Added, v:a tag ->1, v:a tag ->2, v:a tag.by ->me, to:e(a,b) Added, to:e(a,b) w ->1",
        "v:a tag.by me>you, v:a tag 1>-, v:a tag 2>3, to:e(a,b) w 1>2, to:e(a,b) x ->5, to:e(a,b) w 2>-",
        "to:e(a,b) x 5>-, to:e(a,b) Dropped, v:a tag 3>-, v:a Dropped",
        "w:b Dropped",
    ];
    assert_eq!(told(&graph, Start::Oldest).await, expected);
}

#[tokio::test]
async fn the_position_of_an_acknowledged_commit_is_held_at_once() {
    let graph = logging().await;
    for position in 1..20 {
        add(&graph, &position.to_string()).await;
        assert_eq!(told(&graph, position + 1).await, [""; 0]);
        assert_eq!(told(&graph, position).await, [format!("v:{position} Added")]);
    }
}

/// Adds one to a counter, and a vertex in the same commit.
async fn count_up(txn: &mut Transaction, counter: &str, mark: Id) -> Result<()> {
    let (vertex, key) = (find(txn, counter).await?, KeyId(txn.name_id(NameKind::Key, "n").await?.unwrap()));
    let mut count = 0;
    txn.vertex_values(&[vertex], key, |_, values| count = values.first().map_or(0, |n| n.as_f64().unwrap() as i64))
        .await?;
    txn.set_vertex_property(vertex, NewProperty::single("n", (count + 1).into())).await?;
    txn.add_vertex("mark", Some(mark)).await.map(drop)
}

#[tokio::test]
async fn concurrent_commits_come_once_whole_and_in_order_under_skewed_clocks() {
    const WRITERS: i64 = 4;
    const EACH: i64 = 40;
    for lock_free in [false, true] {
        let backend = shared(lock_free).await;
        let graphs = [open(backend.clone(), 0).await.0, open(backend, 3600).await.0];
        for counter in ["0", "1"] {
            add(&graphs[0], counter).await;
        }
        graphs[1].change_schema(&ON).await.unwrap();
        let writer = async |number: i64| {
            for turn in 0..EACH {
                let (counter, mark) = ((turn % 2).to_string(), Id::Long(100 + number * EACH + turn));
                write(&graphs[number as usize % 2], async |txn| count_up(txn, &counter, mark.clone()).await).await;
            }
        };
        let follower = async |graph: &Graph| {
            let (mut reader, mut commits) = (graph.changes(0).await.unwrap(), Vec::new());
            for _ in 0..=WRITERS * EACH {
                commits.push(reader.wait().await.unwrap());
            }
            commits
        };
        let (seen, also_seen, ..) =
            tokio::join!(follower(&graphs[0]), follower(&graphs[1]), writer(0), writer(1), writer(2), writer(3));
        assert_eq!(seen, also_seen);
        assert_eq!(drain(&mut graphs[0].changes(0).await.unwrap()).await, seen);

        let (mut values, mut marks) = (std::collections::HashMap::new(), std::collections::HashSet::new());
        for commit in &seen[1..] {
            let Event::Transaction(changes) = &commit.event else { panic!("{commit:?}") };
            let [Change { element, action: Action::Property { old, new, .. } }, mark] = &changes[..] else {
                panic!("{commit:?}")
            };
            assert_eq!(values.insert(element.id.clone(), new.clone()).flatten(), *old);
            assert!(marks.insert(mark.element.id.clone()));
        }
    }
}

#[tokio::test]
async fn an_id_that_is_dropped_and_added_again_keeps_its_order_against_the_clocks() {
    let backend = shared(false).await;
    let (behind, ahead) = (open(backend.clone(), 0).await.0, open(backend, 3600).await.0);
    behind.change_schema(&ON).await.unwrap();
    for (adder, dropper) in [(&ahead, &behind), (&behind, &ahead), (&behind, &behind)] {
        add(adder, "x").await;
        remove(dropper, "x").await;
    }
    assert_eq!(told(&behind, Start::Oldest).await[1..], ["v:x Added", "v:x Dropped"].repeat(3));
}

#[tokio::test]
async fn a_commit_that_is_held_up_for_a_minute_lands_ahead_of_the_reader() {
    for lock_free in [false, true] {
        let backend = shared(lock_free).await;
        let gate = Gate::new(backend.clone());
        let ((slow, _), (quick, ahead)) = (open(gate.clone(), 0).await, open(backend, 0).await);
        quick.change_schema(&ON).await.unwrap();
        let mut reader = quick.changes(Start::Now).await.unwrap();
        let arrived = gate.hold_next();
        let meanwhile = async {
            let _held = arrived.await.unwrap();
            ahead.store(60, SeqCst);
            add(&quick, "early").await;
            assert_eq!(drain(&mut reader).await.len(), 1);
        };
        tokio::join!(add(&slow, "late"), meanwhile);
        assert_eq!(describe(&reader.next().await.unwrap().unwrap()), "v:late Added");

        // The id comes and goes while its next adding is held up.
        let arrived = gate.hold_next();
        let meanwhile = async {
            let _held = arrived.await.unwrap();
            add(&quick, "x").await;
            remove(&quick, "x").await;
        };
        tokio::join!(add(&slow, "x"), meanwhile);
        assert_eq!(told(&quick, reader.position()).await, ["v:x Added", "v:x Dropped", "v:x Added"]);
    }
}

#[tokio::test]
async fn a_very_large_commit_is_one_entry() {
    let (graph, text) = (logging().await, Value::from("x".repeat(1000)));
    write(&graph, async |txn| {
        for _ in 0..6000 {
            let vertex = txn.add_vertex("v", None).await?;
            txn.set_vertex_property(vertex, NewProperty::single("text", text.clone())).await?;
        }
        Ok(())
    })
    .await;
    add(&graph, "after").await;
    let commits = drain(&mut graph.changes(0).await.unwrap()).await;
    let [_, Commit { event: Event::Transaction(changes), .. }, after] = &commits[..] else { panic!() };
    let is_text = |change: &&Change| matches!(&change.action, Action::Property { new: Some(new), .. } if *new == text);
    assert_eq!((changes.len(), changes.iter().filter(is_text).count()), (12_000, 6000));
    assert_eq!(describe(after), "v:after Added");
}

#[tokio::test]
async fn a_position_past_retention_is_refused_and_its_space_is_freed() {
    let backend: Arc<dyn Backend> = Arc::new(CountingBackend::new(shared(false).await).short_pages(2));
    let (graph, ahead) = open(backend.clone(), 0).await;
    graph.change_schema(&ON).await.unwrap();
    let mut slow = graph.changes(Start::Now).await.unwrap();
    for (id, hours) in [("a", 0), ("b", 0), ("c", 20), ("d", 30)] {
        ahead.store(hours * 3600, SeqCst);
        add(&graph, id).await;
        graph.tidy().await.unwrap();
    }
    assert!(matches!(graph.changes(2).await, Err(GraphError::PastRetention { position: 2, oldest: 3 })));
    assert!(matches!(slow.next().await, Err(GraphError::PastRetention { position: 1, oldest: 3 })));
    assert!(matches!(graph.changes(6).await, Err(GraphError::Invalid(_))));
    assert_eq!(told(&graph, Start::Oldest).await, ["v:c Added", "v:d Added"]);

    ahead.store(100 * 3600, SeqCst);
    graph.tidy().await.unwrap();
    assert!(matches!(graph.changes(4).await, Err(GraphError::PastRetention { oldest: 5, .. })));
    assert!(told(&graph, 5).await.is_empty());
    let all = Read::new(vec![Slice::new(Store::TxLog, Keys::Range(ByteRange::all()), ByteRange::all())]);
    let left = kv::Transaction::begin(&*backend, Access::ReadOnly).await.unwrap().read_all(all).await.unwrap();
    assert_eq!(left.len(), 1, "only the next position is kept");
}

#[tokio::test]
async fn switching_is_obeyed_at_once_and_shows_in_the_log() {
    let backend = shared(false).await;
    let (one, other) = (open(backend.clone(), 0).await.0, open(backend, 0).await.0);
    assert!(matches!(one.changes(0).await, Err(GraphError::ChangeLogOff)));
    let mut older = other.write().await.unwrap();
    older.add_vertex("v", None).await.unwrap();
    one.change_schema(&ON).await.unwrap();
    assert!(older.commit().await.unwrap_err().is_retryable());
    add(&other, "a").await;
    one.change_schema(&OFF).await.unwrap();
    add(&other, "unseen").await;
    let mut reader = other.changes(0).await.unwrap();
    assert!(reader.wait().await.is_ok() && reader.wait().await.is_ok());
    assert!(matches!(reader.wait().await, Err(GraphError::ChangeLogOff)));
    for _ in 0..2 {
        one.change_schema(&ON).await.unwrap();
    }
    assert_eq!(told(&other, 0).await, ["Started", "v:a Added", "Started"]);
}

#[tokio::test]
async fn a_load_is_one_entry_and_expiry_is_none() {
    let (graph, ahead) = open(EmbeddedBackend::in_memory().await.unwrap(), 0).await;
    graph.change_schema(&[ON[0].clone(), EdgeLabel::new("to").ttl(Duration::from_secs(60)).into()]).await.unwrap();
    for succeeds in [true, false] {
        let vertex = Value::Vertex(Arc::new(Vertex { id: "a".into(), label: "v".into(), properties: Vec::new() }));
        let input = Input::new("a", move |sink| Ok(sink.push(1, &vertex)?));
        assert_eq!(graph.load(vec![input], LoadOptions::default()).await.is_ok(), succeeds);
    }
    write(&graph, async |txn| {
        let a = find(txn, "a").await?;
        txn.add_edge(a, "to", a, Some("e".into()), &[]).await.map(drop)
    })
    .await;
    ahead.store(3600, SeqCst);
    graph.tidy().await.unwrap();
    assert_eq!(told(&graph, 1).await, ["Load(Loaded { vertices: 1, edges: 0 })", "to:e(a,a) Added"]);
}
