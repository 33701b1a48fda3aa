//! Queries and their answers, each checked on every kind of backend, at several batch sizes, with and without rewrites.

use yanus_gremlin::Rewrites;

use crate::support::{Db, SERIALIZABLE};

const PLANETS: &str = "g.addV('star').property(id, 1).property('name', 'Sun').as('sun')
    .addV('planet').property(id, 2).property('name', 'Earth').property('moons', 1).as('earth')
    .addV('planet').property(id, 3).property('name', 'Mars').property('moons', 2).as('mars')
    .addV('moon').property(id, 4).property('name', 'Moon').as('moon')
    .addV('moon').property(id, 5).property('name', 'Phobos').as('phobos')
    .addV('moon').property(id, 'deimos').property('name', 'Deimos').as('deimos')
    .addE('orbits').from('earth').to('sun').property(id, 10).property('days', 365)
    .addE('orbits').from('mars').to('sun').property(id, 11).property('days', 687)
    .addE('orbits').from('moon').to('earth').property(id, 12).property('days', 27)
    .addE('orbits').from('phobos').to('mars').property(id, 13)
    .addE('orbits').from('deimos').to('mars').property(id, 14)
    .addE('near').from('earth').to('mars').property(id, 15)";

/// Runs the queries in order on one fresh graph.
pub async fn check(cases: &[(&str, &str)]) {
    for kind in SERIALIZABLE {
        for (batch_size, rewrites) in [(4096, Rewrites::all()), (1, Rewrites::all()), (2, Rewrites::empty())] {
            let db = Db::empty(kind).await.with(batch_size, rewrites);
            db.values(PLANETS).await.unwrap();
            for (query, expected) in cases {
                assert_eq!(db.show(query).await, *expected, "{query} on {kind:?} in batches of {batch_size}");
            }
        }
    }
}

#[tokio::test]
async fn sources_find_ids_of_any_spelling() {
    check(&[
        ("g.V(3, 1L, 3b, 99)", "[v[3], v[1], v[3]]"),
        ("g.V('2', 'deimos', '02')", "[v[2], v[deimos]]"),
        ("g.V([])", "[]"),
        ("g.V().hasId(3, 1, 3)", "[v[1], v[3]]"),
        ("g.V().hasId('3', 'deimos')", "[v[3], v[deimos]]"),
        ("g.V().hasId(2.0)", "[v[2]]"),
        ("g.V().hasLabel('moon').hasId(1, 4)", "[v[4]]"),
        ("g.E(12)", "[e[12][4-orbits->2]]"),
        ("g.V().hasLabel('comet').count()", "[0]"),
        ("g.V(1, 2).V().hasLabel('planet').id()", "[2, 3, 2, 3]"),
    ])
    .await;
}

#[tokio::test]
async fn hops_and_filters() {
    check(&[
        ("g.V(1).in().in('orbits').values('name')", "[Moon, Phobos, Deimos]"),
        ("g.V(2).bothE().otherV().id()", "[1, 3, 4]"),
        ("g.V().has('moons', gt(1L)).id()", "[3]"),
        ("g.V().has('moons', neq(1)).id()", "[3]"),
        ("g.V().hasNot('moons').count()", "[4]"),
        ("g.E().has('days', between(27, 687)).id()", "[10, 12]"),
        ("g.V().where(__.in('orbits').count().is(2)).id()", "[1, 3]"),
        ("g.V().has('moons', 1).or().hasLabel('star')", "[v[1], v[2]]"),
        (
            "g.V().as('a').out('near').as('b').where('a', lt('b')).by('moons').select('a', 'b').by('name')",
            "[{a=Earth, b=Mars}]",
        ),
        ("g.V().as('a').out('orbits').as('b').where(__.as('a').out('near').out().as('b')).select('a')", "[v[2]]"),
    ])
    .await;
}

#[tokio::test]
async fn children_keep_their_state_apart_for_each_parent() {
    check(&[
        ("g.V(1, 3).local(__.in('orbits').order().by('name', desc).limit(1)).values('name')", "[Mars, Phobos]"),
        ("g.V(1, 2, 4).project('n').by(__.in().count())", "[{n=2}, {n=1}, {n=0}]"),
        ("g.V(2, 2).local(both().both().dedup().count())", "[5, 5]"),
        ("g.V(2, 3).union(id(), values('name'))", "[2, Earth, 3, Mars]"),
        ("g.V(2, 3).union(count(), values('moons').sum())", "[2, 3]"),
        ("g.V(1, 2).coalesce(values('moons'), constant(-1))", "[-1, 1]"),
        (
            "g.V(1, 2, 4).choose(label()).option('star', constant('s')).option('planet', values('moons'))",
            "[s, 1, v[4]]",
        ),
        ("g.V().group().by(label).by(values('moons').max())", "[{planet=2}]"),
        ("g.V().groupCount().by(label)", "[{moon=3, planet=2, star=1}]"),
    ])
    .await;
}

