"""What cannot be done is refused in words that the driver shows, and changes nothing."""

import pytest
from gremlin_python.process.graph_traversal import __
from gremlin_python.process.strategies import ReadOnlyStrategy
from gremlin_python.process.traversal import T

from conftest import refused


@pytest.fixture(autouse=True)
def nothing_changes(g):
    yield
    assert g.V().count().next() == 4


def test_a_syntax_error_names_its_place(server):
    with refused(597, "line 2, column 4"):
        server.client().submit("g.addV()\n  .oops()").all().result()


def test_fail_rolls_back(g):
    with refused(595, "no further") as caught:
        g.add_v().fail("no further").iterate()
    assert caught.value.status_attributes["failStepMessage"] == "no further"


def test_a_taken_id_rolls_back(g):
    with refused(500, "already exists"):
        g.add_v().add_v().property(T.id, 1).iterate()


def test_a_timeout_rolls_back(g):
    with refused(598, ""):
        g.with_("evaluationTimeout", 50).add_v().repeat(__.identity()).until(__.has("never")).iterate()


def test_a_write_under_the_read_only_strategy(g):
    with refused(500, "not read only"):
        g.with_strategies(ReadOnlyStrategy()).add_v().iterate()


def test_a_lambda(g):
    with refused(498, "a lambda cannot run here"):
        g.add_v().map(lambda: "it.get()").iterate()


def test_an_unknown_source(server):
    with refused(499, "no traversal source `absent`"):
        server.source("absent").add_v().iterate()


def test_a_page_of_another_origin(server):
    with pytest.raises(Exception, match="403"):
        server.source(headers={"Origin": "https://other.test"}).add_v().iterate()
