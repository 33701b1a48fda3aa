//! GraphBinary: exact bytes, round trips, the spellings of different drivers, and bad input.

use std::sync::Arc;

use bigdecimal::BigDecimal;
use chrono::{DateTime, TimeDelta};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use uuid::Uuid;
use yanus_graph_codec::{Array, GeoPoint, Geoshape, Path, Property, Token, Value, VertexNumber};
use yanus_graph_io::graphbinary::*;
use yanus_graph_io::message::{Dialect, Request, Response, ResponseHead, Status};
use yanus_gremlin_lang::{Arg, Parameters, parse};

use crate::samples::{bulk_set, date_time, edge, graph, name, tree, vertex};

const JAVA: Dialect = Dialect { legacy_dates: false, instants: true };
const ID: Uuid = Uuid::from_u128(7);

/// Hex pairs stand for bytes, `#n` for a four-byte integer, and `'text` for a bare string.
fn bytes(notation: &str) -> Vec<u8> {
    let word = |word: &str| match word.split_at(1) {
        ("#", number) => number.parse::<i32>().unwrap().to_be_bytes().to_vec(),
        ("'", text) => [&(text.len() as i32).to_be_bytes(), text.as_bytes()].concat(),
        _ => (0..word.len()).step_by(2).map(|at| u8::from_str_radix(&word[at..at + 2], 16).unwrap()).collect(),
    };
    notation.split_whitespace().flat_map(word).collect()
}

fn written(value: &Value, dialect: Dialect) -> Vec<u8> {
    let mut out = Vec::new();
    write_value(&mut out, value, dialect).unwrap();
    out
}

/// Reads a request whose one argument is `notation`.
fn read_arg(notation: &str) -> Result<Arg, ReadError> {
    let request = bytes(&format!("81 {} 'bytecode 'traversal #1 0300 'gremlin {notation}", ID.simple()));
    read_request(&request).map(|mut request| request.args.remove(0).1)
}

fn traversal(text: &str) -> Arg {
    Arg::Traversal(parse(text, &Parameters::new()).unwrap())
}

fn busy_request() -> (Request, Vec<u8>) {
    let query = "g.withStrategies(SubgraphStrategy(vertices: has('a', gt(1).and(lt(2.5m))))).V(1, 'x')\
        .has('name', startingWith('A').or(within('b', 'c'))).has('tags', eq([1, 2])).order().by(out().count(), desc)\
        .mergeV([name: Cardinality.list('x')]).constant([DateTime('2020-01-02T03:04:05Z'), {1, 2}])";
    let elements = Value::list([Value::from(vertex()), edge().into()]);
    let args = vec![("gremlin".into(), traversal(query)), ("bindings".into(), Value::map([("x", elements)]).into())];
    let request = Request { id: ID, op: "bytecode".into(), processor: "traversal".into(), args };
    let mut out = Vec::new();
    write_request(&mut out, &request).unwrap();
    (request, out)
}

#[test]
fn values_have_the_bytes_of_the_specification() {
    let path = Path { objects: vec![1.into()], labels: vec![vec!["a".into()]] };
    let meta = "0900 #1 0f00 'since 0100 #1815 fe01";
    let names =
        format!("1200 0200 #0 #10 'name 0300 'Ada fe01 {meta} 1200 0200 #0 #11 'name 0300 'Augusta fe01 {meta}");
    let cases = [
        (Value::Null, "fe01"),
        (true.into(), "2700 01"),
        (Value::Byte(-1), "2400 ff"),
        (Value::Short(258), "2600 0102"),
        ((-2).into(), "0100 fffffffe"),
        (1i64.into(), "0200 0000000000000001"),
        (1f32.into(), "0800 3f800000"),
        ((-0f64).into(), "0700 8000000000000000"),
        (u64::MAX.into(), "2300 #9 00ffffffffffffffff"),
        ("-1.28".parse::<BigDecimal>().unwrap().into(), "2200 #2 #1 80"),
        ('€'.into(), "8000 e282ac"),
        ("é".into(), "0300 #2 c3a9"),
        (Value::Bytes([0, 255].into()), "2500 #2 00ff"),
        (ID.into(), "0c00 #0 #0 #0 #7"),
        (Value::Date(DateTime::from_timestamp_millis(-1).unwrap()), "0400 ffffffffffffffff"),
        (Value::Instant(DateTime::from_timestamp(1, 2).unwrap()), "8300 #0 #1 #2"),
        (date_time("2020-02-29T00:00:01.000000002-01:00"), "8800 #2020 02 1d #0 #1000000002 #-3600"),
        (TimeDelta::milliseconds(-1500).into(), "8100 #-1 #-2 #500000000"),
        (Value::list([Value::Null, 1.into()]), "0900 #2 fe01 0100 #1"),
        (Value::set([1]), "0b00 #1 0100 #1"),
        (Value::map([("a", 1)]), "0a00 #1 0300 'a 0100 #1"),
        (path.into(), "0e00 0900 #1 0b00 #1 0300 'a 0900 #1 0100 #1"),
        (Property { key: "k".into(), value: 1.into(), owner: Value::Null }.into(), "0f00 'k 0100 #1 fe01"),
        (vertex().into(), &format!("1100 0200 #0 #1 'person 0900 #2 {names}")),
        (name(10, "Ada").into(), &format!("1200 0200 #0 #10 'name 0300 'Ada fe01 {meta}")),
        (
            edge().into(),
            "0d00 0200 #0 #7 'wrote 0300 'g 'note 0200 #0 #1 'person fe01 0900 #1 0f00 'year 0100 #1843 fe01",
        ),
    ];
    for (value, notation) in cases {
        assert_eq!(written(&value, JAVA), bytes(notation), "{value}");
        // Elements are equal by id alone, so compare every field.
        assert_eq!(format!("{:?}", read_value(&bytes(notation)).unwrap()), format!("{value:?}"));
    }
}

