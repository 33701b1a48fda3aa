//! Steps whose results are those of child traversals: `union`, `choose`, `branch`, `coalesce`, `optional`, `local` and
//! `flatMap`.
//!
//! Results come as in TinkerPop: traverser by traverser, and for each one branch by branch. A batch runs through each
//! branch at once and is then put back in that order. A single traverser's results are streamed instead, so a batch
//! whose results are too many to hold is declined and comes again in parts.

use std::collections::VecDeque;

use yanus_graph_codec::{Pick, Token};
use yanus_gremlin_lang::Arg;

use super::barrier::Waiting;
use super::filter::Condition;
use super::prelude::*;
use crate::exec::{Pipeline, child_inputs};
use crate::predicate::Predicate;

/// The most results that are held to be put in order.
const MOST_HELD: usize = 1 << 18;

pub(crate) struct Branch {
    branches: Vec<Plan>,
    routing: Routing,
    /// Whether branches that keep state see all traversers together, as in `union`, or each alone, as in `local`.
    shares_state: bool,
    /// Whether a result keeps the history that it gathered in the branch, or only its value counts.
    keeps_history: bool,
    /// Starts the traversal, so its input is a seed that must not come out.
    is_start: bool,
}

/// Which branches a traverser takes.
enum Routing {
    All,
    /// The first that has a result.
    FirstProductive,
    /// The first branch if the condition holds, and otherwise the second.
    If(Condition),
    /// Those whose option matches the traverser's choice.
    Options {
        choice: By,
        options: Vec<Case>,
        only_first: bool,
    },
}

enum Case {
    Pick(Pick),
    Matching(Condition),
}

impl Branch {
    pub(crate) fn local(plan: Plan) -> Self {
        Self::each_of(vec![plan])
    }

    pub(crate) fn flat_map(plan: Plan) -> Self {
        Self { keeps_history: false, ..Self::local(plan) }
    }

    /// Each traverser goes through all the branches, apart from the others.
    pub(crate) fn each_of(branches: Vec<Plan>) -> Self {
        Self { branches, routing: Routing::All, shares_state: false, keeps_history: true, is_start: false }
    }

    pub(crate) fn either(condition: Condition, if_so: Plan, if_not: Plan) -> Self {
        Self { routing: Routing::If(condition), ..Self::each_of(vec![if_so, if_not]) }
    }

    pub(crate) fn compile(call: Call<'_>, is_start: bool, compiler: &mut Compiler) -> Result<Self> {
        let shared = |branches, routing| Self { branches, routing, shares_state: true, keeps_history: true, is_start };
        Ok(match (call.name, call.args) {
            ("union", _) => shared(compiler.children(call)?, Routing::All),
            ("local", _) => Self::local(compiler.only_child(call)?),
            ("flatMap", _) => Self::flat_map(compiler.only_child(call)?),
            ("coalesce", _) => Self {
                shares_state: false,
                keeps_history: false,
                ..shared(compiler.children(call)?, Routing::FirstProductive)
            },
            ("optional", _) => Self {
                shares_state: false,
                ..shared(vec![compiler.only_child(call)?, Plan::default()], Routing::FirstProductive)
            },
            (_, [_]) => {
                let choice = By::from_args(call, compiler)?;
                shared(Vec::new(), Routing::Options { choice, options: Vec::new(), only_first: call.name == "choose" })
            }
            ("choose", [_, _] | [_, _, _]) => {
                let condition = Condition::from_call(Call { args: &call.args[..1], ..call }, false, compiler)?;
                let mut branches = compiler.children(Call { args: &call.args[1..], ..call })?;
                branches.resize_with(2, Plan::default);
                shared(branches, Routing::If(condition))
            }
            _ => return Err(call.takes("a choice, or a condition and one or two traversals")),
        })
    }

    fn runs_together(&self) -> bool {
        self.shares_state && self.branches.iter().any(|branch| branch.all_traits().intersects(Traits::STATEFUL))
    }

    /// The plan of a branch. The one past the last passes traversers through.
    fn plan(&self, index: usize) -> &[crate::plan::Stage] {
        self.branches.get(index).map_or(&[], |branch| &branch.stages)
    }

    /// For each branch in turn, the indexes of the rows that may take it.
    async fn route(&self, run: &mut Run<'_>, scope: &Scope, rows: &[Traverser]) -> Result<Vec<Vec<usize>>> {
        let all = || (0..rows.len()).collect::<Vec<_>>();
        match &self.routing {
            Routing::All | Routing::FirstProductive => Ok(vec![all(); self.branches.len()]),
            Routing::If(condition) => {
                let passed = condition.test(run, scope, rows).await?;
                let (yes, no) = all().into_iter().partition(|&index| passed[index]);
                Ok(vec![yes, no])
            }
            Routing::Options { choice, options, only_first } => {
                let choices = choice.evaluate(run, scope, rows).await?;
                Box::pin(route_by_options(run, scope, choices, options, *only_first)).await
            }
        }
    }

