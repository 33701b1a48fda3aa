//! What the backend needs of an engine: atomic batches and snapshots. Isolation is not its job.

mod disk;
mod memory;
mod receipt;

pub use disk::Disk;
pub use memory::Memory;
use yanus_kv_spi::{Page, Read, Result, Write};

pub trait Engine: Send + 'static {
    /// Applies distinct cells, all or none, and syncs once.
    fn write(&mut self, writes: &[&Write]) -> Result<()>;

    /// The same for sorted cells, of which there may be very many.
    fn load(&mut self, writes: &[Write]) -> Result<()> {
        self.write(&writes.iter().collect::<Vec<_>>())
    }

    fn snapshot(&self) -> Box<dyn Snapshot>;

    /// Releases the storage, also from snapshots that are still held.
    fn close(self: Box<Self>) -> Result<()> {
        Ok(())
    }
}

pub trait Snapshot: Send + Sync {
    fn read(&self, read: &Read) -> Result<Page>;
}
