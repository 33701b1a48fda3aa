//! What the suites need from a backend under test.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use yanus_kv_spi::Backend;

/// The name of a mode whose commits are not atomic.
pub const BATCH_LOADING: &str = "batch-loading";

/// Makes a fresh place for data for each case.
#[async_trait]
pub trait BackendFactory: Send + Sync {
    /// Heads this backend's column of the table.
    fn name(&self) -> String;

    /// The modes that [`Storage::open`] takes, besides the default. The suites learn whether one is lock-free from
    /// [`yanus_kv_spi::Features::serializable`].
    fn modes(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// Empty storage that shares nothing with any other, such as a new directory.
    async fn create(&self) -> Result<Box<dyn Storage>>;
}

/// One place for data, which outlives the backends that are opened on it.
#[async_trait]
pub trait Storage: Send + Sync {
    /// Opens a backend in one of the factory's modes, or with `None` in the default, which must be serializable.
    /// Several are open at once only if their features say `remote`.
    async fn open(&self, mode: Option<&str>) -> Result<Arc<dyn Backend>>;

    /// Whether data survives closing and opening again. If not, the cases that need it are skipped.
    fn is_durable(&self) -> bool {
        true
    }

    /// Removes all data, so that the next `open` starts empty. Called with no backend open, and after every case.
    async fn clear(&self) -> Result<()>;
}
