//! Equality, comparability and orderability.

use std::cmp::Ordering::{Equal, Greater, Less};

use chrono::{DateTime, TimeDelta};
use proptest::prelude::*;
use uuid::Uuid;
use yanus_graph_codec::compare::{compare, equals, order, order_strings};
use yanus_graph_codec::{Order, Path, T, Value, Vertex, VertexNumber};

use crate::arbitrary::{crowd, date_time, decimal, seeded, text};

fn vertex(id: impl Into<Value>) -> Value {
    Vertex { id: id.into(), label: "vertex".into(), properties: Vec::new() }.into()
}

#[test]
fn values_of_all_types_have_one_order() {
    let rising = [
        Value::Null,
        false.into(),
        true.into(),
        f32::NEG_INFINITY.into(),
        decimal("-1e400"),
        i64::MIN.into(),
        (-0.0).into(),
        0.into(),
        decimal("1e-2000000000"),
        decimal("1e-400"),
        0.1.into(),
        0.1f32.into(),
        9007199254740992.0.into(),
        9007199254740993i64.into(),
        i64::MAX.into(),
        (i64::MAX as f64).into(),
        f64::MAX.into(),
        decimal("1e400"),
        decimal("1e2000000000"),
        f64::INFINITY.into(),
        f64::NAN.into(),
        date_time("2020-01-01T12:00:00+05:00"),
        date_time("2020-01-01T08:00:00Z"),
        "".into(),
        "\0".into(),
        "a".into(),
        "\u{10000}".into(),
        "\u{FFFF}".into(),
        Uuid::max().into(),
        Uuid::nil().into(),
        Value::VertexRef(VertexNumber(1)),
        Value::VertexRef(VertexNumber(2)),
        vertex(2),
        vertex("1"),
        Path::default().into(),
        Value::set([3, 1]),
        Value::set([2]),
        Value::list([1]),
        Value::Vector([1.0, 0.0].into()),
        Value::list(["a"]),
        Value::map([(2, 0), (1, 1)]),
        Value::map([(1, 2)]),
        'a'.into(),
        TimeDelta::zero().into(),
    ];
    for (i, a) in rising.iter().enumerate() {
        for (j, b) in rising.iter().enumerate() {
            assert_eq!(order(a, b), i.cmp(&j), "{a:?} and {b:?}");
        }
    }
}

#[test]
fn comparison_crosses_widths_but_not_types() {
    let cases = [
        (Value::Null, Value::Null, Some(Equal)),
        (Value::Byte(1), 1.0.into(), Some(Equal)),
        (0.1.into(), decimal("0.100"), Some(Equal)),
        ((1i64 << 62).into(), 2f64.powi(62).into(), Some(Equal)),
        (vertex(1), vertex(1i64), Some(Equal)),
        (Value::set([1, 2]), Value::set([2.0, 1.0]), Some(Equal)),
        (Value::Date(DateTime::UNIX_EPOCH), date_time("1970-01-01T00:00:00Z"), Some(Equal)),
        (date_time("1970-01-01T01:00:00+01:00"), date_time("1970-01-01T00:00:00Z"), Some(Greater)),
        (Value::list([1]), Value::list([Value::from(1), "a".into()]), Some(Less)),
        (Value::Null, 1.into(), None),
        ("1".into(), 1.into(), None),
        ("a".into(), 'a'.into(), None),
        (f64::NAN.into(), f64::NAN.into(), None),
        (Value::list([1.0, f64::NAN]), Value::list([2, 3]), None),
        (Value::list([1]), Value::set([1]), None),
        (T::Id.into(), Order::Asc.into(), None),
    ];
    for (a, b, expected) in cases {
        assert_eq!((compare(&a, &b), equals(&a, &b)), (expected, expected == Some(Equal)), "{a:?} and {b:?}");
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    /// Every pair agrees with the ranks that sorting gave, which only a total order allows.
    #[test]
    fn the_order_is_total(mut values in crowd()) {
        values.sort_by(order);
        let groups = values.chunk_by(|a, b| order(a, b).is_eq()).enumerate();
        let ranked: Vec<_> = groups.flat_map(|(rank, group)| group.iter().map(move |value| (rank, value))).collect();
        for (rank_a, a) in &ranked {
            for (rank_b, b) in &ranked {
                prop_assert_eq!(order(a, b), rank_a.cmp(rank_b), "{:?} and {:?}", a, b);
                prop_assert!(compare(a, b).is_none_or(|ordering| ordering == order(a, b)));
            }
        }
    }

    #[test]
    fn strings_order_by_utf16(pairs in prop::collection::vec((text(), text()), 20)) {
        for (a, b) in pairs {
            prop_assert_eq!(order_strings(&a, &b), a.encode_utf16().cmp(b.encode_utf16()));
        }
    }
}
