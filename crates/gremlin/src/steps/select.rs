//! Naming objects and coming back to them: `as`, `select` and `where(predicate)`.

use std::sync::Arc;

use yanus_graph_codec::{Pop, Token};
use yanus_gremlin_lang::Arg;

use super::filter::{Condition, Filter};
use super::map::Map;
use super::prelude::*;
use crate::exec::{keep_where, replace_values};
use crate::plan::Ring;
use crate::predicate::Predicate;

/// `as()`.
pub(crate) struct Label {
    pub(crate) names: Arc<[SmolStr]>,
}

impl Step for Label {
    transform!(Traits::FILTER);
}

#[async_trait]
impl Transform for Label {
    async fn apply(&self, run: &mut Run<'_>, _: &Scope, batch: &mut Batch) -> Result<()> {
        batch.iter_mut().for_each(|row| row.add_labels(&self.names, run.paths));
        Ok(())
    }
}

pub(crate) fn add_select(plan: &mut Plan, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
    let (pop, rest) = call.leading(|token| if let Token::Pop(pop) = token { Some(pop) } else { None });
    let keys = match rest.args {
        [] => return Err(call.takes("one or more keys")),
        [Arg::Value(Value::Token(Token::Column(column)))] => {
            plan.push(Map(By::Column(*column)));
            return Ok(());
        }
        [Arg::Traversal(child)] => {
            compiler.need_all_labels();
            Keys::Computed(compiler.child(child)?)
        }
        _ => {
            let keys = rest.values()?;
            keys.iter().for_each(|key| compiler.need_label(key));
            Keys::Fixed(keys)
        }
    };
    plan.push(Select::new(keys, pop.unwrap_or(Pop::Last)));
    Ok(())
}

/// The traversal `select(label)`.
pub(crate) fn select_label(label: Value, compiler: &mut Compiler) -> Plan {
    compiler.need_label(&label);
    Plan::of(Select::new(Keys::Fixed(vec![label]), Pop::Last))
}

enum Keys {
    Fixed(Vec<Value>),
    Computed(Plan),
}

/// One key gives its value, and several give a map. A traverser that lacks any is dropped.
struct Select {
    keys: Keys,
    pop: Pop,
    ring: Ring,
}

impl Select {
    fn new(keys: Keys, pop: Pop) -> Self {
        Self { keys, pop, ring: Ring::default() }
    }

    /// With a single key, the last `by()` counts.
    async fn modulated(
        &self,
        run: &mut Run<'_>,
        scope: &Scope,
        found: Vec<Option<Value>>,
    ) -> Result<Vec<Option<Value>>> {
        self.ring.at(self.ring.len().saturating_sub(1)).evaluate_present(run, scope, found).await
    }

    async fn maps(
        &self,
        run: &mut Run<'_>,
        scope: &Scope,
        rows: &[Traverser],
        keys: &[Value],
    ) -> Result<Vec<Option<Value>>> {
        let empty = |_| Some(yanus_graph_codec::Map::with_capacity_and_hasher(keys.len(), Default::default()));
        let mut maps: Vec<_> = rows.iter().map(empty).collect();
        for (position, key) in keys.iter().enumerate() {
            let found = run.scoped(rows, key, self.pop).await?;
            let needed = found.into_iter().zip(&maps).map(|(found, map)| found.filter(|_| map.is_some())).collect();
            let values = self.ring.at(position).evaluate_present(run, scope, needed).await?;
            for (map, value) in maps.iter_mut().zip(values) {
                match (map.as_mut(), value) {
                    (Some(map), Some(value)) => drop(map.insert(key.clone(), value)),
                    _ => *map = None,
                }
            }
        }
        Ok(maps.into_iter().map(|map| map.map(Value::from)).collect())
    }
}

impl Step for Select {
    transform!(Traits::PER_TRAVERSER | Traits::NESTS);

    fn children(&mut self) -> Vec<&mut Plan> {
        let mut plans = self.ring.plans();
        if let Keys::Computed(plan) = &mut self.keys {
            plans.push(plan);
        }
        plans
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        self.ring.push(call, compiler)
    }
}

