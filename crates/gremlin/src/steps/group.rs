//! `group` and `groupCount`. With a name they add to a side effect and pass their input on; without, they reduce.

use std::sync::Arc;

use foldhash::fast::RandomState;
use indexmap::{IndexMap, IndexSet};
use yanus_graph_codec::{Map, number};
use yanus_gremlin_lang::Arg;

use super::barrier::Waiting;
use super::map;
use super::prelude::*;
use super::reduce::{Reduce, Reduction, one_for_each_parent};
use crate::exec::java_bucket;

pub(super) fn traits_of(name: &Option<SmolStr>) -> Traits {
    Traits::NESTS
        | if name.is_some() { Traits::KEEPS_VALUE | Traits::BARRIER | Traits::UPDATES } else { Traits::REDUCER }
}

fn side_effect_name(call: Call<'_>, compiler: &mut Compiler) -> Result<Option<SmolStr>> {
    let name = call.optional_string()?;
    name.iter().for_each(|name| compiler.declare(name, Map::default().into()));
    Ok(name)
}

/// One map for each parent.
fn maps_by_parent(entries: impl IntoIterator<Item = ((u32, Value), Value)>, parents: usize, run: &Run<'_>) -> Batch {
    let mut maps = vec![Map::default(); parents];
    for ((parent, key), value) in entries {
        maps[parent as usize].insert(key, value);
    }
    one_for_each_parent(maps.into_iter().map(|map| Some(map.into())), run)
}

pub(crate) struct GroupCount {
    name: Option<SmolStr>,
    key: Option<By>,
    /// Its input is the labels themselves, from the stored counts.
    pub(crate) takes_labels: bool,
}

impl GroupCount {
    pub(crate) fn compile(call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        Ok(Self { name: side_effect_name(call, compiler)?, key: None, takes_labels: false })
    }

    /// Labels come in their own order, since the stored counts know no other.
    pub(crate) fn is_by_label(&self) -> bool {
        self.is_reducer() && matches!(self.key, Some(By::Token(yanus_graph_codec::T::Label)))
    }

    pub(crate) fn is_reducer(&self) -> bool {
        self.name.is_none()
    }
}

impl Step for GroupCount {
    fn traits(&self) -> Traits {
        traits_of(&self.name)
    }

    fn start<'p>(&'p self, run: &Run<'_>, _: &Scope) -> Runner<'p> {
        Runner::operator(Tallying {
            step: self,
            counts: IndexMap::default(),
            passing: Waiting::new(run),
            held: run.budget.hold(),
        })
    }

    fn children(&mut self) -> Vec<&mut Plan> {
        By::plans(&mut self.key)
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        By::set_once(&mut self.key, "GroupCount", call, compiler)
    }
}

struct Tallying<'p> {
    step: &'p GroupCount,
    counts: IndexMap<(u32, Value), u64, RandomState>,
    passing: Waiting,
    held: Held,
}

#[async_trait]
impl Operator for Tallying<'_> {
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        if let Event::Input(batch) = event {
            let by = By::or_identity(if self.step.takes_labels { &None } else { &self.step.key });
            let keys = by.evaluate(run, flow.scope, batch).await?;
            let (mut batch, known) = (std::mem::take(batch), self.counts.len());
            for (row, key) in batch.iter().zip(keys) {
                if let Some(key) = key {
                    row.add_bulk_to(self.counts.entry((row.parent, key)).or_default())?;
                }
            }
            self.held.add_values(self.counts[known..].keys().map(|(_, key)| key))?;
            if !self.step.is_reducer() {
                self.passing.add(&mut batch)?;
            }
            return Ok(Batch::new());
        }
        if self.step.is_by_label() {
            self.counts.sort_by(|(_, a), _, (_, b), _| yanus_graph_codec::compare::order(a, b));
        }
        let counts = self.counts.drain(..).map(|(key, count)| (key, Value::Long(count as i64)));
        let Some(name) = &self.step.name else { return Ok(maps_by_parent(counts, flow.scope.parents, run)) };
        let Value::Map(totals) = &mut run.side_effects.declared(name).value else {
            return Err(GremlinError::Evaluation(format!("groupCount() needs the side effect {name} to be a map")));
        };
        let totals = Arc::make_mut(totals);
        let known = totals.len();
        for ((_, key), count) in counts {
            let total = totals.entry(key).or_insert(Value::Long(0));
            *total = number::add(total, &count)?;
        }
        let added: Vec<Value> = totals[known..].keys().cloned().collect();
        run.side_effects.held.add_values(&added)?;
        Ok(self.passing.take())
    }
}

pub(crate) struct Group {
    name: Option<SmolStr>,
    key: Option<By>,
    /// Gives each group's value from its members. Shared with the side effect, which is reduced when it is read.
    value: Arc<Plan>,
    has_own_value: bool,
}

impl Group {
    pub(crate) fn compile(call: Call<'_>, compiler: &mut Compiler) -> Result<Self> {
        let value = Arc::new(Plan::of(Reduce(Reduction::List)));
        Ok(Self { name: side_effect_name(call, compiler)?, key: None, value, has_own_value: false })
    }
}

impl Step for Group {
    fn traits(&self) -> Traits {
        traits_of(&self.name)
    }

