//! Steps that give one value for each traverser: `map`, `constant`, `id`, `label`, `project`, and plain functions.

use std::sync::Arc;

use super::prelude::*;
use crate::exec::replace_values;
use crate::plan::Ring;

/// A traverser for which the modulator has no value is dropped.
pub(crate) struct Map(pub(crate) By);

impl Step for Map {
    transform!(Traits::PER_TRAVERSER);

    fn children(&mut self) -> Vec<&mut Plan> {
        By::plans([&mut self.0])
    }
}

#[async_trait]
impl Transform for Map {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let values = self.0.evaluate(run, scope, batch).await?;
        replace_values(batch, values, run.paths);
        Ok(())
    }
}

type Compute = dyn Fn(&Value) -> Result<Option<Value>> + Send + Sync;

/// A function of the value alone. Where it gives `None`, the traverser is dropped.
pub(crate) struct Function(Box<Compute>);

impl Function {
    pub(crate) fn new(compute: impl Fn(&Value) -> Result<Option<Value>> + Send + Sync + 'static) -> Self {
        Self(Box::new(compute))
    }
}

impl Step for Function {
    transform!(Traits::PER_TRAVERSER);
}

#[async_trait]
impl Transform for Function {
    async fn apply(&self, run: &mut Run<'_>, _: &Scope, batch: &mut Batch) -> Result<()> {
        let values: Vec<_> = batch.iter().map(|row| self.0(&row.value)).collect::<Result<_>>()?;
        replace_values(batch, values, run.paths);
        Ok(())
    }
}

/// A key for which the modulator has no value is left out.
pub(crate) struct Project {
    keys: Vec<SmolStr>,
    ring: Ring,
}

impl Project {
    pub(crate) fn compile(call: Call<'_>) -> Result<Self> {
        let keys = call.strings()?;
        if keys.is_empty() || keys.iter().collect::<foldhash::HashSet<_>>().len() < keys.len() {
            return Err(call.takes("one or more keys, and keys must be unique"));
        }
        Ok(Self { keys, ring: Ring::default() })
    }
}

impl Step for Project {
    transform!(Traits::PER_TRAVERSER | Traits::NESTS);

    fn children(&mut self) -> Vec<&mut Plan> {
        self.ring.plans()
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        self.ring.push(call, compiler)
    }
}

#[async_trait]
impl Transform for Project {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let empty = |_| yanus_graph_codec::Map::with_capacity_and_hasher(self.keys.len(), Default::default());
        let mut maps: Vec<_> = batch.iter().map(empty).collect();
        for (position, key) in self.keys.iter().enumerate() {
            let values = self.ring.at(position).evaluate(run, scope, batch).await?;
            for (map, value) in maps.iter_mut().zip(values) {
                map.extend(value.map(|value| (key.clone().into(), value)));
            }
        }
        replace_values(batch, maps.into_iter().map(|map| Some(Value::Map(Arc::new(map)))), run.paths);
        Ok(())
    }
}
