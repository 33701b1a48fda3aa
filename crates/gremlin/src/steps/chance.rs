//! Steps whose results rest on chance or on the clock: `coin`, `sample` and `timeLimit`.

use std::time::{Duration, Instant};

use super::barrier::{Whole, wait_for_all};
use super::collections::{from_entries, is_collection, items};
use super::prelude::*;
use crate::exec::{Dice, JavaRandom, Merger, replace_values};

pub(crate) struct Coin {
    probability: f64,
    dice: Dice,
}

impl Coin {
    /// From this bulk on, a traverser keeps its expected share rather than being tossed for one by one.
    const LARGE_BULK: u64 = 100;

    pub(crate) fn compile(call: Call<'_>, compiler: &Compiler) -> Result<Self> {
        let probability = if let [probability] = call.values()?.as_slice() { probability.as_f64() } else { None };
        Ok(Self {
            probability: probability.ok_or_else(|| call.takes("a probability"))?,
            dice: compiler.strategies.dice,
        })
    }
}

impl Step for Coin {
    transform!(|step| step.dice.traits(Traits::KEEPS_VALUE));
}

#[async_trait]
impl Transform for Coin {
    async fn apply(&self, run: &mut Run<'_>, _: &Scope, batch: &mut Batch) -> Result<()> {
        let generator = self.dice.generator(run);
        batch.retain_mut(|row| {
            row.bulk = if row.bulk < Self::LARGE_BULK {
                (0..row.bulk).filter(|_| self.probability >= generator.fraction()).count() as u64
            } else {
                ((self.probability * row.bulk as f64).round() as u64).min(row.bulk)
            };
            row.bulk > 0
        });
        Ok(())
    }
}

pub(crate) fn add_sample(plan: &mut Plan, call: Call<'_>, compiler: &Compiler) -> Result<()> {
    let (local, call) = call.local();
    let (amount, dice) = (call.integers::<1>()?[0].max(0) as u64, compiler.strategies.dice);
    if local {
        plan.push(SampleLocal { amount, dice })
    } else {
        plan.push(Sample { amount, weight: None, dice })
    }
    Ok(())
}

struct Sample {
    amount: u64,
    weight: Option<By>,
    dice: Dice,
}

/// A traverser and the weight of each unit of its bulk.
type Weighted = (f64, Traverser);

impl Step for Sample {
    fn traits(&self) -> Traits {
        self.dice.traits(Traits::KEEPS_VALUE | Traits::BARRIER)
    }

    fn start<'p>(&'p self, run: &Run<'_>, _: &Scope) -> Runner<'p> {
        wait_for_all(self, run)
    }

    fn children(&mut self) -> Vec<&mut Plan> {
        By::plans(&mut self.weight)
    }

    fn modulate(&mut self, call: Call<'_>, compiler: &mut Compiler) -> Result<()> {
        By::set_once(&mut self.weight, "Sample", call, compiler)
    }
}

#[async_trait]
impl Whole for Sample {
    async fn finish(&self, run: &mut Run<'_>, scope: &Scope, mut rows: Batch) -> Result<Batch> {
        if self.dice.seed.is_some() {
            rows = Merger::merged(rows)?;
        }
        let mut weighted = self.weighted(run, scope, rows).await?;
        weighted.sort_by_key(|(_, row)| row.parent);
        let mut out = Batch::new();
        let candidates: Vec<&[Weighted]> = weighted.chunk_by(|a, b| a.1.parent == b.1.parent).collect();
        for candidates in candidates {
            let total_bulk = |all: &[&Weighted]| all.iter().fold(0u64, |sum, (_, row)| sum.saturating_add(row.bulk));
            let mut candidates: Vec<&Weighted> = candidates.iter().collect();
            if total_bulk(&candidates) > self.amount {
                candidates.retain(|(weight, _)| *weight > 0.0);
            }
            if total_bulk(&candidates) <= self.amount {
                out.extend(candidates.into_iter().map(|(_, row)| row.clone()));
                continue;
            }
            let chosen = match self.dice.seed {
                Some(_) => self.draw_in_passes(run, &candidates).await?,
                None => self.draw_at_once(run, &candidates).await?,
            };
            run.budget.allows((out.len() + chosen.len()) * size_of::<Traverser>())?;
            let one = |index: usize| {
                let mut row = candidates[index].1.clone();
                row.bulk = 1;
                row
            };
            out.extend(Merger::merged(chosen.into_iter().map(one))?);
        }
        Ok(out)
    }
}

impl Sample {
    /// Leaves out the traversers that have no weight.
    async fn weighted(&self, run: &mut Run<'_>, scope: &Scope, rows: Batch) -> Result<Vec<Weighted>> {
        let Some(by) = &self.weight else { return Ok(rows.into_iter().map(|row| (1.0, row)).collect()) };
        let mut weighted = Vec::with_capacity(rows.len());
        for rows in rows.chunks(run.batch_size) {
            for (row, weight) in rows.iter().zip(by.evaluate(run, scope, rows).await?) {
                let Some(weight) = weight else { continue };
                let number =
                    weight.as_f64().ok_or_else(|| GremlinError::wrong_type("sample", "numbers as weights", &weight))?;
                weighted.push((number, row.clone()));
            }
        }
        Ok(weighted)
    }

