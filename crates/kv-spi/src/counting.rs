//! A wrapper that counts the calls made to a backend, and can pose as a backend with other features.

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;

use crate::{
    Access, Backend, Commit, CommitObserver, Features, Page, PageLimit, Read, Result, Session, Slice, Version, Write,
};

/// For testing the layers above: how many round trips they make, and how they behave on a remote store.
pub struct CountingBackend {
    inner: Arc<dyn Backend>,
    features: Features,
    observable: bool,
    page_rows: usize,
    counts: Arc<Mutex<Counts>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Calls of [`Session::read`].
    pub reads: u64,
    /// The cells that those calls returned.
    pub cells: u64,
    /// Calls of [`Session::commit`], failed ones included.
    pub commits: u64,
    pub bulk_writes: u64,
}

impl CountingBackend {
    pub fn new(inner: Arc<dyn Backend>) -> Self {
        Self { features: inner.features(), inner, observable: true, page_rows: usize::MAX, counts: Arc::default() }
    }

    /// Poses as a store that other processes share, which makes it unobservable too.
    pub fn remote(mut self) -> Self {
        self.features.remote = true;
        self.unobservable()
    }

    pub fn sharded(mut self) -> Self {
        self.features.sharded = true;
        self
    }

    /// Offers no versions and refuses observers.
    pub fn unobservable(mut self) -> Self {
        self.observable = false;
        self
    }

    /// Behaves as a lock-free mode does: under [`Access::ReadWrite`] each read sees the latest data, only
    /// expectations are checked, and the last write wins.
    pub fn lock_free(mut self) -> Self {
        self.features.serializable = false;
        self.unobservable()
    }

    /// Ends every page after this many rows at most, as a backend is free to.
    pub fn short_pages(mut self, rows: usize) -> Self {
        self.page_rows = rows;
        self
    }

    pub fn counts(&self) -> Counts {
        *self.counts.lock()
    }

    /// Returns the counts and starts again from zero.
    pub fn take_counts(&self) -> Counts {
        std::mem::take(&mut self.counts.lock())
    }
}

#[async_trait]
impl Backend for CountingBackend {
    fn features(&self) -> Features {
        self.features
    }

    async fn begin(&self, access: Access) -> Result<Box<dyn Session>> {
        let poses_lock_free = self.features.serializable != self.inner.features().serializable;
        let inner = match access {
            Access::ReadWrite if poses_lock_free => Box::new(LockFreeSession(self.inner.clone())),
            _ => self.inner.begin(access).await?,
        };
        Ok(Box::new(CountingSession {
            inner,
            observable: self.observable,
            page_rows: self.page_rows,
            counts: self.counts.clone(),
        }))
    }

    async fn bulk_write(&self, writes: Vec<Write>) -> Result<()> {
        self.counts.lock().bulk_writes += 1;
        self.inner.bulk_write(writes).await
    }

    fn observe(&self, observer: Arc<dyn CommitObserver>) -> bool {
        self.observable && self.inner.observe(observer)
    }

    async fn close(&self) -> Result<()> {
        self.inner.close().await
    }
}

struct CountingSession {
    inner: Box<dyn Session>,
    observable: bool,
    page_rows: usize,
    counts: Arc<Mutex<Counts>>,
}

#[async_trait]
impl Session for CountingSession {
    async fn read(&mut self, read: &Read) -> Result<Page> {
        self.counts.lock().reads += 1;
        let limit = PageLimit { rows: self.page_rows, ..read.limit };
        let shortened = (read.limit.rows > limit.rows).then(|| Read { limit, ..read.clone() });
        let page = self.inner.read(shortened.as_ref().unwrap_or(read)).await?;
        self.counts.lock().cells += page.cells.len() as u64;
        Ok(page)
    }

    async fn commit(self: Box<Self>, commit: Commit) -> Result<()> {
        self.counts.lock().commits += 1;
        self.inner.commit(commit).await
    }

    fn version(&self) -> Option<Version> {
        self.inner.version().filter(|_| self.observable)
    }

    fn declare_read(&mut self, slice: &Slice) {
        self.inner.declare_read(slice);
    }
}

/// Makes each call in a transaction of its own.
struct LockFreeSession(Arc<dyn Backend>);

#[async_trait]
impl Session for LockFreeSession {
    async fn read(&mut self, read: &Read) -> Result<Page> {
        self.0.begin(Access::ReadOnly).await?.read(read).await
    }

    async fn commit(self: Box<Self>, commit: Commit) -> Result<()> {
        self.0.begin(Access::Serializable).await?.commit(commit).await
    }
}
