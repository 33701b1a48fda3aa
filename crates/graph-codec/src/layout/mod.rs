//! Where each part of a graph is stored, and in which bytes.
//!
//! Integers are [`crate::varint`]s. `#` is two hash bytes on a sharded backend, and nothing elsewhere.
//!
//! | Store | Key | Column | Value |
//! |---|---|---|---|
//! | elements | `# 01 vertex` | `01` | [`VertexHead`] |
//! | | | `02` | when its properties last changed |
//! | | | `03 key position` | [`StoredProperty`] |
//! | | | `04 label stamp edge` | the in vertex |
//! | | | `05 label stamp edge` | the out vertex |
//! | | | `06 in-vertex label edge` | empty |
//! | | | `08 edge` | empty; stands for `05` where the edge is unidirected |
//! | | `# 02 edge` | `07` | [`EdgeRecord`] |
//! | index | `# 01 id`, `# 02 id` | empty | the vertex or edge that has this supplied id |
//! | | `# 03 label bucket` | `vertex` | empty; label 0 lists every vertex |
//! | | `# 04 bucket` to `# 06 bucket` | see [`Book`] | |
//! | | `# 07 index`, then values | `element` | empty |
//! | | `# 07 index`, then `# side vertex` | `values stamp edge` | the other vertex |
//!
//! Any of these values may start with an [`Expiry`]. A record flag that this release does not know is refused.

mod adjacency;
mod cells;
mod expiry;
mod keys;
mod record;

pub use adjacency::{Link, Side, StampedLink};
pub use cells::{Area, Place};
pub use expiry::{Expiry, earliest, expiry_of, is_live, put_expiry, skip_expiry};
pub use keys::{Book, ElementKind, IndexKey, Layout, VertexColumn, column};
pub use record::{EdgeRecord, Fields, StoredProperty, VertexHead};

use crate::{EdgeRef, Id};

/// Rises with every change to stored bytes that an earlier release could misread.
pub const FORMAT_VERSION: u64 = 1;

/// The longest string id, in bytes. Ids are part of keys, which every backend limits.
pub const MAX_ID_BYTES: usize = 8192;

/// A generated id is this plus the element's number: far above the ids that people choose, and exact in JavaScript.
const GENERATED_BASE: i64 = 1_000_000_000_000_000;

/// The id of the element with this number, unless it was given another.
pub fn generated_id(number: u64) -> Id {
    Id::Long(GENERATED_BASE + number as i64)
}

/// The number from which `id` would be generated.
pub fn generating_number(id: &Id) -> Option<u64> {
    let Id::Long(id) = id else { return None };
    u64::try_from(id.checked_sub(GENERATED_BASE)?).ok().filter(|&number| number < EdgeRef::NUMBER_LIMIT)
}

/// Reads a number and checks that it fits a handle.
fn take_number(input: &mut &[u8]) -> crate::Result<u64> {
    let number = crate::varint::take(input)?;
    (number < EdgeRef::NUMBER_LIMIT).then_some(number).ok_or(crate::CodecError::Corrupt("an element number"))
}

/// Reads a label or key id and checks that it fits a handle.
fn take_name(input: &mut &[u8]) -> crate::Result<u32> {
    let name = crate::varint::take(input)?;
    (name < EdgeRef::NAME_LIMIT.into()).then_some(name as u32).ok_or(crate::CodecError::Corrupt("a name"))
}

/// Decodes a cell's column or value that holds one element number.
pub fn decode_number(mut bytes: &[u8]) -> crate::Result<u64> {
    expiry::take_expiry(&mut bytes)?;
    take_number(&mut bytes)
}

/// Decodes the value of a vertex's update cell.
pub fn decode_time(mut bytes: &[u8]) -> crate::Result<u64> {
    expiry::take_expiry(&mut bytes)?;
    crate::varint::take(&mut bytes)
}
