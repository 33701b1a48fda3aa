//! Runs one request and streams its responses, whatever the transport.
//!
//! Results are pulled only as fast as the transport takes responses, so a slow client slows its query down instead of
//! filling memory.

use std::panic::AssertUnwindSafe;
use std::time::Instant;

use futures::FutureExt;
use tokio::time::timeout;
use uuid::Uuid;
use yanus_graph_io::message::{Request, ResponseHead, Status};
use yanus_script::ScriptError;

use crate::failure::Failure;
use crate::format::Format;
use crate::login::Caller;
use crate::query::Query;
use crate::server::Shared;
use crate::session::Lease;

/// A response ends at this size even if its batch is not full, since drivers refuse long messages.
const RESPONSE_BYTES: usize = 1 << 20;
/// The most that a transport without partial responses gets.
const WHOLE_RESPONSE_BYTES: usize = 128 << 20;

/// Where responses go.
pub(crate) trait Outlet: Send {
    /// Whether a request may have several responses.
    const STREAMS: bool;

    /// Waits until the client has room for the response. If the client is gone, the transport cancels the request.
    fn send(&mut self, response: Vec<u8>) -> impl Future<Output = ()> + Send;

    /// The client's address, which the last response tells it.
    fn peer(&self) -> &str;
}

/// The responses to one request.
pub(crate) struct Answer<O> {
    pub outlet: O,
    format: Format,
    request_id: Option<Uuid>,
    /// Encoded, and not yet sent.
    results: Vec<u8>,
    count: usize,
}

impl<O: Outlet> Answer<O> {
    pub fn new(outlet: O, format: Format, request_id: Option<Uuid>) -> Self {
        Self { outlet, format, request_id, results: Vec::new(), count: 0 }
    }

    /// Sends every response but that of a failure.
    pub async fn run(
        &mut self,
        request: Request,
        caller: &Caller,
        mut lease: Option<&mut Lease>,
        shared: &Shared,
    ) -> Result<(), Failure> {
        if request.op == "close" {
            lease.into_iter().for_each(|lease| lease.end("it was closed"));
            return self.finish(shared).await;
        }
        let query = Query::of_request(request, &shared.options)?;
        let Ok(_turn) = timeout(shared.options.stall_timeout, shared.turns.acquire()).await else {
            return Err(Failure::new(Status::TOO_MANY_REQUESTS, "the server is running as many queries as it may"));
        };
        let (running, start) = (shared.metrics.running.enter(), Instant::now());
        // A query that panics is dropped with its transaction, and nothing of it is used again.
        let outcome = AssertUnwindSafe(self.stream(&query, caller, lease.as_deref_mut(), shared)).catch_unwind().await;
        let outcome = outcome.unwrap_or_else(|_| {
            tracing::error!(request = ?self.request_id, "a query panicked");
            lease.into_iter().for_each(|lease| lease.end("a query met a bug in the server"));
            Err(Failure::new(Status::SERVER_ERROR, "the query met a bug in the server; its log has the details"))
        });
        let time = start.elapsed();
        drop(running);
        shared.metrics.time(time);
        if shared.options.slow_query.is_some_and(|limit| time >= limit) {
            let status = outcome.as_ref().map_or_else(|failure| failure.status, |()| Status::SUCCESS).0;
            let (milliseconds, peer, user) = (time.as_millis(), self.outlet.peer(), caller.name.as_deref());
            tracing::warn!(milliseconds, status, peer, user, query = query.excerpt(), "slow query");
        }
        outcome?;
        self.finish(shared).await
    }

    async fn finish(&mut self, shared: &Shared) -> Result<(), Failure> {
        shared.metrics.count(Status::SUCCESS);
        self.send(if self.count == 0 && O::STREAMS { Status::NO_CONTENT } else { Status::SUCCESS }).await
    }

    pub async fn fail(mut self, failure: Failure, shared: &Shared) {
        shared.metrics.count(failure.status);
        match self.format.write_response(&failure.into_head(self.request_id), 0, &[]) {
            Ok(response) => self.outlet.send(response).await,
            Err(failure) => tracing::error!(failure.message, "cannot tell a client of an error"),
        }
    }

    /// Leaves the last results unsent.
    async fn stream(
        &mut self,
        query: &Query,
        caller: &Caller,
        lease: Option<&mut Lease>,
        shared: &Shared,
    ) -> Result<(), Failure> {
        let failure = |error| match (error, caller.read_only) {
            (ScriptError::ReadOnly, Some(reason)) => Failure::new(Status::FORBIDDEN, reason),
            (error, _) => Failure::of_query(error, query.is_script()),
        };
        let source = query.source.as_deref();
        let mut results = match lease {
            Some(lease) => query.run_in(lease.session(source, caller, shared)?).await,
            None => query.run_once(&shared.session(query.named_source(shared.graphs.keys()).or(source), caller)?).await,
        }
        .map_err(failure)?;
        let keeps_bulk = !query.is_script() && self.format.has_traversers();
        while let Some(batch) = results.next_batch().await.map_err(|error| failure(error.into()))? {
            for (value, bulk) in batch {
                let (copies, bulk) = if keeps_bulk { (1, Some(bulk)) } else { (bulk, None) };
                for _ in 0..copies {
                    // Only now is it known that a full response is not the last.
                    self.make_room(query.results_per_response.get()).await?;
                    self.format.write_result(&mut self.results, &value, bulk)?;
                    self.count += 1;
                }
            }
        }
        Ok(())
    }

    async fn make_room(&mut self, results_per_response: usize) -> Result<(), Failure> {
        if O::STREAMS && (self.count == results_per_response || self.results.len() >= RESPONSE_BYTES) {
            return self.send(Status::PARTIAL_CONTENT).await;
        }
        if self.results.len() >= WHOLE_RESPONSE_BYTES {
            let message = format!("the results pass {WHOLE_RESPONSE_BYTES} bytes; ask for fewer, or use WebSocket");
            return Err(Failure::new(Status::UNSERIALIZABLE_RESULT, message));
        }
        Ok(())
    }

    async fn send(&mut self, status: Status) -> Result<(), Failure> {
        let mut head = ResponseHead::new(self.request_id, status);
        if status != Status::PARTIAL_CONTENT {
            head.attributes.insert("host".into(), self.outlet.peer().into());
        }
        let response = self.format.write_response(&head, self.count, &self.results)?;
        self.results.clear();
        self.count = 0;
        self.outlet.send(response).await;
        Ok(())
    }
}
