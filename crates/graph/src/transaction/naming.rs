//! Labels and keys as one transaction sees them, through its version of the schema.

use smol_str::SmolStr;
use yanus_kv_spi::Tracking;

use super::Transaction;
use crate::schema::{Rules, Undeclared};
use crate::{Graph, GraphError, NameKind, Result};

pub const DEFAULT_VERTEX_LABEL: &str = "vertex";

impl Transaction {
    /// The id of a label or key, or `None` if nothing can have it.
    ///
    /// A writing transaction makes the name. Its reads then cover the cells where that name would be, so it conflicts
    /// with a concurrent first use as with any other.
    pub async fn name_id(&mut self, kind: NameKind, name: &str) -> Result<Option<u32>> {
        let own = match self.graph.names.id(kind, name) {
            None if kind.check(name).is_ok() => Box::pin(self.unknown_name(kind, name)).await?,
            known => known,
        };
        Ok(own.map(|own| self.rules.stored.bearer(own)))
    }

    async fn unknown_name(&mut self, kind: NameKind, name: &str) -> Result<Option<u32>> {
        if self.writable {
            return self.graph.names.intern(&*self.graph.backend, kind, name, false).await.map(Some);
        }
        if !self.names_current {
            self.refresh_names().await?;
        }
        Ok(self.graph.names.id(kind, name))
    }

    /// The label or key that stored data refers to.
    pub async fn name(&mut self, id: u32) -> Result<SmolStr> {
        let own = self.rules.name_borne_by(id);
        if let Some(name) = self.graph.names.name(own) {
            return Ok(name);
        }
        Box::pin(self.refresh_names()).await?;
        self.graph.names.name(own).ok_or_else(|| GraphError::corrupt(format!("no label or key has the number {id}")))
    }

    /// The id of a label that is about to be written.
    pub(super) async fn label_to_write(&mut self, kind: NameKind, name: &str) -> Result<u32> {
        self.name_to_write(kind, name).await?.ok_or_else(|| undeclared(kind, name))
    }

    /// The id of a name that is about to be written, or `None` for a key whose properties are left out.
    pub(super) async fn name_to_write(&mut self, kind: NameKind, name: &str) -> Result<Option<u32>> {
        self.check_writable()?;
        self.graph.name_to_write(&self.rules, kind, name).await
    }

    async fn refresh_names(&mut self) -> Result<()> {
        self.graph.names.refresh(&mut self.kv, Tracking::Untracked).await?;
        self.names_current = true;
        Ok(())
    }
}

impl Graph {
    /// As [`Transaction::name_to_write`], under the given schema.
    pub(crate) async fn name_to_write(&self, rules: &Rules, kind: NameKind, name: &str) -> Result<Option<u32>> {
        let known = self.known_name(rules, kind, name);
        if known.is_some_and(|id| self.names.is_used(id)) {
            return Ok(known);
        }
        if !self.may_write_name(rules, kind, name, known)? {
            return Ok(None);
        }
        let id = rules.stored.bearer(self.names.intern(&*self.backend, kind, name, true).await?);
        self.names.mark_used(&*self.backend, id).await?;
        Ok(Some(id))
    }

    /// The id that bears a name, if this process knows of one.
    pub(crate) fn known_name(&self, rules: &Rules, kind: NameKind, name: &str) -> Option<u32> {
        self.names.id(kind, name).map(|own| rules.stored.bearer(own))
    }

    /// Judges a name by `schema.default`, and makes nothing. False for a key whose properties are left out.
    pub(crate) fn may_write_name(&self, rules: &Rules, kind: NameKind, name: &str, known: Option<u32>) -> Result<bool> {
        kind.check(name)?;
        let allowed = self.options.makes_names()
            || known.is_some_and(|id| rules.declares(id) || self.names.is_used(id))
            || (kind, name) == (NameKind::VertexLabel, DEFAULT_VERTEX_LABEL);
        let may_be_left_out = self.options.undeclared == Undeclared::IgnoreProperty && kind == NameKind::Key;
        if allowed || may_be_left_out { Ok(allowed) } else { Err(undeclared(kind, name)) }
    }
}

fn undeclared(kind: NameKind, name: &str) -> GraphError {
    GraphError::Schema(format!("the {} {name} is not declared, and schema.default forbids making it", kind.name()))
}
