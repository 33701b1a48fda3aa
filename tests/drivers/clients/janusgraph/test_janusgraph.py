"""gremlinpython 3.7.3, alone and with JanusGraph's serializers."""

import contextlib
import datetime
import os

import pytest
from gremlin_python.driver.driver_remote_connection import DriverRemoteConnection
from gremlin_python.driver.protocol import GremlinServerError
from gremlin_python.driver.serializer import GraphBinarySerializersV1, GraphSONSerializersV3d0
from gremlin_python.process.anonymous_traversal import traversal
from gremlin_python.process.strategies import ReadOnlyStrategy
from gremlin_python.process.traversal import P, T
from janusgraph_python.driver.serializer import JanusGraphBinarySerializersV1, JanusGraphSONSerializersV3d0
from janusgraph_python.process.traversal import RelationIdentifier

PLAIN = [GraphBinarySerializersV1, GraphSONSerializersV3d0]
JANUSGRAPH = [JanusGraphBinarySerializersV1, JanusGraphSONSerializersV3d0]


@pytest.fixture(params=PLAIN + JANUSGRAPH)
def g(request):
    login = {"username": "writer", "password": os.environ["YANUS_PASSWORD"]}
    remote = DriverRemoteConnection(os.environ["YANUS_URL"], pool_size=1, message_serializer=request.param(), **login)
    with contextlib.closing(remote):
        yield traversal().with_remote(remote)


def test_vertices_and_edges(g):
    assert g.V().has("born", P.lt(1800)).order().by("name").values("name").to_list() == ["Charles", "Mary"]
    edge = g.V(1).out_e().next()
    assert (edge.id, g.E(edge.id).values("since").next()) == (11, 1833)


def test_a_date_comes_back_in_the_type_of_3_7(g):
    moment = datetime.datetime(2024, 2, 29, 12, 30)
    assert g.inject(moment).next() == moment
    assert g.inject("2024-02-29T13:30:00+01:00").as_date().next() == moment


def test_a_strategy(g):
    with pytest.raises(GremlinServerError, match="not read only"):
        g.with_strategies(ReadOnlyStrategy()).add_v().iterate()


def test_a_transaction(g):
    transaction = g.tx()
    transaction.begin().add_v("draft").iterate()
    assert g.V().has_label("draft").count().next() == 0
    transaction.commit().all().result()
    assert g.V().has_label("draft").count().next() == 1
    g.V().has_label("draft").drop().iterate()


@pytest.mark.parametrize("g", JANUSGRAPH, indirect=True)
@pytest.mark.parametrize("text", ["4qp-360-7x1-3aw", "4qp-Sada-7x1-Smary"])
def test_an_edge_is_found_by_the_id_that_it_had_in_janusgraph(g, text):
    g.V(4).as_("it").add_e("moved").to("it").property(T.id, text).iterate()
    assert g.E(RelationIdentifier.from_string(text)).id_().to_list() == [text]
    g.E(text).drop().iterate()
