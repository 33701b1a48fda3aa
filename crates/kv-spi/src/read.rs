//! What a read asks for and what it returns.

use std::cmp::Ordering;

use bytes::Bytes;

use crate::{CellAddress, Store};

/// Several slices, answered in one call.
///
/// Cells come slice by slice. Within a slice they are ordered by key and then column, both reversed under
/// [`Order::Descending`].
#[derive(Clone, Debug)]
pub struct Read {
    pub slices: Vec<Slice>,
    pub limit: PageLimit,
    pub tracking: Tracking,
    /// The `next` of the previous page of the same read.
    pub resume: Option<Continuation>,
}

impl Read {
    pub fn new(slices: Vec<Slice>) -> Self {
        Self { slices, limit: PageLimit::default(), tracking: Tracking::Tracked, resume: None }
    }
}

/// One column range of many keys.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice {
    pub store: Store,
    pub keys: Keys,
    pub columns: ByteRange,
    pub order: Order,
    /// The most cells to return for each key. Only the part of the range that was reached counts as read.
    pub per_key_limit: Option<usize>,
}

impl Slice {
    pub fn new(store: Store, keys: Keys, columns: ByteRange) -> Self {
        Self { store, keys, columns, order: Order::Ascending, per_key_limit: None }
    }

    /// The slice of one cell.
    pub fn cell(address: &CellAddress) -> Self {
        Self::new(address.store, Keys::one(address.key.clone()), ByteRange::exactly(address.column.clone()))
    }

    /// The same columns, order and limit, of other keys.
    pub fn with_keys(&self, keys: Keys) -> Self {
        Self { keys, columns: self.columns.clone(), ..*self }
    }

    /// Whether no cell can match, whatever is stored.
    pub fn is_empty(&self) -> bool {
        let no_keys = match &self.keys {
            Keys::List(keys) => keys.is_empty(),
            Keys::Range(keys) => keys.is_empty(),
        };
        no_keys || self.columns.is_empty() || self.per_key_limit == Some(0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Keys {
    /// Ascending and distinct, as [`Keys::list`] makes them.
    List(Vec<Bytes>),
    Range(ByteRange),
}

impl Keys {
    pub fn one(key: impl Into<Bytes>) -> Self {
        Self::List(vec![key.into()])
    }

    pub fn list(keys: impl IntoIterator<Item = Bytes>) -> Self {
        let mut keys: Vec<Bytes> = keys.into_iter().collect();
        keys.sort_unstable();
        keys.dedup();
        Self::List(keys)
    }
}

/// From `start` up to but not including `end`. With no `end` it has no upper bound.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ByteRange {
    pub start: Bytes,
    pub end: Option<Bytes>,
}

impl ByteRange {
    pub fn all() -> Self {
        Self::default()
    }

    pub fn between(start: impl Into<Bytes>, end: impl Into<Bytes>) -> Self {
        Self { start: start.into(), end: Some(end.into()) }
    }

    pub fn exactly(bytes: impl Into<Bytes>) -> Self {
        let start = bytes.into();
        Self { end: Some(successor(&start)), start }
    }

    pub fn prefix(prefix: impl Into<Bytes>) -> Self {
        let start = prefix.into();
        let end = start.iter().rposition(|&byte| byte != u8::MAX).map(|last| {
            let mut end = start[..=last].to_vec();
            end[last] += 1;
            end.into()
        });
        Self { start, end }
    }

    /// The part of this range above `bytes`, which lies within it.
    pub fn after(&self, bytes: &[u8]) -> Self {
        Self { start: successor(bytes), end: self.end.clone() }
    }

    /// The part that a walk in `order` has yet to see once it has passed `bytes`, which lies within this range.
    pub fn beyond(&self, bytes: &Bytes, order: Order) -> Self {
        match order {
            Order::Ascending => self.after(bytes),
            Order::Descending => Self::between(self.start.clone(), bytes.clone()),
        }
    }

    /// The part that such a walk has seen, `bytes` included.
    pub fn through(&self, bytes: &Bytes, order: Order) -> Self {
        match order {
            Order::Ascending => Self::between(self.start.clone(), successor(bytes)),
            Order::Descending => Self { start: bytes.clone(), end: self.end.clone() },
        }
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let end = self.end.iter().chain(&other.end).min().cloned();
        Self { start: (&self.start).max(&other.start).clone(), end }
    }

    /// The same range among the byte strings that start with `prefix`.
    pub fn under(&self, prefix: &[u8]) -> Self {
        let extended = |bound: &Bytes| Bytes::from([prefix, bound].concat());
        let end = self.end.as_ref().map(extended).or_else(|| Self::prefix(prefix.to_vec()).end);
        Self { start: extended(&self.start), end }
    }

    pub fn contains(&self, bytes: &[u8]) -> bool {
        self.start.as_ref() <= bytes && self.end.as_ref().is_none_or(|end| bytes < end.as_ref())
    }

    pub fn is_empty(&self) -> bool {
        self.end.as_ref().is_some_and(|end| *end <= self.start)
    }

    /// Whether `start` is all that this range holds.
    pub fn is_exact(&self) -> bool {
        self.end.as_ref().is_some_and(|end| end.split_last() == Some((&0, &self.start)))
    }
}

pub(crate) fn successor(bytes: &[u8]) -> Bytes {
    [bytes, &[0]].concat().into()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    Ascending,
    Descending,
}

impl Order {
    /// How two items compare in a walk in this order.
    pub fn compare<T: Ord + ?Sized>(self, left: &T, right: &T) -> Ordering {
        match self {
            Self::Ascending => left.cmp(right),
            Self::Descending => right.cmp(left),
        }
    }

    /// Walks ascending items in this order.
    pub fn walk<I: DoubleEndedIterator>(self, mut items: I) -> impl Iterator<Item = I::Item> + use<I> {
        std::iter::from_fn(move || match self {
            Self::Ascending => items.next(),
            Self::Descending => items.next_back(),
        })
    }

    pub fn reverse(self) -> Self {
        match self {
            Self::Ascending => Self::Descending,
            Self::Descending => Self::Ascending,
        }
    }
}

/// Bounds one page over all its slices. A page may stop sooner, and may pass `bytes` by one cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PageLimit {
    pub rows: usize,
    pub bytes: usize,
}

impl Default for PageLimit {
    fn default() -> Self {
        Self { rows: 65_536, bytes: 8 << 20 }
    }
}

/// Whether a later change to what was read fails this transaction's commit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    /// Never: for statistics.
    Untracked,
    /// Where the backend is serializable.
    Tracked,
    /// Always, in the lock-free modes too: for reads on which the graph's structure rests.
    Guarded,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Page {
    pub cells: Vec<Cell>,
    /// Present unless the read is known to be complete. The page that it leads to may be empty.
    pub next: Option<Continuation>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cell {
    /// The index in [`Read::slices`] of the slice that matched.
    pub slice: usize,
    pub key: Bytes,
    pub column: Bytes,
    pub value: Bytes,
}

impl Cell {
    /// What this cell counts towards [`PageLimit::bytes`].
    pub fn size(&self) -> usize {
        self.key.len() + self.column.len() + self.value.len()
    }
}

/// The last cell that a page passed. The next page starts right after it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Continuation {
    pub slice: usize,
    pub key: Bytes,
    pub column: Bytes,
    /// How many cells of this key were returned so far, towards [`Slice::per_key_limit`].
    pub taken: usize,
}
