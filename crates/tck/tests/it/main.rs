//! Runs the conformance suites on the embedded backend.

mod store;
