//! A strict stand-in for a YDB server, for tests only.
//!
//! It speaks YDB's gRPC protocol, keeps its data in memory, accepts a small part of YQL and refuses the rest.
//! Passing against it shows that a client agrees with YDB's documentation, not that it ran on YDB.

mod counts;
mod double;
mod engine;
mod failure;
mod faults;
mod info;
mod limits;
mod options;
mod server;
mod store;
mod value;
mod yql;

pub use counts::{Call, Counts};
pub use double::Double;
pub use faults::{Fault, RandomFaults};
pub use info::{Partitioning, TableInfo, Ttl};
pub use options::Options;
/// YDB's status codes.
pub use ydb_grpc::ydb_proto::status_ids::StatusCode as Status;

/// The one database that the double serves.
pub const DATABASE: &str = "/local";
