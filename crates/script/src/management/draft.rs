//! One management transaction: its changes, and the schema as its getters should see it.

use std::sync::Arc;

use parking_lot::Mutex;
use yanus_graph::schema::{Index, IndexStatus, Schema, SchemaChange};
use yanus_graph::{Graph, NameKind};

use crate::Result;
use crate::error::fault;

const MOST_CHANGES: usize = 20_000;

pub(crate) type SharedDraft = Arc<Mutex<Draft>>;

pub(crate) struct Draft {
    pub graph: Graph,
    /// Has the definitions that were added here. Whether the changes fit together is checked when they are committed.
    pub schema: Schema,
    /// Declared or written, as JanusGraph declares a name when it is first written.
    names: Vec<(NameKind, String)>,
    pub changes: Vec<SchemaChange>,
    /// The kind, or `None` for an index, and the name before and after.
    pub renames: Vec<(Option<NameKind>, String, String)>,
    pub is_open: bool,
}

impl Draft {
    pub async fn of(graph: &Graph) -> Result<Self> {
        let (schema, mut names) = (graph.schema().await?, Vec::new());
        for kind in [NameKind::VertexLabel, NameKind::EdgeLabel, NameKind::Key] {
            names.extend(graph.names_in_use(kind).await?.into_iter().map(|name| (kind, name)));
        }
        Ok(Self { graph: graph.clone(), schema, names, changes: Vec::new(), renames: Vec::new(), is_open: true })
    }

    pub fn check_open(&self) -> Result<()> {
        if self.is_open {
            Ok(())
        } else {
            Err(fault("this management transaction has ended; call `graph.openManagement()` again"))
        }
    }

    pub fn names(&self, kind: NameKind) -> impl Iterator<Item = &str> {
        self.names.iter().filter(move |(own, _)| *own == kind).map(|(_, name)| name.as_str())
    }

    pub fn has(&self, kind: NameKind, name: &str) -> bool {
        self.names(kind).any(|own| own == name)
    }

    pub fn index(&self, name: &str) -> Option<&Index> {
        self.schema.indexes.iter().find(|index| index.name == name)
    }

    /// Whether the graph does not have the index until this is committed.
    pub fn adds_index(&self, name: &str) -> bool {
        self.changes.iter().any(|change| match change {
            SchemaChange::AddIndex(Index { name: own, .. }) | SchemaChange::RenameIndex { to: own, .. } => own == name,
            _ => false,
        })
    }

    pub fn push(&mut self, change: SchemaChange) -> Result<()> {
        if self.changes.len() == MOST_CHANGES {
            return Err(fault(format!("a management transaction may hold {MOST_CHANGES} changes at most")));
        }
        let schema = &mut self.schema;
        match &change {
            SchemaChange::AddKey(key) => {
                add(&mut schema.keys, key, |own| own.name == key.name);
                self.add_name(NameKind::Key, &key.name)?;
            }
            SchemaChange::AddVertexLabel(label) => {
                add(&mut schema.vertex_labels, label, |own| own.name == label.name);
                self.add_name(NameKind::VertexLabel, &label.name)?;
            }
            SchemaChange::AddEdgeLabel(label) => {
                add(&mut schema.edge_labels, label, |own| own.name == label.name);
                self.add_name(NameKind::EdgeLabel, &label.name)?;
            }
            SchemaChange::AddIndex(index) => add(&mut schema.indexes, index, |own| own.name == index.name),
            SchemaChange::AddField { index, key, mapping } => {
                let is_new = |own: &&mut Index| own.is_mixed() && own.fields().all(|own| own != (key, mapping));
                if let Some(own) = schema.indexes.iter_mut().find(|own| own.name == *index).filter(is_new) {
                    *own = own.clone().field(key, mapping.clone());
                }
            }
            SchemaChange::Rename { kind, from, to } => self.rename(Some(*kind), from, to),
            SchemaChange::RenameIndex { from, to } => self.rename(None, from, to),
            SchemaChange::DisableIndex(name) => schema
                .indexes
                .iter_mut()
                .filter(|own| own.name == *name)
                .for_each(|own| own.status = IndexStatus::Disabled),
            SchemaChange::DropIndex(name) => schema.indexes.retain(|own| own.name != *name),
            _ => {}
        }
        self.changes.push(change);
        Ok(())
    }

    fn add_name(&mut self, kind: NameKind, name: &str) -> Result<()> {
        kind.check(name)?;
        add(&mut self.names, &(kind, name.into()), |own| own.0 == kind && own.1 == name);
        Ok(())
    }

    fn rename(&mut self, kind: Option<NameKind>, from: &str, to: &str) {
        let schema = &mut self.schema;
        let declared: Vec<_> = match kind {
            Some(NameKind::Key) => schema.keys.iter_mut().map(|own| &mut own.name).collect(),
            Some(NameKind::VertexLabel) => schema.vertex_labels.iter_mut().map(|own| &mut own.name).collect(),
            Some(NameKind::EdgeLabel) => schema.edge_labels.iter_mut().map(|own| &mut own.name).collect(),
            None => schema.indexes.iter_mut().map(|own| &mut own.name).collect(),
        };
        let listed = self.names.iter_mut().filter(|(own, _)| Some(*own) == kind).map(|(_, name)| name);
        listed.chain(declared).filter(|name| *name == from).for_each(|name| *name = to.into());
        self.renames.push((kind, from.into(), to.into()));
    }
}

fn add<T: Clone>(items: &mut Vec<T>, item: &T, is_same: impl Fn(&T) -> bool) {
    if !items.iter().any(is_same) {
        items.push(item.clone());
    }
}
