//! `yanus.createIndex`, `yanus.compareAndSet` and `yanus.page`.

use yanus_graph::{Graph, GraphOptions};
use yanus_graph_codec::{Map, Value};

use crate::support::{Db, Dial, Kind};

#[tokio::test]
async fn create_index_gives_its_name_and_may_be_repeated() {
    let db = Db::random(Kind::Remote, 1, 10, 2).await;
    let create = "g.call('yanus.createIndex', [name: 'by_n', label: 'a', keys: ['n']])";
    db.expect(&[
        (create, "[by_n]"),
        (create, "[by_n]"),
        ("g.V().has('a', 'n', 1).explain()", "[V: index by_n (lookup)]"),
        ("g.call('yanus.createIndex').with('name', 'by_w').with('on', 'edge').with('keys', 'w')", "[by_w]"),
        (
            "g.call('yanus.createIndex', [name: 'by_n', keys: ['s']])",
            "error: there is already another index named by_n",
        ),
        (
            "g.call('yanus.createIndex', [keys: ['s']])",
            "error: the parameter name of yanus.createIndex must be given, as a string",
        ),
        (
            "g.withStrategies(ReadOnlyStrategy).call('yanus.createIndex', [name: 'x', keys: 's']).count()",
            "error: The provided traversal has a mutating step and thus is not read only",
        ),
    ])
    .await;
    assert!(
        db.show("g.call('yanus.createIndex', [name: 'x', key: 's'])")
            .await
            .starts_with("error: yanus.createIndex has no parameter key; it takes name,")
    );
}

#[tokio::test]
async fn compare_and_set_applies_all_or_nothing() {
    let db = Db::random(Kind::Cached, 1, 3, 1).await;
    db.values("g.call('yanus.createIndex', [name: 'k', keys: 'k'])").await.unwrap();
    for element in ["V(1)", "E(1)"] {
        let call = |parameters: &str| format!("g.{element}.call('yanus.compareAndSet', [{parameters}])");
        db.expect(&[
            (&call("expect: [k: null], set: [k: 1, other: 'a']"), "[true]"),
            (&call("expect: [k: null], set: [k: 2]"), "[false]"),
            (&call("expect: [k: 1, other: 'b'], set: [k: 2]"), "[false]"),
            (&call("expect: [k: 1L, other: 'a'], set: [k: 2], remove: ['other']"), "[true]"),
            (&format!("g.{element}.values('k', 'other')"), "[2]"),
        ])
        .await;
    }
    db.expect(&[
        ("g.V().has('k', within(1, 2)).values('k')", "[2]"),
        ("g.V(99).call('yanus.compareAndSet', [set: [k: 1]])", "[false]"),
        ("g.V(1).sideEffect(drop()).call('yanus.compareAndSet', [set: [k: 1]])", "[false]"),
    ])
    .await;
}

#[tokio::test]
async fn an_update_time_only_rises_even_on_a_server_whose_clock_is_behind() {
    let dial = Dial::default();
    let here = Db::with_options(Kind::Remote, dial.options()).await;
    here.values("g.addV().property(id, 1).property('n', 0).addE('e').property(id, 1)").await.unwrap();
    for element in ["g.V(1)", "g.E(1)"] {
        let times = async || here.values(&format!("{element}.values('~created', '~updated')")).await.unwrap();
        let (first, mut last) = (times().await, times().await[1].as_date_time());
        assert_eq!(first[0], first[1]);
        for seconds in [10, -100, 0] {
            dial.advance(seconds);
            let there = Db { graph: Graph::open(here.backend.clone(), dial.options()).await.unwrap(), ..here.clone() };
            there.values(&format!("{element}.property('n', 1)")).await.unwrap();
            let now = times().await;
            assert!(now[0] == first[0] && now[1].as_date_time() > last, "{element}: {now:?}");
            last = now[1].as_date_time();
        }
    }
    let before = here.values("g.V(1).values('~updated')").await.unwrap();
    assert_eq!(here.values("g.V(1).addE('e').outV().values('~updated')").await.unwrap(), before);
}

/// A hub whose edges have rising ids, and a `w` that takes each of ten values many times.
async fn hub(kind: Kind, edges: i64) -> Db {
    let db = Db::with_options(kind, GraphOptions::default()).await;
    db.values("g.call('yanus.createIndex', [name: 'by_w', on: 'edge', label: 'e', direction: 'out', keys: 'w'])")
        .await
        .unwrap();
    let mut txn = db.graph.write().await.unwrap();
    let (hub, rim) =
        (txn.add_vertex("v", Some(0.into())).await.unwrap(), txn.add_vertex("v", Some(1.into())).await.unwrap());
    for id in 0..edges {
        txn.add_edge(hub, "e", rim, Some(id.into()), &[("w", (id * 7 % 10).into())]).await.unwrap();
    }
    txn.commit().await.unwrap();
    db
}

