"""Logins, TLS and the log, through gremlinpython, plain HTTP and `yanus query --remote`."""

import json
import os
import ssl
import subprocess
import urllib.request
from base64 import b64encode

import pytest
import trustme
from gremlin_python.process.graph_traversal import __

from conftest import PASSWORD, PATIENCE, refused, users_file


@pytest.fixture(scope="module")
def secure(module_yanus):
    folder, authority = module_yanus.folder, trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    tls = ["--tls-cert", folder / "server.pem", "--tls-key", folder / "server.pem"]
    return module_yanus.serve("--users", users_file(folder), "--slow-query", "200", *tls)


def trust(server):
    return ssl.create_default_context(cafile=server.folder / "ca.pem")


def log_in(server, name, password=PASSWORD, **options):
    return server.source(username=name, password=password, ssl_options=trust(server), **options)


def yanus_command(*arguments, **options):
    command = [os.environ["YANUS_BIN"], *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, **options)


def test_a_writer_and_a_reader(secure, serializer):
    vertex = log_in(secure, "writer", message_serializer=serializer).add_v().next()
    reader = log_in(secure, "reader", message_serializer=serializer)
    with refused(403, "may only read"):
        reader.V(vertex).drop().iterate()
    assert reader.V(vertex).to_list() == [vertex]


def test_a_wrong_password(secure):
    with refused(401, "wrong"):
        log_in(secure, "writer", "incorrect").add_v().iterate()


def test_https(secure):
    headers = {
        "Authorization": "Basic " + b64encode(f"reader:{PASSWORD}".encode()).decode(),
        "Accept": "application/vnd.gremlin-v3.0+json;types=false",
    }
    request = urllib.request.Request(secure.url.replace("wss", "https"), b'{"gremlin": "g.inject(7)"}', headers)
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trust(secure))
    )
    with opener.open(request, timeout=PATIENCE) as response:
        assert json.load(response)["result"]["data"] == [7]


def test_query_with_remote(secure):
    def query(*options):
        environment = {**os.environ, "YANUS_PASSWORD": PASSWORD}
        return yanus_command("query", "--remote", secure.url, *options, "g.inject(7)", env=environment)

    authority = ["--ca-cert", secure.folder / "ca.pem"]
    assert query("--user", "reader", *authority).stdout == "7\n"
    assert "add --user" in query(*authority).stderr
    assert "certificate" in query("--user", "reader").stderr


def test_a_slow_query_is_logged_on_one_line(secure):
    endless = log_in(secure, "reader").with_("evaluationTimeout", 300).inject("a\nb").repeat(__.identity())
    with refused(598, ""):
        endless.until(__.is_(1)).iterate()
    lines = (secure.folder / "serve.log").read_text().splitlines()
    assert any(all(part in line for part in ["slow query", "598", "reader", "inject(", "until("]) for line in lines)


def test_a_user_added_by_the_command_can_log_in(yanus):
    users = yanus.folder / "users"
    assert yanus_command("user", "add", users, "ada", "--read-only", input="sécret\n").returncode == 0
    assert users.stat().st_mode & 0o077 == 0
    assert yanus_command("user", "list", users).stdout.split() == ["read-only", "ada"]
    assert yanus.serve("--users", users).source(username="ada", password="sécret").V().to_list() == []
    assert yanus_command("user", "remove", users, "ada").returncode == 0
    assert "lists nobody" in yanus.run("serve", "--listen", "0", "--users", users).stderr


def test_a_file_that_is_no_certificate(yanus):
    users = users_file(yanus.folder)
    assert "holds no certificate" in yanus.run("serve", "--listen", "0", "--tls-cert", users, "--tls-key", users).stderr
