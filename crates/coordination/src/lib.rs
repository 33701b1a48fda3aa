//! Id blocks and a durable message log, on any backend.

mod error;
mod ids;
mod number;

pub use error::CoordinationError;
pub use ids::IdAuthority;
