//! The storage interface on YDB.
//!
//! Each store is one table, `(key, col) -> value`. A session plans its queries on the caller's task and hands them
//! to actors on private threads, which make every call to the YDB SDK.

// The futures of the YDB SDK nest deeply.
#![recursion_limit = "256"]

mod actors;
mod auth;
mod backend;
mod bulk;
mod commit;
mod connect;
mod database;
mod failure;
mod marker;
mod options;
mod pool;
mod query;
mod read;
mod session;
mod tables;

pub use auth::{Auth, Secret};
pub use backend::YdbBackend;
pub use options::{Endpoint, MAX_PRESPLIT_PARTITIONS, ReadMode, YdbOptions, check_database, check_directory};
