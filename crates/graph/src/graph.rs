//! An open graph: what its transactions share.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, Weak};

use yanus_graph_codec::layout::Layout;
use yanus_index_vector::VectorOptions;
use yanus_kv_spi::{self as kv, Access, Backend, Backoff, Features};

use crate::cache::Cache;
use crate::clock::{Clock, WallClock};
use crate::index::Engines;
use crate::janitor::Janitor;
use crate::names::Names;
use crate::numbers::Numbers;
use crate::schema::{IndexBackend, Rules, Undeclared};
use crate::state::State;
use crate::{GraphError, Result, Transaction, format};

const TIDYING_PATIENCE: std::time::Duration = std::time::Duration::from_secs(1);

#[derive(Clone, Debug)]
pub struct GraphOptions {
    /// The most memory that decoded adjacency and properties may take between transactions.
    pub cache_bytes: usize,
    pub undeclared: Undeclared,
    /// Whether labels may have only their declared properties and connections, where undeclared names are not made.
    pub constraints: bool,
    /// Whether a query that would scan all vertices or edges is refused.
    pub force_index: bool,
    pub clock: WallClock,
    /// For the built-in vector engine.
    pub vectors: VectorOptions,
    /// By the name that scripts and schema files give as a mixed index's backend.
    pub index_backends: BTreeMap<String, IndexBackend>,
}

impl Default for GraphOptions {
    fn default() -> Self {
        Self {
            cache_bytes: 512 << 20,
            undeclared: Undeclared::default(),
            constraints: false,
            force_index: false,
            clock: WallClock::default(),
            vectors: VectorOptions::default(),
            index_backends: BTreeMap::new(),
        }
    }
}

/// A handle to an open graph. Clones share it.
#[derive(Clone)]
pub struct Graph(Arc<Shared>);

#[doc(hidden)]
pub struct Shared {
    pub(crate) backend: Arc<dyn Backend>,
    pub(crate) features: Features,
    pub(crate) layout: Layout,
    pub(crate) names: Names,
    pub(crate) vertex_numbers: Numbers,
    pub(crate) edge_numbers: Numbers,
    pub(crate) property_numbers: Numbers,
    pub(crate) clock: Clock,
    /// Present where the backend reports every write.
    pub(crate) cache: Option<Arc<Cache>>,
    pub(crate) engines: Engines,
    pub(crate) fenced: AtomicBool,
    pub(crate) options: GraphOptions,
    /// The latest schema that this process knows of.
    pub(crate) rules: tokio::sync::RwLock<Arc<Rules>>,
    pub(crate) janitor: OnceLock<Janitor>,
    pub(crate) tidying: tokio::sync::Mutex<()>,
}

impl Deref for Graph {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Graph {
    /// Opens the graph in `backend`, or makes an empty one. This reads names and schema, but no elements.
    pub async fn open(backend: Arc<dyn Backend>, options: GraphOptions) -> Result<Self> {
        let layout = format::open(&*backend).await?;
        let cache = Arc::new(Cache::new(layout, options.cache_bytes));
        let names = Names::default();
        let mut txn = kv::Transaction::begin(&*backend, Access::Serializable).await?;
        let (fence, rules) = (State::read(&mut txn).await?.fence, Arc::new(Rules::load(&mut txn, &names).await?));
        drop(txn);
        let graph = Self(Arc::new(Shared {
            features: backend.features(),
            layout,
            names,
            vertex_numbers: Numbers::new(&backend, "vertex"),
            edge_numbers: Numbers::new(&backend, "edge"),
            property_numbers: Numbers::new(&backend, "property"),
            clock: Clock::new(options.clock.clone()),
            cache: backend.observe(cache.clone()).then_some(cache),
            engines: Engines::new(backend.clone(), layout, options.vectors.clone()),
            fenced: fence.is_some().into(),
            options,
            rules: rules.clone().into(),
            janitor: OnceLock::new(),
            tidying: Default::default(),
            backend,
        }));
        crate::bulk::recover(&graph).await?;
        // A load may have died after its commit, with its vectors yet to be indexed.
        match Box::pin(graph.catch_up_vectors()).await {
            Ok(()) | Err(GraphError::Fenced) => {}
            Err(error) => tracing::warn!("the vector indexes could not be brought up to date: {error}"),
        }
        if rules.has_unfinished_work() {
            graph.janitor()?.resume();
        } else if rules.stored.needs_rounds() {
            graph.janitor()?;
        }
        Ok(graph)
    }

    /// Begins a transaction that reads one snapshot and never conflicts.
    pub async fn read(&self) -> Result<Transaction> {
        self.begin(Access::ReadOnly).await
    }

    /// Begins a transaction that may write.
    pub async fn write(&self) -> Result<Transaction> {
        self.begin(Access::ReadWrite).await
    }

    pub fn options(&self) -> &GraphOptions {
        &self.options
    }

    /// The bytes that the cache of decoded data holds now.
    pub fn cached_bytes(&self) -> usize {
        self.cache.as_ref().map_or(0, |cache| cache.bytes())
    }

    /// Finishes the commits under way and releases the storage, for every clone.
    pub async fn close(&self) -> Result<()> {
        // Short-lived processes would otherwise never finish folding the counts that they add to.
        let _tidied = tokio::time::timeout(TIDYING_PATIENCE, self.tidying.lock()).await;
        self.engines.close().await;
        Ok(self.backend.close().await?)
    }

    pub(crate) fn downgrade(&self) -> Weak<Shared> {
        Arc::downgrade(&self.0)
    }

    pub(crate) fn upgrade(weak: &Weak<Shared>) -> Option<Self> {
        weak.upgrade().map(Self)
    }

    pub(crate) async fn begin(&self, access: Access) -> Result<Transaction> {
        // Asked on both sides of the snapshot, so that it cannot fall inside a load that starts or ends meanwhile.
        self.refuse_if_fenced()?;
        let rules = self.rules.read().await;
        let txn = kv::Transaction::begin(&*self.backend, access).await?;
        self.refuse_if_fenced()?;
        Ok(Transaction::new(self.clone(), txn, access, rules.clone()))
    }

    fn refuse_if_fenced(&self) -> Result<()> {
        if !self.features.remote && self.fenced.load(SeqCst) { Err(GraphError::Fenced) } else { Ok(()) }
    }
}

/// Runs a short serializable transaction of the graph's own, again if it conflicts. `attempt` commits it.
pub(crate) async fn bookkeep<T, F>(backend: &dyn Backend, attempt: impl Fn(kv::Transaction) -> F) -> Result<T>
where
    F: Future<Output = Result<T>>,
{
    let mut backoff = Backoff::new();
    loop {
        match attempt(kv::Transaction::begin(backend, Access::Serializable).await?).await {
            Err(error) if error.wait_to_retry(&mut backoff).await => {}
            outcome => return outcome,
        }
    }
}
