//! What the schema asks of a write, as far as that needs no reads. Transactions and bulk loads both go by it.

use std::time::Duration;

use yanus_graph_codec::layout::{Expiry, Side, column, earliest};
use yanus_graph_codec::{Cardinality, Id, KeyId, LabelId, Value, VertexNumber};

use super::{Multiplicity, Rules, Undeclared};
use crate::{DEFAULT_VERTEX_LABEL, GraphError, GraphOptions, Result};

/// A part of a vertex's row in which a multiplicity allows one edge at most.
pub(crate) struct SoleEdge {
    pub(crate) vertex: VertexNumber,
    /// What the columns of that part start with.
    pub(crate) columns: Vec<u8>,
    pub(crate) scope: Scope,
}

#[derive(Clone, Copy)]
pub(crate) enum Scope {
    Between,
    Out,
    In,
}

impl Scope {
    pub(crate) const ALL: [Self; 3] = [Self::Between, Self::Out, Self::In];

    pub(crate) fn refusal(self, label: &str, multiplicity: Multiplicity) -> GraphError {
        let place = match self {
            Self::Between => "between these vertices",
            Self::Out => "out of its out vertex",
            Self::In => "into its in vertex",
        };
        GraphError::Schema(format!("the label {label} is {multiplicity:?}, and there is already such an edge {place}"))
    }
}

impl Rules {
    /// The value as its key's type.
    pub(crate) fn converted(&self, key: KeyId, value: &Value) -> Result<Value> {
        let Some(key) = self.keys.get(&key).filter(|_| !value.is_null()) else { return Ok(value.clone()) };
        key.data_type.convert(value).ok_or_else(|| {
            let (name, data_type, found) = (&key.name, key.data_type, value.type_name());
            GraphError::Schema(format!(
                "the key {name} is declared as {data_type:?}, which cannot hold the {found} {value}"
            ))
        })
    }

    /// How a value that was asked to be added as `asked` is added.
    pub(crate) fn cardinality(&self, key: KeyId, asked: Cardinality) -> Result<Cardinality> {
        match self.keys.get(&key) {
            Some(key) if asked != Cardinality::Single && asked != key.cardinality => {
                let (name, own, asked) = (&key.name, key.cardinality.name(), asked.name());
                Err(GraphError::Schema(format!(
                    "the key {name} is declared as {own}, so it cannot be written as {asked}"
                )))
            }
            _ => Ok(asked),
        }
    }

    pub(crate) fn check_edge_key(&self, key: KeyId) -> Result<()> {
        match self.keys.get(&key).filter(|key| key.cardinality != Cardinality::Single) {
            Some(key) => {
                Err(GraphError::Schema(format!("an edge cannot have the key {}, which takes several values", key.name)))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn is_static(&self, label: LabelId) -> bool {
        self.labels.get(&label).is_some_and(|label| label.is_static)
    }

    pub(crate) fn is_unidirected(&self, label: LabelId) -> bool {
        self.labels.get(&label).is_some_and(|label| label.unidirected)
    }

    pub(crate) fn multiplicity(&self, label: LabelId) -> Multiplicity {
        self.labels.get(&label).map_or(Multiplicity::Multi, |label| label.multiplicity)
    }

    /// The places that a new edge must have to itself.
    pub(crate) fn sole_edges(&self, from: VertexNumber, label: LabelId, to: VertexNumber) -> Vec<SoleEdge> {
        let multiplicity = self.multiplicity(label);
        let place = |scope| {
            let (vertex, columns) = match scope {
                Scope::Between if multiplicity == Multiplicity::Simple => (from, column::pairs(to, label)),
                Scope::Out if multiplicity.one_out() => (from, column::links(Side::Out, Some(label))),
                Scope::In if multiplicity.one_in() => (to, column::links(Side::In, Some(label))),
                _ => return None,
            };
            Some(SoleEdge { vertex, columns, scope })
        };
        Scope::ALL.into_iter().filter_map(place).collect()
    }

    pub(crate) fn lists_property(&self, label: LabelId, key: KeyId) -> bool {
        self.labels.get(&label).is_some_and(|label| label.properties.contains(&key))
    }

    pub(crate) fn lists_connection(&self, label: LabelId, from: LabelId, to: LabelId) -> bool {
        self.labels.get(&label).is_some_and(|label| label.connections.contains(&(from, to)))
    }

    /// When a vertex that is made at `now` expires.
    pub(crate) fn vertex_expiry(&self, now: u64, label: LabelId) -> Expiry {
        expiry_after(now, self.labels.get(&label).and_then(|label| label.ttl))
    }

    /// An edge goes no later than its ends.
    pub(crate) fn edge_expiry(&self, now: u64, label: LabelId, ends: [Expiry; 2]) -> Expiry {
        ends.into_iter().fold(self.vertex_expiry(now, label), earliest)
    }

    /// A property goes no later than its vertex.
    pub(crate) fn property_expiry(&self, now: u64, key: KeyId, vertex: Expiry) -> Expiry {
        earliest(vertex, expiry_after(now, self.keys.get(&key).and_then(|key| key.ttl)))
    }
}

fn expiry_after(now: u64, ttl: Option<Duration>) -> Expiry {
    ttl.map(|ttl| now.saturating_add(ttl.as_micros().try_into().unwrap_or(u64::MAX)).min(i64::MAX as u64))
}

/// Why a static vertex gets no property or edge after the transaction that made it.
pub(crate) fn static_refusal(id: &Id, label: &str) -> GraphError {
    GraphError::Schema(format!("the vertex {id} cannot be changed, since its label {label} is static"))
}

impl GraphOptions {
    pub(crate) fn makes_names(&self) -> bool {
        matches!(self.undeclared, Undeclared::Create | Undeclared::CreateList)
    }

    /// Where names are made on first use, so are constraints, and none can be broken.
    pub(crate) fn enforces_constraints(&self) -> bool {
        self.constraints && !self.makes_names()
    }

    /// Judges a property that its label does not list, where constraints are enforced. False if it is to be left out.
    pub(crate) fn allows_unlisted_property(&self, label: &str, key: &str) -> Result<bool> {
        match self.undeclared {
            _ if label == DEFAULT_VERTEX_LABEL => Ok(true),
            Undeclared::IgnoreProperty => Ok(false),
            _ => Err(GraphError::Schema(format!("the label {label} is not declared to have the key {key}"))),
        }
    }
}

/// Judges a connection that its label does not list, where constraints are enforced.
pub(crate) fn check_unlisted_connection(label: &str, from: &str, to: &str) -> Result<()> {
    if from == DEFAULT_VERTEX_LABEL || to == DEFAULT_VERTEX_LABEL {
        return Ok(());
    }
    Err(GraphError::Schema(format!("the edge label {label} is not declared to lead from {from} to {to}")))
}
