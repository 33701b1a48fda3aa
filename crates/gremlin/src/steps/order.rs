//! `order()`, over all traversers or within one collection.

use std::cmp::Ordering;

use yanus_graph::{Detail, ScanOrder};
use yanus_graph_codec::{Order, Token, compare};
use yanus_gremlin_lang::Arg;

use super::access::Top;
use super::collections::{from_entries, is_collection, items};
use super::prelude::*;
use crate::exec::{Dice, Merger, replace_values};

/// With a limit, traversers past it are thrown out whenever this many more have gathered.
const TOP_K_SLACK: usize = 4096;

#[derive(Default)]
struct Criteria(Vec<(By, Order)>, Dice);

/// A traverser and its sort keys.
type Keyed = (smallvec::SmallVec<[Value; 1]>, Traverser);

impl Criteria {
    fn add(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        let (order, args) = match call.args {
            [args @ .., Arg::Value(Value::Token(Token::Order(order)))] => (*order, args),
            args => (Order::Asc, args),
        };
        self.1 = compiler.strategies.dice;
        self.0.push((By::modulator(Call { args, ..call }, compiler)?, order));
        Ok(())
    }

    fn all(&self) -> &[(By, Order)] {
        static BY_ITSELF: [(By, Order); 1] = [(By::Identity, Order::Asc)];
        if self.0.is_empty() { &BY_ITSELF } else { &self.0 }
    }

    fn plans(&mut self) -> Vec<&mut Plan> {
        By::plans(self.0.iter_mut().map(|(by, _)| by))
    }

    fn shuffles(&self) -> bool {
        self.0.last().is_some_and(|(_, order)| *order == Order::Shuffle)
    }

    fn traits(&self, own: Traits) -> Traits {
        if self.shuffles() { self.1.traits(own - Traits::PER_TRAVERSER) } else { own }
    }

    /// Takes the rows and adds their keys, leaving out those that lack one. An error leaves the rows as they were.
    async fn keyed(&self, run: &mut Run<'_>, scope: &Scope, rows: &mut Batch) -> Result<Vec<Keyed>> {
        let mut columns = Vec::with_capacity(self.all().len());
        // A later key is not asked of a row that lacks an earlier one, where it might fail.
        let mut remaining: Option<Batch> = None;
        for (by, _) in self.all() {
            let asked = remaining.as_ref().unwrap_or(&*rows);
            let (present, mut keys): (Vec<bool>, Vec<Value>) = by
                .evaluate(run, scope, asked)
                .await?
                .into_iter()
                .map(|key| (key.is_some(), key.unwrap_or_default()))
                .unzip();
            // Elements order by id, which a handle does not show, and tokens by name.
            run.txn.detach(&mut keys, Detail::IdAndLabel).await?;
            for key in &mut keys {
                if let Value::Token(token) = key {
                    *key = token.name().into();
                }
            }
            if columns.len() + 1 < self.all().len() && present.contains(&false) {
                let with_key = asked.iter().zip(&present).filter(|(_, present)| **present);
                remaining = Some(with_key.map(|(row, _)| row.clone()).collect());
            }
            columns.push(present.into_iter().zip(keys).map(|(present, key)| present.then_some(key)));
        }
        let with_keys = |row| Some((columns.iter_mut().map(|column| column.next()?).collect::<Option<_>>()?, row));
        Ok(std::mem::take(rows).into_iter().filter_map(with_keys).collect())
    }

    /// Sorts within each parent. Ties keep their order.
    fn sort(&self, run: &mut Run<'_>, rows: &mut [Keyed]) {
        if self.shuffles() {
            rows.sort_by_key(|(_, row)| row.parent);
            let generator = self.1.generator(run);
            rows.chunk_by_mut(|a, b| a.1.parent == b.1.parent).for_each(|own| generator.shuffle(own));
        } else {
            rows.sort_by(|a, b| a.1.parent.cmp(&b.1.parent).then_with(|| self.compare(&a.0, &b.0)));
        }
    }

    fn compare(&self, a: &[Value], b: &[Value]) -> Ordering {
        let by_key = self.all().iter().zip(a.iter().zip(b)).map(|((_, order), (a, b))| match order {
            Order::Asc => compare::order(a, b),
            Order::Desc => compare::order(b, a),
            Order::Shuffle => Ordering::Equal,
        });
        by_key.into_iter().find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}

#[derive(Default)]
pub(crate) struct Sort {
    criteria: Criteria,
    /// A limit follows, so no parent needs more than this many.
    pub(crate) keep: Option<u64>,
}

impl Sort {
    /// What it keeps, if a key's values decide that.
    pub(crate) fn top(&self) -> Option<Top> {
        let (By::Key(key), order @ (Order::Asc | Order::Desc)) = self.criteria.0.first()? else { return None };
        let order = if *order == Order::Asc { ScanOrder::Ascending } else { ScanOrder::Descending };
        let keep = self.keep.filter(|_| {
            self.criteria.0.iter().all(|(by, _)| matches!(by, By::Key(_) | By::Token(yanus_graph_codec::T::Id)))
        })?;
        let later_keys = self.criteria.0[1..]
            .iter()
            .filter_map(|(by, _)| if let By::Key(key) = by { Some(key.clone()) } else { None });
        (!self.criteria.shuffles()).then(|| Top {
            key: key.clone(),
            order,
            keep: keep as usize,
            later_keys: later_keys.collect(),
        })
    }
}

impl Step for Sort {
    fn traits(&self) -> Traits {
        self.criteria.traits(Traits::KEEPS_VALUE | Traits::BARRIER)
    }

