//! Changes the schema: in one serializable commit that aborts every older writer, on every server.

use std::sync::Arc;
use std::time::Duration;

use yanus_kv_spi::{self as kv, KvError, Tracking};

use super::edit::Editor;
use super::validate::validate;
use super::{EdgeLabel, Index, Mapping, PropertyKey, Rules, Schema, Stored, VertexLabel};
use crate::changes::Event;
use crate::graph::bookkeep;
use crate::index::{BuildProgress, OnProgress};
use crate::state::State;
use crate::{Graph, GraphError, NameKind, Result};

/// One change. Each can be made again to no effect, so a list of them is safe to repeat.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SchemaChange {
    /// Data that is already there must fit. To declare a name again in another way is an error.
    AddKey(PropertyKey),
    AddVertexLabel(VertexLabel),
    AddEdgeLabel(EdgeLabel),
    AddIndex(Index),
    /// Adds a field to a mixed index, whose other fields stay in use while it is built.
    AddField {
        index: String,
        key: String,
        mapping: Mapping,
    },
    /// Applies to what is written from now on.
    SetTtl {
        kind: NameKind,
        name: String,
        ttl: Option<Duration>,
    },
    /// Lets the elements of a label have these keys, where constraints are enforced.
    AllowProperties {
        kind: NameKind,
        label: String,
        keys: Vec<String>,
    },
    AllowConnection {
        label: String,
        from: String,
        to: String,
    },
    Rename {
        kind: NameKind,
        from: String,
        to: String,
    },
    RenameIndex {
        from: String,
        to: String,
    },
    DisableIndex(String),
    /// Builds a disabled index anew.
    EnableIndex(String),
    /// Enables the index, and goes over every element again even if it was enabled.
    Reindex(String),
    DropIndex(String),
    /// Switches the [change log](crate::changes) on, to keep each commit for this long, or with `None` off.
    SetChangeLog {
        retention: Option<Duration>,
    },
}

impl From<PropertyKey> for SchemaChange {
    fn from(key: PropertyKey) -> Self {
        Self::AddKey(key)
    }
}

impl From<VertexLabel> for SchemaChange {
    fn from(label: VertexLabel) -> Self {
        Self::AddVertexLabel(label)
    }
}

impl From<EdgeLabel> for SchemaChange {
    fn from(label: EdgeLabel) -> Self {
        Self::AddEdgeLabel(label)
    }
}

impl From<Index> for SchemaChange {
    fn from(index: Index) -> Self {
        Self::AddIndex(index)
    }
}

impl Graph {
    /// What is declared now.
    pub async fn schema(&self) -> Result<Schema> {
        Ok(self.latest_rules().await?.stored.schema.clone())
    }

    /// The labels or keys that are declared or have been written, in the order of their first use.
    pub async fn names_in_use(&self, kind: NameKind) -> Result<Vec<String>> {
        let rules = self.latest_rules().await?;
        let in_use = self.names.ids_of(kind).into_iter().filter(|&id| self.names.is_used(id) || rules.declares(id));
        Ok(in_use.filter_map(|id| self.names.name(rules.name_borne_by(id))).map(String::from).collect())
    }

    /// Makes all the changes or none, then waits until the indexes that they add or enable are built.
    ///
    /// A build goes on if this future is dropped, and after a crash when the graph is next opened. One that meets
    /// duplicates in a unique index, or a value that is no fit vector, drops that index and fails.
    pub async fn change_schema(&self, changes: &[SchemaChange]) -> Result<()> {
        self.change_schema_with_progress(changes, |_| {}).await
    }

