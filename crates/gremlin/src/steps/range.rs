//! `limit`, `range`, `skip` and `tail`.

use std::collections::VecDeque;

use super::prelude::*;

#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub(crate) start: u64,
    pub(crate) end: Option<u64>,
}

impl Range {
    pub(crate) fn compile(call: Call<'_>) -> Result<Self> {
        const UNBOUNDED: i64 = -1;
        let [start, end] = match call.name {
            "limit" => [0, call.integers::<1>()?[0]],
            "skip" => [call.integers::<1>()?[0], UNBOUNDED],
            _ => call.integers()?,
        };
        if start != UNBOUNDED && end != UNBOUNDED && start > end {
            return Err(GremlinError::Invalid(format!("Not a legal range: [{start}, {end}]")));
        }
        Ok(Self { start: start.max(0) as u64, end: (end != UNBOUNDED).then_some(end.max(0) as u64) })
    }
}

impl Step for Range {
    fn traits(&self) -> Traits {
        Traits::KEEPS_VALUE | Traits::REMEMBERS
    }

    fn start<'p>(&'p self, _: &Run<'_>, scope: &Scope) -> Runner<'p> {
        Runner::operator(Counting { range: *self, counts: vec![Some(0); scope.parents] })
    }
}

struct Counting {
    range: Range,
    /// For each parent, how many have come, or `None` once enough have.
    counts: Vec<Option<u64>>,
}

#[async_trait]
impl Operator for Counting {
    async fn handle(&mut self, _: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        let Event::Input(batch) = event else { return Ok(Batch::new()) };
        let end = self.range.end.unwrap_or(u64::MAX);
        batch.retain_mut(|row| {
            let count = &mut self.counts[row.parent as usize];
            let Some(before) = *count else { return false };
            let after = before.saturating_add(row.bulk);
            *count = Some(after).filter(|&after| after < end);
            if count.is_none() {
                flow.close(row.parent);
            }
            row.bulk = after.min(end).saturating_sub(before.max(self.range.start));
            row.bulk > 0
        });
        Ok(std::mem::take(batch))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Tail(pub(crate) u64);

impl Tail {
    pub(crate) fn compile(call: Call<'_>) -> Result<Self> {
        let [count] = if call.args.is_empty() { [1] } else { call.integers()? };
        u64::try_from(count).map(Self).map_err(|_| call.takes("a count that is not negative"))
    }
}

impl Step for Tail {
    fn traits(&self) -> Traits {
        Traits::KEEPS_VALUE | Traits::BARRIER
    }

    fn start<'p>(&'p self, run: &Run<'_>, scope: &Scope) -> Runner<'p> {
        Runner::operator(Trailing {
            keep: self.0,
            tails: vec![(VecDeque::new(), 0); scope.parents],
            held: run.budget.hold(),
        })
    }
}

struct Trailing {
    keep: u64,
    /// For each parent, the last traversers and their total bulk.
    tails: Vec<(VecDeque<Traverser>, u64)>,
    held: Held,
}

#[async_trait]
impl Operator for Trailing {
    async fn handle(&mut self, _: &mut Run<'_>, _: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        let Event::Input(batch) = event else { return Ok(self.tails.drain(..).flat_map(|(tail, _)| tail).collect()) };
        for row in std::mem::take(batch) {
            let (tail, total) = &mut self.tails[row.parent as usize];
            if *total < self.keep {
                self.held.add_rows(std::slice::from_ref(&row))?;
            }
            *total += row.bulk;
            tail.push_back(row);
            while *total > self.keep
                && let Some(oldest) = tail.front_mut()
            {
                let cut = oldest.bulk.min(*total - self.keep);
                (oldest.bulk, *total) = (oldest.bulk - cut, *total - cut);
                if oldest.bulk == 0 {
                    tail.pop_front();
                }
            }
        }
        Ok(Batch::new())
    }
}
