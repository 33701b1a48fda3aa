//! A hybrid clock: wall time that never repeats or steps back within a process.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{SystemTime, UNIX_EPOCH};

#[derive(Default)]
pub(crate) struct Clock {
    last: AtomicU64,
}

impl Clock {
    /// Microseconds since 1970, above every earlier stamp of this clock.
    pub(crate) fn stamp(&self) -> u64 {
        let wall = SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as u64);
        self.last.fetch_max(wall, Relaxed);
        self.last.fetch_add(1, Relaxed)
    }
}
