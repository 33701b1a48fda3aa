//! The handle that a test holds: it starts a server, looks inside it and makes it fail.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use crate::server::{Host, Node};
use crate::{Call, Counts, DATABASE, Fault, Options, RandomFaults, TableInfo};

/// A running server with an empty database. It has its own threads, so it needs no async runtime, and it
/// stops when dropped.
pub struct Double {
    node: Arc<Node>,
    host: Host,
}

impl Double {
    /// Starts a server. It accepts connections as soon as this returns.
    pub fn start(options: Options) -> io::Result<Self> {
        let (host, node) = Host::start(options)?;
        Ok(Self { node, host })
    }

    /// The address listened on.
    pub fn address(&self) -> SocketAddr {
        self.node.options.listen
    }

    /// `grpc://127.0.0.1:PORT`, or `grpcs://` with TLS.
    pub fn endpoint(&self) -> String {
        format!("{}://{}", if self.node.options.tls { "grpcs" } else { "grpc" }, self.address())
    }

    /// The endpoint followed by the database.
    pub fn connection_string(&self) -> String {
        format!("{}{DATABASE}", self.endpoint())
    }

    /// With TLS, the certificate that clients must trust, as PEM.
    pub fn ca_pem(&self) -> Option<&str> {
        self.host.certificate()
    }

    /// Changes the delay of every later call.
    pub fn set_latency(&self, latency: Duration) {
        *self.node.latency.lock() = latency;
    }

    /// What has been asked since the start or the last reset.
    pub fn counts(&self) -> Counts {
        self.node.meter.lock().counts.clone()
    }

    /// Sets all counts to zero.
    pub fn reset_counts(&self) {
        self.node.meter.lock().reset();
    }

    /// Sessions that are alive.
    pub fn open_sessions(&self) -> usize {
        self.node.sessions.lock().len()
    }

    /// Transactions that wait for their next call.
    pub fn open_transactions(&self) -> usize {
        self.node.sessions.lock().transactions()
    }

    /// The absolute paths of all tables, sorted.
    pub fn tables(&self) -> Vec<String> {
        self.node.database().catalog.tables.keys().cloned().collect()
    }

    /// Describes the table at an absolute path.
    pub fn table(&self, path: &str) -> Option<TableInfo> {
        self.node.database().catalog.tables.get(path).map(|table| table.info())
    }

    /// The server's time: the real time plus all advances.
    pub fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + self.node.now()
    }

    /// Moves the server's clock on. Idle transactions (300 s), snapshots (300 s) and idle sessions (600 s) expire
    /// by it; once an hour, expired rows are swept and shards split or merge.
    pub fn advance_clock(&self, by: Duration) {
        self.node.advance_clock(by);
    }

    /// While paused, Stale RO reads see the data as it was at the pause.
    pub fn pause_replication(&self, paused: bool) {
        self.node.database().pause_replication(paused);
    }

    /// Scripts a fault for the next call of this kind. Faults for one kind queue up.
    pub fn fail_next(&self, call: Call, fault: Fault) {
        self.node.faults.lock().script(call, fault);
    }

    /// Hits calls at random from now on. Scripted faults come first.
    pub fn fail_randomly(&self, faults: RandomFaults) {
        self.node.faults.lock().random = Some(faults);
    }

    /// Ends random faults and forgets scripted ones. Returns how many of those were never used.
    pub fn clear_faults(&self) -> usize {
        self.node.faults.lock().clear()
    }

    /// Calls held back by [`Fault::LandLate`] or [`Fault::Hang`].
    pub fn held_calls(&self) -> usize {
        self.node.held.lock().len()
    }

    /// Runs the held calls in the order they came, and returns when they have all taken effect or failed.
    pub fn release_held(&self) {
        self.node.release_held();
    }

    /// Ends every session and its transactions without telling clients, who get `BadSession` on the next use.
    pub fn kill_sessions(&self) {
        self.node.sessions.lock().kill_silently();
    }

    /// Cuts all connections and forgets sessions, transactions and held calls. Committed data stays.
    /// The port stays bound, and nothing answers on it until [`restart`](Self::restart).
    pub fn stop(&self) {
        self.host.end(false);
    }

    /// Stops, if running, and serves again on the same port.
    pub fn restart(&self) {
        self.host.end(true);
    }
}
