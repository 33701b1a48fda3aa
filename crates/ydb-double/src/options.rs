//! How a double is started.

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

/// Settings that hold from the start. The default is plain text, open to anyone, with no delay, on a free port.
#[derive(Clone, Debug)]
pub struct Options {
    /// A loopback address. Port 0 picks a free port.
    pub listen: SocketAddr,
    /// Added to every call.
    pub latency: Duration,
    /// Serve TLS with a fresh certificate for `localhost` and the address listened on.
    pub tls: bool,
    /// A user name and password for `Login`. Setting this or `token` shuts out anonymous clients.
    pub login: Option<(String, String)>,
    /// An access token that is accepted as it is.
    pub token: Option<String>,
    /// Decides random faults, the order of unordered rows, and how results are cut into parts.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            latency: Duration::ZERO,
            tls: false,
            login: None,
            token: None,
            seed: 0,
        }
    }
}
