//! The providers behind a graph's vector fields. A graph without such fields starts no engine.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use parking_lot::Mutex;
use yanus_graph_codec::layout::Layout;
use yanus_index_vector::{IndexProvider, VectorEngine, VectorIndex, VectorOptions};
use yanus_kv_spi::{Backend, CommitObserver, Version, Write};

use crate::schema::VectorMapping;
use crate::{GraphError, Result};

pub(crate) struct Engines {
    backend: Arc<dyn Backend>,
    layout: Layout,
    options: VectorOptions,
    /// Present where the backend reports every write.
    relay: Option<Arc<Relay>>,
    built_in: OnceLock<VectorEngine>,
    /// By the number of the field. A provider gets upkeep while it is here.
    open: Mutex<HashMap<u32, Provider>>,
}

#[derive(Clone)]
pub(crate) struct Provider {
    pub(crate) index: Arc<dyn IndexProvider<Item = Vec<f32>>>,
    /// The same, if the built-in engine keeps it.
    packed: Option<VectorIndex>,
}

impl Engines {
    pub(crate) fn new(backend: Arc<dyn Backend>, layout: Layout, options: VectorOptions) -> Self {
        let relay = Arc::new(Relay::default());
        let relay = backend.observe(relay.clone()).then_some(relay);
        Self { backend, layout, options, relay, built_in: OnceLock::new(), open: Mutex::default() }
    }

    pub(crate) fn provider(&self, id: u32, mapping: &VectorMapping) -> Result<Provider> {
        let mut open = self.open.lock();
        if let Some(provider) = open.get(&id) {
            return Ok(provider.clone());
        }
        let provider = self.choose(id, mapping)?;
        open.insert(id, provider.clone());
        Ok(provider)
    }

    /// Refuses a field that no engine here could keep.
    pub(crate) fn check(&self, mapping: &VectorMapping) -> Result<()> {
        // No field has the number 0, and making a provider stores nothing.
        let _turn = self.open.lock();
        self.choose(0, mapping).map(drop)
    }

    /// The one place that knows the engines by name. It is called with `open` locked.
    fn choose(&self, id: u32, mapping: &VectorMapping) -> Result<Provider> {
        match mapping.engine.as_str() {
            VectorMapping::BUILT_IN => {
                let index = self.built_in()?.index(id.into(), mapping.space()?)?;
                Ok(Provider { index: Arc::new(index.clone()), packed: Some(index) })
            }
            other => Err(GraphError::Schema(format!("this graph has no vector engine named {other}"))),
        }
    }

    fn built_in(&self) -> Result<&VectorEngine> {
        if let Some(engine) = self.built_in.get() {
            return Ok(engine);
        }
        let engine = VectorEngine::new(self.backend.clone(), self.layout, self.options.clone())?;
        self.relay.iter().for_each(|relay| relay.connect(engine.observer()));
        Ok(self.built_in.get_or_init(|| engine))
    }

    pub(crate) async fn erase(&self, id: u32, mapping: &VectorMapping) -> Result<()> {
        self.provider(id, mapping)?.index.erase().await?;
        self.open.lock().remove(&id);
        Ok(())
    }

    pub(crate) async fn close(&self) {
        if let Some(engine) = self.built_in.get() {
            engine.close().await;
        }
    }
}

impl Provider {
    /// Runs a job that puts many documents. Upkeep waits until it is over, and is then done at once.
    pub(crate) async fn filled_by(&self, job: impl Future<Output = Result<()>>) -> Result<()> {
        let Some(packed) = &self.packed else { return job.await };
        let pause = packed.pause().await;
        job.await?;
        drop(pause);
        match packed.settle().await {
            // Another server is at it, and searches are right meanwhile.
            Err(error) if error.is_retryable() => Ok(()),
            outcome => Ok(outcome?),
        }
    }
}

/// Hears of every write from the opening of the graph, for an engine that starts later.
#[derive(Default)]
struct Relay(Mutex<(Version, Option<Arc<dyn CommitObserver>>)>);

impl Relay {
    fn connect(&self, observer: Arc<dyn CommitObserver>) {
        let mut state = self.0.lock();
        observer.bulk_written(state.0);
        state.1 = Some(observer);
    }

    fn pass_on(&self, version: Version, tell: impl FnOnce(&dyn CommitObserver)) {
        let mut state = self.0.lock();
        state.0 = version;
        state.1.as_deref().map(tell);
    }
}

impl CommitObserver for Relay {
    fn committed(&self, version: Version, writes: &[Write]) {
        self.pass_on(version, |observer| observer.committed(version, writes));
    }

    fn bulk_written(&self, version: Version) {
        self.pass_on(version, |observer| observer.bulk_written(version));
    }
}
