//! Tests of the executor through Gremlin text.

mod answers;
mod concurrency;
mod equivalence;
mod limits;
mod store_calls;
mod support;
