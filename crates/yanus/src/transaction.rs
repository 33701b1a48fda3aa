//! Several reads and writes that commit together.

use yanus_graph_codec::{Edge, Id, Value, Vertex};
use yanus_gremlin::{Options, Results};
use yanus_gremlin_lang::{Traversal, g};

use crate::query::{all, first};
use crate::{Error, FromValue, IntoQuery, Result};

/// Keys and values of any types, for [`Transaction::add_vertex`] and [`Transaction::add_edge`].
///
/// ```
/// let mars = yanus::properties! { yanus::T::Id => "mars", "moons" => 2, "gravity" => 3.71 };
/// ```
#[macro_export]
macro_rules! properties {
    ($($key:expr => $value:expr),* $(,)?) => {
        <$crate::Map as ::core::iter::FromIterator<($crate::Value, $crate::Value)>>::from_iter([
            $(($crate::Value::from($key), $crate::Value::from($value))),*
        ])
    };
}

/// Sees one snapshot of the graph and its own writes. Dropping it rolls back.
pub struct Transaction {
    inner: yanus_graph::Transaction,
    options: Options,
    /// A traversal that writes has started and not finished, so only some of its writes may be pending.
    half_written: bool,
}

impl Transaction {
    pub(crate) fn new(inner: yanus_graph::Transaction, options: Options) -> Self {
        Self { inner, options, half_written: false }
    }

    /// Runs a traversal and returns all its results.
    pub async fn query(&mut self, query: impl IntoQuery) -> Result<Vec<Value>> {
        self.list(query).await
    }

    /// Runs a traversal and returns all its results as one Rust type.
    pub async fn list<T: FromValue>(&mut self, query: impl IntoQuery) -> Result<Vec<T>> {
        all(self.run(query).await?).await
    }

    /// Runs a traversal to its end and returns its first result, if it has one.
    pub async fn first<T: FromValue>(&mut self, query: impl IntoQuery) -> Result<Option<T>> {
        first(self.run(query).await?).await
    }

    pub async fn vertex(&mut self, id: impl Into<Id>) -> Result<Option<Vertex>> {
        self.first(g().v(Value::from(id.into()))).await
    }

    pub async fn edge(&mut self, id: impl Into<Id>) -> Result<Option<Edge>> {
        self.first(g().e(Value::from(id.into()))).await
    }

    /// Adds a vertex. Its id is generated unless `properties` has [`crate::T::Id`].
    pub async fn add_vertex(&mut self, label: &str, properties: crate::Map) -> Result<Vertex> {
        self.only(g().add_v(label).property(Value::from(properties)), "vertex").await
    }

    /// Adds an edge. Its id is generated unless `properties` has [`crate::T::Id`].
    pub async fn add_edge(&mut self, from: &Vertex, label: &str, to: &Vertex, properties: crate::Map) -> Result<Edge> {
        let [from, to] = [from, to]
            .map(|end| Value::from(Vertex { id: end.id.clone(), label: end.label.clone(), properties: Vec::new() }));
        self.only(g().add_e(label).from(from).to(to).property(Value::from(properties)), "edge").await
    }

    /// Replaces the values of a vertex's key, and returns the vertex as it is now. Null removes the key.
    pub async fn set_property(&mut self, vertex: &Vertex, key: &str, value: impl Into<Value>) -> Result<Vertex> {
        self.only(g().v(vertex.id.clone()).property((key, value.into())), &format!("vertex: {}", vertex.id)).await
    }

    /// Drops a vertex with its edges, if it is still there.
    pub async fn drop_vertex(&mut self, vertex: &Vertex) -> Result<()> {
        self.run(g().v(vertex.id.clone()).drop()).await.map(drop)
    }

    /// Drops an edge, if it is still there.
    pub async fn drop_edge(&mut self, edge: &Edge) -> Result<()> {
        self.run(g().e(edge.id.clone()).drop()).await.map(drop)
    }

    /// Makes every write durable at once, or none.
    pub async fn commit(self) -> Result<()> {
        if self.half_written {
            return Err(Error::Aborted);
        }
        Ok(self.inner.commit().await?)
    }

    async fn only<T: FromValue>(&mut self, traversal: Traversal, what: &str) -> Result<T> {
        self.first(traversal).await?.ok_or_else(|| Error::NotFound(what.into()))
    }

    async fn run(&mut self, query: impl IntoQuery) -> Result<Results> {
        if self.half_written {
            return Err(Error::Aborted);
        }
        let bytecode = query.bytecode()?;
        self.half_written = self.inner.is_writable() && yanus_gremlin::writes(&bytecode);
        let results = yanus_gremlin::run(&mut self.inner, &bytecode, &self.options).await?;
        self.half_written = false;
        Ok(results)
    }
}
