//! Identity, text and conversions of values.

use std::collections::HashMap;

use chrono::TimeDelta;
use proptest::prelude::*;
use yanus_graph_codec::{Direction, Edge, Id, Path, Property, Set, Value, Vertex};

use crate::arbitrary::{date_time, decimal, seeded, value};

fn vertex(id: i64, label: &str) -> Vertex {
    Vertex { id: id.into(), label: label.into(), properties: Vec::new() }
}

/// By `==` and by hash.
fn same(a: Value, b: Value) -> bool {
    let equal = a == b;
    assert_eq!(Set::from_iter([a, b]).len() == 1, equal);
    equal
}

#[test]
fn identity_is_that_of_java() {
    assert!(same(f64::NAN.into(), (-f64::NAN).into()));
    assert!(same(Value::set([1, 2]), Value::set([2, 1])));
    assert!(same(Value::map([(1, 2), (3, 4)]), Value::map([(3, 4), (1, 2)])));
    assert!(same(vertex(1, "a").into(), vertex(1, "b").into()));
    assert!(!same(1.into(), 1i64.into()));
    assert!(!same(0.0.into(), (-0.0).into()));
    assert!(!same(decimal("1.0"), decimal("1.00")));
    assert!(!same(Value::list([1, 2]), Value::list([2, 1])));
}

#[test]
fn text_is_that_of_java() {
    let (out_vertex, in_vertex) = (vertex(1, "a"), vertex(2, "b"));
    let path = Path { objects: vec![(&out_vertex).into(), "x".into()], labels: vec![Vec::new(); 2] };
    let edge = Edge { id: 7.into(), label: "knows".into(), out_vertex, in_vertex, properties: Vec::new() };
    let property = Property { key: "k".into(), value: "é".repeat(21).into(), owner: Value::Null };
    let cases = [
        (
            Value::list([1.0, -0.0, 0.001, 0.0001, 9999999.5, 1e7, -1.25e300]),
            "[1.0, -0.0, 0.001, 1.0E-4, 9999999.5, 1.0E7, -1.25E300]",
        ),
        (Value::list([0.1, f32::NAN, f32::NEG_INFINITY]), "[0.1, NaN, -Infinity]"),
        (Value::list(["1.50", "-0.000001", "1.2e-7", "1e3", "0"].map(decimal)), "[1.50, -0.000001, 1.2E-7, 1E+3, 0]"),
        (date_time("2020-01-02T03:04:00Z"), "2020-01-02T03:04Z"),
        (date_time("2020-01-02T03:04:05.6-07:00"), "2020-01-02T03:04:05.600-07:00"),
        (Value::list([0, 90_000_000, -61_500].map(TimeDelta::milliseconds)), "[PT0S, PT25H, PT-1M-1.5S]"),
        (Value::map([(Direction::Out, Value::set([Value::Null]))]), "{OUT=[null]}"),
        (path.into(), "path[v[1], x]"),
        (edge.into(), "e[7][1-knows->2]"),
        (property.into(), "p[k->ééééééééééééééééé...]"),
    ];
    for (value, text) in cases {
        assert_eq!(value.to_string(), text);
    }
}

#[test]
fn conversions_lose_nothing() {
    assert_eq!(u8::try_from(Value::Long(255)), Ok(255));
    assert_eq!(u64::try_from(Value::from(u64::MAX)), Ok(u64::MAX));
    assert_eq!(f32::try_from(Value::Double(0.5)), Ok(0.5));
    assert_eq!(Vec::<f32>::try_from(Value::Vector([0.1].into())), Ok(vec![0.1]));
    assert_eq!(HashMap::try_from(Value::map([("a", 1)])), Ok(HashMap::from([("a".to_owned(), 1i64)])));
    assert_eq!(Id::from_value(&Value::Byte(7)), Some(Id::Long(7)));
    assert_eq!(Id::from_value(&Value::Double(7.0)), None);
    assert!(f32::try_from(Value::Double(0.1)).is_err());
    assert!(f64::try_from(Value::Long(i64::MAX)).is_err());
    assert!(HashMap::<i64, i64>::try_from(Value::map([(Value::Int(1), 1), (Value::Long(1), 2)])).is_err());
    let error = Vec::<i8>::try_from(Value::list([1, 300])).unwrap_err();
    assert_eq!(error.to_string(), "expected an integer that fits i8, found the Integer 300");
}

#[test]
fn the_memory_estimate_follows_the_contents() {
    assert_eq!(Value::from("short").heap_bytes(), 0);
    assert!((100_000..110_000).contains(&Value::list(vec!["a".repeat(1000); 100]).heap_bytes()));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_value_is_itself(value in value()) {
        prop_assert!(same(value.clone(), value));
    }
}
