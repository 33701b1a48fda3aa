//! Sends scripts to a running server, over WebSocket.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures::{SinkExt, StreamExt};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use tokio::net::TcpStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{Connector, MaybeTlsStream, WebSocketStream, connect_async_tls_with_config};
use uuid::Uuid;
use yanus_graph_io::graphbinary::{self, MIME_TYPE};
use yanus_graph_io::message::{Request, Response, Status};
use yanus_gremlin_lang::Arg;

use crate::Value;

const PASSWORD_VARIABLE: &str = "YANUS_PASSWORD";
const CONNECT_PATIENCE: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub struct Remote {
    /// Work through a running server, such as ws://127.0.0.1:8182/gremlin, in place of a store
    #[arg(long, value_name = "URL", value_parser = url, conflicts_with_all = ["data", "config", "set"])]
    remote: Option<String>,
    /// Which of the server's graphs to use [default: g]
    #[arg(long, value_name = "NAME", requires = "remote")]
    source: Option<String>,
    /// Log in as this user. The password is taken from YANUS_PASSWORD, or asked for
    #[arg(long, value_name = "NAME", requires = "remote")]
    user: Option<String>,
    /// Trust the certificates in this PEM file, in place of the system's
    #[arg(long, value_name = "FILE", requires = "remote")]
    ca_cert: Option<PathBuf>,
}

impl Remote {
    /// Nothing if no server was named.
    pub async fn connect(&self) -> Result<Option<Client>> {
        let Some(url) = self.remote.clone() else { return Ok(None) };
        let trust =
            |file: &Path| trusting(file).with_context(|| format!("cannot read certificates from {}", file.display()));
        let connector = self.ca_cert.as_deref().map(trust).transpose()?;
        let login = |user| password(user).map(|password| BASE64_STANDARD.encode(format!("\0{user}\0{password}")));
        let sasl = self.user.as_deref().map(login).transpose()?;
        let source = self.source.clone().unwrap_or_else(|| "g".into());
        let socket = open(&url, connector.clone()).await?;
        Ok(Some(Client { url, connector, sasl, source, socket: Some(socket), session: None, timeout_seconds: None }))
    }
}

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

pub struct Client {
    /// With one, variables and an open transaction last from script to script.
    pub session: Option<Uuid>,
    /// In place of the server's limit; 0 for none.
    pub timeout_seconds: Option<u32>,
    url: String,
    connector: Option<Connector>,
    sasl: Option<String>,
    source: String,
    socket: Option<Socket>,
}

impl Client {
    /// Runs a script, and hands over its results a response at a time.
    ///
    /// Dropping the future closes the connection, which makes the server stop the script and end the session. The next
    /// call connects again.
    pub async fn run(&mut self, script: &str, take: impl FnMut(&[(Value, u64)]) -> io::Result<()>) -> Result<()> {
        self.exchange(self.request(script, Value::Null), take).await
    }

    /// All the results of a script. `bindings` is a map, or null.
    pub async fn list(&mut self, script: &str, bindings: Value) -> Result<Vec<Value>> {
        let mut values = Vec::new();
        let gather = |batch: &[(Value, u64)]| {
            values.extend(batch.iter().map(|(value, _)| value.clone()));
            Ok(())
        };
        self.exchange(self.request(script, bindings), gather).await?;
        Ok(values)
    }

    async fn exchange(
        &mut self,
        request: Request,
        mut take: impl FnMut(&[(Value, u64)]) -> io::Result<()>,
    ) -> Result<()> {
        let mut socket = match self.socket.take() {
            Some(socket) => socket,
            None => open(&self.url, self.connector.clone()).await?,
        };
        send(&mut socket, &request).await?;
        let last = loop {
            let Response { head, results } = receive(&mut socket).await?;
            match (head.status, &self.sasl) {
                (Status::AUTHENTICATE, None) => bail!("the server needs a login; add --user"),
                (Status::AUTHENTICATE, Some(sasl)) => {
                    let args = vec![("sasl".into(), sasl.into())];
                    send(&mut socket, &Request { op: "authentication".into(), args, ..request.clone() }).await?;
                }
                (Status::PARTIAL_CONTENT, _) => take(&results)?,
                (Status::SUCCESS | Status::NO_CONTENT, _) => break Ok(take(&results)?),
                // This is also how a session is said to have ended, and a new connection starts a new one.
                (Status::INVALID_ARGUMENTS, _) => bail!(head.message),
                _ => break Err(anyhow!(head.message)),
            }
        };
        self.socket = Some(socket);
        last
    }

