//! Requests and responses.

use smol_str::SmolStr;
use uuid::Uuid;
use yanus_graph_codec::{Map, Value};
use yanus_gremlin_lang::Arg;

use super::node::Node;
use super::writer::Writer;
use super::{ReadError, Style, WriteError};
use crate::message::{Dialect, Request, ResponseHead};

pub fn read_request(bytes: &[u8]) -> Result<Request, ReadError> {
    let map = Node::root(bytes)?.map()?;
    let id = map.required("requestId")?;
    let id = Uuid::try_parse(&id.value()?.to_string()).map_err(|_| id.error("a request's id is not a UUID"))?;
    let (text, args) = (|name| map.optional(name, Node::typed), map.optional("args", Node::named_args));
    let request = args.and_then(|args| Ok(Request { id, op: text("op")?, processor: text("processor")?, args }));
    request.map_err(|error| ReadError { request_id: Some(id), ..error })
}

/// Reads a request's arguments alone, which is what the body of an HTTP request holds.
pub fn read_arguments(bytes: &[u8]) -> Result<Vec<(SmolStr, Arg)>, ReadError> {
    Node::root(bytes)?.named_args()
}

/// Appends one result to those in `out`, for [`write_response`]: a traverser if it has a bulk, else the plain value.
pub fn write_result(
    out: &mut Vec<u8>,
    value: &Value,
    bulk: Option<u64>,
    style: Style,
    dialect: Dialect,
) -> Result<(), WriteError> {
    let separator = if out.is_empty() { "" } else { "," };
    Writer::append(out, style, dialect, |writer| {
        writer.raw(separator);
        let Some(bulk) = bulk else { return writer.value(value) };
        let bulk = i64::try_from(bulk).map_err(|_| WriteError("a bulk is too large for a long".into()))?;
        writer.record("g:Traverser", |writer| {
            writer.field("bulk").value(&bulk.into())?;
            writer.field("value").value(value)
        })
    })
}

/// A whole response. Its data is null if `results` is `None`.
pub fn write_response(head: &ResponseHead, results: Option<&[u8]>, style: Style) -> Result<Vec<u8>, WriteError> {
    let mut out = Vec::with_capacity(256 + head.message.len() + results.map_or(0, <[u8]>::len));
    Writer::append(&mut out, style, Dialect::default(), |writer| {
        writer.raw("{").field("requestId").value(&head.request_id.map(|id| id.to_string()).into())?;
        writer.field("status").raw("{").field("message").string(&head.message);
        writer.field("code").raw(head.status.0.to_string());
        writer.field("attributes").map(&head.attributes)?;
        writer.raw("}").field("result").raw("{").field("data");
        match results {
            Some(results) => writer.collection("g:List", |writer| writer.raw("[").raw(results).raw("]").done())?,
            None => writer.value(&Value::Null)?,
        }
        writer.field("meta").map(&Map::default())?;
        writer.raw("}}").done()
    })?;
    Ok(out)
}
