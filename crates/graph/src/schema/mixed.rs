//! Mixed indexes: several fields under one name, each of which is stored, built and read as an index of its own.

use serde::{Deserialize, Serialize};
use yanus_index_vector::{Distance, VectorSpace};

use super::{DataType, Index, IndexOn, IndexStatus, Stored};
use crate::{Graph, GraphError, Result};

const MOST_FIELDS: usize = 256;

/// How a mixed index holds one key.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mapping {
    /// Whole values in order, for equality, ranges and sorting.
    Scalar,
    /// The words of strings.
    Text,
    Vector(VectorMapping),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VectorMapping {
    pub dimension: usize,
    #[serde(with = "DistanceName")]
    pub distance: Distance,
    /// What keeps and searches the vectors.
    pub engine: String,
}

/// What a vector field gets where its declaration leaves it open. These are JanusGraph's `index.[X]` settings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IndexBackend {
    /// `None` for the built-in one.
    pub engine: Option<String>,
    pub distance: Distance,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Distance")]
enum DistanceName {
    Cosine,
    Euclidean,
    Manhattan,
    InnerProduct,
}

impl Mapping {
    /// Vectors in the built-in engine.
    pub fn vector(dimension: usize, distance: Distance) -> Self {
        Self::Vector(VectorMapping { dimension, distance, engine: VectorMapping::BUILT_IN.into() })
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::Scalar => "scalar",
            Self::Text => "text",
            Self::Vector(_) => "vector",
        }
    }

    fn takes(&self, data_type: DataType) -> bool {
        use DataType::{Any, DoubleArray, FloatArray, IntArray, LongArray, ShortArray};
        match self {
            Self::Scalar => true,
            Self::Text => matches!(data_type, Any | DataType::String),
            Self::Vector(_) => matches!(data_type, Any | FloatArray | DoubleArray | ShortArray | IntArray | LongArray),
        }
    }
}

impl VectorMapping {
    pub const BUILT_IN: &str = "yanus";

    pub fn space(&self) -> Result<VectorSpace> {
        Ok(VectorSpace::new(self.dimension, self.distance)?)
    }
}

impl Graph {
    /// Whether vector fields can name this engine here.
    pub fn has_vector_engine(&self, engine: &str) -> bool {
        self.engines
            .check(&VectorMapping { dimension: 1, distance: Distance::default(), engine: engine.into() })
            .is_ok()
    }
}

impl Index {
    /// A mixed index with no fields yet. [`Self::field`] adds them.
    pub fn mixed(name: impl Into<String>, on: IndexOn) -> Self {
        Self::new(name, on, [""; 0])
    }

    pub fn field(mut self, key: impl Into<String>, mapping: Mapping) -> Self {
        self.keys.push(key.into());
        self.mappings.push(mapping);
        self
    }

    pub fn is_mixed(&self) -> bool {
        !self.mappings.is_empty()
    }

    /// Empty unless the index is mixed.
    pub fn fields(&self) -> impl Iterator<Item = (&String, &Mapping)> {
        self.keys.iter().zip(&self.mappings)
    }

    pub(super) fn check_mixed(&self) -> Result<()> {
        let (name, mut seen) = (&self.name, foldhash::HashSet::default());
        let fault = if name.is_empty() || self.keys.len() != self.mappings.len() || self.keys.len() > MOST_FIELDS {
            format!("a mixed index needs a name and 1 to {MOST_FIELDS} keys, each with a mapping")
        } else if self.unique || !matches!(self.on, IndexOn::Vertices { .. } | IndexOn::Edges { .. }) {
            format!("the mixed index {name} can be neither unique nor vertex-centric")
        } else if let Some((key, mapping)) = self.fields().find(|&(key, mapping)| !seen.insert((key, mapping.name()))) {
            format!("the index {name} already has another {} field for the key {key}", mapping.name())
        } else {
            return Ok(());
        };
        Err(GraphError::Schema(fault))
    }
}

/// The stored state of one field of a mixed index that is not disabled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Part {
    pub(crate) id: u32,
    pub(crate) built: bool,
    /// It came after its index, which therefore stays if it cannot be built.
    pub(crate) added: bool,
}

impl Stored {
    /// Each key's declared type must suit its fields, whichever was declared first.
    pub(super) fn check_field_types(&self) -> Result<()> {
        for (key, mapping) in self.schema.indexes.iter().flat_map(Index::fields) {
            if let Some(own) = self.schema.keys.iter().find(|own| own.name == *key && !mapping.takes(own.data_type)) {
                let (data_type, mapping) = (own.data_type, mapping.name());
                return Err(GraphError::Schema(format!(
                    "the key {key} cannot be both a {data_type:?} and a {mapping} field"
                )));
            }
        }
        Ok(())
    }

    /// Numbers the fields that have no number yet. `built` says of each key whether there is nothing to enter for it.
    pub(super) fn number_fields(&mut self, position: usize, built: &[bool]) {
        let parts = self.parts.entry(self.schema.indexes[position].name.clone()).or_default();
        let added = !parts.is_empty();
        for &built in &built[parts.len()..] {
            self.last_index_id += 1;
            parts.push(Part { id: self.last_index_id, built, added });
        }
        self.update_statuses();
    }

    /// Takes an index's numbers from it, so that their entries get deleted.
    pub(super) fn discard(&mut self, name: &str) {
        self.discarded.extend(self.index_ids.remove(name));
        let mappings = self.schema.indexes.iter().find(|index| index.name == name).map(|index| index.mappings.clone());
        for (part, mapping) in self.parts.remove(name).into_iter().flatten().zip(mappings.into_iter().flatten()) {
            self.discard_field(part.id, mapping);
        }
    }

    fn discard_field(&mut self, id: u32, mapping: Mapping) {
        self.discarded.push(id);
        if let Mapping::Vector(vectors) = mapping {
            self.discarded_vectors.insert(id, vectors);
        }
    }

    pub(crate) fn mark_built(&mut self, id: u32) {
        let built = self.schema.indexes.iter_mut().find(|index| self.index_ids.get(&index.name) == Some(&id));
        built.into_iter().for_each(|index| index.status = IndexStatus::Enabled);
        self.parts.values_mut().flatten().filter(|part| part.id == id).for_each(|part| part.built = true);
        self.update_statuses();
    }

    /// Drops what had this number and could not be built.
    pub(crate) fn give_up(&mut self, name: &str, id: u32) {
        let Some(parts) = self.parts.get_mut(name) else {
            if self.index_ids.get(name) == Some(&id) {
                self.drop_index(name);
            }
            return;
        };
        let index = self.schema.indexes.iter_mut().find(|index| index.name == name);
        match parts.iter().position(|part| part.id == id).zip(index) {
            Some((at, index)) if parts[at].added => {
                parts.remove(at);
                index.keys.remove(at);
                let mapping = index.mappings.remove(at);
                self.discard_field(id, mapping);
                self.update_statuses();
            }
            Some(_) => self.drop_index(name),
            None => {}
        }
    }

    fn update_statuses(&mut self) {
        for index in &mut self.schema.indexes {
            if let Some(parts) = self.parts.get(&index.name) {
                let whole = parts.iter().all(|part| part.built);
                index.status = if whole { IndexStatus::Enabled } else { IndexStatus::Building };
            }
        }
    }
}