    pub async fn change_schema_with_progress(
        &self,
        changes: &[SchemaChange],
        progress: impl Fn(BuildProgress<'_>) + Send + Sync + 'static,
    ) -> Result<()> {
        for (kind, name) in changes.iter().flat_map(SchemaChange::names) {
            self.names.intern(&*self.backend, kind, name, false).await?;
        }
        for mapping in changes.iter().flat_map(SchemaChange::mappings) {
            if let Mapping::Vector(mapping) = mapping {
                self.engines.check(mapping)?;
            }
        }
        let (graph, owned) = (self.clone(), changes.to_vec());
        let edit = move |stored: &mut Stored| {
            owned.iter().try_for_each(|change| Editor { stored, names: &graph.names }.apply(change))?;
            stored.check_field_types()
        };
        let rules = self.edit_schema(edit).await?;

        let progress: OnProgress = Arc::new(progress);
        for change in changes {
            let (SchemaChange::AddIndex(Index { name, .. })
            | SchemaChange::AddField { index: name, .. }
            | SchemaChange::EnableIndex(name)
            | SchemaChange::Reindex(name)) = change
            else {
                continue;
            };
            let again = matches!(change, SchemaChange::Reindex(_));
            for index in rules.indexes.iter().filter(|index| index.name == *name && (again || !index.is_enabled())) {
                self.janitor()?.build(index.clone(), progress.clone()).await?;
            }
        }
        if !rules.stored.discarded.is_empty() {
            self.purge_discarded().await?;
        }
        if rules.stored.needs_rounds() {
            self.janitor()?;
        }
        Ok(())
    }

    /// Commits an edit of the stored schema, and returns the schema after it.
    pub(crate) async fn edit_schema(
        &self,
        edit: impl Fn(&mut Stored) -> Result<()> + Send + Sync + 'static,
    ) -> Result<Arc<Rules>> {
        let graph = self.clone();
        // In a task of its own, so that a commit is always followed by the swap of the rules in memory.
        let task = tokio::spawn(async move { bookkeep(&*graph.backend, |txn| graph.try_edit(txn, &edit)).await });
        task.await.map_err(|_| KvError::Closed)?
    }

    async fn try_edit(
        &self,
        mut txn: kv::Transaction,
        edit: &(impl Fn(&mut Stored) -> Result<()> + Sync),
    ) -> Result<Arc<Rules>> {
        let mut state = State::read(&mut txn).await?;
        if state.fence.is_some() {
            return Err(GraphError::Fenced);
        }
        // Tracked, since what has been written under a name decides what may be done to it.
        self.names.refresh(&mut txn, Tracking::Tracked).await?;
        let before = Rules::compile(state.schema_version, Stored::read(&mut txn).await?, &self.names)?;
        let mut stored = before.stored.clone();
        edit(&mut stored)?;
        if stored == before.stored {
            return Ok(self.adopt(before).await);
        }
        state.schema_version += 1;
        stored.write(&mut txn)?;
        state.write(&mut txn)?;
        if stored.logs_changes() && !before.stored.logs_changes() {
            self.log(&mut txn, &Event::Started).await?;
        }
        let after = Arc::new(Rules::compile(state.schema_version, stored, &self.names)?);
        let txn = validate(self, txn, &before, &after).await?;

        // No transaction of a local graph may take its snapshot between the commit and the swap.
        let mut current = self.rules.write().await;
        txn.commit().await?;
        *current = after.clone();
        Ok(after)
    }

    /// The schema as stored now, which another server may have changed.
    pub(crate) async fn latest_rules(&self) -> Result<Arc<Rules>> {
        if !self.features.remote {
            return Ok(self.rules.read().await.clone());
        }
        let load = |mut txn| async move { Rules::load(&mut txn, &self.names).await };
        Ok(self.adopt(bookkeep(&*self.backend, load).await?).await)
    }

    /// Uses a schema that was read from the store, unless a later one is known.
    pub(crate) async fn adopt(&self, rules: Rules) -> Arc<Rules> {
        let (rules, mut current) = (Arc::new(rules), self.rules.write().await);
        if rules.version > current.version {
            *current = rules.clone();
        }
        rules
    }

    pub(crate) async fn mark_built(&self, id: u32) -> Result<()> {
        let enable = move |stored: &mut Stored| {
            stored.mark_built(id);
            Ok(())
        };
        self.edit_schema(enable).await.map(drop)
    }
}
