//! The storage interface on a local engine, on disk or in memory.
//!
//! A session reads a snapshot directly and notes the ranges that it reached. Its commit goes to the flush actor,
//! which checks those ranges against recent writes, writes all waiting commits as one synced batch, and publishes the
//! next snapshot.

mod backend;
mod engine;
mod flat;
mod flusher;
mod history;
mod reader;
mod state;

pub use backend::{EmbeddedBackend, EmbeddedOptions};
