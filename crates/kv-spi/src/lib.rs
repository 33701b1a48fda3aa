//! The storage interface that Yanus backends implement.
//!
//! A backend holds a few [`Store`]s of `(key, column) -> value`, ordered by unsigned bytes with a shorter prefix
//! first. It implements [`Backend`] and [`Session`]. Callers use [`Transaction`], which adds the write buffer and
//! read-your-writes once for every backend.

mod backend;
mod backoff;
mod cell_map;
mod counting;
mod error;
mod paging;
mod read;
mod transaction;
mod write;

pub use backend::{Access, Backend, CommitObserver, Features, Session, Store, Version};
pub use backoff::Backoff;
pub use cell_map::CellMap;
pub use counting::{CountingBackend, Counts};
pub use error::{BoxError, KvError, Result};
pub use paging::{PageBuilder, Remainder};
pub use read::{ByteRange, Cell, Continuation, Keys, Order, Page, PageLimit, Read, Slice, Tracking};
pub use transaction::{Traffic, Transaction};
pub use write::{CellAddress, Commit, Expectation, Write};
