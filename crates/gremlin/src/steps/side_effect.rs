//! `sideEffect`, `aggregate` and `cap`.

use std::sync::Arc;

use yanus_graph_codec::BulkSet;
use yanus_graph_codec::Operator::{AddAll, Assign};

use super::barrier::Waiting;
use super::operator::combine;
use super::prelude::*;
use super::reduce::one_for_each_parent;
use crate::exec::{Pipeline, child_inputs};

/// Runs a traversal to its end for each traverser, and passes the traverser on.
pub(crate) struct SideEffectStep(pub(crate) Plan);

impl Step for SideEffectStep {
    transform!(Traits::FILTER);

    fn children(&mut self) -> Vec<&mut Plan> {
        vec![&mut self.0]
    }
}

#[async_trait]
impl Transform for SideEffectStep {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let mut pipeline = Pipeline::new(run, &self.0.stages, scope.child(batch.len()), child_inputs(&*batch), false);
        while pipeline.next(run).await?.is_some() {}
        Ok(())
    }
}

pub(crate) struct Aggregate {
    name: SmolStr,
    by: Option<By>,
    /// Gremlin 3.7's `store(name)` and `aggregate(local, name)`, which add each traverser as it passes.
    is_lazy: bool,
}

impl Aggregate {
    pub(crate) fn compile(call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        let (local, call) = call.local();
        let name = call.optional_string()?.ok_or_else(|| call.takes("a name"))?;
        compiler.declare(&name, Value::BulkSet(Arc::default()));
        Ok(Self { name, by: None, is_lazy: local || call.name == "store" })
    }
}

impl Step for Aggregate {
    fn traits(&self) -> Traits {
        Traits::KEEPS_VALUE
            | Traits::UPDATES
            | Traits::NESTS
            | if self.is_lazy { Traits::STEPWISE } else { Traits::BARRIER }
    }

    fn start<'p>(&'p self, run: &Run<'_>, _: &Scope) -> Runner<'p> {
        Runner::operator(Aggregating { step: self, values: BulkSet::default(), passing: Waiting::new(run) })
    }

    fn children(&mut self) -> Vec<&mut Plan> {
        By::plans(&mut self.by)
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        By::set_once(&mut self.by, "Aggregate", call, compiler)
    }
}

struct Aggregating<'p> {
    step: &'p Aggregate,
    values: BulkSet,
    passing: Waiting,
}

#[async_trait]
impl Operator for Aggregating<'_> {
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        if let Event::Input(batch) = event {
            let values = By::or_identity(&self.step.by).evaluate(run, flow.scope, batch).await?;
            for (row, value) in batch.iter().zip(values) {
                if let Some(value) = value {
                    let copies = run.side_effects.held.add_copies(&value, row.bulk)?;
                    self.values.add(value, copies);
                }
            }
            self.passing.add(batch)?;
            if !self.step.is_lazy {
                return Ok(Batch::new());
            }
        }
        let (passing, values) = (self.passing.take(), std::mem::take(&mut self.values));
        let side_effect = run.side_effects.declared(&self.step.name);
        match side_effect.reducer {
            _ if passing.is_empty() => {}
            whole @ (AddAll | Assign) => combine(whole, &mut side_effect.value, &Value::BulkSet(Arc::new(values)))?,
            each => values.iter().try_for_each(|value| combine(each, &mut side_effect.value, value))?,
        }
        Ok(passing)
    }
}

/// Waits for all its input, then gives one side effect, or a map of several.
pub(crate) struct Cap(Vec<SmolStr>);

impl Cap {
    pub(crate) fn compile(call: Call<'_>) -> Result<Self> {
        Some(call.strings()?).filter(|names| !names.is_empty()).map(Self).ok_or_else(|| call.takes("one or more names"))
    }
}

impl Step for Cap {
    fn traits(&self) -> Traits {
        Traits::REDUCER | Traits::NESTS
    }

    fn start<'p>(&'p self, _: &Run<'_>, _: &Scope) -> Runner<'p> {
        Runner::operator(self)
    }
}

#[async_trait]
impl Operator for &Cap {
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        if matches!(event, Event::Input(_)) {
            return Ok(Batch::new());
        }
        let mut found = Vec::new();
        for name in &self.0 {
            found.extend(run.side_effect(name).await?.map(|value| (name.clone(), value)));
        }
        let value = match self.0.as_slice() {
            [name] => {
                found.pop().ok_or_else(|| GremlinError::Evaluation(format!("there is no side effect named {name}")))?.1
            }
            _ => Value::map(found),
        };
        Ok(one_for_each_parent(vec![Some(value); flow.scope.parents], run))
    }
}
