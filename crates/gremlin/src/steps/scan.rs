//! `V()` and `E()`: gives each traverser the elements of a [`Source`].

use yanus_graph::Transaction;
use yanus_graph_codec::Id;
use yanus_graph_codec::layout::ElementKind;

use super::has::Test;
use super::prelude::*;
use super::source::{Chunk, Cursor, Source};
use crate::Rewrites;

pub(crate) struct Scan {
    pub(crate) source: Source,
    pub(crate) gives: Gives,
}

/// Where only a count follows, one traverser with a bulk stands for many.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Gives {
    Elements,
    /// Found by going through the elements.
    Count,
    /// Found from the counts of labels.
    StoredCount,
    /// Each label, likewise.
    Labels,
}

impl Scan {
    pub(crate) fn compile(kind: ElementKind, call: Call<'_>) -> Result<Self> {
        // What cannot be an id finds nothing.
        let ids = call.flattened()?.iter().filter_map(id_of).collect();
        Ok(Self { source: Source::new(kind, (!call.args.is_empty()).then_some(ids)), gives: Gives::Elements })
    }

    pub(crate) fn add_filter(&mut self, test: Test, rewrites: Rewrites) {
        self.source.add_filter(test, rewrites);
    }

    pub(crate) async fn describe(&self, txn: &mut Transaction) -> Result<String> {
        match self.gives {
            Gives::StoredCount | Gives::Labels => Ok("label counts".into()),
            Gives::Elements | Gives::Count => self.source.describe(txn).await,
        }
    }

    async fn tallies(&self, run: &mut Run<'_>) -> Result<Vec<(Value, u64)>> {
        if self.gives == Gives::Count {
            let (mut cursor, mut count) = (self.source.open(run, false).await?, 0);
            while let Some(chunk) = self.source.next(run, &mut cursor, run.batch_size).await? {
                count += chunk.len() as u64;
            }
            return Ok(vec![(Value::Null, count)]);
        }
        match self.source.cached_count(run.txn).await?.filter(|_| self.gives == Gives::StoredCount) {
            Some(count) => Ok(vec![(Value::Null, count)]),
            None => self.source.counts(run.txn).await,
        }
    }
}

pub(crate) fn id_of(value: &Value) -> Option<Id> {
    match value {
        Value::Vertex(vertex) => Id::from_value(&vertex.id),
        Value::Edge(edge) => Id::from_value(&edge.id),
        id => Id::from_value(id),
    }
}

impl Step for Scan {
    fn traits(&self) -> Traits {
        Traits::PER_TRAVERSER
    }

    fn start<'p>(&'p self, run: &Run<'_>, _: &Scope) -> Runner<'p> {
        if self.gives != Gives::Elements {
            return Runner::Transform(self);
        }
        let (rows, chunks) = (Batch::new().into_iter(), Vec::new());
        Runner::operator(Scanning {
            source: &self.source,
            rows,
            cursor: None,
            chunks,
            given: 0,
            chunk_size: 0,
            held: run.budget.hold(),
        })
    }
}

#[async_trait]
impl Transform for Scan {
    async fn apply(&self, run: &mut Run<'_>, _: &Scope, batch: &mut Batch) -> Result<()> {
        let mut out = Batch::new();
        for (value, count) in self.tallies(run).await?.into_iter().filter(|&(_, count)| count > 0) {
            for row in batch.iter() {
                let mut counted = row.split(value.clone(), run.paths);
                counted.multiply_bulk(count)?;
                out.push(counted);
            }
        }
        *batch = out;
        Ok(())
    }
}

/// One scan serves a whole batch: what it finds is kept while another traverser waits for it.
struct Scanning<'p> {
    source: &'p Source,
    /// The first of these is being served.
    rows: std::vec::IntoIter<Traverser>,
    cursor: Option<Cursor>,
    chunks: Vec<Chunk>,
    /// How many of the chunks the first traverser has had.
    given: usize,
    chunk_size: usize,
    held: Held,
}

impl Scanning<'_> {
    /// Reads on, unless the current traverser has a chunk waiting or the scan is over.
    async fn refill(&mut self, run: &mut Run<'_>) -> Result<()> {
        let Some(cursor) = self.cursor.as_mut().filter(|_| self.given == self.chunks.len()) else { return Ok(()) };
        if self.rows.len() == 1 {
            self.chunks.clear();
            self.given = 0;
        }
        match self.source.next(run, cursor, self.chunk_size).await? {
            Some(chunk) => {
                self.held.add(if self.rows.len() > 1 { chunk.len() * size_of::<Value>() } else { 0 })?;
                self.chunks.push(chunk);
            }
            None => self.cursor = None,
        }
        self.chunk_size = (self.chunk_size * 4).min(run.batch_size);
        Ok(())
    }
}

#[async_trait]
impl Operator for Scanning<'_> {
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        let limited = flow.want < run.batch_size;
        if let Event::Input(batch) = event {
            self.held.release();
            self.chunks.clear();
            (self.given, self.chunk_size) = (0, flow.want.min(run.batch_size));
            self.cursor = Some(self.source.open(run, limited).await?);
            self.rows = std::mem::take(batch).into_iter();
        }
        let mut out = Batch::new();
        while out.len() < flow.want
            && let Some(parent) = self.rows.as_slice().first().map(|row| row.parent)
        {
            if flow.is_wanted(parent) {
                self.refill(run).await?;
                if let Some(chunk) = self.chunks.get(self.given) {
                    run.budget.allows(size_of::<Traverser>() * (out.len() + chunk.len()))?;
                    let (row, paths) = (&self.rows.as_slice()[0], run.paths);
                    match chunk {
                        Chunk::Vertices(all) => {
                            out.extend(all.iter().map(|&vertex| row.split(Value::VertexRef(vertex), paths)))
                        }
                        Chunk::Values(all) => out.extend(all.iter().map(|value| row.split(value.clone(), paths))),
                    }
                    self.given += 1;
                    // A selective filter under a limit should not have to fill a batch first.
                    if limited && !out.is_empty() && self.rows.len() == 1 && self.source.lists_all() {
                        break;
                    }
                    continue;
                }
            }
            self.rows.next();
            self.given = 0;
        }
        Ok(out)
    }

    fn has_more(&self) -> bool {
        self.rows.len() > 0
    }
}
