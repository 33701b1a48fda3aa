//! What the vector indexes of one graph share: the backend, the cache, and the actor that does their upkeep.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use yanus_graph_codec::layout::Layout;
use yanus_kv_spi::{Backend, CommitObserver, Store, Version, Write};

use crate::cache::{self, Cache};
use crate::index::Index;
use crate::keys::Kind;
use crate::upkeep::Keeper;
use crate::view::Change;
use crate::{IndexError, Result, VectorIndex, VectorSpace};

#[derive(Clone, Debug)]
pub struct VectorOptions {
    /// Memory for codes and vectors. A search is fastest with 160 bytes for each vector, and 2.2 per dimension.
    pub cache_bytes: usize,
    /// Whether this process does upkeep by itself. If none does, only [`VectorIndex::settle`] packs an index.
    pub background: bool,
    /// Up to this many documents of one vector each, every search is exact.
    pub exact_up_to: usize,
    /// The number of vectors that upkeep aims at for a partition.
    pub partition_size: usize,
}

impl Default for VectorOptions {
    fn default() -> Self {
        Self { cache_bytes: 256 << 20, background: true, exact_up_to: 2048, partition_size: 256 }
    }
}

/// Dropping it stops the upkeep.
pub struct VectorEngine {
    shared: Arc<Shared>,
    keeper: Mutex<Option<Keeper>>,
}

pub(crate) struct Shared {
    pub backend: Arc<dyn Backend>,
    pub options: VectorOptions,
    pub cache: Cache,
    registry: Arc<Registry>,
}

/// The open indexes. It is apart from [`Shared`] because the backend holds on to its observers.
pub(crate) struct Registry {
    layout: Layout,
    observed: AtomicBool,
    state: Mutex<RegistryState>,
}

#[derive(Default)]
struct RegistryState {
    latest: Version,
    indexes: BTreeMap<u64, Weak<Index>>,
}

impl VectorEngine {
    pub fn new(backend: Arc<dyn Backend>, layout: Layout, options: VectorOptions) -> Result<Self> {
        if !(8..=4096).contains(&options.partition_size) {
            let size = options.partition_size;
            return Err(IndexError::Invalid(format!("the partition size is {size}; use 8 to 4096")));
        }
        let registry = Arc::new(Registry { layout, observed: AtomicBool::new(false), state: Mutex::default() });
        let keeper = options.background.then(|| Keeper::start(registry.clone(), backend.features().remote));
        let shared = Arc::new(Shared { backend, cache: cache::new(options.cache_bytes), options, registry });
        Ok(Self { shared, keeper: Mutex::new(keeper.transpose()?) })
    }

    /// Lets warm searches on a local store do without any read. Whoever calls this must pass on to the observer every
    /// write that the backend reports, and must arrange that before any transaction begins.
    pub fn observer(&self) -> Arc<dyn CommitObserver> {
        self.shared.registry.observed.store(true, Ordering::Release);
        self.shared.registry.clone()
    }

    /// The index with this id, which is empty until something is put into it. It gets upkeep while a handle is kept.
    pub fn index(&self, id: u64, space: VectorSpace) -> Result<VectorIndex> {
        let registry = &self.shared.registry;
        let mut state = registry.state.lock();
        let index = state
            .indexes
            .get(&id)
            .and_then(Weak::upgrade)
            .unwrap_or_else(|| Arc::new(Index::new(self.shared.clone(), registry.layout, id, space, state.latest)));
        if index.space != space {
            return Err(IndexError::Invalid(format!("vector index {id} is open with another dimension or distance")));
        }
        state.indexes.retain(|_, index| index.strong_count() > 0);
        state.indexes.insert(id, Arc::downgrade(&index));
        Ok(VectorIndex(index))
    }

    pub fn cached_bytes(&self) -> usize {
        self.shared.cache.weight() as usize
    }

    /// Stops the upkeep and waits until it has let go of the backend. What it had not committed is done again later.
    pub async fn close(&self) {
        let keeper = self.keeper.lock().take();
        if let Some(keeper) = keeper {
            keeper.stop().await;
        }
    }
}

impl Shared {
    pub fn is_observed(&self) -> bool {
        self.registry.observed.load(Ordering::Acquire)
    }
}

impl Registry {
    pub fn indexes(&self) -> Vec<Weak<Index>> {
        self.state.lock().indexes.values().cloned().collect()
    }
}

impl CommitObserver for Registry {
    fn committed(&self, version: Version, writes: &[Write]) {
        let mut state = self.state.lock();
        state.latest = version;
        for Write { address, value } in writes.iter().filter(|write| write.address.store == Store::Index) {
            if let Some((id, kind)) = Kind::in_view(self.layout, &address.key)
                && let Some(index) = state.indexes.get(&id).and_then(Weak::upgrade)
            {
                index.journal.record(version, Change { kind, column: address.column.clone(), value: value.clone() });
            }
        }
    }

    fn bulk_written(&self, version: Version) {
        let mut state = self.state.lock();
        state.latest = version;
        state.indexes.values().filter_map(Weak::upgrade).for_each(|index| index.journal.reset(version));
    }
}
