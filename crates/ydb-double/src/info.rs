//! A table as a test sees it from outside.

/// The definition of a table and the spread of its rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableInfo {
    /// Name and type, in the order declared: `("key", "String")`, `("value", "Optional<String>")`.
    pub columns: Vec<(String, String)>,
    pub primary_key: Vec<String>,
    pub partitioning: Partitioning,
    pub ttl: Option<Ttl>,
    /// The names of its secondary indexes.
    pub indexes: Vec<String>,
    /// Committed rows in each shard, in key order.
    pub shard_rows: Vec<usize>,
}

/// The `AUTO_PARTITIONING_*` and `READ_REPLICAS_SETTINGS` of a table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Partitioning {
    pub by_size: bool,
    pub by_load: bool,
    pub size_mb: u64,
    pub min_partitions: u64,
    pub max_partitions: u64,
    pub read_replicas: u64,
}

impl Default for Partitioning {
    fn default() -> Self {
        Self { by_size: true, by_load: false, size_mb: 2048, min_partitions: 1, max_partitions: 50, read_replicas: 0 }
    }
}

/// When the rows of a table expire.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ttl {
    pub column: String,
    /// How long a row lives past the moment in its column.
    pub after: std::time::Duration,
    /// What one step of the column's value stands for.
    pub unit: std::time::Duration,
}
