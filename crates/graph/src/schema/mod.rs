//! What users declare about a graph, how that is changed, and the form in which transactions consult it.

mod change;
mod data_type;
mod definition;
mod edit;
mod enforce;
mod mixed;
mod rules;
mod validate;

pub use change::SchemaChange;
pub use data_type::DataType;
pub use definition::{EdgeLabel, Index, IndexOn, IndexStatus, Multiplicity, PropertyKey, Schema, VertexLabel};
pub(crate) use enforce::{Scope, check_unlisted_connection, static_refusal};
pub use mixed::{IndexBackend, Mapping, VectorMapping};
pub(crate) use rules::{Rules, Stored};
pub use yanus_index_vector::Distance;

/// What happens to a label or key that was never declared. JanusGraph calls it `schema.default`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Undeclared {
    /// It is made on first use, and a new value of a key replaces the old.
    #[default]
    Create,
    /// It is made on first use, and a key keeps all its values.
    CreateList,
    Refuse,
    /// A label is refused, and a property is left out.
    IgnoreProperty,
}
