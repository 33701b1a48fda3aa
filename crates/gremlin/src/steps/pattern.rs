//! `match()`: every way to bind variables so that all patterns hold.
//!
//! Variables are path labels. Which pattern a traverser takes next depends on those that it has bound: one that only
//! tests comes first, and otherwise the first written that can start. Neighbours that agree go through it together, and
//! each batch of results is followed to its end before the next, so memory stays within a batch for each pattern.

use std::collections::VecDeque;
use std::sync::Arc;

use yanus_graph_codec::Pop;
use yanus_gremlin_lang::{Arg, Instruction};

use super::branch::Branch;
use super::filter::{Condition, Filter};
use super::has::is_plain_test;
use super::prelude::*;
use super::scan::Scan;
use crate::exec::{Paths, Pipeline, replace_values};

/// Choosing the next pattern looks at every pair of them.
const MOST_PATTERNS: usize = 256;

pub(crate) struct Match {
    patterns: Vec<Pattern>,
    variables: Vec<SmolStr>,
    /// The variables at which patterns start, and the one that a traverser with none of them becomes.
    entry: Option<(Vec<SmolStr>, Arc<[SmolStr]>)>,
}

struct Pattern {
    plan: Plan,
    starts: Vec<SmolStr>,
    /// Labels that its `where()` steps look at. It waits for those that other patterns bind.
    mentions: Vec<SmolStr>,
    ends: Vec<SmolStr>,
}

pub(crate) fn add_match(plan: &mut Plan, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
    let is_first_label = !compiler.has_labels && compiler.loop_depth == 0;
    compiler.has_labels = true;
    let written = traversals(call)?;
    let mut step = Match::all_of(&written, compiler)?;
    let starts = distinct(step.patterns.iter().flat_map(|pattern| &pattern.starts));
    let is_never_bound = |start: &&SmolStr| !step.patterns.iter().any(|pattern| pattern.ends.contains(start));
    let first = starts.iter().find(is_never_bound).or(starts.first()).cloned();
    let first = first.ok_or_else(|| call.takes("a pattern that starts with as()"))?;
    if is_first_label && plan.stages.last().is_some_and(|last| last.get::<Scan>().is_some()) {
        // What the patterns first ask of the incoming element is asked of the scan too, which may have an index for it.
        for pattern in written.iter().filter(|pattern| !Condition::is_infix(pattern)) {
            if let [start, rest @ ..] = pattern
                && variable(start)?.as_ref() == Some(&first)
            {
                let tests = rest.iter().take_while(|call| is_plain_test(call)).count();
                plan.stages.extend(compiler.chain(&rest[..tests], false)?.stages);
            }
        }
    }
    step.variables.iter().for_each(|name| compiler.need_label(&name.clone().into()));
    step.entry = Some((starts, [first].into()));
    plan.push(step);
    Ok(())
}

fn traversals<'a>(call: Call<'a>) -> Result<Vec<&'a [Instruction]>> {
    let steps =
        |arg: &'a Arg| if let Arg::Traversal(child) = arg { Ok(&*child.steps) } else { Err(call.takes("traversals")) };
    call.args.iter().map(steps).collect()
}

fn distinct<'a>(names: impl IntoIterator<Item = &'a SmolStr>) -> Vec<SmolStr> {
    names.into_iter().collect::<indexmap::IndexSet<_>>().into_iter().cloned().collect()
}

/// The label, if the call is `as()`.
fn variable(call: &Instruction) -> Result<Option<SmolStr>> {
    if call.name == "as" { Call::from(call).optional_string() } else { Ok(None) }
}

/// The parts that `and` or `or` joins, in either spelling.
fn joined<'a>(calls: &'a [Instruction], joint: &str) -> Result<Option<Vec<&'a [Instruction]>>> {
    let is_marker = |call: &Instruction| call.name == joint && call.args.is_empty();
    match calls {
        _ if calls.iter().any(is_marker) => Ok(Some(calls.split(is_marker).collect())),
        [only] if only.name == joint => traversals(only.into()).map(Some),
        _ => Ok(None),
    }
}

impl Match {
    fn all_of(written: &[&[Instruction]], compiler: &mut Compiler) -> Result<Self> {
        let (mut patterns, mut waiting) = (Vec::new(), VecDeque::from(written.to_vec()));
        while let Some(calls) = waiting.pop_front() {
            if let Some(choices) = joined(calls, "or")? {
                patterns.push(Pattern::any_of(&choices, compiler)?);
            } else if let Some(parts) = joined(calls, "and")? {
                parts.into_iter().rev().for_each(|part| waiting.push_front(part));
            } else {
                patterns.push(Pattern::compile(calls, compiler)?);
            }
        }
        if patterns.len() > MOST_PATTERNS {
            return Err(GremlinError::Invalid(format!("match() takes at most {MOST_PATTERNS} patterns")));
        }
        let variables = distinct(patterns.iter().flat_map(|pattern| pattern.starts.iter().chain(&pattern.ends)));
        Ok(Self { patterns, variables, entry: None })
    }

