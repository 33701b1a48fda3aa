"""Memory for an agent: store facts, recall the nearest valid ones with what they relate to, and forget a user.

To try it:

    yanus serve
    pip install gremlinpython
    python examples/agent_memory.py [ws://127.0.0.1:8182/gremlin]
"""

import asyncio
import re
import sys
import time
import zlib
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from gremlin_python.driver.driver_remote_connection import DriverRemoteConnection
from gremlin_python.process.anonymous_traversal import traversal
from gremlin_python.process.graph_traversal import GraphTraversal, GraphTraversalSource, __
from gremlin_python.process.traversal import P

DIMENSION = 256


def embed(text: str) -> list[float]:
    """A toy that counts words. Put your embedding model here, and its size in DIMENSION."""
    vector = [0.0] * DIMENSION
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % DIMENSION] += 1.0
    return vector


@dataclass
class Recalled:
    text: str
    score: float
    related: list[str]


class Memory:
    def __init__(self, g: GraphTraversalSource) -> None:
        self.g = g

    async def prepare(self) -> None:
        """Safe to call at every start: an index that is already there stays as it is."""
        vector = {"key": "embedding", "dimension": DIMENSION}
        index = {"name": "memory", "label": "fact", "keys": ["user"], "vector": vector}
        await run(self.g.call("yanus.createIndex", index))

    async def remember(self, user: str, text: str, related: Sequence[int] = (), until: float | None = None) -> int:
        """Stores a fact and its links to earlier facts in one transaction, and returns its id."""
        fact = self.g.add_v("fact").property("user", user).property("text", text).property("embedding", embed(text))
        if until is not None:
            fact = fact.property("until", until)
        if related:
            fact = fact.as_("new").side_effect(__.V(*related).has("user", user).add_e("relates").from_("new"))
        fact_id: int = (await run(fact.id_()))[0]
        return fact_id

    async def recall(self, user: str, question: str, k: int = 3) -> list[Recalled]:
        """The user's k nearest facts that are still valid. Only texts and scores come back, never embeddings."""
        valid = __.has("user", user).or_(__.has_not("until"), __.has("until", P.gt(time.time())))
        search = {"index": "memory", "key": "embedding", "vector": embed(question), "k": k, "filter": valid}
        hits = (
            self.g.call("yanus.nearest", search)
            .project("text", "score", "related")
            .by(__.select("element").values("text"))
            .by(__.select("score"))
            .by(__.select("element").both("relates").filter_(valid).values("text").fold())
        )
        return [Recalled(**hit) for hit in await run(hits)]

    async def forget(self, user: str) -> None:
        """Drops the user's facts, with their links and their place in the index."""
        await run(self.g.V().has("fact", "user", user).drop())


async def run(query: GraphTraversal) -> list[Any]:
    """gremlinpython runs an event loop of its own, so it is called from another thread."""
    return list(await asyncio.to_thread(query.to_list))


async def main(g: GraphTraversalSource) -> None:
    memory = Memory(g)
    await memory.prepare()
    kettle = await memory.remember("ada", "The kettle is in the study")
    await asyncio.gather(
        memory.remember("ada", "Ada likes to drink green tea", related=[kettle]),
        memory.remember("ada", "Ada likes to drink coffee", related=[kettle], until=time.time() - 60),
        memory.remember("bob", "Bob likes to drink what Ada likes to drink"),
    )
    for fact in await memory.recall("ada", "What does Ada like to drink?", k=2):
        print(f"{fact.score:.2f} {fact.text}; related: {', '.join(fact.related)}")

    for user in ["ada", "bob"]:
        await memory.forget(user)
    print(f"{len(await memory.recall('ada', 'tea'))} facts are left")


if __name__ == "__main__":
    url = sys.argv[1] if len(sys.argv) > 1 else "ws://127.0.0.1:8182/gremlin"
    with closing(DriverRemoteConnection(url, "g")) as connection:
        asyncio.run(main(traversal().with_(connection)))
