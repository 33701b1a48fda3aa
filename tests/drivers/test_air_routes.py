"""Real data: answers through the driver agree with those worked out here from the CSV files.

Air routes is Kelvin R. Lawrence's data set (github.com/krlawrence/graph, Apache-2.0).
"""

import csv
import os
import signal
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from gremlin_python.process.graph_traversal import __

FOLDER = Path(os.environ.get("YANUS_AIR_ROUTES", Path(__file__).parents[3] / "shared/data/air-routes"))
pytestmark = pytest.mark.skipif(
    "YANUS_AIR_ROUTES" not in os.environ and not FOLDER.is_dir(),
    reason="set YANUS_AIR_ROUTES to a folder with the nodes.csv and edges.csv of air routes",
)


def rows(name):
    with (FOLDER / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def server(module_yanus):
    """Killed once, so that every answer comes from recovered data."""
    module_yanus.load(FOLDER / "nodes.csv", FOLDER / "edges.csv").serve().stop(signal.SIGKILL)
    return module_yanus.serve()


@pytest.fixture(scope="module")
def airports():
    return {row["~id"]: row for row in rows("nodes.csv") if row["~label"] == "airport"}


@pytest.fixture(scope="module")
def routes(airports):
    """From each airport's code to the codes that it has a route to."""
    routes = defaultdict(list)
    for row in rows("edges.csv"):
        if row["~label"] == "route":
            routes[airports[row["~from"]]["code:string"]].append(airports[row["~to"]]["code:string"])
    return routes


def test_counts(g):
    assert (g.V().count().next(), g.E().count().next()) == (3749, 57645)


def test_two_hops(g, routes):
    found = g.V().has("airport", "code", "AUS").out("route").out("route").values("code").to_list()
    assert Counter(found) == Counter(end for stop in routes["AUS"] for end in routes[stop])


def test_grouping(g, airports):
    expected = Counter(row["country:string"] for row in airports.values())
    assert g.V().has_label("airport").group_count().by("country").next() == expected


def test_paths(g, routes):
    start = g.V().has("airport", "code", "AUS")
    paths = start.repeat(__.out("route").simple_path()).times(2).has("code", "SYD").path().by("code").to_list()
    expected = [["AUS", stop, "SYD"] for stop in routes["AUS"] if "SYD" in routes[stop]]
    assert sorted(path.objects for path in paths) == sorted(expected) != []


def test_every_edge_arrives(g):
    found = {edge.id: (edge.outV.id, edge.label, edge.inV.id) for edge in g.E().to_list()}
    assert found == {int(row["~id"]): (int(row["~from"]), row["~label"], int(row["~to"])) for row in rows("edges.csv")}
