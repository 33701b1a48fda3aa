//! What a schema lets through, and how it is changed.

use yanus_graph::schema::{
    DataType, EdgeLabel, Index, Multiplicity, PropertyKey, SchemaChange, Undeclared, VertexLabel,
};
use yanus_graph::{GraphOptions, NameKind};
use yanus_graph_codec::{Cardinality, Value};
use yanus_gremlin::run;

use crate::support::{Db, Kind, bytecode};

#[test]
fn conversions_lose_nothing() {
    let cases = [
        (DataType::Long, "7", Some("7L")),
        (DataType::Long, "'7'", Some("7L")),
        (DataType::Long, "7.0", Some("7L")),
        (DataType::Long, "7.5", None),
        (DataType::Long, "1e19", None),
        (DataType::Int, "3000000000L", None),
        (DataType::Byte, "-128", Some("-128b")),
        (DataType::Double, "9007199254740993L", None),
        (DataType::Double, "'0.1'", Some("0.1d")),
        (DataType::Double, "0.1m", Some("0.1d")),
        (DataType::Double, "'0.10000000000000000001'", None),
        (DataType::Float, "0.1d", Some("0.1f")),
        (DataType::Float, "0.123456789012d", None),
        (DataType::Float, "16777217", None),
        (DataType::String, "12", Some("'12'")),
        (DataType::String, "[1]", None),
        (DataType::Bool, "'TRUE'", Some("true")),
        (DataType::Bool, "2", None),
        (
            DataType::Uuid,
            "'00000000-0000-0000-0000-000000000001'",
            Some("UUID('00000000-0000-0000-0000-000000000001')"),
        ),
        (DataType::Uuid, "'one'", None),
        (DataType::DateTime, "'2020-01-02'", Some("datetime('2020-01-02')")),
        (DataType::Date, "datetime('2020-01-02T00:00:00.0001Z')", None),
        (DataType::IntArray, "[1, 'x']", None),
    ];
    let value = |text: &str| match bytecode(&format!("g.inject({text})")).steps[0].args[0].clone() {
        yanus_gremlin_lang::Arg::Value(value) => value,
        other => panic!("{other:?}"),
    };
    for (data_type, given, expected) in cases {
        assert_eq!(data_type.convert(&value(given)), expected.map(value), "{given} as {data_type:?}");
    }
    assert_eq!(DataType::FloatArray.convert(&value("[1, 0.5]")), Some(Value::Vector([1.0, 0.5].into())));
}

#[tokio::test]
async fn a_key_converts_what_is_written_and_what_is_asked_for() {
    for indexed in [false, true] {
        let db = Db::empty(Kind::Cached).await;
        db.declare(
            [("n", DataType::Long), ("u", DataType::Uuid), ("d", DataType::Date)]
                .map(|(name, data_type)| PropertyKey::new(name, data_type)),
        )
        .await
        .unwrap();
        db.declare(["n", "u", "d"].iter().filter(|_| indexed).map(|&key| Index::vertices(key, [key]))).await.unwrap();
        db.expect(&[
            ("g.addV().property(id, 1).property('n', '5').property('u', '00000000-0000-0000-0000-00000000000a').property('d', '2020-01-02')", "[v[1]]"),
            ("g.V(1).values('n').is(typeOf(GType.LONG))", "[5]"),
            ("g.V().has('u', '00000000-0000-0000-0000-00000000000A')", "[v[1]]"),
            ("g.V().has('d', between('2020-01-01', '2020-02')).has('n', within('5', 'x'))", "[v[1]]"),
            ("g.V().has('n', gt(4.5))", "[v[1]]"),
            ("g.V().has('n', 5.5)", "[]"),
            ("g.V(1).property('n', 5.5)", "error: the key n is declared as Long, which cannot hold the Double 5.5"),
            ("g.V(1).addE('x').property('n', '6').values('n').is(6)", "[6]"),
        ])
        .await;
    }
}

#[tokio::test]
async fn cardinality_is_the_default_and_the_limit() {
    let db = Db::empty(Kind::Cached).await;
    let keys = [("one", Cardinality::Single), ("set", Cardinality::Set), ("list", Cardinality::List)];
    db.declare(keys.map(|(name, cardinality)| PropertyKey::new(name, DataType::Int).cardinality(cardinality)))
        .await
        .unwrap();
    db.expect(&[
        ("g.addV().property(id, 1).property('one', 1).property('one', 2).property('set', 1).property('set', 1L).valueMap()", "[{one=[2], set=[1]}]"),
        ("g.V(1).property('list', 1).property('list', 1).property('set', 2).valueMap('list', 'set')", "[{list=[1, 1], set=[1, 2]}]"),
        ("g.V(1).property(single, 'list', 3).values('list')", "[3]"),
        ("g.V(1).property(list, 'one', 3)", "error: the key one is declared as single, so it cannot be written as list"),
        ("g.V(1).addE('x').property('list', 1)", "error: an edge cannot have the key list, which takes several values"),
    ])
    .await;
}

