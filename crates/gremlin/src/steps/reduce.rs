//! Steps that reduce all traversers to one value: `count`, `sum`, `min`, `max`, `mean` and `fold`.

use std::sync::Arc;

use yanus_graph_codec::{self as codec, number};

use super::operator::combine;
use super::prelude::*;
use crate::exec::unbulk;

pub(crate) struct Count;

impl Step for Count {
    fn traits(&self) -> Traits {
        Traits::REDUCER
    }

    fn start<'p>(&'p self, _: &Run<'_>, scope: &Scope) -> Runner<'p> {
        Runner::operator(Counts(vec![0; scope.parents]))
    }
}

struct Counts(Vec<u64>);

#[async_trait]
impl Operator for Counts {
    async fn handle(&mut self, run: &mut Run<'_>, _: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        if let Event::Input(batch) = event {
            std::mem::take(batch).iter().try_for_each(|row| row.add_bulk_to(&mut self.0[row.parent as usize]))?;
            return Ok(Batch::new());
        }
        Ok(one_for_each_parent(self.0.iter().map(|&count| Some(Value::Long(count as i64))), run))
    }
}

/// The results of a reducing step.
pub(crate) fn one_for_each_parent(values: impl IntoIterator<Item = Option<Value>>, run: &Run<'_>) -> Batch {
    values
        .into_iter()
        .enumerate()
        .filter_map(|(parent, value)| Some(Traverser::fresh(value?, parent, run.paths)))
        .collect()
}

pub(crate) enum Reduction {
    Sum,
    Mean,
    /// `min` or `max`.
    Extreme(codec::Operator),
    Fold(Value, codec::Operator),
    List,
}

/// A reduction under way.
#[derive(Clone, Default)]
pub(crate) struct Accumulator {
    /// `None` until a value has come.
    total: Option<Value>,
    /// How many numbers are in a mean.
    count: i64,
}

impl Accumulator {
    /// Takes `bulk` copies of a value. [`Reduction::List`] is not done here, since it has memory to count.
    pub(crate) fn add(&mut self, reduction: &Reduction, value: &Value, bulk: u64) -> Result<()> {
        let total = self
            .total
            .get_or_insert_with(|| if let Reduction::Fold(seed, _) = reduction { seed.clone() } else { Value::Null });
        match reduction {
            Reduction::Sum | Reduction::Mean if value.is_null() => Ok(()),
            Reduction::Sum | Reduction::Mean if !value.is_number() => Err(GremlinError::wrong_type(
                if matches!(reduction, Reduction::Sum) { "sum" } else { "mean" },
                "numbers",
                value,
            )),
            Reduction::Sum if bulk == 1 => combine(codec::Operator::Sum, total, value),
            // The narrowest factor keeps the type that adding one by one would give.
            Reduction::Sum => combine(codec::Operator::Sum, total, &number::mul(value, &narrowest(bulk as i64))?),
            Reduction::Mean => {
                self.count = self.count.saturating_add(bulk as i64);
                combine(codec::Operator::Sum, total, &number::mul(value, &Value::Long(bulk as i64))?)
            }
            Reduction::Extreme(operator) => combine(*operator, total, value),
            Reduction::Fold(Value::List(_) | Value::Set(_), operator) => {
                combine(*operator, total, &Value::list([value.clone()]))
            }
            Reduction::Fold(_, operator) => combine(*operator, total, value),
            Reduction::List => Ok(()),
        }
    }

    pub(crate) fn finish(self, reduction: &Reduction) -> Result<Option<Value>> {
        Ok(match (reduction, self.total) {
            (Reduction::Mean, Some(sum)) if !sum.is_null() => {
                Some(number::div(&sum, &Value::Double(self.count as f64))?)
            }
            (Reduction::Fold(seed, _), None) => Some(seed.clone()),
            (_, total) => total,
        })
    }
}

fn narrowest(integer: i64) -> Value {
    let narrow = i8::try_from(integer).map(Value::Byte).or_else(|_| i16::try_from(integer).map(Value::Short));
    narrow.or_else(|_| i32::try_from(integer).map(Value::Int)).unwrap_or(Value::Long(integer))
}

pub(crate) struct Reduce(pub(crate) Reduction);

impl Step for Reduce {
    fn traits(&self) -> Traits {
        if matches!(self.0, Reduction::List | Reduction::Fold(..)) {
            Traits::REDUCER | Traits::NESTS
        } else {
            Traits::REDUCER
        }
    }

    fn start<'p>(&'p self, run: &Run<'_>, scope: &Scope) -> Runner<'p> {
        match &self.0 {
            Reduction::List => {
                Runner::operator(Listing { lists: vec![Vec::new(); scope.parents], held: run.budget.hold() })
            }
            reduction => {
                Runner::operator(Reducing { reduction, accumulators: vec![Accumulator::default(); scope.parents] })
            }
        }
    }
}

struct Reducing<'p> {
    reduction: &'p Reduction,
    accumulators: Vec<Accumulator>,
}

#[async_trait]
impl Operator for Reducing<'_> {
    async fn handle(&mut self, run: &mut Run<'_>, _: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        let Event::Input(batch) = event else {
            let results: Vec<_> = self
                .accumulators
                .drain(..)
                .map(|accumulator| accumulator.finish(self.reduction))
                .collect::<Result<_>>()?;
            return Ok(one_for_each_parent(results, run));
        };
        for row in std::mem::take(batch) {
            let accumulator = &mut self.accumulators[row.parent as usize];
            if matches!(self.reduction, Reduction::Fold(..)) {
                // An operator may tell one copy from several.
                for _ in 0..row.bulk {
                    accumulator.add(self.reduction, &row.value, 1)?;
                    run.worked(0).await?;
                }
            } else {
                accumulator.add(self.reduction, &row.value, row.bulk)?;
            }
        }
        Ok(Batch::new())
    }
}

struct Listing {
    lists: Vec<Vec<Value>>,
    held: Held,
}

#[async_trait]
impl Operator for Listing {
    async fn handle(&mut self, run: &mut Run<'_>, _: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        let Event::Input(batch) = event else {
            return Ok(one_for_each_parent(self.lists.drain(..).map(|list| Some(Value::List(Arc::new(list)))), run));
        };
        for row in std::mem::take(batch) {
            unbulk(&mut self.lists[row.parent as usize], row.value, row.bulk, &mut self.held)?;
        }
        Ok(Batch::new())
    }
}
