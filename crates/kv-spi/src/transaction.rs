//! A transaction over any backend.

use bytes::Bytes;

use crate::{Access, Backend, Cell, CellAddress, Page, Read, Result, Slice, Store, Version};

/// Buffers writes, shows them to its own reads, and commits them at once. Dropping it rolls back.
pub struct Transaction {}

#[allow(unused_variables)]
impl Transaction {
    pub async fn begin(backend: &dyn Backend, access: Access) -> Result<Self> { todo!() }
    /// One page, this transaction's own writes included.
    pub async fn read(&mut self, read: &Read) -> Result<Page> { todo!() }
    /// Every page of a read.
    pub async fn read_all(&mut self, read: Read) -> Result<Vec<Cell>> { todo!() }
    /// One cell, tracked.
    pub async fn get(&mut self, address: &CellAddress) -> Result<Option<Bytes>> { todo!() }
    /// Reads key lists ahead in one call and remembers them, so that later reads within them make no round trip.
    pub async fn prefetch(&mut self, slices: Vec<Slice>) -> Result<()> { todo!() }
    /// Promises that nobody else ever wrote or will write under this key, so reads of it never reach the backend.
    pub fn assume_empty(&mut self, store: Store, key: Bytes) { todo!() }
    /// Fails if the transaction is read-only or the cell is over the backend's size limits.
    pub fn put(&mut self, address: CellAddress, value: Bytes) -> Result<()> { todo!() }
    pub fn delete(&mut self, address: CellAddress) -> Result<()> { todo!() }
    /// Fails the commit unless the latest committed value of the cell is then `value`.
    pub fn expect(&mut self, address: CellAddress, value: Option<Bytes>) { todo!() }
    pub fn version(&self) -> Option<Version> { todo!() }
    pub fn declare_read(&mut self, slice: &Slice) { todo!() }
    pub async fn commit(self) -> Result<()> { todo!() }
}
