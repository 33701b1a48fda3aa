//! The backend against the double. The suites that every backend passes are in `yanus-tck`.

// The futures of the YDB SDK nest deeply.
#![recursion_limit = "256"]

mod bulk;
mod commits;
mod connecting;
mod faults;
mod modes;
mod reads;
mod sessions;
mod support;
mod tables;
