//! What the flush actor publishes and sessions pick up.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use parking_lot::{Mutex, RwLock};
use yanus_kv_spi::{CommitObserver, Version};

use crate::engine::Snapshot;
use crate::history::Lease;

pub struct State {
    pub head: RwLock<Head>,
    /// Stays locked until the versions that observers were told of are published, so a new observer misses none.
    pub observers: Mutex<Vec<Arc<dyn CommitObserver>>>,
    pub syncs: AtomicU64,
}

/// Where new sessions start.
pub struct Head {
    pub view: Arc<View>,
    /// Apart from the view, so that readers keep no history alive.
    pub lease: Lease,
}

pub struct View {
    pub version: Version,
    pub snapshot: Box<dyn Snapshot>,
}
