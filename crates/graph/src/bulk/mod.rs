//! Adds many elements at once, outside transactions: all of them or none, in bounded memory.
//!
//! 1. [`intake`] checks each element and stages it in a compact form, and [`ids`] notes who defines and uses each id.
//! 2. The [`fence`] closes the graph. [`check`] goes through the ids in order, against each other and the graph.
//! 3. Numbers are reserved, and recorded in the fence. [`encode`] turns the staged elements into cells, which are
//!    sorted and go to the [`writer`].
//! 4. The fence is lifted, which is the commit. Short of that, [`undo`] removes whatever has those numbers.
//!
//! One blocking thread drives this, and hands batches to the actors of [`stage`]. Whatever outgrows its share of the
//! memory budget goes to temporary files.

mod check;
mod encode;
mod error;
mod existing;
mod fence;
mod ids;
mod intake;
mod sorter;
mod spool;
mod stage;
#[cfg(test)]
mod tests;
mod undo;
mod writer;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use tokio::runtime::Handle;
use yanus_graph_codec::layout::ElementKind;
use yanus_kv_spi::BoxError;

pub use error::LoadError;
use error::Result;
pub(crate) use fence::recover;
use fence::{Fence, Reserved};
pub use intake::Sink;
use intake::Staged;
use sorter::Sorted;

use crate::Graph;

/// One file, or anything else that has a name and lines.
pub struct Input {
    name: String,
    read: Box<ReadInput>,
}

type ReadInput = dyn FnOnce(&mut Sink) -> Result<(), BoxError> + Send;

impl Input {
    /// `read` runs on a thread that may block. It gives every element to the sink, and passes on the sink's errors.
    pub fn new(name: impl Into<String>, read: impl FnOnce(&mut Sink) -> Result<(), BoxError> + Send + 'static) -> Self {
        Self { name: name.into(), read: Box::new(read) }
    }
}

#[derive(Clone)]
pub struct LoadOptions {
    /// About the most bytes that the load holds in memory, apart from the backend's own.
    pub memory_budget: usize,
    /// Where the rest goes. The files have no names, so none is left behind.
    pub temp_dir: PathBuf,
    /// On a shared backend, how long this load may give no sign of life before another takes it for dead.
    pub lease: Duration,
    /// Called often, from another thread.
    pub progress: Arc<dyn Fn(Progress) + Send + Sync>,
    /// Set this to stop the load. Unlike with dropping its future, the caller then learns when it has been undone.
    pub stop: Arc<AtomicBool>,
}

impl Default for LoadOptions {
    fn default() -> Self {
        Self {
            memory_budget: 256 << 20,
            temp_dir: std::env::temp_dir(),
            lease: Duration::from_secs(30),
            progress: Arc::new(|_| {}),
            stop: Arc::default(),
        }
    }
}

/// How far one phase has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    pub phase: Phase,
    pub done: u64,
    pub total: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// In bytes. Only an [`Input`] knows these, so it reports them.
    Reading,
    /// Another load has closed the graph, and may be dead. In seconds of its lease.
    Waiting,
    /// In ids.
    Checking,
    /// In elements.
    Sorting,
    /// In cells.
    Writing,
}

/// What a load added.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Loaded {
    pub vertices: u64,
    pub edges: u64,
}

impl Graph {
    /// Adds every element of `inputs`, or none. Dropping the future stops the load and undoes it.
    ///
    /// Edges may come before their vertices, or lead to vertices that the graph already has. An integer or UUID and the
    /// string that spells it count as one id. Transactions are refused from the end of reading to the end of the load.
    pub async fn load(&self, inputs: Vec<Input>, options: LoadOptions) -> Result<Loaded> {
        let load = Arc::new(Load {
            graph: self.clone(),
            runtime: Handle::current(),
            files: inputs.iter().map(|input| input.name.clone()).collect(),
            options,
            cancelled: AtomicBool::new(false),
        });
        let _guard = CancelOnDrop(load.clone());
        tokio::task::spawn_blocking(move || load.run(inputs)).await.map_err(|_| LoadError::Stopped)?
    }
}

struct CancelOnDrop(Arc<Load>);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancelled.store(true, Relaxed);
    }
}

/// What the stages of one load share.
struct Load {
    graph: Graph,
    /// The caller's runtime, on which all storage calls run.
    runtime: Handle,
    files: Vec<String>,
    options: LoadOptions,
    cancelled: AtomicBool,
}

/// Where an element came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Origin {
    file: usize,
    line: u64,
}

impl Load {
    fn run(self: Arc<Self>, inputs: Vec<Input>) -> Result<Loaded> {
        let (staged, ids) = intake::read(&self, inputs)?;
        let loaded = Loaded { vertices: staged.vertices.count, edges: staged.edges.count };
        let fence = self.runtime.block_on(Fence::raise(&self))?;
        let outcome = self.check_and_write(&fence, staged, ids);
        self.runtime.block_on(fence.settle(outcome))?;
        Ok(loaded)
    }

    fn check_and_write(self: &Arc<Self>, fence: &Fence, staged: Staged, ids: Sorted) -> Result<()> {
        self.runtime.block_on(fence.shut_out_writers())?;
        let existing = self.runtime.block_on(existing::Existing::open(&self.graph))?;
        let ends = check::check(self, &existing, ids)?;
        let (names, reserved, properties) = self.runtime.block_on(async {
            let graph = &self.graph;
            let (rules, mut names) = (graph.latest_rules().await?, Vec::new());
            let unfit = || crate::GraphError::Schema("a bulk load needs a graph with no declared schema".into());
            if rules.stored.schema != crate::schema::Schema::default() {
                return Err(unfit().into());
            }
            for (kind, name) in &staged.names {
                names.push(graph.name_to_write(&rules, *kind, name).await?.ok_or_else(unfit)?);
            }
            let vertices = existing.reserve(ElementKind::Vertex, &staged.vertices).await?;
            let reserved = Reserved { vertices, edges: existing.reserve(ElementKind::Edge, &staged.edges).await? };
            if let Some(number) = staged.properties.highest_generating {
                graph.property_numbers.skip_past(number).await?;
            }
            let properties = graph.property_numbers.take(staged.properties.without_id).await?;
            fence.record(reserved.clone()).await?;
            Ok::<_, LoadError>((names, reserved, properties))
        })?;
        let numbering = encode::Numbering { names, reserved, first_property: properties.start };
        encode::encode(self, staged, ends, numbering, writer::Writer::start(self, fence)?)
    }

    /// One `parts`th of the memory budget.
    fn share(&self, parts: usize) -> usize {
        // Offsets within a buffer are 32 bits.
        (self.options.memory_budget / parts).min(1 << 31)
    }

    /// Reports progress, and is where a cancelled load stops.
    fn report(&self, phase: Phase, done: u64, total: u64) -> Result<()> {
        (self.options.progress)(Progress { phase, done, total });
        self.check_wanted()
    }

    /// Like [`Self::report`], for a loop to call at every step.
    #[inline]
    fn tick(&self, phase: Phase, done: u64, total: u64) -> Result<()> {
        if done.is_multiple_of(4096) || done == total { self.report(phase, done, total) } else { Ok(()) }
    }

    fn check_wanted(&self) -> Result<()> {
        let stopped = self.cancelled.load(Relaxed) || self.options.stop.load(Relaxed);
        if stopped { Err(LoadError::Stopped) } else { Ok(()) }
    }

    fn refuse(&self, origin: Origin, problem: impl ToString) -> LoadError {
        LoadError::Element { file: self.files[origin.file].clone(), line: origin.line, problem: problem.to_string() }
    }
}
