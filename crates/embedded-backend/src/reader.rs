//! Answers a read from an engine's flat, ordered entries.
//!
//! Starting an iterator costs as much as a dozen steps of one. So a slice of many keys walks one iterator, steps over
//! small gaps, and seeks only across large ones.

use std::ops::ControlFlow::{self, Break, Continue};

use bytes::{Bytes, BytesMut};
use yanus_kv_spi::{ByteRange, Cell, Keys, Order, Page, PageBuilder, Read, Result, Slice};

use crate::flat;

const MOST_STEPS: usize = 16;
const FEWEST_STEPS: usize = 1;
/// A returned cell keeps at most this much memory alive, besides its own.
const LARGEST_CHUNK: usize = 16 << 10;

/// One snapshot of an engine.
pub trait Source {
    type Data: AsRef<[u8]>;

    fn get(&self, key: &[u8]) -> Result<Option<Self::Data>>;

    /// The entries from `start` up to but not including `end`, which is greater.
    fn range(&self, start: &[u8], end: &[u8]) -> Entries<'_, Self::Data>;
}

pub type Entries<'a, Data> = Box<dyn DoubleEndedIterator<Item = Result<(Data, Data)>> + 'a>;

/// The first page of a read: the session has turned any continuation into narrower slices.
pub fn read(source: &impl Source, read: &Read) -> Result<Page> {
    let mut output = Output { page: PageBuilder::new(read.limit), chunk: BytesMut::new(), next_chunk: 0, slice: 0 };
    for (index, slice) in read.slices.iter().enumerate().filter(|(_, slice)| !slice.is_empty()) {
        output.slice = index;
        let flow = match &slice.keys {
            Keys::List(keys) if slice.columns.is_exact() => read_points(source, slice, keys, &mut output)?,
            Keys::List(keys) => read_list(source, slice, keys, &mut output)?,
            Keys::Range(keys) => read_range(source, slice, keys, &mut output)?,
        };
        if flow.is_break() {
            break;
        }
    }
    Ok(output.page.finish())
}

/// Breaks once the page is full.
type Flow = Result<ControlFlow<()>>;

fn read_points(source: &impl Source, slice: &Slice, keys: &[Bytes], output: &mut Output) -> Flow {
    let column = &slice.columns.start;
    let mut position = Vec::with_capacity(64);
    for key in slice.order.walk(keys.iter()) {
        flat::position(&mut position, slice.store, key, column);
        if let Some(value) = source.get(&position)?
            && output.push(key, column.clone(), value.as_ref()).is_break()
        {
            return Ok(Break(()));
        }
    }
    Ok(Continue(()))
}

fn read_list(source: &impl Source, slice: &Slice, keys: &[Bytes], output: &mut Output) -> Flow {
    let (Some(first), Some(last)) = (keys.first(), keys.last()) else { return Ok(Continue(())) };
    let mut row = Span::default();
    let mut cursor = Cursor::new(source, slice.order, Span::default().of_columns(slice, first, last));
    for key in slice.order.walk(keys.iter()) {
        row = row.of_columns(slice, key, key);
        if read_row(&mut cursor, slice, key, &row, output)?.is_break() {
            return Ok(Break(()));
        }
    }
    Ok(Continue(()))
}

fn read_range(source: &impl Source, slice: &Slice, keys: &ByteRange, output: &mut Output) -> Flow {
    let mut unseen = Span::default();
    flat::position(&mut unseen.start, slice.store, &keys.start, &[]);
    match &keys.end {
        Some(end) => flat::position(&mut unseen.end, slice.store, end, &[]),
        None => flat::store_end(&mut unseen.end, slice.store),
    }
    let mut cursor = Cursor::new(source, slice.order, unseen.clone());
    let (mut row, mut decoded) = (Span::default(), Vec::new());
    loop {
        cursor.enter(&unseen)?;
        let Some((position, _)) = &cursor.current else { return Ok(Continue(())) };
        flat::decode_key(position.as_ref(), &mut decoded)?;
        let key = output.copy(&decoded);
        row = row.of_columns(slice, &key, &key);
        if read_row(&mut cursor, slice, &key, &row, output)?.is_break() {
            return Ok(Break(()));
        }
        match slice.order {
            Order::Ascending => flat::row_end(&mut unseen.start, slice.store, &key),
            Order::Descending => flat::position(&mut unseen.end, slice.store, &key, &[]),
        }
    }
}

