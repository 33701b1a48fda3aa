//! Values, ids, and the stored encoding of a graph. This crate does no I/O.

mod error;
mod handle;
mod value;
pub mod varint;

pub use error::{CodecError, Result};
pub use handle::{EdgeNumber, EdgeRef, KeyId, LabelId, VertexNumber, VertexPropertyRef};
pub use value::*;
