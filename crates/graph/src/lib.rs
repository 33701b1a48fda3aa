//! A transactional property graph on any backend.
//!
//! Reads take batches of elements, so that one store call serves a whole frontier. Elements are known by handle here;
//! [`Transaction::find_vertices`] leads from ids to handles, and [`Transaction::detach`] back to plain data.

pub mod bulk;
mod cache;
pub mod changes;
mod clock;
mod error;
mod format;
mod graph;
mod index;
mod janitor;
mod ledger;
mod names;
mod numbers;
pub mod schema;
mod state;
mod transaction;

pub use clock::WallClock;
pub use error::{GraphError, Result};
pub use graph::{Graph, GraphOptions};
pub use index::{BuildProgress, LiveIndex, as_vector, text_tokens};
pub use names::NameKind;
pub use transaction::{
    Adjacency, DEFAULT_VERTEX_LABEL, Detail, EdgeOrder, EdgeScan, Element, Found, NewProperty, PropertyValues,
    Searcher, Times, Transaction, VertexScan,
};
pub use yanus_index_vector::{Filter as SearchFilter, Hit, Search, VectorOptions};
pub use yanus_kv_spi::{Backoff, ByteRange, Order as ScanOrder, Traffic};