async fn page(db: &Db, parameters: &str, cursor: &Value) -> (Vec<i64>, Value) {
    let cursor = cursor.as_str().map_or("null".into(), |cursor| format!("'{cursor}'"));
    let query = format!("g.V(0).call('yanus.page', [label: 'e', direction: 'out', cursor: {cursor}, {parameters}])");
    let page = Map::try_from(db.values(&query).await.unwrap().remove(0)).unwrap();
    let edges: Vec<yanus_graph_codec::Edge> = page[&Value::from("edges")].clone().try_into().unwrap();
    (edges.iter().filter_map(|edge| edge.id.as_i64()).collect(), page[&Value::from("cursor")].clone())
}

#[tokio::test]
async fn lasting_edges_come_once_and_in_order_whatever_is_written_and_whoever_serves() {
    let by_w = |keep: fn(i64) -> bool, descending: bool| {
        let mut ids: Vec<i64> = (0..50).filter(|id| keep(id * 7 % 10)).collect();
        ids.sort_by_key(|id| id * 7 % 10);
        if descending { ids.into_iter().rev().collect() } else { ids }
    };
    for (parameters, expected) in [
        ("limit: 7", (0..50).rev().collect()),
        ("limit: 2, filter: [w: 3]", by_w(|w| w == 3, true)),
        ("limit: 7, orderBy: 'w'", by_w(|_| true, false)),
        ("limit: 5, orderBy: 'w', order: 'desc', filter: [w: lt(4)]", by_w(|w| w < 4, true)),
        ("limit: 4, orderBy: 'w', filter: [w: gte(8)]", by_w(|w| w >= 8, false)),
        ("limit: 3, orderBy: 'w', filter: or(has('w', 1), has('w', 6))", by_w(|w| w == 1 || w == 6, false)),
    ] {
        let db = hub(Kind::Remote, 50).await;
        let (mut cursor, mut listed) = (Value::Null, Vec::new());
        for round in 0.. {
            let (ids, next) = page(&db.peer().await, parameters, &cursor).await;
            assert!(!ids.is_empty() && next.as_str().is_none_or(|cursor| cursor.len() < 48));
            listed.extend(ids.into_iter().filter(|&id| id < 50));
            cursor = next;
            if cursor.is_null() {
                break;
            }
            db.values(&format!(
                "g.V(0).sideEffect(outE().hasId({}).drop()).addE('e').to(V(1)).property(id, {}).property('w', {})",
                98 + round,
                100 + round,
                round % 10
            ))
            .await
            .unwrap();
        }
        assert_eq!(listed, expected, "{parameters}");
    }
}

#[tokio::test]
async fn a_late_page_reads_what_the_first_does() {
    let db = hub(Kind::Remote, 3000).await;
    for parameters in ["limit: 100", "limit: 100, orderBy: 'w', filter: [w: gt(0)]"] {
        let (mut cursor, mut costs) = (Value::Null, Vec::new());
        for _ in 0..25 {
            db.backend.take_counts();
            cursor = page(&db, parameters, &cursor).await.1;
            costs.push(db.backend.counts().cells);
        }
        assert!(costs[24] <= costs[0] && costs[24] < 400, "{costs:?}");
    }
}

#[tokio::test]
async fn a_cursor_that_is_damaged_or_from_another_query_is_refused() {
    let db = hub(Kind::Cached, 20).await;
    let cursor = page(&db, "limit: 5", &Value::Null).await.1.to_string();
    let flipped = format!("{}{}", if cursor.starts_with('A') { 'B' } else { 'A' }, &cursor[1..]);
    let call = |vertex, cursor: &str, more| {
        format!(
            "g.V({vertex}).call('yanus.page', [label: 'e', direction: 'out', limit: 2, cursor: '{cursor}'{more}]).select('edges').unfold().id()"
        )
    };
    db.expect(&[(&call(0, &cursor, ""), "[14, 13]")]).await;
    for query in [
        call(0, &flipped, ""),
        call(0, &cursor[..8], ""),
        call(0, "", ""),
        call(0, "é", ""),
        call(1, &cursor, ""),
        call(0, &cursor, ", order: 'asc'"),
        call(0, &cursor, ", orderBy: 'w'"),
        call(0, &cursor, ", filter: [w: 1]"),
    ] {
        db.expect(&[(&query, "error: the cursor is damaged, or belongs to another vertex or query")]).await;
    }
    let unindexed = "g.V(1).call('yanus.page', [label: 'e', direction: 'in', limit: 2, orderBy: 'w'])";
    db.expect(&[(unindexed, "error: yanus.page needs a vertex-centric index by w on the in edges labelled e")]).await;
}
