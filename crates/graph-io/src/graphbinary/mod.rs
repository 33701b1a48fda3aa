//! GraphBinary 1, the default format of TinkerPop's drivers.
//!
//! Numbers are big-endian. A *full* value is a type code, a null flag and a body; a *bare* one is the body alone.
//!
//! Only types that stock drivers read are written: a vector or a typed array goes as a list, a map entry as a map of
//! one, and a shape as its well-known text.

mod code;
mod envelope;
mod janusgraph;
mod reader;
mod traversal;
mod writer;

use uuid::Uuid;
use yanus_graph_codec::Value;

pub use envelope::{read_request, read_response, write_request, write_response, write_result};

use crate::message::Dialect;

pub const MIME_TYPE: &str = "application/vnd.graphbinary-v1.0";

/// How deep anything that is read may nest: the limit of Gremlin text, and the levels of the envelope.
pub const MAX_READ_NESTING: usize = yanus_gremlin_lang::MAX_NESTING + 4;
/// How deep a result may nest.
pub const MAX_WRITE_NESTING: usize = 256;
/// How many bytes the repeats of bulk sets may add to one message.
pub const MAX_EXPANSION: usize = 1 << 20;
/// How long one message may grow.
pub const MAX_WRITE_BYTES: usize = 1 << 30;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{problem} (at byte {offset} of the GraphBinary message)")]
pub struct ReadError {
    pub problem: String,
    pub offset: usize,
    /// Known once a request's first bytes are read, so that its sender can be told.
    pub request_id: Option<Uuid>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot write GraphBinary: {0}")]
pub struct WriteError(String);

/// Reads one full value, which must be all of `bytes`.
pub fn read_value(bytes: &[u8]) -> Result<Value, ReadError> {
    reader::Reader::new(bytes).to_end(reader::Reader::value)
}

/// Appends one full value. After an error `out` is as it was.
pub fn write_value(out: &mut Vec<u8>, value: &Value, dialect: Dialect) -> Result<(), WriteError> {
    writer::Writer::append(out, dialect, |writer| writer.value(value))
}
