//! `match`, sacks, the steps that gather, and those that draw lots.

use crate::answers::check;
use crate::support::{Db, Kind};

#[tokio::test]
async fn patterns_bind_in_any_written_order() {
    check(&[
        (
            "g.V().match(where('m', neq('n')), as('p').in('orbits').as('n'), as('m').out('orbits').as('p'),
                as('p').has('moons')).select('m', 'n').by('name')",
            "[{m=Phobos, n=Deimos}, {m=Deimos, n=Phobos}]",
        ),
        (
            "g.V().match(as('a').hasLabel('planet'), as('a').in('orbits').count().as('n'))",
            "[{a=v[2], n=1}, {a=v[3], n=2}]",
        ),
        ("g.V(3).as('b').V().match(as('b').in('near').as('a'), as('a').out().as('b')).dedup()", "[{b=v[3], a=v[2]}]"),
        ("g.V(2).match(or(as('a').out('near').as('b'), as('a').in().as('b'))).select('b')", "[v[3], v[4]]"),
        ("g.V(2).match(as('a').out().as('b'), not(as('a').out('near').as('b'))).select('b')", "[v[1]]"),
        (
            "g.V().match(as('a').out().as('b'), as('c').out().as('b'))",
            "error: The provided match pattern is unsolvable",
        ),
    ])
    .await;
}

#[tokio::test]
async fn sacks_travel_and_merge() {
    check(&[
        ("g.withSack(0).V(4).repeat(outE('orbits').sack(sum).by('days').inV()).emit().sack()", "[27, 392]"),
        ("g.withSack(0).V(2).as('a').sack(sum).by('moons').as('b').out('near').path()", "[path[v[2], v[3]]]"),
        ("g.withSack(5).V(2).sack(sum).by('moons').union(sack(), count().sack())", "[6, 5]"),
        ("g.withSack(1).V(5, 'deimos').out().barrier().sack()", "[1, 1]"),
        ("g.withSack(1, sum).V(5, 'deimos').out().barrier().sack()", "[2, 2]"),
        ("g.withSack(1, sum).withBulk(false).V(5, 'deimos').out().barrier().sack()", "[2]"),
        ("g.withSack(1).V(1, 2).local(__.in().barrier(normSack)).sack()", "[0.5, 0.5, 1.0]"),
    ])
    .await;
}

#[tokio::test]
async fn gathering_steps() {
    check(&[
        (
            "g.inject(1, 2, 1).aggregate('x').cap('x').union(identity(), unfold(), count(local))",
            "[{1=2, 2=1}, 1, 1, 2, 3]",
        ),
        ("g.inject(1, 2).aggregate('x').constant(2L).where(within('x')).count()", "[2]"),
        ("g.inject('a', 'b').store('x').select('x').count(local)", "[1, 2]"),
        ("g.inject('a', 'b', 'a').where(without('x')).aggregate(local, 'x')", "[a, b]"),
        ("g.V(1).property('all', V(2, 3).aggregate('x').by('moons').cap('x')).values('all')", "[[1, 2]]"),
        ("g.V(1).in().in('orbits').tree().by('name')", "[{Sun={Earth={Moon={}}, Mars={Phobos={}, Deimos={}}}}]"),
        ("g.V(1).in().tree('t').by('moons').cap('t').select(keys)", "[[1, 2]]"),
        ("g.V(3).bothE('orbits').subgraph('s').cap('s')", "[graph[vertices:4 edges:3]]"),
        ("g.V().has('moons', is(gt(1))).id()", "[3]"),
        ("g.E(10).properties().element().outV().properties('name').element()", "[v[2]]"),
    ])
    .await;
}

#[tokio::test]
async fn lots_are_fair_and_follow_their_weights() {
    let db = Db::empty(Kind::Cached).await;
    let trials = "g.inject(1).repeat(union(identity(), identity())).times(12).fold().unfold()";
    // Each count is binomial over 4,096 trials, and the bounds lie more than eight deviations out.
    for (trial, expected) in [
        ("coin(0.25)", 1024),
        ("where(union(constant(1), constant(3)).sample(1).by(identity()).is(3))", 3072),
        ("where(constant([1, 2, 3, 4, 5, 6, 7, 8]).unfold().sample(2).is(8))", 1024),
        ("where(constant([1, 2, 3, 4]).sample(local, 3).unfold().is(1))", 3072),
    ] {
        let count = db.count(&format!("{trials}.{trial}.count()")).await;
        assert!((count - expected).abs() < 240, "{trial} kept {count}");
    }
    assert_eq!(db.show("g.inject(0, 0, 5).sample(2).by(identity())").await, "[5]");
}
