//! Values as plain JSON, for people and for tools such as `jq`. Types are not kept.
//!
//! | Value | JSON |
//! |---|---|
//! | a number | a number; its text if JSON readers would change it (NaN, an infinity, a big number) |
//! | a date, bytes | RFC 3339 text, base64 |
//! | a list, set, bulk set, array or path | an array |
//! | a map or one of its entries | an object; a key whose text is taken gets its type added, as in `id (T)` |
//! | a tree | an object of objects |
//! | a graph | `vertices` and `edges` |
//! | a vertex | `id`, `label`, and `properties` with an array of values for each key |
//! | an edge | `id`, `label`, `outV`, `inV`, `properties` |
//! | a property | `key` and `value`; a vertex's has `id` and `properties` too |
//! | anything else | its text |

use std::collections::HashSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::SecondsFormat;
use serde_json::{Map as Object, Number, Value as Json, json};
use smol_str::SmolStr;
use yanus_graph_codec::{Map, Value, Vertex, compare};

pub fn to_json(value: &Value) -> Json {
    match value {
        Value::Null => Json::Null,
        Value::Bool(value) => Json::Bool(*value),
        _ if value.is_number() => number(value).map_or_else(|| value.to_string().into(), Json::Number),
        Value::DateTime(time) => time.to_rfc3339_opts(SecondsFormat::AutoSi, true).into(),
        Value::Bytes(bytes) => BASE64_STANDARD.encode(bytes).into(),
        Value::Set(items) => items.iter().map(to_json).collect(),
        Value::Path(path) => path.objects.iter().map(to_json).collect(),
        Value::Map(map) | Value::Tree(map) => object(map),
        Value::Graph(graph) => {
            let [vertices, edges] =
                [&graph.vertices, &graph.edges].map(|all| all.iter().map(to_json).collect::<Json>());
            json!({ "vertices": vertices, "edges": edges })
        }
        Value::Entry(entry) => json!({ entry.0.to_string(): to_json(&entry.1) }),
        Value::Vertex(vertex) => {
            json!({ "id": to_json(&vertex.id), "label": *vertex.label, "properties": values_by_key(vertex) })
        }
        Value::Edge(edge) => json!({
            "id": to_json(&edge.id),
            "label": *edge.label,
            "outV": to_json(&edge.out_vertex.id),
            "inV": to_json(&edge.in_vertex.id),
            "properties": properties(&edge.properties),
        }),
        Value::VertexProperty(property) => json!({
            "id": to_json(&property.id),
            "key": *property.key,
            "value": to_json(&property.value),
            "properties": properties(&property.properties),
        }),
        Value::Property(property) => json!({ "key": *property.key, "value": to_json(&property.value) }),
        _ => value.as_list().map_or_else(|| value.to_string().into(), |items| items.iter().map(to_json).collect()),
    }
}

fn number(value: &Value) -> Option<Number> {
    match value {
        Value::Double(number) => Number::from_f64(*number),
        // By way of its text, so that 0.1 does not become 0.10000000149011612.
        Value::Float(number) => Number::from_f64(number.to_string().parse().ok()?),
        Value::BigDecimal(_) => {
            value.as_f64().filter(|&nearest| compare::equals(value, &nearest.into())).and_then(Number::from_f64)
        }
        _ => value.as_i64().map(Number::from),
    }
}

fn object(map: &Map) -> Json {
    names(map).into_iter().zip(map.values().map(to_json)).collect()
}

/// A different name for each key, in order.
pub(crate) fn names(map: &Map) -> Vec<String> {
    let mut made = HashSet::new();
    let name = |key: &Value| {
        let mut name = key.to_string();
        // A string keeps its name wherever it stands in the map.
        let mut attempt = 0;
        while key.as_str().is_none() && (made.contains(&name) || map.contains_key(&Value::from(&name))) {
            let serial = if attempt == 0 { String::new() } else { format!(" {}", made.len() + attempt) };
            name = format!("{key} ({}{serial})", key.type_name());
            attempt += 1;
        }
        made.insert(name.clone());
        name
    };
    map.keys().map(name).collect()
}

fn values_by_key(vertex: &Vertex) -> Json {
    let mut object = Object::new();
    for property in &vertex.properties {
        if let Json::Array(values) = object.entry(property.key.as_str()).or_insert_with(|| json!([])) {
            values.push(to_json(&property.value));
        }
    }
    Json::Object(object)
}

fn properties(properties: &[(SmolStr, Value)]) -> Json {
    properties.iter().map(|(key, value)| (key.as_str(), to_json(value))).collect()
}
