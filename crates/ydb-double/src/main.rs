//! `ydb-double`: serves the double until it is killed. Its first line of output is the connection string.

use std::error::Error;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;
use yanus_ydb_double::{Double, Options};

/// A strict stand-in for a YDB server, for tests only. Its data lives in memory.
#[derive(Parser)]
#[command(name = "ydb-double")]
struct Arguments {
    /// A loopback address; port 0 picks a free port
    #[arg(long, default_value = "127.0.0.1:2136")]
    listen: SocketAddr,
    /// Delay every call by this much
    #[arg(long, default_value_t = 0)]
    latency_ms: u32,
    /// Serve TLS, and write the certificate that clients must trust to this file
    #[arg(long, value_name = "FILE")]
    tls_ca_out: Option<PathBuf>,
    /// Refuse anonymous clients, and let this user log in
    #[arg(long, requires = "password")]
    user: Option<String>,
    /// The user's password
    #[arg(long, requires = "user")]
    password: Option<String>,
    /// Refuse anonymous clients, and accept this access token
    #[arg(long)]
    token: Option<String>,
    /// Decides the order of unordered rows and how results are cut into parts
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn main() -> ExitCode {
    match start(Arguments::parse()) {
        Ok(double) => {
            println!("{}", double.connection_string());
            loop {
                std::thread::park();
            }
        }
        Err(error) => {
            eprintln!("ydb-double: {error}");
            ExitCode::FAILURE
        }
    }
}

fn start(arguments: Arguments) -> Result<Double, Box<dyn Error>> {
    let Arguments { listen, latency_ms, tls_ca_out, user, password, token, seed } = arguments;
    let latency = Duration::from_millis(latency_ms.into());
    let options = Options { listen, latency, tls: tls_ca_out.is_some(), login: user.zip(password), token, seed };
    let double = Double::start(options).map_err(|error| format!("cannot listen on {listen}: {error}"))?;
    if let Some((path, pem)) = tls_ca_out.zip(double.ca_pem()) {
        std::fs::write(&path, pem).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
    }
    Ok(double)
}
