//! Unsigned integers in few bytes, such that byte order is numeric order and no code is a prefix of another.
//!
//! Values below 248 are one byte. Any other is the byte `247 + n` and then its `n` significant bytes, big-endian.

use crate::{CodecError, Result};

const ONE_BYTE: u8 = 248;

pub fn put(out: &mut Vec<u8>, value: u64) {
    if value < u64::from(ONE_BYTE) {
        out.push(value as u8);
    } else {
        let skipped = value.leading_zeros() as usize / 8;
        out.push(u8::MAX - skipped as u8);
        out.extend_from_slice(&value.to_be_bytes()[skipped..]);
    }
}

/// Reads one integer from the front of `input`.
pub fn take(input: &mut &[u8]) -> Result<u64> {
    const CUT_SHORT: CodecError = CodecError::Corrupt("an integer");
    let &first = input.split_off_first().ok_or(CUT_SHORT)?;
    if first < ONE_BYTE {
        return Ok(first.into());
    }
    let bytes = input.split_off(..usize::from(first - ONE_BYTE) + 1).ok_or(CUT_SHORT)?;
    Ok(bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte)))
}
