//! A load that fails, dies or is dropped while it writes never shows.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use tokio::task::JoinHandle;
use yanus_kv_spi::Cell;

use super::store::Fault;
use super::*;

const SHORT_LEASE: Duration = Duration::from_millis(20);

fn old_vertex() -> Value {
    vertex("old", "v", &[("k", 1.into())])
}

/// Includes edges that reach into the old vertex's row.
fn new_elements() -> Vec<Value> {
    let (vertices, edges) = random_graph(10, 20);
    [vertices, edges, vec![edge("in", 7919_i64, "old", &[]), edge("out", "old", 7919_i64, &[])]].concat()
}

async fn store_with_old_vertex(kind: Kind) -> (Arc<TestStore>, Vec<Cell>) {
    let store = TestStore::new(kind).await;
    load(&open(&store).await, vec![old_vertex()]).await.unwrap();
    let cells = store.cells().await;
    (store, cells)
}

fn start_load(graph: &Graph, lease: Duration) -> JoinHandle<Result<Loaded, LoadError>> {
    let graph = graph.clone();
    let options = LoadOptions { lease, ..budget(2 * TINY_BUDGET) };
    tokio::spawn(async move { graph.load(vec![input("new", new_elements())], options).await })
}

async fn assert_loads_whole(graph: &Graph) {
    start_load(graph, SHORT_LEASE).await.unwrap().unwrap();
    assert_holds(graph, &[vec![old_vertex()], new_elements()].concat()).await;
}

async fn is_fenced(graph: &Graph) -> bool {
    let read = async { graph.read().await?.find_vertices(&["old".into()]).await };
    matches!(read.await, Err(GraphError::Fenced))
}

/// How many writes the load makes when nothing goes wrong.
async fn write_count(kind: Kind) -> usize {
    let store = store_with_old_vertex(kind).await.0.with_fault(usize::MAX, Fault::Fail);
    assert_loads_whole(&open(&store).await).await;
    Some(store.writes.load(SeqCst)).filter(|&writes| writes > 5).expect("several writes")
}

#[tokio::test]
async fn a_failure_at_any_write_is_undone_at_once() {
    for kind in Kind::BOTH {
        for at in 0..write_count(kind).await {
            let (store, before) = store_with_old_vertex(kind).await;
            let graph = open(&store.with_fault(at, Fault::Fail)).await;
            assert!(matches!(start_load(&graph, SHORT_LEASE).await.unwrap(), Err(LoadError::Graph(_))));
            assert_eq!(store.cells().await, before);
            assert_loads_whole(&graph).await;
        }
    }
}

#[tokio::test]
async fn a_death_at_any_write_is_undone_by_the_next_local_open_or_remote_load() {
    for kind in Kind::BOTH {
        for at in 0..write_count(kind).await {
            let (store, before) = store_with_old_vertex(kind).await;
            let dying = open(&store.with_fault(at, Fault::Die)).await;
            assert!(matches!(start_load(&dying, SHORT_LEASE).await.unwrap(), Err(LoadError::Unsettled(_))));
            assert_ne!(store.cells().await, before);

            let graph = open(&store).await;
            assert_eq!(is_fenced(&graph).await, kind == Kind::Remote);
            if kind == Kind::Remote {
                load(&graph, Vec::new()).await.unwrap();
            }
            assert_eq!(store.cells().await, before);
            assert_loads_whole(&graph).await;
        }
    }
}

#[tokio::test]
async fn a_remote_write_of_unknown_outcome_is_repeated() {
    let (store, _) = store_with_old_vertex(Kind::Remote).await;
    assert_loads_whole(&open(&store.with_fault(2, Fault::Doubt)).await).await;
}

#[tokio::test]
async fn a_live_load_keeps_out_queries_and_other_loads() {
    for kind in Kind::BOTH {
        let slow = store_with_old_vertex(kind).await.0.with_fault(1, Fault::Stall);
        let graph = open(&slow).await;
        let first = start_load(&graph, Duration::from_secs(3));
        slow.stalled.notified().await;
        assert!(is_fenced(&graph).await);
        assert!(matches!(load(&graph, Vec::new()).await, Err(LoadError::Busy)));
        slow.resume();
        assert_eq!(first.await.unwrap().unwrap(), Loaded { vertices: 10, edges: 22 });
    }
}

#[tokio::test]
async fn a_load_that_was_taken_for_dead_removes_its_late_write() {
    let (store, _) = store_with_old_vertex(Kind::Remote).await;
    let cut_off = store.with_fault(1, Fault::Stall);
    let first = start_load(&open(&cut_off).await, SHORT_LEASE);
    cut_off.stalled.notified().await;
    cut_off.unreachable.store(true, SeqCst);
    let graph = open(&store).await;
    while let Err(error) = load(&graph, vec![vertex("second", "v", &[])]).await {
        assert!(matches!(error, LoadError::Busy), "{error}");
    }
    let after_second = store.cells().await;

    cut_off.unreachable.store(false, SeqCst);
    cut_off.resume();
    assert!(matches!(first.await.unwrap(), Err(LoadError::Displaced)));
    assert_eq!(store.cells().await, after_second);
}

#[tokio::test]
async fn dropping_the_future_undoes_the_load() {
    let (store, before) = store_with_old_vertex(Kind::Local).await;
    let slow = store.with_fault(0, Fault::Stall);
    let graph = open(&slow).await;
    let task = start_load(&graph, SHORT_LEASE);
    slow.stalled.notified().await;
    task.abort();
    assert!(task.await.unwrap_err().is_cancelled());
    slow.resume();
    while is_fenced(&graph).await {
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    assert_eq!(store.cells().await, before);
}
