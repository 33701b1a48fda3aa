//! Sacks, which traversers carry along, and the barrier at which they merge.

use foldhash::HashMap;
use yanus_graph_codec::{self as codec, Barrier, Token, number};

use super::barrier::{Gather, Whole, wait_for_all};
use super::operator::combine;
use super::prelude::*;
use crate::exec::replace_values;

/// What `withSack` and `withBulk` say.
#[derive(Clone, Default)]
pub(crate) struct Sacks {
    /// A traverser stores no sack until it gets another.
    pub(crate) initial: Value,
    /// How the sacks of equal traversers combine. Without it, traversers that have a sack stay apart.
    pub(crate) merger: Option<codec::Operator>,
    /// Merged traversers count as one.
    pub(crate) single_bulk: bool,
}

impl Sacks {
    fn of(&self, row: &Traverser) -> Value {
        row.sack().unwrap_or(&self.initial).clone()
    }
}

pub(crate) fn add_sack(plan: &mut Plan, call: Call<'_>, compiler: &Compiler) -> Result<()> {
    let sacks = compiler.sacks.clone();
    match call.values()?.as_slice() {
        [] => plan.push(ReadSack(sacks)),
        [Value::Token(Token::Operator(operator))] => plan.push(UpdateSack { sacks, operator: *operator, by: None }),
        _ => return Err(call.takes("at most an operator")),
    }
    Ok(())
}

struct ReadSack(Sacks);

impl Step for ReadSack {
    transform!(Traits::PER_TRAVERSER);
}

#[async_trait]
impl Transform for ReadSack {
    async fn apply(&self, run: &mut Run<'_>, _: &Scope, batch: &mut Batch) -> Result<()> {
        let sacks: Vec<_> = batch.iter().map(|row| Some(self.0.of(row))).collect();
        replace_values(batch, sacks, run.paths);
        Ok(())
    }
}

/// A traverser for which the modulator has no value is dropped.
struct UpdateSack {
    sacks: Sacks,
    operator: codec::Operator,
    by: Option<By>,
}

impl Step for UpdateSack {
    transform!(Traits::FILTER);

    fn children(&mut self) -> Vec<&mut Plan> {
        By::plans(&mut self.by)
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        By::set_once(&mut self.by, "Sack", call, compiler)
    }
}

#[async_trait]
impl Transform for UpdateSack {
    async fn apply(&self, run: &mut Run<'_>, scope: &Scope, batch: &mut Batch) -> Result<()> {
        let (mut values, mut held) = (By::or_identity(&self.by).evaluate(run, scope, batch).await?, run.budget.hold());
        for (row, value) in batch.iter().zip(&mut values) {
            if let Some(value) = value {
                let mut sack = self.sacks.of(row);
                combine(self.operator, &mut sack, value)?;
                held.add_values([&sack])?;
                *value = sack;
            }
        }
        let mut sacks = values.into_iter();
        batch.retain_mut(|row| sacks.next().flatten().map(|sack| row.replace_sack(Some(sack))).is_some());
        Ok(())
    }
}

/// Where merging shows in an answer, `barrier()` is the one step that does it.
pub(crate) fn add_barrier(plan: &mut Plan, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
    let normalizes = match call.values()?.as_slice() {
        [] => false,
        [size] if size.as_i64().is_some() => false,
        [Value::Token(Token::Barrier(Barrier::NormSack))] => true,
        _ => return Err(call.takes("at most a size or normSack")),
    };
    if normalizes || compiler.sacks.merger.is_some() || compiler.sacks.single_bulk {
        compiler.keep_traversers_apart();
        plan.push(SackBarrier { sacks: compiler.sacks.clone(), normalizes });
    } else {
        plan.push(Gather);
    }
    Ok(())
}

struct SackBarrier {
    sacks: Sacks,
    /// Scales each parent's sacks so that they add up to one.
    normalizes: bool,
}

impl Step for SackBarrier {
    fn traits(&self) -> Traits {
        Traits::KEEPS_VALUE | Traits::BARRIER
    }

    fn start<'p>(&'p self, run: &Run<'_>, _: &Scope) -> Runner<'p> {
        wait_for_all(self, run)
    }
}

#[async_trait]
impl Whole for SackBarrier {
    async fn finish(&self, _: &mut Run<'_>, scope: &Scope, rows: Batch) -> Result<Batch> {
        let (mut merged, mut places) = (Vec::<(Traverser, Value)>::new(), HashMap::default());
        for mut row in rows {
            let sack = self.sacks.of(&row);
            row.replace_sack(None);
            let may_merge = sack.is_null() || self.sacks.merger.is_some();
            let place = if may_merge { *places.entry(row.likeness()).or_insert(merged.len()) } else { merged.len() };
            let Some((first, total)) = merged.get_mut(place) else {
                merged.push((row, sack));
                continue;
            };
            if !self.sacks.single_bulk {
                row.add_bulk_to(&mut first.bulk)?;
            }
            self.sacks.merger.map_or(Ok(()), |merger| combine(merger, total, &sack))?;
        }
        if self.normalizes {
            let mut totals = vec![Value::Double(0.0); scope.parents];
            for (row, sack) in &mut merged {
                *sack = number::mul(sack, &Value::Long(row.bulk as i64))?;
                combine(codec::Operator::Sum, &mut totals[row.parent as usize], sack)?;
            }
            for (row, sack) in &mut merged {
                *sack = number::div(sack, &totals[row.parent as usize])?;
            }
        }
        Ok(merged.into_iter().map(|(mut row, sack)| (row.replace_sack(Some(sack)), row).1).collect())
    }
}