#[test]
fn every_enum_constant_round_trips() {
    assert_eq!(written(&Token::find("Direction", "OUT").unwrap().into(), JAVA), bytes("1800 0300 'OUT"));
    for value in Token::all().map(Value::Token) {
        assert_eq!(read_value(&written(&value, JAVA)), Ok(value));
    }
}

#[test]
fn types_that_stock_drivers_lack_go_out_as_standard_ones() {
    let cases = [
        (Value::Vector([1.5].into()), Value::list([1.5f32])),
        (Array::Long(vec![3]).into(), Value::list([3i64])),
        (Value::Entry(Arc::new((1.into(), 2.into()))), Value::map([(1, 2)])),
        (Geoshape::Point(GeoPoint { latitude: 37.5, longitude: 23.5 }).into(), "POINT (23.5 37.5)".into()),
    ];
    for (value, standard) in cases {
        assert_eq!(read_value(&written(&value, JAVA)), Ok(standard));
    }
}

#[test]
fn dates_go_out_as_the_driver_expects() {
    let instant = Value::Instant(DateTime::UNIX_EPOCH);
    let cases = [
        ("app Gremlin-Python.3.7.3 3.12.1 Linux.6.3.9 x86_64", [0x04, 0x04]),
        ("app Gremlin-Python.3.8.1 3.12.1 Linux.6.3.7 x86_64", [0x88, 0x88]),
        ("Gremlin.3.1.0 Gremlin.Net.3.8.0 8.0 Linux X64", [0x88, 0x88]),
        ("app Gremlin-Java.3.7.3 17 Linux amd64", [0x04, 0x83]),
        ("curl/8.5.0", [0x88, 0x88]),
    ];
    for (user_agent, codes) in cases {
        let code = |value: &Value| written(value, Dialect::of_user_agent(user_agent))[0];
        assert_eq!([code(&date_time("2020-01-01T00:00:00+01:00")), code(&instant)], codes, "{user_agent}");
    }
}

#[test]
fn requests_and_responses_round_trip() {
    let (request, encoded) = busy_request();
    assert_eq!(read_request(&encoded), Ok(request));

    let mut results = Vec::new();
    write_result(&mut results, &1.into(), Some(3), JAVA).unwrap();
    let head = ResponseHead::new(Some(ID), Status::PARTIAL_CONTENT);
    let encoded = write_response(&head, 1, &results).unwrap();
    assert_eq!(encoded, bytes("81 00 #0 #0 #0 #7 #206 00 #0 #0 #0 0900 #1 2100 #0 #3 0100 #1"));
    assert_eq!(read_response(&encoded), Ok(Response { head, results: vec![(1.into(), 3)] }));
}

#[test]
fn the_spellings_of_drivers_become_the_bytecode_of_text() {
    let cases = [
        ("1500 #1 'V #1 1400 'x 0900 #1 1400 'y 0100 #1 #0", "g.V([1])"),
        ("1500 #2 'V #0 'is #1 1e00 'eq #2 0100 #1 0100 #2 #0", "g.V().is(eq([1, 2]))"),
        ("1500 #2 'V #0 'is #1 1e00 'neq #0 #0", "g.V().is(neq([]))"),
        ("1500 #1 'V #0 #1 'withoutStrategies #1 0600 'org.a.CountStrategy", "g.withoutStrategies(CountStrategy).V()"),
        (
            "1500 #1 'mergeV #1 0a00 #1 0300 'a 1500 #0 #1 'CardinalityValueTraversal #2 1600 0300 'set 0100 #1 #0",
            "g.mergeV([a: Cardinality.set(1)])",
        ),
        ("1500 #1 'inject #2 2a00 #2 0100 #5 #0 #2 0100 #6 #0 #1 0301 #0", "g.inject([5, 5, 6], null)"),
    ];
    for (notation, text) in cases {
        assert_eq!(read_arg(notation), Ok(traversal(text)), "{text}");
    }
}

