//! Starting and stopping.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use actix_web::guard::fn_guard;
use actix_web::http::Method;
use actix_web::http::header::UPGRADE;
use actix_web::middleware::from_fn;
use actix_web::{App, HttpResponse, HttpServer, web};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};
use tokio_util::task::TaskTracker;
use yanus_graph::Graph;
use yanus_script::Session;

use crate::failure::Failure;
use crate::login::{Caller, Login};
use crate::metrics::Metrics;
use crate::{ServerOptions, Tls, access, http, monitor, websocket};

pub type Result<T, E = ServerError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error("{0} is not a loopback address, and the server has no login: anyone who reached it could change the graph")]
    UnauthenticatedRemote(SocketAddr),
    #[error("two graphs are named `{0}`")]
    DuplicateName(String),
    #[error("cannot use {} for TLS: {problem}", file.display())]
    Tls { file: PathBuf, problem: String },
    #[error("cannot listen on {address}")]
    Listen { address: SocketAddr, source: io::Error },
    #[error("the server failed")]
    Failed(#[source] io::Error),
}

/// A running server. Dropping it begins a shutdown without waiting for it.
pub struct Server {
    address: SocketAddr,
    secure: bool,
    stop: DropGuard,
    serving: JoinHandle<io::Result<()>>,
    requests: TaskTracker,
}

/// What every connection shares.
pub(crate) struct Shared {
    pub options: ServerOptions,
    /// By the name of their traversal source.
    pub graphs: BTreeMap<String, Graph>,
    /// Absent if anyone may connect.
    pub login: Option<Login>,
    pub metrics: Metrics,
    /// One for each query that may run.
    pub turns: Semaphore,
    /// Where queries run.
    pub runtime: Handle,
    pub requests: TaskTracker,
    pub stopping: CancellationToken,
}

impl Shared {
    /// A new session on the named traversal source, or on `g`.
    pub fn session(&self, source: Option<&str>, caller: &Caller) -> Result<Session, Failure> {
        let name = source.unwrap_or("g");
        let graph = self.graphs.get(name).ok_or_else(|| {
            let known: Vec<_> = self.graphs.keys().map(String::as_str).collect();
            Failure::invalid(format!("there is no traversal source `{name:.60}`; the server has: {}", known.join(", ")))
        })?;
        let mut session = Session::new(graph.clone()).read_only(caller.read_only.is_some());
        session.name_source(name);
        Ok(session)
    }
}

impl Server {
    /// Serves each graph as the traversal source of its name. A request that names none gets `g`.
    pub async fn start(options: ServerOptions, graphs: Vec<(String, Graph)>) -> Result<Self> {
        let is_remote = !options.listen.ip().to_canonical().is_loopback();
        if is_remote && options.users.is_none() && !options.allow_unauthenticated_remote {
            return Err(ServerError::UnauthenticatedRemote(options.listen));
        }
        let tls = options.tls.as_ref().map(Tls::load).transpose()?;
        let secure = tls.is_some();
        if is_remote && options.users.is_some() && !secure {
            tracing::warn!("passwords will cross the network unencrypted, unless a proxy adds TLS");
        }
        let mut named = BTreeMap::new();
        for (name, graph) in graphs {
            if named.insert(name.clone(), graph).is_some() {
                return Err(ServerError::DuplicateName(name));
            }
        }
        let (requests, stopping, wanted) = (TaskTracker::new(), CancellationToken::new(), options.listen);
        let shared = Shared {
            login: options.users.clone().map(Login::new).transpose().map_err(ServerError::Failed)?,
            metrics: Metrics::default(),
            turns: Semaphore::new(options.max_running.get().min(Semaphore::MAX_PERMITS)),
            options,
            graphs: named,
            runtime: Handle::current(),
            requests: requests.clone(),
            stopping: stopping.clone(),
        };
        let (address, serving) =
            listen(Arc::new(shared), tls).map_err(|source| ServerError::Listen { address: wanted, source })?;
        Ok(Self { address, secure, stop: stopping.drop_guard(), serving: tokio::spawn(serving), requests })
    }

    /// With the port that was really taken.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// What to give a driver.
    pub fn url(&self) -> String {
        format!("{}://{}/gremlin", if self.secure { "wss" } else { "ws" }, self.address)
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

fn listen(shared: Arc<Shared>, tls: Option<rustls::ServerConfig>) -> io::Result<(SocketAddr, actix_web::dev::Server)> {
    let data = web::Data::from(Arc::clone(&shared));
    let app = move || {
        let gremlin = web::resource(["/gremlin", "/"])
            .route(web::get().guard(fn_guard(|it| it.head().headers.contains_key(UPGRADE))).to(websocket::upgrade))
            .route(web::method(Method::OPTIONS).to(HttpResponse::NoContent))
            .get(http::answer)
            .post(http::answer);
        App::new()
            .app_data(data.clone())
            .wrap(from_fn(access::guard))
            .service(gremlin)
            .route("/health", web::get().to(monitor::health))
            .route("/metrics", web::get().to(monitor::metrics))
    };
    let server = HttpServer::new(app)
        .tcp_nodelay(true)
        .h1_allow_half_closed(false)
        .shutdown_timeout(shared.options.shutdown_grace.as_secs())
        .shutdown_signal(shared.stopping.clone().cancelled_owned());
    let server = match tls {
        Some(tls) => server.bind_rustls_0_23(shared.options.listen, tls)?,
        None => server.bind(shared.options.listen)?,
    };
    Ok((server.addrs()[0], server.run()))
}
