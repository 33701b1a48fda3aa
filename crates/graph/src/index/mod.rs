//! Property indexes: what they hold of an element, and how they are built.
//!
//! There is one structure. A graph-wide entry is `prefix values -> number`, so equality on many values is one read of
//! many keys, and a range is a range of keys. A vertex-centric entry is `prefix side vertex -> values stamp edge`, so
//! one read serves the same range of many vertices. An element needs the first key to have entries; a later key that
//! it lacks is entered as null.
//!
//! A scalar field of a mixed index is such an index with one key. [`text`] and [`vectors`] describe the other fields.

mod build;
mod engines;
mod text;
mod vectors;

use std::collections::BTreeMap;

use yanus_graph_codec::index_key::{self, Fidelity};
use yanus_graph_codec::layout::{EdgeRecord, ElementKind, Expiry, Layout, Side, StoredProperty, VertexHead, earliest};
use yanus_graph_codec::{Direction, KeyId, LabelId, Value, VertexNumber, varint};

pub use build::BuildProgress;
pub(crate) use build::OnProgress;
pub(crate) use engines::Engines;
pub use text::text_tokens;
pub(crate) use text::{Weight, words};
pub use vectors::as_vector;

use crate::schema::{Index, IndexOn, IndexStatus, Mapping};
use crate::{GraphError, NameKind, Result};

/// Several keys with several values each give an entry for every combination.
const MOST_ENTRIES: usize = 100_000;

/// In place of values, and below them all: lists the vertices that have several values of one of the keys.
pub(crate) const SEVERAL_VALUES: &[u8] = &[0];

/// An index that writes keep current, or one field of a mixed one.
#[derive(Clone, Debug)]
pub struct LiveIndex {
    pub name: String,
    pub(crate) id: u32,
    pub kind: ElementKind,
    pub label: Option<LabelId>,
    pub keys: Vec<KeyId>,
    /// Empty for a graph-wide index. For a vertex-centric one, the sides from which it finds edges.
    pub sides: &'static [Side],
    pub unique: bool,
    /// Scalar for a composite index.
    pub mapping: Mapping,
    status: IndexStatus,
}

/// An element as indexes see it.
pub(crate) enum Subject<'a> {
    /// It needs only the properties of the indexes' keys.
    Vertex(VertexNumber, &'a VertexHead, &'a [StoredProperty]),
    Edge(&'a EdgeRecord),
}

/// Entries by key and column.
pub(crate) type Entries = BTreeMap<(Vec<u8>, Vec<u8>), Entry>;

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Entry {
    pub(crate) expires: Expiry,
    /// In a vertex-centric index, the edge's other end.
    pub(crate) other: Option<VertexNumber>,
    /// The values, where no other element may have them.
    pub(crate) claim: Option<Vec<Value>>,
    /// Whether other values may have the same key.
    pub(crate) lossy: bool,
    /// In a text field.
    pub(crate) weight: Option<Weight>,
}

impl Subject<'_> {
    pub(crate) fn identity(&self) -> (ElementKind, u64, LabelId) {
        match self {
            Self::Vertex(vertex, head, _) => (ElementKind::Vertex, vertex.0, head.label),
            Self::Edge(record) => (ElementKind::Edge, record.edge.number().0, record.edge.label()),
        }
    }

    fn expires(&self) -> Expiry {
        match self {
            Self::Vertex(_, head, _) => head.expires,
            Self::Edge(record) => record.expires,
        }
    }

    pub(crate) fn values(&self, key: KeyId) -> Vec<(&Value, Expiry)> {
        self.placed_values(key).into_iter().map(|(_, value, expires)| (value, expires)).collect()
    }

    /// Each value with its position among those of the key, which it keeps when others go.
    fn placed_values(&self, key: KeyId) -> Vec<(u64, &Value, Expiry)> {
        match self {
            Self::Vertex(_, _, properties) => properties
                .iter()
                .filter(|property| property.key == key)
                .map(|property| (property.position, &property.value, property.expires))
                .collect(),
            Self::Edge(record) => record
                .fields
                .iter()
                .filter(|(own, _)| *own == key)
                .map(|(_, value)| (0, value, record.expires))
                .collect(),
        }
    }
}

impl LiveIndex {
    /// `None` for an index that needs no entries.
    pub(crate) fn new(
        index: &Index,
        id: u32,
        resolve: impl Fn(NameKind, &String) -> Result<u32>,
    ) -> Result<Option<Self>> {
        let (kind, sides): (_, &[Side]) = match &index.on {
            IndexOn::Vertices { .. } => (ElementKind::Vertex, &[]),
            IndexOn::Edges { .. } => (ElementKind::Edge, &[]),
            IndexOn::EdgesOfVertex { direction: Direction::Out, .. } => (ElementKind::Edge, &[Side::Out]),
            IndexOn::EdgesOfVertex { direction: Direction::In, .. } => (ElementKind::Edge, &[Side::In]),
            IndexOn::EdgesOfVertex { direction: Direction::Both, .. } => (ElementKind::Edge, &Side::BOTH),
            IndexOn::PropertiesOfVertex { .. } => return Ok(None),
        };
        let label = index.on.name().map(|(kind, name)| resolve(kind, name).map(LabelId)).transpose()?;
        let keys = index.keys.iter().map(|key| resolve(NameKind::Key, key).map(KeyId)).collect::<Result<_>>()?;
        Ok(Some(Self {
            name: index.name.clone(),
            id,
            kind,
            label,
            keys,
            sides,
            unique: index.unique,
            mapping: Mapping::Scalar,
            status: index.status,
        }))
    }