    /// Each unit of bulk waits a random time, shorter the more it weighs, and the earliest are taken.
    async fn draw_at_once(&self, run: &mut Run<'_>, candidates: &[&Weighted]) -> Result<Vec<usize>> {
        let (mut times, mut latest) = (Vec::<(f64, usize)>::new(), f64::INFINITY);
        let keep_earliest = |times: &mut Vec<(f64, usize)>| {
            times.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            times.truncate(self.amount as usize);
        };
        for (index, (weight, row)) in candidates.iter().enumerate() {
            let (most, mut time) = (row.bulk.min(self.amount), 0.0);
            run.budget.allows((most as usize).saturating_add(times.len()).saturating_mul(size_of::<(f64, usize)>()))?;
            for taken in 0..most {
                time -= (1.0 - fastrand::f64()).ln() / (weight * (row.bulk - taken) as f64);
                if time > latest {
                    break;
                }
                times.push((time, index));
            }
            if times.len() as u64 / 2 > self.amount {
                keep_earliest(&mut times);
                latest = times.last().map_or(latest, |last| last.0);
                run.worked(times.len()).await?;
            }
        }
        keep_earliest(&mut times);
        Ok(times.into_iter().map(|(_, index)| index).collect())
    }

    /// TinkerPop's draws, which a seed has to reproduce. Each pass over the candidates takes one at most.
    async fn draw_in_passes(&self, run: &mut Run<'_>, candidates: &[&Weighted]) -> Result<Vec<usize>> {
        let total: f64 = candidates.iter().map(|(weight, row)| weight * row.bulk as f64).sum();
        let mut left: Vec<u64> = candidates.iter().map(|(_, row)| row.bulk).collect();
        let mut chosen = Vec::new();
        while (chosen.len() as u64) < self.amount {
            let mut remaining = total;
            'pass: for (index, (weight, _)) in candidates.iter().enumerate() {
                for _ in 0..left[index] {
                    run.worked(0).await?;
                    if self.dice.generator(run).fraction() <= weight / remaining {
                        left[index] -= 1;
                        chosen.push(index);
                        break 'pass;
                    }
                    remaining -= weight;
                }
            }
            run.worked(candidates.len()).await?;
        }
        Ok(chosen)
    }
}

/// A map gives a map, and any other collection a list. One that is small enough stays as it is.
struct SampleLocal {
    amount: u64,
    dice: Dice,
}

impl SampleLocal {
    fn sampled(&self, value: &Value, generator: &mut JavaRandom) -> Value {
        let mut pool = items(value).into_owned();
        if pool.len() as u64 <= self.amount || !is_collection(value) {
            return value.clone();
        }
        let chosen = (0..self.amount).map(|_| {
            let index = generator.below(pool.len());
            if self.dice.seed.is_some() { pool.remove(index) } else { pool.swap_remove(index) }
        });
        if value.as_map().is_some() { from_entries(chosen) } else { Value::list(chosen) }
    }
}

impl Step for SampleLocal {
    transform!(|step| step.dice.traits(Traits::empty()));
}

#[async_trait]
impl Transform for SampleLocal {
    async fn apply(&self, run: &mut Run<'_>, _: &Scope, batch: &mut Batch) -> Result<()> {
        let mut held = run.budget.hold();
        let mut values = Vec::with_capacity(batch.len());
        for row in batch.iter() {
            let sampled = self.sampled(&row.value, self.dice.generator(run));
            held.add_values([&sampled])?;
            values.push(Some(sampled));
        }
        replace_values(batch, values, run.paths);
        Ok(())
    }
}

/// Passes traversers on for a while after the first, and then stops the steps before it.
pub(crate) struct TimeLimit(Duration);

impl TimeLimit {
    pub(crate) fn compile(call: Call<'_>) -> Result<Self> {
        call.integers().map(|[milliseconds]| Self(Duration::from_millis(milliseconds.max(0) as u64)))
    }
}

impl Step for TimeLimit {
    fn traits(&self) -> Traits {
        Traits::KEEPS_VALUE
    }

    fn start<'p>(&'p self, _: &Run<'_>, _: &Scope) -> Runner<'p> {
        Runner::operator(Timing { step: self, started: None, is_over: false })
    }
}

struct Timing<'p> {
    step: &'p TimeLimit,
    started: Option<Instant>,
    is_over: bool,
}

#[async_trait]
impl Operator for Timing<'_> {
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        let (Event::Input(batch), false) = (event, self.is_over) else { return Ok(Batch::new()) };
        // In a loop the step starts anew for each round, but its clock runs on.
        let started = match flow.scope.round {
            Some(_) => *run.stopwatches.entry(std::ptr::from_ref(self.step).addr()).or_insert_with(Instant::now),
            None => *self.started.get_or_insert_with(Instant::now),
        };
        self.is_over = started.elapsed() >= self.step.0;
        if self.is_over {
            batch.clear();
            (0..flow.scope.parents as u32).for_each(|parent| flow.close(parent));
        }
        Ok(std::mem::take(batch))
    }
}
