//! `yanus serve`.

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use yanus_server::{Server, ServerError, ServerOptions, Tls};

use super::holder::Note;
use super::store::Store;
use super::{signals, user};
use crate::Graph;

const MAIN_SOURCE: &str = "g";

#[derive(clap::Args)]
pub struct Args {
    /// The address and port to listen on; port 0 takes any free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:8182", value_parser = address)]
    listen: SocketAddr,
    /// Also serve the graph in a directory or .properties file, as the traversal source NAME; may be repeated
    #[arg(long = "graph", value_name = "NAME=DIR|FILE", value_parser = named_path)]
    graphs: Vec<(String, PathBuf)>,
    /// Require a login, by one of the users in this file; `yanus user add` makes it
    #[arg(long, value_name = "FILE")]
    users: Option<PathBuf>,
    /// Speak TLS, with the certificate chain in this PEM file
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The PEM file with the certificate's private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Listen beyond loopback although there is no login: whoever reaches the port can read and change every graph
    #[arg(long)]
    allow_unauthenticated_remote: bool,
    /// A name by which clients may address this server, besides localhost and IP addresses; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// A web origin whose pages may connect, such as http://localhost:3000; may be repeated
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
    /// Log queries that take this long; 0 for none
    #[arg(long, value_name = "MILLISECONDS", default_value_t = 1000)]
    slow_query: u32,
    /// How many queries run at once; others wait their turn
    #[arg(long, value_name = "COUNT", default_value_t = ServerOptions::default().max_running)]
    max_queries: NonZeroUsize,
    #[command(flatten)]
    store: Store,
}

pub async fn run(args: Args) -> Result<()> {
    let mut graphs = Vec::new();
    let mut outcome = serve(args, &mut graphs).await;
    for (name, graph) in graphs {
        outcome = outcome.and(graph.close().await.with_context(|| format!("cannot close graph {name}")));
    }
    outcome
}

/// Puts each graph that it opens in `graphs`, to be closed whatever happens.
async fn serve(args: Args, graphs: &mut Vec<(String, Graph)>) -> Result<()> {
    let users = args.users.as_deref().map(user::read).transpose()?;
    if users.as_ref().is_some_and(|users| users.roles().next().is_none()) {
        bail!("the file of --users lists nobody; add a user with `yanus user add`");
    }
    let mut directories = vec![args.store.directory()];
    graphs.push((MAIN_SOURCE.to_owned(), args.store.open().await?));
    for (name, path) in args.graphs {
        let store = Store::at(path);
        let graph = store.open().await.with_context(|| format!("cannot open graph {name}"))?;
        directories.push(store.directory());
        graphs.push((name, graph));
    }
    let options = ServerOptions {
        listen: args.listen,
        users,
        tls: args.tls_cert.zip(args.tls_key).map(|(certificate, key)| Tls { certificate, key }),
        slow_query: (args.slow_query > 0).then(|| Duration::from_millis(args.slow_query.into())),
        max_running: args.max_queries,
        allow_unauthenticated_remote: args.allow_unauthenticated_remote,
        allowed_hosts: args.allow_host,
        allowed_origins: args.allow_origin,
        query: graphs[0].1.options.clone(),
        ..ServerOptions::default()
    };
    let stop_requested = signals::stop_requested()?;
    let served = graphs.iter().map(|(name, graph)| (name.clone(), graph.inner.clone())).collect();
    let server = match Server::start(options, served).await {
        Err(error @ ServerError::UnauthenticatedRemote(_)) => {
            bail!("{error}; add --users FILE, or accept that with --allow-unauthenticated-remote")
        }
        started => started?,
    };
    let note =
        |(directory, (name, _)): (Option<PathBuf>, &(String, _))| Some(Note::leave(&directory?, &server.url(), name));
    let _notes: Vec<_> = directories.into_iter().zip(&*graphs).filter_map(note).collect();
    _ = writeln!(io::stdout(), "Listening on {}", server.url());
    stop_requested.await;
    Ok(server.shutdown().await?)
}

fn address(text: &str) -> Result<SocketAddr, String> {
    if let Ok(port) = text.parse::<u16>() {
        return Ok((Ipv4Addr::LOCALHOST, port).into());
    }
    let addresses = text.to_socket_addrs().map_err(|error| format!("{error}; write it like 127.0.0.1:8182"))?;
    addresses.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "the name has no address".into())
}

fn named_path(text: &str) -> Result<(String, PathBuf), &'static str> {
    match text.split_once('=') {
        Some((MAIN_SOURCE, _)) => Err("the source g is the graph of --data or --config"),
        Some((name, path)) if !name.is_empty() && !path.is_empty() => Ok((name.to_owned(), path.into())),
        _ => Err("write it like routes=path/to/data"),
    }
}
