//! A transaction: its snapshot, the ranges it has read, and the changes it has yet to commit.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::iter;

use super::{Database, Definition, Key, KeyRange, Snapshot, Table};
use crate::failure::{Result, require};
use crate::limits;
use crate::value::{Row, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Serializable,
    SnapshotReadWrite,
    SnapshotReadOnly,
    StaleReadOnly,
    OnlineReadOnly,
}

pub struct Transaction {
    pub mode: Mode,
    snapshot: Option<Snapshot>,
    tables: BTreeMap<String, Footprint>,
}

/// What a transaction has done to one table.
#[derive(Default)]
struct Footprint {
    schema_version: u64,
    locks: Vec<KeyRange>,
    changes: BTreeMap<Key, Change>,
}

pub enum Change {
    Delete,
    /// Cells that are `None` keep their value, unless this transaction deleted the row before.
    Put {
        cells: Vec<Option<Value>>,
        after_delete: bool,
    },
}

/// A read of one table.
pub struct Scan<'a> {
    /// Read in the order given.
    pub ranges: Vec<KeyRange>,
    /// Reads each range from its end.
    pub reverse: bool,
    pub keep: &'a dyn Fn(&Row) -> bool,
    /// The read, and its locks, end at the row that fills this count.
    pub limit: usize,
}

impl Transaction {
    pub fn new(mode: Mode) -> Self {
        Self { mode, snapshot: None, tables: BTreeMap::new() }
    }

    pub fn has_writes(&self) -> bool {
        self.tables.values().any(|footprint| !footprint.changes.is_empty())
    }

    /// Reads the snapshot with this transaction's changes over it. Adds the rows looked at to `scanned`.
    pub fn scan(&mut self, database: &mut Database, path: &str, scan: Scan, scanned: &mut u64) -> Result<Vec<Row>> {
        let snapshot = self.read_version(database)?;
        let locking = self.mode == Mode::Serializable;
        let table = database.catalog.table(path)?;
        let footprint = self.footprint(path, table)?;
        let mut found = Vec::new();
        for mut range in scan.ranges {
            if found.len() == scan.limit {
                break;
            }
            let mut rows = visible_rows(table, &footprint.changes, snapshot, &range, scan.reverse);
            let last = rows.find_map(|(key, row)| {
                *scanned += 1;
                if (scan.keep)(&row) {
                    found.push(row);
                }
                (found.len() == scan.limit).then(|| key.clone())
            });
            drop(rows);
            match last {
                Some(key) if scan.reverse => range.start = key,
                Some(key) => range.end = key.past(),
                None => {}
            }
            if locking {
                footprint.locks.push(range);
            }
        }
        Ok(found)
    }

    /// Buffers changes, each over any earlier one to its key.
    pub fn write(&mut self, database: &mut Database, path: &str, changes: Vec<(Key, Change)>) -> Result<()> {
        let locking = self.mode == Mode::SnapshotReadWrite;
        if locking {
            self.read_version(database)?;
        }
        let footprint = self.footprint(path, database.catalog.table(path)?)?;
        for (key, change) in changes {
            if locking {
                footprint.locks.push(KeyRange::prefix(key.clone()));
            }
            let earlier = footprint.changes.remove(&key);
            footprint.changes.insert(key, change.following(earlier));
        }
        Ok(())
    }

    /// Fails if the transaction has written and can no longer commit.
    pub fn validate(&self, database: &Database) -> Result<()> {
        if !self.has_writes() {
            return Ok(());
        }
        for (path, footprint) in &self.tables {
            let table = database.catalog.table(path).ok().filter(|t| t.schema_version == footprint.schema_version);
            require!(table.is_some(), Aborted, "the schema of {path} changed during the transaction");
            if let Some((table, snapshot)) = table.zip(self.snapshot.as_ref()) {
                snapshot.check_age(database)?;
                let broken = locks_are_broken(table, &footprint.locks, *snapshot.version);
                require!(!broken, Aborted, "Transaction locks invalidated. Table: {path}");
            }
        }
        Ok(())
    }

    pub(super) fn into_changes(self) -> Vec<(String, BTreeMap<Key, Change>)> {
        self.tables.into_iter().map(|(path, footprint)| (path, footprint.changes)).collect()
    }