    /// The pattern for a traverser that has been through those marked as done.
    fn choose(&self, row: &Traverser, done: &[bool]) -> Option<usize> {
        let is_bound = |name: &SmolStr| row.labelled(name, Pop::Last).is_some();
        let open = || self.patterns.iter().enumerate().filter(|&(index, _)| !done[index]);
        let is_ready = |&(index, pattern): &(usize, &Pattern)| {
            let is_to_come = |name| open().any(|(other, pattern)| other != index && pattern.ends.contains(name));
            pattern.starts.iter().all(is_bound)
                && pattern.mentions.iter().all(|name| is_bound(name) || !is_to_come(name))
        };
        let mut ready = open().filter(is_ready);
        let first = ready.next()?;
        let test = [first].into_iter().chain(ready).find(|(_, pattern)| pattern.ends.iter().all(is_bound));
        Some(test.unwrap_or(first).0)
    }

    fn bindings(&self, row: &Traverser) -> Value {
        Value::map(self.variables.iter().filter_map(|name| Some((name.clone(), row.labelled(name, Pop::Last)?))))
    }
}

impl Pattern {
    fn compile(calls: &[Instruction], compiler: &mut Compiler) -> Result<Self> {
        let (mut plan, mut starts, mut mentions, mut body) = (Plan::default(), Vec::new(), Vec::new(), calls);
        match calls.first().map(|first| (first.name.as_str(), first)) {
            Some(("as", first)) => {
                starts.extend(variable(first)?);
                starts.iter().for_each(|start| plan.push(ToVariable(start.clone())));
                body = &calls[1..];
            }
            Some(("not", first)) => {
                plan.push(Filter(Condition::from_call(first.into(), true, compiler)?));
                note_mentions(first, true, &mut mentions);
                body = &calls[1..];
            }
            Some(("where", _)) => {}
            _ => {
                return Err(GremlinError::Invalid(
                    "All match()-traversals must have a single start label (i.e. variable)".into(),
                ));
            }
        }
        let end = body.last().map(variable).transpose()?.flatten();
        body = &body[..body.len() - usize::from(end.is_some())];
        body.iter().for_each(|call| note_mentions(call, false, &mut mentions));
        if starts.is_empty() {
            starts.extend(mentions.first().cloned());
        }
        let body = compiler.chain(body, false)?;
        if body.stages.iter().any(|stage| stage.traits.intersects(Traits::STATEFUL)) {
            plan.push(Branch::flat_map(body));
        } else {
            plan.stages.extend(body.stages);
        }
        end.iter().for_each(|end| plan.push(Bind([end.clone()].into())));
        Ok(Self { plan, starts, mentions: distinct(&mentions), ends: end.into_iter().collect() })
    }

    /// Gives the bindings of each choice in turn.
    fn any_of(choices: &[&[Instruction]], compiler: &mut Compiler) -> Result<Self> {
        let (mut starts, mut mentions, mut ends, mut branches) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for choice in choices {
            let choice = Match::all_of(&[choice], compiler)?;
            let own_ends = distinct(choice.patterns.iter().flat_map(|pattern| &pattern.ends));
            for (index, pattern) in choice.patterns.iter().enumerate() {
                starts.extend(pattern.starts.iter().filter(|start| index == 0 || !own_ends.contains(start)).cloned());
                mentions.extend_from_slice(&pattern.mentions);
            }
            ends.extend(own_ends);
            branches.push(Plan::of(choice));
        }
        Ok(Self { plan: Plan::of(Branch::each_of(branches)), starts, mentions, ends })
    }
}

/// Collects the labels that `where()` refers to, within `call` at any depth.
fn note_mentions(call: &Instruction, in_where: bool, out: &mut Vec<SmolStr>) {
    fn note(arg: &Arg, names_labels: bool, in_where: bool, out: &mut Vec<SmolStr>) {
        match arg {
            Arg::Value(Value::String(label)) if names_labels => out.push(label.clone()),
            Arg::Predicate(predicate) => predicate.args.iter().for_each(|arg| note(arg, names_labels, in_where, out)),
            Arg::Traversal(child) => child.steps.iter().for_each(|call| note_mentions(call, in_where, out)),
            _ => {}
        }
    }
    let is_where = call.name == "where";
    call.args.iter().for_each(|arg| note(arg, is_where || in_where && call.name == "as", in_where || is_where, out));
}

