//! The strategies that change what a traversal sees and writes: Subgraph, Partition and ElementId.
//!
//! Each step that reaches elements is followed by filters, written as bytecode and compiled with these strategies off.
//! [`Compiler::visibility`] gives the same filters for elements that come from anywhere else.

use smol_str::SmolStr;
use yanus_graph_codec::layout::ElementKind;
use yanus_graph_codec::{Direction, GType, T, Token, Value};
use yanus_gremlin_lang::{Arg, Bytecode, Instruction, Predicate};

use super::strategies::Subgraph;
use super::{Call, Compiler, Plan};
use crate::steps::filter::Condition;
use crate::steps::has::is_plain_test;
use crate::steps::merge::Merge;
use crate::steps::write::{EnsureId, SetProperty};
use crate::{GremlinError, Result};

/// The most text that all copies of a query's criteria may come to.
const MOST_CRITERIA_BYTES: usize = 16 << 20;

/// The filters for one step. They wait until the calls that belong with the step have been compiled, so that a scan
/// keeps its `has()` tests and a new element its properties.
pub(super) struct Guard {
    pub(super) plan: Plan,
    follows_write: bool,
}

impl Guard {
    pub(super) fn waits_for(&self, call: &Instruction) -> bool {
        let is_hop = matches!(call.args.first(), Some(Arg::Value(Value::Token(Token::Direction(_)))));
        match call.name.as_str() {
            "as" | "with" => true,
            "property" | "from" | "to" => self.follows_write && !is_hop,
            _ => !self.follows_write && is_plain_test(call),
        }
    }
}

impl Compiler {
    /// What a vertex or an edge must meet to be seen, as by `V()` or `E()`. `None` if all are.
    pub(crate) fn visibility(&mut self, kind: ElementKind) -> Result<Option<Condition>> {
        let filters = match kind {
            ElementKind::Vertex => self.vertex_filters(),
            ElementKind::Edge => self.edge_filters(&["outV", "inV"]),
        };
        self.condition(&filters)
    }

    /// What a property must meet to be seen. `None` if all are.
    pub(crate) fn property_visibility(&mut self) -> Result<Option<Condition>> {
        self.condition(&self.property_filters())
    }

    /// The meta-property that each new vertex property gets.
    pub(crate) fn property_partition(&self) -> Option<(SmolStr, Value)> {
        let partition = self.strategies.partition.as_ref().filter(|partition| partition.includes_properties)?;
        Some((partition.key.clone(), partition.write.clone()))
    }

    /// Adds a step as the strategies would have it.
    pub(super) fn add_governed(&mut self, plan: &mut Plan, call: Call<'_>, is_start: bool) -> Result<Option<Guard>> {
        let strategies = &self.strategies;
        if strategies.subgraph.is_none() && strategies.partition.is_none() && strategies.id_key.is_none() {
            return self.add_step(plan, call, is_start).map(|()| None);
        }
        self.add_guarded(plan, call, is_start)
    }

    fn add_guarded(&mut self, plan: &mut Plan, call: Call<'_>, is_start: bool) -> Result<Option<Guard>> {
        let calls = self
            .replacement(call)
            .unwrap_or_else(|| vec![Instruction { name: call.name.into(), args: call.args.to_vec() }]);
        for call in &calls {
            match call.name.as_str() {
                "values" | "properties" => self.add_properties(plan, call)?,
                "out" | "in" | "both" | "to" => self.add_hop(plan, call)?,
                _ => self.add_step(plan, call.into(), is_start)?,
            }
        }
        let partition = self.strategies.partition.as_ref().map(|own| (own.key.clone(), own.write.clone()));
        let filters = match call.name {
            "V" | "out" | "in" | "both" | "to" | "outV" | "inV" | "bothV" | "otherV" | "toV" => self.vertex_filters(),
            "E" => self.edge_filters(&["outV", "inV"]),
            "outE" | "inE" | "bothE" | "toE" => self.edge_filters(&["otherV"]),
            "addV" | "addE" => {
                // Set last, so that it wins over a property of the same key.
                let mut guard = Plan::default();
                partition.into_iter().for_each(|(key, value)| guard.push(SetProperty::constant(key, value)));
                self.strategies.id_key.iter().for_each(|key| guard.push(EnsureId(key.clone())));
                let filters = self.criterion(if call.name == "addV" { |all| &all.vertices } else { |all| &all.edges });
                guard.stages.extend(self.ungoverned(&filters)?.stages);
                return Ok(Some(Guard { plan: guard, follows_write: true }));
            }
            _ => {
                if let Some(merge) = plan.stages.last_mut().and_then(|stage| stage.get_mut::<Merge>()) {
                    merge.partition = partition;
                }
                return Ok(None);
            }
        };
        Ok(Some(Guard { plan: self.ungoverned(&filters)?, follows_write: false }))
    }

    /// Under `ElementIdStrategy`, the calls that use a property where `call` uses ids.
    fn replacement(&self, call: Call<'_>) -> Option<Vec<Instruction>> {
        let key = Arg::from(self.strategies.id_key.clone()?);
        let is_id = |id: &Value| !matches!(id, Value::Vertex(_) | Value::Edge(_));
        let has_one_of = |ids| Instruction::new("has", vec![key.clone(), within(ids)]);
        Some(match (call.name, call.args) {
            ("id", []) => vec![Instruction::new("values", vec![key])],
            ("has", [Arg::Value(Value::Token(Token::T(T::Id))), test]) | ("hasId", [test @ Arg::Predicate(_)]) => {
                vec![Instruction::new("has", vec![key, test.clone()])]
            }
            ("hasId", _) => vec![has_one_of(call.flattened().ok()?)],
            ("V" | "E", [_, ..]) => {
                let ids = call.flattened().ok().filter(|ids| ids.iter().all(is_id))?;
                vec![Instruction { name: call.name.into(), args: Vec::new() }, has_one_of(ids)]
            }
            _ => return None,
        })
    }

