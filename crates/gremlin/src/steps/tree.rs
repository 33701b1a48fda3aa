//! `tree` and `subgraph`.

use std::sync::Arc;

use super::barrier::{Whole, wait_for_all};
use super::path::View;
use super::prelude::*;
use super::reduce::one_for_each_parent;
use crate::exec::DEEPEST_VALUE;

/// A branch's object, its place in a map, and the empty map below it.
const BRANCH_BYTES: usize = 160;

/// With a name it adds to a side effect and passes its input on; without, it reduces.
pub(crate) struct Tree {
    name: Option<SmolStr>,
    view: View,
}

fn empty_tree() -> Value {
    Value::Tree(Arc::default())
}

impl Tree {
    pub(crate) fn compile(call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        let name = call.optional_string()?;
        name.iter().for_each(|name| compiler.declare(name, empty_tree()));
        Ok(Self { name, view: View::skipping(compiler) })
    }
}

impl Step for Tree {
    fn traits(&self) -> Traits {
        super::group::traits_of(&self.name)
    }

    fn start<'p>(&'p self, run: &Run<'_>, _: &Scope) -> Runner<'p> {
        wait_for_all(self, run)
    }

    fn children(&mut self) -> Vec<&mut Plan> {
        self.view.ring.plans()
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        self.view.ring.push(call, compiler)
    }
}

#[async_trait]
impl Whole for Tree {
    async fn finish(&self, run: &mut Run<'_>, scope: &Scope, rows: Batch) -> Result<Batch> {
        let (mut trees, mut held) = (vec![empty_tree(); scope.parents], run.budget.hold());
        for rows in rows.chunks(run.batch_size) {
            let paths = self.view.paths(run, scope, rows).await?;
            for (row, path) in rows.iter().zip(paths.into_iter().flatten()) {
                let (tree, held) = match &self.name {
                    Some(name) => run.side_effects.declared_and_held(name),
                    None => (&mut trees[row.parent as usize], &mut held),
                };
                grow(tree, path.objects, held)?;
            }
        }
        Ok(if self.name.is_some() { rows } else { one_for_each_parent(trees.into_iter().map(Some), run) })
    }
}

fn grow(mut tree: &mut Value, objects: Vec<Value>, held: &mut Held) -> Result<()> {
    if objects.len() > DEEPEST_VALUE {
        return Err(GremlinError::Evaluation(format!("a tree is nested more than {DEEPEST_VALUE} deep")));
    }
    for object in objects {
        let Value::Tree(branches) = tree else {
            return Err(GremlinError::wrong_type("tree", "a side effect that is a tree", tree));
        };
        if !branches.contains_key(&object) {
            held.add(BRANCH_BYTES + object.heap_bytes())?;
        }
        tree = Arc::make_mut(branches).entry(object).or_insert_with(empty_tree);
    }
    Ok(())
}

/// Adds edges and their ends to a side effect.
pub(crate) struct Subgraph(SmolStr);

impl Subgraph {
    pub(crate) fn compile(call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        let name = call.optional_string()?.ok_or_else(|| call.takes("a name"))?;
        compiler.declare(&name, Value::Graph(Arc::default()));
        Ok(Self(name))
    }
}

impl Step for Subgraph {
    fn traits(&self) -> Traits {
        Traits::KEEPS_VALUE | Traits::BARRIER | Traits::UPDATES
    }

    fn start<'p>(&'p self, run: &Run<'_>, _: &Scope) -> Runner<'p> {
        wait_for_all(self, run)
    }
}

#[async_trait]
impl Whole for Subgraph {
    async fn finish(&self, run: &mut Run<'_>, _: &Scope, rows: Batch) -> Result<Batch> {
        let (graph, held) = match run.side_effects.declared_and_held(&self.0) {
            (Value::Graph(graph), held) => (Arc::make_mut(graph), held),
            (other, _) => return Err(GremlinError::wrong_type("subgraph", "a side effect that is a graph", other)),
        };
        for row in &rows {
            let Value::EdgeRef(edge) = row.value else {
                return Err(GremlinError::wrong_type("subgraph", "an edge of this graph", &row.value));
            };
            if graph.edges.insert(row.value.clone()) {
                graph.vertices.extend([edge.out_vertex(), edge.in_vertex()].map(Value::VertexRef));
                held.add(4 * size_of::<Value>())?;
            }
        }
        Ok(rows)
    }
}
