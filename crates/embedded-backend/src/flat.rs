//! An address as the one byte string that an engine sorts by.
//!
//! ```text
//! store | group group ... | column        group = 4 bytes of the key, padded with zeros | marker
//! ```
//!
//! The marker is 5 where another group follows, and otherwise the number of key bytes in its group. This keeps the
//! order of addresses and, unlike escaping, costs no more for keys that are full of zeros.

use yanus_kv_spi::{CellAddress, KvError, Result, Store};

const GROUP: usize = 4;
const MORE: u8 = GROUP as u8 + 1;

/// The longest key and column together.
pub const MAX_ADDRESS_BYTES: usize = 32 << 10;
/// Longer than any flat key that is stored, and shorter than the 65,536 bytes at which fjall panics.
const BOUND_BYTES: usize = 48 << 10;

/// Replaces `out` with the flat key of a cell.
pub fn cell(out: &mut Vec<u8>, address: &CellAddress) {
    position(out, address.store, &address.key, &address.column);
}

/// Replaces `out` with a flat key that any key and column may make. One too long to be stored is cut short, which
/// changes no comparison with a stored one.
pub fn position(out: &mut Vec<u8>, store: Store, key: &[u8], column: &[u8]) {
    row(out, store, key);
    out.extend_from_slice(column);
    out.truncate(BOUND_BYTES);
}

/// Replaces `out` with a bound above every cell of a key, and below those of any later key.
pub fn row_end(out: &mut Vec<u8>, store: Store, key: &[u8]) {
    let marker = row(out, store, key) - 1;
    // After a full group this gives MORE, and stops short of the group that a longer key would add.
    out[marker] += 1;
    out.truncate(BOUND_BYTES);
}

/// Replaces `out` with a bound above every cell of a store.
pub fn store_end(out: &mut Vec<u8>, store: Store) {
    out.clear();
    out.push(tag(store) + 1);
}

/// Where the column starts in the flat keys of this key.
pub fn column_offset(key: &[u8]) -> usize {
    1 + key.len().div_ceil(GROUP).max(1) * (GROUP + 1)
}

/// Replaces `key` with the key within a flat key.
pub fn decode_key(flat: &[u8], key: &mut Vec<u8>) -> Result<()> {
    key.clear();
    for group in flat.get(1..).unwrap_or_default().chunks_exact(GROUP + 1) {
        let marker = group[GROUP];
        key.extend_from_slice(&group[..GROUP.min(marker.into())]);
        match marker {
            MORE => {}
            1..MORE if group[marker.into()..GROUP].iter().all(|&padding| padding == 0) => return Ok(()),
            _ => break,
        }
    }
    Err(KvError::Corrupt(format!("the stored key {} is malformed", flat.escape_ascii())))
}

/// Returns the length written.
fn row(out: &mut Vec<u8>, store: Store, mut key: &[u8]) -> usize {
    out.clear();
    out.push(tag(store));
    while key.len() > GROUP {
        out.extend_from_slice(&key[..GROUP]);
        out.push(MORE);
        key = &key[GROUP..];
    }
    let mut last = [0; GROUP + 1];
    last[..key.len()].copy_from_slice(key);
    last[GROUP] = key.len() as u8;
    out.extend_from_slice(&last);
    out.len()
}

/// Spelt out because it is stored. It ascends as [`Store`] does, and 0 is left to the engine.
fn tag(store: Store) -> u8 {
    match store {
        Store::Edges => 1,
        Store::Index => 2,
        Store::Ids => 3,
        Store::System => 4,
        Store::TxLog => 5,
        Store::SystemLog => 6,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_layout_is_fixed() {
        let mut flat = Vec::new();
        position(&mut flat, Store::Index, &[0, 7, 0, 0, 9], b"c");
        assert_eq!(flat, [2, 0, 7, 0, 0, 5, 9, 0, 0, 0, 1, b'c']);
        position(&mut flat, Store::Edges, &[1, 2, 3, 4], b"");
        assert_eq!(flat, [1, 1, 2, 3, 4, 4]);
        assert_eq!(Store::ALL.map(tag), [1, 2, 3, 4, 5, 6]);
    }

    #[test]
    fn malformed_keys_are_errors() {
        for flat in [&[][..], &[1, 7], &[1, 7, 0, 0, 0, 5], &[1, 7, 0, 0, 0, 9], &[1, 7, 7, 0, 0, 1]] {
            assert!(matches!(decode_key(flat, &mut Vec::new()), Err(KvError::Corrupt(_))), "{flat:?}");
        }
    }
}
