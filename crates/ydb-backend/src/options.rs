//! What can be set on the backend, and which values are allowed.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use url::Url;

use crate::Auth;

/// More boundaries would not fit in the 10 KB that a query text may have.
pub const MAX_PRESPLIT_PARTITIONS: usize = 512;
/// A commit names every table twice, and it too must fit in 10 KB.
const MAX_PATH_BYTES: usize = 200;

/// Where the database is and how to use it.
#[derive(Clone, Debug)]
pub struct YdbOptions {
    pub endpoint: Endpoint,
    /// A PEM file of authorities to trust instead of the system's, for a `grpcs` endpoint.
    pub ca_file: Option<PathBuf>,
    /// Ask the endpoint for the cluster's nodes and spread sessions over them.
    pub discovery: bool,
    pub database: String,
    /// Holds the tables. It is relative to the database and may have several levels.
    pub directory: String,
    pub auth: Auth,
    pub read_mode: ReadMode,
    /// Ordinary transactions read without locks and write through `BulkUpsert`, so they are not atomic.
    pub batch_loading: bool,
    pub session_pool_max: usize,
    pub session_acquire_timeout: Duration,
    pub connection_timeout: Duration,
    /// The longest wait for one call. A call that carries much data gets a second more for each megabyte.
    pub request_timeout: Duration,
    /// The most rows that one query fetches from one column range.
    pub scan_page_size: usize,
    /// The most distinct column ranges in one query.
    pub slice_batch_size: usize,
    /// New tables split by size and by load.
    pub auto_partitioning: bool,
    /// New tables with hashed keys start with this many shards, and never merge below it.
    pub presplit_partitions: usize,
}

impl YdbOptions {
    pub fn new(endpoint: Endpoint) -> Self {
        Self {
            endpoint,
            ca_file: None,
            discovery: true,
            database: "/local".into(),
            directory: "yanus".into(),
            auth: Auth::Anonymous,
            read_mode: ReadMode::Auto,
            batch_loading: false,
            session_pool_max: 50,
            session_acquire_timeout: Duration::from_secs(10),
            connection_timeout: Duration::from_secs(5),
            request_timeout: Duration::from_secs(10),
            scan_page_size: 10_000,
            slice_batch_size: 10,
            auto_partitioning: true,
            presplit_partitions: 0,
        }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        check_database(&self.database).map_err(|problem| format!("the YDB database {problem}"))?;
        check_directory(&self.directory).map_err(|problem| format!("the YDB directory {problem}"))?;
        if [self.session_pool_max, self.scan_page_size, self.slice_batch_size].contains(&0) {
            return Err("the session pool, scan page and slice batch sizes must be at least 1".into());
        }
        if self.presplit_partitions > MAX_PRESPLIT_PARTITIONS {
            return Err(format!("a table can be presplit into at most {MAX_PRESPLIT_PARTITIONS} partitions"));
        }
        // The SDK would fail to make a header of it, and go on trying in silence.
        if matches!(&self.auth, Auth::Token(token) if token.0.contains(char::is_control)) {
            return Err("the YDB access token holds a line break or another control character".into());
        }
        if self.ca_file.is_some() && !self.endpoint.tls {
            return Err(format!("a CA file is set, but {} does not use TLS; write grpcs://", self.endpoint));
        }
        Ok(())
    }
}

/// Checks an absolute database path. The error continues a sentence that names the setting.
pub fn check_database(path: &str) -> Result<(), String> {
    check_directory(path.strip_prefix('/').ok_or("must start with a slash, as in /local")?)
}

/// Checks a path below the database. Paths are the only outside text that reaches YQL, so the rule is strict.
pub fn check_directory(path: &str) -> Result<(), String> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
    let is_name = |name: &str| !name.is_empty() && !name.starts_with('.') && name.bytes().all(allowed);
    if path.len() > MAX_PATH_BYTES {
        Err(format!("must be at most {MAX_PATH_BYTES} characters long"))
    } else if !path.split('/').all(is_name) {
        Err("must be names of A-Z a-z 0-9 . - _ with single slashes between them, none starting with a dot".into())
    } else {
        Ok(())
    }
}

/// The address of a server: `grpc://HOST:PORT`, or `grpcs://HOST:PORT` for TLS.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    pub(crate) tls: bool,
    pub(crate) host: String,
    pub(crate) port: u16,
}

impl FromStr for Endpoint {
    type Err = String;

    /// The error never repeats the text, which may hold credentials.
    fn from_str(text: &str) -> Result<Self, String> {
        const FORM: &str = "must look like grpc://HOST:PORT or grpcs://HOST:PORT";
        let text = if text.contains("://") { text.to_owned() } else { format!("grpc://{text}") };
        let url = Url::parse(&text).map_err(|_| FORM)?;
        let (tls, usual_port) = match url.scheme() {
            "grpc" => (false, 2136),
            "grpcs" => (true, 2135),
            _ => return Err(FORM.into()),
        };
        // The SDK acts on connection string options, and one of them runs a program.
        let has_login = !url.username().is_empty() || url.password().is_some();
        if has_login || !matches!(url.path(), "" | "/") || url.query().is_some() || url.fragment().is_some() {
            return Err(format!("{FORM} with nothing more; the database and credentials are set apart"));
        }
        let host = url.host_str().filter(|host| url::Host::parse(host).is_ok()).ok_or(FORM)?;
        Ok(Self { tls, host: host.to_owned(), port: url.port().unwrap_or(usual_port) })
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}://{}:{}", if self.tls { "grpcs" } else { "grpc" }, self.host, self.port)
    }
}

/// How transactions read. The last three are lock-free: each query stands alone, and the last write wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadMode {
    /// One Snapshot RO transaction for a reader, one Serializable RW transaction for a writer.
    Auto,
    /// One Serializable RW transaction for readers too.
    SerializableRw,
    SnapshotRo,
    StaleRo,
    OnlineRo,
}

impl ReadMode {
    pub const ALL: [Self; 5] = [Self::Auto, Self::SerializableRw, Self::SnapshotRo, Self::StaleRo, Self::OnlineRo];

    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::SerializableRw => "serializable_rw",
            Self::SnapshotRo => "snapshot_ro",
            Self::StaleRo => "stale_ro",
            Self::OnlineRo => "online_ro",
        }
    }

    pub fn is_lock_free(self) -> bool {
        !matches!(self, Self::Auto | Self::SerializableRw)
    }
}