#[tokio::test]
async fn multiplicity_holds_also_between_concurrent_writers() {
    use Multiplicity::{ManyToOne, Multi, OneToMany, OneToOne, Simple};
    // After an edge from 1 to 2, which of 1->2, 1->3 and 3->2 may follow.
    for (multiplicity, allowed) in [
        (Multi, [true; 3]),
        (Simple, [false, true, true]),
        (ManyToOne, [false, false, true]),
        (OneToMany, [false, true, false]),
        (OneToOne, [false; 3]),
    ] {
        for kind in [Kind::Cached, Kind::LockFree] {
            for ((from, to), allowed) in [(1, 2), (1, 3), (3, 2)].into_iter().zip(allowed) {
                let db = Db::random(kind, 1, 4, 0).await;
                db.declare([EdgeLabel::new("e").multiplicity(multiplicity)]).await.unwrap();
                let (second, mut racer) =
                    (format!("g.V({from}).addE('e').to(V({to}))"), db.graph.write().await.unwrap());
                run(&mut racer, &bytecode(&second), &db.options).await.unwrap();
                db.values("g.V(1).addE('e').to(V(2))").await.unwrap();
                assert_eq!(racer.commit().await.is_ok(), allowed, "{multiplicity:?} {kind:?} {second}");
                assert_eq!(db.values(&second).await.is_ok(), multiplicity == Multi);
            }
        }
    }
}

#[tokio::test]
async fn a_unidirected_edge_is_seen_from_one_end_and_dropped_with_either() {
    let db = Db::random(Kind::Cached, 1, 3, 0).await;
    db.declare([EdgeLabel::new("e").unidirected()]).await.unwrap();
    db.expect(&[
        ("g.V(1).addE('e').to(V(2)).outV().out()", "[v[2]]"),
        ("g.V(2).union(__.in(), __.in('e'), bothE())", "[]"),
        ("g.V(2).drop()", "[]"),
        ("g.V(1).union(outE(), E())", "[]"),
    ])
    .await;
}

#[tokio::test]
async fn a_static_vertex_is_fixed_after_its_transaction() {
    let db = Db::empty(Kind::Cached).await;
    db.declare([VertexLabel::new("event").set_static()]).await.unwrap();
    let refused = "error: the vertex 1 cannot be changed, since its label event is static";
    db.expect(&[
        ("g.addV('event').property(id, 1).property(single, 'n', 1).addE('e').to(addV()).outV()", "[v[1]]"),
        ("g.V(1).property('n', 2)", refused),
        ("g.V(1).properties().drop()", refused),
        ("g.addV().addE('e').to(V(1))", refused),
        ("g.V(1).drop()", "[]"),
    ])
    .await;
}

#[tokio::test]
async fn settings_decide_what_happens_to_undeclared_names() {
    let refused = |what| format!("error: the {what} is not declared, and schema.default forbids making it");
    let write =
        "g.addV('star').property(single, 'name', 'a').identity().property('mass', 1).property('mass', 2).valueMap()";
    for (undeclared, expected) in [
        (Undeclared::Create, "[{name=[a], mass=[2]}]"),
        (Undeclared::CreateList, "[{name=[a], mass=[1, 2]}]"),
        (Undeclared::IgnoreProperty, "[{name=[a]}]"),
        (Undeclared::Refuse, &refused("key mass")),
    ] {
        let db = Db::with_options(Kind::Cached, GraphOptions { undeclared, ..GraphOptions::default() }).await;
        db.declare([SchemaChange::from(VertexLabel::new("star")), PropertyKey::new("name", DataType::String).into()])
            .await
            .unwrap();
        // Asking about a name within a write does not declare it.
        db.values("g.V().has('mass', 1).addV()").await.unwrap();
        db.expect(&[(write, expected)]).await;
        let makes_labels = matches!(undeclared, Undeclared::Create | Undeclared::CreateList);
        db.expect(&[(
            "g.addV('comet').label()",
            &if makes_labels { "[comet]".into() } else { refused("vertex label comet") },
        )])
        .await;
    }
}

#[tokio::test]
async fn constraints_limit_properties_and_connections() {
    let db = Db::with_options(
        Kind::Cached,
        GraphOptions { undeclared: Undeclared::Refuse, constraints: true, ..GraphOptions::default() },
    )
    .await;
    let (name, connections) = (vec!["name".to_owned()], vec![("planet".to_owned(), "star".to_owned())]);
    let changes = [
        SchemaChange::from(PropertyKey::new("name", DataType::String)),
        VertexLabel { properties: name, ..VertexLabel::new("star") }.into(),
        VertexLabel::new("planet").into(),
        EdgeLabel { connections, ..EdgeLabel::new("orbits") }.into(),
    ];
    db.declare(changes).await.unwrap();
    db.expect(&[
        ("g.addV('star').property('name', 'a').as('s').addV('planet').addE('orbits').to('s').count()", "[1]"),
        ("g.addV('planet').property('name', 'a')", "error: the label planet is not declared to have the key name"),
        ("g.E().property('name', 'a')", "error: the label orbits is not declared to have the key name"),
        ("g.addV('star').addE('orbits')", "error: the edge label orbits is not declared to lead from star to star"),
    ])
    .await;
}

