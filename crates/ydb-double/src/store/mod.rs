//! The database: multi-version rows, snapshots, and commits checked against optimistic locks.
//!
//! Each commit gets the next version. A lock is a range that a transaction has read; it is broken when any key
//! in it has a version newer than the transaction's snapshot. Deletions leave a version too, and old versions
//! stay for as long as a snapshot can see them.

mod catalog;
mod key;
mod table;
mod transaction;

use std::collections::VecDeque;
use std::sync::{Arc, Weak};
use std::time::Duration;

pub use catalog::{Catalog, is_name};
pub use key::{Key, KeyRange};
pub use table::{Definition, Table};
pub use transaction::{Change, Mode, Scan, Transaction};

use crate::failure::Result;
use crate::limits;

#[derive(Default)]
pub struct Database {
    pub catalog: Catalog,
    version: u64,
    /// Time since the epoch.
    now: Duration,
    last_sweep: Duration,
    /// The versions that snapshots were taken at, ascending.
    snapshots: VecDeque<Weak<u64>>,
    /// Keys that have something to prune once no snapshot is older than the version.
    garbage: VecDeque<(u64, Arc<str>, Key)>,
    /// What Stale RO reads see while replication is paused.
    replica: Option<Snapshot>,
}

/// Keeps one version readable.
#[derive(Clone)]
struct Snapshot {
    version: Arc<u64>,
    taken: Duration,
}

impl Database {
    pub fn new(now: Duration) -> Self {
        Self { now, last_sweep: now, ..Self::default() }
    }

    /// Brings the database to this moment, doing the background work that has fallen due.
    pub fn set_time(&mut self, now: Duration) {
        self.now = now;
        if now.saturating_sub(self.last_sweep) < limits::SWEEP_PERIOD {
            return;
        }
        self.last_sweep = now;
        let expired =
            Vec::from_iter(self.catalog.tables.iter().map(|(path, table)| {
                (path.clone(), table.expired_keys(now).into_iter().map(|key| (key, Change::Delete)))
            }));
        self.apply(expired);
        self.catalog.tables.values_mut().for_each(Table::repartition);
    }

    pub fn pause_replication(&mut self, paused: bool) {
        self.replica = paused.then(|| self.snapshot());
    }

    /// A number that is above all versions so far.
    pub fn next_version(&mut self) -> u64 {
        self.version += 1;
        self.version
    }

    /// Commits, and returns the number of rows written.
    pub fn commit(&mut self, transaction: Transaction) -> Result<u64> {
        transaction.validate(self)?;
        Ok(self.apply(transaction.into_changes()))
    }

    fn apply(&mut self, changes: Vec<(String, impl IntoIterator<Item = (Key, Change)>)>) -> u64 {
        let version = self.next_version();
        let mut written = 0;
        for (path, changes) in changes {
            let Some(table) = self.catalog.tables.get_mut(&path) else { continue };
            let path = Arc::<str>::from(path);
            for (key, change) in changes {
                let history = table.rows.entry(key.clone()).or_default();
                if history.push(version, change.applied_to(history.latest(), &table.definition)) {
                    self.garbage.push_back((version, path.clone(), key));
                }
                table.last_write = version;
                written += 1;
            }
        }
        self.collect_garbage();
        written
    }

    fn snapshot(&mut self) -> Snapshot {
        let version = Arc::new(self.version);
        self.snapshots.retain(|snapshot| snapshot.strong_count() > 0);
        self.snapshots.push_back(Arc::downgrade(&version));
        Snapshot { version, taken: self.now }
    }

    fn collect_garbage(&mut self) {
        let horizon = self.snapshots.iter().find_map(Weak::upgrade).map_or(self.version, |version| *version);
        let due = self.garbage.partition_point(|(version, ..)| *version <= horizon);
        for (_, path, key) in self.garbage.drain(..due) {
            if let Some(table) = self.catalog.tables.get_mut(&*path)
                && table.rows.get_mut(&key).is_some_and(|history| history.prune(horizon))
            {
                table.rows.remove(&key);
            }
        }
    }
}
