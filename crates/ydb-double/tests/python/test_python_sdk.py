"""YDB's official Python SDK runs the documented shapes against the `ydb-double` binary."""

import os
import subprocess
import time
from contextlib import contextmanager

import pytest
import ydb

String, Uint64 = ydb.PrimitiveType.String, ydb.PrimitiveType.Uint64
KV, CELLS = "`/local/graph/kv`", "`/local/graph/cells`"


def struct(*names):
    members = ydb.StructType()
    for name in names:
        members.add_member(name, String)
    return members


def rows_of(names, rows):
    return [dict(zip(names, row, strict=True)) for row in rows], ydb.ListType(struct(*names))


@contextmanager
def double(*options):
    command = [os.environ["YDB_DOUBLE_BIN"], "--listen", "127.0.0.1:0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip().removesuffix("/local")
        finally:
            process.kill()


@contextmanager
def connect(endpoint, credentials, **settings):
    with ydb.Driver(endpoint=endpoint, database="/local", credentials=credentials, **settings) as driver:
        driver.wait(timeout=30, fail_fast=True)
        yield driver


def run(executor, text, parameters=None, **options):
    """Declares the parameters, runs the text, and gives each result set as a list of tuples."""
    parameters = parameters or {}
    declarations = "".join(f"DECLARE {name} AS {kind};\n" for name, (_, kind) in parameters.items())
    results = {}
    with executor.execute(declarations + text, parameters, **options) as parts:
        for part in parts:
            rows = (tuple(row[column.name] for column in part.columns) for row in part.rows)
            results.setdefault(part.index or 0, []).extend(rows)
    return [results[index] for index in sorted(results)]


@pytest.fixture
def driver():
    with double() as endpoint, connect(endpoint, ydb.AnonymousCredentials()) as driver:
        yield driver


@pytest.fixture
def pool(driver):
    with ydb.QuerySessionPool(driver) as pool:
        yield pool


@pytest.fixture
def session(driver, pool):
    """Table `kv` holds keys a to e. Table `cells` holds keys a to c, each with columns 1 to 3."""
    driver.scheme_client.make_directory("/local/graph")
    with pool.checkout() as session:
        run(
            session,
            rf"""CREATE TABLE IF NOT EXISTS {KV} (key String NOT NULL, value String, PRIMARY KEY (key))
            WITH (AUTO_PARTITIONING_BY_SIZE = ENABLED, AUTO_PARTITIONING_BY_LOAD = ENABLED);
            CREATE TABLE {CELLS} (key String NOT NULL, col String NOT NULL, value String, PRIMARY KEY (key, col))
            WITH (PARTITION_AT_KEYS = ('\x62', '\x63'), AUTO_PARTITIONING_MIN_PARTITIONS_COUNT = 3);""",
        )
        pairs = rows_of(["key", "value"], [(key, key.upper()) for key in b"a b c d e".split()])
        run(session, f"UPSERT INTO {KV} SELECT * FROM AS_TABLE($rows);", {"$rows": pairs})
        columns = ydb.BulkUpsertColumns().add_column("key", String).add_column("col", String)
        cells = [{"key": k, "col": c, "value": k + c} for k in b"a b c".split() for c in b"1 2 3".split()]
        driver.table_client.bulk_upsert("/local/graph/cells", cells, columns.add_column("value", String))
        yield session


PARAMETERS = {
    "$k": (b"b", String),
    "$end": (b"e", String),
    "$lo": (b"2", String),
    "$hi": (b"4", String),
    "$n": (2, Uint64),
    "$keys": ([b"c", b"a", b"c", b"x"], ydb.ListType(String)),
    "$cols": ([b"3"], ydb.ListType(String)),
    "$pairs": ([(b"c", b"1"), (b"a", b"2")], ydb.ListType(ydb.TupleType().add_element(String).add_element(String))),
    "$structs": rows_of(["key", "col"], [(b"b", b"3"), (b"x", b"3")]),
}
RANGE = f"SELECT value FROM {KV} WHERE key >= $k AND key < $end ORDER BY key LIMIT $n"
WHERE = f"SELECT value FROM {CELLS} WHERE"
READS = {
    "point": (f"SELECT value FROM {KV} WHERE key = $k;", ["B"]),
    "range": (RANGE, ["B C"]),
    "ten ranges": (f"{RANGE};" * 10, ["B C"] * 10),
    "keys": (f"SELECT value FROM {KV} WHERE key IN $keys ORDER BY key", ["A C"]),
    "prefixes": (f"{WHERE} key IN $keys ORDER BY key, col", ["a1 a2 a3 c1 c2 c3"]),
    "product": (f"{WHERE} key IN $keys AND col IN $cols ORDER BY key", ["a3 c3"]),
    "slices": (f"{WHERE} key IN $keys AND col >= $lo AND col < $hi ORDER BY key, col", ["a2 a3 c2 c3"]),
    "tuples": (f"{WHERE} (key, col) IN $pairs ORDER BY key", ["a2 c1"]),
    "join": (
        f"SELECT x.value FROM AS_TABLE($structs) AS k INNER JOIN {CELLS} AS x ON x.key = k.key AND x.col = k.col",
        ["b3"],
    ),
    "page": (f"{WHERE} (key, col) > ($k, $lo) ORDER BY key, col LIMIT $n", ["b3 c1"]),
    "reverse": (f"SELECT value FROM {CELLS} ORDER BY key DESC, col DESC LIMIT 2", ["c3 c2"]),
    "or": (f"SELECT value FROM {KV} WHERE (key >= '' AND key < $k) OR key >= $end ORDER BY key", ["A E"]),
    "union": (f"SELECT * FROM ({RANGE}) UNION ALL SELECT * FROM ({RANGE}) ORDER BY value", ["B B C C"]),
}


@pytest.mark.parametrize(("text", "expected"), READS.values(), ids=READS)
def test_read_shapes(session, text, expected):
    results = run(session, text, PARAMETERS, concurrent_result_sets=True)
    assert [b" ".join(value for (value,) in rows).decode() for rows in results] == expected


@pytest.mark.parametrize("mode", [ydb.QuerySnapshotReadOnly, ydb.QueryStaleReadOnly, ydb.QueryOnlineReadOnly])
def test_read_only_modes(session, mode):
    assert run(session.transaction(mode()), RANGE, PARAMETERS, commit_tx=True) == [[(b"B",), (b"C",)]]
    with pytest.raises(ydb.GenericError):
        run(session.transaction(mode()), f"DELETE FROM {KV}", commit_tx=True)


def test_write_shapes_commit_together(session):
    tx = session.transaction()
    run(tx, f"UPSERT INTO {KV} (key, value) VALUES ($lo, $hi); DELETE FROM {KV} WHERE key = $k;", PARAMETERS)
    text = f"""DELETE FROM {KV} WHERE key IN $keys;
        DELETE FROM {CELLS} ON SELECT * FROM AS_TABLE($structs);
        INSERT INTO {KV} (key, value) VALUES ('marker', 'm');"""
    run(tx, text, PARAMETERS, commit_tx=True)
    keys, cells = run(session, f"SELECT key FROM {KV} ORDER BY key; {WHERE} key = 'b' ORDER BY col")
    assert keys == [(b"2",), (b"d",), (b"e",), (b"marker",)]
    assert cells == [(b"b1",), (b"b2",)]
    with pytest.raises(ydb.PreconditionFailed):
        run(session, text, PARAMETERS)


def test_a_phantom_aborts_the_writer(pool, session):
    tx = session.transaction().begin()
    assert run(tx, f"SELECT key FROM {KV} WHERE key > 'x'") == [[]]
    run(tx, f"DELETE FROM {KV} WHERE key = 'a'")
    pool.execute_with_retries(f"UPSERT INTO {KV} (key) VALUES ('y')")
    with pytest.raises(ydb.Aborted):
        tx.commit()


def test_a_rollback_leaves_nothing(session):
    tx = session.transaction()
    assert run(tx, f"DELETE FROM {KV}; {RANGE}", PARAMETERS) == [[]]
    tx.rollback()
    assert run(session, RANGE, PARAMETERS) == [[(b"B",), (b"C",)]]


def test_schema_shapes(driver, session):
    run(
        session,
        f"""ALTER TABLE {KV} ADD COLUMN expire_at Timestamp;
        ALTER TABLE {KV} SET (TTL = Interval("PT0S") ON expire_at);
        ALTER TABLE {KV} ADD INDEX i GLOBAL ON (value);
        ALTER TABLE {KV} DROP INDEX i;
        DROP TABLE IF EXISTS {CELLS};""",
    )
    assert run(session, f"SELECT * FROM {KV} WHERE key = 'a'") == [[(None, b"a", b"A")]]
    assert [(e.name, e.is_table()) for e in driver.scheme_client.list_directory("/local/graph").children] == [
        ("kv", True)
    ]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("SELECT key FROM `/local/absent`", ydb.SchemeError),
        (f"SELECT key FROM {KV} WHERE key = $undeclared", ydb.GenericError),
        (f"SELECT COUNT(*) FROM {KV}", ydb.GenericError),
        ("SELECT 1".ljust(10_241), ydb.BadRequest),
    ],
    ids=["missing table", "undeclared", "unknown shape", "long text"],
)
def test_refusals(session, text, error):
    with pytest.raises(error):
        run(session, text)


def test_login_over_tls_with_latency(tmp_path):
    ca = tmp_path / "ca.pem"
    with double("--tls-ca-out", ca, "--user", "ada", "--password", "secret", "--latency-ms", "50") as endpoint:
        trust = {"root_certificates": ca.read_bytes()}
        with pytest.raises(ydb.Error, match="no token"), connect(endpoint, ydb.AnonymousCredentials(), **trust):
            pass
        credentials = ydb.StaticCredentials.from_user_password("ada", "secret")
        with connect(endpoint, credentials, **trust) as driver:
            start = time.monotonic()
            assert driver.scheme_client.describe_path("/local").is_database()
            assert time.monotonic() - start >= 0.05
