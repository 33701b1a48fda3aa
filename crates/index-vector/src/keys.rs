//! Where an index's cells are. Each key is `[hash] 10 index kind number`, in the index store.
//!
//! | Kind | Number | Column | Value | Written by |
//! |---|---|---|---|---|
//! | 1 head | 0 | | [`crate::directory::Head`] | upkeep |
//! | 2 directory | 0 | `generation slot` | [`crate::directory::Partition`] | upkeep |
//! | 3 pending | bucket | `document stamp` | empty | writers; upkeep deletes |
//! | 4 vectors | document | | its vectors, as little-endian floats | writers |
//! | 5 block | slot | | [`crate::codes::Entry`]s | upkeep |
//! | 6 home | document | `ordinal` | the slot that holds this vector | upkeep |
//!
//! Integers in keys, columns and homes are varints.

use bytes::Bytes;
use yanus_graph_codec::layout::Layout;
use yanus_graph_codec::varint;
use yanus_kv_spi::{ByteRange, Cell, CellAddress, Read, Slice, Store, Tracking, Transaction};

use crate::{IndexError, Result};

/// Writers all add to the pending list, so a sharded backend gets several.
const SHARDED_BUCKETS: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Head = 1,
    Directory = 2,
    Pending = 3,
    Vectors = 4,
    Block = 5,
    Home = 6,
}

impl Kind {
    /// The index that a key belongs to and its kind, if it is part of a [`crate::view::View`].
    pub fn in_view(layout: Layout, key: &[u8]) -> Option<(u64, Self)> {
        let [index, kind] = integers(layout.vector_key_body(key)?).ok()?;
        Some((index, [Self::Head, Self::Directory, Self::Pending].into_iter().find(|&known| known as u64 == kind)?))
    }
}

#[derive(Clone, Copy)]
pub struct Keys {
    pub layout: Layout,
    pub index: u64,
}

impl Keys {
    pub fn key(self, kind: Kind, number: u64) -> Bytes {
        let mut key = Vec::with_capacity(16);
        let parts = [self.index, kind as u64, number];
        self.layout.put_vector_key(&mut key, |out| parts.into_iter().for_each(|part| varint::put(out, part)));
        key.into()
    }

    pub fn cell(self, kind: Kind, number: u64, column: &[u64]) -> CellAddress {
        CellAddress { store: Store::Index, key: self.key(kind, number), column: encode(column) }
    }

    pub fn head(self) -> CellAddress {
        self.cell(Kind::Head, 0, &[])
    }

    pub fn mark(self, document: u64, stamp: u64) -> CellAddress {
        self.cell(Kind::Pending, document % self.buckets(), &[document, stamp])
    }

    pub fn buckets(self) -> u64 {
        if self.layout.spread { SHARDED_BUCKETS } else { 1 }
    }

    pub fn slice(self, kind: Kind, numbers: impl IntoIterator<Item = u64>) -> Slice {
        let keys = yanus_kv_spi::Keys::list(numbers.into_iter().map(|number| self.key(kind, number)));
        let one_cell = matches!(kind, Kind::Head | Kind::Vectors | Kind::Block);
        Slice::new(Store::Index, keys, if one_cell { ByteRange::exactly(Bytes::new()) } else { ByteRange::all() })
    }

    /// The cells of these numbers, each with its number.
    pub async fn read(
        self,
        transaction: &mut Transaction,
        kind: Kind,
        numbers: impl IntoIterator<Item = u64>,
        tracking: Tracking,
    ) -> Result<Vec<(u64, Cell)>> {
        let slice = self.slice(kind, numbers);
        if slice.is_empty() {
            return Ok(Vec::new());
        }
        let cells = transaction.read_all(Read { tracking, ..Read::new(vec![slice]) }).await?;
        let numbered = |cell: Cell| {
            let [_, _, number] = integers(self.layout.vector_key_body(&cell.key).unwrap_or_default())?;
            Ok((number, cell))
        };
        cells.into_iter().map(numbered).collect()
    }
}

pub fn encode(integers: &[u64]) -> Bytes {
    let mut out = Vec::new();
    integers.iter().for_each(|&integer| varint::put(&mut out, integer));
    out.into()
}

pub fn integers<const N: usize>(mut bytes: &[u8]) -> Result<[u64; N]> {
    take_integers(&mut bytes)
}

pub fn take_integers<const N: usize>(bytes: &mut &[u8]) -> Result<[u64; N]> {
    let mut integers = [0; N];
    for integer in &mut integers {
        *integer = varint::take(bytes).map_err(|_| IndexError::corrupt("an integer"))?;
    }
    Ok(integers)
}

pub fn put_floats(out: &mut Vec<u8>, floats: &[f32]) {
    out.extend(floats.iter().flat_map(|float| float.to_le_bytes()));
}

/// Reads one or more whole vectors.
pub fn floats(bytes: &[u8], dimension: usize) -> Result<std::sync::Arc<[f32]>> {
    if bytes.is_empty() || !bytes.len().is_multiple_of(4 * dimension) {
        return Err(IndexError::corrupt("a vector"));
    }
    Ok(bytes.as_chunks().0.iter().map(|&float| f32::from_le_bytes(float)).collect())
}
