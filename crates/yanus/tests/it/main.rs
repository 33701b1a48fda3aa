//! The library and the binary, as users meet them.

#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod cli_changes;
#[cfg(feature = "cli")]
mod cli_load;
#[cfg(feature = "cli")]
mod cli_query;
#[cfg(feature = "cli")]
mod cli_schema;
#[cfg(feature = "cli")]
mod cli_serve;
mod library;
mod load;
mod search;
mod settings;
#[cfg(feature = "ydb")]
mod ydb_changes;
#[cfg(feature = "ydb")]
mod ydb_graph;
#[cfg(feature = "ydb")]
mod ydb_settings;
