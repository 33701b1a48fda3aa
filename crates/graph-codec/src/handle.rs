//! The small integers by which a graph knows its own elements and names.
//!
//! Users see [`Id`]s. Inside, each element has a dense number that is never reused, so that adjacency is compact and
//! caches are arrays. A handle means nothing outside the graph that gave it.

use smol_str::SmolStr;

use crate::{Id, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VertexNumber(pub u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EdgeNumber(pub u64);

/// A vertex label or an edge label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LabelId(pub u32);

/// A property key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KeyId(pub u32);

/// An edge with its label and ends, packed so that a [`Value`] stays three words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EdgeRef {
    number: [u8; 5],
    out_vertex: [u8; 5],
    in_vertex: [u8; 5],
    label: [u8; 3],
}

impl EdgeRef {
    /// Element numbers stay below this.
    pub const NUMBER_LIMIT: u64 = 1 << 40;
    /// Label and key ids stay below this.
    pub const NAME_LIMIT: u32 = 1 << 24;

    #[inline]
    pub fn new(number: EdgeNumber, label: LabelId, out_vertex: VertexNumber, in_vertex: VertexNumber) -> Self {
        Self {
            number: pack(number.0),
            out_vertex: pack(out_vertex.0),
            in_vertex: pack(in_vertex.0),
            label: pack(label.0.into()),
        }
    }

    #[inline]
    pub fn number(&self) -> EdgeNumber {
        EdgeNumber(unpack(self.number))
    }

    #[inline]
    pub fn label(&self) -> LabelId {
        LabelId(unpack(self.label) as u32)
    }

    #[inline]
    pub fn out_vertex(&self) -> VertexNumber {
        VertexNumber(unpack(self.out_vertex))
    }

    #[inline]
    pub fn in_vertex(&self) -> VertexNumber {
        VertexNumber(unpack(self.in_vertex))
    }
}

#[inline]
fn pack<const N: usize>(value: u64) -> [u8; N] {
    let bytes = value.to_le_bytes();
    std::array::from_fn(|index| bytes[index])
}

#[inline]
fn unpack<const N: usize>(packed: [u8; N]) -> u64 {
    let mut bytes = [0; 8];
    bytes[..N].copy_from_slice(&packed);
    u64::from_le_bytes(bytes)
}

/// One value of one key on one vertex.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VertexPropertyRef {
    pub vertex: VertexNumber,
    pub key: KeyId,
    /// Orders the values of a multi-property.
    pub position: u64,
    pub id: Id,
    pub name: SmolStr,
    pub value: Value,
}
