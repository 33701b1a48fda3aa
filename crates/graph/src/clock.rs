//! A hybrid clock: wall time that never steps back within a process.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{SystemTime, UNIX_EPOCH};

/// Where a graph gets the time of day. Tests pass their own.
#[derive(Clone)]
pub struct WallClock(pub Arc<dyn Fn() -> SystemTime + Send + Sync>);

impl Default for WallClock {
    fn default() -> Self {
        Self(Arc::new(SystemTime::now))
    }
}

impl std::fmt::Debug for WallClock {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("WallClock")
    }
}

/// Counts microseconds since 1970.
pub(crate) struct Clock {
    wall: WallClock,
    last: AtomicU64,
}

impl Clock {
    pub(crate) fn new(wall: WallClock) -> Self {
        Self { wall, last: AtomicU64::new(0) }
    }

    pub(crate) fn now(&self) -> u64 {
        let wall = self.wall.0().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as u64);
        self.last.fetch_max(wall, Relaxed).max(wall)
    }

    /// A time above every earlier stamp of this clock.
    pub(crate) fn stamp(&self) -> u64 {
        self.now();
        self.last.fetch_add(1, Relaxed)
    }
}
