//! Whole graphs on the double: round trips, the spread of keys, and races between two processes.

use std::fmt::Write;

use yanus::{Graph, LoadOptions};
use yanus_ydb_double::{Call, Double, Fault, RandomFaults, Status};

use crate::ydb_settings::{double, open};

/// Loads vertices with the ids from 0 up, each with its id as the property `n`.
async fn load(graph: &Graph, vertices: usize, edges: impl Iterator<Item = (usize, usize)>) {
    let (mut vertex_rows, mut edge_rows) = ("~id,~label,n:int\n".to_owned(), "~id,~from,~to,~label\n".to_owned());
    (0..vertices).for_each(|id| writeln!(vertex_rows, "{id},node,{id}").unwrap());
    edges.enumerate().for_each(|(id, (from, to))| writeln!(edge_rows, "{id},{from},{to},link").unwrap());
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("vertices.csv"), vertex_rows).unwrap();
    std::fs::write(folder.path().join("edges.csv"), edge_rows).unwrap();
    graph.load_csv([folder.path()], LoadOptions::default()).await.unwrap();
}

/// The number of results of a traversal, and of the queries that it took.
async fn cost(double: &Double, graph: &Graph, traversal: &str) -> (usize, u64) {
    double.reset_counts();
    let results = graph.query(traversal).await.unwrap().len();
    let counts = double.counts();
    assert_eq!(counts.full_scans, 0, "{traversal}");
    (results, counts.queries())
}

async fn count(graph: &Graph, traversal: &str) -> i64 {
    graph.first(format!("{traversal}.count()")).await.unwrap().unwrap()
}

#[tokio::test]
async fn k_hops_take_at_most_k_plus_two_queries() {
    // A random draw at each commit can start tidying, whose reads would be counted too.
    fastrand::seed(1);
    let double = double();
    // A tree in which vertex 0 has 5 children, 25 grandchildren, and so on to 625.
    load(&open(&double, "").await, 781, (1..781).map(|child| ((child - 1) / 5, child))).await;
    let mut over = Vec::new();
    for mode in ["auto", "snapshot_ro"] {
        let graph = open(&double, &format!("storage.ydb.read-tx-mode={mode}")).await;
        for k in 1..=4 {
            let hops =
                [".out()".repeat(k), ".outE('link').inV()".repeat(k), format!(".repeat(out('link')).times({k})")];
            for hops in hops {
                for end in ["", ".id()", ".values('n')", ".valueMap()", ".elementMap()", ".dedup()"] {
                    let traversal = format!("g.V(0){hops}{end}");
                    let (results, queries) = cost(&double, &graph, &traversal).await;
                    assert_eq!(results, 5_usize.pow(k as u32), "{traversal}");
                    over.extend((queries > k as u64 + 2).then(|| format!("{mode}: {traversal}: {queries}")));
                }
            }
        }
    }
    assert!(over.is_empty(), "{over:#?}");
}

#[tokio::test]
async fn a_frontier_of_ten_thousand_takes_at_most_fifteen_queries() {
    // A random draw at each commit can start tidying, whose reads would be counted too.
    fastrand::seed(1);
    let double = double();
    let graph = open(&double, "").await;
    let spokes = (1..=10_000).map(|spoke| (0, spoke));
    load(&graph, 10_001, spokes.chain((1..=10_000).map(|spoke| (spoke, spoke % 10_000 + 1)))).await;
    for traversal in ["g.V(0).out().values('n')", "g.V(0).out().out().path().count(local)"] {
        let (results, queries) = cost(&double, &graph, traversal).await;
        assert!(results == 10_000 && queries <= 15, "{traversal}: {results} results in {queries} queries");
    }
}

#[tokio::test]
async fn sequential_ids_spread_evenly_over_presplit_shards() {
    let double = double();
    let graph = open(&double, "storage.ydb.presplit-partitions=8").await;
    load(&graph, 4000, (1..4000).map(|id| (id - 1, id))).await;
    for table in ["edgestore", "graphindex"] {
        let shards = double.table(&format!("/local/yanus/{table}")).unwrap().shard_rows;
        let mean = shards.iter().sum::<usize>() / 8;
        assert!(
            shards.len() == 8 && shards.iter().all(|rows| rows.abs_diff(mean) < mean * 15 / 100),
            "{table}: {shards:?}"
        );
    }
}

