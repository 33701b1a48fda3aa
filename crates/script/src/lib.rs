//! The scripts that people send to a Gremlin Server or to JanusGraph, and JanusGraph's JSON schema file.
//!
//! The language looks like Groovy but is small and closed: a script reaches its graph and nothing else. A [`Session`]
//! runs scripts, and keeps their variables and their transaction. This crate knows nothing of the wire.

mod error;
mod java;
mod management;
mod object;
mod run;
mod schema_file;
mod session;
mod syntax;

pub use error::{Place, Result, ScriptError};
pub use schema_file::{SchemaFile, SchemaFileError};
pub use session::Session;
pub use syntax::Script;
