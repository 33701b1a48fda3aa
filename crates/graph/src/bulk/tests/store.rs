//! The memory store, posing as either kind of backend and failing on cue.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use async_trait::async_trait;
use tokio::sync::{Notify, Semaphore};
use yanus_embedded_backend::EmbeddedBackend;
use yanus_kv_spi::{
    Access, Backend, Cell, CommitObserver, Features, KvError, Result, Session, Store, Transaction, Write,
};

use crate::bulk::existing::whole;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Local,
    /// Shared and sharded.
    Remote,
}

impl Kind {
    pub const BOTH: [Kind; 2] = [Self::Local, Self::Remote];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Half of the batch is applied, and the call fails.
    Fail,
    /// The same, and so does every later call, as if the process were gone.
    Die,
    /// Half of the batch is applied, and the outcome is unknown.
    Doubt,
    /// The call waits for [`TestStore::resume`].
    Stall,
}

/// One process's view of a store.
pub struct TestStore {
    inner: Arc<EmbeddedBackend>,
    kind: Kind,
    max_value_bytes: usize,
    /// Which write of graph data goes wrong, counted from 0, and how.
    fault: Option<(usize, Fault)>,
    pub writes: AtomicUsize,
    pub largest_write: AtomicUsize,
    pub unreachable: AtomicBool,
    pub stalled: Notify,
    resumed: Semaphore,
}

impl TestStore {
    pub const MAX_VALUE_BYTES: usize = 1000;

    pub async fn new(kind: Kind) -> Arc<Self> {
        Self::on(EmbeddedBackend::in_memory().await.unwrap(), kind, Self::MAX_VALUE_BYTES, None)
    }

    /// Another view of the same data.
    pub fn with_fault(&self, at: usize, fault: Fault) -> Arc<Self> {
        Self::on(self.inner.clone(), self.kind, self.max_value_bytes, Some((at, fault)))
    }

    /// Another view, with room for a schema.
    pub fn with_large_values(&self) -> Arc<Self> {
        Self::on(self.inner.clone(), self.kind, 1 << 20, None)
    }

    fn on(inner: Arc<EmbeddedBackend>, kind: Kind, max_value_bytes: usize, fault: Option<(usize, Fault)>) -> Arc<Self> {
        let (writes, largest_write, unreachable, stalled) = Default::default();
        Arc::new(Self {
            inner,
            kind,
            max_value_bytes,
            fault,
            writes,
            largest_write,
            unreachable,
            stalled,
            resumed: Semaphore::new(0),
        })
    }

    pub fn resume(&self) {
        self.resumed.add_permits(1);
    }

    /// Every cell of graph data.
    pub async fn cells(&self) -> Vec<Cell> {
        let mut txn = Transaction::begin(&*self.inner, Access::ReadOnly).await.unwrap();
        [txn.read_all(whole(Store::Edges)).await.unwrap(), txn.read_all(whole(Store::Index)).await.unwrap()].concat()
    }

    fn check_reachable(&self) -> Result<()> {
        if self.unreachable.load(SeqCst) { Err(KvError::Closed) } else { Ok(()) }
    }
}

#[async_trait]
impl Backend for TestStore {
    fn features(&self) -> Features {
        let remote = self.kind == Kind::Remote;
        Features { remote, sharded: remote, max_value_bytes: self.max_value_bytes, ..self.inner.features() }
    }

    async fn begin(&self, access: Access) -> Result<Box<dyn Session>> {
        self.check_reachable()?;
        self.inner.begin(access).await
    }

    async fn bulk_write(&self, writes: Vec<Write>) -> Result<()> {
        self.check_reachable()?;
        assert!(writes.is_sorted_by(|a, b| a.address < b.address));
        assert!(writes.iter().flat_map(|write| &write.value).all(|value| value.len() <= self.max_value_bytes));
        if writes[0].value.is_none() {
            return self.inner.bulk_write(writes).await;
        }
        self.largest_write.fetch_max(writes.len(), SeqCst);
        let number = self.writes.fetch_add(1, SeqCst);
        match self.fault.filter(|&(at, _)| at == number).map(|(_, fault)| fault) {
            None => self.inner.bulk_write(writes).await,
            Some(Fault::Stall) => {
                self.stalled.notify_one();
                self.resumed.acquire().await.unwrap().forget();
                self.inner.bulk_write(writes).await
            }
            Some(fault) => {
                self.inner.bulk_write(writes.into_iter().step_by(2).collect()).await?;
                self.unreachable.store(fault == Fault::Die, SeqCst);
                Err(if fault == Fault::Doubt { KvError::Undetermined } else { KvError::Permanent }("on cue".into()))
            }
        }
    }

    fn observe(&self, observer: Arc<dyn CommitObserver>) -> bool {
        self.kind == Kind::Local && self.inner.observe(observer)
    }

    async fn close(&self) -> Result<()> {
        self.inner.close().await
    }
}