fn read_row(cursor: &mut Cursor<impl Source>, slice: &Slice, key: &Bytes, row: &Span, output: &mut Output) -> Flow {
    cursor.enter(row)?;
    let mut room = slice.per_key_limit.unwrap_or(usize::MAX);
    while let Some((position, value)) = &cursor.current
        && !row.is_before(position.as_ref(), slice.order)
    {
        let column = output.copy(&position.as_ref()[flat::column_offset(key)..]);
        if output.push(key, column, value.as_ref()).is_break() {
            return Ok(Break(()));
        }
        room -= 1;
        if room == 0 {
            break;
        }
        cursor.step()?;
    }
    Ok(Continue(()))
}

/// Flat keys from `start` up to but not including `end`.
#[derive(Clone, Default)]
struct Span {
    start: Vec<u8>,
    end: Vec<u8>,
}

impl Span {
    /// From the slice's first column of one key to its last column of another, in this span's buffers.
    fn of_columns(mut self, slice: &Slice, first: &[u8], last: &[u8]) -> Self {
        flat::position(&mut self.start, slice.store, first, &slice.columns.start);
        match &slice.columns.end {
            Some(end) => flat::position(&mut self.end, slice.store, last, end),
            None => flat::row_end(&mut self.end, slice.store, last),
        }
        self
    }

    /// Whether a walk in `order` has left this span behind when it is at `position`.
    fn is_before(&self, position: &[u8], order: Order) -> bool {
        match order {
            Order::Ascending => position >= &self.end[..],
            Order::Descending => position < &self.start[..],
        }
    }
}

/// Walks one way through a span.
struct Cursor<'a, S: Source> {
    source: &'a S,
    order: Order,
    bounds: Span,
    entries: Option<Entries<'a, S::Data>>,
    current: Option<(S::Data, S::Data)>,
    /// How far to step before seeking. It shrinks while stepping does not pay.
    patience: usize,
}

impl<'a, S: Source> Cursor<'a, S> {
    fn new(source: &'a S, order: Order, bounds: Span) -> Self {
        Self { source, order, bounds, entries: None, current: None, patience: MOST_STEPS }
    }

    /// Moves on to the first entry that lies in `span` or past it.
    fn enter(&mut self, span: &Span) -> Result<()> {
        if self.entries.is_some() {
            for steps in 0..=self.patience {
                let falls_short =
                    |(position, _): &(S::Data, _)| span.is_before(position.as_ref(), self.order.reverse());
                if !self.current.as_ref().is_some_and(falls_short) {
                    self.patience = MOST_STEPS.min(self.patience + steps.min(1));
                    return Ok(());
                }
                self.step()?;
            }
            self.patience = FEWEST_STEPS.max(self.patience / 2);
        }
        let (start, end) = match self.order {
            Order::Ascending => (&span.start, &self.bounds.end),
            Order::Descending => (&self.bounds.start, &span.end),
        };
        self.entries = (start < end).then(|| self.source.range(start, end));
        self.step()
    }

    fn step(&mut self) -> Result<()> {
        self.current = self.entries.as_mut().and_then(|entries| self.order.walk(entries).next()).transpose()?;
        Ok(())
    }
}

/// A page whose bytes are copied into shared chunks, so that a cell costs no allocation of its own.
struct Output {
    page: PageBuilder,
    chunk: BytesMut,
    next_chunk: usize,
    slice: usize,
}

impl Output {
    fn push(&mut self, key: &Bytes, column: Bytes, value: &[u8]) -> ControlFlow<()> {
        let value = self.copy(value);
        self.page.push(Cell { slice: self.slice, key: key.clone(), column, value })
    }

    fn copy(&mut self, bytes: &[u8]) -> Bytes {
        if bytes.is_empty() {
            return Bytes::new();
        }
        if self.chunk.capacity() < bytes.len() {
            self.chunk = BytesMut::with_capacity(self.next_chunk.max(bytes.len()));
            self.next_chunk = (self.next_chunk * 4).clamp(256, LARGEST_CHUNK);
        }
        self.chunk.extend_from_slice(bytes);
        self.chunk.split().freeze()
    }
}
