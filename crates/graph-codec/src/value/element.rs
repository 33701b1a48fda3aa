//! Graph elements as plain data, apart from any transaction.
//!
//! Ids are [`Value`]s here because a client may send an element whose id no graph could have.

use smol_str::SmolStr;

use crate::Value;

/// Equal to any vertex with the same id.
#[derive(Clone, Debug)]
pub struct Vertex {
    pub id: Value,
    pub label: SmolStr,
    /// Empty also when properties were not asked for.
    pub properties: Vec<VertexProperty>,
}

/// Equal to any edge with the same id.
#[derive(Clone, Debug)]
pub struct Edge {
    pub id: Value,
    pub label: SmolStr,
    /// Id and label only.
    pub out_vertex: Vertex,
    /// Id and label only.
    pub in_vertex: Vertex,
    pub properties: Vec<(SmolStr, Value)>,
}

/// Equal to any vertex property with the same id.
#[derive(Clone, Debug)]
pub struct VertexProperty {
    pub id: Value,
    pub key: SmolStr,
    pub value: Value,
    /// Its meta-properties.
    pub properties: Vec<(SmolStr, Value)>,
}

/// A property of an edge or of a vertex property. Equal to any with the same key and value.
#[derive(Clone, Debug)]
pub struct Property {
    pub key: SmolStr,
    pub value: Value,
    /// The element that has it, while a traversal runs; otherwise null.
    #[doc(hidden)]
    pub owner: Value,
}

/// The objects that a traverser passed, each with the labels that `as()` gave it.
#[derive(Clone, Debug, Default)]
pub struct Path {
    pub objects: Vec<Value>,
    /// One list for each object.
    pub labels: Vec<Vec<SmolStr>>,
}

impl Vertex {
    /// The value of a key, or the first if it has several.
    pub fn value(&self, key: &str) -> Option<&Value> {
        self.properties.iter().find(|property| property.key == key).map(|property| &property.value)
    }

    /// As [`Self::value`], as a Rust type. A missing key counts as null.
    pub fn get<T: TryFrom<Value>>(&self, key: &str) -> Result<T, T::Error> {
        self.value(key).cloned().unwrap_or_default().try_into()
    }
}

impl Edge {
    pub fn value(&self, key: &str) -> Option<&Value> {
        self.properties.iter().find(|(own, _)| own == key).map(|(_, value)| value)
    }

    /// As [`Self::value`], as a Rust type. A missing key counts as null.
    pub fn get<T: TryFrom<Value>>(&self, key: &str) -> Result<T, T::Error> {
        self.value(key).cloned().unwrap_or_default().try_into()
    }
}
