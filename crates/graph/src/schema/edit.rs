//! What each change does to the stored schema, and when it is refused.

use std::time::Duration;

use yanus_graph_codec::Direction;

use super::{
    DataType, EdgeLabel, Index, IndexOn, IndexStatus, Mapping, PropertyKey, SchemaChange, Stored, VertexLabel,
};
use crate::changes::LogSettings;
use crate::names::Names;
use crate::{GraphError, NameKind, Result};

const MOST_INDEX_KEYS: usize = 16;

fn refuse<T>(reason: String) -> Result<T> {
    Err(GraphError::Schema(reason))
}

impl SchemaChange {
    /// The labels and keys that it mentions.
    pub(super) fn names(&self) -> Vec<(NameKind, &str)> {
        use NameKind::{EdgeLabel, Key, VertexLabel};
        fn of(kind: NameKind, names: &[String]) -> impl Iterator<Item = (NameKind, &str)> {
            names.iter().map(move |name| (kind, name.as_str()))
        }
        match self {
            Self::AddKey(key) => vec![(Key, &key.name)],
            Self::AddVertexLabel(label) => of(Key, &label.properties).chain([(VertexLabel, &*label.name)]).collect(),
            Self::AddEdgeLabel(label) => {
                let ends = label.connections.iter().flat_map(|(from, to)| [(VertexLabel, &**from), (VertexLabel, to)]);
                of(Key, &label.properties).chain(ends).chain([(EdgeLabel, &*label.name)]).collect()
            }
            Self::AddIndex(index) => {
                of(Key, &index.keys).chain(index.on.name().map(|(kind, name)| (kind, &**name))).collect()
            }
            Self::AddField { key, .. } => vec![(Key, key)],
            Self::SetTtl { kind, name, .. } => vec![(*kind, name)],
            Self::AllowProperties { kind, label, keys } => of(Key, keys).chain([(*kind, &**label)]).collect(),
            Self::AllowConnection { label, from, to } => {
                vec![(EdgeLabel, label), (VertexLabel, from), (VertexLabel, to)]
            }
            Self::Rename { kind, from, to } => vec![(*kind, from), (*kind, to)],
            Self::RenameIndex { .. }
            | Self::DisableIndex(_)
            | Self::EnableIndex(_)
            | Self::Reindex(_)
            | Self::SetChangeLog { .. }
            | Self::DropIndex(_) => Vec::new(),
        }
    }

    pub(super) fn mappings(&self) -> &[Mapping] {
        match self {
            Self::AddIndex(index) => &index.mappings,
            Self::AddField { mapping, .. } => std::slice::from_ref(mapping),
            _ => &[],
        }
    }
}

/// The label or key that an [`IndexOn`] is restricted to.
macro_rules! restriction {
    ($on:expr, $borrow:ident) => {
        match $on {
            IndexOn::Vertices { label } => label.$borrow().map(|label| (NameKind::VertexLabel, label)),
            IndexOn::Edges { label } => label.$borrow().map(|label| (NameKind::EdgeLabel, label)),
            IndexOn::EdgesOfVertex { label, .. } => Some((NameKind::EdgeLabel, label)),
            IndexOn::PropertiesOfVertex { key } => Some((NameKind::Key, key)),
        }
    };
}

impl IndexOn {
    pub(crate) fn name(&self) -> Option<(NameKind, &String)> {
        restriction!(self, as_ref)
    }
}

pub(super) struct Editor<'a> {
    pub(super) stored: &'a mut Stored,
    /// Has every name that the change mentions.
    pub(super) names: &'a Names,
}

