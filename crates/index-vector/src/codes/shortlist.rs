//! Keeps the candidates that could be among the nearest, given how far their estimates may be off.

use std::collections::BinaryHeap;

#[derive(Clone, Copy, Debug)]
pub struct Candidate<T> {
    /// The least and the most that the distance is likely to be.
    pub lower: f32,
    pub upper: f32,
    pub item: T,
}

pub struct Shortlist<T> {
    wanted: usize,
    /// The `wanted` lowest upper bounds.
    uppers: BinaryHeap<i32>,
    bar: f32,
    candidates: Vec<Candidate<T>>,
}

impl<T> Shortlist<T> {
    pub fn new(wanted: usize) -> Self {
        Self { wanted, uppers: BinaryHeap::new(), bar: f32::INFINITY, candidates: Vec::with_capacity(256) }
    }

    /// Enough candidates are likely to be nearer than this.
    #[inline]
    pub fn bar(&self) -> f32 {
        self.bar
    }

    pub fn push(&mut self, candidate: Candidate<T>) {
        let upper = sortable(candidate.upper.to_bits() as i32);
        self.candidates.push(candidate);
        if self.uppers.len() < self.wanted {
            self.uppers.push(upper);
        } else if let Some(mut highest) = self.uppers.peek_mut().filter(|highest| upper < **highest) {
            *highest = upper;
        }
        if let Some(&highest) = self.uppers.peek().filter(|_| self.uppers.len() == self.wanted) {
            self.bar = f32::from_bits(sortable(highest) as u32);
        }
    }

    /// The candidates that reach under the bar, in no order.
    pub fn finish(mut self) -> Vec<Candidate<T>> {
        self.candidates.retain(|candidate| candidate.lower <= self.bar);
        self.candidates
    }
}

impl<T> Candidate<T> {
    /// Drops all but the `most` with the lowest estimates.
    pub fn keep_best(candidates: &mut Vec<Self>, most: usize) {
        if candidates.len() > most {
            candidates.select_nth_unstable_by(most, |a, b| (a.lower + a.upper).total_cmp(&(b.lower + b.upper)));
            candidates.truncate(most);
        }
    }
}

/// Turns a float's bits into an integer of the same order, and back.
fn sortable(bits: i32) -> i32 {
    bits ^ ((bits >> 31) & i32::MAX)
}
