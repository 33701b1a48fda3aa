"""Writing, and what is left after the process ends."""

import json
import signal
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from gremlin_python.process.graph_traversal import __
from gremlin_python.process.traversal import Cardinality, CardinalityValue, T


def test_a_graph_is_built_changed_and_taken_down(yanus):
    g = yanus.serve().source()
    key = uuid.uuid4()
    ada = g.add_v("person").property(T.id, "ada").property("name", "Ada").next()
    note = g.add_v("note").property(T.id, key).next()
    g.add_e("wrote").from_(ada).to(note).property("year", 1843).iterate()
    g.V(ada).property(Cardinality.list_, "name", "Augusta", "given", True).iterate()

    assert g.V("ada").out("wrote").id_().to_list() == [key]
    names = g.V("ada").properties("name").to_list()
    assert [(name.value, [(meta.key, meta.value) for meta in name.properties]) for name in names] == [
        ("Ada", []),
        ("Augusta", [("given", True)]),
    ]
    g.V(note).drop().iterate()
    assert (g.V().count().next(), g.E().count().next()) == (1, 0)


def test_a_map_of_properties_with_their_own_cardinalities(yanus):
    g = yanus.serve().source()
    item = g.add_v().next()
    for code, tag in enumerate("ab"):
        g.V(item).property({"code": CardinalityValue.single(code), "tag": CardinalityValue.list_(tag)}).iterate()
    assert g.V().value_map().to_list() == [{"code": [1], "tag": ["a", "b"]}]


def test_concurrent_increments_are_all_counted(yanus):
    g = yanus.serve().source(pool_size=4)
    counter = g.add_v().property("count", 0).next()

    def increment(_):
        g.V(counter).property("count", __.union(__.values("count"), __.constant(1)).sum_()).iterate()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(increment, range(100)))
    assert g.V(counter).values("count").to_list() == [100]


def test_each_named_graph_is_its_own(yanus):
    yanus.serve("--graph", f"other={yanus.folder / 'other'}")
    yanus.source("other").add_v().iterate()
    assert [yanus.source(name).V().count().next() for name in ("g", "other")] == [0, 1]


@pytest.mark.parametrize(("ending", "status"), [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGTERM, 0)])
def test_every_acknowledged_write_outlives_the_process(yanus, ending, status):
    yanus.serve()
    acknowledged = []
    well_under_way = threading.Event()

    def write_until_cut_off(g, first):
        try:
            for number in range(first, 10**9, 4):
                g.add_v("left").property("n", number).as_("left").add_v("right").add_e("pair").from_("left").iterate()
                acknowledged.append(number)
                if len(acknowledged) >= 200:
                    well_under_way.set()
        finally:
            well_under_way.set()

    with ThreadPoolExecutor(4) as pool:
        for first in range(4):
            pool.submit(write_until_cut_off, yanus.source(), first)
        well_under_way.wait()
        assert yanus.stop(ending) == status
    assert len(acknowledged) >= 200

    g = yanus.serve().source()
    stored = g.V().has_label("left").values("n").to_list()
    assert set(acknowledged) <= set(stored)
    # A kill can come between a commit and its answer; a clean stop cannot.
    assert len(stored) - len(acknowledged) <= (4 if ending == signal.SIGKILL else 0)
    assert g.V().has_label("right").in_("pair").count().next() == len(stored)
    assert g.V().count().next() == 2 * len(stored)


def test_the_command_line_reads_what_a_driver_wrote_once_the_server_lets_go(yanus):
    yanus.serve().source().add_v("person").property("name", "Ada").iterate()
    query = ("query", "--format", "json", "g.V().values('name')")
    assert yanus.run(*query).returncode != 0
    assert yanus.stop(signal.SIGINT) == 0
    assert json.loads(yanus.run(*query).stdout) == "Ada"
