//! The schema's rules, as writes meet them.

use std::time::Duration;

use yanus_graph_codec::layout::{Expiry, Side, VertexHead, column};
use yanus_graph_codec::{Cardinality, KeyId, LabelId, Value, VertexNumber};
use yanus_kv_spi::{ByteRange, Slice, Tracking};

use super::Transaction;
use super::fetch::Source;
use super::sources::Heads;
use crate::schema::{DataType, Multiplicity, Rules, Undeclared};
use crate::{GraphError, NameKind, Result};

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
}

/// When something that is written at `now` expires.
pub(crate) fn expiry_after(now: u64, ttl: Option<Duration>) -> Expiry {
    ttl.map(|ttl| now.saturating_add(ttl.as_micros().try_into().unwrap_or(u64::MAX)).min(i64::MAX as u64))
}

impl Transaction {
    /// The cardinality with which a key is written when none is given, if the schema or the settings name one.
    pub fn default_cardinality(&self, key: &str) -> Option<Cardinality> {
        let declared = self.declared_key(key).map(|key| key.cardinality);
        declared.or((self.graph.options.undeclared == Undeclared::CreateList).then_some(Cardinality::List))
    }

    /// The type to which values of a key are converted, when they are written and when they are asked for.
    pub fn data_type(&self, key: &str) -> Option<DataType> {
        self.declared_key(key).map(|key| key.data_type)
    }

    fn declared_key(&self, key: &str) -> Option<&crate::schema::PropertyKey> {
        if self.rules.keys.is_empty() {
            return None;
        }
        self.rules.keys.get(&KeyId(self.rules.stored.bearer(self.graph.names.id(NameKind::Key, key)?)))
    }

    pub(super) async fn check_changeable(&mut self, vertex: VertexNumber, head: &VertexHead) -> Result<()> {
        if self.rules.labels.get(&head.label).is_some_and(|label| label.is_static) && !self.made.contains(&vertex) {
            let (id, label) = (&head.id, self.name(head.label.0).await?);
            return Err(GraphError::Schema(format!(
                "the vertex {id} cannot be changed, since its label {label} is static"
            )));
        }
        Ok(())
    }

    /// Where names are made on first use, so are constraints, and none can be broken.
    fn enforces_constraints(&self) -> bool {
        let options = &self.graph.options;
        options.constraints && matches!(options.undeclared, Undeclared::Refuse | Undeclared::IgnoreProperty)
    }

    /// Whether the elements of a label may have a key. False if the property is to be left out.
    pub(super) async fn allows_property(&mut self, label: LabelId, key: KeyId) -> Result<bool> {
        if !self.enforces_constraints()
            || self.rules.labels.get(&label).is_some_and(|label| label.properties.contains(&key))
        {
            return Ok(true);
        }
        let (label, key) = (self.name(label.0).await?, self.name(key.0).await?);
        match self.graph.options.undeclared {
            _ if label == super::DEFAULT_VERTEX_LABEL => Ok(true),
            Undeclared::IgnoreProperty => Ok(false),
            _ => Err(GraphError::Schema(format!("the label {label} is not declared to have the key {key}"))),
        }
    }

    pub(super) async fn check_connection(&mut self, label: LabelId, from: LabelId, to: LabelId) -> Result<()> {
        if !self.enforces_constraints()
            || self.rules.labels.get(&label).is_some_and(|label| label.connections.contains(&(from, to)))
        {
            return Ok(());
        }
        let (label, from, to) = (self.name(label.0).await?, self.name(from.0).await?, self.name(to.0).await?);
        if from == super::DEFAULT_VERTEX_LABEL || to == super::DEFAULT_VERTEX_LABEL {
            return Ok(());
        }
        Err(GraphError::Schema(format!("the edge label {label} is not declared to lead from {from} to {to}")))
    }

    /// Reads only where the label allows at most one edge, so never a supernode's.
    pub(super) async fn check_multiplicity(
        &mut self,
        from: VertexNumber,
        label: LabelId,
        to: VertexNumber,
    ) -> Result<()> {
        let multiplicity = self.rules.labels.get(&label).map_or(Multiplicity::Multi, |label| label.multiplicity);
        let places = [
            (multiplicity == Multiplicity::Simple, from, column::pairs(to, label), "between these vertices"),
            (multiplicity.one_out(), from, column::links(Side::Out, Some(label)), "out of its out vertex"),
            (multiplicity.one_in(), to, column::links(Side::In, Some(label)), "into its in vertex"),
        ];
        for (_, vertex, columns, place) in places.into_iter().filter(|&(limited, ..)| limited) {
            let slice = Slice { columns: ByteRange::prefix(columns), ..Heads.request(self.layout(), &[vertex]) };
            if !self.read_live(slice, Tracking::Guarded).await?.is_empty() {
                let label = self.name(label.0).await?;
                return Err(GraphError::Schema(format!(
                    "the label {label} is {multiplicity:?}, and there is already such an edge {place}"
                )));
            }
        }
        Ok(())
    }
}
