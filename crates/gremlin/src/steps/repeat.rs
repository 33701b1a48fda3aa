//! `repeat` with `until`, `times` and `emit`, and `loops`.
//!
//! A loop runs in rounds. Each round sends the whole frontier through the body, whose last step is a [`Gate`] that
//! marks the traversers that leave. Unless the body keeps state, the planner runs the loop apart for each start, which
//! is TinkerPop's order.

use std::sync::Arc;

use super::barrier::Waiting;
use super::filter::Condition;
use super::prelude::*;
use super::select::Label;
use crate::exec::{Merger, Paths, Pipeline, Round, replace_values};
use crate::plan::Stage;

/// The round in which starts meet the gate, before the body has run.
const ENTRY: i32 = -1;

/// The calls of one loop, which may come in any order.
#[derive(Default)]
pub(crate) struct LoopParts {
    body: Option<Plan>,
    name: Option<SmolStr>,
    gate: Gate,
    pub(crate) labels: Vec<SmolStr>,
}

impl LoopParts {
    pub(crate) fn takes(name: &str) -> bool {
        matches!(name, "repeat" | "until" | "times" | "emit")
    }

    pub(crate) fn lacks(&self, name: &str) -> bool {
        match name {
            "repeat" => self.body.is_none(),
            "emit" => self.gate.emit.is_none(),
            _ => self.gate.until.is_none(),
        }
    }

    pub(crate) fn add(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        let before_body = self.body.is_none();
        let check = |test| Some(Check { test, before_body });
        match call.name {
            "repeat" => {
                let (name, body) = call.args.split_at(call.args.len().saturating_sub(1));
                self.name = Call { args: name, ..call }.optional_string()?;
                compiler.loop_depth += 1;
                let body = compiler.only_child(Call { args: body, ..call })?;
                compiler.loop_depth -= 1;
                if body.stages.iter().any(|stage| stage.traits.contains(Traits::REDUCES)) {
                    return Err(GremlinError::Invalid(
                        "The parent of a reducing/supplying barrier can not be repeat()-step".into(),
                    ));
                }
                self.body = Some(body);
            }
            "times" => self.gate.until = check(Test::Rounds(call.integers::<1>()?[0])),
            "emit" if call.args.is_empty() => self.gate.emit = check(Test::Rounds(0)),
            "emit" => self.gate.emit = check(Test::Holds(Condition::from_call(call, false, compiler)?)),
            _ => self.gate.until = check(Test::Holds(Condition::from_call(call, false, compiler)?)),
        }
        Ok(())
    }

    pub(crate) fn finish(self, plan: &mut Plan) -> Result<()> {
        let mut body =
            self.body.ok_or_else(|| GremlinError::Invalid("The repeat()-traversal was not defined".into()))?;
        let keeps_state = body.all_traits().intersects(Traits::STATEFUL);
        body.stages.push(Stage { name: "until/emit".into(), ..Stage::new(self.gate) });
        plan.stages.push(Stage { name: "repeat".into(), ..Stage::new(Repeat { body, name: self.name, keeps_state }) });
        if !self.labels.is_empty() {
            plan.push(Label { names: self.labels.into() });
        }
        Ok(())
    }
}

#[derive(Default)]
struct Gate {
    until: Option<Check>,
    emit: Option<Check>,
}

struct Check {
    test: Test,
    /// Written before `repeat()`, so it also applies to the starts.
    before_body: bool,
}

enum Test {
    /// At least this many rounds are done.
    Rounds(i64),
    Holds(Condition),
}

impl Check {
    /// Which of the chosen rows pass, if the check is due at this side of the body.
    async fn passes(
        check: &Option<Self>,
        before_body: bool,
        run: &mut Run<'_>,
        scope: &Scope,
        rows: &[Traverser],
        chosen: &[bool],
    ) -> Result<Vec<bool>> {
        let done = scope.round.as_ref().map_or(0, |round| i64::from(round.number));
        let due = check.as_ref().filter(|check| check.before_body == before_body && (before_body || done > 0));
        match due.map(|check| &check.test) {
            Some(Test::Holds(condition)) => condition.test_where(run, scope, rows, chosen).await,
            Some(Test::Rounds(rounds)) if done >= *rounds => Ok(chosen.to_vec()),
            _ => Ok(vec![false; rows.len()]),
        }
    }
}

impl Step for Gate {
    transform!(Traits::FILTER);

    fn children(&mut self) -> Vec<&mut Plan> {
        let checks = [&mut self.until, &mut self.emit].into_iter().flatten();
        checks
            .flat_map(|check| if let Test::Holds(condition) = &mut check.test { condition.plans() } else { Vec::new() })
            .collect()
    }
}

