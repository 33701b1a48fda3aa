//! Runs a child traversal once for a whole batch, each traverser tagged with its parent.

use yanus_graph_codec::Value;

use super::{Batch, Pipeline, Run, Scope, Traverser};
use crate::Result;
use crate::plan::{Plan, Traits};

/// One start for each of `rows`, tagged with its index. A child sees a single traverser, whatever its parent's bulk.
pub(crate) fn child_inputs<'a>(rows: impl IntoIterator<Item = &'a Traverser>) -> Batch {
    let start = |(index, row): (usize, &Traverser)| {
        let mut start = row.clone();
        (start.parent, start.bulk) = (index as u32, 1);
        start
    };
    rows.into_iter().enumerate().map(start).collect()
}

impl Run<'_> {
    /// The first result for each of `rows`.
    pub(crate) async fn first_results(
        &mut self,
        scope: &Scope,
        plan: &Plan,
        rows: &[Traverser],
    ) -> Result<Vec<Option<Value>>> {
        self.first_accepted(scope.child(rows.len()), plan, child_inputs(rows), |_| true).await
    }

    /// For each parent, the first result that `accept` takes. Work for a parent stops once it has one.
    pub(crate) async fn first_accepted(
        &mut self,
        scope: Scope,
        plan: &Plan,
        inputs: Batch,
        accept: impl Fn(&Traverser) -> bool + Send,
    ) -> Result<Vec<Option<Value>>> {
        let mut firsts = vec![None; scope.parents];
        // Small first batches save reading, but on a remote backend each is a round trip.
        let lazy = !plan.ends_reduced() && (!self.txn.is_remote() || plan.all_traits().contains(Traits::LOOPS));
        let mut pipeline = Pipeline::new(self, &plan.stages, scope, inputs, lazy);
        while let Some(batch) = pipeline.next(self).await? {
            for row in batch {
                let first = &mut firsts[row.parent as usize];
                if first.is_none() && accept(&row) {
                    pipeline.close(row.parent);
                    *first = Some(row.value);
                }
            }
        }
        Ok(firsts)
    }
}
