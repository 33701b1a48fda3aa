//! Tests of the formats through their public functions.

mod graphbinary;
mod graphson;
mod json;
mod samples;
