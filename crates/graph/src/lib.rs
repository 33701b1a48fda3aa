//! A transactional property graph on any backend.
//!
//! Reads take batches of elements, so that one store call serves a whole frontier. Elements are known by handle here;
//! [`Transaction::find_vertices`] leads from ids to handles, and [`Transaction::detach`] back to plain data.

pub mod bulk;
mod cache;
mod clock;
mod error;
mod format;
mod graph;
mod names;
mod numbers;
mod state;
mod transaction;

pub use error::{GraphError, Result};
pub use graph::{Graph, GraphOptions};
pub use names::NameKind;
pub use transaction::{Adjacency, Detail, EdgeScan, NewProperty, PropertyValues, Transaction, VertexScan};
pub use yanus_kv_spi::Backoff;
