//! The backend and its sessions.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use actix::Addr;
use async_trait::async_trait;
use parking_lot::{Mutex, RwLock};
use tokio::sync::{Semaphore, oneshot};
use yanus_kv_spi::{
    Access, Backend, Commit, CommitObserver, Features, KvError, Page, Read, Remainder, Result, Session, Slice,
    Tracking, Version, Write,
};

use crate::engine::{Disk, Engine, Memory};
use crate::flat;
use crate::flusher::{Close, Flusher, Job, ReadSet, Reply, Request};
use crate::state::{State, View};

const FEATURES: Features = Features {
    sharded: false,
    remote: false,
    serializable: true,
    max_key_bytes: flat::MAX_ADDRESS_BYTES,
    max_value_bytes: 64 << 20,
};
/// Further commits wait their turn, which also bounds a group.
const MAX_PENDING_COMMITS: usize = 1024;

/// A store in a directory or in memory. It closes once it and all its sessions are dropped.
pub struct EmbeddedBackend {
    shared: Arc<Shared>,
}

#[derive(Clone, Debug)]
pub struct EmbeddedOptions {
    /// Memory for blocks read from disk.
    pub block_cache_bytes: u64,
}

impl Default for EmbeddedOptions {
    fn default() -> Self {
        Self { block_cache_bytes: 64 << 20 }
    }
}

impl EmbeddedBackend {
    /// Opens the store in a directory, making both if need be. Only one process may have it open.
    pub async fn open(directory: impl AsRef<Path>, options: EmbeddedOptions) -> Result<Arc<Self>> {
        let directory = directory.as_ref().to_owned();
        Self::on(Box::new(blocking(move || Disk::open(&directory, &options)).await?))
    }

    /// An empty store with the same isolation, which lasts until it is closed.
    pub async fn in_memory() -> Result<Arc<Self>> {
        Self::on(Box::<Memory>::default())
    }

    /// How many batches were written since opening. Each is one sync on disk, and holds one commit or many.
    pub fn syncs(&self) -> u64 {
        self.shared.state.syncs.load(Ordering::Relaxed)
    }

    pub(crate) fn on(engine: Box<dyn Engine>) -> Result<Arc<Self>> {
        let (state, flusher, thread) = Flusher::spawn(engine)?;
        let shared = Shared {
            state,
            closed: AtomicBool::new(false),
            flusher: RwLock::new(Some(flusher)),
            thread: Mutex::new(Some(thread)),
            pending: Arc::new(Semaphore::new(MAX_PENDING_COMMITS)),
        };
        Ok(Arc::new(Self { shared: Arc::new(shared) }))
    }
}

#[async_trait]
impl Backend for EmbeddedBackend {
    fn features(&self) -> Features {
        FEATURES
    }

    async fn begin(&self, access: Access) -> Result<Box<dyn Session>> {
        self.shared.check_open()?;
        let head = self.shared.state.head.read();
        let read_set = || ReadSet { snapshot: head.view.version, slices: Vec::new(), _lease: head.lease.clone() };
        let reads = (access != Access::ReadOnly).then(read_set);
        Ok(Box::new(EmbeddedSession { view: head.view.clone(), reads, shared: self.shared.clone() }))
    }

    async fn bulk_write(&self, writes: Vec<Write>) -> Result<()> {
        check(&writes)?;
        if writes.is_empty() {
            return self.shared.check_open();
        }
        self.shared.submit(Job::Bulk(writes)).await
    }

    fn observe(&self, observer: Arc<dyn CommitObserver>) -> bool {
        self.shared.state.observers.lock().push(observer);
        true
    }

    async fn close(&self) -> Result<()> {
        let shared = self.shared.clone();
        blocking(move || shared.shut_down()).await
    }
}

struct EmbeddedSession {
    view: Arc<View>,
    /// Only a writer has one.
    reads: Option<ReadSet>,
    shared: Arc<Shared>,
}

#[async_trait]
impl Session for EmbeddedSession {
    async fn read(&mut self, read: &Read) -> Result<Page> {
        self.shared.check_open()?;
        let mut answer = |read: &Read| {
            let page = self.view.snapshot.read(read)?;
            if let Some(reads) = self.reads.as_mut().filter(|_| read.tracking != Tracking::Untracked) {
                reads
                    .slices
                    .extend(page.passed(&read.slices).into_iter().flat_map(|(slice, cells)| slice.reached(cells)));
            }
            Ok(page)
        };
        if read.resume.is_none() {
            return answer(read);
        }
        let remainder = Remainder::of(read);
        answer(&remainder.read).map(|page| remainder.restore(page))
    }

    async fn commit(self: Box<Self>, commit: Commit) -> Result<()> {
        if commit.writes.is_empty() && commit.expectations.is_empty() {
            return Ok(());
        }
        check(&commit.writes)?;
        let Self { reads, shared, view } = *self;
        drop(view);
        let reads = reads.ok_or_else(|| KvError::Invalid("a read-only transaction cannot commit".to_owned()))?;
        shared.submit(Job::Commit { commit, reads }).await
    }

    fn version(&self) -> Option<Version> {
        Some(self.view.version)
    }

    fn declare_read(&mut self, slice: &Slice) {
        if let Some(reads) = &mut self.reads {
            reads.slices.push(slice.clone());
        }
    }
}

/// The link to the flush actor, which the last holder closes.
struct Shared {
    state: Arc<State>,
    closed: AtomicBool,
    /// Senders hold the read lock, so nothing can follow [`Close`] into the mailbox.
    flusher: RwLock<Option<Addr<Flusher>>>,
    thread: Mutex<Option<JoinHandle<()>>>,
    pending: Arc<Semaphore>,
}

impl Shared {
    fn check_open(&self) -> Result<()> {
        if self.closed.load(Ordering::Acquire) { Err(KvError::Closed) } else { Ok(()) }
    }

    async fn submit(&self, job: Job) -> Result<()> {
        let permit = self.pending.clone().acquire_owned().await.map_err(|_| KvError::Closed)?;
        let (sender, outcome) = oneshot::channel();
        let request = Request { job, reply: Reply { sender, _permit: permit } };
        self.flusher.read().as_ref().filter(|flusher| flusher.connected()).ok_or(KvError::Closed)?.do_send(request);
        outcome.await.unwrap_or_else(|_| Err(KvError::Undetermined("the flush actor crashed".into())))
    }

    /// Returns once the commits under way are done and the storage is released.
    fn shut_down(&self) -> Result<()> {
        self.closed.store(true, Ordering::Release);
        if let Some(flusher) = self.flusher.write().take() {
            flusher.do_send(Close);
        }
        let mut running = self.thread.lock();
        // An observer can drop the last handle, and the actor cannot wait for itself.
        let joinable = running.take().filter(|flusher| flusher.thread().id() != thread::current().id());
        joinable.map_or(Ok(()), JoinHandle::join).map_err(|_| KvError::Permanent("the flush actor crashed".into()))
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        // A crash has been reported already, by its panic.
        let _ = self.shut_down();
    }
}

fn check(writes: &[Write]) -> Result<()> {
    if !writes.is_sorted_by(|left, right| left.address < right.address) {
        return Err(KvError::Invalid("the cells to write must be distinct and sorted".to_owned()));
    }
    writes.iter().try_for_each(|write| FEATURES.check(write))
}

/// Also turns a panic into an error: fjall has a few that damaged files can reach.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|error| KvError::Permanent(error.into()))?
}
