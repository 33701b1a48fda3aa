//! Tests of the formats through their public functions.

mod graphbinary;
mod json;
mod samples;
