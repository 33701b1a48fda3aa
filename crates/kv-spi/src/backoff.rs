//! The retry policy: exponential sleeps with full jitter, until patience runs out.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::KvError;

const FIRST_SLEEP: Duration = Duration::from_millis(2);
const LONGEST_SLEEP: Duration = Duration::from_millis(200);
/// A lost race means that somebody else got through, so it is worth waiting long for one's turn.
const PATIENCE: Duration = Duration::from_secs(30);
/// Storage that stays unavailable is reported sooner.
const OUTAGE_PATIENCE: Duration = Duration::from_secs(5);

/// Paces the attempts at one piece of work. Making one reads no clock.
#[derive(Clone, Debug)]
pub struct Backoff {
    ceiling: Duration,
    first_failure: Option<Instant>,
    outage_start: Option<Instant>,
}

impl Backoff {
    pub fn new() -> Self {
        Self { ceiling: FIRST_SLEEP, first_failure: None, outage_start: None }
    }

    /// Sleeps before the next attempt. Returns false at once if the first wait was over 30 seconds ago.
    pub async fn wait(&mut self) -> bool {
        if self.first_failure.get_or_insert_with(Instant::now).elapsed() > PATIENCE {
            return false;
        }
        sleep(self.ceiling.mul_f64(fastrand::f64())).await;
        self.ceiling = LONGEST_SLEEP.min(self.ceiling * 2);
        true
    }

    /// Like [`Backoff::wait`], but false for an error that is not retryable, and after 5 seconds of nothing but
    /// [`KvError::Temporary`].
    pub async fn wait_after(&mut self, error: &KvError) -> bool {
        let unavailable = matches!(error, KvError::Temporary(_));
        self.outage_start = unavailable.then(|| self.outage_start.unwrap_or_else(Instant::now));
        let outage_lasts = self.outage_start.is_some_and(|start| start.elapsed() > OUTAGE_PATIENCE);
        error.is_retryable() && !outage_lasts && self.wait().await
    }
}

impl Default for Backoff {
    fn default() -> Self {
        Self::new()
    }
}