#[tokio::test]
async fn loops_and_paths() {
    check(&[
        ("g.V(5, 4).repeat(out('orbits')).emit().id()", "[3, 1, 2, 1]"),
        (
            "g.V(4).repeat(both().simplePath()).until(hasId(5)).limit(1).path().by('name')",
            "[path[Moon, Earth, Mars, Phobos]]",
        ),
        ("g.V(1).emit().repeat(both().dedup()).count()", "[7]"),
        ("g.V(1).repeat(both()).emit().limit(3).id()", "[2, 3, 1]"),
        ("g.V(4, 5).where(repeat(both()).emit().hasId('deimos')).id()", "[4, 5]"),
        ("g.V().repeat(both()).times(2).count()", "[32]"),
        ("g.V(4).repeat(out('orbits')).until(loops().is(2)).id()", "[1]"),
    ])
    .await;
}

#[tokio::test]
async fn an_error_past_a_limit_is_never_met() {
    check(&[
        ("g.inject(1, 2, 'three').sum(local).limit(2)", "[1, 2]"),
        ("g.inject(1, 2, 'three').sum(local).limit(3)", "error: sum() takes numbers, but got String"),
        ("g.V().choose(hasId(3), fail('third')).limit(2).id()", "[1, 2]"),
        ("g.V(1).where(__.in().choose(hasId(3), fail())).id()", "[1]"),
    ])
    .await;
}

#[tokio::test]
async fn each_traverser_sees_the_writes_of_those_before_it() {
    check(&[
        ("g.inject(1, 2).coalesce(V().hasLabel('comet'), addV('comet')).dedup().count()", "[1]"),
        ("g.V(4, 4).not(outE('near')).addE('near').to(V(5)).count()", "[1]"),
        ("g.V().where(without('seen')).local(both().aggregate('seen').fold().constant(0)).count()", "[4]"),
        ("g.V().addV('copy').limit(2).count()", "[2]"),
        ("g.V().hasLabel('copy').count()", "[2]"),
    ])
    .await;
}

#[tokio::test]
async fn a_scan_never_sees_what_is_made_after_it() {
    check(&[
        ("g.V().addV('copy').count()", "[6]"),
        ("g.V(1).as('sun').in().addE('orbits').to('sun').count()", "[2]"),
        ("g.V().has('moons', 1).V(3).property('moons', 1).count()", "[1]"),
    ])
    .await;
}

#[tokio::test]
async fn properties_have_cardinality_and_meta_properties() {
    check(&[
        (
            "g.V(3).property(list, 'name', 'Ares', 'language', 'Greek').property(set, 'name', 'Mars').values('name')",
            "[Mars, Ares]",
        ),
        ("g.V(3).properties('name').has('language').value()", "[Ares]"),
        (
            "g.V(3).order().by('name')",
            "error: Multiple properties exist for the provided key, use Vertex.properties(name)",
        ),
        ("g.V(3).properties().properties().drop()", "[]"),
        ("g.V(3).properties('name').valueMap()", "[{}, {}]"),
        ("g.V(3).property('name', 4.5).property('moons', null).valueMap()", "[{name=[4.5]}]"),
        (
            "g.E(10).property('days', 366).elementMap()",
            "[{id=10, label=orbits, IN={id=1, label=star}, OUT={id=2, label=planet}, days=366}]",
        ),
        ("g.V(2).property('best', V(1))", "error: a value of type Vertex cannot be stored in a property"),
    ])
    .await;
}

#[tokio::test]
async fn dropping_a_vertex_drops_its_edges() {
    check(&[
        ("g.V(3).sideEffect(drop())", "[v[3]]"),
        ("g.E().id()", "[10, 12]"),
        ("g.V(5, 1).both()", "[v[2]]"),
        ("g.addV().property(id, 3).bothE().count()", "[0]"),
        ("g.V(2).sideEffect(drop()).addE('x').to(V(1))", "error: the vertex was dropped"),
    ])
    .await;
}

#[tokio::test]
async fn a_failed_traversal_writes_nothing() {
    check(&[
        ("g.addV('comet').addV('comet').property(id, 2)", "error: Vertex with id already exists: 2"),
        ("g.V().hasLabel('comet').count()", "[0]"),
    ])
    .await;
}
