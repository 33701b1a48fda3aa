//! What a failed call means: whether to try again, how soon, and whether it may have taken effect.

use std::error::Error;
use std::iter::successors;
use std::time::{Duration, Instant};

use tonic::Code;
use yanus_kv_spi::{Backoff, KvError};
use ydb::{YdbError, YdbIssue};
use ydb_grpc::ydb_proto::status_ids::StatusCode;

use crate::Auth;

/// How long a call that the layers above would repeat anyway is tried here first.
const BRIEF_PATIENCE: Duration = Duration::from_secs(2);
const FIRST_SLOW_SLEEP: Duration = Duration::from_millis(50);
const LONGEST_SLOW_SLEEP: Duration = Duration::from_secs(1);

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub status: Option<StatusCode>,
    pub retry: Retry,
    /// The call may have taken effect, or may yet.
    pub in_doubt: bool,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    Never,
    AtOnce,
    Fast,
    Slow,
}

impl Failure {
    /// A call that had no effect.
    pub fn refused(retry: Retry, message: impl Into<String>) -> Self {
        Self { status: None, retry, in_doubt: false, message: message.into() }
    }

    /// A call that was sent and not answered as it should be.
    pub fn unanswered(retry: Retry, message: impl Into<String>) -> Self {
        Self { in_doubt: true, ..Self::refused(retry, message) }
    }

    pub fn from_sdk(error: &YdbError, auth: &Auth) -> Self {
        let failure = match error {
            YdbError::YdbStatusError(error) => {
                let status = error.operation_status().unwrap_or(StatusCode::Unspecified);
                let (retry, in_doubt) = classify_status(status);
                let mut message = format!("YDB answered {}", status.as_str_name());
                append_issues(&mut message, &error.issues);
                Self { status: Some(status), retry, in_doubt, message }
            }
            YdbError::TransportGRPCStatus(status) => from_grpc(status),
            YdbError::TransportDial(error) => {
                Self::refused(Retry::Fast, format!("YDB cannot be reached: {}", root_cause(&**error)))
            }
            YdbError::Transport(message) => Self::unanswered(Retry::Fast, format!("a call to YDB failed: {message}")),
            other => Self::unanswered(Retry::Never, format!("the YDB client failed: {other}")),
        };
        Self { message: auth.redact(&failure.message), ..failure }
    }

    pub fn is(&self, status: StatusCode) -> bool {
        self.status == Some(status)
    }

    /// For a failure that the caller must retry. Callers retry fast, so an overloaded server gets its rest here.
    pub async fn paced(self) -> Self {
        if self.retry == Retry::Slow {
            sleep_about(FIRST_SLOW_SLEEP).await;
        }
        self
    }

    /// The error of a transaction that holds locks, for which `ABORTED` means a lost race.
    pub fn into_conflict(self) -> KvError {
        if self.is(StatusCode::Aborted) { KvError::Conflict } else { self.into() }
    }
}

/// For a failure that is known to have written nothing.
impl From<Failure> for KvError {
    fn from(failure: Failure) -> Self {
        match failure.retry {
            Retry::Never => Self::Permanent(failure.into()),
            _ => Self::Temporary(failure.into()),
        }
    }
}

/// When to retry after a status, and whether a commit that got it may have been applied.
fn classify_status(status: StatusCode) -> (Retry, bool) {
    use StatusCode::*;
    match status {
        Aborted | Unavailable | SessionBusy => (Retry::Fast, false),
        Overloaded => (Retry::Slow, false),
        BadSession => (Retry::AtOnce, false),
        SessionExpired => (Retry::AtOnce, true),
        Undetermined | Timeout => (Retry::Fast, true),
        Cancelled | InternalError | Unspecified | Success => (Retry::Never, true),
        BadRequest | Unauthorized | SchemeError | GenericError | PreconditionFailed | AlreadyExists | NotFound
        | Unsupported | ExternalError => (Retry::Never, false),
    }
}

fn from_grpc(status: &tonic::Status) -> Failure {
    let cause = status.source().map_or_else(|| status.message().to_owned(), root_cause);
    if causes(status).any(|cause| cause.is::<tonic::ConnectError>()) {
        return Failure::refused(Retry::Fast, format!("YDB cannot be reached: {cause}"));
    }
    let message = format!("a call to YDB failed ({:?}): {cause}", status.code());
    match status.code() {
        Code::Unauthenticated | Code::PermissionDenied => {
            Failure::refused(Retry::Never, format!("YDB refused the credentials: {cause}"))
        }
        Code::ResourceExhausted => Failure::unanswered(Retry::Slow, message),
        Code::Aborted | Code::Internal | Code::Cancelled | Code::Unavailable | Code::Unknown => {
            Failure::unanswered(Retry::Fast, message)
        }
        Code::DeadlineExceeded => Failure::unanswered(Retry::Fast, message),
        _ => Failure::unanswered(Retry::Never, message),
    }
}

fn append_issues(message: &mut String, issues: &[YdbIssue]) {
    for issue in issues {
        message.extend([": ", &issue.message]);
        append_issues(message, &issue.issues);
    }
}

fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    successors(Some(error), |&error| error.source())
}

/// Transport errors say little more than "transport error" until the end of their chain.
pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    causes(error).last().unwrap_or(error).to_string()
}

async fn sleep_about(duration: Duration) {
    tokio::time::sleep(duration.mul_f64(0.5 + fastrand::f64())).await;
}

/// Paces the attempts at one piece of work that is safe to repeat.
pub struct Retries {
    started: Instant,
    patience: Duration,
    backoff: Backoff,
    slow_sleep: Duration,
    failed_before: bool,
}

impl Retries {
    pub fn within(patience: Duration) -> Self {
        let (started, backoff) = (Instant::now(), Backoff::new());
        Self { started, patience, backoff, slow_sleep: FIRST_SLOW_SLEEP, failed_before: false }
    }

    pub fn briefly() -> Self {
        Self::within(BRIEF_PATIENCE)
    }

    /// Sleeps as long as the failure calls for, or gives it back if no further attempt is to be made.
    pub async fn wait_after(&mut self, failure: Failure) -> Result<(), Failure> {
        let first = !std::mem::replace(&mut self.failed_before, true);
        let again = match failure.retry {
            Retry::Never => false,
            _ if self.started.elapsed() > self.patience => false,
            Retry::AtOnce if first => true,
            Retry::AtOnce | Retry::Fast => self.backoff.wait().await,
            Retry::Slow => {
                sleep_about(self.slow_sleep).await;
                self.slow_sleep = LONGEST_SLOW_SLEEP.min(self.slow_sleep * 2);
                true
            }
        };
        if !again {
            return Err(failure);
        }
        tracing::debug!(%failure, "trying a call to YDB again");
        Ok(())
    }

    pub async fn run<T, F>(mut self, mut attempt: impl FnMut() -> F) -> Result<T, Failure>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        loop {
            match attempt().await {
                Ok(value) => return Ok(value),
                Err(failure) => self.wait_after(failure).await?,
            }
        }
    }
}
