//! JanusGraph's text predicates, and `yanus.search`.

use yanus_graph::bulk::LoadOptions;
use yanus_graph::schema::SchemaChange;

use crate::support::{Db, Kind, bytecode};
use crate::vectors::{KINDS, input};

const CREATE: &str = "g.call('yanus.createIndex', [name: 'i', text: 't'])";

async fn add(db: &Db, id: usize, text: &str) {
    db.values(&format!("g.addV('fact').property(id, {id}).property('t', \"{text}\")")).await.unwrap();
}

async fn scores(db: &Db, text: &str) -> Vec<f64> {
    let query = format!("g.call('yanus.search', [index: 'i', key: 't', text: '{text}', k: 9]).select('score')");
    db.values(&query).await.unwrap().iter().map(|score| score.as_f64().unwrap()).collect()
}

#[tokio::test]
async fn predicates_answer_alike_with_and_without_an_index() {
    let db = Db::empty(Kind::Cached).await;
    for (id, text) in ["Green tea, don't stir", "tea is GREEN", "Teapot v2.15", "x", "Ölförderung"].iter().enumerate()
    {
        add(&db, id, text).await;
    }
    db.values("g.addV().property(id, 9).property('t', 15)").await.unwrap();
    let cases = [
        ("textContains('GREEN tea')", "[0, 1]"),
        ("Text.textContains('don')", "[0]"),
        ("textContains('15')", "[2]"),
        ("textContains('x')", "[]"),
        ("textContains('')", "[0, 1, 2, 3, 4]"),
        ("textNotContains('tea')", "[2, 3, 4]"),
        ("textContains('stir').or(textContainsPrefix('ÖL'))", "[0, 4]"),
        ("textContainsPrefix('Tea')", "[0, 1, 2]"),
        ("textContainsPhrase('green, tea')", "[0]"),
        ("textContainsPhrase('een tea')", "[]"),
        ("textContainsRegex('te.')", "[0, 1]"),
        ("textContainsFuzzy('grean')", "[0, 1]"),
        ("textContainsFuzzy('it')", "[]"),
        ("textPrefix('Tea')", "[2]"),
        ("textRegex('x|tea')", "[3]"),
        ("textNotRegex('.* .*')", "[3, 4]"),
        ("textFuzzy('Olförderun')", "[4]"),
        ("textFuzzy('Olforderun')", "[]"),
    ];
    for _ in 0..2 {
        for (predicate, expected) in cases {
            db.expect(&[(&format!("g.V().has('t', {predicate}).id()"), expected)]).await;
        }
        db.values(CREATE).await.unwrap();
    }
    assert!(db.show("g.V().has('t', textContains('tea')).explain()").await.contains("index i"));
    assert!(db.show("g.V().has('t', textRegex('a)|(b'))").await.starts_with("error: textRegex()"));
}

#[tokio::test]
async fn scores_follow_the_formula_however_the_texts_came() {
    // Three texts of 3, 1 and 2 words, of which two have "tea".
    let rarity = (1.0_f64 + 1.5 / 2.5).ln();
    let expected = [rarity * 2.2 / (1.0 + 1.2 * 0.625), rarity * 4.4 / (2.0 + 1.2 * 1.375)];
    for kind in KINDS {
        let db = Db::empty(kind).await;
        add(&db, 1, "Tea, more tea").await;
        add(&db, 4, "tea that goes").await;
        db.values(CREATE).await.unwrap();
        add(&db, 2, "a first draft about tea").await;
        db.values("g.V(2).property('t', 'TEA')").await.unwrap();
        db.values("g.V(4).drop()").await.unwrap();
        db.graph.load(input(vec![(3, vec![("t", "咖啡".into())])]), LoadOptions::default()).await.unwrap();
        for _ in 0..2 {
            let found = scores(&db, "tea TEA").await;
            assert!(found.len() == 2 && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-12), "{found:?}");
            db.declare([SchemaChange::Reindex("i".into())]).await.unwrap();
            db.graph.tidy().await.unwrap();
        }
        let ids = |more| format!("g.call('yanus.search', [index: 'i', key: 't', {more}]).select('element').id()");
        db.expect(&[
            (&ids("text: 'tea 啡', k: 9"), "[3, 2, 1]"),
            (&ids("text: 'tea 啡', k: 1, offset: 1"), "[2]"),
            (&ids("text: 'tea', k: 1, filter: [t: containing(',')]"), "[1]"),
            (&ids("text: 'tea', k: 1, filter: hasId(1, 3)"), "[1]"),
            (&ids("text: '?', k: 1"), "[]"),
        ])
        .await;
    }
}

#[tokio::test]
async fn writers_of_the_same_words_do_not_conflict() {
    let db = Db::empty(Kind::Cached).await;
    db.values(CREATE).await.unwrap();
    let query =
        bytecode("g.addV().property('t', 'tea').call('yanus.search', [index: 'i', key: 't', text: 'tea', k: 9])");
    let mut open = [db.graph.write().await.unwrap(), db.graph.write().await.unwrap()];
    for txn in &mut open {
        assert_eq!(yanus_gremlin::run(txn, &query, &db.options).await.unwrap().to_vec().await.unwrap().len(), 1);
    }
    for txn in open {
        txn.commit().await.unwrap();
    }
    assert_eq!(scores(&db, "tea").await.len(), 2);
}
