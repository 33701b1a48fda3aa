//! One table: its definition, the versions of its rows, and the borders of its shards.

use std::collections::BTreeMap;
use std::time::Duration;

use super::{Key, KeyRange};
use crate::failure::{Result, failure};
use crate::value::{Row, Value, row_size};
use crate::yql::{Column, Index};
use crate::{Partitioning, TableInfo, Ttl, limits};

#[derive(Default)]
pub struct Table {
    pub definition: Definition,
    /// Changes with every change of the definition, and is never reused by another table.
    pub schema_version: u64,
    pub rows: BTreeMap<Key, History>,
    /// The version of the last commit that wrote here.
    pub last_write: u64,
    /// The first key of each shard but the first.
    pub borders: Vec<Key>,
}

#[derive(Clone, Default)]
pub struct Definition {
    pub columns: Vec<Column>,
    /// The positions of the key columns.
    pub key: Vec<usize>,
    pub partitioning: Partitioning,
    pub ttl: Option<Ttl>,
    pub indexes: Vec<Index>,
}

impl Definition {
    pub fn position(&self, name: &str) -> Result<usize> {
        let position = self.columns.iter().position(|column| column.name == name);
        position.ok_or_else(|| failure!(GenericError, "the table has no column {name}"))
    }

    pub fn index_position(&self, name: &str) -> Result<usize> {
        let position = self.indexes.iter().position(|index| index.name == name);
        position.ok_or_else(|| failure!(SchemeError, "the table has no index {name}"))
    }

    pub fn key_names(&self) -> Vec<String> {
        self.key.iter().map(|&position| self.columns[position].name.clone()).collect()
    }
}

/// What was committed under one key, oldest first. `None` is a deletion.
#[derive(Default)]
pub struct History(Vec<(u64, Option<Row>)>);

impl History {
    pub fn at(&self, snapshot: u64) -> Option<&Row> {
        self.0[..self.count_up_to(snapshot)].last()?.1.as_ref()
    }

    pub fn latest(&self) -> Option<&Row> {
        self.0.last()?.1.as_ref()
    }

    pub fn changed_after(&self, snapshot: u64) -> bool {
        self.0.last().is_some_and(|(version, _)| *version > snapshot)
    }

    /// Adds a version, and says whether that leaves something to [`prune`](Self::prune) later.
    pub fn push(&mut self, version: u64, row: Option<Row>) -> bool {
        let leaves_garbage = row.is_none() || !self.0.is_empty();
        self.0.push((version, row));
        leaves_garbage
    }

    /// Forgets what no snapshot from `horizon` on can see, and says whether nothing is left.
    pub fn prune(&mut self, horizon: u64) -> bool {
        let unseen = self.count_up_to(horizon) - usize::from(self.at(horizon).is_some());
        self.0.drain(..unseen);
        self.0.is_empty()
    }

    fn count_up_to(&self, snapshot: u64) -> usize {
        self.0.partition_point(|(version, _)| *version <= snapshot)
    }
}

impl Table {
    pub fn info(&self) -> TableInfo {
        let definition = &self.definition;
        TableInfo {
            columns: definition.columns.iter().map(|column| (column.name.clone(), column.ty.to_string())).collect(),
            primary_key: definition.key_names(),
            partitioning: definition.partitioning.clone(),
            ttl: definition.ttl.clone(),
            indexes: definition.indexes.iter().map(|index| index.name.clone()).collect(),
            shard_rows: (0..=self.borders.len()).map(|shard| self.live_rows(&self.shard(shard)).count()).collect(),
        }
    }

    /// Gives every stored row one more cell.
    pub fn widen_rows(&mut self, value: &Value) {
        for row in self.rows.values_mut().flat_map(|history| &mut history.0).filter_map(|(_, row)| row.as_mut()) {
            *row = row.iter().chain([value]).cloned().collect();
        }
    }

    pub fn expired_keys(&self, now: Duration) -> Vec<Key> {
        let Some(ttl) = &self.definition.ttl else { return Vec::new() };
        let Ok(column) = self.definition.position(&ttl.column) else { return Vec::new() };
        let newest = (now.saturating_sub(ttl.after).as_nanos() / ttl.unit.as_nanos()) as i128;
        let expired = |row: &Row| matches!(row[column], Value::Number(moment) if moment <= newest);
        self.live_rows(&KeyRange::all()).filter(|(_, row)| expired(row)).map(|(key, _)| key.clone()).collect()
    }

    pub fn shard_of(&self, key: &Key) -> usize {
        self.borders.partition_point(|border| border <= key)
    }

    pub fn shard(&self, shard: usize) -> KeyRange {
        KeyRange {
            start: self.borders[..shard].last().cloned().unwrap_or_default(),
            end: self.borders.get(shard).cloned().unwrap_or(KeyRange::all().end),
        }
    }

    /// The pieces of a range that lie in one shard each, with that shard's number.
    pub fn cut_by_shard<'a>(&'a self, range: &'a KeyRange) -> impl Iterator<Item = (usize, KeyRange)> + 'a {
        (self.shard_of(&range.start)..=self.shard_of(&range.end)).filter_map(|number| {
            let shard = self.shard(number);
            let piece = KeyRange { start: shard.start.max(range.start.clone()), end: shard.end.min(range.end.clone()) };
            (piece.start < piece.end).then_some((number, piece))
        })
    }

    /// Halves each shard that is over its size, then merges small neighbours down to the minimum count.
    pub fn repartition(&mut self) {
        let Partitioning { by_size, size_mb, min_partitions, max_partitions, .. } = self.definition.partitioning;
        if !by_size {
            return;
        }
        let capacity = (size_mb as usize).saturating_mul(limits::MB);
        let mut shard = 0;
        while shard <= self.borders.len() {
            let count = self.borders.len() as u64 + 1;
            let size = self.shard_size(shard);
            if size > capacity
                && count < max_partitions
                && let Some(middle) = self.middle_key(shard)
            {
                self.borders.insert(shard, middle);
                // The lower half may now be small enough to merge with the shard before it.
                shard = shard.saturating_sub(1);
            } else if count > min_partitions
                && shard < self.borders.len()
                && size + self.shard_size(shard + 1) < capacity / 2
            {
                self.borders.remove(shard);
            } else {
                shard += 1;
            }
        }
    }

    fn shard_size(&self, shard: usize) -> usize {
        self.live_rows(&self.shard(shard)).map(|(_, row)| row_size(row)).sum()
    }

    fn middle_key(&self, shard: usize) -> Option<Key> {
        let rows = Vec::from_iter(self.live_rows(&self.shard(shard)));
        (rows.len() > 1).then(|| rows[rows.len() / 2].0.clone())
    }

    fn live_rows<'a>(&'a self, range: &KeyRange) -> impl Iterator<Item = (&'a Key, &'a Row)> + use<'a> {
        self.rows.range(range.bounds()).filter_map(|(key, history)| Some((key, history.latest()?)))
    }
}
