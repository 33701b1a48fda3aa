//! Store calls follow a query's depth and its number of batches, not its number of traversers.

use yanus_graph::{Graph, GraphOptions};
use yanus_gremlin::Rewrites;

use crate::support::{Db, Kind};

async fn reads(db: &Db, query: &str) -> u64 {
    db.backend.take_counts();
    db.values(query).await.unwrap();
    db.backend.counts().reads
}

#[tokio::test]
async fn ten_times_the_vertices_take_no_more_calls() {
    let queries = [
        // The scan, three hops, and the ids.
        ("g.V().out().out().out().id()", 5),
        ("g.V().where(out().out().has('n', 3)).count()", 4),
        ("g.V().project('a', 'b').by(out().count()).by(__.in().values('n').fold())", 4),
        ("g.V().coalesce(out('x').values('s'), out('y').values('s'))", 5),
        ("g.V().local(out().order().by('n').limit(1)).count()", 3),
        ("g.V().repeat(out()).times(3).count()", 4),
        ("g.V().group().by('s').by(both().count())", 3),
        ("g.V().match(as('a').out().as('b'), as('b').out().as('c'), as('c').has('n', 3)).count()", 4),
        ("g.V().format('%{s}: %{_}').by(out().count())", 3),
        ("g.V().sack(assign).by('n').out().math('_ + 1').by('n')", 4),
        ("g.withStrategies(SubgraphStrategy(vertices: where(out('x')))).V().out().count()", 4),
    ];
    for vertices in [40, 400] {
        let db = Db::random(Kind::Remote, 7, vertices, 2).await;
        for (query, most) in queries {
            let reads = reads(&db, query).await;
            assert!(reads <= most, "{query} made {reads} calls on {vertices} vertices");
        }
    }
}

#[tokio::test]
async fn calls_grow_with_the_number_of_batches() {
    let db = Db::random(Kind::Remote, 7, 400, 2).await;
    // 400, 800 and 1,600 traversers go into the three hops.
    assert_eq!(reads(&db.with(100, Rewrites::empty()), "g.V().out().out().out().count()").await, 1 + 4 + 8 + 16);
}

#[tokio::test]
async fn hops_from_one_vertex_take_two_calls_more_than_their_number() {
    let db = Db::random(Kind::Remote, 7, 400, 4).await;
    assert_eq!(reads(&db, "g.V(5).out().out().out()").await, 5);
    assert_eq!(reads(&db, "g.V(5).both('x', 'y').both().elementMap()").await, 4);
}

#[tokio::test]
async fn writes_read_ahead_for_the_batch() {
    let db = Db::random(Kind::Remote, 7, 400, 2).await;
    for query in [
        "g.V().property('n', 1).count()",
        "g.V().addE('x').to(V(0)).count()",
        "g.V().addV('a').property('n', 1).count()",
        "g.V().drop()",
    ] {
        let reads = reads(&db, query).await;
        assert!(reads <= 16, "{query} made {reads} calls");
    }
}

#[tokio::test]
async fn a_limit_stops_the_reading() {
    let db = Db::random(Kind::Remote, 7, 2000, 5).await;
    reads(&db, "g.V().out().out().limit(3).id()").await;
    // The first page of the label index, and then only a few vertices' edges.
    assert!(db.backend.counts().cells < 2000 + 200, "{:?}", db.backend.counts());
}

#[tokio::test]
async fn a_warm_cache_answers_alone_and_survives_new_edges() {
    let db = Db::random(Kind::Cached, 7, 400, 2).await;
    let query = "g.V().hasLabel('a').has('n', gt(1)).out('x').out().values('s')";
    assert!(reads(&db, query).await > 0);
    assert_eq!(reads(&db, query).await, 0);
    let degree = db.count("g.V(1).out().count()").await;
    db.values("g.V(1).addE('x').to(V(2))").await.unwrap();
    assert_eq!(reads(&db, "g.V(1).out().count()").await, 0);
    assert_eq!(db.count("g.V(1).out().count()").await, degree + 1);
}

#[tokio::test]
async fn the_cache_stays_within_its_budget() {
    let db = Db::random(Kind::MegabyteCache, 7, 3000, 3).await;
    assert_eq!(db.count("g.V().bothE().elementMap().count()").await, 18_000);
    assert_eq!(db.count("g.V().valueMap().count()").await, 3000);
    assert!((1 << 18..=1 << 20).contains(&db.graph.cached_bytes()), "{}", db.graph.cached_bytes());
}

#[tokio::test]
async fn opening_reads_no_graph_data() {
    let db = Db::random(Kind::Cached, 7, 400, 2).await;
    db.backend.take_counts();
    Graph::open(db.backend.clone(), GraphOptions::default()).await.unwrap();
    // The format cell, and eight labels and keys.
    assert_eq!(db.backend.counts().cells, 9);
}
