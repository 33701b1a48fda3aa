//! Conformance suites for Yanus backends.
