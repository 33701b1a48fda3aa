//! When a cell stops counting.
//!
//! The value of a cell that expires starts with `FF time`, which no other value does. Every cell that rests on another
//! expires no later than it, so a reader can judge each cell alone.

use crate::{Result, varint};

const MARK: u8 = 0xFF;

/// Microseconds since 1970, or `None` for never.
pub type Expiry = Option<u64>;

pub fn earliest(a: Expiry, b: Expiry) -> Expiry {
    a.into_iter().chain(b).min()
}

pub fn put_expiry(out: &mut Vec<u8>, expires: Expiry) {
    if let Some(time) = expires {
        out.push(MARK);
        varint::put(out, time);
    }
}

#[inline]
pub(super) fn take_expiry(value: &mut &[u8]) -> Result<Expiry> {
    let [MARK, rest @ ..] = *value else { return Ok(None) };
    *value = rest;
    varint::take(value).map(Some)
}

/// Moves past the expiry that a value may start with.
pub fn skip_expiry(value: &mut &[u8]) -> Result<()> {
    take_expiry(value).map(drop)
}

/// A damaged value counts as lasting, so that decoding it reports the damage.
#[inline]
pub fn expiry_of(mut value: &[u8]) -> Expiry {
    take_expiry(&mut value).unwrap_or(None)
}

#[inline]
pub fn is_live(value: &[u8], now: u64) -> bool {
    expiry_of(value).is_none_or(|expiry| now < expiry)
}
