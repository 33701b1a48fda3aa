//! Unique indexes, and the life of an index.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use yanus_graph::schema::{Index, IndexOn, IndexStatus, SchemaChange};
use yanus_gremlin::{Rewrites, run};

use crate::support::{Db, Kind, bytecode, stored_cells};

#[tokio::test]
async fn a_unique_index_refuses_equal_values_of_any_width() {
    let db = Db::empty(Kind::Cached).await;
    let on_stars = Index::new("pair", IndexOn::Vertices { label: Some("star".into()) }, ["a", "b"]).unique();
    db.declare([
        Index::vertices("code", ["code"]).unique(),
        on_stars,
        Index::new("edge", IndexOn::Edges { label: None }, ["k"]).unique(),
    ])
    .await
    .unwrap();
    let long = "x".repeat(400);
    db.expect(&[
        ("g.addV().property(id, 1).property('code', 7).property(list, 'code', 7L).count()", "[1]"),
        ("g.addV().property('code', 7.0)", "error: two elements cannot both have 7.0 in the unique index code"),
        ("g.V(1).property('code', 8).addV().property('code', 7).count()", "[1]"),
        ("g.V(1).drop()", "[]"),
        ("g.addV().property('code', 8).count()", "[1]"),
        // These two share the part of their text that a key holds.
        (&format!("g.addV().property('code', '{long}a').addV().property('code', '{long}b').V().has('code', '{long}b').count()"), "[1]"),
        (&format!("g.addV().property('code', '{long}a')"), &format!("error: two elements cannot both have {long}a in the unique index code")),
        ("g.inject(1, 2).addV('star').property('a', 1).addV('moon').property('a', 1).property('b', 2).count()", "[2]"),
        ("g.V().hasLabel('star').property('b', 2)", "error: two elements cannot both have 1, 2 in the unique index pair"),
        ("g.V().hasLabel('star').addE('e').property('k', 1)", "error: two elements cannot both have 1 in the unique index edge"),
    ])
    .await;
}

#[tokio::test]
async fn racing_writers_cannot_both_take_a_unique_value() {
    for kind in [Kind::Cached, Kind::Remote, Kind::LockFree] {
        let db = Db::empty(kind).await;
        db.declare([Index::vertices("code", ["code"]).unique()]).await.unwrap();
        let (merge, mut racer) = ("g.mergeV([code: 1])", db.graph.write().await.unwrap());
        run(&mut racer, &bytecode(merge), &db.options).await.unwrap();
        db.values(merge).await.unwrap();
        assert!(racer.commit().await.unwrap_err().is_retryable(), "{kind:?}");
    }
}

#[tokio::test]
async fn a_unique_index_over_duplicates_fails_and_leaves_nothing() {
    let db = Db::random(Kind::Cached, 1, 30, 0).await;
    let cells = stored_cells(&db).await;
    let error = db.declare([Index::vertices("by_s", ["s"]).unique()]).await.unwrap_err();
    assert!(error.to_string().ends_with("in the unique index by_s"), "{error}");
    assert_eq!((db.graph.schema().await.unwrap().indexes, stored_cells(&db).await), (Vec::new(), cells));
}

#[tokio::test]
async fn an_index_can_be_disabled_enabled_rebuilt_renamed_and_dropped() {
    let db = Db::random(Kind::Cached, 1, 30, 0).await;
    let (cells, name) = (stored_cells(&db).await, || "by_s".to_owned());
    let check = async |change: SchemaChange, access: &str, count: i64| {
        db.declare([change]).await.unwrap();
        db.expect(&[("g.V().has('s', 'new').explain()", &format!("[V: {access}]"))]).await;
        assert_eq!(db.count("g.V().has('s', 'new').count()").await, count);
        db.values(&format!("g.V({count}).property('s', 'new')")).await.unwrap();
    };
    check(Index::vertices("by_s", ["s"]).into(), "index by_s (lookup)", 0).await;
    check(SchemaChange::DisableIndex(name()), "full scan", 1).await;
    check(SchemaChange::EnableIndex(name()), "index by_s (lookup)", 2).await;
    check(SchemaChange::Reindex(name()), "index by_s (lookup)", 3).await;
    check(SchemaChange::RenameIndex { from: name(), to: "other".into() }, "index other (lookup)", 4).await;
    check(SchemaChange::DropIndex("other".into()), "full scan", 5).await;
    // All that is left is the update time of the six vertices that were changed.
    assert_eq!(stored_cells(&db).await, cells + 6);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_build_misses_no_write_made_meanwhile_on_another_server() {
    for kind in [Kind::Cached, Kind::LockFree] {
        let db = Db::random(kind, 1, 2500, 1).await;
        let writer = if kind == Kind::Cached { db.clone() } else { db.peer().await };
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = stop.clone();
        let writes = tokio::spawn(async move {
            let (mut random, mut count) = (fastrand::Rng::with_seed(1), 0);
            while !stopped.load(SeqCst) {
                let (id, n) = (random.u16(..2500), random.u8(..9));
                let change = [
                    "property('n', N)",
                    "outE().property('w', N)",
                    "addV('a').property('n', N)",
                    "drop()",
                    "addE('x').property('w', N)",
                ][count % 5];
                writer.values(&format!("g.V({id}).{}", change.replace('N', &n.to_string()))).await.unwrap();
                count += 1;
            }
            count
        });
        let reports = Arc::new(AtomicU64::new(0));
        let counter = reports.clone();
        let indexes =
            [Index::vertices("n", ["n"]).into(), Index::new("w", IndexOn::Edges { label: None }, ["w"]).into()];
        db.graph
            .change_schema_with_progress(&indexes, move |progress| {
                _ = counter.fetch_add((progress.done <= progress.total).into(), SeqCst)
            })
            .await
            .unwrap();
        stop.store(true, SeqCst);
        assert!(writes.await.unwrap() > 5 && reports.load(SeqCst) >= 4);

        for query in ["g.V().has('n', gte(0)).groupCount().by('n')", "g.E().has('w', gte(0)).groupCount().by('w')"] {
            assert!(db.show(&format!("{query}.explain()")).await.contains("(range)"));
            assert_eq!(db.values(query).await.unwrap(), db.with(4096, Rewrites::empty()).values(query).await.unwrap());
        }
    }
}

#[tokio::test]
async fn a_build_whose_server_died_goes_on_from_where_it_was() {
    let db = Db::random(Kind::Remote, 1, 5000, 0).await;
    // The actor that builds goes down with its first report.
    let index = [Index::vertices("by_s", ["s"]).into()];
    assert!(db.graph.change_schema_with_progress(&index, |_| std::panic::resume_unwind(Box::new(()))).await.is_err());
    assert_eq!(db.graph.schema().await.unwrap().indexes[0].status, IndexStatus::Building);
    db.expect(&[("g.V().has('s', 's1').explain()", "[V: full scan]")]).await;

    db.backend.take_counts();
    let next = db.peer().await;
    while next.graph.schema().await.unwrap().indexes[0].status != IndexStatus::Enabled {
        tokio::time::sleep(std::time::Duration::from_millis(20)).await;
    }
    assert!(db.backend.counts().commits <= 4, "2,952 vertices were left: {:?}", db.backend.counts());
    assert_eq!(db.count("g.V().has('s', startingWith('s')).count()").await, 5000);
}
