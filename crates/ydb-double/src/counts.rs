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

/// Keeps the counts, and follows queries in flight to tell sequential ones from concurrent ones.
#[derive(Default)]
pub(crate) struct Meter {
    pub counts: Counts,
    /// The longest chain of queries that have been answered.
    answered_chain: u64,
    in_flight: u64,
    resets: u64,
}

/// A query's place in its chain.
pub(crate) struct Link {
    chain: u64,
    resets: u64,
}

impl Meter {
    pub fn reset(&mut self) {
        *self = Self { in_flight: self.in_flight, resets: self.resets + 1, ..Self::default() };
    }

    pub fn received(&mut self, bytes: usize) {
        self.counts.bytes_received += bytes as u64;
        self.counts.largest_request_bytes = self.counts.largest_request_bytes.max(bytes as u64);
    }

    pub fn query_arrived(&mut self, text: &str) -> Link {
        let chain = self.answered_chain + 1;
        self.in_flight += 1;
        *self.counts.texts.entry(text.to_owned()).or_default() += 1;
        self.counts.sequential_queries = chain;
        self.counts.peak_concurrent_queries = self.counts.peak_concurrent_queries.max(self.in_flight);
        Link { chain, resets: self.resets }
    }

    pub fn query_answered(&mut self, link: &Link) {
        self.in_flight -= 1;
        if link.resets == self.resets {
            self.answered_chain = self.answered_chain.max(link.chain);
        }
    }
}
