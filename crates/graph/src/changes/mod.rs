//! The change log: every commit, once and whole, at a position that a reader can save.
//!
//! A commit blindly adds its [`record`] to the [`outbox`], so writers never contend. The [`sequencer`] moves pointers
//! from there into a numbered log, which a [`reader`] follows. A commit gets its position only once it can be seen, so
//! one that was held up lands behind no reader.

mod outbox;
mod reader;
mod record;
mod sequencer;

use std::time::{Duration, SystemTime};

pub use reader::{ChangeReader, Start};
pub(crate) use record::encode;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;
pub use yanus_graph_codec::layout::ElementKind;
use yanus_graph_codec::{Id, Value};

use crate::bulk::Loaded;
use crate::{Graph, Result};

/// One entry of the log.
#[derive(Clone, Debug, PartialEq)]
pub struct Commit {
    /// Counts from 0, with no gaps.
    pub position: u64,
    /// By the clock of the server that committed. It need not rise along the log.
    pub time: SystemTime,
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// What a transaction did, in its order.
    Transaction(Vec<Change>),
    /// A bulk load, whose elements are not listed.
    Load(Loaded),
    /// The log was switched on. Whatever was written while it was off is missing before this.
    Started,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub element: ChangedElement,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ChangedElement {
    pub id: Id,
    pub label: SmolStr,
    /// The ids of an edge's out and in vertex. A vertex has none.
    pub ends: Option<[Id; 2]>,
}

impl ChangedElement {
    pub fn kind(&self) -> ElementKind {
        if self.ends.is_some() { ElementKind::Edge } else { ElementKind::Vertex }
    }
}

/// `Key` is a name, except while a transaction is still under way.
#[derive(Clone, Debug, PartialEq)]
pub enum Action<Key = SmolStr> {
    /// Its properties follow as changes of their own.
    Added,
    /// Its properties, and a vertex's edges, have gone before as changes of their own.
    Dropped,
    /// A value was set, replaced or removed. On a vertex, `id` is that of the new property, or else of the removed one.
    Property { id: Option<Id>, key: Key, old: Option<Value>, new: Option<Value> },
    /// The same for a meta-property of the vertex property that has `id` and the key `of`.
    MetaProperty { id: Id, of: Key, key: Key, old: Option<Value>, new: Option<Value> },
}

/// Part of the stored schema, from when the log is first switched on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LogSettings {
    pub(crate) on: bool,
    /// Still applies to what is left once the log is off.
    pub(crate) retention: Duration,
}

impl Graph {
    /// How long the change log keeps a commit, or `None` if it is off.
    pub async fn change_log_retention(&self) -> Result<Option<Duration>> {
        Ok(self.latest_rules().await?.stored.change_log.filter(|log| log.on).map(|log| log.retention))
    }
}
