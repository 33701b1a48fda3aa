//! Wire and file formats for graphs.

pub mod csv;
pub mod graphbinary;
pub mod graphson;
pub mod json;
pub mod message;
mod spelling;