#[tokio::test]
async fn a_serializable_commit_is_one_query() {
    // A random draw at each commit can start tidying, whose reads would be counted too.
    fastrand::seed(1);
    let double = double();
    let graph = open(&double, "").await;
    load(&graph, 100, (1..100).map(|id| (0, id))).await;
    let mut transaction = graph.begin().await.unwrap();
    transaction.query("g.V(0).out().as('old').property('n', 0).addV('node').addE('link').to('old')").await.unwrap();
    transaction.query("g.addV('node').property(T.id, 'supplied').V(7).drop()").await.unwrap();
    double.reset_counts();
    transaction.commit().await.unwrap();
    assert_eq!(Vec::from_iter(double.counts().calls), [(Call::CommitQuery, 1)]);
}

#[tokio::test]
async fn an_edge_and_the_drop_of_its_end_never_both_commit() {
    for mode in ["auto", "serializable_rw", "snapshot_ro", "stale_ro", "online_ro"] {
        let double = double();
        let keys = format!("storage.ydb.read-tx-mode={mode}");
        let (one, other) = (open(&double, &keys).await, open(&double, &keys).await);
        for edge in ["g.V('kept').addE('link').to(__.V('doomed'))", "g.V('doomed').addE('link').to(__.V('kept'))"] {
            for edge_first in [true, false] {
                one.query("g.V().drop()").await.unwrap();
                one.query("g.addV().property(T.id, 'kept').addV().property(T.id, 'doomed')").await.unwrap();
                let (mut adding, mut dropping) = (one.begin().await.unwrap(), other.begin().await.unwrap());
                adding.query(edge).await.unwrap();
                dropping.query("g.V('doomed').drop()").await.unwrap();
                let (winner, loser) = if edge_first { (adding, dropping) } else { (dropping, adding) };
                winner.commit().await.unwrap();
                assert!(loser.commit().await.is_err_and(|error| error.is_retryable()), "{mode}: {edge}");
                let edges = i64::from(edge_first);
                let found = [
                    count(&other, "g.V()").await,
                    count(&other, "g.E()").await,
                    count(&one, "g.V('kept').bothE()").await,
                ];
                assert_eq!(found, [1 + edges, edges, edges], "{mode}: {edge}");
            }
        }
    }
}

#[tokio::test]
async fn a_supplied_id_is_taken_once_in_a_lock_free_mode() {
    let double = double();
    let graph = open(&double, "storage.ydb.read-tx-mode=snapshot_ro").await;
    let (mut first, mut second) = (graph.begin().await.unwrap(), graph.begin().await.unwrap());
    for transaction in [&mut first, &mut second] {
        transaction.query("g.addV().property(T.id, 'ada')").await.unwrap();
    }
    first.commit().await.unwrap();
    assert!(second.commit().await.is_err());
    assert_eq!(count(&graph, "g.V()").await, 1);
}

#[tokio::test]
async fn traversals_from_two_processes_apply_exactly_once_under_faults() {
    let double = double();
    let graphs = [open(&double, "").await, open(&double, "").await];
    graphs[0].query("g.addV().property(T.id, 'hits').property('n', 0)").await.unwrap();
    let faults = vec![Fault::LoseRequest, Fault::LoseReply, Fault::FailAfter(Status::Undetermined), Fault::Restart];
    double.fail_randomly(RandomFaults { calls: Call::QUERIES.to_vec(), probability: 0.15, faults });
    let work = async |graph: &Graph| {
        for _ in 0..15 {
            graph
                .query("g.V('hits').property('n', union(values('n'), constant(1)).sum()).addV('visit')")
                .await
                .unwrap();
        }
    };
    tokio::join!(work(&graphs[0]), work(&graphs[1]));
    double.clear_faults();
    assert!(double.counts().faults > 10);
    assert_eq!(graphs[1].list::<i64>("g.V('hits').values('n')").await.unwrap(), [30]);
    assert_eq!(count(&graphs[0], "g.V().hasLabel('visit')").await, 30);
}
