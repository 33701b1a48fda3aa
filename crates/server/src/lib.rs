//! The Gremlin Server protocol: GraphBinary over WebSocket. This crate knows nothing of keys or of any one backend.
//!
//! A request passes through these modules in turn, and only the first two know the transport:
//!
//! 1. `access` turns away web pages of other origins.
//! 2. `websocket` reads frames, bounds the requests under way, and cancels them when their client leaves.
//! 3. `format` decodes the request, and later encodes its responses.
//! 4. `query` works out what to run, on which graph and with which options.
//! 5. `answer` runs it and streams its results, or a `failure`.
//!
//! Sockets are served by actix-web's own threads. Queries run on the runtime that started the [`Server`], so that a
//! busy query does not hold up the reading of sockets.

mod access;
mod answer;
mod failure;
mod format;
mod options;
mod query;
mod server;
mod websocket;

pub use options::ServerOptions;
pub use server::{Result, Server, ServerError};
