//! The schema's rules, as a transaction's writes meet them.

use yanus_graph_codec::layout::VertexHead;
use yanus_graph_codec::{Cardinality, KeyId, LabelId, VertexNumber};
use yanus_kv_spi::{ByteRange, Slice, Tracking};

use super::Transaction;
use super::fetch::Source;
use super::sources::Heads;
use crate::schema::{DataType, Undeclared, check_unlisted_connection, static_refusal};
use crate::{NameKind, Result};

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

    /// Whether no vertex can have more than one value of a key.
    pub fn is_single(&self, key: &str) -> bool {
        self.declared_key(key).is_some_and(|key| key.cardinality == Cardinality::Single)
    }

    fn declared_key(&self, key: &str) -> Option<&crate::schema::PropertyKey> {
        if self.rules.keys.is_empty() {
            return None;
        }
        self.rules.keys.get(&KeyId(self.rules.stored.bearer(self.graph.names.id(NameKind::Key, key)?)))
    }

    pub(super) async fn check_changeable(&mut self, vertex: VertexNumber, head: &VertexHead) -> Result<()> {
        if self.rules.is_static(head.label) && !self.made.contains(&vertex) {
            return Err(static_refusal(&head.id, &self.name(head.label.0).await?));
        }
        Ok(())
    }

    /// Whether the elements of a label may have a key. False if the property is to be left out.
    pub(super) async fn allows_property(&mut self, label: LabelId, key: KeyId) -> Result<bool> {
        if !self.graph.options.enforces_constraints() || self.rules.lists_property(label, key) {
            return Ok(true);
        }
        let (label, key) = (self.name(label.0).await?, self.name(key.0).await?);
        self.graph.options.allows_unlisted_property(&label, &key)
    }

    pub(super) async fn check_connection(&mut self, label: LabelId, from: LabelId, to: LabelId) -> Result<()> {
        if !self.graph.options.enforces_constraints() || self.rules.lists_connection(label, from, to) {
            return Ok(());
        }
        check_unlisted_connection(&self.name(label.0).await?, &self.name(from.0).await?, &self.name(to.0).await?)
    }

    /// Reads only where the label allows at most one edge, so never a supernode's.
    pub(super) async fn check_multiplicity(
        &mut self,
        from: VertexNumber,
        label: LabelId,
        to: VertexNumber,
    ) -> Result<()> {
        for sole in self.rules.sole_edges(from, label, to) {
            let row = Heads.request(self.layout(), &[sole.vertex]);
            let slice = Slice { columns: ByteRange::prefix(sole.columns), ..row };
            if !self.read_live(slice, Tracking::Guarded).await?.is_empty() {
                return Err(sole.scope.refusal(&self.name(label.0).await?, self.rules.multiplicity(label)));
            }
        }
        Ok(())
    }
}
