//! Hands out blocks of ids that no other process gets.
//!
//! A counter is one cell of [`Store::Ids`]: its name as the key, an empty column, and the next free id as eight
//! big-endian bytes. It moves by compare-and-set, so this needs no clock and holds in the lock-free modes too.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use tokio::sync::Mutex;
use yanus_kv_spi::{Access, Backend, Backoff, CellAddress, KvError, Store, Transaction};

use crate::error::{CoordinationError, Result};
use crate::number;

const FIRST_ID: u64 = 1;

pub struct IdAuthority {
    backend: Arc<dyn Backend>,
    /// Callers in one process queue here rather than abort each other.
    turn: Mutex<()>,
}

impl IdAuthority {
    pub fn new(backend: Arc<dyn Backend>) -> Self {
        Self { backend, turn: Mutex::new(()) }
    }

    /// Takes the next `count` ids of a counter, all below `limit`. Counters start at 1.
    pub async fn reserve(&self, counter: &str, count: u64, limit: u64) -> Result<Range<u64>> {
        let end_from = |next: u64| next.checked_add(count).filter(|&end| end <= limit);
        let start = self.advance(counter, |next| end_from(next).unwrap_or(next)).await?;
        let exhausted = || CoordinationError::Exhausted { counter: counter.to_owned(), count, limit };
        Ok(start..end_from(start).ok_or_else(exhausted)?)
    }

    /// Makes sure that no later block holds an id below `floor`.
    pub async fn raise(&self, counter: &str, floor: u64) -> Result<()> {
        self.advance(counter, |next| next.max(floor)).await?;
        Ok(())
    }

    /// Moves a counter by `step` and returns where it stood before.
    async fn advance(&self, counter: &str, step: impl Fn(u64) -> u64) -> Result<u64, KvError> {
        let address = CellAddress { store: Store::Ids, key: counter.to_owned().into(), column: Bytes::new() };
        let _turn = self.turn.lock().await;
        let mut backoff = Backoff::new();
        loop {
            match self.try_advance(&address, &step).await {
                // If that commit did land, its block is merely never used.
                Err(KvError::Undetermined(_)) if backoff.wait().await => {}
                Err(error) if backoff.wait_after(&error).await => {}
                outcome => return outcome,
            }
        }
    }

    async fn try_advance(&self, address: &CellAddress, step: impl Fn(u64) -> u64) -> Result<u64, KvError> {
        let mut transaction = Transaction::begin(&*self.backend, Access::Serializable).await?;
        let stored = transaction.get(address).await?;
        let next = stored.as_deref().map_or(Ok(FIRST_ID), number::decode)?;
        let moved = step(next);
        if moved != next {
            transaction.expect(address.clone(), stored);
            transaction.put(address.clone(), number::encode(moved))?;
            transaction.commit().await?;
        }
        Ok(next)
    }
}
