"""`g.tx()` and script sessions."""

import pytest

from conftest import refused


def test_commit_and_rollback(server, serializer):
    g = server.source(message_serializer=serializer)
    label = type(serializer).__name__
    for ending, count in [("rollback", 0), ("commit", 2)]:
        transaction = g.tx()
        inside = transaction.begin()
        inside.V(inside.add_v(label).next()).add_e("made").to(inside.add_v(label).next()).iterate()
        assert (inside.V().has_label(label).count().next(), g.V().has_label(label).count().next()) == (2, 0)
        getattr(transaction, ending)()
        assert g.V().has_label(label).count().next() == count


def test_a_lost_update_is_refused_with_596(g):
    transactions = [g.tx(), g.tx()]
    for transaction in transactions:
        inside = transaction.begin()
        inside.V(1).property("born", inside.V(1).values("born").next() + 1).iterate()
    transactions[0].commit()
    with refused(596, "run it again"):
        # gremlinpython's commit() does not raise by itself.
        transactions[1].commit().all().result()
    assert g.V(1).values("born").next() == 1816


@pytest.mark.parametrize(("last", "count"), [("g.tx().commit()", 1), ("1", 0)])
def test_a_script_session_commits_only_when_told(server, g, last, count):
    client = server.client(session="mine")
    client.submit("made = g.addV(kind).next()", {"kind": last}).all().result()
    assert client.submit("g.V(made).label()").all().result() == [last]
    client.submit(last).all().result()
    client.close()
    assert g.V().has_label(last).count().next() == count
