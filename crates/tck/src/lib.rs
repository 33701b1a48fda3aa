//! Conformance suites for Yanus backends.

pub mod store;
