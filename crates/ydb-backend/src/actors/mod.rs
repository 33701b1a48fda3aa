//! The actors that call the SDK, and the threads that they live on.

mod host;
mod transaction;
mod worker;

pub use host::Host;
pub use transaction::{Run, TransactionActor};
pub use worker::{Begin, Job, Worker};

use std::time::Duration;

use ydb::YdbResult;

use crate::Auth;
use crate::failure::{Failure, Retry};

/// Awaits a call. The SDK's own timeouts cover only the first part of an answer.
async fn within<T>(patience: Duration, auth: &Auth, call: impl Future<Output = YdbResult<T>>) -> Result<T, Failure> {
    match tokio::time::timeout(patience, call).await {
        Ok(outcome) => outcome.map_err(|error| Failure::from_sdk(&error, auth)),
        Err(_) => Err(Failure::unanswered(Retry::Fast, format!("YDB did not answer within {patience:?}"))),
    }
}

/// An actor or its task is gone: the backend was closed, or the SDK panicked.
pub fn stopped<E>(_: E) -> Failure {
    Failure::unanswered(Retry::Never, "the YDB client stopped during a call")
}