impl Editor<'_> {
    pub(super) fn apply(&mut self, change: &SchemaChange) -> Result<()> {
        match change {
            SchemaChange::AddKey(key) => self.add_key(key),
            SchemaChange::AddVertexLabel(label) => self.add_vertex_label(label),
            SchemaChange::AddEdgeLabel(label) => self.add_edge_label(label),
            SchemaChange::AddIndex(index) => self.add_index(index),
            SchemaChange::AddField { index, key, mapping } => self.add_field(index, key, mapping),
            SchemaChange::SetTtl { kind, name, ttl } => self.set_ttl(*kind, name, *ttl),
            SchemaChange::AllowProperties { kind, label, keys } => self.allow_properties(*kind, label, keys),
            SchemaChange::AllowConnection { label, from, to } => {
                add_new(&mut self.edge_label(label).connections, &[(from.clone(), to.clone())]);
                Ok(())
            }
            SchemaChange::Rename { kind, from, to } => self.rename(*kind, from, to),
            SchemaChange::RenameIndex { from, to } => self.rename_index(from, to),
            SchemaChange::DisableIndex(name) => self.set_status(name, IndexStatus::Disabled),
            SchemaChange::EnableIndex(name) | SchemaChange::Reindex(name) => {
                self.set_status(name, IndexStatus::Building)
            }
            SchemaChange::SetChangeLog { retention } => self.set_change_log(*retention),
            SchemaChange::DropIndex(name) => {
                self.stored.drop_index(name);
                Ok(())
            }
        }
    }

    fn add_key(&mut self, key: &PropertyKey) -> Result<()> {
        let own = self.key(&key.name, Some(key));
        if (own.data_type, own.cardinality) != (key.data_type, key.cardinality) {
            let (data_type, cardinality) = (own.data_type, own.cardinality.name());
            return refuse(format!("the key {} is already declared as {data_type:?}, {cardinality}", key.name));
        }
        key.ttl.map_or(Ok(()), |ttl| self.set_ttl(NameKind::Key, &key.name, Some(ttl)))
    }

    fn add_vertex_label(&mut self, label: &VertexLabel) -> Result<()> {
        let is_new = !self.is_declared(NameKind::VertexLabel, &label.name);
        let own = self.vertex_label(&label.name);
        if !is_new && own.is_static != label.is_static {
            return refuse(format!("the vertex label {} is already declared in another way", label.name));
        }
        own.is_static = label.is_static;
        self.allow_properties(NameKind::VertexLabel, &label.name, &label.properties)?;
        label.ttl.map_or(Ok(()), |ttl| self.set_ttl(NameKind::VertexLabel, &label.name, Some(ttl)))
    }

    fn add_edge_label(&mut self, label: &EdgeLabel) -> Result<()> {
        let (name, is_new) = (&label.name, !self.is_declared(NameKind::EdgeLabel, &label.name));
        if label.unidirected && label.multiplicity.one_in() {
            return refuse(format!("the edge label {name} is unidirected, so it cannot limit a vertex's in edges"));
        }
        if label.unidirected && is_new && self.is_used(NameKind::EdgeLabel, name) {
            return refuse(format!("the edge label {name} is in use, so it cannot become unidirected"));
        }
        let own = self.edge_label(name);
        if !is_new && (own.multiplicity, own.unidirected) != (label.multiplicity, label.unidirected) {
            return refuse(format!("the edge label {name} is already declared in another way"));
        }
        (own.multiplicity, own.unidirected) = (label.multiplicity, label.unidirected);
        add_new(&mut own.connections, &label.connections);
        self.allow_properties(NameKind::EdgeLabel, name, &label.properties)?;
        label.ttl.map_or(Ok(()), |ttl| self.set_ttl(NameKind::EdgeLabel, name, Some(ttl)))
    }

    fn allow_properties(&mut self, kind: NameKind, label: &str, keys: &[String]) -> Result<()> {
        let is_multiple =
            |key: &&PropertyKey| keys.contains(&key.name) && key.cardinality != yanus_graph_codec::Cardinality::Single;
        let own = match (kind, self.stored.schema.keys.iter().find(is_multiple)) {
            (NameKind::Key, _) => return refuse(format!("{label} is a key, and only labels have properties declared")),
            (NameKind::EdgeLabel, Some(key)) => {
                return refuse(format!("an edge cannot have the key {}, which takes several values", key.name));
            }
            (NameKind::EdgeLabel, None) => &mut self.edge_label(label).properties,
            (NameKind::VertexLabel, _) => &mut self.vertex_label(label).properties,
        };
        add_new(own, keys);
        Ok(())
    }

    fn set_ttl(&mut self, kind: NameKind, name: &str, ttl: Option<Duration>) -> Result<()> {
        let ttl = ttl.filter(|ttl| !ttl.is_zero());
        self.stored.expires |= ttl.is_some();
        match kind {
            NameKind::Key => self.key(name, None).ttl = ttl,
            NameKind::EdgeLabel => self.edge_label(name).ttl = ttl,
            NameKind::VertexLabel if ttl.is_some() && !self.vertex_label(name).is_static => {
                return refuse(format!("the vertex label {name} must be static to have a time to live"));
            }
            NameKind::VertexLabel => self.vertex_label(name).ttl = ttl,
        }
        Ok(())
    }

    fn set_change_log(&mut self, retention: Option<Duration>) -> Result<()> {
        self.stored.change_log = match retention {
            Some(Duration::ZERO) => return refuse("the change log needs a retention above zero".into()),
            Some(retention) => Some(LogSettings { on: true, retention }),
            None => self.stored.change_log.map(|log| LogSettings { on: false, ..log }),
        };
        Ok(())
    }

    fn add_index(&mut self, index: &Index) -> Result<()> {
        let name = &index.name;
        if let Some(own) = self.stored.schema.indexes.iter().find(|own| own.name == *name) {
            // A mixed index may have been given more fields since.
            let same = *own == Index { status: own.status, ..index.clone() }
                || (index.is_mixed() && (&own.on, own.unique) == (&index.on, index.unique))
                    && index.fields().all(|field| own.fields().any(|own| own == field));
            return if same { Ok(()) } else { refuse(format!("there is already another index named {name}")) };
        }
        let is_centric = matches!(index.on, IndexOn::EdgesOfVertex { .. } | IndexOn::PropertiesOfVertex { .. });
        let repeats = index.keys.iter().enumerate().any(|(position, key)| index.keys[..position].contains(key));
        if index.is_mixed() {
            index.check_mixed()?;
        } else if name.is_empty() || repeats || !(1..=MOST_INDEX_KEYS).contains(&index.keys.len()) {
            return refuse(format!("an index needs a name and 1 to {MOST_INDEX_KEYS} different keys"));
        }
        if is_centric && index.unique {
            return refuse(format!("the vertex-centric index {name} cannot be unique"));
        }
        if let IndexOn::EdgesOfVertex { label, direction: Direction::In } = &index.on
            && self.stored.schema.edge_labels.iter().any(|own| own.name == *label && own.unidirected)
        {
            return refuse(format!("the edge label {label} is unidirected, so its in edges cannot be indexed"));
        }
        self.stored.schema.indexes.push(Index { status: IndexStatus::Disabled, ..index.clone() });
        self.set_status(name, IndexStatus::Building)
    }

    fn add_field(&mut self, name: &str, key: &str, mapping: &Mapping) -> Result<()> {
        let indexes = &mut self.stored.schema.indexes;
        let Some(index) = indexes.iter_mut().find(|index| index.name == name && index.is_mixed()) else {
            return refuse(format!("there is no mixed index named {name}"));
        };
        if !index.fields().any(|(own, how)| own == key && how == mapping) {
            *index = index.clone().field(key, mapping.clone());
        }
        index.check_mixed()?;
        if index.status == IndexStatus::Disabled { Ok(()) } else { self.set_status(name, IndexStatus::Building) }
    }

    /// A disabled index has no number. `Building` leaves one that is enabled as it is.
    fn set_status(&mut self, name: &str, status: IndexStatus) -> Result<()> {
        let Some(position) = self.stored.schema.indexes.iter().position(|index| index.name == name) else {
            return refuse(format!("there is no index named {name}"));
        };
        let index = &self.stored.schema.indexes[position];
        let label_is_used = index.on.name().is_none_or(|(kind, name)| self.is_used(kind, name));
        let empty: Vec<bool> =
            index.keys.iter().map(|key| !(label_is_used && self.is_used(NameKind::Key, key))).collect();
        let status = if status == IndexStatus::Disabled {
            self.stored.discard(name);
            status
        } else if index.is_mixed() {
            self.stored.number_fields(position, &empty);
            return Ok(());
        } else if index.status == IndexStatus::Disabled {
            let may_have_entries = !matches!(index.on, IndexOn::PropertiesOfVertex { .. }) && !empty[0];
            self.stored.last_index_id += 1;
            self.stored.index_ids.insert(name.into(), self.stored.last_index_id);
            if may_have_entries { status } else { IndexStatus::Enabled }
        } else {
            index.status
        };
        self.stored.schema.indexes[position].status = status;
        Ok(())
    }

    fn rename_index(&mut self, from: &str, to: &str) -> Result<()> {
        let position = |name| self.stored.schema.indexes.iter().position(|index| index.name == name);
        match (position(from), position(to)) {
            (None, Some(_)) => {}
            (None, None) => return refuse(format!("there is no index named {from}")),
            (Some(_), Some(_)) => return refuse(format!("there is already an index named {to}")),
            (Some(position), None) => {
                self.stored.schema.indexes[position].name = to.into();
                let id = self.stored.index_ids.remove(from);
                self.stored.index_ids.extend(id.map(|id| (to.into(), id)));
                let parts = self.stored.parts.remove(from);
                self.stored.parts.extend(parts.map(|parts| (to.into(), parts)));
            }
        }
        Ok(())
    }

    fn rename(&mut self, kind: NameKind, from: &str, to: &str) -> Result<()> {
        let mut exists = |name| self.is_used(kind, name) || self.mentions(kind).iter().any(|own| *own == name);
        match (exists(from), exists(to)) {
            (false, true) => return Ok(()),
            (false, false) => return refuse(format!("there is no {} named {from}", kind.name())),
            (true, true) => return refuse(format!("there is already a {} named {to}", kind.name())),
            (true, false) => {}
        }
        self.mentions(kind).into_iter().filter(|own| *own == from).for_each(|own| *own = to.into());
        if let Some((from, to)) = self.names.id(kind, from).zip(self.names.id(kind, to)) {
            let swapped = [(from, self.stored.bearer(to)), (to, self.stored.bearer(from))];
            self.stored.bearers.extend(swapped);
        }
        Ok(())
    }

    /// Every place in the schema that holds a name of this kind.
    fn mentions(&mut self, kind: NameKind) -> Vec<&mut String> {
        let (schema, mut all) = (&mut self.stored.schema, Vec::new());
        all.extend(schema.keys.iter_mut().map(|key| (NameKind::Key, &mut key.name)));
        for VertexLabel { name, properties, .. } in &mut schema.vertex_labels {
            all.push((NameKind::VertexLabel, name));
            all.extend(properties.iter_mut().map(|key| (NameKind::Key, key)));
        }
        for EdgeLabel { name, properties, connections, .. } in &mut schema.edge_labels {
            all.push((NameKind::EdgeLabel, name));
            all.extend(properties.iter_mut().map(|key| (NameKind::Key, key)));
            all.extend(
                connections.iter_mut().flat_map(|(from, to)| [from, to]).map(|end| (NameKind::VertexLabel, end)),
            );
        }
        for Index { on, keys, .. } in &mut schema.indexes {
            all.extend(keys.iter_mut().map(|key| (NameKind::Key, key)).chain(restriction!(on, as_mut)));
        }
        all.into_iter().filter(|&(own, _)| own == kind).map(|(_, name)| name).collect()
    }

    fn is_used(&self, kind: NameKind, name: &str) -> bool {
        self.names.id(kind, name).is_some_and(|own| self.names.is_used(self.stored.bearer(own)))
    }

    fn is_declared(&self, kind: NameKind, name: &str) -> bool {
        let schema = &self.stored.schema;
        match kind {
            NameKind::Key => schema.keys.iter().any(|key| key.name == name),
            NameKind::VertexLabel => schema.vertex_labels.iter().any(|label| label.name == name),
            NameKind::EdgeLabel => schema.edge_labels.iter().any(|label| label.name == name),
        }
    }

    /// The key's declaration. If it has none it gets `new`, or one that takes any value.
    fn key(&mut self, name: &str, new: Option<&PropertyKey>) -> &mut PropertyKey {
        let new = || new.cloned().unwrap_or_else(|| PropertyKey::new(name, DataType::Any));
        find_or_add(&mut self.stored.schema.keys, |key| key.name == name, new)
    }

    fn vertex_label(&mut self, name: &str) -> &mut VertexLabel {
        find_or_add(&mut self.stored.schema.vertex_labels, |label| label.name == name, || VertexLabel::new(name))
    }

    fn edge_label(&mut self, name: &str) -> &mut EdgeLabel {
        find_or_add(&mut self.stored.schema.edge_labels, |label| label.name == name, || EdgeLabel::new(name))
    }
}

impl Stored {
    pub(crate) fn drop_index(&mut self, name: &str) {
        self.discard(name);
        self.schema.indexes.retain(|index| index.name != name);
    }
}

fn find_or_add<T>(items: &mut Vec<T>, is_it: impl FnMut(&T) -> bool, new: impl FnOnce() -> T) -> &mut T {
    let position = items.iter().position(is_it).unwrap_or_else(|| {
        items.push(new());
        items.len() - 1
    });
    &mut items[position]
}

fn add_new<T: Clone + PartialEq>(own: &mut Vec<T>, items: &[T]) {
    for item in items {
        find_or_add(own, |own| own == item, || item.clone());
    }
}