#[async_trait]
impl Transform for Select {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let values = match &self.keys {
            Keys::Fixed(keys) if keys.len() > 1 => self.maps(run, scope, batch, keys).await?,
            Keys::Fixed(keys) => {
                let found = run.scoped(batch, &keys[0], self.pop).await?;
                self.modulated(run, scope, found).await?
            }
            Keys::Computed(plan) => {
                let mut found = run.first_results(scope, plan, batch).await?;
                for (row, place) in batch.iter().zip(&mut found) {
                    if let Some(key) = place.take() {
                        *place = run.scoped(std::slice::from_ref(row), &key, self.pop).await?.pop().flatten();
                    }
                }
                self.modulated(run, scope, found).await?
            }
        };
        replace_values(batch, values, run.paths);
        Ok(())
    }
}

pub(crate) fn add_where(plan: &mut Plan, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
    let (start, predicate) = match call.args {
        [Arg::Traversal(_)] => {
            plan.push(Filter(Condition::from_call(call, true, compiler)?));
            return Ok(());
        }
        [Arg::Predicate(predicate)] => (None, Predicate::compile(predicate)?),
        [Arg::Value(start), Arg::Predicate(predicate)] => (Some(start.clone()), Predicate::compile(predicate)?),
        _ => return Err(call.takes("a traversal, a predicate, or a label and a predicate")),
    };
    let keys: Option<Vec<Value>> = predicate.operands().iter().map(|operands| operands.first().cloned()).collect();
    let keys = keys.ok_or_else(|| call.takes("a predicate on labels"))?;
    keys.iter().chain(&start).for_each(|key| compiler.need_label(key));
    plan.push(Where { start, keys, predicate, ring: Ring::default() });
    Ok(())
}

/// A predicate whose operands are labels.
struct Where {
    start: Option<Value>,
    keys: Vec<Value>,
    predicate: Predicate,
    ring: Ring,
}

impl Step for Where {
    transform!(Traits::FILTER);

    fn children(&mut self) -> Vec<&mut Plan> {
        self.ring.plans()
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        self.ring.push(call, compiler)
    }
}

#[async_trait]
impl Transform for Where {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let subjects = match &self.start {
            None => self.ring.at(0).evaluate(run, scope, batch).await?,
            Some(start) => {
                let values = run.required(batch, start).await?;
                self.ring.at(0).evaluate_values(run, scope, values).await?
            }
        };
        let mut columns = Vec::with_capacity(self.keys.len());
        for (position, key) in self.keys.iter().enumerate() {
            let values = run.required(batch, key).await?;
            columns.push(self.ring.at(position + 1).evaluate_values(run, scope, values).await?);
        }

        // Binding to a collection hashes it, so neighbours that share their operands share the bound predicate.
        let mut bound: Option<(usize, Predicate)> = None;
        let mut passed = vec![false; batch.len()];
        for (index, subject) in subjects.iter().enumerate() {
            let Some(subject) = subject.as_ref().filter(|_| columns.iter().all(|column| column[index].is_some()))
            else {
                continue;
            };
            let shared = bound
                .take()
                .filter(|&(last, _)| columns.iter().all(|column| same_collection(&column[last], &column[index])));
            let current = match shared {
                Some(shared) => shared,
                None => {
                    (index, self.predicate.rebound(&mut columns.iter().filter_map(|column| column[index].as_ref()))?)
                }
            };
            passed[index] = bound.insert(current).1.test(subject);
        }
        keep_where(batch, passed);
        Ok(())
    }
}

fn same_collection(a: &Option<Value>, b: &Option<Value>) -> bool {
    match (a, b) {
        (Some(Value::List(a)), Some(Value::List(b))) => Arc::ptr_eq(a, b),
        (Some(Value::Set(a)), Some(Value::Set(b))) => Arc::ptr_eq(a, b),
        (Some(Value::BulkSet(a)), Some(Value::BulkSet(b))) => Arc::ptr_eq(a, b),
        _ => false,
    }
}
