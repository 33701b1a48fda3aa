//! Vector fields and `yanus.nearest`, and what all fields of a mixed index share.

use std::time::Duration;

use yanus_graph::bulk::{Input, LoadOptions};
use yanus_graph::schema::{DataType, Distance, Index, IndexOn, Mapping, PropertyKey, SchemaChange, VertexLabel};
use yanus_graph::{GraphOptions, VectorOptions};
use yanus_graph_codec::{Cardinality, Value, Vertex, VertexProperty};

use crate::support::{Db, Dial, Kind, stored_cells};

pub const KINDS: [Kind; 3] = [Kind::Cached, Kind::Remote, Kind::LockFree];
const CREATE: &str = "g.call('yanus.createIndex', [name: 'i', keys: ['user', 'n'], text: 't', \
                      vector: [key: 'v', dimension: 2, distance: 'euclidean']])";

fn nearest(more: &str) -> String {
    format!("call('yanus.nearest', [index: 'i', key: 'v', vector: [0, 0], {more}])")
}

fn ids(more: &str) -> String {
    format!("g.{}.select('element').id()", nearest(more))
}

/// Vertex `n` lies at distance `n` from the origin. Odd ones are bob's, and every third has `until`.
async fn add_line(db: &Db, count: usize) {
    let add = |n: usize| {
        let (user, until) = (["ada", "bob"][n % 2], if n.is_multiple_of(3) { ".property('until', 5)" } else { "" });
        format!(
            ".addV('fact').property(id, {n}).property('n', {n}).property('user', '{user}').property('v', [{n}, 0]){until}"
        )
    };
    for chunk in (0..count).collect::<Vec<_>>().chunks(20) {
        db.values(&format!("g{}", chunk.iter().copied().map(add).collect::<String>())).await.unwrap();
    }
}

