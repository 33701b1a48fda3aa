//! GraphSON 2 and 3, the JSON formats of TinkerPop.
//!
//! A typed value is `{"@type": NAME, "@value": BODY}`. Version 3 also types lists, sets and maps, so that a key can be
//! any value. One reader takes both versions, with or without types. What is written keeps to the same standard types
//! as [GraphBinary](crate::graphbinary).

mod envelope;
mod node;
mod reader;
mod shape;
mod traversal;
mod writer;

use uuid::Uuid;
use yanus_graph_codec::Value;

pub use envelope::{read_arguments, read_request, write_response, write_result};

use crate::message::Dialect;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    V2,
    V3,
}

/// One of the four ways to write GraphSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    pub version: Version,
    pub typed: bool,
}

impl Style {
    pub const DEFAULT: Self = Self { version: Version::V3, typed: true };

    /// Parameters other than `types` are passed over.
    pub fn of_mime_type(mime_type: &str) -> Option<Self> {
        let mut parts = mime_type.split(';').map(str::trim);
        let version = match parts.next()? {
            "application/vnd.gremlin-v2.0+json" => Version::V2,
            "application/vnd.gremlin-v3.0+json" | "application/json" => Version::V3,
            _ => return None,
        };
        Some(Self { version, typed: !parts.any(|parameter| parameter == "types=false") })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem} (at byte {offset} of the GraphSON message)")]
pub struct ReadError {
    pub problem: String,
    pub offset: usize,
    /// Known if a request is JSON at all, so that its sender can be told.
    pub request_id: Option<Uuid>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot write GraphSON: {0}")]
pub struct WriteError(String);

/// Reads one value, which must be all of `bytes`.
pub fn read_value(bytes: &[u8]) -> Result<Value, ReadError> {
    node::Node::root(bytes)?.value()
}

/// Appends one value. After an error `out` is as it was.
pub fn write_value(out: &mut Vec<u8>, value: &Value, style: Style, dialect: Dialect) -> Result<(), WriteError> {
    writer::Writer::append(out, style, dialect, |writer| writer.value(value))
}
