//! Counters and positions as stored: eight big-endian bytes, which sort as the numbers do.

use bytes::Bytes;
use yanus_kv_spi::{KvError, Result};

pub(crate) fn encode(number: u64) -> Bytes {
    Bytes::copy_from_slice(&number.to_be_bytes())
}

pub(crate) fn decode(bytes: &[u8]) -> Result<u64> {
    let damaged = |_| KvError::Corrupt(format!("a stored number has {} bytes instead of 8", bytes.len()));
    bytes.try_into().map(u64::from_be_bytes).map_err(damaged)
}

/// The number that `bytes` starts with, and the rest.
pub(crate) fn split(bytes: &Bytes) -> Result<(u64, Bytes)> {
    let mut rest = bytes.clone();
    let number = rest.split_to(bytes.len().min(size_of::<u64>()));
    Ok((decode(&number)?, rest))
}
