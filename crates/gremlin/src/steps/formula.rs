//! A step that computes a new value from the traverser's and from its arguments, and counts what that allocates.

use yanus_graph::Detail;

use super::prelude::*;
use crate::exec::replace_values;

/// Takes the traverser's value and the operands. What it may make larger than those, it adds to `Held` beforehand.
type Compute = dyn Fn(&Value, &[Value], &mut Held) -> Result<Value> + Send + Sync;

pub(crate) struct Formula {
    compute: Box<Compute>,
    operands: Vec<By>,
    traits: Traits,
    shows_elements: bool,
}

impl Formula {
    pub(crate) fn new(compute: impl Fn(&Value, &[Value], &mut Held) -> Result<Value> + Send + Sync + 'static) -> Self {
        Self { compute: Box::new(compute), operands: Vec::new(), traits: Traits::PER_TRAVERSER, shows_elements: false }
    }

    /// Its operands are the call's arguments, each a value or a traversal.
    pub(crate) fn with_operands(mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        self.operands = call.args.iter().map(|arg| By::operand(call, arg, compiler)).collect::<Result<_>>()?;
        Ok(self)
    }

    pub(crate) fn nesting(self) -> Self {
        Self { traits: self.traits | Traits::NESTS, ..self }
    }

    /// It turns elements into text, so it needs their ids.
    pub(crate) fn showing_elements(self) -> Self {
        Self { shows_elements: true, ..self }
    }
}

impl Step for Formula {
    transform!(|step| step.traits);

    fn children(&mut self) -> Vec<&mut Plan> {
        By::plans(&mut self.operands)
    }
}

#[async_trait]
impl Transform for Formula {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let mut columns = Vec::with_capacity(self.operands.len());
        for operand in &self.operands {
            columns.push(operand.evaluate(run, scope, batch).await?.into_iter());
        }
        let mut values: Vec<Value> = batch.iter().map(|row| row.value.clone()).collect();
        if self.shows_elements {
            run.txn.detach(&mut values, Detail::IdAndLabel).await?;
        }
        let (mut held, mut operands) = (run.budget.hold(), Vec::with_capacity(columns.len()));
        for value in &mut values {
            operands.clear();
            for column in &mut columns {
                operands.push(column.next().flatten().ok_or_else(GremlinError::no_value)?);
            }
            *value = (self.compute)(value, &operands, &mut held)?;
        }
        run.worked(held.bytes() / size_of::<Value>()).await?;
        replace_values(batch, values.into_iter().map(Some), run.paths);
        Ok(())
    }
}
