//! One WebSocket connection. Its requests run side by side, and their responses interleave.
//!
//! The socket is read even while requests wait their turn, since that is how a client's leaving is noticed.

use std::sync::Arc;
use std::time::Duration;

use actix_web::web::{Bytes, Data, Payload};
use actix_web::{HttpRequest, HttpResponse};
use actix_ws::{AggregatedMessage, AggregatedMessageStream, CloseCode, CloseReason, Message, ProtocolError, Session};
use futures::SinkExt;
use futures::future::OptionFuture;
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;
use yanus_graph_io::message::{Dialect, Request, Status};

use crate::answer::{Answer, Outlet};
use crate::failure::{Failure, SHUTTING_DOWN};
use crate::format::{Format, Unreadable};
use crate::http;
use crate::login::{self, Caller};
use crate::server::Shared;
use crate::session::{self, Sessions, Ticket};

/// About what a waiting request holds besides its frame.
const REQUEST_OVERHEAD: usize = 4096;

pub(crate) async fn upgrade(
    request: HttpRequest,
    body: Payload,
    shared: Data<Shared>,
) -> actix_web::Result<HttpResponse> {
    let caller = match login::offered(&request, &shared).await {
        Ok(caller) => caller,
        Err(failure) => return Ok(http::refusal(failure, None)),
    };
    let (response, session, frames) = actix_ws::handle(&request, body)?;
    let options = &shared.options;
    let limit = options.max_request_bytes;
    let frames = frames.max_frame_size(limit).aggregate_continuations().max_continuation_size(limit);
    let connection = Connection {
        client: Client {
            session,
            peer: http::peer(&request).into(),
            stall_timeout: options.stall_timeout,
            gone: CancellationToken::new(),
        },
        dialect: http::dialect(&request),
        caller,
        held: Vec::new(),
        sessions: Sessions::default(),
        login_deadline: Instant::now(),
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
    /// Absent until the client has logged in.
    caller: Option<Caller>,
    /// Requests that wait for that. The first was answered with the challenge.
    held: Vec<Received>,
    login_deadline: Instant,
    sessions: Sessions,
    /// Each gives back its share of the backlog. Dropping them cancels them.
    requests: JoinSet<usize>,
    turns: Arc<Semaphore>,
    backlog_bytes: usize,
}

impl Connection {
    async fn serve(mut self, mut frames: AggregatedMessageStream) {
        let _open = self.shared.metrics.connections.enter();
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
                () = sleep_until(self.login_deadline), if !self.held.is_empty() => {
                    self.refuse_held(Failure::new(Status::UNAUTHORIZED, "the client did not log in in time")).await;
                    continue;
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
        drop((self.requests, self.sessions));
        self.client.deliver(Message::Close(Some(reason))).await;
    }

    async fn admit(&mut self, frame: Frame) {
        let (format, request) = frame.read(self.dialect);
        let request = match request {
            Ok(request) => request,
            Err(Unreadable { request_id, failure }) => return self.fail(format, request_id, failure).await,
        };
        if request.op == "authentication" {
            return self.log_in(format, &request).await;
        }
        let id = request.id;
        let ticket = match self.refusal().map_or_else(|| self.join_session(&request), Err) {
            Ok(ticket) => ticket,
            Err(refusal) => return self.fail(format, Some(id), refusal).await,
        };
        let runs_next =
            self.caller.is_some() && self.requests.len() < self.shared.options.max_running_per_connection.get();
        let received = Received { id, format, request: runs_next.then_some(request), frame, ticket };
        self.backlog_bytes += received.weight();
        if let Some(caller) = self.caller.clone() {
            return self.start(received, caller);
        }
        self.held.push(received);
        if self.held.len() == 1 {
            self.login_deadline = Instant::now() + self.shared.options.stall_timeout;
            let challenge = Failure::new(Status::AUTHENTICATE, "the server needs a user name and a password");
            self.fail(format, Some(id), challenge).await;
        }
    }

    fn join_session(&mut self, request: &Request) -> Result<Option<Ticket>, Failure> {
        session::id(request)?.map(|id| self.sessions.join(id, request.op == "close", &self.shared.options)).transpose()
    }

    /// Has no response of its own if it succeeds: drivers expect that of the request that was challenged.
    async fn log_in(&mut self, format: Format, request: &Request) {
        let Some(login) = self.shared.login.as_ref().filter(|_| !self.held.is_empty()) else {
            return self
                .fail(format, Some(request.id), Failure::malformed("the server has not asked for a login"))
                .await;
        };
        match login.sasl(request, &self.client.peer).await {
            Ok(caller) => {
                std::mem::take(&mut self.held).into_iter().for_each(|received| self.start(received, caller.clone()));
                self.caller = Some(caller);
            }
            Err(failure) => self.refuse_held(failure).await,
        }
    }

    async fn refuse_held(&mut self, failure: Failure) {
        for received in std::mem::take(&mut self.held) {
            self.backlog_bytes -= received.weight();
            self.fail(received.format, Some(received.id), failure.clone()).await;
        }
    }

    fn start(&mut self, mut received: Received, caller: Caller) {
        let (shared, turns) = (Arc::clone(&self.shared), Arc::clone(&self.turns));
        let mut answer = Answer::new(self.client.clone(), received.format, Some(received.id));
        let work = async move {
            let (weight, ticket) = (received.weight(), received.ticket.take());
            // The lease outlives the last response, so that responses keep the order of their requests.
            let mut lease = OptionFuture::from(ticket.map(Ticket::wait)).await;
            // Only now, or a later request of the session could hold the turn that an earlier one waits for.
            let _turn = turns.acquire().await;
            let run = async { answer.run(received.into_request()?, &caller, lease.as_mut(), &shared).await };
            // Boxed, so that a waiting request does not hold the state of a running one.
            if let Err(failure) = Box::pin(run).await {
                answer.fail(failure, &shared).await;
            }
            weight
        };
        self.requests.spawn_on(self.shared.requests.track_future(work), &self.shared.runtime);
    }

    async fn fail(&self, format: Format, request_id: Option<Uuid>, failure: Failure) {
        Answer::new(self.client.clone(), format, request_id).fail(failure, &self.shared).await;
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

fn closing(code: CloseCode, description: &str) -> CloseReason {
    (code, description).into()
}

/// A request that is known to be readable.
struct Received {
    id: Uuid,
    format: Format,
    /// One that has to wait does so as its frame, whose size is known, and is read again.
    request: Option<Request>,
    frame: Frame,
    ticket: Option<Ticket>,
}

impl Received {
    /// Its share of the backlog.
    fn weight(&self) -> usize {
        let (Frame::Binary(bytes) | Frame::Text(bytes)) = &self.frame;
        bytes.len() + REQUEST_OVERHEAD
    }

    fn into_request(self) -> Result<Request, Failure> {
        self.request.map_or_else(|| self.frame.read(self.format.dialect).1.map_err(|unreadable| unreadable.failure), Ok)
    }
}

enum Frame {
    /// The length of a MIME type in one byte, that type, and a request.
    Binary(Bytes),
    /// A request in GraphSON 3.
    Text(Bytes),
}

impl Frame {
    fn read(&self, dialect: Dialect) -> (Format, Result<Request, Unreadable>) {
        let (mime_type, request) = match self {
            Self::Text(request) => (&b"application/vnd.gremlin-v3.0+json"[..], &request[..]),
            Self::Binary(bytes) => {
                bytes.split_first().and_then(|(&length, rest)| rest.split_at_checked(length.into())).unwrap_or_default()
            }
        };
        Format::read_request(&String::from_utf8_lossy(mime_type), request, dialect)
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
    const STREAMS: bool = true;

    async fn send(&mut self, response: Vec<u8>) {
        self.deliver(Message::Binary(response.into())).await;
    }

    fn peer(&self) -> &str {
        &self.peer
    }
}
