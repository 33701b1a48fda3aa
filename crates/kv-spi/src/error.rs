//! Storage errors, sorted by what the caller does next.

pub type Result<T, E = KvError> = std::result::Result<T, E>;
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum KvError {
    #[error("the transaction lost to a concurrent write; run it again")]
    Conflict,
    /// Nothing was written. The same expectation would fail again, so the caller must read anew.
    #[error("the commit expected a value that is no longer stored")]
    ExpectationFailed,
    /// Nothing was written.
    #[error("storage is unavailable for now; run the transaction again: {0}")]
    Temporary(BoxError),
    #[error("the commit's outcome is unknown; read the data back before repeating it: {0}")]
    Undetermined(BoxError),
    #[error("stored data is damaged: {0}")]
    Corrupt(String),
    /// Another process holds the storage.
    #[error("{0}")]
    InUse(String),
    /// The request breaks a limit or the contract of the call.
    #[error("{0}")]
    Invalid(String),
    #[error("storage is closed")]
    Closed,
    #[error("storage failed: {0}")]
    Permanent(BoxError),
}

impl KvError {
    /// Whether nothing was written and the whole transaction, run again from its first read, may succeed.
    pub fn is_retryable(&self) -> bool {
        matches!(self, Self::Conflict | Self::ExpectationFailed | Self::Temporary(_))
    }
}
