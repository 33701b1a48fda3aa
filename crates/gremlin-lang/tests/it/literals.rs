//! Each literal form gives its value, in its type.

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use chrono::DateTime;
use yanus_graph_codec::{Barrier, Cardinality, Column, DT, Direction, GType, Merge, Operator, Order, Pick, T, Value};
use yanus_gremlin_lang::Arg;

use crate::parsed;

fn value(literal: &str) -> Value {
    match parsed(&format!("g.inject({literal})")).steps.remove(0).args.as_slice() {
        [Arg::Value(value)] => value.clone(),
        other => panic!("{literal} gave {other:?}"),
    }
}

macro_rules! check {
    ($($literal:literal => $value:expr,)+) => {
        $(assert_eq!(value($literal), Value::from($value), "{}", $literal);)+
    };
}

#[test]
fn integers_take_their_suffix_or_the_narrowest_of_int_long_and_big() {
    check! {
        "0" => 0, "+7" => 7, "1_000" => 1000, "-2147483648" => i32::MIN, "2147483648" => 2_147_483_648_i64,
        "-9223372036854775808" => i64::MIN, "9223372036854775808" => BigInt::from(1_u64 << 63),
        "-128b" => i8::MIN, "3S" => 3_i16, "3i" => 3, "0l" => 0_i64, "3L" => 3_i64, "3n" => BigInt::from(3),
        "0xFF" => 255, "-0x1bL" => -27_i64, "017" => 15, "-017" => -15,
    }
}

#[test]
fn decimals_are_doubles_without_a_suffix() {
    check! {
        "1.5" => 1.5, "-0.0" => -0.0, "1e3" => 1000.0, "1.5E-7d" => 1.5e-7, "1e+300" => 1e300, "2d" => 2.0,
        "0.1f" => 0.1_f32, "2F" => 2_f32, "0.10m" => "0.10".parse::<BigDecimal>().unwrap(), "5M" => BigDecimal::from(5),
        "NaN" => f64::NAN, "Infinity" => f64::INFINITY, "+Infinity" => f64::INFINITY, "-Infinity" => f64::NEG_INFINITY,
    }
}

#[test]
fn strings_have_the_escapes_of_java() {
    check! {
        "''" => "", r#""it's""# => "it's", r"'it\'s \\ \n\t\b\f\r'" => "it's \\ \n\t\u{8}\u{c}\r",
        r"'\u00e9 \ud83d\ude00 \101\0 \477'" => "é 😀 A\0 '7", "'a\\\nb'" => "ab", "'// é /* */'" => "// é /* */",
    }
}

#[test]
fn dates_default_to_midnight_and_utc() {
    let time = |text| DateTime::parse_from_rfc3339(text).unwrap();
    check! {
        "datetime('2024-05')" => time("2024-05-01T00:00:00Z"),
        "datetime('2024-05-17')" => time("2024-05-17T00:00:00Z"),
        "datetime('2024-05-17T09:30')" => time("2024-05-17T09:30:00Z"),
        "DateTime('2024-05-17T09:30Z')" => time("2024-05-17T09:30:00Z"),
        "datetime('2024-05-17T09:30:01.25-07:00')" => time("2024-05-17T09:30:01.25-07:00"),
        "datetime('2024-05-17t09:30:01+0530')" => time("2024-05-17T09:30:01+05:30"),
        "UUID('00000000-0000-0000-0000-00000000002a')" => uuid::Uuid::from_u128(42),
    }
    assert!(matches!(value("datetime()"), Value::DateTime(now) if now > time("2024-01-01T00:00:00Z")));
    assert_ne!(value("UUID()"), value("UUID()"));
}

#[test]
fn constants_need_no_class() {
    check! {
        "null" => Value::Null, "true" => true, "id" => T::Id, "T.label" => T::Label, "desc" => Order::Desc,
        "values" => Column::Values, "OUT" => Direction::Out, "from" => Direction::Out, "Direction.to" => Direction::In,
        "list" => Cardinality::List, "VertexProperty.Cardinality.set" => Cardinality::Set, "GType.list" => GType::List,
        "LIST" => GType::List, "GType.bigInt" => GType::BigInt, "none" => Pick::None, "outV" => Merge::OutV,
        "DT.day" => DT::Day, "sum" => Operator::Sum, "SackFunctions.Barrier.normSack" => Barrier::NormSack,
        "WithOptions.tokens" => "~tinkerpop.valueMap.tokens", "WithOptions.labels" => 2, "IO.graphml" => "graphml",
        "ShortestPath.maxDistance" => "~tinkerpop.shortestPath.maxDistance",
    }
}

#[test]
fn collections_nest() {
    let set = |items: &[i32]| items.iter().map(|&item| Value::Int(item)).collect::<yanus_graph_codec::Set>();
    check! {
        "[]" => Vec::<Value>::new(), "[[1], [2, 3]]" => [vec![1], vec![2, 3]], "{}" => set(&[]),
        "{1, 2, 1}" => set(&[1, 2]), "1..3" => [1, 2, 3], "1..-1" => [1, 0, -1], "'ac'..'aa'" => ["ac", "ab", "aa"],
        "[:]" => yanus_graph_codec::Map::default(),
        "[label: 1, (label): 2, T.id: 3, 'a b': 4, (true): 5, true: 6, 7: 7, [8]: 8]" => Value::map([
            (Value::from("label"), 1), (T::Label.into(), 2), (T::Id.into(), 3), ("a b".into(), 4), (true.into(), 5),
            ("true".into(), 6), (7.into(), 7), ([8].into(), 8),
        ]),
    }
    assert!(
        matches!(value("new Vertex(7L, 'person')"), Value::Vertex(v) if v.id == 7_i64.into() && v.label == "person")
    );
}
