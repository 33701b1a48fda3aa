//! What a commit carries.

use bytes::Bytes;

use crate::{Cell, Slice, Store};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CellAddress {
    pub store: Store,
    /// Never empty.
    pub key: Bytes,
    pub column: Bytes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Write {
    pub address: CellAddress,
    /// `None` deletes the cell.
    pub value: Option<Bytes>,
}

/// A condition on the latest committed data, checked atomically with the commit in every mode.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Expectation {
    /// The cell holds this value, or with `None` is absent.
    Value { address: CellAddress, value: Option<Bytes> },
    /// Reading the slice gives exactly these cells, in this order. [`Cell::slice`] is not compared.
    Cells { slice: Slice, cells: Vec<Cell> },
}

#[derive(Clone, Debug, Default)]
pub struct Commit {
    /// Distinct cells, sorted by address.
    pub writes: Vec<Write>,
    pub expectations: Vec<Expectation>,
}
