//! Tests of the graph through its public API.

mod changes;
mod elements;
mod gate;
