//! What an operator can set.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroUsize;
use std::time::Duration;

use crate::{Tls, Users};

#[derive(Clone, Debug)]
pub struct ServerOptions {
    /// Port 0 takes any free port.
    pub listen: SocketAddr,
    /// If set, every request needs the credentials of one of them.
    pub users: Option<Users>,
    /// If set, the server speaks only TLS.
    pub tls: Option<Tls>,
    /// Without `users`, listening beyond loopback lets whoever can reach the port read and change every graph.
    pub allow_unauthenticated_remote: bool,
    /// Names by which clients may address the server, such as `graph.internal`. `localhost` and IP addresses need not
    /// be listed. With `users`, an empty list allows any name.
    pub allowed_hosts: Vec<String>,
    /// Web origins whose pages may connect, such as `http://localhost:3000`.
    pub allowed_origins: Vec<String>,
    /// For every query. A request can set its own timeout, and whether elements carry their properties.
    pub query: yanus_gremlin::Options,
    /// For requests that set no `batchSize`.
    pub results_per_response: NonZeroUsize,
    /// A longer request closes its connection. A connection's unanswered requests may together be four times this.
    pub max_request_bytes: usize,
    /// How many requests of one connection run at once. Others wait their turn.
    pub max_running_per_connection: NonZeroUsize,
    /// How many requests of all clients run at once. Others wait their turn.
    pub max_running: NonZeroUsize,
    /// How many sessions all clients may have open.
    pub max_sessions: usize,
    /// A session that gets no request for this long is ended.
    pub idle_session_timeout: Duration,
    /// The same for one with an open transaction, which holds a snapshot.
    pub idle_transaction_timeout: Duration,
    /// A query that takes this long is logged as a warning.
    pub slow_query: Option<Duration>,
    /// A client that takes no response for this long is given up, so that it does not hold snapshots open. It is also
    /// how long a request waits for its turn among `max_running`, and for its sender to log in.
    pub stall_timeout: Duration,
    /// How long a shutdown waits for requests under way, in whole seconds.
    pub shutdown_grace: Duration,
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 8182).into(),
            users: None,
            tls: None,
            allow_unauthenticated_remote: false,
            allowed_hosts: Vec::new(),
            allowed_origins: Vec::new(),
            query: yanus_gremlin::Options::default(),
            results_per_response: const { NonZeroUsize::new(64).unwrap() },
            max_request_bytes: 10 << 20,
            max_running_per_connection: const { NonZeroUsize::new(32).unwrap() },
            max_running: const { NonZeroUsize::new(256).unwrap() },
            max_sessions: 1024,
            idle_session_timeout: Duration::from_secs(8 * 3600),
            idle_transaction_timeout: Duration::from_secs(600),
            slow_query: Some(Duration::from_secs(1)),
            stall_timeout: Duration::from_secs(60),
            shutdown_grace: Duration::from_secs(30),
        }
    }
}
