//! The plain JSON form of values.

use bigdecimal::BigDecimal;
use yanus_graph_codec::{T, Value};
use yanus_graph_io::json::to_json;

use crate::samples::{bulk_set, date_time, edge, graph, name, tree, vertex};

#[test]
fn values_take_their_plain_form() {
    let decimal = |text: &str| Value::from(text.parse::<BigDecimal>().unwrap());
    let cases = [
        (Value::Null, "null"),
        (i64::MAX.into(), "9223372036854775807"),
        (u64::MAX.into(), r#""18446744073709551615""#),
        (0.1f32.into(), "0.1"),
        (f64::NEG_INFINITY.into(), r#""-Infinity""#),
        (decimal("19.90"), "19.9"),
        (decimal("0.12345678901234567890123"), r#""0.12345678901234567890123""#),
        (date_time("2020-02-29T10:00:00+02:00"), r#""2020-02-29T10:00:00+02:00""#),
        (Value::Bytes([0, 255].into()), r#""AP8=""#),
        (Value::Vector([0.5, 2.0].into()), "[0.5,2.0]"),
        (Value::map([(1, Value::set(["a"]))]), r#"{"1":["a"]}"#),
        (bulk_set(), r#"["a","a","b"]"#),
        (tree(), r#"{"a":{"b":{}}}"#),
        (vertex().into(), r#"{"id":1,"label":"person","properties":{"name":["Ada","Augusta"]}}"#),
        (edge().into(), r#"{"id":7,"label":"wrote","outV":1,"inV":"g","properties":{"year":1843}}"#),
        (name(10, "Ada").into(), r#"{"id":10,"key":"name","value":"Ada","properties":{"since":1815}}"#),
    ];
    for (value, expected) in cases {
        assert_eq!(to_json(&value).to_string(), expected);
    }
    assert_eq!(to_json(&graph())["vertices"][0], to_json(&vertex().into()));
    assert_eq!(to_json(&graph())["edges"][0], to_json(&edge().into()));
}

#[test]
fn keys_with_the_same_text_all_survive() {
    let map = Value::map([(Value::from(T::Id), 1), ("id".into(), 2), (3.into(), 3), (3i64.into(), 4)]);
    assert_eq!(to_json(&map).to_string(), r#"{"id (T)":1,"id":2,"3":3,"3 (Long)":4}"#);
}
