//! Keys and columns.

use super::{Side, take_name, take_number};
use crate::{CodecError, Id, KeyId, LabelId, Result, VertexNumber, value_codec, varint};

const LABEL_LIST: u8 = 3;
const VECTOR_INDEX: u8 = 0x10;
const INDEX_ENTRY: u8 = 7;
const HASH_BYTES: usize = 2;
/// New vertices go to the end of their label's list, so a sharded backend gets several ends to write to.
const SHARDED_LABEL_BUCKETS: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ElementKind {
    Vertex = 1,
    Edge = 2,
}

impl ElementKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Vertex => "vertex",
            Self::Edge => "edge",
        }
    }

    fn from_tag(tag: u8) -> Option<Self> {
        [Self::Vertex, Self::Edge].into_iter().find(|&kind| kind as u8 == tag)
    }
}

/// Rows to which each commit adds cells of its own, whose columns end in bytes that are unique to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Book {
    /// Changes to the counts of labels. The empty column holds the sum of those that were folded.
    Counts = 4,
    /// Under `expiry`: the part of those changes that ends then.
    ExpiringCounts = 5,
    /// Under `expiry part`: the addresses of cells that end then.
    ExpiringCells = 6,
}

/// Builds and reads keys. Each `put_` method appends to `out`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Keys start with a hash, so that rising numbers spread over shards.
    pub spread: bool,
}

/// What a key of the index store stands for.
#[derive(Debug, PartialEq, Eq)]
pub enum IndexKey {
    SuppliedId(ElementKind, Id),
    /// The vertices of one label, or with `None` all of them.
    LabelList(Option<LabelId>),
    /// Entries of the index with this number.
    Entries(u32),
    Book(Book),
    /// A key that a layer with its own encoding keeps.
    Other,
}

impl Layout {
    pub fn put_row_key(self, out: &mut Vec<u8>, kind: ElementKind, number: u64) {
        self.put_key(out, kind as u8, |out| varint::put(out, number));
    }

    pub fn put_id_key(self, out: &mut Vec<u8>, kind: ElementKind, id: &Id) {
        self.put_key(out, kind as u8, |out| value_codec::put_id(out, id));
    }

    pub fn put_label_key(self, out: &mut Vec<u8>, label: Option<LabelId>, bucket: u64) {
        self.put_bucket_key(out, LABEL_LIST, bucket, |out| varint::put(out, label.map_or(0, |label| label.0.into())));
    }

    pub fn book_key(self, book: Book, bucket: u64) -> Vec<u8> {
        let mut key = Vec::new();
        self.put_bucket_key(&mut key, book as u8, bucket, |_| {});
        key
    }

    /// What the keys of one index start with. They are not spread, since ranges of values must stay together.
    pub fn index_prefix(self, index: u32) -> Vec<u8> {
        let mut prefix = Vec::with_capacity(32);
        self.put_key(&mut prefix, INDEX_ENTRY, |out| varint::put(out, index.into()));
        prefix
    }

    pub fn centric_key(self, index: u32, side: Side, vertex: VertexNumber) -> Vec<u8> {
        let mut key = self.index_prefix(index);
        self.put_key(&mut key, side as u8, |out| varint::put(out, vertex.0));
        key
    }

    fn put_bucket_key(self, out: &mut Vec<u8>, tag: u8, bucket: u64, body: impl FnOnce(&mut Vec<u8>)) {
        let start = out.len();
        self.put_key(out, tag, |out| {
            body(out);
            varint::put(out, bucket);
        });
        if self.spread {
            // So few keys would hash unevenly. This gives each sixteenth of the key space one of them.
            out[start] = (bucket as u8) << 4 | out[start] & 0x0F;
        }
    }

    /// How many keys each label's list, and each book, has. A vertex is in the bucket that its number leaves as remainder.
    pub fn label_buckets(self) -> u64 {
        if self.spread { SHARDED_LABEL_BUCKETS } else { 1 }
    }

    /// A key of a vector index, whose engine lays out the `body`.
    pub fn put_vector_key(self, out: &mut Vec<u8>, body: impl FnOnce(&mut Vec<u8>)) {
        self.put_key(out, VECTOR_INDEX, body);
    }

    /// The body of a key of the index store, if it belongs to a vector index.
    pub fn vector_key_body(self, key: &[u8]) -> Option<&[u8]> {
        self.split_key(key).ok().filter(|&(tag, _)| tag == VECTOR_INDEX).map(|(_, body)| body)
    }

    /// The prefix that all rows of one kind share.
    pub fn row_prefix(self, kind: ElementKind) -> Vec<u8> {
        if self.spread { Vec::new() } else { vec![kind as u8] }
    }

    pub fn decode_row_key(self, key: &[u8]) -> Result<(ElementKind, u64)> {
        let (tag, mut rest) = self.split_key(key)?;
        let kind = ElementKind::from_tag(tag).ok_or(CodecError::Corrupt("an element's key"))?;
        Ok((kind, take_number(&mut rest)?))
    }

