//! Tests of the executor through Gremlin text.

mod answers;
mod concurrency;
mod equivalence;
mod expiry;
mod functions;
mod indexes;
mod limits;
mod merge;
mod patterns;
mod planner;
mod schema;
mod services;
mod store_calls;
mod strategies;
mod support;
mod text;
mod vectors;