    /// The field for the key at `position`.
    pub(crate) fn field(&self, position: usize, mapping: &Mapping, id: u32, built: bool) -> Self {
        let status = if built { IndexStatus::Enabled } else { IndexStatus::Building };
        Self { id, keys: vec![self.keys[position]], mapping: mapping.clone(), status, ..self.clone() }
    }

    pub fn is_enabled(&self) -> bool {
        self.status == IndexStatus::Enabled
    }

    pub(crate) fn covers(&self, kind: ElementKind, label: LabelId) -> bool {
        self.kind == kind && self.label.is_none_or(|own| own == label)
    }

    pub(crate) fn entries(&self, layout: Layout, subject: &Subject<'_>) -> Result<Entries> {
        let (kind, number, label) = subject.identity();
        let mut entries = Entries::new();
        if !self.covers(kind, label) {
            return Ok(entries);
        }
        match self.mapping {
            Mapping::Scalar => {}
            Mapping::Text => return self.text_entries(layout, subject),
            Mapping::Vector(_) => return Ok(self.expiry_reminders(layout, subject)),
        }
        for (encoded, entry) in self.combinations(subject)? {
            let mut add = |key: Vec<u8>, mut column: Vec<u8>, parts: &[u64], other| {
                parts.iter().for_each(|&part| varint::put(&mut column, part));
                // A list may hold a value twice, and the entry then lasts as long as either.
                let last = |own: &mut Entry| own.expires = own.expires.zip(entry.expires).map(|(a, b)| a.max(b));
                entries.entry((key, column)).and_modify(last).or_insert(Entry { other, ..entry.clone() });
            };
            match subject {
                Subject::Edge(EdgeRecord { edge, created, unidirected, .. }) if !self.sides.is_empty() => {
                    for &side in self.sides.iter().filter(|&&side| side == Side::Out || !unidirected) {
                        let mut ends = [edge.out_vertex(), edge.in_vertex()];
                        ends.rotate_left(usize::from(side == Side::In));
                        add(
                            layout.centric_key(self.id, side, ends[0]),
                            encoded.clone(),
                            &[*created, number],
                            Some(ends[1]),
                        );
                    }
                }
                _ => add([layout.index_prefix(self.id), encoded].concat(), Vec::new(), &[number], None),
            }
        }
        if self.keys.iter().any(|&key| subject.values(key).len() > 1) {
            let mut column = Vec::new();
            varint::put(&mut column, number);
            let entry = Entry { expires: subject.expires(), ..Entry::default() };
            entries.insert(([layout.index_prefix(self.id), SEVERAL_VALUES.to_vec()].concat(), column), entry);
        }
        Ok(entries)
    }

    /// The number of the element that an entry with this column is for.
    pub(crate) fn element_of(&self, mut column: &[u8]) -> Result<u64> {
        if !self.sides.is_empty() {
            self.keys.iter().try_for_each(|_| index_key::skip(&mut column).map(drop))?;
            let _stamp = varint::take(&mut column)?;
        }
        Ok(varint::take(&mut column)?)
    }

    /// Each choice of one value for each key, encoded.
    fn combinations(&self, subject: &Subject<'_>) -> Result<Vec<(Vec<u8>, Entry)>> {
        let empty = Entry { claim: self.unique.then(Vec::new), ..Entry::default() };
        let mut partial = vec![(Vec::new(), empty)];
        for (position, &key) in self.keys.iter().enumerate() {
            let mut values = subject.values(key);
            // The null entry must be ready for when the values expire before their vertex, as nothing is written then.
            if position > 0 && values.iter().all(|&(_, expires)| expires != subject.expires()) {
                values.push((&Value::Null, subject.expires()));
            }
            if partial.len() * values.len() > MOST_ENTRIES {
                return Err(GraphError::Invalid(format!(
                    "an element cannot have more than {MOST_ENTRIES} entries in the index {}",
                    self.name
                )));
            }
            let mut longer = Vec::with_capacity(partial.len() * values.len());
            for ((mut encoded, mut entry), &(value, expires)) in
                partial.iter().flat_map(|start| values.iter().map(|next| (start.clone(), next)))
            {
                entry.lossy |= index_key::put(&mut encoded, value)? == Fidelity::Lossy;
                entry.expires = earliest(entry.expires, expires);
                entry.claim.take_if(|_| value.is_null());
                entry.claim.iter_mut().for_each(|claim| claim.push(value.clone()));
                longer.push((encoded, entry));
            }
            partial = longer;
        }
        Ok(partial)
    }
}
