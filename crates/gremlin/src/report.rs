//! `explain()` and `profile()`: the plan as it runs, with the index that each step uses and what each step cost.

use std::fmt::Write;
use std::time::Duration;

use foldhash::HashMap;
use futures::future::BoxFuture;
use smol_str::SmolStr;
use yanus_graph::{Traffic, Transaction};
use yanus_graph_codec::Value;

use crate::Result;
use crate::plan::{Plan, Stage};
use crate::steps::expand::Expand;
use crate::steps::scan::Scan;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Report {
    /// Does not run the traversal.
    Explain,
    Profile,
}

impl Report {
    pub(crate) fn of(call: &yanus_gremlin_lang::Instruction) -> Option<Self> {
        let named =
            [("explain", Self::Explain), ("profile", Self::Profile)].into_iter().find(|(name, _)| call.name == *name);
        named.filter(|_| call.args.is_empty()).map(|(_, report)| report)
    }
}

/// A stage of a plan, and those of its children.
pub(crate) struct Outline {
    address: usize,
    name: SmolStr,
    /// How it finds its elements.
    access: Option<String>,
    children: Vec<Vec<Outline>>,
}

pub(crate) fn outline<'a>(txn: &'a mut Transaction, plan: &'a mut Plan) -> BoxFuture<'a, Result<Vec<Outline>>> {
    Box::pin(async move {
        let mut outlines = Vec::new();
        for stage in &mut plan.stages {
            let access = match (stage.get::<Scan>(), stage.get::<Expand>()) {
                (Some(scan), _) => Some(scan.describe(txn).await?),
                (_, Some(expand)) => expand.describe(txn).await?,
                _ => None,
            };
            let (address, name, mut children) = (address(stage), stage.name.clone(), Vec::new());
            for child in stage.step.children() {
                children.push(outline(txn, child).await?);
            }
            outlines.push(Outline { address, name, access, children });
        }
        Ok(outlines)
    })
}

fn address(stage: &Stage) -> usize {
    std::ptr::from_ref(stage).addr()
}

/// One line for each step, with each child traversal indented below it.
pub(crate) fn explanation(outlines: &[Outline]) -> Value {
    fn write(out: &mut String, outlines: &[Outline], depth: usize) {
        for (position, Outline { name, access, children, .. }) in outlines.iter().enumerate() {
            let mark = if depth > 0 && position == 0 { "- " } else { "" };
            let access = access.as_ref().map(|access| format!(": {access}")).unwrap_or_default();
            _ = writeln!(out, "{mark:>indent$}{name}{access}", indent = 4 * depth);
            children.iter().for_each(|child| write(out, child, depth + 1));
        }
    }
    let mut out = String::new();
    write(&mut out, outlines, 0);
    out.trim_end().into()
}

/// What each stage has cost so far, its children included.
#[derive(Default)]
pub(crate) struct Profile {
    costs: HashMap<usize, Cost>,
    /// How the running step found its elements, where that was not as planned.
    pub(crate) access: Option<&'static str>,
}

#[derive(Clone, Copy, Default)]
struct Cost {
    traversers: u64,
    /// With their bulks.
    elements: u64,
    time: Duration,
    traffic: Traffic,
    access: Option<&'static str>,
}

impl Profile {
    pub(crate) fn add(
        &mut self,
        stage: &Stage,
        bulks: impl Iterator<Item = u64>,
        time: Duration,
        [before, after]: [Traffic; 2],
    ) {
        let cost = self.costs.entry(address(stage)).or_default();
        bulks.for_each(|bulk| {
            (cost.traversers, cost.elements) = (cost.traversers + 1, cost.elements.saturating_add(bulk))
        });
        cost.time += time;
        cost.traffic.calls += after.calls - before.calls;
        cost.traffic.cells += after.cells - before.cells;
        cost.access = self.access.take().or(cost.access);
    }

    /// A map in the shape in which drivers give TinkerPop's `TraversalMetrics`. Durations are in milliseconds.
    pub(crate) fn to_value(&self, outlines: &[Outline], time: Duration, traffic: Traffic) -> Value {
        let totals = [("dur", millis(time)), ("roundTrips", long(traffic.calls)), ("rowsRead", long(traffic.cells))];
        Value::map(totals.into_iter().chain([("metrics", self.metrics(outlines.iter()))]))
    }

    fn metrics<'a>(&self, outlines: impl Iterator<Item = &'a Outline>) -> Value {
        Value::list(outlines.map(|outline| {
            let cost = self.costs.get(&outline.address).copied().unwrap_or_default();
            let access = cost.access.or(outline.access.as_deref()).map(|access| ("access", access.into()));
            let traffic = [("roundTrips", long(cost.traffic.calls)), ("rowsRead", long(cost.traffic.cells))];
            Value::map([
                ("name", outline.name.clone().into()),
                ("dur", millis(cost.time)),
                (
                    "counts",
                    Value::map([("traverserCount", long(cost.traversers)), ("elementCount", long(cost.elements))]),
                ),
                ("annotations", Value::map(access.into_iter().chain(traffic))),
                ("metrics", self.metrics(outline.children.iter().flatten().collect::<Vec<_>>().into_iter())),
            ])
        }))
    }
}

fn long(count: u64) -> Value {
    Value::Long(count.try_into().unwrap_or(i64::MAX))
}

fn millis(time: Duration) -> Value {
    Value::Double(time.as_secs_f64() * 1000.0)
}