pub fn input(vertices: Vec<(i64, Vec<(&'static str, Value)>)>) -> Vec<Input> {
    let property =
        |(key, value): (&str, Value)| VertexProperty { id: Value::Null, key: key.into(), value, properties: vec![] };
    vec![Input::new("made", move |sink| {
        for (line, (id, properties)) in (1..).zip(vertices) {
            let vertex = Vertex {
                id: id.into(),
                label: "fact".into(),
                properties: properties.into_iter().map(property).collect(),
            };
            sink.push(line, &Value::Vertex(vertex.into()))?;
        }
        Ok(())
    })]
}

#[tokio::test]
async fn filters_and_strategies_apply_before_the_hits_are_chosen() {
    for (kind, declared_first) in KINDS.into_iter().flat_map(|kind| [(kind, true), (kind, false)]) {
        // So small that the search goes through partitions.
        let vectors = VectorOptions { exact_up_to: 16, partition_size: 8, ..VectorOptions::default() };
        let db = Db::with_options(kind, GraphOptions { vectors, ..GraphOptions::default() }).await;
        if declared_first {
            db.expect(&[(CREATE, "[i]")]).await;
        }
        add_line(&db, 60).await;
        let under = |strategy: &str| format!("g.withStrategies({strategy}).{}.select('element').id()", nearest("k: 2"));
        db.expect(&[
            (CREATE, "[i]"),
            (&format!("g.{}.select('score')", nearest("k: 2, exact: true")), "[1.0, 0.5]"),
            (&ids("k: 2, offset: 3"), "[3, 4]"),
            (&ids("k: 9, minScore: 0.3"), "[0, 1, 2]"),
            (&ids("k: 2, filter: [user: 'bob', n: gt(50)]"), "[51, 53]"),
            (&ids("k: 2, filter: [until: 5]"), "[0, 3]"),
            (&ids("k: 3, filter: or(hasNot('until'), has('n', 3))"), "[1, 2, 3]"),
            (&ids("k: 3, filter: hasId(40, 7, 99)"), "[7, 40]"),
            (&ids("k: 3, filter: hasLabel('other')"), "[]"),
            (&under("new PartitionStrategy(partitionKey: 'user', readPartitions: ['bob'])"), "[1, 3]"),
            (&under("new SubgraphStrategy(vertices: values('n').is(gt(57)))"), "[58, 59]"),
            (&under("new SubgraphStrategy(vertexProperties: not(hasKey('v')))"), "[]"),
            (&format!("g.V(1, 2).{}.count()", nearest("k: 3")), "[6]"),
            ("g.V().has('n', between(7, 9)).id()", "[7, 8]"),
        ])
        .await;
        for query in ["g.V().has('n', gt(7))", "g.V().has('user', 'ada')"] {
            assert!(db.show(&format!("{query}.explain()")).await.contains("index i"), "{query}");
        }
    }
}

#[tokio::test]
async fn writes_move_hits_in_the_same_commit() {
    for kind in KINDS {
        let db = Db::empty(kind).await;
        db.expect(&[(CREATE, "[i]")]).await;
        add_line(&db, 4).await;
        let own_write = format!("g.V(3).property('v', [0.5, 0]).{}.select('element').id()", nearest("k: 2"));
        db.expect(&[
            (&own_write, "[0, 3]"),
            ("g.V(0).drop()", "[]"),
            ("g.V(1).properties('v').drop()", "[]"),
            ("g.V(2).property(list, 'v', [0.1, 0]).id()", "[2]"),
            ("g.V(3).property('v', [0, 0]).fail('no')", "error: no"),
            (&ids("k: 9"), "[2, 3]"),
        ])
        .await;
        for (value, fault) in
            [("[1]", "has 1 numbers"), ("[NaN, 1]", "NaN at position 0"), ("'a'", "no list of numbers")]
        {
            let refusal = db.show(&format!("g.V(3).property('v', {value})")).await;
            assert!(refusal.contains("the index i cannot take") && refusal.contains(fault), "{refusal}");
        }
    }
}

#[tokio::test]
async fn edges_of_one_label_are_found() {
    let db = Db::empty(Kind::Remote).await;
    db.values("g.addV().property(id, 1).as('a').addE('x').to('a').property(id, 1).property('v', [1, 1])")
        .await
        .unwrap();
    let query = "g.call('yanus.nearest', [index: 'i', key: 'v', vector: [1, 0], k: 5]).select('element').id()";
    db.expect(&[
        ("g.call('yanus.createIndex', [name: 'i', on: 'edge', label: 'x', vector: [key: 'v', dimension: 2]])", "[i]"),
        ("g.V(1).as('a').addE('x').to('a').property(id, 2).property('v', [5, 0]).id()", "[2]"),
        ("g.V(1).as('a').addE('y').to('a').property(id, 3).property('v', 'free').id()", "[3]"),
        (query, "[2, 1]"),
        (
            "g.E(1).property('v', [0, 0])",
            "error: the index i cannot take a value: a vector of zeros has no direction, and so no cosine",
        ),
        ("g.V(1).drop()", "[]"),
        (query, "[]"),
    ])
    .await;
}

#[tokio::test]
async fn an_index_is_rebuilt_extended_and_dropped_without_a_trace() {
    // Where keys are spread, the counts take a varying number of cells.
    for kind in [Kind::Cached, Kind::LockFree] {
        let db = Db::empty(kind).await;
        add_line(&db, 5).await;
        db.graph.tidy().await.unwrap();
        let bare = stored_cells(&db).await;
        db.expect(&[(CREATE, "[i]")]).await;
        db.declare([SchemaChange::DisableIndex("i".into())]).await.unwrap();
        db.expect(&[(&ids("k: 1"), "error: there is no enabled index named i")]).await;
        assert_eq!(stored_cells(&db).await, bare);
        db.declare([SchemaChange::EnableIndex("i".into())]).await.unwrap();
        db.declare([SchemaChange::Reindex("i".into())]).await.unwrap();

        let add = |key: &str, mapping| [SchemaChange::AddField { index: "i".into(), key: key.into(), mapping }];
        db.declare(add("user", Mapping::Text)).await.unwrap();
        assert!(db.declare(add("until", Mapping::vector(2, Distance::Cosine))).await.is_err());
        let words = "g.call('yanus.search', [index: 'i', key: 'user', text: 'Bob', k: 9]).select('element').id()";
        db.expect(&[(&ids("k: 2"), "[0, 1]"), (words, "[1, 3]"), (CREATE, "[i]")]).await;
        assert_eq!(db.graph.schema().await.unwrap().indexes[0].keys, ["user", "n", "t", "v", "user"]);

        db.declare([SchemaChange::DropIndex("i".into())]).await.unwrap();
        db.graph.tidy().await.unwrap();
        assert_eq!(stored_cells(&db).await, bare);
    }
}

#[tokio::test]
async fn unfit_declarations_and_searches_are_refused() {
    let db = Db::empty(Kind::Cached).await;
    db.declare([PropertyKey::new("age", DataType::Int)]).await.unwrap();
    db.values("g.addV().property('odd', [1, 2, 3])").await.unwrap();
    db.values(CREATE).await.unwrap();
    let create = |more| format!("g.call('yanus.createIndex', [name: 'j', {more}])");
    for (query, fault) in [
        (create("vector: [key: 'v', dimension: 0]"), "the dimension is 0"),
        (create("vector: [key: 'v', dimension: 2, size: 1]"), "has no parameter size"),
        (create("vector: [key: 'v', dimension: 2, engine: 'x']"), "no vector engine named x"),
        (create("vector: [key: 'odd', dimension: 2]"), "has 3 numbers"),
        (create("text: 'age'"), "cannot be both"),
        (create("text: 't', unique: true"), "neither unique"),
        (CREATE.replace("dimension: 2", "dimension: 3"), "already another index"),
        (ids("k: 1").replace("[0, 0]", "[0]"), "has 1 numbers"),
        (ids("k: 1").replace("'v'", "'t'"), "no vector field for the key t"),
        (ids("k: -1"), "the parameter k"),
        (ids("k: 1, filter: drop()"), "free of writes"),
    ] {
        let shown = db.show(&query).await;
        assert!(shown.starts_with("error") && shown.contains(fault), "{query}: {shown}");
    }
    assert_eq!(db.graph.schema().await.unwrap().indexes.len(), 1);
}

#[tokio::test]
async fn a_load_enters_vectors_or_refuses_them() {
    for kind in KINDS {
        let db = Db::empty(kind).await;
        db.values(CREATE).await.unwrap();
        let at = |n: i64| (n, vec![("v", Value::list([n, 0]))]);
        let refusal =
            db.graph.load(input(vec![at(0), (1, vec![("v", Value::list([1]))])]), LoadOptions::default()).await;
        assert!(refusal.unwrap_err().to_string().contains("line 2"));
        db.graph.load(input((2..2500).rev().map(at).collect()), LoadOptions::default()).await.unwrap();
        db.expect(&[(&ids("k: 3, exact: true"), "[2, 3, 4]"), (&format!("{}.count()", ids("k: 9999")), "[2498]")])
            .await;
    }
}

#[tokio::test]
async fn what_expired_is_no_hit_and_is_reclaimed() {
    for kind in KINDS {
        let (dial, minute) = (Dial::default(), Duration::from_secs(60));
        let db = Db::with_options(kind, dial.options()).await;
        let index = Index::mixed("i", IndexOn::Vertices { label: None })
            .field("v", Mapping::vector(2, Distance::Euclidean))
            .field("w", Mapping::vector(2, Distance::Euclidean))
            .field("t", Mapping::Text);
        let key = PropertyKey::new("w", DataType::FloatArray).cardinality(Cardinality::List).ttl(minute);
        db.declare([SchemaChange::from(index), VertexLabel::new("brief").set_static().ttl(minute).into(), key.into()])
            .await
            .unwrap();
        db.values("g.addV('brief').property(id, 1).property('v', [1, 0]).property('t', 'tea')").await.unwrap();
        db.values("g.addV().property(id, 2).property('v', [2, 0]).property('t', 'tea').property('w', [0, 0])")
            .await
            .unwrap();
        dial.advance(55);
        db.values("g.V(2).property('w', [3, 0])").await.unwrap();
        let words = "g.call('yanus.search', [index: 'i', key: 't', text: 'tea', k: 9]).select('element').id()";
        let other = format!("g.{}.select('score')", nearest("k: 1")).replace("'v'", "'w'");
        db.expect(&[(&ids("k: 1"), "[1]"), (words, "[1, 2]"), (&other, "[1.0]")]).await;
        dial.advance(40);
        let lasting = [(ids("k: 1"), "[2]"), (ids("k: 9, filter: hasId(1, 2)"), "[2]"), (words.into(), "[2]")];
        let lasting: Vec<_> = lasting.iter().map(|(query, expected)| (query.as_str(), *expected)).collect();
        db.expect(&lasting).await;
        db.graph.tidy().await.unwrap();
        db.expect(&lasting).await;
        db.expect(&[(&other, "[0.25]")]).await;
        dial.advance(100);
        db.expect(&[(&other, "[]")]).await;
    }
}
