//! The schema as it is stored, and as transactions consult it: by id.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use yanus_graph_codec::{KeyId, LabelId};
use yanus_kv_spi::{self as kv, CellAddress, Store, Tracking};

use super::mixed::Part;
use super::{IndexStatus, Multiplicity, PropertyKey, Schema, VectorMapping};
use crate::changes::LogSettings;
use crate::index::LiveIndex;
use crate::names::Names;
use crate::state::State;
use crate::{GraphError, NameKind, Result};

const SCHEMA: CellAddress =
    CellAddress { store: Store::System, key: Bytes::from_static(b"schema"), column: Bytes::new() };

/// One cell of JSON. Its version is in the state cell.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Stored {
    pub(crate) schema: Schema,
    /// The number under which each index keeps its entries, by name. None is used twice.
    pub(crate) index_ids: BTreeMap<String, u32>,
    /// The same for the fields of mixed indexes.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) parts: BTreeMap<String, Vec<Part>>,
    pub(crate) last_index_id: u32,
    /// Numbers whose entries are yet to be deleted.
    pub(crate) discarded: Vec<u32>,
    /// Those of them that a provider has vectors for.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) discarded_vectors: BTreeMap<u32, VectorMapping>,
    /// Names never change in their own list. A rename swaps two ids here: from a name's own id to the id that bears it.
    pub(crate) bearers: BTreeMap<u32, u32>,
    /// Whether anything ever had a time to live.
    pub(crate) expires: bool,
    pub(crate) change_log: Option<LogSettings>,
}

impl Stored {
    pub(crate) async fn read(txn: &mut kv::Transaction) -> Result<Self> {
        let Some(stored) = txn.get(&SCHEMA).await? else { return Ok(Self::default()) };
        serde_json::from_slice(&stored)
            .map_err(|error| GraphError::corrupt(format!("cannot decode the schema: {error}")))
    }

    pub(crate) fn write(&self, txn: &mut kv::Transaction) -> Result<()> {
        let json = serde_json::to_vec(self).map_err(|error| GraphError::Invalid(error.to_string()))?;
        Ok(txn.put(SCHEMA, json.into())?)
    }

    pub(crate) fn logs_changes(&self) -> bool {
        self.change_log.is_some_and(|log| log.on)
    }

    /// Whether the janitor has work that comes with time.
    pub(crate) fn needs_rounds(&self) -> bool {
        self.expires || self.change_log.is_some()
    }

    /// The id that bears the name whose own id is given.
    pub(crate) fn bearer(&self, own: u32) -> u32 {
        self.bearers.get(&own).copied().unwrap_or(own)
    }
}

/// One version of the schema.
#[derive(Default)]
pub(crate) struct Rules {
    pub(crate) version: u64,
    pub(crate) stored: Stored,
    pub(crate) keys: HashMap<KeyId, PropertyKey>,
    /// Vertex and edge labels, whose ids are distinct.
    pub(crate) labels: HashMap<LabelId, LabelRules>,
    /// Those that writes must keep current.
    pub(crate) indexes: Vec<Arc<LiveIndex>>,
    /// The reverse of [`Stored::bearers`].
    borne: HashMap<u32, u32>,
}

#[derive(Default)]
pub(crate) struct LabelRules {
    pub(crate) is_static: bool,
    pub(crate) multiplicity: Multiplicity,
    pub(crate) unidirected: bool,
    pub(crate) ttl: Option<Duration>,
    pub(crate) properties: HashSet<KeyId>,
    pub(crate) connections: HashSet<(LabelId, LabelId)>,
}

impl Rules {
    /// The schema in `txn`'s snapshot.
    pub(crate) async fn load(txn: &mut kv::Transaction, names: &Names) -> Result<Self> {
        let version = State::read(txn).await?.schema_version;
        let stored = if version == 0 { Stored::default() } else { Stored::read(txn).await? };
        names.refresh(txn, Tracking::Untracked).await?;
        Self::compile(version, stored, names)
    }

    pub(crate) fn compile(version: u64, stored: Stored, names: &Names) -> Result<Self> {
        let id = |kind, name: &String| {
            let own = names
                .id(kind, name)
                .ok_or_else(|| GraphError::corrupt(format!("the schema names {name}, which has no number")))?;
            Ok(stored.bearer(own))
        };
        let keys = |keys: &[String]| keys.iter().map(|key| id(NameKind::Key, key).map(KeyId)).collect::<Result<_>>();
        let vertex_label = |name| id(NameKind::VertexLabel, name).map(LabelId);
        let mut rules = Self { version, ..Self::default() };
        for key in &stored.schema.keys {
            rules.keys.insert(KeyId(id(NameKind::Key, &key.name)?), key.clone());
        }
        for label in &stored.schema.vertex_labels {
            let own = LabelRules {
                is_static: label.is_static,
                ttl: label.ttl,
                properties: keys(&label.properties)?,
                ..LabelRules::default()
            };
            rules.labels.insert(vertex_label(&label.name)?, own);
        }
        for label in &stored.schema.edge_labels {
            let connections = label.connections.iter().map(|(from, to)| Ok((vertex_label(from)?, vertex_label(to)?)));
            let own = LabelRules {
                is_static: false,
                multiplicity: label.multiplicity,
                unidirected: label.unidirected,
                ttl: label.ttl,
                properties: keys(&label.properties)?,
                connections: connections.collect::<Result<_>>()?,
            };
            rules.labels.insert(LabelId(id(NameKind::EdgeLabel, &label.name)?), own);
        }
        for index in stored.schema.indexes.iter().filter(|index| index.status != IndexStatus::Disabled) {
            if let Some(parts) = stored.parts.get(&index.name) {
                let whole = LiveIndex::new(index, 0, id)?;
                for ((part, mapping), at) in parts.iter().zip(&index.mappings).zip(0..) {
                    let field = whole.as_ref().map(|whole| whole.field(at, mapping, part.id, part.built));
                    rules.indexes.extend(field.map(Arc::new));
                }
                continue;
            }
            let number =
                stored.index_ids.get(&index.name).ok_or_else(|| GraphError::corrupt("an index has no number"))?;
            rules.indexes.extend(LiveIndex::new(index, *number, id)?.map(Arc::new));
        }
        rules.borne = stored.bearers.iter().map(|(&own, &bearer)| (bearer, own)).collect();
        Ok(Self { stored, ..rules })
    }

    /// The own id of the name that `id` bears.
    pub(crate) fn name_borne_by(&self, id: u32) -> u32 {
        self.borne.get(&id).copied().unwrap_or(id)
    }

    pub(crate) fn declares(&self, id: u32) -> bool {
        self.keys.contains_key(&KeyId(id)) || self.labels.contains_key(&LabelId(id))
    }

    /// Whether both give every name the same id and the same rules. Their indexes may differ.
    pub(crate) fn declares_same(&self, other: &Self) -> bool {
        let (own, others) = (&self.stored.schema, &other.stored.schema);
        (&own.keys, &own.vertex_labels, &own.edge_labels) == (&others.keys, &others.vertex_labels, &others.edge_labels)
            && self.stored.bearers == other.stored.bearers
    }

    /// Whether an index has yet to be built, or entries to be deleted.
    pub(crate) fn has_unfinished_work(&self) -> bool {
        !self.stored.discarded.is_empty() || self.indexes.iter().any(|index| !index.is_enabled())
    }
}