    /// Turns a branch's result into the step's, given the traverser that went in.
    fn outcome(&self, input: &Traverser, mut result: Traverser, run: &Run<'_>) -> Result<Traverser> {
        if !self.keeps_history {
            let (bulk, side) = (result.bulk, result.side);
            result = input.split(result.value, run.paths);
            (result.bulk, result.side) = (bulk, side);
        }
        result.parent = input.parent;
        result.multiply_bulk(input.bulk)?;
        Ok(result)
    }
}

async fn route_by_options(
    run: &mut Run<'_>,
    scope: &Scope,
    choices: Vec<Option<Value>>,
    options: &[Case],
    only_first: bool,
) -> Result<Vec<Vec<usize>>> {
    let productive: Vec<bool> = choices.iter().map(Option::is_some).collect();
    let choices: Batch =
        choices.into_iter().map(|choice| Traverser::fresh(choice.unwrap_or_default(), 0, run.paths)).collect();
    let mut routes = vec![Vec::new(); options.len() + 1];
    let mut matched = vec![false; choices.len()];
    for (option, route) in options.iter().zip(&mut routes) {
        let open: Vec<bool> = (0..choices.len()).map(|index| !(only_first && matched[index])).collect();
        let passed = match option {
            Case::Matching(condition) => {
                let open: Vec<bool> =
                    open.iter().zip(&productive).map(|(&open, &productive)| open && productive).collect();
                condition.test_where(run, scope, &choices, &open).await?
            }
            Case::Pick(Pick::Unproductive) => {
                open.iter().zip(&productive).map(|(&open, &productive)| open && !productive).collect()
            }
            Case::Pick(Pick::Any | Pick::None) => continue,
        };
        route.extend((0..choices.len()).filter(|&index| passed[index]));
        route.iter().for_each(|&index| matched[index] = true);
    }
    for (option, route) in options.iter().zip(&mut routes) {
        match option {
            Case::Pick(Pick::Any) => route.extend(0..choices.len()),
            Case::Pick(Pick::None) => {
                route.extend((0..choices.len()).filter(|&index| !matched[index] && (productive[index] || !only_first)));
                route.iter().for_each(|&index| matched[index] = only_first);
            }
            _ => {}
        }
    }
    // What `choose` has no option for passes through.
    routes[options.len()].extend((0..choices.len()).filter(|&index| only_first && !matched[index]));
    Ok(routes)
}

impl Step for Branch {
    fn traits(&self) -> Traits {
        Traits::STREAMS_CHILDREN | if self.runs_together() { Traits::BARRIER } else { Traits::PER_TRAVERSER }
    }

    fn start<'p>(&'p self, run: &Run<'_>, _: &Scope) -> Runner<'p> {
        let gathered = self.runs_together().then(|| Waiting::new(run));
        Runner::operator(Branching {
            step: self,
            gathered,
            input: None,
            queue: VecDeque::new(),
            running: None,
            started: Vec::new(),
        })
    }

    fn children(&mut self) -> Vec<&mut Plan> {
        let mut plans: Vec<&mut Plan> = self.branches.iter_mut().collect();
        match &mut self.routing {
            Routing::All | Routing::FirstProductive => {}
            Routing::If(condition) => plans.extend(condition.plans()),
            Routing::Options { choice, options, .. } => {
                plans.extend(By::plans([choice]));
                plans.extend(options.iter_mut().flat_map(|option| {
                    if let Case::Matching(condition) = option { condition.plans() } else { Vec::new() }
                }));
            }
        }
        plans
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        let (Routing::Options { options, only_first, .. }, "option") = (&mut self.routing, call.name) else {
            return Err(call.misplaced());
        };
        let (option, branch) = match call.args {
            [branch] => (Case::Pick(Pick::Any), branch),
            [Arg::Value(Value::Token(Token::Pick(pick))), branch] => (Case::Pick(*pick), branch),
            [Arg::Traversal(_), _] if *only_first => {
                return Err(GremlinError::Invalid(
                    "Traversal is not allowed as a Pick token for choose().option()".into(),
                ));
            }
            [Arg::Traversal(test), branch] => {
                (Case::Matching(Condition::compile(&test.steps, false, compiler)?), branch)
            }
            [Arg::Value(value), branch] => (Case::Matching(Condition::Is(Predicate::Equal(value.clone()))), branch),
            [test, branch] => (Case::Matching(Condition::Is(call.predicate(test)?)), branch),
            _ => return Err(call.takes("a choice and a traversal")),
        };
        if *only_first && matches!(option, Case::Pick(Pick::Any)) {
            return Err(GremlinError::Invalid(
                "choose() can not have an any-option, as a traverser takes only one".into(),
            ));
        }
        options.push(option);
        self.branches.push(match By::operand(call, branch, compiler)? {
            By::Plan(plan) => plan,
            constant => Plan::of(super::map::Map(constant)),
        });
        Ok(())
    }
}

