//! Turns bytecode into a plan.

use foldhash::{HashMap, HashSet};
use smol_str::SmolStr;
use yanus_graph_codec::{Operator, Value};
use yanus_gremlin_lang::{Arg, Bytecode, Instruction};

use super::rewrite::rewrite;
use super::schedule::schedule;
use super::strategies::Strategies;
use super::visibility::Guard;
use super::{Call, Plan, Query, Stage, Traits, with_stack};
use crate::exec::{Paths, SideEffect};
use crate::report::Report;
use crate::steps::filter::{Condition, Filter};
use crate::steps::repeat::LoopParts;
use crate::steps::sack::Sacks;
use crate::steps::select::Label;
use crate::steps::service::add_call;
use crate::steps::write::add_property;
use crate::{GremlinError, Result, Rewrites};

/// With no more steps than this that put values inside others, and none in a loop, no value gets dangerously deep.
const HARMLESS_NESTINGS: usize = 8;

/// What is learnt about the whole query while its steps are compiled.
pub(crate) struct Compiler {
    pub(crate) rewrites: Rewrites,
    pub(super) paths: Paths,
    pub(super) has_effects: bool,
    pub(super) side_effects: HashMap<SmolStr, SideEffect>,
    /// `None` once a step may read any label.
    labels_read: Option<HashSet<SmolStr>>,
    nestings: usize,
    /// How many loop bodies enclose the steps being compiled.
    pub(crate) loop_depth: usize,
    /// Whether a step compiled so far gives labels.
    pub(crate) has_labels: bool,
    pub(crate) sacks: Sacks,
    merges_freely: bool,
    pub(crate) strategies: Strategies,
    /// How much of the strategies' criteria has been compiled.
    pub(super) criteria_bytes: usize,
}

impl Query {
    /// The bytecode's nesting must have been checked.
    pub(crate) fn compile(bytecode: &Bytecode, rewrites: Rewrites) -> Result<Self> {
        let mut compiler = Compiler {
            rewrites,
            paths: Paths::default(),
            has_effects: false,
            side_effects: HashMap::default(),
            labels_read: Some(HashSet::default()),
            nestings: 0,
            loop_depth: 0,
            has_labels: false,
            sacks: Sacks::default(),
            merges_freely: true,
            strategies: Strategies::default(),
            criteria_bytes: 0,
        };
        compiler.configure(bytecode)?;
        match bytecode.steps.first().map(|first| first.name.as_str()) {
            Some("V" | "E" | "addV" | "addE" | "mergeV" | "mergeE" | "inject" | "union" | "call" | "io") => {}
            _ => {
                return Err(GremlinError::Invalid(
                    "a traversal starts with V(), E(), addV(), addE(), mergeV(), mergeE(), inject() or union()".into(),
                ));
            }
        }
        let report = bytecode.steps.last().and_then(Report::of);
        let mut plan = compiler.chain(&bytecode.steps[..bytecode.steps.len() - usize::from(report.is_some())], true)?;
        compiler.has_effects = plan.stages.iter().any(Stage::has_effects);
        rewrite(&mut plan, &compiler, true);
        schedule(&mut plan, false);
        let Compiler { paths, side_effects, nestings, merges_freely, strategies, .. } = compiler;
        let references_only = strategies.references_only;
        Ok(Self {
            plan,
            report: report.map(|report| (report, Vec::new())),
            paths,
            side_effects,
            may_nest_deeply: nestings > HARMLESS_NESTINGS,
            merges_freely,
            references_only,
        })
    }
}

impl Compiler {
    pub(crate) fn child(&mut self, bytecode: &Bytecode) -> Result<Plan> {
        self.chain(&bytecode.steps, false)
    }

    /// The only argument, which is a traversal.
    pub(crate) fn only_child(&mut self, call: Call<'_>) -> Result<Plan> {
        match call.args {
            [Arg::Traversal(child)] => self.child(child),
            _ => Err(call.takes("one traversal")),
        }
    }

    /// Every argument, each a traversal.
    pub(crate) fn children(&mut self, call: Call<'_>) -> Result<Vec<Plan>> {
        let child =
            |arg: &Arg| if let Arg::Traversal(child) = arg { self.child(child) } else { Err(call.takes("traversals")) };
        call.args.iter().map(child).collect()
    }

    pub(crate) fn need_paths(&mut self) {
        self.paths = Paths::Full;
        self.need_all_labels();
    }

    pub(crate) fn need_all_labels(&mut self) {
        self.labels_read = None;
    }

    /// From here on, no rewrite may change which traversers are equal, or merge them.
    pub(crate) fn keep_traversers_apart(&mut self) {
        self.merges_freely = false;
        self.rewrites.remove(Rewrites::MERGE_EQUAL | Rewrites::DROP_UNUSED_LABELS);
    }

