//! Graphs on each kind of backend, and one way to query them.

use std::sync::Arc;

use yanus_embedded_backend::EmbeddedBackend;
use yanus_graph::{Graph, GraphOptions, NewProperty};
use yanus_graph_codec::{Id, Value};
use yanus_gremlin::{Options, Result, Rewrites, submit};
use yanus_gremlin_lang::{Parameters, parse};
use yanus_kv_spi::CountingBackend;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Cached,
    MegabyteCache,
    /// So small that nearly every read evicts something.
    TinyCache,
    /// As on YDB: hashed keys, no shared cache, and reading ahead.
    Remote,
    LockFree,
}

pub const SERIALIZABLE: [Kind; 4] = [Kind::Cached, Kind::MegabyteCache, Kind::TinyCache, Kind::Remote];

#[derive(Clone)]
pub struct Db {
    pub graph: Graph,
    pub backend: Arc<CountingBackend>,
    pub options: Options,
}

impl Db {
    pub async fn empty(kind: Kind) -> Self {
        let counting = CountingBackend::new(EmbeddedBackend::in_memory().await.unwrap());
        let backend = Arc::new(match kind {
            Kind::Remote => counting.remote().sharded(),
            Kind::LockFree => counting.remote().lock_free(),
            _ => counting,
        });
        let cache_bytes = match kind {
            Kind::MegabyteCache => 1 << 20,
            Kind::TinyCache => 12_000,
            _ => GraphOptions::default().cache_bytes,
        };
        let graph =
            Graph::open(backend.clone(), GraphOptions { cache_bytes, ..GraphOptions::default() }).await.unwrap();
        Self { graph, backend, options: Options::default() }
    }

    /// Vertices with ids from 0, labelled `a` or `b`, and `degree` edges labelled `x` or `y` out of each. Some lack
    /// `n`, `s` is text, and `mixed` is a number on most and text on the rest.
    pub async fn random(kind: Kind, seed: u64, vertices: i64, degree: usize) -> Self {
        let (db, mut random) = (Self::empty(kind).await, fastrand::Rng::with_seed(seed));
        let mut txn = db.graph.write().await.unwrap();
        let mut made = Vec::new();
        for id in 0..vertices {
            let vertex = txn.add_vertex(["a", "b"][random.usize(..2)], Some(Id::Long(id))).await.unwrap();
            let n = if random.u8(..5) == 0 { Value::Null } else { random.i32(0..6).into() };
            let mixed = if random.u8(..6) == 0 { "text".into() } else { Value::from(random.i64(0..4)) };
            for (key, value) in [("n", n), ("s", format!("s{}", random.u8(..4)).into()), ("mixed", mixed)] {
                txn.set_vertex_property(vertex, NewProperty::single(key, value)).await.unwrap();
            }
            made.push(vertex);
        }
        for (id, &from) in made.iter().cycle().take(made.len() * degree).enumerate() {
            let (label, to) = (["x", "y"][random.usize(..2)], made[random.usize(..made.len())]);
            txn.add_edge(from, label, to, Some(Id::Long(id as i64)), &[("w", random.i32(0..4).into())]).await.unwrap();
        }
        txn.commit().await.unwrap();
        db
    }

    pub fn with(&self, batch_size: usize, rewrites: Rewrites) -> Self {
        Self { options: Options { batch_size, rewrites, ..self.options.clone() }, ..self.clone() }
    }

    pub async fn values(&self, text: &str) -> Result<Vec<Value>> {
        submit(&self.graph, &bytecode(text), &self.options).await?.to_vec().await
    }

    /// The results as Gremlin prints a list, or the error.
    pub async fn show(&self, text: &str) -> String {
        self.values(text).await.map_or_else(|error| format!("error: {error}"), |values| Value::list(values).to_string())
    }

    pub async fn count(&self, text: &str) -> i64 {
        self.values(text).await.unwrap()[0].as_i64().unwrap()
    }
}

pub fn bytecode(text: &str) -> yanus_gremlin_lang::Bytecode {
    parse(text, &Parameters::default()).unwrap_or_else(|error| panic!("{error}"))
}
