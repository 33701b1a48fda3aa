//! The writes of a transaction, and how they show in its reads.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::ops::ControlFlow;

use bytes::Bytes;

use super::columns_passed;
use crate::paging::take_front;
use crate::{ByteRange, Cell, CellAddress, CellMap, Keys, Order, Page, PageBuilder, Read, Slice, Store, Write};

#[derive(Default)]
pub(super) struct Buffer {
    /// `None` is a deletion.
    cells: BTreeMap<CellAddress, Option<Bytes>>,
    has_deleted: bool,
}

impl Buffer {
    pub fn is_empty(&self) -> bool {
        self.cells.is_empty()
    }

    pub fn get(&self, address: &CellAddress) -> Option<&Option<Bytes>> {
        self.cells.get(address)
    }

    pub fn written(&self, store: Store, key: &Bytes) -> impl Iterator<Item = (&Bytes, &Option<Bytes>)> + use<'_> {
        self.cells.row(store, key, &ByteRange::all(), Order::Ascending)
    }

    pub fn insert(&mut self, write: Write) {
        self.has_deleted |= write.value.is_none();
        self.cells.insert(write.address, write.value);
    }

    pub fn into_writes(self) -> Vec<Write> {
        self.cells.into_iter().map(|(address, value)| Write { address, value }).collect()
    }

    /// Raises a slice's limit by as many committed cells of one key as deletions could hide. Returns the old limit.
    pub fn widen_limit(&self, slice: &mut Slice) -> Option<usize> {
        let limit = slice.per_key_limit?;
        if self.has_deleted {
            let hidden = |key| {
                let mut puts = 0;
                let row = self.cells.row(slice.store, key, &slice.columns, slice.order);
                let within_limit = row.take_while(|(_, value)| {
                    puts += usize::from(value.is_some());
                    puts < limit
                });
                within_limit.filter(|(_, value)| value.is_none()).count()
            };
            let most = match &slice.keys {
                Keys::List(keys) => keys.iter().map(hidden).max(),
                Keys::Range(keys) => self.cells.row_keys(slice.store, keys, slice.order).map(hidden).max(),
            };
            slice.per_key_limit = Some(limit.saturating_add(most.unwrap_or(0)));
        }
        Some(limit)
    }

    /// Lays the writes over a committed page of `read`, which was fetched with widened limits.
    pub fn overlay(&self, read: &Read, committed: Page) -> Page {
        if self.is_empty() {
            return committed;
        }
        let mut page = PageBuilder::new(read.limit);
        let mut rest = &committed.cells[..];
        let _ = read.slices.iter().enumerate().try_for_each(|(index, slice)| {
            let cells = take_front(&mut rest, |cell| cell.slice == index);
            let mut unseen = cells;
            let mut add_row = |key: &Bytes| {
                let Some(columns) = columns_passed(index, slice, key, committed.next.as_ref()) else {
                    return ControlFlow::Break(());
                };
                let stored = take_front(&mut unseen, |cell| cell.key == *key);
                self.row(slice, key, &columns, stored).try_for_each(|(column, value)| {
                    page.push(Cell { slice: index, key: key.clone(), column: column.clone(), value: value.clone() })
                })
            };
            match &slice.keys {
                Keys::List(keys) => slice.order.walk(keys.iter()).try_for_each(add_row),
                Keys::Range(keys) => {
                    let stored = cells.chunk_by(|left, right| left.key == right.key).map(|row| (&row[0].key, ()));
                    let written = self.cells.row_keys(slice.store, keys, slice.order).map(|key| (key, ()));
                    merge(stored, written, slice.order).try_for_each(|(key, ())| add_row(key))
                }
            }
        });
        page.finish_at(committed.next)
    }

    /// The columns and values of one key as the transaction sees them.
    fn row<'a>(
        &'a self,
        slice: &Slice,
        key: &Bytes,
        columns: &ByteRange,
        stored: &'a [Cell],
    ) -> impl Iterator<Item = (&'a Bytes, &'a Bytes)> {
        let stored = stored.iter().map(|cell| (&cell.column, Some(&cell.value)));
        let written = self.cells.row(slice.store, key, columns, slice.order);
        merge(stored, written.map(|(column, value)| (column, value.as_ref())), slice.order)
            .filter_map(|(column, value)| Some((column, value?)))
            .take(slice.per_key_limit.unwrap_or(usize::MAX))
    }
}

/// Merges two walks in the same order. Where both have an entry, `written` wins.
fn merge<'a, V>(
    stored: impl Iterator<Item = (&'a Bytes, V)>,
    written: impl Iterator<Item = (&'a Bytes, V)>,
    order: Order,
) -> impl Iterator<Item = (&'a Bytes, V)> {
    let (mut stored, mut written) = (stored.peekable(), written.peekable());
    std::iter::from_fn(move || {
        let (Some(old), Some(new)) = (stored.peek(), written.peek()) else {
            return stored.next().or_else(|| written.next());
        };
        match order.compare(old.0, new.0) {
            Ordering::Less => stored.next(),
            Ordering::Equal => stored.next().and(written.next()),
            Ordering::Greater => written.next(),
        }
    })
}
