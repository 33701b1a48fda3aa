//! Drives a chain of steps, lazily and in batches.
//!
//! The driver always runs the last step that has work, so nothing is computed before a later step needs it. It is a
//! loop rather than a recursion, so a chain may be of any length.

use std::collections::VecDeque;
use std::time::Instant;

use async_trait::async_trait;

use super::{Batch, Run, Scope};
use crate::Result;
use crate::plan::{Stage, Traits, with_stack};

/// Under a limit, the size of the first batch and the factor by which batches grow.
const FIRST_WINDOW: usize = 16;
const GROWTH: usize = 4;

/// A step that maps a batch to a batch, and keeps nothing between them.
#[async_trait]
pub(crate) trait Transform: Sync {
    /// Replaces the batch by its output. An error must leave it as it was.
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()>;
}

/// A running step that keeps state, or gives its output in parts.
#[async_trait]
pub(crate) trait Operator: Send {
    /// Returns some output, or none yet.
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch>;

    /// While true, the step gets [`Event::More`] rather than input.
    fn has_more(&self) -> bool {
        false
    }
}

pub(crate) enum Event<'a> {
    /// Never empty. A step that fails must leave it as it was, or take all of it.
    Input(&'a mut Batch),
    More,
    /// No more input will come.
    End,
}

pub(crate) enum Runner<'p> {
    Transform(&'p dyn Transform),
    Operator(Box<dyn Operator + 'p>),
}

impl<'p> Runner<'p> {
    pub(crate) fn operator(operator: impl Operator + 'p) -> Self {
        Self::Operator(Box::new(operator))
    }
}

/// What later steps want from one step, and what it can tell earlier ones.
pub(crate) struct Flow<'a> {
    pub(crate) scope: &'a Scope,
    /// About how many traversers to give at once.
    pub(crate) want: usize,
    position: usize,
    demand: &'a mut Demand,
    declined: bool,
}

impl Flow<'_> {
    /// Whether any later step still needs traversers of this parent.
    #[inline]
    pub(crate) fn is_wanted(&self, parent: u32) -> bool {
        self.demand.is_wanted(parent, self.position)
    }

    /// This step needs no more input for the parent. Call it once for each.
    pub(crate) fn close(&mut self, parent: u32) {
        self.demand.close(parent, self.position, self.scope.parents);
    }

    /// The input, left as it was, is too much at once. It will come again in smaller batches.
    pub(crate) fn decline(&mut self) {
        self.declined = true;
    }
}

/// Which steps still have to work, and for which parents.
#[derive(Default)]
struct Demand {
    /// Steps before this one are finished, or no longer needed.
    first_live: usize,
    /// For each parent, the steps before this one need not work for it. Empty until one is closed.
    closed_before: Vec<usize>,
    /// For each step that has closed parents: its position, and how many.
    closings: Vec<(usize, usize)>,
}

impl Demand {
    #[inline]
    fn is_wanted(&self, parent: u32, position: usize) -> bool {
        self.closed_before.get(parent as usize).is_none_or(|&before| before <= position)
    }

    fn close(&mut self, parent: u32, position: usize, parents: usize) {
        self.closed_before.resize(parents, 0);
        let before = &mut self.closed_before[parent as usize];
        *before = position.max(*before);
        let index = self.closings.iter().position(|&(closer, _)| closer == position).unwrap_or_else(|| {
            self.closings.push((position, 0));
            self.closings.len() - 1
        });
        self.closings[index].1 += 1;
        if self.closings[index].1 == parents {
            self.first_live = self.first_live.max(position);
        }
    }
}

pub(crate) struct Pipeline<'p> {
    steps: Vec<Running<'p>>,
    scope: Scope,
    demand: Demand,
    /// The input of a pipeline that has no steps.
    passing: Batch,
    /// The size of the next batch of results.
    window: Window,
}

struct Running<'p> {
    stage: &'p Stage,
    runner: Runner<'p>,
    inbox: VecDeque<super::Traverser>,
    window: Window,
    /// How many traversers at the front of the inbox have had their data read ahead.
    read_ahead: usize,
    ended: bool,
}

struct Window {
    size: usize,
    limit: usize,
}

impl Window {
    fn new(first: usize, limit: usize) -> Self {
        Self { size: first.min(limit), limit }
    }

    fn next(&mut self) -> usize {
        let size = self.size;
        self.size = size.saturating_mul(GROWTH).min(self.limit);
        size
    }
}