#[async_trait]
impl Transform for Gate {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let next = |round: &Arc<Round>| {
            Arc::new(Round {
                name: round.name.clone(),
                number: round.number.saturating_add(1),
                outer: round.outer.clone(),
            })
        };
        let scope = Scope { round: scope.round.as_ref().map(next), ..scope.child(scope.parents) };
        let mut stays = vec![true; batch.len()];
        let mut exits = vec![0; batch.len()];
        // A traverser ends one round and then begins the next, and may come out at both.
        for before_body in [false, true] {
            let finished = Check::passes(&self.until, before_body, run, &scope, batch, &stays).await?;
            stays.iter_mut().zip(&finished).for_each(|(stays, &finished)| *stays &= !finished);
            let emitted = Check::passes(&self.emit, before_body, run, &scope, batch, &stays).await?;
            (0..batch.len()).for_each(|index| exits[index] += usize::from(finished[index] || emitted[index]));
        }
        let mut out = Batch::with_capacity(batch.len());
        for ((row, stays), exits) in std::mem::take(batch).into_iter().zip(stays).zip(exits) {
            let copies = std::iter::repeat_n(row, exits + usize::from(stays)).enumerate();
            out.extend(copies.map(|(copy, mut row)| (row.leaves_loop = copy < exits, row).1));
        }
        *batch = out;
        Ok(())
    }
}

pub(crate) struct Repeat {
    body: Plan,
    name: Option<SmolStr>,
    keeps_state: bool,
}

impl Repeat {
    /// Whether each start's results are its own, whatever other starts there are.
    pub(crate) fn is_per_start(&self) -> bool {
        !self.keeps_state
    }
}

impl Step for Repeat {
    fn traits(&self) -> Traits {
        Traits::LOOPS | Traits::STREAMS_CHILDREN | if self.keeps_state { Traits::BARRIER } else { Traits::empty() }
    }

    fn start<'p>(&'p self, run: &Run<'_>, scope: &Scope) -> Runner<'p> {
        let seen = self.keeps_state.then(|| scope.seen.clone().unwrap_or_default());
        let merges =
            run.merges_freely && run.paths != Paths::Full && !self.body.all_traits().intersects(Traits::WRITES);
        Runner::operator(Repeating {
            step: self,
            scope: Scope { seen, ..scope.clone() },
            number: ENTRY,
            running: None,
            frontier: Waiting::new(run),
            merged: merges.then(|| (Merger::default(), run.budget.hold())),
            in_round: run.budget.hold(),
        })
    }

    fn children(&mut self) -> Vec<&mut Plan> {
        vec![&mut self.body]
    }
}

struct Repeating<'p> {
    step: &'p Repeat,
    scope: Scope,
    /// The round that starts next.
    number: i32,
    running: Option<Pipeline<'p>>,
    /// The input of that round: in `merged` where equal traversers can be merged, and otherwise here.
    frontier: Waiting,
    merged: Option<(Merger, Held)>,
    /// Counts the input of the running round.
    in_round: Held,
}

impl Repeating<'_> {
    fn start_round(&mut self, run: &Run<'_>, flow: &Flow<'_>) -> Result<()> {
        self.running = None;
        let mut inputs = std::mem::replace(&mut self.frontier, Waiting::new(run)).take();
        if let Some((merger, held)) = &mut self.merged {
            inputs.append(&mut merger.take());
            held.release();
        }
        inputs.retain(|row| flow.is_wanted(row.parent));
        self.in_round.release();
        self.in_round.add_rows(&inputs)?;
        if inputs.first().is_some_and(Traverser::has_path) {
            self.in_round.add_path_entries(self.number.max(0) as usize)?;
        }
        if !inputs.is_empty() {
            let stages = self.step.body.stages.as_slice();
            let stages = if self.number == ENTRY { &stages[stages.len() - 1..] } else { stages };
            let round = Round { name: self.step.name.clone(), number: self.number, outer: self.scope.round.clone() };
            let scope = Scope { round: Some(Arc::new(round)), ..self.scope.clone() };
            self.running = Some(Pipeline::new(run, stages, scope, inputs, flow.want < run.batch_size));
            self.number = self.number.saturating_add(1);
        }
        Ok(())
    }

    fn keep_for_next_round(&mut self, mut rows: Batch) -> Result<()> {
        let Some((merger, held)) = &mut self.merged else { return self.frontier.add(&mut rows) };
        let known = merger.rows().len();
        rows.into_iter().try_for_each(|row| merger.add(row))?;
        held.add_rows(&merger.rows()[known..])
    }
}

#[async_trait]
impl Operator for Repeating<'_> {
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        if let Event::Input(batch) = event {
            return self.frontier.add(batch).map(|()| Batch::new());
        }
        let next = match &mut self.running {
            Some(pipeline) => pipeline.next(run).await?,
            None => None,
        };
        let Some(mut leaving) = next else { return self.start_round(run, flow).map(|()| Batch::new()) };
        let staying = leaving.extract_if(.., |row| !std::mem::take(&mut row.leaves_loop)).collect();
        self.keep_for_next_round(staying)?;
        Ok(leaving)
    }

    fn has_more(&self) -> bool {
        self.running.is_some()
    }
}

/// The rounds done in the loop of this name, or in the innermost.
pub(crate) struct Loops(pub(crate) Option<SmolStr>);

impl Step for Loops {
    transform!(Traits::PER_TRAVERSER);
}

#[async_trait]
impl Transform for Loops {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let mut rounds = std::iter::successors(scope.round.as_deref(), |round| round.outer.as_deref());
        let number = match &self.0 {
            None => rounds.next().map_or(0, |round| round.number),
            Some(name) => {
                rounds
                    .find(|round| round.name == self.0)
                    .ok_or_else(|| GremlinError::Evaluation(format!("Loop name not defined: {name}")))?
                    .number
            }
        };
        replace_values(batch, std::iter::repeat(Some(Value::Int(number))), run.paths);
        Ok(())
    }
}
