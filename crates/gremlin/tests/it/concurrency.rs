//! What transactions that are open at once may and may not do to each other.

use yanus_graph::Transaction;
use yanus_graph_codec::Value;
use yanus_gremlin::{Options, run};

use crate::support::{Db, Kind, SERIALIZABLE, bytecode};

async fn ask(txn: &mut Transaction, text: &str) -> String {
    Value::list(run(txn, &bytecode(text), &Options::default()).await.unwrap().to_vec().await.unwrap()).to_string()
}

/// Runs both in transactions that are open at once, on a warm cache, and says whether the second commit conflicted.
async fn conflicts(db: &Db, first: &str, second: &str) -> bool {
    db.values("g.V().union(valueMap(), values('n'), both().id(), bothE().valueMap(), out('x')).count()").await.unwrap();
    let (mut a, mut b) = (db.graph.write().await.unwrap(), db.graph.write().await.unwrap());
    ask(&mut a, first).await;
    ask(&mut b, second).await;
    a.commit().await.unwrap();
    b.commit().await.inspect_err(|error| assert!(error.is_retryable(), "{error}")).is_err()
}

#[tokio::test]
async fn adding_an_edge_and_dropping_its_end_conflict_in_either_order() {
    let (add, drop) = ("g.V(1).addE('x').to(V(2))", "g.V(2).drop()");
    for kind in SERIALIZABLE.into_iter().chain([Kind::LockFree]) {
        for (first, second) in [(add, drop), (drop, add)] {
            let db = Db::random(kind, 1, 4, 1).await;
            assert!(conflicts(&db, first, second).await, "{kind:?}: {first} then {second}");
            db.values(second).await.ok();
            assert_eq!(db.count("g.V().out().count()").await, db.count("g.E().bothV().label().count()").await / 2);
        }
    }
}

#[tokio::test]
async fn one_id_cannot_be_taken_twice() {
    for kind in SERIALIZABLE.into_iter().chain([Kind::LockFree]) {
        let db = Db::random(kind, 1, 4, 1).await;
        assert!(conflicts(&db, "g.addV().property(id, 'new')", "g.addV().property(id, 'new')").await, "{kind:?}");
    }
}

#[tokio::test]
async fn writers_that_only_add_edges_to_one_vertex_do_not_conflict() {
    for kind in SERIALIZABLE {
        let db = Db::random(kind, 1, 4, 1).await;
        assert!(!conflicts(&db, "g.V(1).addE('x').to(V(0))", "g.V(2).addE('x').to(V(0))").await, "{kind:?}");
        assert!(!conflicts(&db, "g.V(0).property('n', 9)", "g.V(2).addE('new').to(V(0))").await, "{kind:?}");
    }
}

#[tokio::test]
async fn write_skew_and_phantoms_conflict_even_when_the_cache_answered() {
    for (first, second) in [
        ("g.V(1).not(has('n', 9)).V(2).property('n', 9)", "g.V(2).not(has('n', 9)).V(1).property('n', 9)"),
        ("g.V().count().addV()", "g.V().count().addV()"),
        ("g.V(1).out('x').count().V(2).addE('x').to(V(0))", "g.V(2).out('x').count().V(1).addE('x').to(V(0))"),
        // Names that no one has used yet.
        ("g.V(1).hasNot('p').V(2).property('q', 1)", "g.V(2).hasNot('q').V(1).property('p', 1)"),
        ("g.V().hasLabel('p').fold().addV('q')", "g.V().hasLabel('q').fold().addV('p')"),
        ("g.V('p').fold().addV().property(id, 'q')", "g.V('q').fold().addV().property(id, 'p')"),
    ] {
        for kind in SERIALIZABLE {
            assert!(conflicts(&Db::random(kind, 1, 4, 1).await, first, second).await, "{kind:?}: {first}");
        }
    }
}

#[tokio::test]
async fn an_old_snapshot_neither_sees_nor_spoils_the_cache() {
    const QUERY: &str = "g.V().project('n', 'out').by(values('n').fold()).by(out().count())";
    for warm in [false, true] {
        let db = Db::random(Kind::Cached, 1, 6, 2).await;
        let before = Db::random(Kind::Cached, 1, 6, 2).await.show(QUERY).await;
        let mut old = db.graph.read().await.unwrap();
        let change = "g.V(1).property('n', 99).addE('x').to(addV()).V(3).drop()";
        if warm {
            db.show(QUERY).await;
        }
        db.values(change).await.unwrap();
        assert_eq!(ask(&mut old, QUERY).await, before);
        let uncached = Db::random(Kind::Remote, 1, 6, 2).await;
        uncached.values(change).await.unwrap();
        assert_eq!(db.show(QUERY).await, uncached.show(QUERY).await);
        assert_eq!(ask(&mut old, QUERY).await, before);
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 4)]
async fn readers_see_whole_commits_while_edges_race_with_drops() {
    const BALANCE: &str =
        "g.inject(0).union(V().out().count(), V().in().count(), E().count(), V().both().label().count())";
    for kind in [Kind::Cached, Kind::TinyCache] {
        let db = Db::random(kind, 1, 12, 2).await;
        let tasks = (0..4).map(|seed| {
            let db = db.clone();
            tokio::spawn(async move {
                let mut random = fastrand::Rng::with_seed(seed);
                for _ in 0..100 {
                    let (a, b) = (random.u8(..12), random.u8(..12));
                    let write = match random.u8(..4) {
                        0 => format!("g.V({a}).drop()"),
                        1 => format!("g.V({a}).fold().coalesce(unfold(), addV().property(id, {a}))"),
                        _ => format!("g.V({a}).as('a').V({b}).addE('x').from('a')"),
                    };
                    db.values(&write).await.unwrap();
                    let counts: Vec<i64> = db.values(BALANCE).await.unwrap().iter().filter_map(Value::as_i64).collect();
                    assert_eq!(counts, [counts[0], counts[0], counts[0], 2 * counts[0]]);
                }
            })
        });
        for task in tasks.collect::<Vec<_>>() {
            task.await.unwrap();
        }
    }
}
