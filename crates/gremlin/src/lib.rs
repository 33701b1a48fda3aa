//! Plans and runs Gremlin traversals.
//!
//! Bytecode is compiled to a plan of steps, rewritten, and run as a pipeline that passes batches of traversers. A child
//! traversal runs once for a whole batch, so store calls follow a query's depth rather than the number of traversers.

mod attach;
mod error;
mod exec;
mod options;
mod plan;
mod predicate;
mod report;
mod steps;
mod submit;
mod text_predicate;

pub use error::{GremlinError, Result};
pub use options::{Options, Rewrites};
pub use plan::writes;
pub use submit::{Results, run, submit};
