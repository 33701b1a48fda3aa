//! Hands out element numbers from blocks that the id authority reserves.

use std::ops::Range;
use std::sync::Arc;

use tokio::sync::Mutex;
use yanus_coordination::IdAuthority;
use yanus_graph_codec::EdgeRef;
use yanus_kv_spi::Backend;

use crate::Result;

/// A process loses the rest of its block when it ends. Starting small keeps numbers dense under short runs.
const FIRST_BLOCK: u64 = 64;
const LARGEST_BLOCK: u64 = 65_536;

/// One counter. No number is given twice, even if its transaction rolls back.
pub(crate) struct Numbers {
    authority: IdAuthority,
    counter: &'static str,
    block: Mutex<Block>,
}

struct Block {
    free: Range<u64>,
    next_size: u64,
}

impl Numbers {
    pub(crate) fn new(backend: &Arc<dyn Backend>, counter: &'static str) -> Self {
        let block = Mutex::new(Block { free: 0..0, next_size: FIRST_BLOCK });
        Self { authority: IdAuthority::new(backend.clone()), counter, block }
    }

    /// Exactly `count` consecutive numbers.
    pub(crate) async fn take(&self, count: u64) -> Result<Range<u64>> {
        let mut block = self.block.lock().await;
        if block.free.end - block.free.start < count {
            block.free =
                self.authority.reserve(self.counter, count.max(block.next_size), EdgeRef::NUMBER_LIMIT).await?;
            block.next_size = (block.next_size * 4).min(LARGEST_BLOCK);
        }
        block.free.start += count;
        Ok(block.free.start - count..block.free.start)
    }

    /// Keeps `number` from being handed out here, or reserved anywhere, from now on.
    pub(crate) async fn skip_past(&self, number: u64) -> Result<()> {
        // No counter gets this far by itself, and following a supplied id there would use the counter up.
        if number >= EdgeRef::NUMBER_LIMIT / 2 {
            return Ok(());
        }
        let mut block = self.block.lock().await;
        if number >= block.free.end {
            self.authority.raise(self.counter, number + 1).await?;
            block.free.end = number + 1;
        }
        block.free.start = block.free.start.max(number + 1);
        Ok(())
    }
}
