//! Counts the memory that a query's steps hold, so that a runaway query fails before the process does.

use std::fmt::{self, Display, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use yanus_graph_codec::Value;

use super::Traverser;
use crate::{GremlinError, Result};

/// Deeper values are refused, since comparing, sending and freeing one all recurse.
pub(crate) const DEEPEST_VALUE: usize = 200;
/// A traverser shares all of its path but about one entry.
const PATH_ENTRY_BYTES: usize = 80;

#[derive(Clone)]
pub(crate) struct Budget(Arc<Account>);

struct Account {
    limit: usize,
    used: AtomicUsize,
}

impl Budget {
    pub(crate) fn new(limit: usize) -> Self {
        Self(Arc::new(Account { limit, used: AtomicUsize::new(0) }))
    }

    pub(crate) fn hold(&self) -> Held {
        Held { budget: self.clone(), bytes: 0 }
    }

    pub(crate) fn remaining(&self) -> usize {
        self.0.limit.saturating_sub(self.0.used.load(Relaxed))
    }

    /// Fails unless this many more bytes would fit.
    pub(crate) fn allows(&self, bytes: usize) -> Result<()> {
        if self.0.used.load(Relaxed).saturating_add(bytes) > self.0.limit {
            Err(GremlinError::Memory(self.0.limit))
        } else {
            Ok(())
        }
    }

    /// Fails if a value is too deep, or would not fit once its shared parts were written out.
    pub(super) fn allows_nesting(&self, value: &Value) -> Result<()> {
        self.measure(value, 0, &mut 0)
    }

    fn measure(&self, value: &Value, depth: usize, bytes: &mut usize) -> Result<()> {
        if depth > DEEPEST_VALUE {
            return Err(GremlinError::Evaluation(format!("a value is nested more than {DEEPEST_VALUE} deep")));
        }
        *bytes += size_of::<Value>();
        self.allows(*bytes)?;
        let mut visit = |item| self.measure(item, depth + 1, bytes);
        match value {
            Value::List(items) => items.iter().try_for_each(visit),
            Value::Set(items) => items.iter().try_for_each(visit),
            Value::Path(path) => path.objects.iter().try_for_each(visit),
            Value::BulkSet(items) => items.iter().try_for_each(visit),
            Value::Map(map) | Value::Tree(map) => {
                map.iter().try_for_each(|(key, value)| visit(key).and_then(|()| visit(value)))
            }
            Value::Entry(entry) => visit(&entry.0).and_then(|()| visit(&entry.1)),
            _ => Ok(()),
        }
    }
}

/// One holder's share, given back when it is dropped.
pub(crate) struct Held {
    budget: Budget,
    bytes: usize,
}

impl Held {
    pub(crate) fn add(&mut self, bytes: usize) -> Result<()> {
        self.budget.allows(bytes)?;
        self.budget.0.used.fetch_add(bytes, Relaxed);
        self.bytes += bytes;
        Ok(())
    }

    pub(crate) fn add_values<'a>(&mut self, values: impl IntoIterator<Item = &'a Value>) -> Result<()> {
        self.add(values.into_iter().map(|value| size_of::<Value>() + own_bytes(value)).sum())
    }

    /// Counts `bulk` copies of a value, and returns that number.
    pub(crate) fn add_copies(&mut self, value: &Value, bulk: u64) -> Result<usize> {
        let copies = usize::try_from(bulk).unwrap_or(usize::MAX);
        self.add(copies.saturating_mul(size_of::<Value>()).saturating_add(own_bytes(value))).map(|()| copies)
    }

    pub(crate) fn add_rows(&mut self, rows: &[Traverser]) -> Result<()> {
        let owned = |row: &Traverser| {
            own_bytes(&row.value) + if row.has_path() { PATH_ENTRY_BYTES + row.sack().map_or(0, own_bytes) } else { 0 }
        };
        self.add(size_of_val(rows) + rows.iter().map(owned).sum::<usize>())
    }

    pub(crate) fn add_path_entries(&mut self, entries: usize) -> Result<()> {
        self.add(entries * PATH_ENTRY_BYTES)
    }

    /// Appends text, counting each piece before it is copied.
    pub(crate) fn append(&mut self, out: &mut String, text: impl Display) -> Result<()> {
        struct Counting<'a>(&'a mut Held, &'a mut String);
        impl Write for Counting<'_> {
            fn write_str(&mut self, piece: &str) -> fmt::Result {
                self.0.add(piece.len()).map_err(|_| fmt::Error)?;
                self.1.write_str(piece)
            }
        }
        write!(Counting(self, out), "{text}").map_err(|_| GremlinError::Memory(self.budget.0.limit))
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn release(&mut self) {
        self.budget.0.used.fetch_sub(std::mem::take(&mut self.bytes), Relaxed);
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        self.release();
    }
}

/// A collection that many traversers share, such as a side effect, was counted when it was made.
#[inline]
fn own_bytes(value: &Value) -> usize {
    const FEW_OWNERS: usize = 2;
    match value {
        Value::VertexRef(_) | Value::EdgeRef(_) | Value::Int(_) | Value::Long(_) => 0,
        Value::List(items) if Arc::strong_count(items) > FEW_OWNERS => 0,
        Value::Set(items) if Arc::strong_count(items) > FEW_OWNERS => 0,
        Value::Map(map) | Value::Tree(map) if Arc::strong_count(map) > FEW_OWNERS => 0,
        Value::BulkSet(items) if Arc::strong_count(items) > FEW_OWNERS => 0,
        Value::Graph(graph) if Arc::strong_count(graph) > FEW_OWNERS => 0,
        _ => value.heap_bytes(),
    }
}

/// Appends `bulk` copies of a value, if they fit.
pub(crate) fn unbulk(out: &mut Vec<Value>, value: Value, bulk: u64, held: &mut Held) -> Result<()> {
    let copies = held.add_copies(&value, bulk)?;
    out.extend(std::iter::repeat_n(value, copies));
    Ok(())
}
