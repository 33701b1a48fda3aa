//! YDB's documented limits and periods. Where a server setting decides, the strictest documented figure is used.

use std::time::Duration;

pub const MB: usize = 1 << 20;

pub const KEY_BYTES: usize = MB;
pub const VALUE_BYTES: usize = 16 * MB;
pub const ROW_BYTES: usize = 50 * MB;
pub const TEXT_BYTES: usize = 10 << 10;
pub const PARAMETER_BYTES: usize = 50 * MB;
pub const MESSAGE_BYTES: usize = 64_000_000;
pub const KEY_RANGES: usize = 10_000;
pub const LOCKS_PER_SHARD: usize = 10_000;

pub const SHARDS: usize = 35_000;
pub const COLUMNS: usize = 200;
pub const KEY_COLUMNS: usize = 20;
pub const INDEXES: usize = 20;
pub const READ_REPLICAS: u64 = 3;
pub const PATH_DEPTH: usize = 32;
pub const PATHS: usize = 10_000;
pub const NAME_BYTES: usize = 255;

pub const SESSIONS: usize = 1_000;
pub const TRANSACTIONS_PER_SESSION: usize = 10;
pub const IDLE_SESSION: Duration = Duration::from_secs(600);
pub const IDLE_TRANSACTION: Duration = Duration::from_secs(300);
pub const SNAPSHOT_AGE: Duration = Duration::from_secs(300);
pub const QUERY_DURATION: Duration = Duration::from_secs(30 * 60);
pub const SWEEP_PERIOD: Duration = Duration::from_secs(3600);
