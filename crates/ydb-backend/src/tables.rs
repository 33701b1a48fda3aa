//! The tables: creating them, telling them from other people's, and dropping them.
//!
//! A table is ours if it has our columns and the marker table stands beside it. The marker table is created first
//! and dropped last, so this holds at every moment of a race between two processes.

use yanus_kv_spi::{KvError, Result, Store};
use ydb::{SchemeEntry, SchemeEntryType, TableDescription, TxMode, Value};
use ydb_grpc::ydb_proto::status_ids::StatusCode;

use crate::YdbOptions;
use crate::database::Database;
use crate::failure::{Failure, Retries};
use crate::pool::Claim;
use crate::query::Query;

/// Creating many shards takes far longer than a query does.
const SCHEMA_PATIENCE_FACTOR: u32 = 6;
/// YDB's own limit of 50 would stop a table from splitting at 100 GB.
const MAX_PARTITIONS: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    /// The outcome of each recent commit.
    Markers,
    Store(Store),
}

impl Table {
    fn all() -> impl DoubleEndedIterator<Item = Self> {
        [Self::Markers].into_iter().chain(Store::ALL.map(Self::Store))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Markers => "yanus_commits",
            Self::Store(store) => store.name(),
        }
    }

    fn definition(self, path: &str, options: &YdbOptions) -> String {
        let splitting = if options.auto_partitioning { "ENABLED" } else { "DISABLED" };
        let mut columns = "key String NOT NULL, col String NOT NULL, value String".to_owned();
        let mut settings = vec![
            format!("AUTO_PARTITIONING_BY_SIZE = {splitting}"),
            format!("AUTO_PARTITIONING_BY_LOAD = {splitting}"),
            format!("AUTO_PARTITIONING_MAX_PARTITIONS_COUNT = {MAX_PARTITIONS}"),
        ];
        let keys_are_uniform = matches!(self, Self::Markers | Self::Store(Store::Edges | Store::Index));
        if let shards @ 2.. = options.presplit_partitions
            && keys_are_uniform
        {
            let boundary = |shard| {
                let [high, low] = (((shard << 16) / shards) as u16).to_be_bytes();
                format!(r"'\x{high:02x}\x{low:02x}'")
            };
            settings.push(format!("AUTO_PARTITIONING_MIN_PARTITIONS_COUNT = {shards}"));
            settings.push(format!("PARTITION_AT_KEYS = ({})", Vec::from_iter((1..shards).map(boundary)).join(", ")));
        }
        if self == Self::Markers {
            columns += ", expire_at Timestamp";
            settings.push(r#"TTL = Interval("PT0S") ON expire_at"#.into());
        }
        format!(
            "CREATE TABLE IF NOT EXISTS `{path}` ({columns}, PRIMARY KEY (key, col)) WITH ({});",
            settings.join(", ")
        )
    }

    fn matches(self, found: &TableDescription) -> bool {
        let is_ours = |column: &ydb::ColumnDescription| {
            let is_bytes = |value: &Value| matches!(value.clone().to_option(), Some(Value::Bytes(_)));
            match column.name.as_str() {
                "key" | "col" | "value" => column.type_value.as_ref().is_ok_and(is_bytes),
                name => name == "expire_at" && self == Self::Markers,
            }
        };
        let columns = if self == Self::Markers { 4 } else { 3 };
        found.primary_key == ["key", "col"] && found.columns.len() == columns && found.columns.iter().all(is_ours)
    }
}

/// Creates the tables that are missing. Nothing is created if anything else has one of their names.
pub async fn create(database: &Database) -> Result<()> {
    let entries = list(database).await?;
    let existing = survey(database, &entries).await?;
    if entries.is_empty() {
        make_directories(database).await?;
    }
    for table in Table::all().filter(|table| !existing.contains(table)) {
        change_schema(database, &table.definition(&database.path(table), &database.options)).await?;
        // Somebody else may have taken the name since the survey.
        let found = describe(database, table).await?;
        if !table.matches(&found) {
            return Err(foreign(database, &[outline(table, &found)]));
        }
    }
    let is_other = |name: &&str| Table::all().all(|table| table.name() != *name);
    let others: Vec<&str> = entries.iter().map(|entry| entry.name.as_str()).filter(is_other).collect();
    if !others.is_empty() {
        tracing::warn!("{} also holds {}, which Yanus leaves alone", database.directory(), others.join(", "));
    }
    Ok(())
}

