//! Committed cells that a transaction knows without asking the backend.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use bytes::Bytes;
use foldhash::HashSet;

use super::columns_passed;
use super::metered::Metered;
use crate::paging::take_front;
use crate::{
    ByteRange, Cell, CellAddress, CellMap, Keys, Order, Page, PageBuilder, Read, Remainder, Result, Slice, Store,
};

/// Past this, the next prefetch first forgets all earlier ones.
const MAX_BYTES: usize = 32 << 20;
const ENTRY_OVERHEAD: usize = 160;

#[derive(Default)]
pub(super) struct Memo {
    /// Known column ranges, from start to end. Those of one key neither overlap nor touch.
    ranges: BTreeMap<CellAddress, Option<Bytes>>,
    /// Every cell within `ranges`.
    cells: BTreeMap<CellAddress, Bytes>,
    bytes: usize,
    private_keys: HashSet<(Store, Bytes)>,
}

impl Memo {
    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty() && self.private_keys.is_empty()
    }

    pub fn assume_empty(&mut self, store: Store, key: Bytes) {
        self.private_keys.insert((store, key));
    }

    pub fn is_assumed_empty(&self, store: Store, key: &Bytes) -> bool {
        self.private_keys.contains(&(store, key.clone()))
    }

    /// A page of committed cells for a read with no `resume`. Only unknown keys go to the backend.
    pub async fn read(&self, session: &mut Metered, read: &Read) -> Result<Page> {
        if self.is_empty() {
            return session.read(read).await;
        }
        let unknown = Read { slices: self.unknown(&read.slices), resume: None, ..*read };
        let asked = Remainder::of(&unknown);
        let mut fetched = Page::default();
        if !asked.read.slices.is_empty() {
            fetched = asked.restore(session.read(&asked.read).await?);
        }
        if self.ranges.is_empty() {
            return Ok(fetched);
        }
        let mut page = PageBuilder::new(read.limit);
        let mut rest = &fetched.cells[..];
        let _ = read.slices.iter().zip(&unknown.slices).enumerate().try_for_each(|(index, (slice, unknown))| {
            let mut cells = take_front(&mut rest, |cell| cell.slice == index);
            let (Keys::List(keys), Keys::List(unknown)) = (&slice.keys, &unknown.keys) else {
                return cells.iter().try_for_each(|cell| page.push(cell.clone()));
            };
            let mut unknown = slice.order.walk(unknown.iter()).peekable();
            slice.order.walk(keys.iter()).try_for_each(|key| {
                if unknown.next_if_eq(&key).is_some() {
                    let row = take_front(&mut cells, |cell| cell.key == *key);
                    return row.iter().try_for_each(|cell| page.push(cell.clone()));
                }
                let Some(columns) = columns_passed(index, slice, key, fetched.next.as_ref()) else {
                    return ControlFlow::Break(());
                };
                let row = self.cells.row(slice.store, key, &columns, slice.order);
                row.take(slice.per_key_limit.unwrap_or(usize::MAX)).try_for_each(|(column, value)| {
                    page.push(Cell { slice: index, key: key.clone(), column: column.clone(), value: value.clone() })
                })
            })
        });
        Ok(page.finish_at(fetched.next))
    }

    /// Reads what is unknown of some key lists, up to one default page in all, and remembers it.
    pub async fn fill(&mut self, session: &mut Metered, slices: &[Slice]) -> Result<()> {
        if self.bytes > MAX_BYTES {
            *self = Self { private_keys: std::mem::take(&mut self.private_keys), ..Self::default() };
        }
        let mut read = Remainder::of(&Read::new(self.unknown(slices))).read;
        while !read.slices.is_empty() && read.limit.rows > 0 && read.limit.bytes > 0 {
            let page = session.read(&read).await?;
            for (slice, cells) in page.passed(&read.slices) {
                self.remember(slice, cells);
            }
            if page.next.is_none() {
                break;
            }
            read.limit.rows = read.limit.rows.saturating_sub(page.cells.len());
            read.limit.bytes = read.limit.bytes.saturating_sub(page.cells.iter().map(Cell::size).sum());
            read = Remainder::of(&Read { resume: page.next, ..read }).read;
        }
        Ok(())
    }

    /// The same slices without the keys that are known.
    fn unknown(&self, slices: &[Slice]) -> Vec<Slice> {
        let narrow = |slice: &Slice| match &slice.keys {
            Keys::List(keys) => {
                slice.with_keys(Keys::List(keys.iter().filter(|key| !self.knows(slice, key)).cloned().collect()))
            }
            Keys::Range(_) => slice.clone(),
        };
        slices.iter().map(narrow).collect()
    }

    /// Whether the slice's columns of this key are known from where its walk starts to where it stops.
    fn knows(&self, slice: &Slice, key: &Bytes) -> bool {
        if self.is_assumed_empty(slice.store, key) {
            return true;
        }
        let wanted = &slice.columns;
        let starts = match slice.order {
            Order::Ascending => ByteRange::all().through(&wanted.start, Order::Ascending),
            Order::Descending => ByteRange { start: Bytes::new(), end: wanted.end.clone() },
        };
        let Some((start, end)) = self.ranges.row(slice.store, key, &starts, Order::Descending).next() else {
            return false;
        };
        let (has_start, has_end) = (*start <= wanted.start, reaches(end, &wanted.end));
        let known = match slice.order {
            _ if has_start && has_end => return true,
            Order::Ascending => ByteRange { start: wanted.start.clone(), end: end.clone() },
            Order::Descending if has_end => ByteRange { start: start.clone(), end: wanted.end.clone() },
            Order::Descending => return false,
        };
        let enough = |limit| self.cells.row(slice.store, key, &known, slice.order).take(limit).count() == limit;
        slice.per_key_limit.is_some_and(enough)
    }

    fn remember(&mut self, slice: Slice, cells: &[Cell]) {
        let store = slice.store;
        for part in slice.reached(cells) {
            let Keys::List(keys) = &part.keys else { continue };
            for key in keys {
                self.claim(store, key, part.columns.clone());
            }
        }
        for cell in cells {
            self.bytes += ENTRY_OVERHEAD + cell.size();
            let address = CellAddress { store, key: cell.key.clone(), column: cell.column.clone() };
            self.cells.insert(address, cell.value.clone());
        }
    }

    /// Marks a range as known and empty, joining it to the ranges that it touches.
    fn claim(&mut self, store: Store, key: &Bytes, mut columns: ByteRange) {
        let at = |column: &Bytes| CellAddress { store, key: key.clone(), column: column.clone() };
        // Reads do not repeat in the lock-free modes, so cells remembered earlier may be gone.
        let stale: Vec<_> = self.cells.row(store, key, &columns, Order::Ascending).map(|cell| at(cell.0)).collect();
        for address in stale {
            self.cells.remove(&address);
        }
        let starts = columns.end.iter().fold(ByteRange::all(), |all, end| all.through(end, Order::Ascending));
        let first = Some(columns.start.clone());
        let earlier = self.ranges.row(store, key, &starts, Order::Descending);
        let touched: Vec<_> = earlier.take_while(|(_, end)| reaches(end, &first)).map(|range| at(range.0)).collect();
        for (start, end) in touched.iter().filter_map(|start| self.ranges.remove_entry(start)) {
            columns.start = columns.start.min(start.column);
            if reaches(&end, &columns.end) {
                columns.end = end;
            }
        }
        self.bytes += ENTRY_OVERHEAD + key.len() + columns.start.len();
        self.ranges.insert(at(&columns.start), columns.end);
    }
}

/// Whether one upper bound is at least another, `None` being no bound.
fn reaches(end: &Option<Bytes>, other: &Option<Bytes>) -> bool {
    end.is_none() || (other.is_some() && end >= other)
}