    /// With a criterion for edges, a hop stops at each edge. As in TinkerPop, a path shows that.
    fn add_hop(&mut self, plan: &mut Plan, call: &Instruction) -> Result<()> {
        let filters = self.criterion(|all| &all.edges);
        if filters.is_empty() {
            return self.add_step(plan, call.into(), false);
        }
        let direction = Direction::ALL.iter().find(|direction| direction.name().eq_ignore_ascii_case(&call.name));
        let args = direction.map(|&direction| Arg::Value(direction.into())).into_iter().chain(call.args.clone());
        let calls = [vec![Instruction::new("toE", args.collect())], filters, vec![bare("otherV")]].concat();
        plan.stages.extend(self.ungoverned(&calls)?.stages);
        Ok(())
    }

    fn add_properties(&mut self, plan: &mut Plan, call: &Instruction) -> Result<()> {
        let filters = self.property_filters();
        if filters.is_empty() {
            return self.add_step(plan, call.into(), false);
        }
        if self.property_partition().is_some_and(|(key, _)| call.args.contains(&key.into())) {
            return Err(GremlinError::Invalid("Cannot explicitly request the partitionKey in the traversal".into()));
        }
        let mut calls = [vec![Instruction::new("properties", call.args.clone())], filters].concat();
        calls.extend((call.name == "values").then(|| bare("value")));
        plan.stages.extend(self.ungoverned(&calls)?.stages);
        Ok(())
    }

    fn vertex_filters(&self) -> Vec<Instruction> {
        [self.in_partition(), self.criterion(|all| &all.vertices)].concat()
    }

    /// `ends` are the steps to the vertices that are not yet known to be visible.
    fn edge_filters(&self, ends: &[&'static str]) -> Vec<Instruction> {
        let mut filters = [self.in_partition(), self.criterion(|all| &all.edges)].concat();
        let at_end = self.criterion(|all| if all.checks_adjacent { &all.vertices } else { &None });
        if !at_end.is_empty() {
            filters
                .extend(ends.iter().map(|end| with_children("filter", [[vec![bare(end)], at_end.clone()].concat()])));
        }
        filters
    }

    fn property_filters(&self) -> Vec<Instruction> {
        let (mut filters, mut on_vertices) = (Vec::new(), self.criterion(|all| &all.vertex_properties));
        if let Some((key, _)) = self.property_partition() {
            filters.push(with_children("not", [vec![Instruction::new("hasKey", vec![key.into()])]]));
            on_vertices.extend(self.in_partition());
        }
        if !on_vertices.is_empty() {
            let of_vertex = Predicate { name: "typeOf".into(), args: vec![Arg::Value(GType::VProperty.into())] };
            let is_other = with_children("not", [vec![Instruction::new("is", vec![Arg::Predicate(of_vertex)])]]);
            filters.push(with_children("or", [vec![is_other], on_vertices]));
        }
        filters
    }

    fn in_partition(&self) -> Vec<Instruction> {
        let partition = self.strategies.partition.iter();
        partition.map(|own| Instruction::new("has", vec![own.key.clone().into(), within(own.read.clone())])).collect()
    }

    /// Plain tests stay as they are, so that a scan can take them over.
    fn criterion(&self, pick: fn(&Subgraph) -> &Option<Bytecode>) -> Vec<Instruction> {
        match self.strategies.subgraph.as_deref().and_then(|subgraph| pick(subgraph).as_ref()) {
            None => Vec::new(),
            Some(criterion) if criterion.steps.iter().all(is_plain_test) => criterion.steps.clone(),
            Some(criterion) => vec![with_children("filter", [criterion.steps.clone()])],
        }
    }

    fn condition(&mut self, filters: &[Instruction]) -> Result<Option<Condition>> {
        let condition = |plan| Condition::Reaches { plan, start: None, end: None };
        (!filters.is_empty()).then(|| self.ungoverned(filters).map(condition)).transpose()
    }

    fn ungoverned(&mut self, calls: &[Instruction]) -> Result<Plan> {
        self.criteria_bytes += self.strategies.criteria_length;
        if self.criteria_bytes > MOST_CRITERIA_BYTES {
            let fault = "the strategies' criteria, copied to each step that they apply to, come to more than";
            return Err(GremlinError::Invalid(format!("{fault} {MOST_CRITERIA_BYTES} bytes")));
        }
        let strategies = &mut self.strategies;
        let suspended = (strategies.subgraph.take(), strategies.partition.take(), strategies.id_key.take());
        let plan = self.chain(calls, false);
        (self.strategies.subgraph, self.strategies.partition, self.strategies.id_key) = suspended;
        plan
    }

    /// The key that `property(T.id, ..)` sets instead of the id.
    pub(crate) fn id_key(&self) -> Option<SmolStr> {
        self.strategies.id_key.clone()
    }
}

fn bare(name: &'static str) -> Instruction {
    Instruction::new(name, Vec::new())
}

fn with_children(name: &'static str, children: impl IntoIterator<Item = Vec<Instruction>>) -> Instruction {
    let child = |steps| Arg::Traversal(Bytecode { sources: Vec::new(), steps });
    Instruction::new(name, children.into_iter().map(child).collect())
}

fn within(values: Vec<Value>) -> Arg {
    Arg::Predicate(Predicate { name: "within".into(), args: values.into_iter().map(Arg::Value).collect() })
}
