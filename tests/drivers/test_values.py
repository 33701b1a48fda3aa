"""Every type that gremlinpython can send is stored, found again, and comes back the same."""

import datetime
import math
import uuid

import pytest
from gremlin_python.process.traversal import Cardinality, Direction, GType, Merge, Operator, Order, P, Pop, T
from gremlin_python.statics import BigDecimal, SingleByte, SingleChar, bigint, long, short

INDIA = datetime.timezone(datetime.timedelta(hours=5, minutes=30))

VALUES = [
    (True, GType.BOOLEAN),
    (SingleByte(-128), GType.BYTE),
    (short(-32768), GType.SHORT),
    (2**31 - 1, GType.INT),
    (long(-(2**63)), GType.LONG),
    (bigint(0), GType.BIGINT),
    (bigint(-(10**40)), GType.BIGINT),
    (0.1, GType.DOUBLE),
    (-math.inf, GType.DOUBLE),
    (BigDecimal(30, 123456789012345678901234567890123), GType.BIGDECIMAL),
    (SingleChar("€"), GType.CHAR),
    ("", GType.STRING),
    ("zero\0byte, 日本語, 🛫", GType.STRING),
    (bytes(range(256)), GType.BINARY),
    (uuid.UUID("f47ac10b-58cc-4372-a567-0e02b2c3d479"), GType.UUID),
    (datetime.datetime(2024, 2, 29, 23, 59, 58, 123456, INDIA), GType.DATETIME),
    (datetime.datetime(1969, 7, 20, 20, 17, 40, 250000), GType.DATETIME),
    (datetime.timedelta(hours=3, microseconds=7), GType.DURATION),
    ([1, "two", [3.5], None], GType.LIST),
    ({1, 2, 3}, GType.SET),
    ({"a": {"b": [1]}, 2: True}, GType.MAP),
]


@pytest.mark.parametrize(("value", "kind"), VALUES, ids=lambda each: getattr(each, "name", type(each).__name__))
def test_a_value_survives_on_a_vertex_and_an_edge(g, value, kind):
    vertex = g.add_v("holder").property("held", value).next()
    edge = g.V(vertex).as_("self").add_e("holds").to("self").property("held", value).next()
    for start in (lambda: g.V(vertex), lambda: g.E(edge)):
        assert start().values("held").to_list() == [value]
        assert start().has("held", value).values("held").is_(P.type_of(kind)).count().next() == 1


def test_a_date_keeps_its_offset(g):
    assert g.inject(datetime.datetime(2024, 1, 1, tzinfo=INDIA)).next().utcoffset() == INDIA.utcoffset(None)


def test_null_nan_and_negative_zero(g):
    nothing, nan, zero = g.inject(None, math.nan, -0.0).to_list()
    assert (nothing, math.isnan(nan), math.copysign(1, zero)) == (None, True, -1)


def test_a_float_from_text(server):
    assert server.client().submit("g.inject(1.5f)").all().result() == [1.5]


def test_enum_constants(g):
    constants = [T.id, Direction.OUT, Order.desc, Pop.last, Merge.on_create, Cardinality.single, Operator.add_all]
    assert g.inject(constants).next() == constants
