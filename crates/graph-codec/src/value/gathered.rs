//! What `aggregate()` and `subgraph()` gather.

use indexmap::IndexMap;

use super::{Set, Value};

/// Values that may repeat, each kept once with its count, in the order in which each first came. Equality ignores
/// that order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BulkSet {
    counts: IndexMap<Value, usize, foldhash::fast::RandomState>,
    len: usize,
}

impl BulkSet {
    pub fn add(&mut self, value: Value, count: usize) {
        if count > 0 {
            let own = self.counts.entry(value).or_default();
            (*own, self.len) = (own.saturating_add(count), self.len.saturating_add(count));
        }
    }

    /// Repeats included.
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn contains(&self, value: &Value) -> bool {
        self.counts.contains_key(value)
    }

    /// Each distinct value and how often it occurs.
    pub fn counts(&self) -> impl ExactSizeIterator<Item = (&Value, usize)> {
        self.counts.iter().map(|(value, &count)| (value, count))
    }

    pub fn distinct(&self) -> impl Iterator<Item = &Value> {
        self.counts.keys()
    }

    /// Repeats included, next to each other.
    pub fn iter(&self) -> impl Iterator<Item = &Value> {
        self.counts().flat_map(|(value, count)| std::iter::repeat_n(value, count))
    }
}

impl FromIterator<(Value, usize)> for BulkSet {
    fn from_iter<I: IntoIterator<Item = (Value, usize)>>(counts: I) -> Self {
        let mut all = Self::default();
        counts.into_iter().for_each(|(value, count)| all.add(value, count));
        all
    }
}

/// Some edges of a graph, and the vertices at their ends.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Subgraph {
    pub vertices: Set,
    pub edges: Set,
}
