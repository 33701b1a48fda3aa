//! `Graph::load_csv`, with its progress and its stop, on each backend.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use yanus::{Error, Graph, LoadError, LoadOptions, Loaded, Phase, Progress};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../samples");

async fn counts(graph: &Graph) -> Vec<i64> {
    graph.list("g.union(V().count(), E().count(), V().bothE().count())").await.unwrap()
}

/// Stops a load when nearly all of it is written, and then runs it whole.
async fn stop_and_repeat(graph: Graph) {
    graph.query("g.addV('comet').property(T.id, 'halley')").await.unwrap();
    let mut options = LoadOptions { memory_budget: 256 << 10, ..LoadOptions::default() };
    let stop = options.stop.clone();
    options.progress = Arc::new(move |progress| stop.store(progress.phase == Phase::Writing, SeqCst));
    assert!(matches!(graph.load_csv([SAMPLE], options).await, Err(Error::Load(LoadError::Stopped))));
    assert_eq!(counts(&graph).await, [1, 0, 0]);

    let reports = Arc::new(Mutex::new(Vec::new()));
    let seen = reports.clone();
    let progress = Arc::new(move |progress: Progress| seen.lock().unwrap().push(progress));
    let loaded = graph.load_csv([SAMPLE], LoadOptions { progress, ..LoadOptions::default() }).await.unwrap();
    assert_eq!(loaded, Loaded { vertices: 38, edges: 60 });
    assert_eq!(counts(&graph).await, [39, 60, 120]);

    let reports = reports.lock().unwrap();
    assert!(reports.is_sorted_by_key(|progress| (progress.phase, progress.done)));
    let read = reports.iter().rfind(|progress| progress.phase == Phase::Reading).unwrap();
    assert_eq!(read.done, read.total);
}

#[cfg(feature = "embedded")]
#[tokio::test]
async fn a_stopped_load_leaves_nothing_on_disk() {
    let directory = tempfile::tempdir().unwrap();
    stop_and_repeat(Graph::open(&directory).await.unwrap()).await;
}

#[cfg(feature = "ydb")]
#[tokio::test]
async fn a_stopped_load_leaves_nothing_on_the_ydb_double() {
    let double = crate::ydb_settings::double();
    stop_and_repeat(crate::ydb_settings::open(&double, "").await).await;
}
