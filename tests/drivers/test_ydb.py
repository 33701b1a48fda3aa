"""Two `yanus serve` processes on one database: the test double named by YDB_DOUBLE_BIN, not a YDB server."""

import contextlib
import os
import signal
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from gremlin_python.process.graph_traversal import __
from gremlin_python.process.traversal import T

import test_air_routes as air_routes
from conftest import Yanus


class YanusOnYdb(Yanus):
    def __init__(self, folder, endpoint, directory):
        super().__init__(folder)
        self.config = folder / "ydb.properties"
        keys = {"endpoint": endpoint, "directory": directory, "presplit-partitions": 8, "request-timeout": "60 s"}
        self.config.write_text("storage.backend=ydb\n" + "".join(f"storage.ydb.{k}={v}\n" for k, v in keys.items()))

    def command(self, name, *arguments):
        return [os.environ["YANUS_BIN"], name, "--config", self.config, *arguments]


@pytest.fixture(scope="module")
def endpoint():
    command = [os.environ["YDB_DOUBLE_BIN"], "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as double:
        try:
            yield double.stdout.readline().strip().removesuffix("/local")
        finally:
            double.kill()


@pytest.fixture
def pair(request, tmp_path_factory, endpoint):
    """Two processes, not yet started, that share a directory of the test's own."""
    with contextlib.ExitStack() as stack:
        both = (YanusOnYdb(tmp_path_factory.mktemp("ydb"), endpoint, request.node.name) for _ in range(2))
        yield [stack.enter_context(contextlib.closing(instance)) for instance in both]


def serve_together(pair):
    with ThreadPoolExecutor() as pool:
        return [server.source() for server in pool.map(Yanus.serve, pair)]


def test_each_sees_what_the_other_wrote(pair):
    first, second = serve_together(pair)
    first.add_v("person").property(T.id, "ada").property("born", 1815).iterate()
    second.add_v("machine").as_("engine").V("ada").add_e("programs").to("engine").iterate()
    assert second.V("ada").values("born").to_list() == [1815]
    pair[1].stop(signal.SIGKILL)
    assert first.V("ada").out("programs").label().to_list() == ["machine"]


def test_no_increment_or_id_is_lost_between_them(pair):
    sources = serve_together(pair)
    sources[0].add_v("counter").property(T.id, "hits").property("n", 0).iterate()

    def work(g):
        for _ in range(20):
            plus_one = __.union(__.values("n"), __.constant(1)).sum_()
            g.V("hits").property("n", plus_one).add_v("visit").iterate()

    with ThreadPoolExecutor() as pool:
        list(pool.map(work, sources))
    for g in sources:
        assert g.V("hits").values("n").next() == 40
        assert len(set(g.V().has_label("visit").id_().to_list())) == 40


@air_routes.pytestmark
def test_air_routes(pair):
    pair[0].load(air_routes.FOLDER / "nodes.csv", air_routes.FOLDER / "edges.csv")
    codes = {row["~id"]: row["code:string"] for row in air_routes.rows("nodes.csv")}
    routes = [
        (codes[row["~from"]], codes[row["~to"]]) for row in air_routes.rows("edges.csv") if row["~label"] == "route"
    ]
    stops = {end for start, end in routes if start == "AUS"}
    first, second = serve_together(pair)
    for g in (first, second):
        assert (g.V().count().next(), g.E().count().next()) == (3749, 57645)
        found = g.V().has("airport", "code", "AUS").out("route").out("route").values("code").to_list()
        assert Counter(found) == Counter(end for start, end in routes if start in stops)

    first.V().has("airport", "code", "AUS").drop().iterate()
    assert second.V().has_label("airport").out_e("route").count().next() == sum("AUS" not in route for route in routes)
