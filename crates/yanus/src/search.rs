//! Vector and text search, as Rust calls of the same services that drivers use.

use yanus_graph_codec::{Map, Value};
use yanus_gremlin_lang::{Arg, Traversal, g};

use crate::{FromValue, Graph, Result, Transaction};

/// A search of one field of a mixed index.
///
/// ```
/// use yanus::{Search, p};
/// let similar = Search::nearest("facts", "embedding", &[0.6, 0.8], 10).filter("user", "ada").min_score(0.5);
/// let mentions = Search::text("facts", "text", "green tea", 10).filter("year", p::gt(2020));
/// ```
#[derive(Clone, Debug)]
pub struct Search {
    service: &'static str,
    parameters: Vec<(Value, Arg)>,
    filter: Traversal,
}

/// A [`Vertex`](crate::Vertex) or an [`Edge`](crate::Edge) that a search found. A higher score is better.
#[derive(Clone, Debug)]
pub struct Hit<E> {
    pub element: E,
    pub score: f64,
}

impl Search {
    /// The `k` elements whose vectors are nearest.
    pub fn nearest(index: &str, key: &str, vector: &[f32], k: u32) -> Self {
        Self::of("yanus.nearest", index, key, k).with("vector", Value::Vector(vector.into()))
    }

    /// The `k` elements whose texts best match these words.
    pub fn text(index: &str, key: &str, text: &str, k: u32) -> Self {
        Self::of("yanus.search", index, key, k).with("text", text)
    }

    fn of(service: &'static str, index: &str, key: &str, k: u32) -> Self {
        let search = Self { service, parameters: Vec::new(), filter: Traversal::default() };
        search.with("index", index).with("key", key).with("k", i64::from(k))
    }

    /// Only elements whose key has this value, or meets this predicate.
    pub fn filter(self, key: &str, test: impl Into<Arg>) -> Self {
        Self { filter: self.filter.step("has", (key, test.into())), ..self }
    }

    /// Only elements for which this anonymous traversal gives something.
    pub fn filter_by(self, traversal: Traversal) -> Self {
        Self { filter: self.filter.step("and", traversal), ..self }
    }

    /// Skips this many of the best hits.
    pub fn offset(self, offset: u32) -> Self {
        self.with("offset", i64::from(offset))
    }

    /// For [`Self::nearest`] only.
    pub fn min_score(self, score: f64) -> Self {
        self.with("minScore", score)
    }

    /// For [`Self::nearest`] only: gives the true answer, however long that takes.
    pub fn exact(self) -> Self {
        self.with("exact", true)
    }

    fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        crate::services::set(&mut self.parameters, name, value.into());
        self
    }

    /// The search as the start of a traversal, which can go on from its maps of `element` and `score`.
    pub fn to_traversal(&self) -> Traversal {
        let filter = (self.filter != Traversal::default()).then(|| ("filter".into(), self.filter.clone().into()));
        g().step("call", (self.service, Arg::Map(self.parameters.iter().cloned().chain(filter).collect())))
    }
}

fn hits<E: FromValue>(found: Vec<Map>) -> Result<Vec<Hit<E>>> {
    let hit = |mut map: Map| {
        let mut take = |key: &str| map.swap_remove(&Value::from(key)).unwrap_or_default();
        Ok(Hit { element: E::from_value(take("element"))?, score: take("score").try_into()? })
    };
    found.into_iter().map(hit).collect()
}

impl Graph {
    /// The hits, best first.
    pub async fn search<E: FromValue>(&self, search: &Search) -> Result<Vec<Hit<E>>> {
        hits(self.list(search.to_traversal()).await?)
    }
}

impl Transaction {
    /// As [`Graph::search`], with this transaction's own writes.
    pub async fn search<E: FromValue>(&mut self, search: &Search) -> Result<Vec<Hit<E>>> {
        hits(self.list(search.to_traversal()).await?)
    }
}
