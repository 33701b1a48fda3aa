//! Id blocks and a durable message log, on any backend.

mod error;
mod ids;
mod log;
mod number;

pub use error::CoordinationError;
pub use ids::IdAuthority;
pub use log::{Log, Message, Start, Subscription};
