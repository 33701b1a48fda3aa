//! The traits of an index provider, and the default engine for nearest-neighbour search.
//!
//! The engine keeps an index in the storage interface, so it commits with the caller's data on every backend. A writer
//! stores a document's vectors and marks it as pending. Background upkeep packs pending documents into partitions of
//! nearby vectors, at one bit for each dimension. A search scans the codes of the nearest partitions, then measures
//! the best candidates and all pending documents. A small index has no partitions, and so is exact.

mod cache;
mod codes;
mod directory;
mod distance;
mod documents;
mod engine;
mod error;
mod index;
mod journal;
mod keys;
mod provider;
mod router;
mod search;
mod simd;
mod upkeep;
mod view;

pub use distance::{Distance, MAX_DIMENSION, VectorSpace};
pub use engine::{VectorEngine, VectorOptions};
pub use error::{IndexError, Result};
pub use index::{IndexSize, VectorIndex};
pub use provider::{Document, Filter, Hit, IndexProvider, Search, SearchContext};