impl<'p> Pipeline<'p> {
    /// `lazy` says that the caller may stop early, so batches should start small.
    pub(crate) fn new(run: &Run<'_>, stages: &'p [Stage], scope: Scope, input: Batch, lazy: bool) -> Self {
        let window = |lazy: bool, first: usize| {
            Window::new(if lazy { first.max(scope.parents) } else { usize::MAX }, run.batch_size)
        };
        let start = |stage: &'p Stage| Running {
            stage,
            runner: stage.step.start(run, &scope),
            inbox: VecDeque::new(),
            window: if stage.sequential && !stage.traits.contains(Traits::BLIND) {
                Window::new(1, 1)
            } else {
                window(lazy || stage.limited, if stage.all_traits.contains(Traits::LOOPS) { 1 } else { FIRST_WINDOW })
            },
            read_ahead: 0,
            ended: false,
        };
        let steps = stages.iter().map(start).collect();
        let window = window(lazy, FIRST_WINDOW);
        let mut pipeline = Self { steps, scope, demand: Demand::default(), passing: Batch::new(), window };
        match pipeline.steps.first_mut() {
            Some(first) => first.inbox = input.into(),
            None => pipeline.passing = input,
        }
        pipeline
    }

    /// The caller needs no more results for this parent. Call it once for each.
    pub(crate) fn close(&mut self, parent: u32) {
        self.demand.close(parent, self.steps.len(), self.scope.parents);
    }

    /// The next batch of results, which is never empty.
    pub(crate) async fn next(&mut self, run: &mut Run<'_>) -> Result<Option<Batch>> {
        let Some(last) = self.steps.len().checked_sub(1) else {
            return Ok(Some(std::mem::take(&mut self.passing)).filter(|batch| !batch.is_empty()));
        };
        let mut position = last;
        while self.demand.first_live <= last {
            position = position.max(self.demand.first_live);
            let step = &mut self.steps[position];
            let has_more = matches!(&step.runner, Runner::Operator(operator) if operator.has_more());
            if !has_more && step.inbox.is_empty() {
                if position > self.demand.first_live {
                    position -= 1;
                    continue;
                }
                if std::mem::replace(&mut step.ended, true) || matches!(step.runner, Runner::Transform(_)) {
                    self.demand.first_live += 1;
                    continue;
                }
            }
            let started = run.profile.is_some().then(|| (Instant::now(), run.txn.traffic()));
            let output = {
                let mut advance = std::pin::pin!(self.advance(run, position, has_more));
                std::future::poll_fn(|context| with_stack(|| advance.as_mut().poll(context))).await?
            };
            if let Some((profile, (time, traffic))) = run.profile.as_mut().zip(started) {
                let bulks = output.iter().map(|row| row.bulk);
                profile.add(self.steps[position].stage, bulks, time.elapsed(), [traffic, run.txn.traffic()]);
            }
            if output.is_empty() {
                continue;
            }
            if position == last {
                self.window.next();
                return Ok(Some(output));
            }
            position += 1;
            self.steps[position].inbox = output.into();
        }
        Ok(None)
    }

    /// Gives one step its next event.
    async fn advance(&mut self, run: &mut Run<'_>, position: usize, has_more: bool) -> Result<Batch> {
        let next_window = self.steps.get(position + 1).map_or(&self.window, |next| &next.window).size;
        let step = &mut self.steps[position];
        let stage = step.stage;
        let is_input = !has_more && !step.inbox.is_empty();
        let mut batch = Batch::new();
        if is_input {
            if stage.sequential && run.txn.is_remote() {
                Box::pin(step.read_ahead(run)).await?;
            }
            batch = step.take_input();
            if !self.demand.closed_before.is_empty() {
                batch.retain(|row| self.demand.is_wanted(row.parent, position));
                if batch.is_empty() {
                    return Ok(batch);
                }
            }
        }
        let taken = batch.len();
        // Where writes follow, a step gives all that it finds for one traverser before the first of them happens.
        let want = if stage.sequential { usize::MAX } else { next_window };
        let mut flow = Flow { scope: &self.scope, want, position, demand: &mut self.demand, declined: false };
        let outcome = match &mut step.runner {
            Runner::Transform(transform) => {
                transform.apply(run, &self.scope, &mut batch).await.map(|()| std::mem::take(&mut batch))
            }
            Runner::Operator(operator) if is_input => operator.handle(run, &mut flow, Event::Input(&mut batch)).await,
            Runner::Operator(operator) => {
                operator.handle(run, &mut flow, if has_more { Event::More } else { Event::End }).await
            }
        };
        let output = match outcome {
            Ok(output) if !flow.declined => output,
            // The traverser at fault may lie past a limit. Smaller batches let those before it through first.
            Err(error) if !(error.is_about_a_traverser() && batch.len() > 1 && !stage.has_effects()) => {
                return Err(error);
            }
            _ => {
                let smaller = batch.len().div_ceil(GROWTH);
                step.window = Window::new(smaller, smaller);
                batch.into_iter().rev().for_each(|row| step.inbox.push_front(row));
                Batch::new()
            }
        };
        if run.checks_nesting && stage.traits.contains(Traits::NESTS) {
            output.iter().try_for_each(|row| run.budget.allows_nesting(&row.value))?;
        }
        run.worked(taken + output.len()).await?;
        Ok(output)
    }
}

impl Running<'_> {
    fn take_input(&mut self) -> Batch {
        let window = self.window.next();
        let once_for_each = self.stage.has_effects() && !self.stage.traits.contains(Traits::BLIND);
        if let Some(first) = self.inbox.front_mut().filter(|first| once_for_each && first.bulk > 1) {
            // Merging must not show in how often something is written.
            first.bulk -= 1;
            let mut one = first.clone();
            one.bulk = 1;
            return vec![one];
        }
        self.read_ahead = self.read_ahead.saturating_sub(window);
        if self.inbox.len() <= window {
            std::mem::take(&mut self.inbox).into()
        } else {
            self.inbox.drain(..window).collect()
        }
    }

    /// Fetches in one round trip what this and the following steps will read of the waiting traversers, one by one.
    async fn read_ahead(&mut self, run: &mut Run<'_>) -> Result<()> {
        if self.read_ahead == 0 {
            self.read_ahead = self.inbox.len().min(run.batch_size);
            let values: Vec<_> = self.inbox.iter().take(self.read_ahead).map(|row| &row.value).collect();
            self.stage.lookahead.fetch(run, &values).await?;
        }
        Ok(())
    }
}
