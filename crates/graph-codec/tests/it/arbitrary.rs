//! Random values, drawn so that they often tie, nearly tie, or begin alike.

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use chrono::{DateTime, FixedOffset, TimeDelta};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use uuid::Uuid;
use yanus_graph_codec::{Array, GeoPoint, Geoshape, Id, Value};

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn decimal(text: &str) -> Value {
    text.parse::<BigDecimal>().unwrap().into()
}

pub fn date_time(text: &str) -> Value {
    DateTime::parse_from_rfc3339(text).unwrap().into()
}

/// Integers around the points where a width or a precision ends.
fn edge_integer() -> impl Strategy<Value = i128> {
    let edges = vec![0, 1 << 7, 1 << 24, 1 << 31, 1 << 53, 1 << 54, 1 << 62, 1 << 63, 1 << 64, 10i128.pow(30)];
    (select(edges), prop_oneof![-2..3i128, -1100..1100i128], select(vec![1, -1]))
        .prop_map(|(edge, distance, sign)| sign * (edge + distance))
}

pub fn number() -> impl Strategy<Value = Value> {
    let doubles = vec![0.0, -0.0, 0.1, f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, f64::MAX, 5e-324, 1e30];
    let decimals = vec!["0.0", "0.1", "0.10", "0.1000000000000000001", "1e-400", "-1e-400", "1e400", "-1e400", "2e400"];
    prop_oneof![
        edge_integer().prop_map(|number| Value::Byte(number as i8)),
        edge_integer().prop_map(|number| Value::Short(number as i16)),
        edge_integer().prop_map(|number| Value::Int(number as i32)),
        edge_integer().prop_map(|number| Value::Long(number as i64)),
        edge_integer().prop_map(|number| Value::Float(number as f32)),
        edge_integer().prop_map(|number| Value::Double(number as f64)),
        edge_integer().prop_map(|number| BigInt::from(number).into()),
        (edge_integer(), -2..3i128).prop_map(|(whole, tenths)| BigDecimal::new((whole * 10 + tenths).into(), 1).into()),
        select(doubles.clone()).prop_map(Value::Double),
        select(doubles).prop_map(|number| Value::Float(number as f32)),
        select(decimals).prop_map(decimal),
        any::<u64>().prop_map(|bits| Value::Double(f64::from_bits(bits))),
        any::<i64>().prop_map(Value::Long),
    ]
}

/// Many begin with a run that ends near where an index key is cut.
pub fn text() -> impl Strategy<Value = String> {
    let letters = vec!['\0', '\u{1}', 'a', 'b', 'é', '\u{D7FF}', '\u{E000}', '\u{FFFF}', '\u{10000}', '\u{10FFFF}'];
    (select(vec![0, 0, 0, 252, 254]), vec(select(letters), 0..4))
        .prop_map(|(run, letters)| "a".repeat(run) + &String::from_iter(letters))
}

fn time() -> impl Strategy<Value = Value> {
    (select(vec![-62_000_000_000, -1, 0, 3600]), select(vec![0, 1_000_000]), -1..2, 0..3).prop_map(
        |(seconds, nanoseconds, hours, kind)| {
            let time = DateTime::from_timestamp(seconds, nanoseconds).unwrap();
            match kind {
                0 => Value::Date(time),
                1 => Value::Instant(time),
                _ => time.with_timezone(&FixedOffset::east_opt(hours * 3600).unwrap()).into(),
            }
        },
    )
}

fn shape() -> impl Strategy<Value = Geoshape> {
    let point = || (-1..2i8, -1..2i8).prop_map(|(y, x)| GeoPoint { latitude: y.into(), longitude: x.into() });
    let simple = prop_oneof![
        point().prop_map(Geoshape::Point),
        point().prop_map(|center| Geoshape::Circle { center, radius_km: 2.5 }),
        (point(), point()).prop_map(|(south_west, north_east)| Geoshape::Box { south_west, north_east }),
        (select(vec![Geoshape::Line, Geoshape::Polygon, Geoshape::MultiPoint]), vec(point(), 0..20))
            .prop_map(|(kind, points)| kind(points)),
        (select(vec![Geoshape::MultiLine, Geoshape::MultiPolygon]), vec(vec(point(), 0..3), 0..3))
            .prop_map(|(kind, lines)| kind(lines)),
    ];
    simple.prop_recursive(2, 4, 2, |inner| vec(inner, 0..3).prop_map(Geoshape::Collection))
}

fn array() -> impl Strategy<Value = Array> {
    prop_oneof![
        vec(any::<bool>(), 0..3).prop_map(Array::Bool),
        vec(-1..2i16, 0..3).prop_map(Array::Short),
        vec(0..1, 24..29).prop_map(Array::Int),
        vec(any::<i64>(), 0..3).prop_map(Array::Long),
        vec(any::<f64>(), 0..3).prop_map(Array::Double),
        vec(any::<char>(), 0..3).prop_map(Array::Char),
        vec(text().prop_map(Into::into), 0..3).prop_map(Array::String),
    ]
}

fn uuid() -> impl Strategy<Value = Uuid> {
    let half = || select(vec![0, 1, 1 << 63, u64::MAX]);
    (half(), half()).prop_map(|(high, low)| Uuid::from_u64_pair(high, low))
}

pub fn id() -> impl Strategy<Value = Id> {
    prop_oneof![
        edge_integer().prop_map(|number| Id::Long(number as i64)),
        text().prop_map(Id::from),
        uuid().prop_map(Id::Uuid)
    ]
}

/// Any value that can be stored.
pub fn value() -> impl Strategy<Value = Value> {
    let bytes = (select(vec![0, 0, 253]), vec(select(vec![0, 1, 0x7C, 0x7D, 0x7E, 0x7F, 0x80, 0x81, 0xFF]), 0..4));
    let scalar = prop_oneof![
        1 => select(vec![Value::Null, true.into(), false.into(), 'a'.into(), '\u{10000}'.into()]),
        5 => number(),
        3 => text().prop_map(Value::from),
        1 => bytes.prop_map(|(run, tail)| Value::Bytes([vec![7; run], tail].concat().into())),
        1 => uuid().prop_map(Value::Uuid),
        1 => time(),
        1 => (-3..4i64).prop_map(|halves| TimeDelta::milliseconds(halves * 500).into()),
        1 => vec(select(vec![0.0, 1.0, f32::NAN]), 0..3).prop_map(|numbers| Value::Vector(numbers.into())),
        1 => array().prop_map(Value::from),
        1 => shape().prop_map(Value::from),
    ];
    scalar.prop_recursive(3, 8, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::list),
            vec(inner.clone(), 0..4).prop_map(Value::set),
            vec((inner.clone(), inner), 0..3).prop_map(Value::map),
        ]
    })
}

/// Enough values, of one sort or of all, that some pairs of them are close.
pub fn crowd() -> impl Strategy<Value = Vec<Value>> {
    let pairs = vec(prop_oneof![number(), text().prop_map(Value::from)], 2).prop_map(Value::list);
    prop_oneof![vec(value(), 40), vec(number(), 40), vec(text().prop_map(Value::from), 40), vec(pairs, 40)]
}
