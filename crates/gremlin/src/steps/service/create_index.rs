//! `yanus.createIndex`.

use yanus_graph::schema::{Index, IndexOn};
use yanus_graph_codec::Direction;

use super::parameters::{Parameters, text};
use crate::exec::replace_values;
use crate::steps::prelude::*;

pub(super) fn add(plan: &mut Plan, parameters: &mut Parameters, _: &mut Compiler) -> Result<()> {
    let name = parameters.required("name", "a string", text)?;
    let on_edges = parameters.choice("on", &[("vertex", false), ("edge", true)])?.unwrap_or(false);
    let label = parameters.optional("label", "a string", text)?;
    let direction =
        parameters.choice("direction", &[("out", Direction::Out), ("in", Direction::In), ("both", Direction::Both)])?;
    let on = match (on_edges, label, direction) {
        (false, label, None) => IndexOn::Vertices { label },
        (true, label, None) => IndexOn::Edges { label },
        (true, Some(label), Some(direction)) => IndexOn::EdgesOfVertex { label, direction },
        _ => return Err(parameters.invalid("direction", "given with on: 'edge' and a label")),
    };
    let index = Index::new(name, on, parameters.strings("keys")?);
    let unique = parameters.optional("unique", "true or false", |value| value.as_bool())?.unwrap_or(false);
    plan.push(CreateIndex(Index { unique, ..index }));
    Ok(())
}

/// The index is committed apart from the query's own transaction.
struct CreateIndex(Index);

impl Step for CreateIndex {
    transform!(Traits::WRITES);
}

#[async_trait]
impl Transform for CreateIndex {
    async fn apply(&self, run: &mut Run<'_>, _: &Scope, batch: &mut Batch) -> Result<()> {
        // A build takes as long as the graph is large, and goes on even if its caller gives up.
        let pause = run.pause();
        run.txn.graph().change_schema(&[self.0.clone().into()]).await?;
        run.resume(pause);
        replace_values(batch, std::iter::repeat(Some(self.0.name.as_str().into())), run.paths);
        Ok(())
    }
}
