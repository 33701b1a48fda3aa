//! Which index a query gets, what that saves, and that it never changes the answer.

use fastrand::Rng;
use yanus_graph::schema::{Index, IndexOn};
use yanus_graph_codec::{Direction, Value};
use yanus_gremlin::{Rewrites, run};
use yanus_tck::generate::{CHANGES, INDEXES, SHAPES, expand};

use crate::support::{Db, Kind, bytecode, shown};

async fn create_indexes(db: &Db) {
    for index in INDEXES {
        db.values(&format!("g.call('yanus.createIndex', [{index}])")).await.unwrap();
    }
}

#[tokio::test]
async fn the_planner_picks_the_narrowest_index() {
    let db = Db::random(Kind::Cached, 1, 20, 2).await;
    create_indexes(&db).await;
    for (query, expected) in [
        ("V().has('n', within(1, 2))", "V: index n (lookup)"),
        ("V().has('n', 1).has('s', 's1')", "V: index s_n (lookup)"),
        ("V().has('s', 's1').has('n', gt(1))", "V: index s_n (range)"),
        ("V().has('b', 's', 's1')", "V: index b_s (lookup)"),
        ("V().has('a', 's', startingWith('s'))", "V: index s_n (range)"),
        ("V().or(has('n', 1), has('mixed', lt(2)))", "V: index n (lookup) or index mixed (range)"),
        ("V().or(has('n', 1), has('other', 2))", "V: full scan"),
        ("V().has('n', neq(1))", "V: full scan"),
        ("V().hasLabel('a').values('s')", "V: scan of the label a\nvalues"),
        ("V().has('s', 's1').order().by('n', desc).limit(2)", "V: index s_n (order)\norder\nlimit"),
        ("V(1).where(V().has('n', 1))", "V: by id\nwhere\n  - V: index n (lookup)"),
        ("E().has('w', 1)", "E: index w (lookup)"),
        ("V(1).inE('x').has('w', gt(1))", "V: by id\ninE: index x_w (range)\nhas"),
        ("V(1).inE('y').has('w', gt(1))", "V: by id\ninE\nhas"),
        ("V(1).outE('y').order().by('w').limit(1)", "V: by id\noutE: index y_w (order)\norder\nlimit"),
        ("V().hasLabel('a').count()", "V: label counts\ncount"),
        ("E().groupCount().by(label)", "E: label counts\ngroupCount"),
    ] {
        assert_eq!(db.show(&format!("g.{query}.explain()")).await, format!("[{expected}]"), "{query}");
    }
}

#[tokio::test]
async fn indexes_and_counts_read_little() {
    let db = Db::random(Kind::Remote, 1, 1000, 1).await;
    db.values("g.V().as('v').property('serial', id()).addE('z').from(V(0)).property('serial', select('v').id())")
        .await
        .unwrap();
    let of_vertex = IndexOn::EdgesOfVertex { label: "z".into(), direction: Direction::Out };
    db.declare([Index::vertices("serial", ["serial"]), Index::new("z", of_vertex, ["serial"])]).await.unwrap();
    for (query, expected) in [
        ("g.V().has('serial', 500.0).id()", "[500]"),
        ("g.V().has('serial', between(10, 13)).id()", "[10, 11, 12]"),
        ("g.V().order().by('serial', desc).limit(2).id()", "[999, 998]"),
        ("g.mergeV([serial: 7]).id()", "[7]"),
        ("g.V(0).outE('z').has('serial', gt(997)).inV().id()", "[998, 999]"),
        ("g.V(0).outE('z').order().by('serial').limit(2).inV().id()", "[0, 1]"),
        ("g.V().hasLabel('a', 'b').count()", "[1000]"),
        ("g.E().hasLabel('z').groupCount().by(label)", "[{z=1000}]"),
    ] {
        db.backend.take_counts();
        db.expect(&[(query, expected)]).await;
        assert!(db.backend.counts().cells < 30, "{query}: {:?}", db.backend.counts());
    }
}

