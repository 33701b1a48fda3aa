//! A traversal as a chain of steps, and what the planner knows of each.

mod by;
mod call;
mod compile;
mod lookahead;
mod rewrite;
mod schedule;
mod source;
mod strategies;
mod visibility;
mod vocabulary;

use std::any::Any;

use foldhash::HashMap;
use smol_str::SmolStr;
use yanus_gremlin_lang::{Arg, Bytecode};

pub(crate) use by::{By, Ring};
pub(crate) use call::Call;
pub(crate) use compile::Compiler;
pub(crate) use lookahead::Lookahead;

use crate::exec::{Paths, Run, Runner, Scope, SideEffect};
use crate::report::{Outline, Report};
use crate::{GremlinError, Result};

/// How deeply traversals, predicates and collections may nest within a traversal. Running one recurses as deeply.
const DEEPEST_NESTING: usize = 64;

/// A compiled traversal.
pub(crate) struct Query {
    pub(crate) plan: Plan,
    /// What to give in place of its results, and about which steps.
    pub(crate) report: Option<(Report, Vec<Outline>)>,
    pub(crate) paths: Paths,
    pub(crate) side_effects: HashMap<SmolStr, SideEffect>,
    /// Whether values could grow so deep, or share so much, that they have to be measured as they are made.
    pub(crate) may_nest_deeply: bool,
    /// False where merging equal traversers would show in sacks.
    pub(crate) merges_freely: bool,
    /// Elements in results have only their id and label.
    pub(crate) references_only: bool,
}

#[derive(Default)]
pub(crate) struct Plan {
    pub(crate) stages: Vec<Stage>,
}

impl Plan {
    pub(crate) fn of(step: impl Step) -> Self {
        Self { stages: vec![Stage::new(step)] }
    }

    pub(crate) fn push(&mut self, step: impl Step) {
        self.stages.push(Stage::new(step));
    }

    /// The traits of all its steps and their children.
    pub(crate) fn all_traits(&self) -> Traits {
        self.stages.iter().fold(Traits::empty(), |all, stage| all | stage.all_traits)
    }

    /// Whether stopping at the first result would save nothing.
    pub(crate) fn ends_reduced(&self) -> bool {
        self.stages.last().is_some_and(|stage| stage.traits.contains(Traits::REDUCES))
    }
}

/// A step in its place in a plan.
pub(crate) struct Stage {
    pub(crate) step: Box<dyn Step>,
    /// For reports: the call that it came from.
    pub(crate) name: SmolStr,
    pub(crate) traits: Traits,
    /// Its own traits and those of its children.
    pub(crate) all_traits: Traits,
    pub(crate) child_traits: Traits,
    /// Takes one traverser at a time, since writes or side effects happen around it.
    pub(crate) sequential: bool,
    /// A later step may stop before this one is done.
    pub(crate) limited: bool,
    pub(crate) lookahead: Lookahead,
}

impl Stage {
    pub(crate) fn new(step: impl Step) -> Self {
        let mut stage = Self {
            step: Box::new(step),
            name: SmolStr::new_static(""),
            traits: Traits::empty(),
            all_traits: Traits::empty(),
            child_traits: Traits::empty(),
            sequential: false,
            limited: false,
            lookahead: Lookahead::default(),
        };
        stage.refresh_traits();
        stage
    }

    /// Call this after changing the step.
    pub(crate) fn refresh_traits(&mut self) {
        self.child_traits = self.step.children().iter().fold(Traits::empty(), |all, child| all | child.all_traits());
        self.traits = self.step.traits();
        self.all_traits = self.traits | self.child_traits;
    }

    /// Whether handling one traverser can change what the next one sees. A barrier's own update comes after them all.
    pub(crate) fn has_effects(&self) -> bool {
        self.all_traits.intersects(Traits::WRITES | Traits::STEPWISE)
            || self.child_traits.intersects(Traits::UPDATES | Traits::DRAWS)
    }

    pub(crate) fn get<S: Step>(&self) -> Option<&S> {
        (&*self.step as &dyn Any).downcast_ref()
    }

    pub(crate) fn get_mut<S: Step>(&mut self) -> Option<&mut S> {
        (&mut *self.step as &mut dyn Any).downcast_mut()
    }
}

pub(crate) trait Step: Any + Send + Sync {
    /// Its own traits, without those of its children.
    fn traits(&self) -> Traits;

    fn start<'p>(&'p self, run: &Run<'_>, scope: &Scope) -> Runner<'p>;

    fn children(&mut self) -> Vec<&mut Plan> {
        Vec::new()
    }

    /// Takes a call such as `by()` or `from()` that follows the step.
    fn modulate(&mut self, call: Call<'_>, _compiler: &mut Compiler) -> Result<()> {
        Err(call.misplaced())
    }

    /// Says what it reads of the elements that come to it.
    fn reads(&self, _lookahead: &mut Lookahead) {}
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Traits: u16 {
        /// Treats each traverser alone, and equal ones alike.
        const PER_TRAVERSER = 1;
        /// Passes traversers on with the value that they came with.
        const KEEPS_VALUE = 1 << 1;
        /// Gives nothing until it has all its input.
        const BARRIER = 1 << 2;
        /// A barrier that gives at most one result.
        const REDUCES = 1 << 3;
        /// What it does with a traverser depends on those before it.
        const REMEMBERS = 1 << 4;
        /// Changes the graph.
        const WRITES = 1 << 5;
        /// Changes a side effect.
        const UPDATES = 1 << 6;
        /// Writes, but gives nothing and does not depend on its own earlier writes, so it may take a batch.
        const BLIND = 1 << 7;
        /// Passes its children's results on as they come, so later writes fall between them.
        const STREAMS_CHILDREN = 1 << 8;
        /// May run without end.
        const LOOPS = 1 << 9;
        /// Puts values inside new ones.
        const NESTS = 1 << 10;
        /// Draws seeded random numbers.
        const DRAWS = 1 << 14;
        /// Updates or draws as each traverser passes, and not after them all.
        const STEPWISE = 1 << 15;

        const FILTER = Self::PER_TRAVERSER.bits() | Self::KEEPS_VALUE.bits();
        const REDUCER = Self::BARRIER.bits() | Self::REDUCES.bits();
        /// With either, a traversal's answer depends on which traversers it gets together.
        const STATEFUL = Self::BARRIER.bits() | Self::REMEMBERS.bits();
    }
}

/// Whether a traversal has a step that changes the graph.
pub fn writes(bytecode: &Bytecode) -> bool {
    let (mut next, mut waiting) = (Some(bytecode), Vec::new());
    while let Some(traversal) = next {
        for call in &traversal.steps {
            if matches!(call.name.as_str(), "addV" | "addE" | "property" | "drop" | "mergeV" | "mergeE")
                || crate::steps::service::changes_graph(call)
            {
                return true;
            }
            waiting.extend(
                call.args.iter().filter_map(|arg| if let Arg::Traversal(child) = arg { Some(child) } else { None }),
            );
        }
        next = waiting.pop();
    }
    false
}

pub(crate) fn check_nesting(depth: usize) -> Result<()> {
    if depth > DEEPEST_NESTING {
        Err(GremlinError::Invalid(format!("the traversal is nested more than {DEEPEST_NESTING} deep")))
    } else {
        Ok(())
    }
}

/// Children are compiled and polled within their parents, which can take more stack than the caller's thread has.
pub(crate) fn with_stack<T>(work: impl FnOnce() -> T) -> T {
    const NEEDED: usize = 256 << 10;
    const ADDED: usize = 4 << 20;
    stacker::maybe_grow(NEEDED, ADDED, work)
}
