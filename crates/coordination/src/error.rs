//! What can go wrong in coordination.

use yanus_kv_spi::KvError;

pub(crate) type Result<T, E = CoordinationError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum CoordinationError {
    #[error("the id counter '{counter}' has fewer than {count} ids left below {limit}")]
    Exhausted { counter: String, count: u64, limit: u64 },
    #[error(transparent)]
    Storage(#[from] KvError),
}
