//! Tests of the executor through Gremlin text.

mod answers;
mod concurrency;
mod equivalence;
mod functions;
mod limits;
mod merge;
mod patterns;
mod store_calls;
mod strategies;
mod support;
