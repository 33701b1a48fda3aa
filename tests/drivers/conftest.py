"""Runs the real `yanus` binary, named by YANUS_BIN, on a free loopback port."""

import contextlib
import hashlib
import os
import re
import subprocess
import time
from base64 import b64encode

import pytest
from gremlin_python.driver.client import Client
from gremlin_python.driver.driver_remote_connection import DriverRemoteConnection
from gremlin_python.driver.protocol import GremlinServerError
from gremlin_python.driver.serializer import GraphBinarySerializersV1, GraphSONSerializersV2d0, GraphSONSerializersV3d0
from gremlin_python.process.anonymous_traversal import traversal

PATIENCE = 120
PASSWORD = "correct horse"

PEOPLE = """~id,~label,name:string,born:int
1,person,Ada,1815
2,person,Charles,1791
3,person,Mary,1780
4,machine,Engine,
"""
LINKS = """~id,~from,~to,~label,since:int
11,1,2,knows,1833
12,3,1,knows,1832
13,2,4,built,1837
"""


class Yanus:
    """One data directory, and the server on it if one is running."""

    def __init__(self, folder):
        self.folder = folder
        self.process = None
        self.url = None
        self.clients = contextlib.ExitStack()

    def command(self, name, *arguments):
        return [os.environ["YANUS_BIN"], name, "--data", self.folder / "data", *arguments]

    def run(self, name, *arguments):
        return subprocess.run(self.command(name, *arguments), capture_output=True, text=True, timeout=PATIENCE)

    def load(self, *files):
        loaded = self.run("load", *files)
        assert loaded.returncode == 0, loaded.stderr
        return self

    def serve(self, *arguments):
        log = self.folder / "serve.log"
        with log.open("w") as output:
            command = self.command("serve", "--listen", "127.0.0.1:0", *arguments)
            self.process = subprocess.Popen(command, stdout=output, stderr=output)
        deadline = time.monotonic() + PATIENCE
        while not (found := re.search(r"wss?://127\.0\.0\.1:\d+/gremlin", log.read_text())):
            assert self.process.poll() is None, log.read_text()
            assert time.monotonic() < deadline, "the server never said where it listens"
            time.sleep(0.02)
        self.url = found.group()
        return self

    def source(self, name="g", **options):
        connection = DriverRemoteConnection(self.url, name, **{"pool_size": 1, "read_timeout": PATIENCE, **options})
        return traversal().with_(self.clients.enter_context(contextlib.closing(connection)))

    def client(self, **options):
        client = Client(self.url, "g", pool_size=1, read_timeout=PATIENCE, **options)
        return self.clients.enter_context(contextlib.closing(client))

    def stop(self, signal):
        self.process.send_signal(signal)
        return self.process.wait(PATIENCE)

    def close(self):
        try:
            self.clients.close()
        finally:
            if self.process:
                self.process.kill()
                self.process.wait()


@pytest.fixture
def yanus(tmp_path):
    """An empty directory with no server yet."""
    with contextlib.closing(Yanus(tmp_path)) as instance:
        yield instance


@pytest.fixture(scope="module")
def module_yanus(tmp_path_factory):
    with contextlib.closing(Yanus(tmp_path_factory.mktemp("yanus"))) as instance:
        yield instance


@pytest.fixture(scope="session")
def people(tmp_path_factory):
    """CSV files of three people and a machine."""
    files = [tmp_path_factory.mktemp("csv") / name for name in ["people.csv", "links.csv"]]
    for file, text in zip(files, [PEOPLE, LINKS], strict=True):
        file.write_text(text)
    return files


@pytest.fixture(scope="module")
def server(module_yanus, people):
    """A server of those, for all the tests of a file."""
    return module_yanus.load(*people).serve()


@pytest.fixture(scope="module")
def g(server):
    return server.source()


@pytest.fixture(scope="module", params=[GraphBinarySerializersV1, GraphSONSerializersV3d0, GraphSONSerializersV2d0])
def serializer(request):
    return request.param()


def users_file(folder):
    """Made without Yanus, from the format that its manual gives, and with few rounds so that tests are quick."""
    lines = []
    for name, role in [("writer", "read-write"), ("reader", "read-only")]:
        salt = os.urandom(16)
        digest = hashlib.pbkdf2_hmac("sha256", PASSWORD.encode(), salt, 10)
        lines.append(f"{name}:{role}:pbkdf2-sha256:10:{b64encode(salt).decode()}:{b64encode(digest).decode()}\n")
    (folder / "users").write_text("".join(lines))
    return folder / "users"


def refused(status, words):
    return pytest.raises(GremlinServerError, match=rf"(?s)^{status}: .*{words}")
