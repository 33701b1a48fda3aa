//! Conformance suites for Yanus backends.

#[cfg(feature = "gherkin")]
pub mod gherkin;
pub mod store;
