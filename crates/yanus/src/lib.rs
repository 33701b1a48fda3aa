//! A transactional Gremlin graph database.
//!
//! Open a [`Graph`], then run Gremlin as text or through the builder [`g`], alone or in a [`Graph::transaction`].
//!
//! ```
//! # #[tokio::main] async fn main() -> yanus::Result<()> {
//! let graph = yanus::Graph::in_memory().await?;
//! graph.query("g.addV('planet').property('name', 'Mars')").await?;
//! assert_eq!(graph.list::<String>("g.V().values('name')").await?, ["Mars"]);
//! # Ok(()) }
//! ```

#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod error;
mod graph;
mod load;
mod query;
mod script;
mod search;
mod services;
mod settings;
mod transaction;

pub use error::{Error, Result};
pub use graph::Graph;
pub use load::{LoadError, LoadOptions, Loaded, Phase, Progress};
pub use query::{FromValue, Gremlin, IntoQuery};
pub use search::{Hit, Search};
pub use services::{CompareAndSet, Page, PageOf};
pub use settings::{Settings, SettingsError};
pub use transaction::Transaction;
pub use yanus_graph::{BuildProgress, GraphError, NameKind, changes, schema};
pub use yanus_graph_codec::{
    Array, Cardinality, Column, ConversionError, Direction, Edge, GType, GeoPoint, Geoshape, Id, Map, Operator, Order,
    Path, Pick, Pop, Property, Scope, Set, T, Token, Value, Vertex, VertexProperty,
};
pub use yanus_gremlin::{GremlinError, Options, Results, Rewrites};
pub use yanus_gremlin_lang::{__, Bytecode, Strategy, SyntaxError, Traversal, g, map, p};
pub use yanus_kv_spi::KvError;
pub use yanus_script::{SchemaFileError, ScriptError};

/// Compiles and runs the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/library.md")]
#[doc = include_str!("../../../docs/schema.md")]
struct Manual;
