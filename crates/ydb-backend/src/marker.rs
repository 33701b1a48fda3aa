//! Settles a commit whose answer was lost.
//!
//! Every commit inserts a marker under a random key. When its outcome is in doubt, the client inserts the same key,
//! flagged as aborted. Only one of the two inserts can succeed, so a commit that is still on its way can no longer
//! land, and the row that is there tells the truth. Merely looking for the marker would not prove anything.

use std::time::{Duration, SystemTime};

use uuid::Uuid;
use ydb::{TxMode, Value};
use ydb_grpc::ydb_proto::status_ids::StatusCode;

use crate::database::Database;
use crate::failure::{Failure, Retries, Retry};
use crate::pool::Claim;
use crate::query::Query;
use crate::tables::Table;

/// Longer than the two hours for which YDB lets a query run. The table's TTL then clears the marker.
const LIFETIME: Duration = Duration::from_secs(3 * 3600);
const COMMITTED: &[u8] = b"committed";
const ABORTED: &[u8] = b"aborted";

pub struct Marker<'a> {
    database: &'a Database,
    key: Uuid,
}

impl<'a> Marker<'a> {
    pub fn new(database: &'a Database) -> Self {
        Self { database, key: Uuid::new_v4() }
    }

    /// Makes the committing query leave this marker.
    pub fn attach(&self, query: &mut Query) {
        self.insert(query, COMMITTED);
    }

    /// Whether the commit was applied. After `Ok(false)` it never will be.
    pub async fn settle(&self) -> Result<bool, Failure> {
        Retries::within(self.database.options.request_timeout).run(|| self.try_settle()).await
    }

    async fn try_settle(&self) -> Result<bool, Failure> {
        let mut abort = Query::default();
        self.insert(&mut abort, ABORTED);
        match self.database.query(Claim::Internal, TxMode::SerializableReadWrite, abort).await {
            Ok(_) => Ok(false),
            Err(failure) if failure.is(StatusCode::PreconditionFailed) => self.read().await,
            Err(failure) => Err(failure),
        }
    }

    /// The row may be the commit's, or that of an earlier attempt to abort it.
    async fn read(&self) -> Result<bool, Failure> {
        let mut query = Query::default();
        let key = query.bind_bytes(self.key.as_bytes());
        query
            .select(&format!("SELECT key, col, value FROM `{}` WHERE key = {key}", self.database.path(Table::Markers)));
        let sets = self.database.query(Claim::Internal, TxMode::SnapshotReadOnly, query).await?;
        let row =
            sets[0].first().ok_or_else(|| Failure::refused(Retry::Fast, "the commit's marker is not readable"))?;
        Ok(row.value == COMMITTED)
    }

    fn insert(&self, query: &mut Query, outcome: &[u8]) {
        let [key, column, value] = [self.key.as_bytes(), &[][..], outcome].map(|bytes| query.bind_bytes(bytes));
        let expiry = query.bind("Timestamp", Value::Timestamp(SystemTime::now() + LIFETIME));
        let table = self.database.path(Table::Markers);
        query.write(&format!(
            "INSERT INTO `{table}` (key, col, value, expire_at) VALUES ({key}, {column}, {value}, {expiry})"
        ));
    }
}
