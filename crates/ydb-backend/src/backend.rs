//! Opening and closing the backend.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use tokio::sync::{RwLock, RwLockReadGuard};
use yanus_kv_spi::{Access, Backend, Features, KvError, Result, Session, Write};

use crate::database::Database;
use crate::session::YdbSession;
use crate::{YdbOptions, bulk, tables};

/// The stores of one graph, in one directory of a YDB database. Any number of processes may open it at once.
pub struct YdbBackend {
    shared: Arc<Shared>,
}

pub struct Shared {
    pub database: Database,
    pub features: Features,
    closed: AtomicBool,
    /// Every write under way holds this for reading, so that closing can wait for them.
    writers: RwLock<()>,
}

impl YdbBackend {
    /// Connects, and creates the tables that are missing. Fails, having changed nothing, if the directory holds
    /// somebody else's tables under their names.
    pub async fn open(options: YdbOptions) -> Result<Arc<Self>> {
        options.check().map_err(KvError::Invalid)?;
        let features = Features {
            sharded: true,
            remote: true,
            serializable: !options.read_mode.is_lock_free() && !options.batch_loading,
            max_key_bytes: 1_000_000,
            max_value_bytes: 16_000_000,
        };
        let place = format!("cannot open the database {} at {}", options.database, options.endpoint);
        // Connecting has used up its patience, so the advice that goes with a temporary error would be wrong.
        let located = |failure: &dyn Display| KvError::Permanent(format!("{place}: {failure}").into());
        let database = Database::connect(options).await.map_err(|failure| located(&failure))?;
        tables::create(&database).await.map_err(|error| match error {
            KvError::Temporary(failure) | KvError::Permanent(failure) => located(&failure),
            other => other,
        })?;
        let shared = Arc::new(Shared { database, features, closed: false.into(), writers: RwLock::default() });
        Ok(Arc::new(Self { shared }))
    }

    /// Drops the graph's tables with all their data, and closes. Anything else in the directory stays.
    pub async fn destroy(&self) -> Result<()> {
        self.shared.check_open()?;
        tables::drop_all(&self.shared.database).await?;
        self.close().await
    }
}

impl Shared {
    pub fn check_open(&self) -> Result<()> {
        if self.closed.load(Ordering::SeqCst) { Err(KvError::Closed) } else { Ok(()) }
    }

    /// Checks the writes, and keeps the backend open while the guard lives.
    pub async fn start_writing(&self, writes: &[Write]) -> Result<RwLockReadGuard<'_, ()>> {
        let guard = self.writers.read().await;
        self.check_open()?;
        writes.iter().try_for_each(|write| self.features.check(write))?;
        Ok(guard)
    }
}

#[async_trait]
impl Backend for YdbBackend {
    fn features(&self) -> Features {
        self.shared.features
    }

    async fn begin(&self, access: Access) -> Result<Box<dyn Session>> {
        self.shared.check_open()?;
        Ok(Box::new(YdbSession::new(self.shared.clone(), access)))
    }

    async fn bulk_write(&self, writes: Vec<Write>) -> Result<()> {
        let _writing = self.shared.start_writing(&writes).await?;
        bulk::write(&self.shared.database, writes).await
    }

    async fn close(&self) -> Result<()> {
        self.shared.closed.store(true, Ordering::SeqCst);
        let _alone = self.shared.writers.write().await;
        self.shared.database.disconnect();
        Ok(())
    }
}
