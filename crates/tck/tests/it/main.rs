//! Runs the conformance suites on the embedded backend.

#[cfg(feature = "gherkin")]
mod gherkin;
mod store;
