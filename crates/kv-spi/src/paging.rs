//! The arithmetic of pages, for backends and for [`crate::Transaction`]: where a page ends, what it has passed, and
//! what is left for the next one.

use std::ops::ControlFlow;

use bytes::Bytes;

use crate::{ByteRange, Cell, Continuation, Keys, Order, Page, PageLimit, Read, Slice};

/// Collects cells until a [`PageLimit`] is met.
#[derive(Debug)]
pub struct PageBuilder {
    cells: Vec<Cell>,
    room: PageLimit,
}

impl PageBuilder {
    pub fn new(limit: PageLimit) -> Self {
        Self { cells: Vec::new(), room: limit }
    }

    /// Adds a cell, and breaks if that filled the page.
    pub fn push(&mut self, cell: Cell) -> ControlFlow<()> {
        self.room.rows = self.room.rows.saturating_sub(1);
        self.room.bytes = self.room.bytes.saturating_sub(cell.size());
        self.cells.push(cell);
        if self.is_full() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// The page, which leads on from its last cell if it is full.
    pub fn finish(self) -> Page {
        self.finish_at(None)
    }

    /// Like [`PageBuilder::finish`], where the source of the cells was itself a page that ended at `horizon`.
    pub(crate) fn finish_at(self, horizon: Option<Continuation>) -> Page {
        let filled_by = self.cells.last().filter(|_| self.is_full());
        let end = filled_by.map(|cell| (cell.slice, cell.key.clone(), cell.column.clone()));
        let next = end.or(horizon.map(|at| (at.slice, at.key, at.column))).map(|(slice, key, column)| {
            let taken = self.cells.iter().rev().take_while(|cell| cell.slice == slice && cell.key == key).count();
            Continuation { slice, key, column, taken }
        });
        Page { cells: self.cells, next }
    }

    fn is_full(&self) -> bool {
        self.room.rows == 0 || self.room.bytes == 0
    }
}

/// What is left of a read after its continuation, as a read that starts afresh.
#[derive(Debug)]
pub struct Remainder {
    /// Has no `resume` and no empty slice.
    pub read: Read,
    /// For each slice, its index in the original read and how many cells earlier pages gave of its key.
    origins: Vec<(usize, usize)>,
}

impl Remainder {
    pub fn of(read: &Read) -> Self {
        let mut remainder = Self { read: Read { slices: Vec::new(), resume: None, ..*read }, origins: Vec::new() };
        for (index, slice) in read.slices.iter().enumerate() {
            match &read.resume {
                Some(at) if index < at.slice => {}
                Some(at) if index == at.slice => {
                    let mut row = slice.with_keys(Keys::one(at.key.clone()));
                    row.columns = slice.columns.beyond(&at.column, slice.order);
                    row.per_key_limit = slice.per_key_limit.map(|limit| limit.saturating_sub(at.taken));
                    remainder.add(row, index, at.taken);
                    remainder.add(slice.with_keys(slice.keys.beyond(&at.key, slice.order)), index, 0);
                }
                _ => remainder.add(slice.clone(), index, 0),
            }
        }
        remainder
    }

    /// Turns a page of [`Remainder::read`] into a page of the original read.
    pub fn restore(&self, mut page: Page) -> Page {
        for cell in &mut page.cells {
            cell.slice = self.origins[cell.slice].0;
        }
        if let Some(next) = &mut page.next {
            let (slice, taken) = self.origins[next.slice];
            next.slice = slice;
            next.taken += taken;
        }
        page
    }

    fn add(&mut self, slice: Slice, origin: usize, taken: usize) {
        if !slice.is_empty() {
            self.read.slices.push(slice);
            self.origins.push((origin, taken));
        }
    }
}

impl Page {
    /// Cuts the slices of a read with no `resume` down to what this page of it has passed. Each part comes with the
    /// cells that reading it gives.
    pub fn passed(&self, slices: &[Slice]) -> Vec<(Slice, &[Cell])> {
        let mut parts = Vec::new();
        let mut rest = &self.cells[..];
        for (index, slice) in slices.iter().enumerate() {
            let mut cells = take_front(&mut rest, |cell| cell.slice == index);
            let Some(at) = self.next.as_ref().filter(|at| at.slice == index) else {
                parts.push((slice.clone(), cells));
                continue;
            };
            let whole_rows = slice.with_keys(slice.keys.beyond(&at.key, slice.order.reverse()));
            parts.push((whole_rows, take_front(&mut cells, |cell| cell.key != at.key)));
            parts.push((slice.row_through(&at.key, &at.column), cells));
            break;
        }
        parts.retain(|(slice, _)| !slice.is_empty());
        parts
    }
}

impl Slice {
    /// The ranges that were reached in reading `cells` as the whole answer to this slice: a key that met the limit
    /// was reached only as far as its last cell.
    pub fn reached(self, cells: &[Cell]) -> Vec<Slice> {
        let Some(limit) = self.per_key_limit else { return vec![self] };
        let rows = cells.chunk_by(|left, right| left.key == right.key);
        let mut stops: Vec<&Cell> = rows.filter(|row| row.len() >= limit).filter_map(<[Cell]>::last).collect();
        if self.order == Order::Descending {
            stops.reverse();
        }
        let mut parts: Vec<Slice> = stops.iter().map(|stop| self.row_through(&stop.key, &stop.column)).collect();
        match &self.keys {
            Keys::List(keys) => {
                let whole = keys.iter().filter(|key| stops.binary_search_by(|stop| stop.key.cmp(key)).is_err());
                parts.push(self.with_keys(Keys::List(whole.cloned().collect())));
            }
            Keys::Range(keys) => {
                let mut rest = keys.clone();
                for stop in stops {
                    parts.push(self.with_keys(Keys::Range(ByteRange::between(rest.start.clone(), stop.key.clone()))));
                    rest = rest.after(&stop.key);
                }
                parts.push(self.with_keys(Keys::Range(rest)));
            }
        }
        parts.into_iter().filter(|part| !part.is_empty()).map(|part| Slice { per_key_limit: None, ..part }).collect()
    }

    fn row_through(&self, key: &Bytes, column: &Bytes) -> Slice {
        Slice { keys: Keys::one(key.clone()), columns: self.columns.through(column, self.order), ..*self }
    }
}

impl Keys {
    /// The keys that follow `key` in `order`.
    fn beyond(&self, key: &Bytes, order: Order) -> Keys {
        match (self, order) {
            (Keys::Range(keys), _) => Keys::Range(keys.beyond(key, order)),
            (Keys::List(keys), Order::Ascending) => Keys::List(keys[keys.partition_point(|k| k <= key)..].to_vec()),
            (Keys::List(keys), Order::Descending) => Keys::List(keys[..keys.partition_point(|k| k < key)].to_vec()),
        }
    }
}

/// Splits off the leading cells that `belongs` accepts.
pub(crate) fn take_front<'a>(cells: &mut &'a [Cell], belongs: impl Fn(&Cell) -> bool) -> &'a [Cell] {
    let (front, rest) = cells.split_at(cells.iter().take_while(|cell| belongs(cell)).count());
    *cells = rest;
    front
}
