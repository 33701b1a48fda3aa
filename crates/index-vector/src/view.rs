//! What a transaction must know of an index before it searches: the directory, and which documents are pending.
//!
//! On a local store the [`crate::journal`] gives both without a read. Elsewhere one read fetches the marks and the
//! head, and whatever the directory gained since the copy in memory.

use std::sync::Arc;

use bytes::Bytes;
use yanus_kv_spi::{ByteRange, Cell, KvError, Read, Slice, Store, Tracking, Transaction};

use crate::Result;
use crate::directory::{Directory, Head};
use crate::index::Index;
use crate::keys::{self, Kind, integers};

#[derive(Clone, Default)]
pub struct View {
    pub directory: Arc<Directory>,
    /// Documents and their stamps, in order. What the partitions hold of these does not count.
    pub pending: Arc<[(u64, u64)]>,
}

/// A write to a cell that a view is made from.
#[derive(Clone)]
pub struct Change {
    pub kind: Kind,
    pub column: Bytes,
    pub value: Option<Bytes>,
}

impl View {
    pub fn is_pending(&self, document: u64) -> bool {
        self.pending.binary_search_by_key(&document, |&(document, _)| document).is_ok()
    }

    /// The view after these changes, oldest first.
    pub fn advance(&self, changes: &[Change], dimension: usize) -> Result<Self> {
        let mut next = self.clone();
        let (mut head, mut partitions, mut marks) = (self.directory.head, Vec::new(), Vec::new());
        for Change { kind, column, value } in changes {
            match kind {
                Kind::Head => head = value.as_deref().map(Head::decode).transpose()?,
                Kind::Directory => partitions.extend(value.clone().map(|value| (column.clone(), value))),
                _ => marks.push((integers(column)?.into(), value.is_some())),
            }
            if head.is_some_and(|head| head.erasing) {
                next.directory = Arc::default();
                partitions.clear();
            }
        }
        if head != next.directory.head {
            next.directory = Arc::new(next.directory.advance(head, &partitions, dimension)?);
        }
        if !marks.is_empty() {
            let mut all: Vec<((u64, u64), bool)> = self.pending.iter().map(|&mark| (mark, true)).chain(marks).collect();
            all.sort_by_key(|&(mark, _)| mark);
            let latest = all.chunk_by(|a, b| a.0 == b.0).filter_map(<[_]>::last);
            next.pending = latest.filter(|(_, present)| *present).map(|&(mark, _)| mark).collect();
        }
        Ok(next)
    }
}

impl Index {
    pub async fn view(&self, transaction: &mut Transaction) -> Result<View> {
        let Some(snapshot) = transaction.version().filter(|_| self.engine.is_observed()) else {
            return self.read_view(transaction).await;
        };
        let written = self.pending_keys.iter().flat_map(|key| transaction.written(Store::Index, key));
        let own: Vec<Change> = written
            .map(|(column, value)| Change { kind: Kind::Pending, column: column.clone(), value: value.clone() })
            .collect();
        if let Some(view) = self.journal.view_at(snapshot, self.space.dimension)? {
            return view.advance(&own, self.space.dimension);
        }
        let view = self.read_view(transaction).await?;
        if own.is_empty() {
            self.journal.offer(snapshot, &view);
        }
        Ok(view)
    }

    async fn read_view(&self, transaction: &mut Transaction) -> Result<View> {
        let known = self.latest_directory.lock().clone();
        let mut view = self.read_view_since(transaction, &known).await?;
        if view.is_none() {
            view = self.read_view_since(transaction, &Arc::default()).await?;
        }
        let view = view.ok_or(KvError::Conflict)?;
        let directory = &view.directory;
        let epoch = |directory: &Directory| directory.head.map(|head| head.epoch);
        if directory.generation() > known.generation() || epoch(directory) != epoch(&known) {
            *self.latest_directory.lock() = directory.clone();
        }
        Ok(view)
    }

    /// Gives nothing if `known` is not an ancestor of what the transaction sees.
    async fn read_view_since(&self, transaction: &mut Transaction, known: &Arc<Directory>) -> Result<Option<View>> {
        let newer = ByteRange { start: keys::encode(&[known.generation() + 1]), end: None };
        // In the lock-free modes later pages may see later commits. In this order, a document that is packed meanwhile
        // is seen twice and not missed, and a directory that changes meanwhile does not match its head.
        let slices = vec![
            self.keys.slice(Kind::Pending, 0..self.keys.buckets()),
            Slice { columns: newer, ..self.keys.slice(Kind::Directory, [0]) },
            self.keys.slice(Kind::Head, [0]),
        ];
        let cells = transaction.read_all(Read { tracking: Tracking::Untracked, ..Read::new(slices) }).await?;
        let of = |slice| cells.iter().filter(move |cell: &&Cell| cell.slice == slice);

        let mut pending = of(0).map(|cell| Ok(integers(&cell.column)?.into())).collect::<Result<Vec<(u64, u64)>>>()?;
        pending.sort_unstable();
        let head = of(2).next().map(|cell| Head::decode(&cell.value)).transpose()?;
        if head == known.head {
            return Ok(Some(View { directory: known.clone(), pending: pending.into() }));
        }
        let follows = |old: Head| head.is_some_and(|new| new.epoch == old.epoch && new.generation > old.generation);
        let changed: Vec<_> = of(1).map(|cell| (cell.column.clone(), cell.value.clone())).collect();
        let directory = known.advance(head, &changed, self.space.dimension)?;
        let newest = directory.slots.iter().map(|slot| slot.generation).max();
        let sound = known.head.is_none_or(follows) && newest.is_none_or(|newest| newest == directory.generation());
        Ok(sound.then(|| View { directory: Arc::new(directory), pending: pending.into() }))
    }
}
