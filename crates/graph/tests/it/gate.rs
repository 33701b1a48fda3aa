//! A backend that can hold one commit up, after the graph has prepared it.

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::sync::oneshot;
use yanus_kv_spi::{Access, Backend, Commit, Features, Page, Read, Result, Session, Store, Write};

type Hold = Arc<Mutex<Option<oneshot::Sender<oneshot::Sender<()>>>>>;

pub struct Gate {
    inner: Arc<dyn Backend>,
    hold: Hold,
}

impl Gate {
    pub fn new(inner: Arc<dyn Backend>) -> Arc<Self> {
        Arc::new(Self { inner, hold: Hold::default() })
    }

    /// Ends when the next commit of elements has arrived, with what holds that commit until it is dropped.
    pub fn hold_next(&self) -> oneshot::Receiver<oneshot::Sender<()>> {
        let (announce, arrived) = oneshot::channel();
        *self.hold.lock() = Some(announce);
        arrived
    }
}

#[async_trait]
impl Backend for Gate {
    fn features(&self) -> Features {
        self.inner.features()
    }

    async fn begin(&self, access: Access) -> Result<Box<dyn Session>> {
        Ok(Box::new(GatedSession(self.inner.begin(access).await?, self.hold.clone())))
    }

    async fn bulk_write(&self, writes: Vec<Write>) -> Result<()> {
        self.inner.bulk_write(writes).await
    }

    async fn close(&self) -> Result<()> {
        self.inner.close().await
    }
}

struct GatedSession(Box<dyn Session>, Hold);

#[async_trait]
impl Session for GatedSession {
    async fn read(&mut self, read: &Read) -> Result<Page> {
        self.0.read(read).await
    }

    async fn commit(self: Box<Self>, commit: Commit) -> Result<()> {
        let has_elements = commit.writes.iter().any(|write| write.address.store == Store::Edges);
        let announce = self.1.lock().take_if(|_| has_elements);
        if let Some(announce) = announce {
            let (holder, released) = oneshot::channel();
            announce.send(holder).unwrap();
            _ = released.await;
        }
        self.0.commit(commit).await
    }
}
