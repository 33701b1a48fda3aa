"""Reading a loaded graph with bytecode and with scripts."""

from gremlin_python.process.graph_traversal import __
from gremlin_python.process.strategies import CountStrategy, ReadOnlyStrategy
from gremlin_python.process.traversal import Bindings, Column, Direction, GType, Order, P, Scope, T, TextP


def test_what_was_loaded_is_there(g):
    assert (g.V().count().next(), g.E().count().next()) == (4, 3)
    assert g.V(1).element_map().next() == {T.id: 1, T.label: "person", "name": "Ada", "born": 1815}
    assert g.V(4).value_map().next() == {"name": ["Engine"]}
    assert g.V(99).to_list() == []


def test_elements_come_with_their_parts(g):
    ada = g.V(1).next()
    assert (ada.id, ada.label) == (1, "person")
    assert {(each.label, each.value) for each in ada.properties} == {("name", "Ada"), ("born", 1815)}

    built = g.E(13).next()
    assert (built.outV.id, built.outV.label, built.label) == (2, "person", "built")
    assert (built.inV.id, built.inV.label) == (4, "machine")
    assert [(each.key, each.value) for each in built.properties] == [("since", 1837)]
    assert g.E(13).element_map().next()[Direction.IN] == {T.id: 4, T.label: "machine"}


def test_elements_go_back_as_arguments(g):
    assert g.V(g.V(1).next()).out().values("name").to_list() == ["Charles"]
    assert g.E(g.E(13).next()).values("since").to_list() == [1837]


def test_only_tokens_are_sent_when_asked(g):
    ada = g.with_("materializeProperties", "tokens").V(1).next()
    assert (ada.id, ada.label, ada.properties) == (1, "person", [])


def test_predicates(g):
    def names(key, predicate):
        return g.V().has(key, predicate).values("name").order().to_list()

    assert names("born", P.between(1780, 1800)) == ["Charles", "Mary"]
    assert names("born", P.gt(1790).and_(P.lt(1800.5))) == ["Charles"]
    assert names("born", P.not_(P.within([1780, 1791]))) == ["Ada"]
    assert names("born", P.within([])) == []
    assert names("born", P.type_of(GType.NUMBER)) == ["Ada", "Charles", "Mary"]
    assert names("name", TextP.starting_with("A").or_(TextP.containing("gin"))) == ["Ada", "Engine"]
    assert names("name", Bindings.of("who", "Mary")) == ["Mary"]
    assert g.V().values("born").order().fold().is_(P.eq([1780, 1791, 1815])).count().next() == 1


def test_paths_groups_and_entries(g):
    path = g.V(3).as_("first").repeat(__.out()).times(3).path().by("name").next()
    assert (path.objects, path["first"]) == (["Mary", "Ada", "Charles", "Engine"], "Mary")

    def by_label():
        return g.V().group_count().by(T.label).order(Scope.local).by(Column.values, Order.desc)

    assert list(by_label().next().items()) == [("person", 3), ("machine", 1)]
    assert by_label().unfold().to_list() == [{"person": 3}, {"machine": 1}]


def test_the_driver_expands_bulks(g):
    assert sorted(g.V().both().both().barrier().id_().to_list()) == [1, 1, 1, 2, 2, 2, 3, 3, 4, 4]


def test_strategies(g):
    assert g.with_strategies(ReadOnlyStrategy()).E().count().next() == 3
    assert g.without_strategies(CountStrategy).V().count().next() == 4


def test_scripts_take_bindings_as_data(server):
    client = server.client()
    query = "g.V().has('name', who).out().values('name')"
    assert client.submit(query, {"who": "Ada"}).all().result() == ["Charles"]
    assert client.submit(query, {"who": "Ada').drop() //"}).all().result() == []


def test_a_large_result_arrives_whole_and_in_order(g, server):
    numbers = list(range(100_000))
    assert g.inject(numbers).unfold().to_list() == numbers
    batches = server.client().submit("g.inject(x).unfold()", {"x": numbers[:25]}, {"batchSize": 10})
    assert [len(batch) for batch in batches] == [10, 10, 5]


def test_long_values_do_not_outgrow_the_drivers_message_limit(g):
    megabyte = "x" * 2**20
    assert g.inject(*range(20)).constant(megabyte).to_list() == [megabyte] * 20