#[tokio::test]
async fn a_declaration_must_fit_the_data_and_may_be_repeated() {
    let db = Db::random(Kind::Cached, 1, 30, 3).await;
    let refusal = async |change: SchemaChange| db.declare([change]).await.unwrap_err().to_string();
    assert_eq!(
        refusal(PropertyKey::new("mixed", DataType::Long).into()).await,
        "the key mixed already has the String text, which is no Long"
    );
    assert!(
        refusal(PropertyKey::new("w", DataType::String).into()).await.starts_with("the key w already has the Integer")
    );
    assert_eq!(
        refusal(EdgeLabel::new("x").multiplicity(Multiplicity::ManyToOne).into()).await,
        "the edges labelled x do not fit the multiplicity ManyToOne"
    );
    assert_eq!(db.graph.schema().await.unwrap(), Default::default());
    for _ in 0..2 {
        db.declare([PropertyKey::new("n", DataType::Long)]).await.unwrap();
    }
    assert_eq!(
        refusal(PropertyKey::new("n", DataType::Int).into()).await,
        "the key n is already declared as Long, single"
    );
}

#[tokio::test]
async fn a_rename_keeps_the_data_and_frees_the_old_name() {
    let here = Db::random(Kind::Remote, 1, 20, 2).await;
    let there = here.peer().await;
    here.declare([Index::vertices("by_s", ["s"])]).await.unwrap();
    let before = there.show("g.V().hasLabel('a').has('s', 's1').out('x').id()").await;
    let renames = [(NameKind::Key, "s", "t"), (NameKind::VertexLabel, "a", "c"), (NameKind::EdgeLabel, "x", "z")];
    for _ in 0..2 {
        here.declare(renames.map(|(kind, from, to)| SchemaChange::Rename { kind, from: from.into(), to: to.into() }))
            .await
            .unwrap();
    }
    there
        .expect(&[
            ("g.V().hasLabel('c').has('t', 's1').out('z').id()", &before),
            ("g.V().has('t', 's1').explain()", "[V: index by_s (lookup)]"),
            ("g.V().union(has('s'), hasLabel('a'), out('x'))", "[]"),
            ("g.V(1).property('s', 'new').valueMap('s', 't').select(keys)", "[[s, t]]"),
            ("g.V().groupCount().by(label).select(keys)", "[[b, c]]"),
        ])
        .await;
    let taken = here.declare([SchemaChange::Rename { kind: NameKind::Key, from: "t".into(), to: "s".into() }]).await;
    assert_eq!(taken.unwrap_err().to_string(), "there is already a key named s");
}

#[tokio::test]
async fn no_write_commits_under_an_old_schema() {
    for kind in [Kind::Cached, Kind::Remote, Kind::LockFree] {
        let here = Db::random(kind, 1, 4, 0).await;
        let there = if kind == Kind::Cached { here.clone() } else { here.peer().await };
        let mut older = there.graph.write().await.unwrap();
        run(&mut older, &bytecode("g.addV().property('s', 'late')"), &there.options).await.unwrap();
        here.declare([Index::vertices("by_s", ["s"])]).await.unwrap();
        assert!(older.commit().await.unwrap_err().is_retryable(), "{kind:?}");
        there.values("g.addV().property('s', 'late')").await.unwrap();
        here.expect(&[("g.V().has('s', 'late').count()", "[1]")]).await;
    }
}

#[tokio::test]
async fn a_refusal_never_rests_on_an_old_schema() {
    let strict = Db::with_options(
        Kind::Remote,
        GraphOptions { undeclared: Undeclared::Refuse, force_index: true, ..GraphOptions::default() },
    )
    .await;
    let scan = "error: no index serves this query on all vertices, and query.force-index forbids a scan";
    strict
        .expect(&[
            ("g.V().has('n', 1)", scan),
            ("g.V().hasLabel('star')", scan),
            ("g.V().count()", "[0]"),
            ("g.V(1)", "[]"),
        ])
        .await;
    let other = strict.peer().await;
    other.declare([VertexLabel::new("star")]).await.unwrap();
    strict.expect(&[("g.addV('star').label()", "[star]")]).await;
    other.declare([Index::vertices("by_n", ["n"])]).await.unwrap();
    strict.expect(&[("g.V().has('n', 1)", "[]")]).await;
}