impl Step for Match {
    fn traits(&self) -> Traits {
        Traits::PER_TRAVERSER | Traits::STREAMS_CHILDREN | Traits::NESTS
    }

    fn start<'p>(&'p self, _: &Run<'_>, _: &Scope) -> Runner<'p> {
        Runner::operator(Matching { step: self, levels: Vec::new() })
    }

    fn children(&mut self) -> Vec<&mut Plan> {
        self.patterns.iter_mut().map(|pattern| &mut pattern.plan).collect()
    }
}

struct Matching<'p> {
    step: &'p Match,
    /// Each has been through one more pattern than the one before it.
    levels: Vec<Level<'p>>,
}

struct Level<'p> {
    done: Vec<bool>,
    waiting: VecDeque<Traverser>,
    /// The pattern that some of its traversers are going through.
    running: Option<(usize, Pipeline<'p>)>,
}

impl<'p> Matching<'p> {
    /// Gives the rows as results if they are through all patterns, and otherwise keeps them for the next.
    fn arrive(&mut self, run: &Run<'_>, done: Vec<bool>, mut rows: Batch) -> Batch {
        if done.contains(&false) {
            self.levels.push(Level { done, waiting: rows.into(), running: None });
            return Batch::new();
        }
        if self.step.entry.is_some() {
            let maps: Vec<_> = rows.iter().map(|row| Some(self.step.bindings(row))).collect();
            replace_values(&mut rows, maps, run.paths);
        }
        rows
    }
}

#[async_trait]
impl Operator for Matching<'_> {
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        let step = self.step;
        if let Event::Input(batch) = event {
            if let Some((starts, first)) = &step.entry {
                let is_new = |row: &&mut Traverser| starts.iter().all(|start| row.labelled(start, Pop::Last).is_none());
                batch.iter_mut().filter(is_new).for_each(|row| row.add_labels(first, run.paths));
            }
            return Ok(self.arrive(run, vec![false; step.patterns.len()], std::mem::take(batch)));
        }
        let Some(level) = self.levels.last_mut() else { return Ok(Batch::new()) };
        if let Some((index, pipeline)) = &mut level.running {
            let Some(mut rows) = pipeline.next(run).await? else {
                level.running = None;
                return Ok(Batch::new());
            };
            let mut done = level.done.clone();
            done[*index] = true;
            rows.retain(|row| flow.is_wanted(row.parent));
            return Ok(self.arrive(run, done, rows));
        }
        let Some(first) = level.waiting.front() else {
            self.levels.pop();
            return Ok(Batch::new());
        };
        let unsolvable = || GremlinError::Evaluation("The provided match pattern is unsolvable".into());
        let index = step.choose(first, &level.done).ok_or_else(unsolvable)?;
        let alike = level.waiting.iter().take_while(|row| step.choose(row, &level.done) == Some(index)).count();
        let (stages, rows) = (&step.patterns[index].plan.stages, level.waiting.drain(..alike).collect());
        level.running = Some((index, Pipeline::new(run, stages, flow.scope.clone(), rows, flow.want < run.batch_size)));
        Ok(Batch::new())
    }

    fn has_more(&self) -> bool {
        !self.levels.is_empty()
    }
}

/// Starts a pattern at the object that a variable is bound to.
struct ToVariable(SmolStr);

impl Step for ToVariable {
    transform!(Traits::PER_TRAVERSER);
}

#[async_trait]
impl Transform for ToVariable {
    async fn apply(&self, run: &mut Run<'_>, _: &Scope, batch: &mut Batch) -> Result<()> {
        let values: Vec<_> = batch.iter().map(|row| row.labelled(&self.0, Pop::Last)).collect();
        replace_values(batch, values, run.paths);
        Ok(())
    }
}

/// Ends a pattern: binds one variable, or keeps only the traversers that are at what it is bound to.
struct Bind(Arc<[SmolStr]>);

impl Step for Bind {
    transform!(Traits::FILTER);
}

#[async_trait]
impl Transform for Bind {
    async fn apply(&self, run: &mut Run<'_>, _: &Scope, batch: &mut Batch) -> Result<()> {
        batch.retain_mut(|row| {
            let bound = row.labelled(&self.0[0], Pop::Last);
            if bound.is_none() || run.paths == Paths::Full {
                row.add_labels(&self.0, run.paths);
            }
            bound.is_none_or(|bound| bound == row.value)
        });
        Ok(())
    }
}
