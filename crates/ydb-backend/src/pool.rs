//! Admission to the SDK's session pool.
//!
//! The SDK reports a full pool as it does a lost reply; waiting here shows that nothing was sent. Some sessions are
//! also kept from callers. Their transactions wait for id blocks, names and statistics while they hold a session, and
//! would all wait in vain if they held every one.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::YdbOptions;
use crate::failure::{Failure, Retry};

/// One session in this many is reserved. A pool too small for that gets one on top.
const RESERVED_SHARE: usize = 8;

pub struct Pool {
    all: Arc<Semaphore>,
    callers: Arc<Semaphore>,
    configured_max: usize,
    patience: Duration,
}

/// Whom a session is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    Caller,
    /// Short work that a caller who holds a session may be waiting for.
    Internal,
}

/// The right to one session, until dropped.
pub struct Permit {
    _held: [Option<OwnedSemaphorePermit>; 2],
}

impl Pool {
    pub fn new(options: &YdbOptions) -> Self {
        let max = options.session_pool_max;
        let [all, callers] = [Self::size(options), max - max / RESERVED_SHARE]
            .map(|permits| Arc::new(Semaphore::new(permits.min(Semaphore::MAX_PERMITS))));
        Self { all, callers, configured_max: max, patience: options.session_acquire_timeout }
    }

    /// The most sessions that can be in use at once.
    pub fn size(options: &YdbOptions) -> usize {
        options.session_pool_max + usize::from(options.session_pool_max < RESERVED_SHARE)
    }

    pub async fn acquire(&self, claim: Claim) -> Result<Permit, Failure> {
        let waiting = async {
            let share = if claim == Claim::Caller { self.callers.clone().acquire_owned().await.ok() } else { None };
            Permit { _held: [share, self.all.clone().acquire_owned().await.ok()] }
        };
        let Self { patience, configured_max, .. } = *self;
        tokio::time::timeout(patience, waiting).await.map_err(|_| {
            let message = format!("no YDB session came free within {patience:?}; session-pool-max is {configured_max}");
            Failure::refused(Retry::Fast, message)
        })
    }
}
