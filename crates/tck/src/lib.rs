//! Conformance suites for Yanus backends.

pub mod generate;
#[cfg(feature = "gherkin")]
pub mod gherkin;
#[cfg(feature = "traversal")]
pub mod graph;
pub mod store;
