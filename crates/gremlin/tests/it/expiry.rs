//! What has a time to live vanishes on time from reads, counts and indexes, and its space is reclaimed.

use std::time::Duration;

use yanus_graph::NameKind;
use yanus_graph::schema::{DataType, EdgeLabel, Index, IndexOn, PropertyKey, SchemaChange, VertexLabel};
use yanus_graph_codec::Direction;
use yanus_gremlin::run;

use crate::support::{Db, Dial, Kind, bytecode, stored_cells};

const MINUTE: Duration = Duration::from_secs(60);

async fn open(kind: Kind) -> (Db, Dial) {
    let dial = Dial::default();
    let db = Db::with_options(kind, dial.options()).await;
    let changes = [
        SchemaChange::from(VertexLabel::new("event").set_static().ttl(2 * MINUTE)),
        EdgeLabel::new("saw").ttl(MINUTE).into(),
        PropertyKey::new("token", DataType::String).ttl(MINUTE).into(),
        Index::vertices("token", ["token"]).unique().into(),
        Index::vertices("name_token", ["name", "token"]).into(),
        Index::new("w", IndexOn::Edges { label: None }, ["w"]).into(),
        Index::new("saw_w", IndexOn::EdgesOfVertex { label: "saw".into(), direction: Direction::Out }, ["w", "v"])
            .into(),
    ];
    db.declare(changes).await.unwrap();
    db.values("g.addV('user').property(id, 1).property('name', 'a').addV('user').property(id, 2)").await.unwrap();
    (db, dial)
}

const WRITE: &str = "g.V(1).property('token', 't').addE('saw').to(V(2)).property(id, 10).property('w', 1)
    .addV('event').property(id, 3).property('name', 'e').addE('of').to(V(1)).property(id, 11).property('w', 2)";

/// Each query, and its answer at first, after one minute and after two.
const TIMELINE: &[(&str, [&str; 3])] = &[
    ("g.V().id()", ["[1, 2, 3]", "[1, 2, 3]", "[1, 2]"]),
    ("g.V(3).values('name')", ["[e]", "[e]", "[]"]),
    ("g.V(1).valueMap().select(keys)", ["[[token, name]]", "[[name]]", "[[name]]"]),
    ("g.V(1).both().id()", ["[2, 3]", "[3]", "[]"]),
    ("g.V(1).bothE().count()", ["[2]", "[1]", "[0]"]),
    ("g.E().id()", ["[10, 11]", "[11]", "[]"]),
    ("g.E(10).id()", ["[10]", "[]", "[]"]),
    ("g.V().groupCount().by(label)", ["[{event=1, user=2}]", "[{event=1, user=2}]", "[{user=2}]"]),
    ("g.V().hasLabel('event').count()", ["[1]", "[1]", "[0]"]),
    ("g.E().count()", ["[2]", "[1]", "[0]"]),
    ("g.V().has('token', 't').id()", ["[1]", "[]", "[]"]),
    ("g.V().has('name', within('a', 'e')).id()", ["[1, 3]", "[1, 3]", "[1]"]),
    ("g.E().has('w', gt(0)).id()", ["[10, 11]", "[11]", "[]"]),
    (
        "g.V(1).call('yanus.page', [label: 'saw', direction: 'out', limit: 5, orderBy: 'w']).select('edges').unfold().id()",
        ["[10]", "[]", "[]"],
    ),
];

#[tokio::test]
async fn data_vanishes_on_time_whether_or_not_it_was_swept() {
    for (kind, sweeps) in [(Kind::Cached, false), (Kind::Cached, true), (Kind::Remote, true)] {
        let (db, dial) = open(kind).await;
        // A warm cache must not keep what expires.
        for (query, _) in TIMELINE {
            db.show(query).await;
        }
        db.values(WRITE).await.unwrap();
        for (step, seconds) in [(0, 59), (1, 2), (1, 58), (2, 2), (2, 100)] {
            dial.advance(seconds);
            if sweeps {
                db.graph.tidy().await.unwrap();
            }
            db.expect(&TIMELINE.iter().map(|(query, answers)| (*query, answers[step])).collect::<Vec<_>>()).await;
        }
    }
}

#[tokio::test]
async fn the_sweeper_reclaims_all_that_expired_and_nothing_else() {
    let (db, dial) = open(Kind::Cached).await;
    db.values("g.V(1).property('name', 'a')").await.unwrap();
    db.graph.tidy().await.unwrap();
    let lasting = stored_cells(&db).await;
    db.values(WRITE).await.unwrap();
    dial.advance(61);
    // These take the places of an expired value, unique entry and id.
    db.values("g.V(1).property('token', 't').addE('saw').to(V(2)).property(id, 10)").await.unwrap();
    db.graph.tidy().await.unwrap();
    db.expect(&[("g.V().has('token', 't').outE().id()", "[10]"), ("g.E(10).count()", "[1]"), ("g.E().count()", "[2]")])
        .await;
    db.values("g.E(11).drop()").await.unwrap();
    dial.advance(61);
    db.graph.tidy().await.unwrap();
    assert_eq!(stored_cells(&db).await, lasting);
    db.expect(&[("g.E().count()", "[0]"), ("g.V().groupCount().by(label)", "[{user=2}]")]).await;
}

#[tokio::test]
async fn a_transaction_judges_by_one_time_and_a_clock_that_steps_back_revives_nothing() {
    let (db, dial) = open(Kind::Cached).await;
    db.values(WRITE).await.unwrap();
    let mut earlier = db.graph.read().await.unwrap();
    dial.advance(200);
    db.graph.tidy().await.unwrap();
    assert_eq!(
        run(&mut earlier, &bytecode("g.V().outE()"), &db.options).await.unwrap().to_vec().await.unwrap().len(),
        2
    );
    db.values("g.V(1).addE('saw').to(V(2))").await.unwrap();
    dial.advance(61);
    db.expect(&[("g.E()", "[]")]).await;
    dial.advance(-200);
    db.expect(&[("g.E()", "[]")]).await;
}

#[tokio::test]
async fn a_new_time_to_live_applies_to_later_writes() {
    let (db, dial) = open(Kind::Cached).await;
    let set = async |kind, name: &str, ttl| db.declare([SchemaChange::SetTtl { kind, name: name.into(), ttl }]).await;
    db.expect(&[("g.V(1).addE('saw').to(V(2)).values('~ttl')", "[PT1M]")]).await;
    set(NameKind::EdgeLabel, "saw", None).await.unwrap();
    db.expect(&[("g.V(1).addE('saw').to(V(2)).property(id, 5).values('~ttl', '~expires')", "[PT0S]")]).await;
    dial.advance(61);
    db.expect(&[("g.E().id()", "[5]")]).await;
    assert_eq!(
        set(NameKind::VertexLabel, "user", Some(MINUTE)).await.unwrap_err().to_string(),
        "the vertex label user must be static to have a time to live"
    );
}
