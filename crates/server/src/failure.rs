//! Why a request has no results, and the status code that says so.

use uuid::Uuid;
use yanus_graph::GraphError;
use yanus_graph_io::message::{ResponseHead, Status};
use yanus_gremlin::GremlinError;
use yanus_script::ScriptError;

pub(crate) const SHUTTING_DOWN: &str = "the server is shutting down";

#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub status: Status,
    pub message: String,
}

impl Failure {
    pub fn new(status: Status, message: impl ToString) -> Self {
        Self { status, message: message.to_string() }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(Status::INVALID_ARGUMENTS, message)
    }

    pub fn malformed(message: impl ToString) -> Self {
        Self::new(Status::MALFORMED_REQUEST, message)
    }

    pub fn of_query(error: ScriptError, is_script: bool) -> Self {
        let status = match &error {
            ScriptError::ReadOnly => Status::FORBIDDEN,
            ScriptError::Run { cause: GremlinError::Failed(message), .. } => {
                return Self::new(Status::FAIL_STEP, message);
            }
            ScriptError::Run { cause: GremlinError::Timeout(_), .. } => Status::TIMEOUT,
            ScriptError::Run { cause: GremlinError::Graph(GraphError::Fenced), .. } => Status::TEMPORARY,
            _ if error.is_retryable() => Status::TEMPORARY,
            ScriptError::Run { cause: GremlinError::Graph(GraphError::Storage(cause)), .. } => {
                tracing::error!(?cause, "a query failed in storage");
                Status::SERVER_ERROR
            }
            // Gremlin Server has a code for a script's own fault, but none for that of bytecode.
            _ if is_script => Status::EVALUATION_ERROR,
            _ => Status::SERVER_ERROR,
        };
        Self::new(status, error)
    }

    pub fn into_head(self, request_id: Option<Uuid>) -> ResponseHead {
        let mut head = ResponseHead::new(request_id, self.status);
        if self.status == Status::FAIL_STEP {
            head.attributes.insert("failStepMessage".into(), self.message.as_str().into());
        }
        ResponseHead { message: self.message, ..head }
    }
}

#[cfg(test)]
mod tests {
    use yanus_kv_spi::KvError;

    use super::*;

    #[test]
    fn a_client_is_told_to_retry_only_if_nothing_was_written() {
        let status = |error: KvError| Failure::of_query(GraphError::from(error).into(), true).status;
        assert_eq!(status(KvError::Conflict), Status::TEMPORARY);
        assert_eq!(status(KvError::Temporary("overloaded".into())), Status::TEMPORARY);
        assert_eq!(status(KvError::Undetermined("no answer".into())), Status::SERVER_ERROR);
    }
}
