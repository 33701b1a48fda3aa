//! Wire and file formats for graphs.

pub mod csv;
pub mod graphbinary;
pub mod json;
pub mod message;
