//! Steps that hold traversers back without changing them.

use super::prelude::*;
use crate::exec::Merger;

/// How many distinct traversers are held before they are passed on.
const MERGE_WINDOW: usize = 1 << 18;

/// Traversers that wait, counted against the query's memory.
pub(crate) struct Waiting {
    rows: Batch,
    held: Held,
}

impl Waiting {
    pub(crate) fn new(run: &Run<'_>) -> Self {
        Self { rows: Batch::new(), held: run.budget.hold() }
    }

    pub(crate) fn add(&mut self, batch: &mut Batch) -> Result<()> {
        self.held.add_rows(batch)?;
        self.rows.append(batch);
        Ok(())
    }

    /// They stay counted, since they go on to wait for the next step.
    pub(crate) fn take(&mut self) -> Batch {
        std::mem::take(&mut self.rows)
    }
}

/// `barrier()`: everything before it is done before anything after it starts.
pub(crate) struct Gather;

impl Step for Gather {
    fn traits(&self) -> Traits {
        Traits::FILTER | Traits::BARRIER
    }

    fn start<'p>(&'p self, run: &Run<'_>, _: &Scope) -> Runner<'p> {
        Runner::operator(Waiting::new(run))
    }
}

#[async_trait]
impl Operator for Waiting {
    async fn handle(&mut self, _: &mut Run<'_>, _: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        match event {
            Event::Input(batch) => self.add(batch).map(|()| Batch::new()),
            Event::More | Event::End => Ok(self.take()),
        }
    }
}

/// A barrier that does its work once it has all its input.
#[async_trait]
pub(crate) trait Whole: Sync {
    async fn finish(&self, run: &mut Run<'_>, scope: &Scope, rows: Batch) -> Result<Batch>;
}

pub(crate) fn wait_for_all<'p>(step: &'p dyn Whole, run: &Run<'_>) -> Runner<'p> {
    Runner::operator((step, Waiting::new(run)))
}

#[async_trait]
impl Operator for (&dyn Whole, Waiting) {
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        match event {
            Event::Input(batch) => self.1.add(batch).map(|()| Batch::new()),
            Event::More | Event::End => self.0.finish(run, flow.scope, self.1.take()).await,
        }
    }
}

/// Merges equal traversers, so that the next hop is made once for all of them.
pub(crate) struct MergeEqual;

impl Step for MergeEqual {
    fn traits(&self) -> Traits {
        Traits::FILTER
    }

    fn start<'p>(&'p self, _: &Run<'_>, _: &Scope) -> Runner<'p> {
        Runner::operator(Merger::default())
    }
}

#[async_trait]
impl Operator for Merger {
    async fn handle(&mut self, _: &mut Run<'_>, _: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        if let Event::Input(batch) = event {
            std::mem::take(batch).into_iter().try_for_each(|row| self.add(row))?;
            if self.rows().len() < MERGE_WINDOW {
                return Ok(Batch::new());
            }
        }
        Ok(self.take())
    }
}
