//! Recent writes, kept for as long as an open writer's snapshot is older than they are.
//!
//! Asking whether a slice has changed costs one ordered lookup per key. The index behind that is brought up to date
//! only when somebody asks about an old snapshot, so a lone writer never pays for it.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};

use yanus_kv_spi::{CellAddress, CellMap, Keys, Order, Slice, Version, Write};

/// A writer that stays open while more cells than this are written must start again.
const MAX_CELLS: usize = 1 << 20;

/// Held by a writer, it keeps the history after its snapshot.
pub type Lease = Arc<()>;

#[derive(Default)]
pub struct History {
    /// In version order. The first `indexed` are in `latest`.
    writes: VecDeque<(Version, CellAddress)>,
    indexed: usize,
    latest: BTreeMap<CellAddress, Version>,
    leases: VecDeque<(Version, Weak<()>)>,
    /// What was written up to this version is forgotten.
    horizon: Version,
}

impl History {
    pub fn lease(&mut self, version: Version) -> Lease {
        let lease = Lease::default();
        self.leases.push_back((version, Arc::downgrade(&lease)));
        lease
    }

    pub fn record(&mut self, version: Version, writes: &[Write]) {
        self.writes.extend(writes.iter().map(|write| (version, write.address.clone())));
    }

    /// Whether a commit after `snapshot` wrote into any of the slices, or may have. Limits per key are ignored.
    pub fn changed_since<'a>(&mut self, snapshot: Version, slices: impl IntoIterator<Item = &'a Slice>) -> bool {
        if snapshot < self.horizon {
            return true;
        }
        if self.writes.back().is_none_or(|(newest, _)| *newest <= snapshot) {
            return false;
        }
        slices.into_iter().any(|slice| {
            self.update_index();
            let changed = |key| {
                let mut row = self.latest.row(slice.store, key, &slice.columns, Order::Ascending);
                row.any(|(_, &version)| version > snapshot)
            };
            match &slice.keys {
                Keys::List(keys) => keys.iter().any(changed),
                Keys::Range(keys) => self.latest.row_keys(slice.store, keys, Order::Ascending).any(changed),
            }
        })
    }

    /// Forgets what no writer needs, and what there is no room for.
    pub fn prune(&mut self) {
        if let Some(excess) = self.writes.len().checked_sub(MAX_CELLS + 1) {
            self.forget_through(self.writes[excess].0);
        }
        while let Some((version, lease)) = self.leases.front() {
            if lease.strong_count() > 0 && *version >= self.horizon {
                return self.forget_through(*version);
            }
            self.leases.pop_front();
        }
    }

    /// From now on, every snapshot older than `version` counts as out of date.
    pub fn forget_through(&mut self, version: Version) {
        self.horizon = self.horizon.max(version);
        let count = self.writes.partition_point(|(written, _)| *written <= version);
        for (written, address) in self.writes.drain(..count).take(self.indexed) {
            if self.latest.get(&address) == Some(&written) {
                self.latest.remove(&address);
            }
        }
        self.indexed = self.indexed.saturating_sub(count);
        self.writes.shrink_to(4096.max(self.writes.len() * 4));
    }

    fn update_index(&mut self) {
        self.latest.extend(self.writes.range(self.indexed..).map(|(version, address)| (address.clone(), *version)));
        self.indexed = self.writes.len();
    }
}

#[cfg(test)]
mod tests {
    use yanus_kv_spi::Store;

    use super::*;

    fn write(key: usize) -> Write {
        let address = CellAddress { store: Store::Edges, key: key.to_string().into(), column: "c".into() };
        Write { address, value: None }
    }

    #[test]
    fn writes_are_kept_only_while_an_older_writer_is_open() {
        let mut history = History::default();
        let old = history.lease(Version(0));
        history.record(Version(1), &[write(1)]);
        let _current = history.lease(Version(1));
        history.prune();
        assert!(history.changed_since(Version(0), [&Slice::cell(&write(1).address)]));
        assert!(!history.changed_since(Version(0), [&Slice::cell(&write(2).address)]));
        assert!(!history.changed_since(Version(1), [&Slice::cell(&write(1).address)]));
        drop(old);
        history.prune();
        assert_eq!((history.writes.len(), history.latest.len(), history.leases.len()), (0, 0, 1));
    }

    #[test]
    fn a_writer_that_never_ends_cannot_hold_history_without_bound() {
        let mut history = History::default();
        let _stuck = history.lease(Version(0));
        history.record(Version(1), &vec![write(1); MAX_CELLS]);
        history.record(Version(2), &[write(2)]);
        history.prune();
        assert_eq!(history.writes.len(), 1);
        assert!(history.changed_since(Version(0), []));
    }
}
