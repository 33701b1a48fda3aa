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
        let known = self.names.id(kind, name).map(|own| rules.stored.bearer(own));
        if known.is_some_and(|id| self.names.is_used(id)) {
            return Ok(known);
        }
        kind.check(name)?;
        let exempt =
            known.is_some_and(|id| rules.declares(id)) || (kind, name) == (NameKind::VertexLabel, DEFAULT_VERTEX_LABEL);
        match self.options.undeclared {
            Undeclared::IgnoreProperty if !exempt && kind == NameKind::Key => return Ok(None),
            Undeclared::IgnoreProperty | Undeclared::Refuse if !exempt => return Err(undeclared(kind, name)),
            _ => {}
        }
        let id = rules.stored.bearer(self.names.intern(&*self.backend, kind, name, true).await?);
        self.names.mark_used(&*self.backend, id).await?;
        Ok(Some(id))
    }
}

fn undeclared(kind: NameKind, name: &str) -> GraphError {
    GraphError::Schema(format!("the {} {name} is not declared, and schema.default forbids making it", kind.name()))
}
