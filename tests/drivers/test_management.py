"""JanusGraph's management scripts, sent as applications send them."""

import uuid

import pytest
from gremlin_python.driver.protocol import GremlinServerError

GUARDED = """
import org.janusgraph.core.schema.SchemaAction

graph.tx().rollback()
mgmt = graph.openManagement()
if (mgmt.getGraphIndex(indexName) != null) {
    mgmt.rollback()
    return 'already there'
}
def key = mgmt.getPropertyKey('name')
mgmt.buildIndex(indexName, Vertex.class).addKey(key).unique().buildCompositeIndex()
mgmt.commit()

ManagementSystem.awaitGraphIndexStatus(graph, indexName).status(SchemaStatus.REGISTERED).call()
mgmt = graph.openManagement()
mgmt.updateIndex(mgmt.getGraphIndex(indexName), SchemaAction.REINDEX).get()
mgmt.commit()
ManagementSystem.awaitGraphIndexStatus(graph, indexName).status(SchemaStatus.ENABLED).call().getSucceeded()
"""


def run(client, script, **bindings):
    return client.submit(script, bindings).all().result()


def test_a_guarded_script_builds_an_index_once(server):
    client = server.client()
    assert run(client, GUARDED, indexName="byName") == [True]
    assert run(client, GUARDED, indexName="byName") == ["already there"]
    assert "byName" in run(client, "graph.openManagement().printSchema()")[0]
    with pytest.raises(GremlinServerError, match="unique index byName"):
        run(client, "graph.addVertex('name', 'Ada')")


def test_a_declared_key_converts_what_is_written(server):
    client, serial = server.client(), uuid.uuid4()
    declare = "m = graph.openManagement(); m.makePropertyKey('serial').dataType(UUID.class).make(); m.commit()"
    upsert = """v = g.V().has('serial', serial).tryNext().orElseGet {
                    graph.addVertex(T.label, 'part', 'serial', serial)
                }
                [v.value('serial'), g.V().hasLabel('part').count().next()]"""
    for _ in range(2):
        assert run(client, declare) == [None]
        assert run(client, upsert, serial=str(serial)) == [serial, 1]


def test_management_is_spread_over_a_session(server):
    session = server.client(session=str(uuid.uuid4()))
    run(session, "mgmt = graph.openManagement()")
    run(session, "mgmt.makeEdgeLabel('wed').multiplicity(Multiplicity.ONE2ONE).make()")
    exists = "graph.openManagement().containsEdgeLabel('wed')"
    assert run(server.client(), exists) == [False]
    run(session, "mgmt.commit()")
    assert run(server.client(), exists) == [True]


def test_other_groovy_is_refused_before_anything_runs(server):
    client = server.client()
    with pytest.raises(GremlinServerError, match="line 2, column 1: `while` is not supported") as refusal:
        run(client, "graph.addVertex('stray'); graph.tx().commit()\nwhile (true) {}")
    assert refusal.value.status_code == 597
    assert run(client, "g.V().hasLabel('stray').count()") == [0]


def test_a_script_may_call_another_graph_by_its_name(yanus):
    client = yanus.serve("--graph", f"films={yanus.folder / 'films'}").client()
    assert run(client, "films.addV('film').iterate(); films.V().count()") == [1]
    assert run(client, "films = g.V().count().next(); films") == [0]
