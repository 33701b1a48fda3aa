//! Queries that would never end, or would take the process down, get an error.

use std::time::Duration;

use yanus_gremlin::{GremlinError, Options, submit};
use yanus_gremlin_lang::{__, g};

use crate::support::{Db, Kind};

async fn db(options: Options) -> Db {
    Db { options, ..Db::random(Kind::Cached, 3, 30, 4).await }
}

#[tokio::test]
async fn an_endless_loop_times_out() {
    let db = db(Options { timeout: Some(Duration::from_millis(50)), ..Options::default() }).await;
    assert!(matches!(db.values("g.V(1).repeat(identity())").await, Err(GremlinError::Timeout(_))));
}

#[tokio::test]
async fn an_endless_loop_lets_other_tasks_run_and_can_be_dropped() {
    let db = db(Options { timeout: None, ..Options::default() }).await;
    assert!(tokio::time::timeout(Duration::from_millis(50), db.values("g.V(1).repeat(identity())")).await.is_err());
}

#[tokio::test]
async fn explosions_meet_the_memory_budget() {
    let db = db(Options { memory_budget: 1 << 20, ..Options::default() }).await;
    for query in [
        "g.V(1).repeat(both()).times(30).path()",
        "g.V().repeat(both()).times(12).fold()",
        "g.V().repeat(both()).times(12)",
        "g.V().both().both().both().both().order().by('n')",
        "g.inject(1).repeat(project('a', 'b')).times(60)",
        "g.V(1).repeat(out().limit(1)).path()",
        "g.V(1).repeat(addV().property('n', 1))",
    ] {
        assert!(matches!(db.values(query).await, Err(GremlinError::Memory(_))), "{query}");
    }
}

#[tokio::test]
async fn counting_past_a_long_is_an_error() {
    let db = db(Options::default()).await;
    assert_eq!(
        db.show("g.V().repeat(both()).times(40).count()").await,
        "error: there are more traversers than a long can count"
    );
}

#[tokio::test]
async fn values_cannot_nest_without_end() {
    let db = db(Options::default()).await;
    let refused = "error: a value is nested more than 200 deep";
    assert_eq!(db.show("g.inject(1).repeat(project('a')).times(100000)").await, refused);
    assert_eq!(db.show(&format!("g.inject(1){}", ".fold()".repeat(1000))).await, refused);
}

#[tokio::test]
async fn deep_traversals_run_up_to_the_limit_and_are_refused_past_it() {
    let db = db(Options::default()).await;
    let nested = |depth| g().v(1).where_((0..depth).fold(__::identity(), |inner, _| __::where_(inner))).count();
    let results = submit(&db.graph, nested(60).as_ref(), &db.options).await.unwrap().to_vec().await.unwrap();
    assert_eq!(results, [1i64.into()]);
    assert!(matches!(submit(&db.graph, nested(70).as_ref(), &db.options).await, Err(GremlinError::Invalid(_))));
}

#[tokio::test]
async fn long_chains_and_long_paths_need_no_deep_stack() {
    let db = db(Options::default()).await;
    assert_eq!(db.count(&format!("g.inject(1){}.path().count(local)", ".constant(2)".repeat(20_000))).await, 20_001);
}