    pub fn decode_index_key(self, key: &[u8]) -> Result<IndexKey> {
        let (tag, mut rest) = self.split_key(key)?;
        match ElementKind::from_tag(tag) {
            Some(kind) => Ok(IndexKey::SuppliedId(kind, value_codec::take_id(&mut rest)?)),
            None if tag == LABEL_LIST => {
                Ok(IndexKey::LabelList(Some(LabelId(take_name(&mut rest)?)).filter(|label| label.0 != 0)))
            }
            None if tag == INDEX_ENTRY => Ok(IndexKey::Entries(varint::take(&mut rest)? as u32)),
            None => {
                let book = [Book::Counts, Book::ExpiringCounts, Book::ExpiringCells]
                    .into_iter()
                    .find(|&book| book as u8 == tag);
                Ok(book.map_or(IndexKey::Other, IndexKey::Book))
            }
        }
    }

    fn put_key(self, out: &mut Vec<u8>, tag: u8, body: impl FnOnce(&mut Vec<u8>)) {
        let start = out.len();
        if self.spread {
            out.extend([0; HASH_BYTES]);
        }
        out.push(tag);
        body(out);
        if self.spread {
            let (hash, rest) = out[start..].split_at_mut(HASH_BYTES);
            hash.copy_from_slice(&xxhash_rust::xxh3::xxh3_64(rest).to_be_bytes()[..HASH_BYTES]);
        }
    }

    fn split_key(self, key: &[u8]) -> Result<(u8, &[u8])> {
        let unhashed = key.get(if self.spread { HASH_BYTES } else { 0 }..);
        unhashed.and_then(<[u8]>::split_first).map(|(&tag, rest)| (tag, rest)).ok_or(CodecError::Corrupt("a key"))
    }
}

/// Columns of the element store, and prefixes that select runs of them.
pub mod column {
    use super::*;

    pub const HEAD: &[u8] = &[1];
    pub const UPDATED: &[u8] = &[2];
    /// Above the head and the update time, below the properties.
    pub const TIMES_END: &[u8] = &[PROPERTY];
    pub const EDGE_RECORD: &[u8] = &[7];
    /// Above the head and every property, below the adjacency.
    pub const PROPERTIES_END: &[u8] = &[PROPERTY + 1];
    pub(crate) const PROPERTY: u8 = 3;
    pub(crate) const PAIR: u8 = 6;
    pub(crate) const UNSEEN: u8 = 8;

    pub fn properties(key: Option<KeyId>) -> Vec<u8> {
        tagged(PROPERTY, key.map(|key| key.0.into()))
    }

    pub fn property(key: KeyId, position: u64) -> Vec<u8> {
        tagged(PROPERTY, [key.0.into(), position])
    }

    pub fn links(side: Side, label: Option<LabelId>) -> Vec<u8> {
        tagged(side as u8, label.map(|label| label.0.into()))
    }

    /// In the out vertex's row: its edges of one label to `in_vertex`. The rest of each column is the edge's number.
    pub fn pairs(in_vertex: VertexNumber, label: LabelId) -> Vec<u8> {
        tagged(PAIR, [in_vertex.0, label.0.into()])
    }

    fn tagged(tag: u8, parts: impl IntoIterator<Item = u64>) -> Vec<u8> {
        let mut out = Vec::with_capacity(16);
        out.push(tag);
        parts.into_iter().for_each(|part| varint::put(&mut out, part));
        out
    }
}

/// What a column of a vertex's row holds.
#[derive(Debug, PartialEq, Eq)]
pub enum VertexColumn {
    Head,
    Updated,
    Property {
        key: KeyId,
        position: u64,
    },
    Link {
        side: Side,
        label: LabelId,
        stamp: u64,
        edge: u64,
    },
    Pair {
        edge: u64,
    },
    /// A unidirected edge into the vertex, which only dropping the vertex looks for.
    Unseen {
        edge: u64,
    },
}

impl VertexColumn {
    #[inline]
    pub fn decode(mut bytes: &[u8]) -> Result<Self> {
        const UNKNOWN: CodecError = CodecError::Corrupt("a vertex's column");
        let input = &mut bytes;
        Ok(match *input.split_off_first().ok_or(UNKNOWN)? {
            tag if [tag] == column::HEAD => Self::Head,
            tag if [tag] == column::UPDATED => Self::Updated,
            column::UNSEEN => Self::Unseen { edge: take_number(input)? },
            column::PROPERTY => Self::Property { key: KeyId(take_name(input)?), position: varint::take(input)? },
            column::PAIR => {
                let (_in_vertex, _label) = (take_number(input)?, take_name(input)?);
                Self::Pair { edge: take_number(input)? }
            }
            tag => Self::Link {
                side: Side::BOTH.into_iter().find(|&side| side as u8 == tag).ok_or(UNKNOWN)?,
                label: LabelId(take_name(input)?),
                stamp: varint::take(input)?,
                edge: take_number(input)?,
            },
        })
    }
}
