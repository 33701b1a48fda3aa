//! GraphSON: exact text, round trips, the spellings of different drivers, and bad input.

use chrono::{DateTime, TimeDelta};
use serde_json::json;
use uuid::Uuid;
use yanus_graph_codec::{Path, T, Token, Value};
use yanus_graph_io::graphson::*;
use yanus_graph_io::message::{Dialect, ResponseHead, Status};
use yanus_gremlin_lang::{Arg, Parameters, Predicate, parse};

use crate::samples::{bulk_set, date_time, edge, graph, name, tree, vertex};

const V2: Style = Style { version: Version::V2, typed: true };
const UNTYPED: Style = Style { version: Version::V3, typed: false };

fn written(value: &Value, style: Style) -> String {
    let mut out = Vec::new();
    write_value(&mut out, value, style, Dialect { legacy_dates: false, instants: true }).unwrap();
    String::from_utf8(out).unwrap()
}

fn typed(name: &str, body: impl Into<serde_json::Value>) -> serde_json::Value {
    json!({ "@type": name, "@value": body.into() })
}

fn read_arg(json: impl ToString) -> Result<Arg, ReadError> {
    read_arguments(format!(r#"{{"x":{}}}"#, json.to_string()).as_bytes()).map(|mut args| args.remove(0).1)
}

#[test]
fn every_kind_of_value_comes_back() {
    let big = "123456789012345678901234567890";
    let mut values: Vec<Value> = vec![
        Value::Null,
        Value::list([Value::from(-1i8), 2i16.into(), 3.into(), i64::MIN.into(), 0.1f32.into(), 5e-324.into()]),
        Value::list([f64::NAN, f64::NEG_INFINITY, -0.0, 1.0e21]),
        big.parse::<bigdecimal::num_bigint::BigInt>().unwrap().into(),
        format!("0.{big}").parse::<bigdecimal::BigDecimal>().unwrap().into(),
        Value::set([Value::from('€'), "\"[\0{".into(), true.into(), Uuid::max().into()]),
        Value::Bytes([0, 255].into()),
        Value::map([(Value::from(1), Value::list([Value::Null])), ("@type".into(), "x".into())]),
        date_time("2024-02-29T23:59:00.000000001+05:30"),
        Value::Date(DateTime::from_timestamp_millis(-1).unwrap()),
        Value::Instant(DateTime::from_timestamp(1, 2).unwrap()),
        Value::list([-500, 0, 90_061_001].map(TimeDelta::milliseconds).map(Value::Duration)),
        Path { objects: vec![vertex().into(), edge().into()], labels: vec![vec!["a".into()], Vec::new()] }.into(),
        name(1, "Ada").into(),
        tree(),
        graph(),
    ];
    values.extend(Token::all().map(Value::Token));
    for value in values {
        let text = written(&value, Style::DEFAULT);
        serde_json::from_str::<&serde_json::value::RawValue>(&text).unwrap();
        // Elements are equal by id alone, so their text is compared too.
        let read = read_value(text.as_bytes()).unwrap();
        assert_eq!((written(&read, Style::DEFAULT), read), (text, value));
    }
}

#[test]
fn each_style_has_its_shape() {
    let map = Value::map([(Value::from(T::Id), Value::list([1])), ("id".into(), Value::set(["a"]))]);
    let one = typed("g:Int32", 1);
    let v3 = json!([typed("g:T", "id"), typed("g:List", json!([one])), "id", typed("g:Set", json!(["a"]))]);
    let property = json!({ "id": 10, "value": "Ada", "properties": { "since": 1815 } });
    let second = json!({ "id": 11, "value": "Augusta", "properties": { "since": 1815 } });
    let ends = r#""inVLabel":"note","outVLabel":"person","inV":"g","outV":1"#;
    let cases = [
        (map.clone(), Style::DEFAULT, typed("g:Map", v3).to_string()),
        (map.clone(), V2, json!({ "id (T)": [one], "id": ["a"] }).to_string()),
        (map, UNTYPED, r#"{"id (T)":[1],"id":["a"]}"#.into()),
        (bulk_set(), V2, r#"["a","a","b"]"#.into()),
        (
            bulk_set(),
            Style::DEFAULT,
            typed("g:BulkSet", json!(["a", typed("g:Int64", 2), "b", typed("g:Int64", 1)])).to_string(),
        ),
        (
            vertex().into(),
            UNTYPED,
            json!({ "id": 1, "label": "person", "type": "vertex", "properties": { "name": [property, second] } })
                .to_string(),
        ),
        (
            edge().into(),
            UNTYPED,
            format!(r#"{{"id":7,"label":"wrote","type":"edge",{ends},"properties":{{"year":1843}}}}"#),
        ),
        (
            edge().into(),
            Style { typed: false, ..V2 },
            format!(r#"{{"id":7,"label":"wrote",{ends},"properties":{{"year":{{"key":"year","value":1843}}}}}}"#),
        ),
    ];
    for (value, style, expected) in cases {
        assert_eq!(written(&value, style), expected);
    }
}

#[test]
fn a_response_wraps_its_results() {
    let mut results = Vec::new();
    write_result(&mut results, &"a".into(), Some(2), UNTYPED, Dialect::default()).unwrap();
    write_result(&mut results, &"b".into(), None, UNTYPED, Dialect::default()).unwrap();
    let response = write_response(&ResponseHead::new(None, Status::SUCCESS), Some(&results), UNTYPED).unwrap();
    let expected = json!({
        "requestId": null,
        "status": { "message": "", "code": 200, "attributes": {} },
        "result": { "data": [{ "bulk": 2, "value": "a" }, "b"], "meta": {} },
    });
    assert_eq!(String::from_utf8(response).unwrap(), expected.to_string());
}

#[test]
fn traversals_are_read_as_their_text_is() {
    let p = |name: &str, value| typed("g:P", json!({ "predicate": name, "value": value }));
    let is = |predicate| json!({ "step": [["V"], ["is", predicate]] });
    let with = |strategy| json!({ "source": [["withStrategies", strategy]], "step": [["V"]] });
    let seeded = "g.withStrategies(new SeedStrategy(seed: 7)).V()";
    let cases = [
        (is(p("within", typed("g:List", json!([1, 2])))), "g.V().is(within(1, 2))"),
        (is(p("between", json!([1, 2.5]))), "g.V().is(between(1, 2.5))"),
        (is(p("eq", typed("g:List", json!([1])))), "g.V().is(eq([1]))"),
        (is(p("or", json!([p("lt", json!(1)), p("not", p("eq", json!(null)))]))), "g.V().is(lt(1).or(not(eq(null))))"),
        (is(typed("g:Binding", json!({ "key": "x", "value": 3_000_000_000i64 }))), "g.V().is(3000000000L)"),
        (with(typed("g:SeedStrategy", typed("g:Map", json!(["seed", 7])))), seeded),
        (with(typed("g:SeedStrategy", json!({ "fqcn": "a.SeedStrategy", "conf": { "seed": 7 } }))), seeded),
        (with(typed("g:TraversalStrategy", json!({ "fqcn": "a.SeedStrategy", "conf": { "seed": 7 } }))), seeded),
    ];
    for (body, text) in cases {
        assert_eq!(read_arg(typed("g:Bytecode", body)), Ok(parse(text, &Parameters::new()).unwrap().into()), "{text}");
    }
}

#[test]
fn the_types_of_janusgraph_become_ordinary_ones() {
    let predicate = typed("janusgraph:JanusGraphP", json!({ "predicate": "textContains", "value": "a" }));
    assert_eq!(read_arg(predicate), Ok(Predicate { name: "textContains".into(), args: vec!["a".into()] }.into()));
    let circle = json!({ "type": "Circle", "coordinates": [typed("g:Double", 2), 1], "radius": 0 });
    let ring = typed("g:Map", json!(["type", "Polygon", "coordinates", [[[0, 0], [1, 0], [1, 1], [0, 0]]]]));
    for (name, body, expected) in [
        ("RelationIdentifier", json!({ "relationId": "4qp-360-7x1-3aw" }), "4qp-360-7x1-3aw"),
        ("Geoshape", json!({ "coordinates": typed("g:List", json!([23.7, 37.9])) }), "POINT (23.7 37.9)"),
        ("Geoshape", json!({ "geometry": circle }), "BUFFER (POINT (2 1), 0)"),
        ("Geoshape", json!({ "geometry": ring }), "POLYGON ((0 0, 1 0, 1 1, 0 0))"),
    ] {
        let text = typed(&format!("janusgraph:{name}"), body).to_string();
        assert_eq!(read_value(text.as_bytes()).unwrap().to_string(), expected);
    }
}

#[test]
fn bad_input_is_named_with_its_place() {
    let nested = |open: &str, close: &str| open.repeat(5000) + "1" + &close.repeat(5000);
    let cases = [
        ("[1,".to_owned(), "not JSON"),
        (typed("g:Int32", 3_000_000_000i64).to_string(), "too large to fit in target type (at byte 33 "),
        (typed("g:Map", json!([1])).to_string(), "an even number"),
        (typed("g:T", "colour").to_string(), "is not a g:T"),
        (typed("g:Lambda", json!({})).to_string(), "a lambda cannot run here"),
        (typed("gx:Period", "P1Y").to_string(), "`gx:Period` is not supported"),
        (typed("gx:Duration", "P1Y").to_string(), "is not a gx:Duration"),
        (typed("gx:Duration", "PT9999999999999999H").to_string(), "is not a gx:Duration"),
        (typed("g:BulkSet", json!(["a", i64::MAX])).to_string(), "too many items"),
        (typed("g:Vertex", json!({})).to_string(), "lacks its `id`"),
        ("9".repeat(1_000_000), "digits"),
        (nested("[", "]"), "nest more than 68"),
        (nested(r#"{"@type":"g:Binding","@value":{"value":"#, "}}"), "nest more than 68"),
        (
            format!(r#"{{"@type":"janusgraph:Geoshape","@value":{}}}"#, nested(r#"{"geometry":"#, "}")),
            "nest more than 68",
        ),
    ];
    for (text, cause) in cases {
        let message = read_arg(&text).unwrap_err().to_string();
        assert!(message.contains(cause), "{text:.80}: {message}");
    }
    let request = json!({ "requestId": typed("g:UUID", Uuid::max().to_string()), "args": 1 });
    assert_eq!(read_request(request.to_string().as_bytes()).unwrap_err().request_id, Some(Uuid::max()));
}
