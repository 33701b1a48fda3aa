"""The same traversals give the same answers in every format."""

import datetime
import decimal
import uuid

import pytest
from gremlin_python.driver.serializer import GraphSONSerializersV2d0
from gremlin_python.process.graph_traversal import __
from gremlin_python.process.strategies import ReadOnlyStrategy
from gremlin_python.process.traversal import Bindings, Order, P, T, TextP
from gremlin_python.statics import SingleChar, bigint, long

from conftest import refused


@pytest.fixture(scope="module")
def g(server, serializer):
    return server.source(message_serializer=serializer)


def test_values(g):
    values = [None, True, 1, long(2**40), bigint(10**30), 0.1, float("inf"), "é\n", SingleChar("x"), uuid.uuid4()]
    values += [datetime.timedelta(hours=3, seconds=1.5), datetime.datetime(2024, 2, 29, 1, tzinfo=datetime.UTC)]
    values += [[1, ["two"]], {"a": {"b": 1}}]
    assert g.inject(*values).to_list() == values


def test_a_decimal_keeps_its_digits(server, serializer):
    client = server.client(message_serializer=serializer)
    assert client.submit("g.inject(1.25m)").all().result()[0].value == decimal.Decimal("1.25")


def test_predicates_enums_children_and_bindings(g):
    people = g.V().has("born", P.between(1700, 1800).or_(P.within([1815]))).where(__.both("knows"))
    assert people.order().by("born", Order.desc).values("name").to_list() == ["Ada", "Charles", "Mary"]
    assert g.V(Bindings.of("x", 1), 2).has("name", TextP.starting_with("A")).id_().to_list() == [1]


def test_elements_and_paths(g):
    ada, knows, charles = g.V(1).as_("a").out_e().in_v().path().next().objects
    assert {each.label: each.value for each in ada.properties} == {"name": "Ada", "born": 1815}
    assert (knows.outV, knows.inV, [(it.key, it.value) for it in knows.properties]) == (ada, charles, [("since", 1833)])
    assert g.V(charles).values("name").next() == "Charles"
    assert g.E(knows).label().next() == "knows"


def test_keys_that_are_not_strings(g, serializer):
    keys = ["id", "label"] if isinstance(serializer, GraphSONSerializersV2d0) else [T.id, T.label]
    assert list(g.V(4).element_map().next()) == [*keys, "name"]


def test_batches_bulks_and_no_results(g):
    assert g.with_("batchSize", 2).V().both().both().label().barrier().to_list().count("person") == 8
    assert g.V(99).to_list() == []


def test_errors(g):
    with refused(500, "not read only"):
        g.with_strategies(ReadOnlyStrategy()).add_v().iterate()
    with refused(498, "a lambda cannot run here"):
        g.V().map(lambda: "it.get()").iterate()
