//! Errors, sorted by whose they are.

use yanus_kv_spi::{BoxError, KvError};

pub type Result<T, E = IndexError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum IndexError {
    /// A vector, a search or a definition is refused. Nothing was written.
    #[error("{0}")]
    Invalid(String),
    /// The caller's filter failed with this.
    #[error("{0}")]
    Filter(BoxError),
    #[error(transparent)]
    Storage(#[from] KvError),
}

impl IndexError {
    /// Whether the whole transaction, run again, may succeed.
    pub fn is_retryable(&self) -> bool {
        matches!(self, Self::Storage(error) if error.is_retryable())
    }

    pub(crate) fn corrupt(what: &str) -> Self {
        KvError::Corrupt(format!("{what} of a vector index")).into()
    }
}
