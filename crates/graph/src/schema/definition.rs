//! The schema as plain data, by name. The field and variant names are part of the stored format.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use yanus_graph_codec::{Cardinality, Direction};

use super::{DataType, Mapping};

/// Everything that was declared, in the order in which it was.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schema {
    pub keys: Vec<PropertyKey>,
    pub vertex_labels: Vec<VertexLabel>,
    pub edge_labels: Vec<EdgeLabel>,
    pub indexes: Vec<Index>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PropertyKey {
    pub name: String,
    pub data_type: DataType,
    #[serde(with = "CardinalityName")]
    pub cardinality: Cardinality,
    /// How long a value lives on a vertex after it was written.
    pub ttl: Option<Duration>,
}

impl PropertyKey {
    pub fn new(name: impl Into<String>, data_type: DataType) -> Self {
        Self { name: name.into(), data_type, cardinality: Cardinality::Single, ttl: None }
    }

    pub fn cardinality(self, cardinality: Cardinality) -> Self {
        Self { cardinality, ..self }
    }

    pub fn ttl(self, ttl: Duration) -> Self {
        Self { ttl: Some(ttl), ..self }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VertexLabel {
    pub name: String,
    /// Its vertices get their properties and edges in the transaction that makes them, and none later.
    pub is_static: bool,
    /// Only for a static label. Properties and edges go with their vertex.
    pub ttl: Option<Duration>,
    /// The keys that its vertices may have, where constraints are enforced.
    pub properties: Vec<String>,
}

impl VertexLabel {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn set_static(self) -> Self {
        Self { is_static: true, ..self }
    }

    pub fn ttl(self, ttl: Duration) -> Self {
        Self { ttl: Some(ttl), ..self }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EdgeLabel {
    pub name: String,
    pub multiplicity: Multiplicity,
    /// Its edges are seen from their out vertex only.
    pub unidirected: bool,
    pub ttl: Option<Duration>,
    /// The keys that its edges may have, where constraints are enforced.
    pub properties: Vec<String>,
    /// The labels of out and in vertex that it may join, where constraints are enforced.
    pub connections: Vec<(String, String)>,
}

impl EdgeLabel {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn multiplicity(self, multiplicity: Multiplicity) -> Self {
        Self { multiplicity, ..self }
    }

    pub fn unidirected(self) -> Self {
        Self { unidirected: true, ..self }
    }

    pub fn ttl(self, ttl: Duration) -> Self {
        Self { ttl: Some(ttl), ..self }
    }
}

/// How many edges of one label there may be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Multiplicity {
    #[default]
    Multi,
    /// One from any vertex to any other.
    Simple,
    /// One out of each vertex.
    ManyToOne,
    /// One into each vertex.
    OneToMany,
    OneToOne,
}

impl Multiplicity {
    pub fn one_out(self) -> bool {
        matches!(self, Self::ManyToOne | Self::OneToOne)
    }

    pub fn one_in(self) -> bool {
        matches!(self, Self::OneToMany | Self::OneToOne)
    }
}

/// A composite index is ordered by its keys, so it serves equality on its first keys and a range or an order on the
/// next. In a mixed one each key is a field of its own.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Index {
    pub name: String,
    pub on: IndexOn,
    pub keys: Vec<String>,
    /// One for each key of a mixed index, and none for a composite one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mappings: Vec<Mapping>,
    /// No two elements that have all the keys may have equal values for them.
    pub unique: bool,
    /// Kept by the graph. It is ignored when an index is added.
    pub status: IndexStatus,
}

impl Index {
    pub fn new(name: impl Into<String>, on: IndexOn, keys: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let keys = keys.into_iter().map(Into::into).collect();
        Self { name: name.into(), on, keys, mappings: Vec::new(), unique: false, status: IndexStatus::Building }
    }

    /// On every vertex.
    pub fn vertices(name: impl Into<String>, keys: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::new(name, IndexOn::Vertices { label: None }, keys)
    }

    pub fn unique(self) -> Self {
        Self { unique: true, ..self }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum IndexOn {
    /// Those of one label, or all.
    Vertices {
        label: Option<String>,
    },
    Edges {
        label: Option<String>,
    },
    /// Vertex-centric: each vertex's own edges of one label.
    EdgesOfVertex {
        label: String,
        #[serde(with = "DirectionName")]
        direction: Direction,
    },
    /// Vertex-centric: the values of one key, by their meta-properties. It needs no entries, since a vertex's values of
    /// a key are stored together and read at once.
    PropertiesOfVertex {
        key: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum IndexStatus {
    /// Writes keep it current while older elements are added to it. Queries do not use it yet.
    Building,
    Enabled,
    /// Neither kept nor used. Enabling it builds it anew.
    Disabled,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Cardinality")]
enum CardinalityName {
    Single,
    List,
    Set,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Direction")]
enum DirectionName {
    Out,
    In,
    Both,
}
