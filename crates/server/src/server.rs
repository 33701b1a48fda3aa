//! Starting and stopping.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use actix_web::middleware::from_fn;
use actix_web::{App, HttpServer, web};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use yanus_graph::Graph;

use crate::{ServerOptions, access, websocket};

pub type Result<T, E = ServerError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error("{0} is not a loopback address, and the server has no login: anyone who reached it could change the graph")]
    UnauthenticatedRemote(SocketAddr),
    #[error("two graphs are named `{0}`")]
    DuplicateName(String),
    #[error("cannot listen on {address}")]
    Listen { address: SocketAddr, source: io::Error },
    #[error("the server failed")]
    Failed(#[source] io::Error),
}

/// A running server. Dropping it begins a shutdown without waiting for it.
pub struct Server {
    address: SocketAddr,
    stop: DropGuard,
    serving: JoinHandle<io::Result<()>>,
    requests: TaskTracker,
}

/// What every connection shares.
pub(crate) struct Shared {
    pub options: ServerOptions,
    /// By the name of their traversal source.
    pub graphs: BTreeMap<String, Graph>,
    /// Where queries run.
    pub runtime: Handle,
    pub requests: TaskTracker,
    pub stopping: CancellationToken,
}

impl Server {
    /// Serves each graph as the traversal source of its name. A request that names none gets `g`.
    pub async fn start(options: ServerOptions, graphs: Vec<(String, Graph)>) -> Result<Self> {
        if !options.listen.ip().to_canonical().is_loopback() && !options.allow_unauthenticated_remote {
            return Err(ServerError::UnauthenticatedRemote(options.listen));
        }
        let mut named = BTreeMap::new();
        for (name, graph) in graphs {
            if named.insert(name.clone(), graph).is_some() {
                return Err(ServerError::DuplicateName(name));
            }
        }
        let (requests, stopping, wanted) = (TaskTracker::new(), CancellationToken::new(), options.listen);
        let shared = Shared {
            options,
            graphs: named,
            runtime: Handle::current(),
            requests: requests.clone(),
            stopping: stopping.clone(),
        };
        let (address, serving) =
            listen(Arc::new(shared)).map_err(|source| ServerError::Listen { address: wanted, source })?;
        Ok(Self { address, stop: stopping.drop_guard(), serving: tokio::spawn(serving), requests })
    }

    /// With the port that was really taken.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Takes no more requests, answers those under way, and closes every connection. Requests that outlast
    /// [`ServerOptions::shutdown_grace`] are cancelled. Afterwards no query is running, and the graphs can be closed.
    pub async fn shutdown(self) -> Result<()> {
        drop(self.stop);
        let served = self.serving.await;
        self.requests.close();
        self.requests.wait().await;
        served.map_err(io::Error::from).flatten().map_err(ServerError::Failed)
    }
}

fn listen(shared: Arc<Shared>) -> io::Result<(SocketAddr, actix_web::dev::Server)> {
    let data = web::Data::from(Arc::clone(&shared));
    let app = move || {
        App::new().app_data(data.clone()).wrap(from_fn(access::guard)).route("/gremlin", web::to(websocket::upgrade))
    };
    let server = HttpServer::new(app)
        .tcp_nodelay(true)
        .h1_allow_half_closed(false)
        .shutdown_timeout(shared.options.shutdown_grace.as_secs())
        .shutdown_signal(shared.stopping.clone().cancelled_owned())
        .bind(shared.options.listen)?;
    Ok((server.addrs()[0], server.run()))
}
