//! What steps that take one traverser at a time will read, so that it can be fetched for a batch beforehand.

use smol_str::SmolStr;
use yanus_graph_codec::Value;

use super::{Stage, Traits};
use crate::Result;
use crate::exec::Run;
use crate::steps::expand::Hop;

/// How far down a chain to look, which keeps planning linear in its length.
const HORIZON: usize = 32;

#[derive(Default)]
pub(crate) struct Lookahead {
    /// Whether the elements themselves are read, and then with these keys.
    pub(crate) keys: Option<Vec<SmolStr>>,
    pub(crate) all_keys: bool,
    /// Whether some of those keys are then changed.
    pub(crate) changes: bool,
    pub(crate) hops: Vec<Hop>,
}

impl Lookahead {
    pub(crate) fn add_keys(&mut self, keys: impl IntoIterator<Item = SmolStr>) {
        self.keys.get_or_insert_default().extend(keys);
    }

    /// Adds the reads of the stages that see the same values as the first.
    pub(super) fn gather(&mut self, stages: &mut [Stage]) {
        for stage in stages.iter_mut().take(HORIZON) {
            stage.step.reads(self);
            stage.step.children().into_iter().for_each(|child| self.gather(&mut child.stages));
            if !stage.traits.contains(Traits::KEEPS_VALUE) {
                break;
            }
        }
    }

    pub(crate) async fn fetch(&self, run: &mut Run<'_>, values: &[&Value]) -> Result<()> {
        let (mut vertices, mut edges) = (Vec::new(), Vec::new());
        for value in values {
            match value {
                Value::VertexRef(vertex) => vertices.push(*vertex),
                Value::EdgeRef(edge) => edges.push(edge.number()),
                _ => {}
            }
        }
        if self.all_keys {
            run.txn.expect_reads(&vertices, None, &edges).await?;
        } else if let Some(names) = &self.keys {
            let mut keys = Vec::new();
            for name in names {
                keys.extend(run.key_id(name).await?);
            }
            if self.changes {
                run.txn.expect_changes(&vertices, &keys, &edges).await?;
            } else {
                run.txn.expect_reads(&vertices, Some(&keys), &edges).await?;
            }
        }
        for hop in &self.hops {
            let selections = hop.selections(run.txn).await?;
            run.txn.expect_adjacency(&vertices, &selections).await?;
        }
        Ok(())
    }
}
