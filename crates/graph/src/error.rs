//! What can go wrong in a graph, sorted by what the caller does next.

use yanus_coordination::CoordinationError;
use yanus_graph_codec::layout::{ElementKind, FORMAT_VERSION};
use yanus_graph_codec::{CodecError, Id, Value};
use yanus_index_vector::IndexError;
use yanus_kv_spi::{Backoff, KvError};

use crate::LiveIndex;

pub type Result<T, E = GraphError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum GraphError {
    #[error(transparent)]
    Storage(#[from] KvError),
    #[error("the graph is stored in format {0}, and this release reads format {FORMAT_VERSION}; use a newer release")]
    UnknownFormat(u64),
    #[error("the graph is closed to queries while a bulk load is unfinished")]
    Fenced,
    #[error("{} with id already exists: {id}", match .kind { ElementKind::Vertex => "Vertex", ElementKind::Edge => "Edge" })]
    DuplicateId { kind: ElementKind, id: Id },
    #[error("the {} was dropped", .0.name())]
    Dropped(ElementKind),
    /// A write that breaks the schema, or a change that the schema cannot take.
    #[error("{0}")]
    Schema(String),
    #[error("two elements cannot both have {values} in the unique index {index}")]
    NotUnique { index: String, values: String },
    #[error("the change log is off; switch it on with `yanus changes --enable RETENTION` or a schema change")]
    ChangeLogOff,
    #[error("position {position} is past the change log's retention; it now starts at position {oldest}")]
    PastRetention { position: u64, oldest: u64 },
    /// A name, id or value that the graph cannot hold.
    #[error("{0}")]
    Invalid(String),
}

impl GraphError {
    /// Whether nothing was written and the whole transaction, run again, may succeed.
    pub fn is_retryable(&self) -> bool {
        matches!(self, Self::Storage(error) if error.is_retryable())
    }

    /// Sleeps before another attempt, or returns false if there should be none.
    pub async fn wait_to_retry(&self, backoff: &mut Backoff) -> bool {
        if let Self::Storage(error) = self { backoff.wait_after(error).await } else { false }
    }

    pub(crate) fn not_unique(index: &LiveIndex, values: &[Value]) -> Self {
        let values = values.iter().map(Value::to_string).collect::<Vec<_>>().join(", ");
        Self::NotUnique { index: index.name.clone(), values }
    }

    pub(crate) fn corrupt(what: impl Into<String>) -> Self {
        KvError::Corrupt(what.into()).into()
    }
}

impl From<CodecError> for GraphError {
    fn from(error: CodecError) -> Self {
        match error {
            CodecError::Unstorable(reason) => Self::Invalid(reason),
            CodecError::Corrupt(part) => Self::corrupt(format!("cannot decode {part}")),
        }
    }
}

impl From<IndexError> for GraphError {
    fn from(error: IndexError) -> Self {
        match error {
            IndexError::Storage(error) => Self::Storage(error),
            other => Self::Invalid(other.to_string()),
        }
    }
}

impl From<CoordinationError> for GraphError {
    fn from(error: CoordinationError) -> Self {
        match error {
            CoordinationError::Storage(error) => Self::Storage(error),
            other => KvError::Permanent(other.into()).into(),
        }
    }
}
