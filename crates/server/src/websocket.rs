//! One WebSocket connection. Its requests run side by side, and their responses interleave.
//!
//! The socket is read even while requests wait their turn, since that is how a client's leaving is noticed.

use std::sync::Arc;
use std::time::Duration;

use actix_web::error::ErrorBadRequest;
use actix_web::http::header::USER_AGENT;
use actix_web::web::{Bytes, Data, Payload};
use actix_web::{HttpRequest, HttpResponse};
use actix_ws::{AggregatedMessage, AggregatedMessageStream, CloseCode, CloseReason, Message, ProtocolError, Session};
use futures::SinkExt;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use yanus_graph_io::message::{Dialect, Request, Status};

use crate::answer::{Answer, Outlet};
use crate::failure::Failure;
use crate::format::{Format, Unreadable};
use crate::server::Shared;

/// About what a waiting request holds besides its frame.
const REQUEST_OVERHEAD: usize = 4096;

pub(crate) async fn upgrade(
    request: HttpRequest,
    body: Payload,
    shared: Data<Shared>,
) -> actix_web::Result<HttpResponse> {
    let (response, session, frames) = actix_ws::handle(&request, body)
        .map_err(|error| ErrorBadRequest(format!("this server takes Gremlin over WebSocket only: {error}")))?;
    let options = &shared.options;
    let limit = options.max_request_bytes;
    let frames = frames.max_frame_size(limit).aggregate_continuations().max_continuation_size(limit);
    let user_agent = request.headers().get(USER_AGENT).and_then(|value| value.to_str().ok());
    let connection = Connection {
        client: Client {
            session,
            peer: request.peer_addr().map(|address| format!("/{address}")).unwrap_or_default().into(),
            stall_timeout: options.stall_timeout,
            gone: CancellationToken::new(),
        },
        dialect: user_agent.map(Dialect::of_user_agent).unwrap_or_default(),
        requests: JoinSet::new(),
        turns: Arc::new(Semaphore::new(options.max_running_per_connection.get().min(Semaphore::MAX_PERMITS))),
        backlog_bytes: 0,
        shared: shared.into_inner(),
    };
    actix_web::rt::spawn(connection.serve(frames));
    Ok(response)
}

struct Connection {
    shared: Arc<Shared>,
    client: Client,
    dialect: Dialect,
    /// Each gives back its share of the backlog. Dropping them cancels them.
    requests: JoinSet<usize>,
    turns: Arc<Semaphore>,
    backlog_bytes: usize,
}

impl Connection {
    async fn serve(mut self, mut frames: AggregatedMessageStream) {
        let reason = loop {
            let frame = tokio::select! {
                biased;
                () = self.client.gone.cancelled() => return,
                Some(ended) = self.requests.join_next() => match ended {
                    Ok(bytes) => {
                        self.backlog_bytes -= bytes;
                        continue;
                    }
                    // Its client would otherwise wait for ever.
                    Err(_) => break closing(CloseCode::Error, "a request ended without a response"),
                },
                () = self.shared.stopping.cancelled(), if self.requests.is_empty() => {
                    break closing(CloseCode::Away, SHUTTING_DOWN);
                }
                frame = frames.recv() => frame,
            };
            match frame {
                Some(Ok(AggregatedMessage::Binary(bytes))) => self.admit(Frame::Binary(bytes)).await,
                Some(Ok(AggregatedMessage::Text(text))) => self.admit(Frame::Text(text.into_bytes())).await,
                Some(Ok(AggregatedMessage::Ping(bytes))) => self.client.deliver(Message::Pong(bytes)).await,
                Some(Ok(AggregatedMessage::Pong(_))) => {}
                Some(Ok(AggregatedMessage::Close(_))) | None => break CloseCode::Normal.into(),
                Some(Err(ProtocolError::Overflow)) => {
                    let limit = self.shared.options.max_request_bytes;
                    break closing(CloseCode::Size, &format!("a request may be at most {limit} bytes long"));
                }
                Some(Err(error)) => break closing(CloseCode::Protocol, &error.to_string()),
            }
        };
        drop(self.requests);
        self.client.deliver(Message::Close(Some(reason))).await;
    }

    async fn admit(&mut self, frame: Frame) {
        let (client, dialect, bytes) = (self.client.clone(), self.dialect, frame.len() + REQUEST_OVERHEAD);
        if let Some(refusal) = self.refusal() {
            let (format, request) = frame.read(dialect);
            let request_id = request.map_or_else(|unreadable| unreadable.request_id, |request| Some(request.id));
            return Answer::new(client, format, request_id).fail(refusal).await;
        }
        let (shared, turns) = (Arc::clone(&self.shared), Arc::clone(&self.turns));
        let work = async move {
            // A request waits as bytes, whose size is known.
            let _turn = turns.acquire().await;
            match frame.read(dialect) {
                // Boxed, so that a waiting request does not hold the state of a running one.
                (format, Ok(request)) => {
                    Box::pin(Answer::new(client, format, Some(request.id)).run(request, &shared)).await
                }
                (format, Err(Unreadable { request_id, failure })) => {
                    Answer::new(client, format, request_id).fail(failure).await
                }
            }
            bytes
        };
        self.backlog_bytes += bytes;
        self.requests.spawn_on(self.shared.requests.track_future(work), &self.shared.runtime);
    }

    fn refusal(&self) -> Option<Failure> {
        if self.shared.stopping.is_cancelled() {
            Some(Failure::new(Status::TEMPORARY, SHUTTING_DOWN))
        } else if self.backlog_bytes >= self.shared.options.max_request_bytes.saturating_mul(4) {
            Some(Failure::new(Status::TOO_MANY_REQUESTS, "this connection has too many unanswered requests"))
        } else {
            None
        }
    }
}

const SHUTTING_DOWN: &str = "the server is shutting down";

fn closing(code: CloseCode, description: &str) -> CloseReason {
    (code, description).into()
}

enum Frame {
    /// The length of a MIME type in one byte, that type, and a request.
    Binary(Bytes),
    /// A request in GraphSON 3.
    Text(Bytes),
}

impl Frame {
    fn len(&self) -> usize {
        let (Self::Binary(bytes) | Self::Text(bytes)) = self;
        bytes.len()
    }

    fn read(self, dialect: Dialect) -> (Format, Result<Request, Unreadable>) {
        let (mime_type, request) = match &self {
            Self::Text(request) => (&b"application/vnd.gremlin-v3.0+json"[..], &request[..]),
            Self::Binary(bytes) => {
                bytes.split_first().and_then(|(&length, rest)| rest.split_at_checked(length.into())).unwrap_or_default()
            }
        };
        let mime_type = String::from_utf8_lossy(mime_type);
        let format = Format::of_mime_type(&mime_type, dialect);
        (format, format.read_request(&mime_type, request))
    }
}

/// The sending side of a connection.
#[derive(Clone)]
struct Client {
    session: Session,
    peer: Arc<str>,
    stall_timeout: Duration,
    gone: CancellationToken,
}

impl Client {
    async fn deliver(&mut self, message: Message) {
        if self.gone.is_cancelled()
            || !matches!(timeout(self.stall_timeout, self.session.send(message)).await, Ok(Ok(())))
        {
            self.gone.cancel();
            // Lets the cancellation reach a request that would otherwise never wait.
            tokio::task::yield_now().await;
        }
    }
}

impl Outlet for Client {
    async fn send(&mut self, response: Vec<u8>) {
        self.deliver(Message::Binary(response.into())).await;
    }

    fn peer(&self) -> &str {
        &self.peer
    }
}
