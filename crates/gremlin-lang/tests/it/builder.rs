//! The builder makes the bytecode that the same query as text does.

use yanus_graph_codec::{Cardinality, Merge, Order, Scope, T, Value};
use yanus_gremlin_lang::{__, Arg, Strategy, g, map, p};

use crate::parsed;

#[test]
fn methods_agree_with_text() {
    let cases = [
        (
            g().v(1).has(("age", p::gt(30))).out("knows").values("name"),
            "g.V(1).has('age', gt(30)).out('knows').values('name')",
        ),
        (
            g().v(vec![1_i64, 2]).as_("a").repeat(__::in_(()).simple_path()).times(2).select(["a", "b"]),
            "g.V(1L, 2L).as('a').repeat(in().simplePath()).times(2).select('a', 'b')",
        ),
        (
            g().e(()).group_count().by(T::Label).order_with(Scope::Local).by((__::count(), Order::Desc)),
            "g.E().groupCount().by(label).order(local).by(count(), desc)",
        ),
        (
            g().inject(([1, 2],)).is(p::within(Value::from([1, 2])).or(p::not(p::between(3, 4.5)))),
            "g.inject([1, 2]).is(within(1, 2).or(not(between(3, 4.5))))",
        ),
        (
            g().merge_v(map! { T::Id => 1 })
                .option((Merge::OnMatch, map! { "a" => Arg::with_cardinality(Cardinality::List, 2) })),
            "g.mergeV([(T.id): 1]).option(onMatch, [a: list(2)])",
        ),
        (
            g().with("a").with_path().with_strategies(Strategy::new("SeedStrategy").with("seed", 1)).v(()).with("b"),
            "g.with('a').withPath().withStrategies(SeedStrategy(seed: 1)).V().with('b')",
        ),
    ];
    for (built, text) in cases {
        assert_eq!(built.as_ref(), &parsed(text));
    }
}
