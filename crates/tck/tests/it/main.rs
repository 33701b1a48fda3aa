//! Runs the conformance suites on the embedded backend.

#[cfg(feature = "gherkin")]
mod gherkin;
#[cfg(feature = "traversal")]
mod graph;
mod store;
