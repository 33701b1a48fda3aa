//! Why a value cannot be encoded, or bytes cannot be decoded.

pub type Result<T, E = CodecError> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CodecError {
    /// The caller's value is at fault.
    #[error("{0}")]
    Unstorable(String),
    /// Names the part that could not be read.
    #[error("stored data is damaged: cannot decode {0}")]
    Corrupt(&'static str),
}
