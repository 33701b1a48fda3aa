//! Mixed indexes, as scripts and schema files declare them. The graph has none, so each is refused here.

use yanus_graph::schema::{IndexOn, SchemaChange};
use yanus_graph_codec::Value;

#[expect(dead_code, reason = "a declaration is read whole, so that its own faults are named first")]
pub(crate) struct MixedIndex {
    pub name: String,
    /// Vertices or edges.
    pub on: IndexOn,
    pub fields: Vec<Field>,
    pub backend: String,
}

#[derive(Clone)]
pub(crate) struct Field {
    pub key: String,
    /// A mapping is `mapping` and a name such as `TEXT`. A custom parameter has the name that it was given.
    pub parameters: Vec<(String, Value)>,
}

pub(crate) fn add(index: MixedIndex) -> Result<SchemaChange, String> {
    Err(format!(
        "{} is a mixed index, and those are not supported; a composite index serves ranges and order too",
        index.name
    ))
}

pub(crate) fn add_field(index: &str, field: Field) -> Result<SchemaChange, String> {
    Err(format!("the key {} cannot be added to {index}, which is no mixed index", field.key))
}
