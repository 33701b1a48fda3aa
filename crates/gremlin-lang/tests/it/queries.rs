//! Whole queries, each beside its plainest spelling.

use yanus_gremlin_lang::{Arg, Parameters, parse, parse_all};

use crate::parsed;

fn check(cases: &[(&str, &str)]) {
    for (written, plain) in cases {
        assert_eq!(parsed(written).to_string(), *plain);
    }
}

#[test]
fn blanks_and_comments_go_anywhere() {
    check(&[
        ("// who\n g . V ( 1 , /* and */ 2 ) // so\n\t.out().\r\n in() ;; ", "g.V(1, 2).out().in()"),
        ("g", "g"),
        ("''", "g.inject('')"),
        ("g.tx().commit()", "g.tx().commit()"),
    ]);
}

#[test]
fn terminals_become_steps() {
    check(&[
        ("g.V().toList()", "g.V()"),
        ("g.V().toSet()", "g.V().dedup()"),
        ("g.V().next()", "g.V().limit(1)"),
        ("g.V().next(4)", "g.V().limit(4)"),
        ("g.V().drop().iterate()", "g.V().drop().discard()"),
        ("g.V().hasNext()", "g.V().limit(1).count().choose(__.is(0), __.constant(false), __.constant(true))"),
        ("g.V().explain()", "g.V().explain()"),
        ("g.V(1).addE('a').to(g.V(2).next())", "g.V(1).addE('a').to(__.V(2).limit(1))"),
    ]);
}

#[test]
fn a_word_is_a_step_a_predicate_or_a_constant_by_what_follows() {
    check(&[
        ("g.V().group().by(label).by(label())", "g.V().group().by(T.label).by(__.label())"),
        ("g.V().where(not(out()).in())", "g.V().where(__.not(__.out()).in())"),
        ("g.V().is(not(P.eq(1)).or(TextP.regex('a')))", "g.V().is(not(eq(1)).or(regex('a')))"),
        ("g.V().is(gt(1).and(lt(5)).and(neq(3)).negate())", "g.V().is(not(gt(1).and(lt(5)).and(neq(3))))"),
        ("g.V().is(typeOf(list)).asNumber(long)", "g.V().is(typeOf(GType.LIST)).asNumber(GType.LONG)"),
        ("g.mergeV([a: set(1), b: gt(2)])", "g.mergeV(['a': Cardinality.set(1), 'b': gt(2)])"),
        ("g.V().store('a').aggregate(local, 'b').none()", "g.V().store('a').aggregate(Scope.local, 'b').none()"),
    ]);
}

#[test]
fn within_holds_items_and_eq_holds_a_list() {
    check(&[
        ("g.V().is(within([1, 2]))", "g.V().is(within(1, 2))"),
        ("g.V().is(without(1..2))", "g.V().is(without(1, 2))"),
        ("g.V().is(within([[1, 2]]))", "g.V().is(within([[1, 2]]))"),
        ("g.V().is(eq([1, 2]))", "g.V().is(eq([1, 2]))"),
    ]);
}

#[test]
fn sources_stay_apart_from_steps() {
    let query = parsed(
        "g.with('a').withStrategies(new SubgraphStrategy(edges: has('w'), checkAdjacentVertices: false), \
         ReadOnlyStrategy.instance()).withoutStrategies(CountStrategy.class).V().valueMap().with('b')",
    );
    assert_eq!((query.sources.len(), query.steps.len()), (3, 3));
    assert_eq!(
        query.to_string(),
        "g.with('a').withStrategies(SubgraphStrategy(edges: __.has('w'), checkAdjacentVertices: false), \
         ReadOnlyStrategy).withoutStrategies(CountStrategy).V().valueMap().with('b')"
    );
}

#[test]
fn parameters_are_values_and_never_text() {
    let parameters = Parameters::from([("id".into(), "').drop('".into()), ("ages".into(), [3, 4].into())]);
    let query = parse("g.V(id).has(T.id, within(ages)).constant([id: id, (id): 1])", &parameters).unwrap();
    assert_eq!(query.steps[0].args, [Arg::from("').drop('")]);
    assert_eq!(query, parsed(r#"g.V("').drop('").has(id, within(3, 4)).constant([id: "').drop('", "').drop('": 1])"#));
}

#[test]
fn a_script_is_a_list_of_queries() {
    let queries = parse_all("g.V(); g.E()\ng.inject(1);", &Parameters::new()).unwrap();
    assert_eq!(queries, ["g.V()", "g.E()", "g.inject(1)"].map(parsed));
}
