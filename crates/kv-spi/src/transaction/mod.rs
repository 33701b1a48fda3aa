//! A transaction over any backend.
//!
//! A read has three stages, each skipped when it has nothing to do: [`memo`] and the backend give a page of committed
//! cells, [`guards`] notes what must still hold at commit, and [`buffer`] lays the transaction's own writes over it.

mod buffer;
mod guards;
mod memo;
mod metered;

use std::cmp::Ordering::{Equal, Greater, Less};

use bytes::Bytes;

use self::buffer::Buffer;
use self::guards::Guards;
use self::memo::Memo;
use self::metered::Metered;
pub use self::metered::Traffic;
use crate::{
    Access, Backend, ByteRange, Cell, CellAddress, Commit, Continuation, Expectation, Features, Keys, KvError, Page,
    Read, Remainder, Result, Slice, Store, Tracking, Version, Write,
};

/// Buffers writes, shows them to its own reads, and commits them at once. Dropping it rolls back.
pub struct Transaction {
    session: Metered,
    access: Access,
    features: Features,
    buffer: Buffer,
    memo: Memo,
    /// Present where the backend does not watch this transaction's reads.
    guards: Option<Box<Guards>>,
    expectations: Vec<Expectation>,
}

impl Transaction {
    pub async fn begin(backend: &dyn Backend, access: Access) -> Result<Self> {
        let features = backend.features();
        Ok(Self {
            session: Metered { inner: backend.begin(access).await?, traffic: Traffic::default() },
            access,
            features,
            buffer: Buffer::default(),
            memo: Memo::default(),
            guards: (access == Access::ReadWrite && !features.serializable).then(Box::default),
            expectations: Vec::new(),
        })
    }

    /// One page, this transaction's own writes included.
    pub async fn read(&mut self, read: &Read) -> Result<Page> {
        let guards = self.guards.as_mut().filter(|_| read.tracking == Tracking::Guarded);
        if self.buffer.is_empty() && self.memo.is_empty() && guards.is_none() {
            return self.session.read(read).await;
        }
        let mut remainder = Remainder::of(read);
        let slices = &mut remainder.read.slices;
        let limits: Vec<Option<usize>> = slices.iter_mut().map(|slice| self.buffer.widen_limit(slice)).collect();
        let committed = self.memo.read(&mut self.session, &remainder.read).await?;
        if let Some(guards) = guards {
            for (slice, cells) in committed.passed(&remainder.read.slices) {
                guards.add(slice, cells, &self.memo);
            }
        }
        for (slice, limit) in remainder.read.slices.iter_mut().zip(limits) {
            slice.per_key_limit = limit;
        }
        Ok(remainder.restore(self.buffer.overlay(&remainder.read, committed)))
    }

    /// The first page that has cells. A page can be empty with more to come; this is empty only if the read is.
    pub async fn read_first(&mut self, mut read: Read) -> Result<Vec<Cell>> {
        loop {
            let page = self.read(&read).await?;
            if !page.cells.is_empty() || page.next.is_none() {
                return Ok(page.cells);
            }
            read.resume = page.next;
        }
    }

    /// Every page of a read.
    pub async fn read_all(&mut self, mut read: Read) -> Result<Vec<Cell>> {
        let Page { mut cells, mut next } = self.read(&read).await?;
        while next.is_some() {
            read.resume = next;
            let page = self.read(&read).await?;
            cells.extend(page.cells);
            next = page.next;
        }
        Ok(cells)
    }

    /// One cell, tracked.
    pub async fn get(&mut self, address: &CellAddress) -> Result<Option<Bytes>> {
        if let Some(written) = self.buffer.get(address) {
            return Ok(written.clone());
        }
        Ok(self.read_all(Read::new(vec![Slice::cell(address)])).await?.pop().map(|cell| cell.value))
    }

    /// Reads key lists ahead in one call and remembers them, so that later reads within them make no round trip.
    ///
    /// This is a hint. It skips key ranges, stops after a page's worth of cells, and forgets old rows to make room.
    /// What it reads counts as a tracked read.
    pub async fn prefetch(&mut self, mut slices: Vec<Slice>) -> Result<()> {
        slices.retain(|slice| matches!(slice.keys, Keys::List(_)) && !slice.is_empty());
        for slice in &mut slices {
            self.buffer.widen_limit(slice);
        }
        self.memo.fill(&mut self.session, &slices).await
    }

    /// Promises that nobody else ever wrote or will write under this key, so reads of it never reach the backend.
    pub fn assume_empty(&mut self, store: Store, key: Bytes) {
        self.memo.assume_empty(store, key);
    }

    /// Fails if the transaction is read-only or the cell is over the backend's size limits.
    pub fn put(&mut self, address: CellAddress, value: Bytes) -> Result<()> {
        self.write(Write { address, value: Some(value) })
    }

    pub fn delete(&mut self, address: CellAddress) -> Result<()> {
        self.write(Write { address, value: None })
    }

    /// Fails the commit unless the latest committed value of the cell is then `value`.
    pub fn expect(&mut self, address: CellAddress, value: Option<Bytes>) {
        self.expectations.push(Expectation::Value { address, value });
    }

    /// What this transaction has written under a key, by column, to lay over cached data. `None` is a deletion.
    pub fn written(&self, store: Store, key: &Bytes) -> impl Iterator<Item = (&Bytes, &Option<Bytes>)> + use<'_> {
        self.buffer.written(store, key)
    }

    pub fn version(&self) -> Option<Version> {
        self.session.inner.version()
    }

    pub fn traffic(&self) -> Traffic {
        self.session.traffic
    }

    pub fn declare_read(&mut self, slice: &Slice) {
        self.session.inner.declare_read(slice);
    }

    /// With nothing written or expected, this makes no call and cannot fail.
    pub async fn commit(self) -> Result<()> {
        let Self { session, buffer, guards, mut expectations, .. } = self;
        if buffer.is_empty() && expectations.is_empty() {
            return Ok(());
        }
        expectations.extend(guards.into_iter().flat_map(|guards| guards.into_expectations()));
        session.inner.commit(Commit { writes: buffer.into_writes(), expectations }).await
    }

    fn write(&mut self, write: Write) -> Result<()> {
        if self.access == Access::ReadOnly {
            return Err(KvError::Invalid("a read-only transaction cannot write".to_owned()));
        }
        self.features.check(&write)?;
        self.buffer.insert(write);
        Ok(())
    }
}

/// The part of a slice's columns that a page ending at `horizon` has passed for `key`, if any.
fn columns_passed(index: usize, slice: &Slice, key: &Bytes, horizon: Option<&Continuation>) -> Option<ByteRange> {
    let Some(at) = horizon else { return Some(slice.columns.clone()) };
    match index.cmp(&at.slice).then_with(|| slice.order.compare(key, &at.key)) {
        Less => Some(slice.columns.clone()),
        Equal => Some(slice.columns.through(&at.column, slice.order)),
        Greater => None,
    }
}
