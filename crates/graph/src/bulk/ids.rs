//! Notes where each id is defined and used, and spools the staged elements.
//!
//! An edge's end is looked up at once among the vertices that came before it and fit in memory. Any other end becomes a
//! [`Mention`] that sorts right after its vertex's, so that [`super::check`] joins them in one pass.

use std::ops::Range;

use foldhash::HashMap;
use yanus_graph_codec::layout::ElementKind;
use yanus_graph_codec::{CodecError, EdgeRef, Id, LabelId, value_codec, varint};

use super::sorter::Sorter;
use super::spool::Spool;
use super::stage::Worker;
use super::{Load, Origin, Result};

/// A hash table that has just doubled has under half of its slots filled.
const BYTES_PER_KNOWN_ID: usize = size_of::<(Id, End)>() * 5 / 2;

#[derive(Default)]
pub struct Batch {
    pub items: Vec<Item>,
    pub bodies: Vec<u8>,
}

pub struct Item {
    pub origin: Origin,
    pub id: Option<Id>,
    /// A vertex's label, where labels have rules.
    pub label: LabelId,
    /// An edge's out and in vertex.
    pub ends: Option<[Id; 2]>,
    pub body: Range<usize>,
}

/// The vertex at an edge's end, as its number or its place among the load's vertices, and its label. Never zero.
#[derive(Clone, Copy)]
pub struct End(pub u64);

impl End {
    pub fn new(vertex: u64, label: LabelId) -> Self {
        Self(u64::from(label.0) * EdgeRef::NUMBER_LIMIT + vertex + 1)
    }

    pub fn vertex(self) -> u64 {
        (self.0 - 1) % EdgeRef::NUMBER_LIMIT
    }

    pub fn label(self) -> LabelId {
        LabelId(((self.0 - 1) / EdgeRef::NUMBER_LIMIT) as u32)
    }
}

pub struct IdRecorder {
    /// A key holds the origin.
    pub vertex_spool: Spool,
    /// A key holds the origin and each [`End`], or zero for one that is left to the join.
    pub edge_spool: Spool,
    pub ids: Sorter,
    known: HashMap<Id, End>,
    room: usize,
    vertices: u64,
    edges: u64,
    scratch: Vec<u8>,
}

impl IdRecorder {
    pub fn new(load: &Load) -> Self {
        let directory = &load.options.temp_dir;
        Self {
            vertex_spool: Spool::new(load.share(16), directory),
            edge_spool: Spool::new(load.share(8), directory),
            ids: Sorter::new(load.share(4), directory),
            known: HashMap::default(),
            room: load.share(2),
            vertices: 0,
            edges: 0,
            scratch: Vec::new(),
        }
    }

    fn note(&mut self, mention: &Mention) -> Result<()> {
        let out = &mut self.scratch;
        out.clear();
        out.push(mention.kind as u8);
        value_codec::put_id(out, &mention.id);
        let Origin { file, line } = mention.origin;
        [mention.is_end.into(), file as u64, line, mention.index, mention.label.0.into()]
            .into_iter()
            .for_each(|part| varint::put(out, part));
        self.ids.push(&[out], &[])
    }
}

impl Worker for IdRecorder {
    type Batch = Batch;

    fn take(&mut self, batch: Batch) -> Result<()> {
        let mut key = Vec::new();
        for Item { origin, id, label, ends, body } in batch.items {
            let (kind, count) = match ends {
                None => (ElementKind::Vertex, &mut self.vertices),
                Some(_) => (ElementKind::Edge, &mut self.edges),
            };
            let index = std::mem::replace(count, *count + 1);
            if let Some(id) = id {
                let mention = Mention { kind, id: unspelled(id), is_end: false, origin, index, label };
                self.note(&mention)?;
                if kind == ElementKind::Vertex
                    && let Some(room) = self.room.checked_sub(BYTES_PER_KNOWN_ID + heap_bytes(&mention.id))
                {
                    self.room = room;
                    self.known.insert(mention.id, End::new(index, label));
                }
            }
            key.clear();
            origin.put(&mut key);
            let Some(ends) = ends else {
                self.vertex_spool.push(&key, &batch.bodies[body])?;
                continue;
            };
            for (id, index) in ends.map(unspelled).into_iter().zip(index * 2..) {
                let known = self.known.get(&id).copied();
                varint::put(&mut key, known.map_or(0, |end| end.0));
                if known.is_none() {
                    self.note(&Mention { kind: ElementKind::Vertex, id, is_end: true, origin, index, label })?;
                }
            }
            self.edge_spool.push(&key, &batch.bodies[body])?;
        }
        Ok(())
    }
}

/// One place where an id occurs. Mentions sort by these fields in this order.
#[derive(Clone)]
pub struct Mention {
    pub kind: ElementKind,
    /// As [`unspelled`] gives it.
    pub id: Id,
    /// Whether this is an edge's end, rather than the element that has the id.
    pub is_end: bool,
    pub origin: Origin,
    /// The element's place among those of its kind. For an end, twice its edge's place, and one more for the in vertex.
    pub index: u64,
    /// As in [`Item`].
    pub label: LabelId,
}

impl Mention {
    pub fn decode(mut key: &[u8]) -> Result<Self, CodecError> {
        let input = &mut key;
        let kind =
            if varint::take(input)? == ElementKind::Edge as u64 { ElementKind::Edge } else { ElementKind::Vertex };
        let (id, is_end) = (value_codec::take_id(input)?, varint::take(input)? == 1);
        let (origin, index) = (Origin::take(input)?, varint::take(input)?);
        Ok(Self { kind, id, is_end, origin, index, label: LabelId(varint::take(input)? as u32) })
    }
}

/// The integer or UUID that would print as exactly this string, or else the id itself. Text formats cannot tell them
/// apart, so within a load they are one id.
fn unspelled(id: Id) -> Id {
    let Id::String(text) = &id else { return id };
    let other = text.parse().map(Id::Long).or_else(|_| text.parse().map(Id::Uuid));
    other.ok().filter(|other| other.to_string() == *text).unwrap_or(id)
}

/// The ids that [`unspelled`] turns into this one.
pub fn spellings(id: &Id) -> impl Iterator<Item = Id> + use<> {
    let as_string = (!matches!(id, Id::String(_))).then(|| Id::String(smol_str::format_smolstr!("{id}")));
    std::iter::once(id.clone()).chain(as_string)
}

pub fn heap_bytes(id: &Id) -> usize {
    match id {
        Id::String(text) if text.is_heap_allocated() => text.len() + 2 * size_of::<usize>(),
        _ => 0,
    }
}
