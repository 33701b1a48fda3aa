//! Graphs on each kind of backend, and one way to query them.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::SeqCst};
use std::time::{Duration, UNIX_EPOCH};

use yanus_embedded_backend::EmbeddedBackend;
use yanus_graph::schema::SchemaChange;
use yanus_graph::{Graph, GraphOptions, NewProperty, WallClock};
use yanus_graph_codec::{Id, Value};
use yanus_gremlin::{Options, Result, Rewrites, submit};
use yanus_gremlin_lang::{Parameters, parse};
use yanus_kv_spi::CountingBackend;
use yanus_tck::generate::{Edge, RandomGraph, Vertex};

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
        Self::with_options(kind, GraphOptions::default()).await
    }

    /// Another server on the same store.
    pub async fn peer(&self) -> Self {
        Self { graph: Graph::open(self.backend.clone(), GraphOptions::default()).await.unwrap(), ..self.clone() }
    }

    pub async fn declare(&self, changes: impl IntoIterator<Item = impl Into<SchemaChange>>) -> yanus_graph::Result<()> {
        self.graph.change_schema(&changes.into_iter().map(Into::into).collect::<Vec<_>>()).await
    }

    /// Runs each query in turn and compares what it shows.
    pub async fn expect(&self, cases: &[(&str, &str)]) {
        for (query, expected) in cases {
            assert_eq!(self.show(query).await, *expected, "{query}");
        }
    }

    pub async fn with_options(kind: Kind, options: GraphOptions) -> Self {
        // A random draw at each commit can start tidying, whose reads would be counted too.
        fastrand::seed(1);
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
        let graph = Graph::open(backend.clone(), GraphOptions { cache_bytes, ..options }).await.unwrap();
        Self { graph, backend, options: Options::default() }
    }

    pub async fn random(kind: Kind, seed: u64, vertices: i64, degree: usize) -> Self {
        let (db, graph) = (Self::empty(kind).await, RandomGraph::new(seed, vertices as usize, degree));
        let mut txn = db.graph.write().await.unwrap();
        let mut made = Vec::new();
        for (id, Vertex { label, n, s, mixed }) in (0..).zip(graph.vertices) {
            let vertex = txn.add_vertex(label, Some(Id::Long(id))).await.unwrap();
            let (n, mixed) = (n.map_or(Value::Null, Value::from), mixed.map_or("text".into(), Value::from));
            for (key, value) in [("n", n), ("s", s.into()), ("mixed", mixed)] {
                txn.set_vertex_property(vertex, NewProperty::single(key, value)).await.unwrap();
            }
            made.push(vertex);
        }
        for (id, Edge { label, from, to, w }) in (0..).zip(graph.edges) {
            txn.add_edge(made[from], label, made[to], Some(Id::Long(id)), &[("w", w.into())]).await.unwrap();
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
        shown(self.values(text).await)
    }

    pub async fn count(&self, text: &str) -> i64 {
        self.values(text).await.unwrap()[0].as_i64().unwrap()
    }
}

pub fn shown(outcome: Result<Vec<Value>>) -> String {
    outcome.map_or_else(|error| format!("error: {error}"), |values| Value::list(values).to_string())
}

pub fn bytecode(text: &str) -> yanus_gremlin_lang::Bytecode {
    parse(text, &Parameters::default()).unwrap_or_else(|error| panic!("{error}"))
}

/// A wall clock that stands still until it is moved.
#[derive(Clone, Default)]
pub struct Dial(Arc<AtomicI64>);

impl Dial {
    pub fn advance(&self, seconds: i64) {
        self.0.fetch_add(seconds, SeqCst);
    }

    pub fn options(&self) -> GraphOptions {
        let seconds = self.0.clone();
        let now = move || UNIX_EPOCH + Duration::from_secs((1_800_000_000 + seconds.load(SeqCst)) as u64);
        GraphOptions { clock: WallClock(Arc::new(now)), ..GraphOptions::default() }
    }
}

/// How many cells the stores of elements and indexes hold.
pub async fn stored_cells(db: &Db) -> usize {
    use yanus_kv_spi::{Access, ByteRange, Keys, Read, Slice, Store, Transaction};
    let slices =
        [Store::Edges, Store::Index].map(|store| Slice::new(store, Keys::Range(ByteRange::all()), ByteRange::all()));
    let mut txn = Transaction::begin(&*db.backend, Access::ReadOnly).await.unwrap();
    txn.read_all(Read::new(slices.into())).await.unwrap().len()
}
