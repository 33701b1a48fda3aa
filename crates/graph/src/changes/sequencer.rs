//! Gives commits their positions, and deletes those that are past retention.
//!
//! Both are short serializable transactions that conflict with no writer. Any number of processes may race at them.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use yanus_coordination::Log;
use yanus_kv_spi::{self as kv, Access, Backoff, KvError, Read, Slice, Store};

use super::outbox::{Pointer, address, waiting};
use crate::graph::bookkeep;
use crate::{Graph, GraphError, Result};

/// Pointers moved or deleted in one transaction.
pub(super) const PAGE: usize = 512;

impl Graph {
    /// Its messages are pointers, and their times are when they were sequenced.
    pub(super) fn numbered_log(&self) -> Log {
        Log::new(self.backend.clone(), Store::TxLog, "changes")
    }

    /// The janitor's part.
    pub(crate) async fn tend_change_log(&self) -> Result<()> {
        if self.rules.read().await.stored.change_log.is_none() {
            return Ok(());
        }
        self.sequence_all().await?;
        // Another server may have raised the retention.
        let Some(settings) = self.latest_rules().await?.stored.change_log else { return Ok(()) };
        let Some(horizon) = self.time().checked_sub(settings.retention) else { return Ok(()) };
        while bookkeep(&*self.backend, |txn| self.trim_page(txn, horizon)).await? > 0 {}
        Ok(())
    }

    pub(super) async fn sequence_all(&self) -> Result<()> {
        while self.sequence().await? == PAGE {}
        Ok(())
    }

    /// Returns how many pointers it moved: all that were waiting, or a page of them.
    pub(super) async fn sequence(&self) -> Result<usize> {
        let mut backoff = Backoff::new();
        loop {
            match bookkeep(&*self.backend, |txn| self.move_page(txn)).await {
                // Whether it went through or not, the next attempt starts from what is stored.
                Err(GraphError::Storage(KvError::Undetermined(_))) if backoff.wait().await => {}
                outcome => return outcome,
            }
        }
    }

    async fn move_page(&self, mut txn: kv::Transaction) -> Result<usize> {
        // Read first, so that the commit fails if another sequencer has moved any of what is listed below.
        let log = self.numbered_log();
        log.end_within(&mut txn).await?;
        // One snapshot, which shows no commit without those that it saw. It is never committed, so writers may go on.
        let mut lister = kv::Transaction::begin(&*self.backend, Access::Serializable).await?;
        let cells =
            lister.read_all(Read::new(vec![Slice { per_key_limit: Some(PAGE), ..waiting(Bytes::new()) }])).await?;
        drop(lister);
        if cells.is_empty() {
            return Ok(0);
        }
        let pointers: Vec<Bytes> = cells.iter().map(|cell| cell.value.clone()).collect();
        log.append_within(&mut txn, &pointers, self.time()).await?;
        cells.into_iter().try_for_each(|cell| txn.delete(address(cell.key, cell.column)))?;
        txn.commit().await?;
        Ok(pointers.len())
    }

    /// Returns how many commits it deleted.
    async fn trim_page(&self, mut txn: kv::Transaction, horizon: SystemTime) -> Result<usize> {
        // Listed apart, so as not to conflict with a sequencer. Messages never change, and deleting one twice is harmless.
        let log = self.numbered_log();
        let mut messages = log.read(0, PAGE).await?;
        messages.retain(|message| message.time < horizon);
        for message in &messages {
            log.remove_within(&mut txn, message.position)?;
            Pointer::decode(&message.payload)?.addresses().try_for_each(|chunk| txn.delete(chunk))?;
        }
        txn.commit().await?;
        Ok(messages.len())
    }

    fn time(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_micros(self.clock.now())
    }
}