    fn start<'p>(&'p self, run: &Run<'_>, _: &Scope) -> Runner<'p> {
        let groups = PendingGroups::new(self.value.clone());
        Runner::operator(Grouping { step: self, groups, passing: Waiting::new(run), held: run.budget.hold() })
    }

    fn children(&mut self) -> Vec<&mut Plan> {
        let mut plans = By::plans(&mut self.key);
        plans.extend(Arc::get_mut(&mut self.value));
        plans
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        if self.key.is_none() || call.name != "by" {
            self.key = Some(By::modulator(call, compiler)?);
            return Ok(());
        }
        if std::mem::replace(&mut self.has_own_value, true) {
            return Err(GremlinError::Invalid(
                "The key and value traversals for group()-step have already been set".into(),
            ));
        }
        self.value = Arc::new(match By::from_args(call, compiler)? {
            By::Plan(plan)
                if plan.stages.iter().any(|stage| {
                    stage.traits.intersects(Traits::STATEFUL) && !stage.traits.contains(Traits::UPDATES)
                }) =>
            {
                plan
            }
            // With nothing to reduce them, the last member that has a value gives the group's.
            by if matches!(call.args, [Arg::Traversal(_)]) => {
                let mut last = Plan::of(map::Map(by.productive(compiler)));
                last.push(super::range::Tail(1));
                last
            }
            simple => {
                let mut listed = Plan::of(map::Map(simple));
                listed.push(Reduce(Reduction::List));
                listed
            }
        });
        Ok(())
    }
}

/// The members of groups, each tagged with its group as parent, so that one run of the value traversal reduces all.
pub(crate) struct PendingGroups {
    value: Arc<Plan>,
    keys: IndexSet<(u32, Value), RandomState>,
    members: Batch,
    /// How many members there were when the side effect was last read.
    reduced: usize,
}

impl PendingGroups {
    fn new(value: Arc<Plan>) -> Self {
        Self { value, keys: IndexSet::default(), members: Batch::new(), reduced: 0 }
    }

    fn add(&mut self, key: (u32, Value), mut member: Traverser) {
        member.parent = self.keys.insert_full(key).0 as u32;
        self.members.push(member);
    }

    pub(crate) fn is_stale(&self) -> bool {
        self.reduced < self.members.len()
    }

    /// The groups as a side effect shows them.
    pub(crate) async fn reduce(&mut self, run: &mut Run<'_>) -> Result<Map> {
        let entries = self.entries(run, &Scope::root(), self.members.clone()).await?;
        self.reduced = self.members.len();
        Ok(entries.into_iter().map(|((_, key), value)| (key, value)).collect())
    }

    /// A group for which the value traversal gives nothing is left out.
    async fn entries(
        &self,
        run: &mut Run<'_>,
        scope: &Scope,
        mut members: Batch,
    ) -> Result<Vec<((u32, Value), Value)>> {
        let mut keys: Vec<_> = self.keys.iter().enumerate().collect();
        if self.value.all_traits().contains(Traits::DRAWS) {
            // Which group gets which of a seed's numbers follows the order of TinkerPop's hash map.
            let mut sizes = vec![0; self.keys.iter().map(|key| key.0 as usize + 1).max().unwrap_or(0)];
            self.keys.iter().for_each(|key| sizes[key.0 as usize] += 1);
            keys.sort_by_key(|(_, (parent, key))| (*parent, java_bucket(key, sizes[*parent as usize])));
            let mut ranks = vec![0; keys.len()];
            keys.iter().zip(0..).for_each(|(&(group, _), rank)| ranks[group] = rank);
            members.iter_mut().for_each(|member| member.parent = ranks[member.parent as usize]);
            members.sort_by_key(|member| member.parent);
        }
        let values = run.first_accepted(scope.child(self.keys.len()), &self.value, members, |_| true).await?;
        Ok(keys.into_iter().zip(values).filter_map(|((_, key), value)| Some((key.clone(), value?))).collect())
    }
}

struct Grouping<'p> {
    step: &'p Group,
    groups: PendingGroups,
    passing: Waiting,
    held: Held,
}

#[async_trait]
impl Operator for Grouping<'_> {
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        if let Event::Input(batch) = event {
            let keys = By::or_identity(&self.step.key).evaluate(run, flow.scope, batch).await?;
            self.held.add_rows(batch)?;
            if self.step.name.is_some() {
                self.passing.add(&mut batch.clone())?;
            }
            for (row, key) in std::mem::take(batch).into_iter().zip(keys) {
                if let Some(key) = key {
                    self.groups.add((row.parent, key), row);
                }
            }
            return Ok(Batch::new());
        }
        let members = std::mem::take(&mut self.groups.members);
        let Some(name) = &self.step.name else {
            let entries = Box::pin(self.groups.entries(run, flow.scope, members)).await?;
            return Ok(maps_by_parent(entries, flow.scope.parents, run));
        };
        run.side_effects.held.add_rows(&members)?;
        let shared =
            run.side_effects.groups.entry(name.clone()).or_insert_with(|| PendingGroups::new(self.step.value.clone()));
        for member in members {
            shared.add((0, self.groups.keys[member.parent as usize].1.clone()), member);
        }
        Ok(self.passing.take())
    }
}
