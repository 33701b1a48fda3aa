//! A caller's transaction, and which YDB transactions stand behind it in each mode.

use std::collections::HashMap;
use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use yanus_kv_spi::{Access, CellAddress, Commit, Expectation, Keys, KvError, Page, Read, Result, Session, Tracking};
use ydb::TxMode;

use crate::backend::Shared;
use crate::database::OpenTransaction;
use crate::failure::{Failure, Retries};
use crate::pool::Claim;
use crate::read::{Reader, Source};
use crate::{ReadMode, bulk, commit};

const MAX_REMEMBERED_CELLS: usize = 1024;

pub struct YdbSession {
    shared: Arc<Shared>,
    access: Access,
    /// Opened by the first read that needs it.
    open: Option<OpenTransaction>,
    reader: Reader,
    /// Single cells that the open transaction has read and so locked. Expecting what was read needs no query.
    locked: HashMap<CellAddress, Option<Bytes>>,
}

enum Route {
    /// In this session's one transaction.
    Transaction(TxMode),
    /// Each query by itself.
    Pool(Claim, TxMode),
}

impl YdbSession {
    pub fn new(shared: Arc<Shared>, access: Access) -> Self {
        Self { shared, access, open: None, reader: Reader::default(), locked: HashMap::new() }
    }

    fn route(&self, tracking: Tracking) -> Route {
        let serializable = self.access == Access::Serializable || self.shared.features.serializable;
        match (self.access, self.shared.database.options.read_mode) {
            (Access::ReadOnly, ReadMode::Auto) => Route::Transaction(TxMode::SnapshotReadOnly),
            _ if serializable && tracking == Tracking::Untracked && self.access != Access::ReadOnly => {
                Route::Pool(Claim::Internal, TxMode::SnapshotReadOnly)
            }
            (Access::ReadOnly, ReadMode::SerializableRw) => Route::Transaction(TxMode::SerializableReadWrite),
            _ if serializable => Route::Transaction(TxMode::SerializableReadWrite),
            // The commit rereads these cells, and would fail for as long as a replica lags.
            (Access::ReadWrite, _) if tracking == Tracking::Guarded => {
                Route::Pool(Claim::Caller, TxMode::SnapshotReadOnly)
            }
            (_, ReadMode::StaleRo) => Route::Pool(Claim::Caller, TxMode::StaleReadOnly),
            (_, ReadMode::OnlineRo) => Route::Pool(Claim::Caller, TxMode::OnlineReadOnly),
            _ => Route::Pool(Claim::Caller, TxMode::SnapshotReadOnly),
        }
    }

    async fn read_in_transaction(&mut self, mode: TxMode, read: &Read) -> Result<Page, Failure> {
        let database = &self.shared.database;
        if let Some(open) = &self.open {
            return match self.reader.page(database, Source::Transaction(open), read).await {
                Err(failure) => Err(failure.paced().await),
                page => page,
            };
        }
        // Until the caller has seen something, a failed transaction can be replaced unnoticed.
        let mut retries = Retries::briefly();
        loop {
            let open = database.begin(claim(self.access), mode).await?;
            match self.reader.page(database, Source::Transaction(&open), read).await {
                Ok(page) => {
                    self.open = Some(open);
                    return Ok(page);
                }
                Err(failure) => retries.wait_after(failure).await?,
            }
        }
    }

    fn remember_locked(&mut self, read: &Read, page: &Page) {
        if read.resume.is_some() || page.next.is_some() {
            return;
        }
        for (index, slice) in read.slices.iter().enumerate().filter(|(_, slice)| !slice.is_empty()) {
            let Keys::List(keys) = &slice.keys else { continue };
            if !slice.columns.is_exact() || self.locked.len() + keys.len() > MAX_REMEMBERED_CELLS {
                continue;
            }
            let address =
                |key: &Bytes| CellAddress { store: slice.store, key: key.clone(), column: slice.columns.start.clone() };
            self.locked.extend(keys.iter().map(|key| (address(key), None)));
            let cells = page.cells[page.cells.partition_point(|cell| cell.slice < index)..].iter();
            let found = cells.take_while(|cell| cell.slice == index);
            self.locked.extend(found.map(|cell| (address(&cell.key), Some(cell.value.clone()))));
        }
    }
}

#[async_trait]
impl Session for YdbSession {
    async fn read(&mut self, read: &Read) -> Result<Page> {
        self.shared.check_open()?;
        if read.slices.iter().all(|slice| slice.is_empty()) {
            return Ok(Page::default());
        }
        let outcome = match self.route(read.tracking) {
            Route::Pool(claim, mode) => {
                self.reader.page(&self.shared.database, Source::Pool(claim, mode), read).await.map_err(Into::into)
            }
            Route::Transaction(mode) if self.access == Access::ReadOnly => {
                self.read_in_transaction(mode, read).await.map_err(Into::into)
            }
            Route::Transaction(mode) => {
                let outcome = self.read_in_transaction(mode, read).await.map_err(Failure::into_conflict);
                outcome.inspect(|page| self.remember_locked(read, page))
            }
        };
        self.shared.check_open().and(outcome)
    }

    async fn commit(self: Box<Self>, mut commit: Commit) -> Result<()> {
        let Self { shared, access, mut open, locked, .. } = *self;
        let _writing = shared.start_writing(&commit.writes).await?;
        let database = &shared.database;
        if commit.writes.is_empty() {
            if commit.expectations.is_empty() {
                return Ok(());
            }
            // A transaction that writes nothing is never aborted, so its snapshot says nothing of the latest data.
            open = None;
        } else if access == Access::ReadOnly {
            return Err(KvError::Invalid("a read-only transaction cannot write".into()));
        } else {
            commit.expectations.retain(|expectation| match expectation {
                Expectation::Value { address, value } => locked.get(address) != Some(value),
                Expectation::Cells { .. } => true,
            });
        }
        // A compare-and-set is worth nothing unless it is atomic, so batch loading makes way for it.
        if access != Access::ReadWrite || !database.options.batch_loading || compares_and_sets(&commit) {
            return commit::commit(database, claim(access), open, &commit).await;
        }
        let latest = Source::Pool(Claim::Caller, TxMode::SnapshotReadOnly);
        if !commit::expectations_hold(database, latest, &commit.expectations).await? {
            return Err(KvError::ExpectationFailed);
        }
        bulk::write(database, commit.writes).await
    }
}

fn claim(access: Access) -> Claim {
    if access == Access::Serializable { Claim::Internal } else { Claim::Caller }
}

/// Whether the commit expects a value in a cell that it also writes.
fn compares_and_sets(commit: &Commit) -> bool {
    let is_written = |address| commit.writes.binary_search_by(|write| write.address.cmp(address)).is_ok();
    commit.expectations.iter().any(|it| matches!(it, Expectation::Value { address, .. } if is_written(address)))
}