    fn request(&self, script: &str, bindings: Value) -> Request {
        let args: [(_, Option<Value>); 6] = [
            ("gremlin", Some(script.into())),
            ("bindings", Some(bindings)),
            ("aliases", Some(Value::map([("g", &self.source)]))),
            ("session", self.session.map(|id| id.to_string().into())),
            ("manageTransaction", self.session.map(|_| true.into())),
            ("evaluationTimeout", self.timeout_seconds.map(|seconds| (i64::from(seconds) * 1000).into())),
        ];
        let args = args.into_iter().filter_map(|(name, value)| Some((name.into(), Arg::Value(value?)))).collect();
        let processor = if self.session.is_some() { "session" } else { "" };
        Request { id: Uuid::new_v4(), op: "eval".into(), processor: processor.into(), args }
    }
}

async fn open(url: &str, connector: Option<Connector>) -> Result<Socket> {
    let longest = Some(graphbinary::MAX_WRITE_BYTES);
    let config = WebSocketConfig::default().max_frame_size(longest).max_message_size(longest);
    let connect =
        tokio::time::timeout(CONNECT_PATIENCE, connect_async_tls_with_config(url, Some(config), true, connector));
    let socket = async { anyhow::Ok(connect.await??.0) };
    socket.await.with_context(|| format!("cannot connect to {url}"))
}

async fn send(socket: &mut Socket, request: &Request) -> Result<()> {
    let mut frame = [&[MIME_TYPE.len() as u8], MIME_TYPE.as_bytes()].concat();
    graphbinary::write_request(&mut frame, request)?;
    socket.send(Message::binary(frame)).await.map_err(lost)
}

async fn receive(socket: &mut Socket) -> Result<Response> {
    loop {
        match socket.next().await.transpose().map_err(lost)? {
            Some(Message::Binary(bytes)) => return Ok(graphbinary::read_response(&bytes)?),
            Some(Message::Close(Some(close))) => return Err(lost(close.reason)),
            Some(Message::Close(None)) | None => return Err(lost("the server closed it")),
            Some(_) => {}
        }
    }
}

/// As text, so that a broken socket is not taken for a closed standard output.
fn lost(cause: impl std::fmt::Display) -> anyhow::Error {
    anyhow!("the connection to the server was lost: {cause}")
}

fn trusting(file: &Path) -> Result<Connector> {
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_file_iter(file)? {
        roots.add(certificate?)?;
    }
    ensure!(!roots.is_empty(), "it holds none in PEM form");
    #[expect(deprecated, reason = "the provider must be the one that tungstenite takes when it has no connector")]
    let builder = ClientConfig::builder();
    Ok(Connector::Rustls(Arc::new(builder.with_root_certificates(roots).with_no_client_auth())))
}

fn password(user: &str) -> Result<String> {
    if let Ok(password) = std::env::var(PASSWORD_VARIABLE) {
        return Ok(password);
    }
    ensure!(io::stderr().is_terminal(), "--user needs a password in {PASSWORD_VARIABLE}");
    Ok(rpassword::prompt_password(format!("Password for {user}: "))?)
}

/// Takes `HOST:PORT` and HTTP addresses too, and adds the usual path.
fn url(text: &str) -> Result<String, &'static str> {
    let (scheme, rest) = match text.split_once("://").unwrap_or(("ws", text)) {
        ("ws" | "http", rest) => ("ws", rest.trim_end_matches('/')),
        ("wss" | "https", rest) => ("wss", rest.trim_end_matches('/')),
        _ => return Err("write it like ws://127.0.0.1:8182/gremlin"),
    };
    if rest.contains('@') {
        return Err("give the name with --user, and the password in YANUS_PASSWORD");
    }
    Ok(format!("{scheme}://{rest}{}", if rest.contains('/') { "" } else { "/gremlin" }))
}
