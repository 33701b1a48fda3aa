//! An edge as one of its ends sees it.

use super::{VertexColumn, decode_number};
use crate::{CodecError, EdgeNumber, EdgeRef, LabelId, Result, VertexNumber};

/// Which end of its edges a vertex is. The values are column tags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Out = 4,
    In = 5,
}

impl Side {
    pub const BOTH: [Side; 2] = [Self::Out, Self::In];
}

/// One entry of an adjacency list, in two words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub other: VertexNumber,
    label_and_edge: u64,
}

impl Link {
    #[inline]
    pub fn label(self) -> LabelId {
        LabelId((self.label_and_edge / EdgeRef::NUMBER_LIMIT) as u32)
    }

    #[inline]
    pub fn edge_number(self) -> EdgeNumber {
        EdgeNumber(self.label_and_edge % EdgeRef::NUMBER_LIMIT)
    }

    /// The edge, given the vertex in whose list this link is.
    #[inline]
    pub fn edge(self, vertex: VertexNumber, side: Side) -> EdgeRef {
        match side {
            Side::Out => EdgeRef::new(self.edge_number(), self.label(), vertex, self.other),
            Side::In => EdgeRef::new(self.edge_number(), self.label(), self.other, vertex),
        }
    }
}

/// A link with the rest of what orders it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StampedLink {
    pub link: Link,
    pub stamp: u64,
}

impl StampedLink {
    #[inline]
    pub fn decode(column: &[u8], value: &[u8]) -> Result<Self> {
        let VertexColumn::Link { label, stamp, edge, .. } = VertexColumn::decode(column)? else {
            return Err(CodecError::Corrupt("an adjacency column"));
        };
        let label_and_edge = u64::from(label.0) * EdgeRef::NUMBER_LIMIT + edge;
        Ok(Self { link: Link { other: VertexNumber(decode_number(value)?), label_and_edge }, stamp })
    }
}