struct Branching<'p> {
    step: &'p Branch,
    /// All the input, where the branches must see it together.
    gathered: Option<Waiting>,
    /// The single traverser whose results are being streamed.
    input: Option<Traverser>,
    /// The branches still to stream, with their input.
    queue: VecDeque<(usize, Batch)>,
    running: Option<Pipeline<'p>>,
    /// The parents that gave the running branch a traverser. A reducing step in it gives a result for the others too.
    started: Vec<bool>,
}

impl Branching<'_> {
    /// Runs each branch once for the whole batch. Gives up with `None` if there are too many results.
    async fn collect(
        &mut self,
        run: &mut Run<'_>,
        scope: &Scope,
        rows: &[Traverser],
        routes: Vec<Vec<usize>>,
    ) -> Result<Option<Batch>> {
        let mut results: Vec<(usize, Traverser)> = Vec::new();
        let mut settled = vec![false; rows.len()];
        for (branch, mut route) in routes.into_iter().enumerate() {
            route.retain(|&index| !settled[index]);
            if route.is_empty() {
                continue;
            }
            let inputs = child_inputs(route.iter().map(|&index| &rows[index]));
            let mut pipeline = Pipeline::new(run, self.step.plan(branch), scope.child(route.len()), inputs, false);
            while let Some(batch) = pipeline.next(run).await? {
                if results.len() + batch.len() > MOST_HELD {
                    return Ok(None);
                }
                for result in batch {
                    let index = route[result.parent as usize];
                    settled[index] = matches!(self.step.routing, Routing::FirstProductive);
                    results.push((index, self.step.outcome(&rows[index], result, run)?));
                }
            }
        }
        results.sort_by_key(|&(index, _)| index);
        Ok(Some(results.into_iter().map(|(_, result)| result).collect()))
    }

    fn enqueue(&mut self, rows: &[Traverser], routes: Vec<Vec<usize>>) {
        // TinkerPop runs only the branches that were given a traverser.
        let taken = routes.into_iter().enumerate().filter(|(_, route)| !route.is_empty());
        self.queue = taken
            .map(|(branch, route)| (branch, route.into_iter().map(|index| rows[index].clone()).collect()))
            .collect();
    }

    async fn stream(&mut self, run: &mut Run<'_>, flow: &Flow<'_>) -> Result<Batch> {
        if self.input.as_ref().is_some_and(|input| !flow.is_wanted(input.parent)) {
            self.running = None;
            self.queue.clear();
        }
        if self.running.is_none()
            && let Some((branch, inputs)) = self.queue.pop_front()
        {
            let scope = if self.input.is_some() { flow.scope.child(1) } else { flow.scope.clone() };
            self.started = vec![false; scope.parents];
            inputs.iter().for_each(|input| self.started[input.parent as usize] = true);
            self.running = Some(Pipeline::new(run, self.step.plan(branch), scope, inputs, flow.want < run.batch_size));
        }
        let Some(pipeline) = &mut self.running else { return Ok(Batch::new()) };
        let Some(mut batch) = pipeline.next(run).await? else {
            self.running = None;
            return Ok(Batch::new());
        };
        if matches!(self.step.routing, Routing::FirstProductive) {
            self.queue.clear();
        }
        if self.step.is_start {
            batch.retain(|row| !row.is_seed());
        }
        match &self.input {
            Some(input) => batch.into_iter().map(|result| self.step.outcome(input, result, run)).collect(),
            None => {
                batch.retain(|row| self.started[row.parent as usize]);
                Ok(batch)
            }
        }
    }
}

#[async_trait]
impl Operator for Branching<'_> {
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        match (event, &mut self.gathered) {
            (Event::Input(batch), Some(gathered)) => return gathered.add(batch).map(|()| Batch::new()),
            (Event::Input(batch), None) => {
                let routes = self.step.route(run, flow.scope, batch).await?;
                if batch.len() > 1 {
                    let results = self.collect(run, flow.scope, batch, routes).await?;
                    if results.is_none() {
                        flow.decline();
                    }
                    return Ok(results.unwrap_or_default());
                }
                self.enqueue(&child_inputs(&*batch), routes);
                self.input = batch.pop();
            }
            (Event::End, Some(gathered)) => {
                let rows = gathered.take();
                let routes = self.step.route(run, flow.scope, &rows).await?;
                self.enqueue(&rows, routes);
            }
            (Event::End | Event::More, _) => {}
        }
        self.stream(run, flow).await
    }

    fn has_more(&self) -> bool {
        self.running.is_some() || !self.queue.is_empty()
    }
}
