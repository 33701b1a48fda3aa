//! Limits and choices for one query.

use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Options {
    /// The most traversers that a step takes at once. It never changes an answer.
    pub batch_size: usize,
    /// How long the query may run, not counting the time that its results wait to be read.
    pub timeout: Option<Duration>,
    /// About how many bytes the query's steps may hold at once.
    pub memory_budget: usize,
    /// Whether elements in results carry their properties, or only id and label.
    pub with_properties: bool,
    /// No rewrite changes an answer. Switching some off serves to test that.
    pub rewrites: Rewrites,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            batch_size: 4096,
            timeout: Some(Duration::from_secs(30)),
            memory_budget: 2 << 30,
            with_properties: true,
            rewrites: Rewrites::all(),
        }
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Rewrites: u32 {
        /// `V().has(..)` tests vertices before it makes traversers of them.
        const FILTER_IN_SCAN = 1;
        /// `V().hasLabel(x)` reads the label index.
        const LABEL_INDEX = 1 << 1;
        /// `V().hasId(x)` looks the id up.
        const ID_LOOKUP = 1 << 2;
        /// A scan or hop whose results are only counted makes no traversers.
        const COUNT_IN_PLACE = 1 << 3;
        /// Equal traversers merge between hops, where no later step can tell.
        const MERGE_EQUAL = 1 << 4;
        /// `order().limit(k)` keeps only the best `k` so far.
        const TOP_K = 1 << 5;
        /// `repeat` takes all its starts together, where no later step can tell.
        const REPEAT_TOGETHER = 1 << 6;
        /// `as(x)` is left out if nothing reads `x`.
        const DROP_UNUSED_LABELS = 1 << 7;
        /// Filters, and `order().limit(k)`, after `V()`, `E()`, `outE()` and the like read a property index.
        const PROPERTY_INDEX = 1 << 8;
        /// Counting by label reads the stored counts.
        const LABEL_COUNTS = 1 << 9;
    }
}
