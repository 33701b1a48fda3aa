//! Adds many elements at once, outside transactions: all of them or none, in bounded memory.
//!
//! 1. [`intake`] has each element [`conform`] to the schema and stages it in a compact form, and [`ids`] notes who
//!    defines and uses each id.
//! 2. The [`fence`] closes the graph. [`check`] goes through the ids in order, against each other and the graph.
//! 3. Numbers are reserved. [`encode`] turns the staged elements into cells and index entries, and [`claims`] checks
//!    them together. The numbers are recorded in the fence, and the sorted [`cells`] go to the [`writer`].
//! 4. The fence is lifted, which is the commit. Short of that, [`undo`] removes whatever has those numbers.
//! 5. Vectors go to their providers, in transactions. If that is cut short, whoever opens the graph next finishes it.
//!
//! One blocking thread drives this, and hands batches to the actors of [`stage`]. Whatever outgrows its share of the
//! memory budget goes to temporary files.

mod cells;
mod check;
mod claims;
mod conform;
mod encode;
mod error;
mod existing;
mod faults;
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
use yanus_graph_codec::{CodecError, varint};
use yanus_kv_spi::BoxError;

pub use error::LoadError;
use error::Result;
pub(crate) use fence::recover;
use fence::{Fence, Reserved};
pub use intake::Sink;
use intake::Staged;
use sorter::Sorted;

use crate::Graph;
use crate::changes::Event;
use crate::schema::Rules;

/// Bounds what is asked of the graph in one read.
const LARGEST_LOOKUP_BYTES: usize = 512 << 10;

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
    /// In values of unique indexes, and edges that a multiplicity limits.
    Constraints,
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
    /// They must fit the schema as a transaction's writes must, and enter every index.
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

impl Origin {
    fn put(self, out: &mut Vec<u8>) {
        varint::put(out, self.file as u64);
        varint::put(out, self.line);
    }

    fn take(input: &mut &[u8]) -> Result<Self, CodecError> {
        Ok(Self { file: varint::take(input)? as usize, line: varint::take(input)? })
    }
}

impl Load {
    fn run(self: Arc<Self>, inputs: Vec<Input>) -> Result<Loaded> {
        let rules = self.runtime.block_on(self.graph.latest_rules())?;
        let (staged, ids) = intake::read(&self, &rules, inputs)?;
        let loaded = Loaded { vertices: staged.vertices.count, edges: staged.edges.count };
        let fence = self.runtime.block_on(Fence::raise(&self))?;
        let outcome = self.runtime.block_on(self.graph.latest_rules()).map_err(LoadError::from).and_then(|fenced| {
            if !fenced.declares_same(&rules) {
                return Err(LoadError::SchemaChanged);
            }
            self.check_and_write(&fence, &fenced, staged, ids)?;
            Ok((fenced.stored.logs_changes() && loaded != Loaded::default()).then_some(Event::Load(loaded)))
        });
        let outcome = self.runtime.block_on(fence.settle(outcome));
        if outcome.is_ok()
            && let Err(error) = self.runtime.block_on(self.graph.catch_up_vectors())
        {
            tracing::warn!("the load is complete, but its vectors will be indexed only later: {error}");
        }
        // The fence has stopped any index build that was under way.
        if rules.has_unfinished_work() {
            self.graph.janitor().iter().for_each(|janitor| janitor.resume());
        }
        outcome.map(|()| loaded)
    }

    fn check_and_write(
        self: &Arc<Self>,
        fence: &Fence,
        rules: &Arc<Rules>,
        mut staged: Staged,
        ids: Sorted,
    ) -> Result<()> {
        let (graph, names) = (&self.graph, std::mem::take(&mut staged.names));
        let existing = self.runtime.block_on(existing::Existing::open(graph))?;
        let ends = check::check(self, rules, &existing, ids)?;

        // Nothing may be written, nor any name come into use, while an element may yet be refused.
        let may_refuse = !rules.indexes.is_empty() || self.judges_labels(rules);
        let numbering = self.runtime.block_on(async {
            let mut ids = Vec::new();
            for (kind, name) in &names {
                ids.push(rules.stored.bearer(graph.names.intern(&*graph.backend, *kind, name, !may_refuse).await?));
            }
            let vertices = existing.reserve(ElementKind::Vertex, &staged.vertices).await?;
            let reserved = Reserved { vertices, edges: existing.reserve(ElementKind::Edge, &staged.edges).await? };
            if let Some(number) = staged.properties.highest_generating {
                graph.property_numbers.skip_past(number).await?;
            }
            let first_property = graph.property_numbers.take(staged.properties.without_id).await?.start;
            Ok::<_, LoadError>(encode::Numbering { names: ids, reserved, first_property })
        })?;
        let start_writing = || {
            for &id in &numbering.names {
                self.runtime.block_on(graph.names.mark_used(&*graph.backend, id))?;
            }
            self.runtime.block_on(fence.record(numbering.reserved.clone()))?;
            writer::Writer::start(self, fence)
        };
        let mut cells = cells::Cells::new(self, (!may_refuse).then(start_writing).transpose()?);
        encode::encode(self, rules, staged, ends, &numbering, &mut cells)?.settle(&existing)?;
        cells.write_sorted(self, start_writing)
    }

    /// Whether it matters which labels an edge and its ends have.
    fn judges_labels(&self, rules: &Rules) -> bool {
        !rules.labels.is_empty() || self.graph.options.enforces_constraints()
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
