//! The entries of a schema file, under the names that JanusGraph gives their fields.

use serde::de::{Deserializer, Error};
use serde::{Deserialize, Serialize, Serializer};
use yanus_graph::schema::{DataType, Multiplicity};
use yanus_graph_codec::{Cardinality, Direction};

use crate::java;

/// Defines an entry. The fields in its second braces may be left out, or be null.
macro_rules! entry {
    ($name:ident $what:literal { $($field:ident: $type:ty),* } { $($(#[$doc:meta])* $optional:ident: $held:ty),* }) => {
        #[derive(Clone, Debug, Deserialize, Serialize)]
        #[serde(rename_all = "camelCase", deny_unknown_fields, expecting = $what)]
        pub(super) struct $name {
            $(pub $field: $type,)*
            $(
                $(#[$doc])*
                #[serde(default, deserialize_with = "or_default", skip_serializing_if = "is_default")]
                pub $optional: $held,
            )*
        }
    };
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(
    default,
    rename_all = "camelCase",
    deny_unknown_fields,
    expecting = "an object of arrays, such as propertyKeys"
)]
pub(super) struct File {
    #[serde(deserialize_with = "or_default")]
    pub vertex_labels: Vec<VertexLabel>,
    #[serde(deserialize_with = "or_default")]
    pub edge_labels: Vec<EdgeLabel>,
    #[serde(deserialize_with = "or_default")]
    pub property_keys: Vec<PropertyKey>,
    #[serde(deserialize_with = "or_default")]
    pub composite_indexes: Vec<CompositeIndex>,
    #[serde(deserialize_with = "or_default")]
    pub mixed_indexes: Vec<MixedIndex>,
    #[serde(deserialize_with = "or_default")]
    pub vertex_centric_edge_indexes: Vec<EdgeIndex>,
    #[serde(deserialize_with = "or_default")]
    pub vertex_centric_property_indexes: Vec<PropertyIndex>,
}

entry!(VertexLabel "an object with a label" { label: String } {
    static_vertex: bool, partition: bool, ttl: u64,
    /// Not in JanusGraph's file, nor are `connections` and `disabled`.
    properties: Vec<String>
});
entry!(EdgeLabel "an object with a label" { label: String } {
    multiplicity: Option<Named<Multiplicity>>, unidirected: bool, ttl: u64, consistency: Option<Consistency>,
    properties: Vec<String>, connections: Vec<Connection>
});
entry!(Connection "an object with from and to" { from: String, to: String } {});
entry!(PropertyKey "an object with a key and a className" { key: String, class_name: Class } {
    cardinality: Option<Named<Cardinality>>, ttl: u64, consistency: Option<Consistency>
});
entry!(CompositeIndex "an object with a name, a typeClass and keys" {
    name: String, type_class: Elements, keys: Vec<IndexKey>
} {
    index_only: Option<String>, unique: bool, consistency: Option<Consistency>, inline_property_keys: Vec<String>,
    disabled: bool
});
entry!(MixedIndex "an object with a name, a typeClass, keys and an indexBackend" {
    name: String, type_class: Elements, keys: Vec<IndexKey>, index_backend: String
} { index_only: Option<String>, disabled: bool });
entry!(IndexKey "an object with a propertyKey" { property_key: String } { parameters: Vec<Parameter> });
entry!(Parameter "an object with a key and a value" { key: String, value: String } { parser: Option<String> });
entry!(EdgeIndex "an object with a name, an indexedEdgeLabel and propertyKeys" {
    name: String, indexed_edge_label: String, property_keys: Vec<String>
} { direction: Option<Named<Direction>>, order: Option<Order>, disabled: bool });
entry!(PropertyIndex "an object with a name, an indexedPropertyKey and propertyKeys" {
    name: String, indexed_property_key: String, property_keys: Vec<String>
} { order: Option<Order>, disabled: bool });

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(super) enum Elements {
    #[serde(rename = "org.apache.tinkerpop.gremlin.structure.Vertex", alias = "Vertex")]
    Vertices,
    #[serde(rename = "org.apache.tinkerpop.gremlin.structure.Edge", alias = "Edge")]
    Edges,
}

/// Checked, and then of no effect: every transaction is serializable.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Consistency {
    Default,
    Lock,
    Fork,
}

/// Likewise: an index is read in either order.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Order {
    Asc,
    Desc,
}

/// A constant under JanusGraph's name for it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Named<T>(pub T);

pub(super) trait Constant: Copy + PartialEq + 'static {
    const NAMES: &[(&str, Self)];
}

impl Constant for Multiplicity {
    const NAMES: &[(&str, Self)] = java::MULTIPLICITIES;
}

impl Constant for Cardinality {
    const NAMES: &[(&str, Self)] = java::CARDINALITIES;
}

impl Constant for Direction {
    const NAMES: &[(&str, Self)] = &[("OUT", Self::Out), ("IN", Self::In), ("BOTH", Self::Both)];
}

impl<'de, T: Constant> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let name = String::deserialize(input)?;
        java::find(T::NAMES, &name.to_uppercase()).map(Self).ok_or_else(|| not_among(T::NAMES, &name))
    }
}

impl<T: Constant> Serialize for Named<T> {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(java::name_of(T::NAMES, self.0))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Class(pub DataType);

/// What the JVM calls the classes of arrays, and so what JanusGraph expects in a file.
const ARRAY_CLASSES: &[(&str, DataType)] = &[
    ("[B", DataType::Bytes),
    ("[Z", DataType::BoolArray),
    ("[S", DataType::ShortArray),
    ("[I", DataType::IntArray),
    ("[J", DataType::LongArray),
    ("[F", DataType::FloatArray),
    ("[D", DataType::DoubleArray),
    ("[C", DataType::CharArray),
    ("[Ljava.lang.String;", DataType::StringArray),
];

impl<'de> Deserialize<'de> for Class {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let name = String::deserialize(input)?;
        let found = java::data_type(&name).or_else(|| java::find(ARRAY_CLASSES, &name));
        found.map(Self).ok_or_else(|| not_among(java::CLASSES, &name))
    }
}

impl Serialize for Class {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(java::name_of(&[ARRAY_CLASSES, java::CLASSES].concat(), self.0))
    }
}

fn not_among<T, E: Error>(table: &[(&str, T)], found: &str) -> E {
    let names: Vec<_> = table.iter().map(|(name, _)| *name).collect();
    E::custom(format!("expected one of {}, found `{found:.80}`", names.join(", ")))
}

fn or_default<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(input: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(input)?.unwrap_or_default())
}

fn is_default<T: Default + Serialize>(value: &T) -> bool {
    serde_json::to_value(value).ok() == serde_json::to_value(T::default()).ok()
}