    fn read_version(&mut self, database: &mut Database) -> Result<u64> {
        if let (Mode::StaleReadOnly, Some(replica)) = (self.mode, &database.replica) {
            return Ok(*replica.version);
        }
        let snapshot = self.snapshot.get_or_insert_with(|| database.snapshot());
        snapshot.check_age(database).map(|()| *snapshot.version)
    }

    fn footprint(&mut self, path: &str, table: &Table) -> Result<&mut Footprint> {
        let schema_version = table.schema_version;
        let footprint =
            self.tables.entry(path.to_owned()).or_insert(Footprint { schema_version, ..Default::default() });
        require!(footprint.schema_version == schema_version, Aborted, "the schema of {path} has changed");
        Ok(footprint)
    }
}

impl Snapshot {
    fn check_age(&self, database: &Database) -> Result<()> {
        let age = database.now.saturating_sub(self.taken);
        require!(age <= limits::SNAPSHOT_AGE, Aborted, "the snapshot is {} s old and has expired", age.as_secs());
        Ok(())
    }
}

impl Change {
    pub(super) fn applied_to(&self, row: Option<&Row>, definition: &Definition) -> Option<Row> {
        let Change::Put { cells, after_delete } = self else { return None };
        let row = row.filter(|_| !after_delete);
        let kept = |position: usize| row.map_or(&definition.columns[position].default, |row| &row[position]);
        Some(cells.iter().enumerate().map(|(position, cell)| cell.as_ref().unwrap_or(kept(position)).clone()).collect())
    }

    fn following(self, earlier: Option<Change>) -> Change {
        match (earlier, self) {
            (Some(Change::Delete), Change::Put { cells, .. }) => Change::Put { cells, after_delete: true },
            (Some(Change::Put { cells: old, after_delete }), Change::Put { cells, .. }) => {
                Change::Put { cells: iter::zip(cells, old).map(|(new, old)| new.or(old)).collect(), after_delete }
            }
            (_, change) => change,
        }
    }
}

/// A shard that holds too many of the locks is locked whole.
fn locks_are_broken(table: &Table, locks: &[KeyRange], snapshot: u64) -> bool {
    if table.last_write <= snapshot {
        return false;
    }
    let changed = |range: &KeyRange| table.rows.range(range.bounds()).any(|(_, row)| row.changed_after(snapshot));
    let locks = KeyRange::normalize(locks.to_vec());
    locks.chunk_by(|a, b| table.shard_of(&a.start) == table.shard_of(&b.start)).any(|locks| {
        let widened = locks.len() > limits::LOCKS_PER_SHARD;
        locks.iter().any(changed) || (widened && changed(&table.shard(table.shard_of(&locks[0].start))))
    })
}

/// Merges committed rows with pending changes, in key order or its reverse.
fn visible_rows<'a>(
    table: &'a Table,
    changes: &'a BTreeMap<Key, Change>,
    snapshot: u64,
    range: &KeyRange,
    reverse: bool,
) -> impl Iterator<Item = (&'a Key, Row)> + use<'a> {
    let mut stored = directed(table.rows.range(range.bounds()), reverse).peekable();
    let mut pending = directed(changes.range(range.bounds()), reverse).peekable();
    iter::from_fn(move || {
        let order = match (stored.peek(), pending.peek()) {
            (Some(a), Some(b)) if reverse => b.0.cmp(a.0),
            (Some(a), Some(b)) => a.0.cmp(b.0),
            (Some(_), None) => Ordering::Less,
            (None, _) => Ordering::Greater,
        };
        let committed = stored.next_if(|_| order.is_le()).map(|(key, history)| (key, history.at(snapshot)));
        match pending.next_if(|_| order.is_ge()) {
            Some((key, change)) => Some((key, change.applied_to(committed.and_then(|c| c.1), &table.definition))),
            None => committed.map(|(key, row)| (key, row.cloned())),
        }
    })
    .filter_map(|(key, row)| Some((key, row?)))
}

fn directed<T>(mut items: impl DoubleEndedIterator<Item = T>, reverse: bool) -> impl Iterator<Item = T> {
    iter::from_fn(move || if reverse { items.next_back() } else { items.next() })
}
