//! Tests of the graph through its public API.

mod elements;