#[test]
fn a_long_chain_of_or_is_not_deep() {
    let chain = "1e00 'or #2 ".repeat(999) + &"1e00 'eq #1 0100 #1 ".repeat(1000);
    assert!(matches!(read_arg(&chain), Ok(Arg::Predicate(any)) if any.name == "or" && any.args.len() == 1000));
}

#[test]
fn bad_input_is_refused_with_its_cause_and_its_request() {
    let cases = [
        ("1d00 'gremlin-groovy 'it #1", "a lambda cannot run here"),
        ("00 'other.Type #4096 00", "the custom type `other.Type` is not supported"),
        ("8400 #2020 01 01", "the type LocalDate is not supported"),
        ("7700", "0x77 is not a type code"),
        ("0107 #1", "7 is not a null flag"),
        ("0100 00", "cut short"),
        ("0100 #1 00", "goes on past its end"),
        ("0900 #2147483647", "a length of 2147483647 does not fit"),
        ("0300 #-1", "a length of -1 does not fit"),
        ("0300 #1 ff", "not UTF-8"),
        ("1a00 0300 'sideways", "Order has no constant `sideways`"),
        ("0900 #1 1500 #0 #0", "expected a plain value"),
        ("8800 #2021 02 1d #0 #0 #0", "out of range"),
        ("2200 #2000000000 #1 01", "at most 10000 digits"),
        ("0e00 0900 #0 0900 #1 fe01", "one set of labels for each object"),
        ("2a00 #1 fe01 #1 #0", "bulk sets stand for more"),
        ("2a00 #1 2a00 #1 fe01 #0 #5000 #0 #5000", "bulk sets stand for more"),
        (&"0900 #1 ".repeat(10_000), "levels deep"),
        (&"1500 #1 'not #1 ".repeat(10_000), "levels deep"),
        (&"1400 'x ".repeat(10_000), "levels deep"),
        (&"1100 ".repeat(10_000), "levels deep"),
    ];
    for (notation, cause) in cases {
        let error = read_arg(notation).unwrap_err();
        assert!(error.problem.contains(cause), "{error}");
        assert_eq!(error.request_id, Some(ID));
    }
}

#[test]
fn a_value_that_cannot_be_written_leaves_nothing_behind() {
    let deep = (0..=MAX_WRITE_NESTING).fold(Value::Null, |inner, _| Value::list([inner]));
    for (value, cause) in [(deep, "levels deep"), (Value::list([Value::VertexRef(VertexNumber(1))]), "transaction")] {
        let mut out = vec![9];
        assert!(write_value(&mut out, &value, JAVA).unwrap_err().to_string().contains(cause));
        assert_eq!(out, [9]);
    }
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_damaged_request_is_read_or_refused(damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4)) {
        let (_, mut encoded) = busy_request();
        for (place, byte) in damage {
            *place.get_mut(&mut encoded) = byte;
        }
        if let Err(error) = read_request(&encoded) {
            prop_assert!(error.offset <= encoded.len());
        }
    }
}

#[test]
fn gathered_values_have_their_own_forms() {
    let long = |number: u8| format!("00000000000000{number:02X}");
    assert_eq!(written(&bulk_set(), JAVA), bytes(&format!("2A00 #2 0300 'a {} 0300 'b {}", long(2), long(1))));
    assert_eq!(written(&tree(), JAVA), bytes("2B00 #1 0300 'a #1 0300 'b #0"));

    let name = |id, name| format!("0200 {} 'name 0300 '{name} FE01 #1 0F00 'since 0100 #1815 FE01", long(id));
    let vertices =
        format!("#2 0200 {} 'person #2 {} {} 0300 'g 'note #0", long(1), name(10, "Ada"), name(11, "Augusta"));
    let edges =
        format!("#1 0200 {} 'wrote 0300 'g FE01 0200 {} FE01 FE01 #1 0F00 'year 0100 #1843 FE01", long(7), long(1));
    assert_eq!(written(&graph(), JAVA), bytes(&format!("1000 {vertices} {edges}")));

    for value in [tree(), graph()] {
        let read = read_value(&written(&value, JAVA)).unwrap();
        assert_eq!(format!("{read:?}"), format!("{value:?}"));
    }
}

#[test]
fn the_types_of_janusgraph_become_ordinary_ones() {
    let read = |notation: &str| read_value(&bytes(&format!("00 'janusgraph.{notation}"))).unwrap().to_string();
    assert_eq!(read("RelationIdentifier #4097 00 00 #0 #36 #0 #35 #0 #37 01 61e2"), "11-10-z-Sab");
    assert_eq!(read("RelationIdentifier #4097 00 00 #0 #36 #0 #35 #0 #37 00 #0 #0"), "11-10-z");
    assert_eq!(read("Geoshape #4096 00 02 #0 3ff0000000000000 4000000000000000"), "POINT (2 1)");
    let predicate = yanus_gremlin_lang::Predicate { name: "textPrefix".into(), args: vec!["a".into()] };
    assert_eq!(read_arg("00 'janusgraph.P #4098 00 'textPrefix 0300 'a"), Ok(predicate.into()));
}
