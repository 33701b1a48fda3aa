//! Values, ids, and the stored encoding of a graph. This crate does no I/O.

pub mod compare;
mod error;
mod handle;
pub mod index_key;
pub mod layout;
pub mod number;
mod value;
pub mod value_codec;
pub mod varint;

pub use error::{CodecError, Result};
pub use handle::{EdgeNumber, EdgeRef, KeyId, LabelId, VertexNumber, VertexPropertyRef};
pub use value::*;
