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
        "g.inject('ab').repeat(concat(identity())).times(60)",
        "g.inject('a').repeat(replace('a', 'aaaaaaaa')).times(60)",
        "g.inject('ab').repeat(format('%{_}%{_}')).times(60)",
        "g.inject('ab').repeat(split('').conjoin('--')).times(60)",
        "g.inject([1, 2]).repeat(combine(identity())).times(60)",
        "g.inject([1, 2]).repeat(product(identity())).times(60)",
        "g.inject('ab').repeat(project('a', 'b').asString()).times(60)",
        "g.withSack([1]).inject(1).repeat(sack(addAll).by(sack())).times(60)",
        "g.V().repeat(both()).times(12).aggregate('x').count()",
        "g.V().repeat(both()).times(12).sample(100000000).count()",
        "g.V().both().both().both().both().tree()",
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
    assert_eq!(db.show("g.inject(1).repeat(index()).times(100000)").await, refused);
    let tall = "g.inject(1).repeat(constant(1)).times(1000).tree()";
    assert_eq!(db.show(tall).await, "error: a tree is nested more than 200 deep");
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
async fn each_kind_of_child_may_nest_deeply() {
    let db = db(Options::default()).await;
    let g = "g.withStrategies(SubgraphStrategy(vertices: has('s'))).V(1).label()";
    for open in ["concat(", "format('%{_}').by(", "match(as('a').", "sack(assign).by("] {
        let query = format!("{g}.{}identity(){}.count()", open.repeat(60), ")".repeat(60));
        assert_eq!(db.count(&query).await, 1, "{open}");
    }
}

#[tokio::test]
async fn long_chains_and_long_paths_need_no_deep_stack() {
    let db = db(Options::default()).await;
    assert_eq!(db.count(&format!("g.inject(1){}.path().count(local)", ".constant(2)".repeat(20_000))).await, 20_001);
    let equation = format!("{}_{}", "(1 + ".repeat(20_000), ")".repeat(20_000));
    assert_eq!(db.show(&format!("g.inject(1).math('{equation}')")).await, "[20001.0]");
}

#[tokio::test]
async fn a_time_limit_ends_an_endless_loop_without_an_error() {
    let db = db(Options::default()).await;
    assert!(db.count("g.V(1).repeat(identity()).emit().timeLimit(20).count()").await > 0);
    assert_eq!(db.count("g.V(1).repeat(timeLimit(20)).count()").await, 0);
}