#[tokio::test]
async fn a_profile_names_the_index_and_counts_rows_and_round_trips() {
    let db = Db::random(Kind::Remote, 1, 100, 2).await;
    create_indexes(&db).await;
    let (matches, get) = (db.count("g.V().has('n', 1).count()").await, |value: &Value, key: &str| {
        yanus_graph_codec::Map::try_from(value.clone()).unwrap()[&Value::from(key)].clone()
    });
    db.backend.take_counts();
    let profile = db.values("g.V().has('n', 1).out().id().profile()").await.unwrap().remove(0);
    // One more call came first, to check the schema.
    assert_eq!((get(&profile, "roundTrips"), db.backend.counts().reads), (4i64.into(), 5));
    let steps: Vec<Value> = get(&profile, "metrics").try_into().unwrap();
    assert_eq!(
        get(&steps[0], "annotations").to_string(),
        format!("{{access=index n (lookup), roundTrips=2, rowsRead={}}}", 2 * matches)
    );
    assert_eq!(get(&get(&steps[1], "counts"), "elementCount"), (2 * matches).into());
}

#[tokio::test]
async fn counts_follow_every_change_and_survive_folding() {
    for kind in [Kind::TinyCache, Kind::Remote] {
        let db = Db::random(kind, 1, 40, 2).await;
        for change in [
            "g.V(1, 2, 1).drop()",
            "g.V(3).addE('new').to(addV('new'))",
            "g.V(4).bothE().drop()",
            "g.addV('gone').drop()",
        ] {
            db.values(change).await.unwrap();
            for query in
                ["g.V().groupCount().by(label)", "g.E().groupCount().by(label)", "g.V().hasLabel(neq('a')).count()"]
            {
                assert_eq!(
                    db.show(query).await,
                    db.with(4096, Rewrites::empty()).show(query).await,
                    "{query} after {change}"
                );
            }
            if change.contains("new") {
                db.graph.tidy().await.unwrap();
            }
        }
    }
}

/// `YANUS_TEST_SEEDS` makes a run longer.
#[tokio::test]
async fn answers_are_the_same_with_and_without_indexes_rewrites_and_commits() {
    let (mut asked, mut indexed) = (0, 0);
    for seed in crate::equivalence::seeds(8) {
        let (random, kind) = (&mut Rng::with_seed(seed), [Kind::Cached, Kind::Remote][seed as usize % 2]);
        let (plain, db) =
            (Db::random(kind, seed, 16, 3).await.with(4096, Rewrites::empty()), Db::random(kind, seed, 16, 3).await);
        create_indexes(&db).await;
        let mut pending = db.graph.write().await.unwrap();
        for change in CHANGES.iter().map(|change| expand(change, random)) {
            plain.values(&change).await.unwrap();
            run(&mut pending, &bytecode(&change), &db.options).await.unwrap();
        }
        let mut cases = Vec::new();
        for query in SHAPES.iter().chain(SHAPES).map(|(shape, _)| expand(shape, random)) {
            let expected = plain.show(&query).await;
            let got = shown(async { run(&mut pending, &bytecode(&query), &db.options).await?.to_vec().await }.await);
            assert_eq!(got, expected, "seed {seed}, pending: {query}");
            cases.push((query, expected));
        }
        pending.commit().await.unwrap();
        for (query, expected) in cases {
            for db in [&db, &db.with(2, Rewrites::all() - Rewrites::PROPERTY_INDEX)] {
                assert_eq!(db.show(&query).await, expected, "seed {seed}: {query}");
            }
            asked += 1;
            indexed += usize::from(db.show(&format!("{query}.profile()")).await.contains("access=index"));
        }
    }
    assert!(indexed > asked / 2, "only {indexed} of {asked} queries used an index");
}

#[tokio::test]
async fn a_later_sort_key_is_not_asked_of_what_lacks_an_earlier_one() {
    let db = Db::empty(Kind::Cached).await;
    db.expect(&[
        ("g.addV().property(id, 1).property(list, 'b', 1).property(list, 'b', 2)", "[v[1]]"),
        ("g.addV().property(id, 2).property('a', 1).property('b', 2)", "[v[2]]"),
        ("g.addV().property(id, 3).property('a', 1)", "[v[3]]"),
        ("g.addV().property(id, 4).property('a', 1).property('b', 1)", "[v[4]]"),
        ("g.V().order().by('a').by('b').by(id)", "[v[4], v[2]]"),
    ])
    .await;
}
