//! Runs one request and streams its responses, whatever the transport.
//!
//! Results are pulled only as fast as the transport takes responses, so a slow client slows its query down instead of
//! filling memory.

use std::panic::AssertUnwindSafe;

use futures::FutureExt;
use uuid::Uuid;
use yanus_graph_io::message::{Request, ResponseHead, Status};

use crate::failure::Failure;
use crate::format::Format;
use crate::query::{Form, Query};
use crate::server::Shared;

/// A response ends at this size even if its batch is not full, since drivers refuse long messages.
const RESPONSE_BYTES: usize = 1 << 20;

/// Where responses go.
pub(crate) trait Outlet: Send {
    /// Waits until the client has room for the response. If the client is gone, the transport cancels the request.
    fn send(&mut self, response: Vec<u8>) -> impl Future<Output = ()> + Send;

    /// The client's address, which the last response tells it.
    fn peer(&self) -> &str;
}

/// The responses to one request.
pub(crate) struct Answer<O> {
    outlet: O,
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

    pub async fn run(mut self, request: Request, shared: &Shared) {
        // A query that panics is dropped with its transaction, and nothing of it is used again.
        let outcome = AssertUnwindSafe(self.stream(request, shared)).catch_unwind().await.unwrap_or_else(|_| {
            tracing::error!(request = ?self.request_id, "a query panicked");
            Err(Failure::new(Status::SERVER_ERROR, "the query met a bug in the server; its log has the details"))
        });
        if let Err(failure) = outcome {
            self.fail(failure).await;
        }
    }

    pub async fn fail(mut self, failure: Failure) {
        match self.format.write_response(&failure.into_head(self.request_id), 0, &[]) {
            Ok(response) => self.outlet.send(response).await,
            Err(error) => tracing::error!(%error, "cannot tell a client of an error"),
        }
    }

    async fn stream(&mut self, request: Request, shared: &Shared) -> Result<(), Failure> {
        // Drivers send this when they let go of a session, also of one that was refused.
        if request.op == "close" {
            return self.send(Status::NO_CONTENT).await;
        }
        let Query { graph, bytecode, form, options, results_per_response } = Query::of_request(request, shared)?;
        let failure = |error| Failure::of_query(error, form);
        let mut results = yanus_gremlin::submit(graph, &bytecode, &options).await.map_err(failure)?;
        while let Some(batch) = results.next_batch().await.map_err(failure)? {
            for (value, bulk) in batch {
                let (copies, bulk) = match form {
                    Form::Bytecode => (1, Some(bulk)),
                    Form::Script => (bulk, None),
                };
                for _ in 0..copies {
                    // Only now is it known that the full response is not the last.
                    if self.count == results_per_response.get() || self.results.len() >= RESPONSE_BYTES {
                        self.send(Status::PARTIAL_CONTENT).await?;
                    }
                    self.format.write_result(&mut self.results, &value, bulk)?;
                    self.count += 1;
                }
            }
        }
        drop(results);
        self.send(if self.count == 0 { Status::NO_CONTENT } else { Status::SUCCESS }).await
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
