//! What clients have asked of the double, for tests that bound round trips and work.

use std::collections::BTreeMap;

/// The kinds of call. `ExecuteQuery` is split four ways by what it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Call {
    ListEndpoints,
    Login,
    CreateSession,
    AttachSession,
    DeleteSession,
    /// A query that neither writes nor commits earlier writes. One that does not parse counts here too.
    ReadQuery,
    /// A query that writes and leaves its transaction open.
    WriteQuery,
    /// A query that commits writes, its own or earlier ones.
    CommitQuery,
    /// `CREATE`, `ALTER` or `DROP`.
    SchemaQuery,
    BeginTransaction,
    CommitTransaction,
    RollbackTransaction,
    BulkUpsert,
    ReadRows,
    DescribeTable,
    MakeDirectory,
    RemoveDirectory,
    ListDirectory,
    DescribePath,
}

impl Call {
    /// The kinds that are an `ExecuteQuery`.
    pub const QUERIES: [Call; 4] = [Call::ReadQuery, Call::WriteQuery, Call::CommitQuery, Call::SchemaQuery];
}

/// Totals since the start or the last reset. Calls that failed count too.
#[derive(Clone, Debug, Default)]
pub struct Counts {
    pub calls: BTreeMap<Call, u64>,
    /// How often each distinct query text came.
    pub texts: BTreeMap<String, u64>,
    /// The longest chain of queries in which each arrived after the one before was answered.
    /// Queries sent together overlap for certain only when the double has some latency.
    pub sequential_queries: u64,
    /// The most queries that were under way at once.
    pub peak_concurrent_queries: u64,
    /// Rows read from tables, including those that a filter then dropped.
    pub rows_scanned: u64,
    /// Table reads that the primary key did not narrow at all.
    pub full_scans: u64,
    pub rows_returned: u64,
    /// Rows upserted, inserted or deleted by commits and by `BulkUpsert`.
    pub rows_written: u64,
    /// Encoded size of the requests that carry data: queries, `BulkUpsert` and `ReadRows`.
    pub bytes_received: u64,
    pub largest_request_bytes: u64,
    /// Size of the values in the rows returned.
    pub bytes_returned: u64,
    /// Faults that were injected.
    pub faults: u64,
}

impl Counts {
    /// The number of calls of one kind.
    pub fn of(&self, call: Call) -> u64 {
        self.calls.get(&call).copied().unwrap_or(0)
    }

    /// The number of `ExecuteQuery` calls.
    pub fn queries(&self) -> u64 {
        Call::QUERIES.iter().map(|&call| self.of(call)).sum()
    }
}
