//! Turns pending documents into partitions, and keeps those even and well placed.
//!
//! Every step is one short transaction that leaves the index right, and commits only if the head is still the one that
//! it started from. So upkeep can be killed anywhere, and of two servers that do it at once, one loses and looks again.

mod edit;
mod erase;
mod keeper;
mod pack;
mod refresh;
mod train;

use std::sync::Arc;

pub use keeper::Keeper;
use yanus_kv_spi::{Access, Backoff, Transaction};

use crate::directory::{Directory, Partition};
use crate::documents::{REMOVED, Stored};
use crate::index::Index;
use crate::view::View;
use crate::{IndexError, Result};

/// The work of one pass, and the directory as its last commit left it.
struct Upkeep<'a> {
    index: &'a Index,
    directory: Arc<Directory>,
}

impl Index {
    /// Packs what is pending now, and then refreshes the partitions that need it.
    pub async fn settle(&self) -> Result<()> {
        persist(|| async { self.pass(self.latest_view().await?).await }).await
    }

    async fn latest_view(&self) -> Result<View> {
        self.view(&mut self.begin(Access::ReadOnly).await?).await
    }

    async fn pass(&self, View { directory, pending }: View) -> Result<()> {
        if directory.head.is_some_and(|head| head.erasing) {
            return Ok(());
        }
        let mut upkeep = Upkeep { index: self, directory };
        let numbers = |removed: bool| -> Vec<u64> {
            pending.iter().filter(|(_, stamp)| (*stamp == REMOVED) == removed).map(|(number, _)| *number).collect()
        };
        upkeep.pack(&numbers(true)).await?;
        let written = numbers(false);
        if upkeep.directory.partition_count == 0 && written.len() <= self.engine.options.exact_up_to {
            return Ok(());
        }
        upkeep.train(&written).await?;
        upkeep.pack(&written).await?;
        while let Some(slot) = upkeep.most_in_need() {
            upkeep.refresh(slot).await?;
        }
        Ok(())
    }

    async fn begin(&self, access: Access) -> Result<Transaction> {
        // A local store never waits, and this is where a long pass can be stopped.
        tokio::task::yield_now().await;
        Ok(Transaction::begin(&*self.engine.backend, access).await?)
    }

    async fn latest_documents(&self, numbers: &[u64]) -> Result<Vec<Stored>> {
        self.read_documents(&mut self.begin(Access::ReadOnly).await?, numbers).await
    }
}

impl Upkeep<'_> {
    fn size(&self) -> usize {
        self.index.engine.options.partition_size
    }

    /// A smaller partition is dissolved.
    fn fewest(&self) -> usize {
        self.size() / 4
    }

    /// A larger one is split.
    fn most(&self) -> usize {
        self.size() * 3 / 2
    }

    /// Splitting comes first, since it changes where the vectors of a dissolved partition belong.
    fn most_in_need(&self) -> Option<usize> {
        let peers = self.directory.partition_count;
        let first = |test: &dyn Fn(&Partition) -> bool| self.directory.partitions().find(|(_, found)| test(found));
        first(&|partition| partition.count > self.most())
            .or_else(|| first(&|partition| partition.count < self.fewest() && peers > 1))
            .or_else(|| first(&|partition| partition.churn > self.size() || partition.peers * 2 < peers))
            .map(|(slot, _)| slot)
    }
}

/// Starts `work` again for as long as it loses to others.
async fn persist<T, F: Future<Output = Result<T>>>(work: impl Fn() -> F) -> Result<T> {
    let mut backoff = Backoff::new();
    loop {
        match work().await {
            Err(IndexError::Storage(error)) if backoff.wait_after(&error).await => {}
            outcome => return outcome,
        }
    }
}
