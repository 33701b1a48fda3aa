//! The Gremlin Server protocol over WebSocket and HTTP. This crate knows nothing of keys or of any one backend.
//!
//! A request passes through these modules in turn, and only the first three know the transport:
//!
//! 1. `access` turns away web pages of other origins.
//! 2. `websocket` or `http` takes requests, bounds those under way, and cancels them when their client leaves.
//! 3. `login` finds out who sent the request.
//! 4. `format` decodes it, and later encodes its responses.
//! 5. `query` works out what to run, on which graph and with which options.
//! 6. `answer` runs it and streams its results, or a `failure`.
//!
//! Sockets are served by actix-web's own threads. Queries run on the runtime that started the [`Server`], so that a
//! busy query does not hold up the reading of sockets.

mod access;
mod answer;
mod failure;
mod format;
mod http;
mod login;
mod metrics;
mod monitor;
mod options;
mod query;
mod server;
mod session;
mod tls;
mod users;
mod websocket;

pub use options::ServerOptions;
pub use server::{Result, Server, ServerError};
pub use tls::Tls;
pub use users::{Role, Users, UsersError};
