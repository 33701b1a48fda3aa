//! The batch executor: what every step shares while a query runs.

mod budget;
mod child;
mod elements;
mod pipeline;
mod random;
mod side_effects;
mod traverser;

use std::sync::Arc;
use std::time::{Duration, Instant};

use foldhash::HashMap;
use parking_lot::Mutex;
use smol_str::SmolStr;
use yanus_graph::Transaction;
use yanus_graph_codec::Value;

pub(crate) use budget::{Budget, DEEPEST_VALUE, Held, unbulk};
pub(crate) use child::child_inputs;
pub(crate) use elements::{OwnedProperty, PropertyForm};
pub(crate) use pipeline::{Event, Flow, Operator, Pipeline, Runner, Transform};
pub(crate) use random::{Dice, JavaRandom, java_bucket};
pub(crate) use side_effects::{SideEffect, SideEffects};
pub(crate) use traverser::{Batch, Merger, NO_VALUE, Paths, Traverser, keep_where, replace_values};

use crate::plan::Query;
use crate::report::{Profile, Report};
use crate::steps::dedup::Seen;
use crate::{GremlinError, Options, Result};

/// How many traversers pass between two looks at the clock. A call to a step counts as a few.
const WORK_PER_CHECK: usize = 8192;
const WORK_PER_CALL: usize = 32;

/// One running query.
pub(crate) struct Run<'a> {
    pub(crate) txn: &'a mut Transaction,
    pub(crate) paths: Paths,
    pub(crate) batch_size: usize,
    pub(crate) budget: Budget,
    pub(crate) side_effects: SideEffects,
    /// By the address of the step that each belongs to.
    generators: HashMap<usize, JavaRandom>,
    pub(crate) stopwatches: HashMap<usize, Instant>,
    /// Whether equal traversers may merge wherever that saves work.
    pub(crate) merges_freely: bool,
    pub(crate) profile: Option<Box<Profile>>,
    checks_nesting: bool,
    timeout: Option<Duration>,
    started: Instant,
    unchecked_work: usize,
}

impl<'a> Run<'a> {
    pub(crate) fn new(txn: &'a mut Transaction, query: &Query, options: &Options) -> Self {
        let budget = Budget::new(options.memory_budget);
        Self {
            txn,
            paths: query.paths,
            batch_size: options.batch_size.max(1),
            side_effects: SideEffects::new(&query.side_effects, budget.hold()),
            budget,
            generators: HashMap::default(),
            stopwatches: HashMap::default(),
            merges_freely: query.merges_freely,
            profile: matches!(query.report, Some((Report::Profile, _))).then(Box::default),
            checks_nesting: query.may_nest_deeply,
            timeout: options.timeout,
            started: Instant::now(),
            unchecked_work: 0,
        }
    }

    /// Counts work done. Now and then it checks the limits and lets other tasks run, which is also when a query
    /// whose client has gone is dropped.
    pub(crate) async fn worked(&mut self, traversers: usize) -> Result<()> {
        self.unchecked_work += traversers + WORK_PER_CALL;
        if self.unchecked_work >= WORK_PER_CHECK || self.txn.is_remote() {
            self.unchecked_work = 0;
            if let Some(timeout) = self.timeout.filter(|&timeout| self.started.elapsed() > timeout) {
                return Err(GremlinError::Timeout(timeout));
            }
            self.budget.allows(self.txn.pending_bytes())?;
            tokio::task::coop::consume_budget().await;
        }
        Ok(())
    }

    /// Tells a profile that the running step did not find its elements as planned.
    pub(crate) fn note_access(&mut self, access: &'static str) {
        self.profile.iter_mut().for_each(|profile| profile.access = Some(access));
    }

    /// Stops the query's clock until [`Self::resume`].
    pub(crate) fn pause(&self) -> Instant {
        Instant::now()
    }

    pub(crate) fn resume(&mut self, paused: Instant) {
        self.started += paused.elapsed();
    }

    /// Looks a name up as `select()` does: in the current map, then among side effects, then among path labels.
    pub(crate) async fn scoped(
        &mut self,
        rows: &[Traverser],
        key: &Value,
        pop: yanus_graph_codec::Pop,
    ) -> Result<Vec<Option<Value>>> {
        let side_effect = match key.as_str() {
            Some(name) => self.side_effect(name).await?,
            None => None,
        };
        let find = |row: &Traverser| match &row.value {
            Value::Map(map) | Value::Tree(map) if map.contains_key(key) => map.get(key).cloned(),
            _ => side_effect.clone().or_else(|| row.labelled(key.as_str()?, pop)),
        };
        Ok(rows.iter().map(find).collect())
    }

    /// As [`Self::scoped`], but a name that is not there is an error.
    pub(crate) async fn required(&mut self, rows: &[Traverser], key: &Value) -> Result<Vec<Value>> {
        let missing = || GremlinError::Evaluation(format!("Neither the map, sideEffects, nor path has a {key}-key"));
        let found = self.scoped(rows, key, yanus_graph_codec::Pop::Last).await?;
        found.into_iter().map(|value| value.ok_or_else(missing)).collect()
    }
}

/// Where a pipeline runs. Steps that keep state keep it apart for each parent.
#[derive(Clone)]
pub(crate) struct Scope {
    /// Each traverser's `parent` is below this.
    pub(crate) parents: usize,
    /// The innermost loop. All traversers of a pipeline are in the same round, so they need not carry it.
    pub(crate) round: Option<Arc<Round>>,
    /// Within a loop, what each `dedup()` saw in earlier rounds, by the step's address.
    pub(crate) seen: Option<Arc<Mutex<HashMap<usize, Seen>>>>,
}

impl Scope {
    pub(crate) fn root() -> Self {
        Self { parents: 1, round: None, seen: None }
    }

    /// For a child traversal that starts afresh for each of `parents` traversers.
    pub(crate) fn child(&self, parents: usize) -> Self {
        Self { parents, round: self.round.clone(), seen: None }
    }
}

pub(crate) struct Round {
    pub(crate) name: Option<SmolStr>,
    /// What `loops()` gives.
    pub(crate) number: i32,
    pub(crate) outer: Option<Arc<Round>>,
}
