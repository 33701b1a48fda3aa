//! `yanus.createIndex`.

use yanus_graph::schema::{Distance, Index, IndexOn, Mapping, VectorMapping};
use yanus_graph_codec::Direction;

use super::parameters::{Parameters, count, text};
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
    let keys = parameters.strings("keys")?;
    let mut fields: Vec<_> = parameters.strings("text")?.into_iter().map(|key| (key, Mapping::Text)).collect();
    fields.extend(parameters.nested("vector", "the vector of yanus.createIndex")?.map(vector_field).transpose()?);
    let index = if fields.is_empty() {
        Index::new(name, on, keys)
    } else {
        let fields = keys.into_iter().map(|key| (key, Mapping::Scalar)).chain(fields);
        fields.fold(Index::mixed(name, on), |index, (key, mapping)| index.field(key, mapping))
    };
    let unique = parameters.optional("unique", "true or false", |value| value.as_bool())?.unwrap_or(false);
    plan.push(CreateIndex(Index { unique, ..index }));
    Ok(())
}

fn vector_field(mut parameters: Parameters) -> Result<(String, Mapping)> {
    let key = parameters.required("key", "a string", text)?;
    let dimension = parameters.required("dimension", "a positive number", count)?;
    let distance = parameters.choice("distance", &Distance::ALL.map(|distance| (distance.name(), distance)))?;
    let engine = parameters.optional("engine", "a string", text)?.unwrap_or_else(|| VectorMapping::BUILT_IN.into());
    parameters.finish()?;
    Ok((key, Mapping::Vector(VectorMapping { dimension, distance: distance.unwrap_or_default(), engine })))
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