    /// Notes that a step looks `key` up as `select()` does.
    pub(crate) fn need_label(&mut self, key: &Value) {
        if let (Some(labels), Value::String(label)) = (&mut self.labels_read, key) {
            labels.insert(label.clone());
        }
    }

    pub(super) fn reads_label(&self, label: &str) -> bool {
        self.labels_read.as_ref().is_none_or(|labels| labels.contains(label))
    }

    /// Gives a side effect its first value, unless `withSideEffect` did.
    pub(crate) fn declare(&mut self, name: &SmolStr, empty: Value) {
        self.side_effects.entry(name.clone()).or_insert(SideEffect { value: empty, reducer: Operator::AddAll });
    }

    /// Compiles calls in a row. `root` says that the first one starts the whole traversal.
    pub(crate) fn chain(&mut self, calls: &[Instruction], root: bool) -> Result<Plan> {
        with_stack(|| self.compile_calls(calls, root))
    }

    fn compile_calls(&mut self, calls: &[Instruction], root: bool) -> Result<Plan> {
        let mut plan = Plan::default();
        if Condition::is_infix(calls) && !self.strategies.ignores_infix {
            let (start, rest) = calls.split_at(usize::from(root));
            let (rest, end) = rest.split_at(rest.len() - usize::from(rest.last().is_some_and(is_discard)));
            plan = self.chain(start, root)?;
            plan.push(Filter(Condition::compile(rest, false, self)?));
            plan.stages.extend(self.chain(end, false)?.stages);
            return Ok(plan);
        }

        plan.stages.reserve(calls.len());
        let mut taken_until = 0;
        let mut open_loop: Option<LoopParts> = None;
        let mut guard: Option<Guard> = None;
        for (index, call) in calls.iter().enumerate() {
            plan.stages
                .extend(guard.take_if(|guard| !guard.waits_for(call)).into_iter().flat_map(|guard| guard.plan.stages));
            let call = Call::from(call);
            self.has_labels |= call.name == "as";
            let is_loop_part = LoopParts::takes(call.name);
            if let Some(finished) =
                open_loop.take_if(|parts| !(is_loop_part && parts.lacks(call.name) || call.name == "as"))
            {
                finished.finish(&mut plan)?;
            }
            match call.name {
                _ if is_loop_part => open_loop.get_or_insert_default().add(call, self)?,
                "as" => match &mut open_loop {
                    Some(parts) => parts.labels.extend(call.strings()?),
                    None => plan.push(Label { names: call.strings()?.into() }),
                },
                "call" => {
                    let options = calls[index + 1..].iter().take_while(|next| next.name == "with").count();
                    add_call(&mut plan, call, &calls[index + 1..][..options], root && index == 0, self)?;
                    taken_until = index + options;
                }
                "with" if index <= taken_until && index > 0 => {}
                "property" => add_property(&mut plan, call, self)?,
                "by" | "from" | "option" | "with" => self.modulate(&mut plan, call)?,
                "to" if call
                    .leading(|token| matches!(token, yanus_graph_codec::Token::Direction(_)).then_some(()))
                    .0
                    .is_none() =>
                {
                    self.modulate(&mut plan, call)?;
                }
                _ => guard = self.add_governed(&mut plan, call, root && index == 0)?.or(guard),
            }
            plan.stages
                .iter_mut()
                .rev()
                .take_while(|stage| stage.name.is_empty())
                .for_each(|stage| stage.name = call.name.into());
        }
        plan.stages.extend(guard.into_iter().flat_map(|guard| guard.plan.stages));
        if let Some(finished) = open_loop {
            finished.finish(&mut plan)?;
        }
        let nestings = plan.stages.iter().filter(|stage| stage.traits.contains(Traits::NESTS)).count();
        self.nestings += if self.loop_depth > 0 { nestings * (HARMLESS_NESTINGS + 1) } else { nestings };
        Ok(plan)
    }

    fn modulate(&mut self, plan: &mut Plan, call: Call<'_>) -> Result<()> {
        let stage =
            plan.stages.iter_mut().rfind(|stage| stage.get::<Label>().is_none()).ok_or_else(|| call.misplaced())?;
        // On a step that writes, `with()` passes a provider's options, and there are none.
        if call.name == "with" && stage.traits.contains(Traits::WRITES) {
            return Ok(());
        }
        stage.step.modulate(call, self)?;
        stage.refresh_traits();
        Ok(())
    }
}

/// The step that drivers append for `iterate()`.
fn is_discard(call: &Instruction) -> bool {
    matches!(call.name.as_str(), "discard" | "none") && call.args.is_empty()
}