/// Drops our tables, and the directory if it held nothing else.
pub async fn drop_all(database: &Database) -> Result<()> {
    let entries = list(database).await?;
    let ours = survey(database, &entries).await?;
    for &table in ours.iter().rev() {
        change_schema(database, &format!("DROP TABLE IF EXISTS `{}`;", database.path(table))).await?;
    }
    if !ours.is_empty() && entries.len() == ours.len() {
        call(database, database.directory(), |mut scheme, _, path| async move { scheme.remove_directory(path).await })
            .await?;
    }
    Ok(())
}

/// Which of our tables are among the entries of the directory.
async fn survey(database: &Database, entries: &[SchemeEntry]) -> Result<Vec<Table>> {
    let entry = |table: Table| entries.iter().find(|entry| entry.name == table.name());
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for table in Table::all() {
        match entry(table).map(|entry| &entry.r#type) {
            None => {}
            Some(SchemeEntryType::Table) => match describe(database, table).await? {
                found if table.matches(&found) && entry(Table::Markers).is_some() => ours.push(table),
                found => theirs.push(outline(table, &found)),
            },
            Some(kind) => theirs.push(format!("{} (a {kind:?})", table.name())),
        }
    }
    if theirs.is_empty() { Ok(ours) } else { Err(foreign(database, &theirs)) }
}

fn outline(table: Table, found: &TableDescription) -> String {
    let columns: Vec<&str> = found.columns.iter().map(|column| column.name.as_str()).collect();
    let origin = if columns == ["key", "value"] { ", as JanusGraph's YDB backend makes it" } else { "" };
    format!("{} (columns {}{origin})", table.name(), columns.join(", "))
}

fn foreign(database: &Database, found: &[String]) -> KvError {
    KvError::Invalid(format!(
        "{} holds tables that Yanus did not make, and they were left as they are: {}. Set storage.ydb.directory to \
         another directory; a JanusGraph graph moves over as GraphSON or GraphML",
        database.directory(),
        found.join("; ")
    ))
}

async fn list(database: &Database) -> Result<Vec<SchemeEntry>, Failure> {
    let listing =
        call(database, database.directory(), |mut scheme, _, path| async move { scheme.list_directory(path).await });
    match listing.await {
        Err(failure) if failure.is(StatusCode::SchemeError) => Ok(Vec::new()),
        listed => listed,
    }
}

async fn make_directories(database: &Database) -> Result<(), Failure> {
    let mut path = database.options.database.clone();
    for name in database.options.directory.split('/') {
        path.extend(["/", name]);
        let making =
            call(database, path.clone(), |mut scheme, _, path| async move { scheme.make_directory(path).await });
        match making.await {
            Err(failure) if failure.is(StatusCode::AlreadyExists) => {}
            made => made?,
        }
    }
    Ok(())
}

async fn describe(database: &Database, table: Table) -> Result<TableDescription, Failure> {
    call(database, database.path(table), |_, tables, path| async move { tables.describe_table(path).await }).await
}

async fn change_schema(database: &Database, statement: &str) -> Result<(), Failure> {
    let patience = database.options.request_timeout.saturating_mul(SCHEMA_PATIENCE_FACTOR);
    let attempt = || database.query_within(patience, Claim::Internal, TxMode::Implicit, Query::of(statement));
    Retries::within(patience).run(attempt).await.map(drop)
}

/// Makes a call about a path, again if need be.
async fn call<T, F>(
    database: &Database,
    path: String,
    call: fn(ydb::SchemeClient, ydb::TableClient, String) -> F,
) -> Result<T, Failure>
where
    T: Send + 'static,
    F: Future<Output = ydb::YdbResult<T>> + Send + 'static,
{
    let patience = database.options.request_timeout;
    let attempt = || {
        let path = path.clone();
        database.call(patience, move |client| call(client.scheme_client(), client.table_client(), path))
    };
    Retries::within(patience).run(attempt).await
}