    fn start<'p>(&'p self, run: &Run<'_>, _: &Scope) -> Runner<'p> {
        Runner::operator(Sorting { sort: self, rows: Vec::new(), kept: 0, held: run.budget.hold() })
    }

    fn children(&mut self) -> Vec<&mut Plan> {
        self.criteria.plans()
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        self.criteria.add(call, compiler)
    }
}

struct Sorting<'p> {
    sort: &'p Sort,
    rows: Vec<Keyed>,
    /// How many rows were left, in order, when the rest were last thrown out.
    kept: usize,
    held: Held,
}

impl Sorting<'_> {
    fn throw_out(&mut self, run: &mut Run<'_>, keep: usize) {
        self.sort.criteria.sort(run, &mut self.rows);
        let (mut parent, mut count) = (0, 0);
        self.rows.retain(|(_, row)| {
            count = if std::mem::replace(&mut parent, row.parent) == row.parent { count + 1 } else { 1 };
            count <= keep
        });
        self.kept = self.rows.len();
    }

    fn hold(&mut self, from: usize) -> Result<()> {
        self.held.add((self.rows.len() - from) * size_of::<Keyed>())?;
        self.held.add_values(self.rows[from..].iter().flat_map(|(keys, row)| keys.iter().chain([&row.value])))
    }
}

#[async_trait]
impl Operator for Sorting<'_> {
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        let criteria = &self.sort.criteria;
        let Event::Input(batch) = event else {
            if criteria.traits(Traits::BARRIER).contains(Traits::DRAWS) {
                // TinkerPop shuffles equal traversers as one.
                let merged = Merger::merged(self.rows.drain(..).map(|(_, row)| row))?;
                self.rows.extend(merged.into_iter().map(|row| (Default::default(), row)));
            }
            criteria.sort(run, &mut self.rows);
            return Ok(std::mem::take(&mut self.rows).into_iter().map(|(_, row)| row).collect());
        };
        let mut keyed = criteria.keyed(run, flow.scope, batch).await?;
        let keep = self.sort.keep.filter(|_| !criteria.shuffles()).map(|keep| keep as usize);
        if flow.scope.parents == 1 && self.kept > 0 && Some(self.kept) == keep {
            let worst = &self.rows[self.kept - 1].0;
            keyed.retain(|(keys, _)| criteria.compare(keys, worst).is_lt());
        }
        let mut counted = self.rows.len();
        self.rows.append(&mut keyed);
        if let Some(keep) = keep.filter(|_| self.rows.len() >= 2 * self.kept + TOP_K_SLACK) {
            self.throw_out(run, keep);
            self.held.release();
            counted = 0;
        }
        self.hold(counted).map(|()| Batch::new())
    }
}

#[derive(Default)]
pub(crate) struct SortLocal(Criteria);

impl Step for SortLocal {
    transform!(|step| step.0.traits(Traits::PER_TRAVERSER));

    fn children(&mut self) -> Vec<&mut Plan> {
        self.0.plans()
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        self.0.add(call, compiler)
    }
}

#[async_trait]
impl Transform for SortLocal {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let mut members = Batch::new();
        for (index, row) in batch.iter().enumerate().filter(|(_, row)| is_collection(&row.value)) {
            members.extend(items(&row.value).iter().map(|item| Traverser::fresh(item.clone(), index, run.paths)));
            run.budget.allows(members.len() * size_of::<Keyed>())?;
        }
        let mut keyed = self.0.keyed(run, scope, &mut members).await?;
        self.0.sort(run, &mut keyed);
        let mut sorted = keyed.into_iter().map(|(_, member)| member).peekable();
        let rebuild = |(index, row): (usize, &Traverser)| {
            let own = std::iter::from_fn(|| {
                sorted.next_if(|member| member.parent as usize == index).map(|member| member.value)
            });
            Some(match &row.value {
                Value::Map(_) | Value::Tree(_) => from_entries(own),
                value if is_collection(value) => Value::list(own),
                other => other.clone(),
            })
        };
        let values: Vec<_> = batch.iter().enumerate().map(rebuild).collect();
        replace_values(batch, values, run.paths);
        Ok(())
    }
}
