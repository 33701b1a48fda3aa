//! The wire formats. Each request names its own, and is answered in it.

use serde_json::json;
use uuid::Uuid;
use yanus_graph_codec::Value;
use yanus_graph_io::graphbinary::{self, WriteError};
use yanus_graph_io::message::{Dialect, Request, ResponseHead, Status};

use crate::failure::Failure;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Format {
    GraphBinary(Dialect),
    /// Known only well enough to tell a client, in a form that it can read, to use GraphBinary.
    GraphSon,
}

/// A request that could not be read.
pub(crate) struct Unreadable {
    pub request_id: Option<Uuid>,
    pub failure: Failure,
}

impl Format {
    pub fn of_mime_type(mime_type: &str, dialect: Dialect) -> Self {
        if mime_type.contains("json") { Self::GraphSon } else { Self::GraphBinary(dialect) }
    }

    pub fn read_request(self, mime_type: &str, bytes: &[u8]) -> Result<Request, Unreadable> {
        let request_id = match self {
            Self::GraphSon => graphson_request_id(bytes),
            Self::GraphBinary(_) => match (graphbinary::read_request(bytes), mime_type == graphbinary::MIME_TYPE) {
                (Ok(request), true) => return Ok(request),
                (Ok(request), false) => Some(request.id),
                (Err(error), true) => {
                    let request_id = error.request_id;
                    return Err(Unreadable { request_id, failure: Failure::new(Status::MALFORMED_REQUEST, error) });
                }
                (Err(error), false) => error.request_id,
            },
        };
        Err(Unreadable { request_id, failure: unsupported(mime_type) })
    }

    /// Appends one result: a traverser if it has a bulk, else the plain value.
    pub fn write_result(self, out: &mut Vec<u8>, value: &Value, bulk: Option<u64>) -> Result<(), Failure> {
        match self {
            Self::GraphBinary(dialect) => Ok(graphbinary::write_result(out, value, bulk, dialect)?),
            Self::GraphSon => Err(unsupported("GraphSON")),
        }
    }

    /// A whole response around `count` results.
    pub fn write_response(self, head: &ResponseHead, count: usize, results: &[u8]) -> Result<Vec<u8>, WriteError> {
        match self {
            Self::GraphBinary(_) => graphbinary::write_response(head, count, results),
            Self::GraphSon => {
                let response = json!({
                    "requestId": head.request_id.as_ref().map(Uuid::to_string),
                    "status": { "code": head.status.0, "message": head.message, "attributes": {} },
                    "result": { "data": null, "meta": {} },
                });
                Ok(response.to_string().into_bytes())
            }
        }
    }
}

fn unsupported(format: &str) -> Failure {
    let advice = format!("set the driver's serializer to GraphBinary ({})", graphbinary::MIME_TYPE);
    Failure::new(Status::MALFORMED_REQUEST, format!("the format {format:?} is not supported; {advice}"))
}

fn graphson_request_id(bytes: &[u8]) -> Option<Uuid> {
    let request: serde_json::Value = serde_json::from_slice(bytes).ok()?;
    let id = request.get("requestId")?;
    id.get("@value").unwrap_or(id).as_str()?.parse().ok()
}
