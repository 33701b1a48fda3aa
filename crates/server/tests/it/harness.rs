//! A server on a free port, a bare client, and a store whose transactions a test can hold up.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures::{SinkExt, StreamExt};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::{mpsc, oneshot};
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{self, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};
use uuid::Uuid;
use yanus_embedded_backend::EmbeddedBackend;
use yanus_graph::{Graph, GraphOptions};
use yanus_graph_codec::Value;
use yanus_graph_io::graphbinary::{self, MIME_TYPE};
use yanus_graph_io::message::{Request, Response, Status};
use yanus_gremlin_lang::{Arg, Parameters, parse};
use yanus_kv_spi::{Access, Backend, Features, Result, Session, Write};
use yanus_server::{Server, ServerOptions};

pub fn options() -> ServerOptions {
    ServerOptions { listen: ([127, 0, 0, 1], 0).into(), ..ServerOptions::default() }
}

pub async fn graph() -> Graph {
    Graph::open(EmbeddedBackend::in_memory().await.unwrap(), GraphOptions::default()).await.unwrap()
}

/// Serves an empty graph as `g`.
pub async fn serve(options: ServerOptions) -> (Server, Client) {
    serve_graphs(options, vec![("g".into(), graph().await)]).await
}

pub async fn serve_graphs(options: ServerOptions, graphs: Vec<(String, Graph)>) -> (Server, Client) {
    let server = Server::start(options, graphs).await.unwrap();
    let client = Client::connect(&server, &[]).await.unwrap();
    (server, client)
}

/// Turns a hang into a failure.
pub async fn soon<T>(future: impl Future<Output = T>) -> T {
    tokio::time::timeout(Duration::from_secs(60), future).await.expect("waited a minute")
}

pub fn script(text: &str) -> Request {
    Request { id: Uuid::new_v4(), op: "eval".into(), processor: "".into(), args: vec![("gremlin".into(), text.into())] }
}

pub fn bytecode(text: &str) -> Request {
    let args = vec![("gremlin".into(), parse(text, &Parameters::new()).unwrap().into())];
    Request { op: "bytecode".into(), processor: "traversal".into(), args, ..script("") }
}

pub fn with(mut request: Request, name: &str, value: impl Into<Arg>) -> Request {
    request.args.push((name.into(), value.into()));
    request
}

pub fn on(source: &str, request: Request) -> Request {
    with(request, "aliases", Value::map([("g", source)]))
}

pub fn within(session: &str, request: Request) -> Request {
    with(Request { processor: "session".into(), ..request }, "session", session)
}

pub fn frame(mime_type: &str, request: &Request) -> Vec<u8> {
    let mut frame = [&[mime_type.len() as u8], mime_type.as_bytes()].concat();
    graphbinary::write_request(&mut frame, request).unwrap();
    frame
}

pub struct Client(pub WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Client {
    pub async fn connect(server: &Server, headers: &[(&'static str, &str)]) -> tungstenite::Result<Self> {
        let mut request = format!("ws://{}/gremlin", server.address()).into_client_request()?;
        for (name, value) in headers {
            request.headers_mut().insert(*name, value.parse().unwrap());
        }
        Ok(Self(connect_async(request).await?.0))
    }

    pub async fn send(&mut self, request: Request) -> Option<Uuid> {
        self.0.send(Message::binary(frame(MIME_TYPE, &request))).await.unwrap();
        Some(request.id)
    }

    pub async fn message(&mut self) -> Message {
        soon(self.0.next()).await.expect("the connection is open").unwrap()
    }

    pub async fn response(&mut self) -> Response {
        graphbinary::read_response(&self.message().await.into_data()).unwrap()
    }

    /// The request and the status of the next response.
    pub async fn outcome(&mut self) -> (Option<Uuid>, Status) {
        let head = self.response().await.head;
        (head.request_id, head.status)
    }

    /// Every response to one request.
    pub async fn ask(&mut self, request: Request) -> Vec<Response> {
        let id = self.send(request).await;
        let mut responses: Vec<Response> = Vec::new();
        while responses.last().is_none_or(|last| last.head.status == Status::PARTIAL_CONTENT) {
            responses.push(self.response().await);
        }
        assert!(responses.iter().all(|response| response.head.request_id == id));
        responses
    }

    /// The results of a request that succeeds.
    pub async fn values(&mut self, request: Request) -> Vec<Value> {
        let responses = self.ask(request).await;
        assert!(responses.iter().all(|response| response.head.status.0 < 300), "{responses:?}");
        let results = responses.into_iter().flat_map(|response| response.results);
        results.flat_map(|(value, bulk)| std::iter::repeat_n(value, bulk as usize)).collect()
    }
}

/// Sends a request whose first line, such as `GET /health`, lacks only its version.
pub async fn begin_http(server: &Server, line: &str, headers: &[&str], body: &str) -> TcpStream {
    let host = (!headers.iter().any(|header| header.starts_with("Host"))).then_some("Host: localhost");
    let headers: String = headers.iter().copied().chain(host).flat_map(|header| [header, "\r\n"]).collect();
    let request =
        format!("{line} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    let mut socket = TcpStream::connect(server.address()).await.unwrap();
    socket.write_all(request.as_bytes()).await.unwrap();
    socket
}

/// The status and the body of the response.
pub async fn http(server: &Server, line: &str, headers: &[&str], body: &str) -> (u16, String) {
    let mut response = String::new();
    soon(begin_http(server, line, headers, body).await.read_to_string(&mut response)).await.unwrap();
    let (head, body) = response.split_once("\r\n\r\n").unwrap();
    (head.split(' ').nth(1).unwrap().parse().unwrap(), body.to_owned())
}

/// Lets a held transaction begin or fail. Dropping it makes the store panic.
pub type Release = oneshot::Sender<Result<()>>;

/// Hands out each transaction that tries to begin.
pub struct Gate(mpsc::UnboundedReceiver<Release>);

impl Gate {
    pub async fn next(&mut self) -> Release {
        soon(self.0.recv()).await.unwrap()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

/// Serves an ordinary graph as `g`, and as `held` one whose read-only transactions wait at the gate.
pub async fn serve_gated(options: ServerOptions) -> (Server, Client, Gate) {
    let (arrivals, gate) = mpsc::unbounded_channel();
    let backend = Arc::new(Gated { inner: EmbeddedBackend::in_memory().await.unwrap(), arrivals: Default::default() });
    let held = Graph::open(backend.clone(), GraphOptions::default()).await.unwrap();
    backend.arrivals.set(arrivals).unwrap();
    let (server, client) = serve_graphs(options, vec![("g".into(), graph().await), ("held".into(), held)]).await;
    (server, client, Gate(gate))
}

pub fn held() -> Request {
    on("held", bytecode("g.V().count()"))
}

struct Gated {
    inner: Arc<dyn Backend>,
    /// Set once the graph is open.
    arrivals: std::sync::OnceLock<mpsc::UnboundedSender<Release>>,
}

#[async_trait]
impl Backend for Gated {
    fn features(&self) -> Features {
        self.inner.features()
    }

    async fn begin(&self, access: Access) -> Result<Box<dyn Session>> {
        if let Some(arrivals) = self.arrivals.get().filter(|_| access == Access::ReadOnly) {
            let (release, released) = oneshot::channel();
            arrivals.send(release).unwrap();
            released.await.expect("a panic that the test asked for")?;
        }
        self.inner.begin(access).await
    }

    async fn bulk_write(&self, writes: Vec<Write>) -> Result<()> {
        self.inner.bulk_write(writes).await
    }

    async fn close(&self) -> Result<()> {
        self.inner.close().await
    }
}
