//! `yanus serve`.

use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use yanus_server::{Server, ServerError, ServerOptions};

use super::signals;
use super::store::Store;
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
    /// Listen beyond loopback although there is no login: whoever reaches the port can read and change every graph
    #[arg(long)]
    allow_unauthenticated_remote: bool,
    /// A name by which clients may address this server, besides localhost and IP addresses; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_host: Vec<String>,
    /// A web origin whose pages may connect, such as http://localhost:3000; may be repeated
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<String>,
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
    graphs.push((MAIN_SOURCE.to_owned(), args.store.open().await?));
    for (name, path) in args.graphs {
        let graph = Store::at(path).open().await.with_context(|| format!("cannot open graph {name}"))?;
        graphs.push((name, graph));
    }
    let options = ServerOptions {
        listen: args.listen,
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
            bail!("{error}; to allow that, add --allow-unauthenticated-remote")
        }
        started => started?,
    };
    _ = writeln!(io::stdout(), "Listening on ws://{}/gremlin", server.address());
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
