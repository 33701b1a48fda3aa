//! `graph.indexQuery(name, YdbVectors.nearest(key, vector))`, which is a call of `yanus.nearest`.

use std::sync::Arc;

use parking_lot::Mutex;
use yanus_graph_codec::{Map, Value};
use yanus_gremlin_lang::g;

use super::element::iterator;
use crate::Result;
use crate::error::fault;
use crate::object::Object;

/// The most that the service gives.
const WITHOUT_LIMIT: i64 = 1_000_000;

/// The service's parameters. Shared, since a call changes the query that it is made on.
pub(crate) type IndexQuery = Arc<Mutex<Map>>;

pub(super) fn nearest(key: &Object, vector: &Object) -> Result<Object> {
    Ok(Value::map([("key", key.text()?.into()), ("vector", vector.value()?)]).into())
}

pub(super) fn start(index: &Object, query: &Object) -> Result<Object> {
    let Some(mut parameters) = query.as_value().and_then(Value::as_map).cloned() else {
        return Err(fault("`indexQuery` takes `YdbVectors.nearest(key, vector)`; for text, call `yanus.search`"));
    };
    parameters.extend([("index".into(), index.text()?.into()), ("k".into(), WITHOUT_LIMIT.into())]);
    Ok(Object::IndexQuery(Arc::new(Mutex::new(parameters))))
}

pub(super) fn call(query: &IndexQuery, name: &str, args: &[Object]) -> Result<Option<Object>> {
    Ok(Some(match (name, args) {
        ("limit" | "offset", [count]) => {
            query.lock().insert(if name == "limit" { "k" } else { name }.into(), count.integer()?.into());
            Object::IndexQuery(query.clone())
        }
        ("vertexStream" | "edgeStream" | "vertices" | "edges", []) => {
            iterator(g().step("call", ("yanus.nearest", Value::from(query.lock().clone()))))
        }
        _ => return Ok(None),
    }))
}
