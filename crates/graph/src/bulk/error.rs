//! Why a load added nothing.

use yanus_graph_codec::CodecError;
use yanus_kv_spi::{BoxError, KvError};

use crate::GraphError;

pub(super) type Result<T, E = LoadError> = std::result::Result<T, E>;

/// The graph is as it was, except after [`LoadError::Unsettled`].
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// An input could not be read or parsed.
    #[error("{file}: {cause}")]
    Input { file: String, cause: BoxError },
    /// An element that the graph cannot take.
    #[error("{file}: line {line}: {problem}")]
    Element { file: String, line: u64, problem: String },
    #[error("another load is writing to this graph; wait for it to finish")]
    Busy,
    #[error("this load was silent for so long that another took it for dead; run it again")]
    Displaced,
    #[error("the schema was changed while the files were read; run the load again")]
    SchemaChanged,
    #[error("the load was stopped")]
    Stopped,
    #[error("cannot use a temporary file: {0}; choose a temporary directory that has room")]
    Temporary(std::io::Error),
    /// Storage failed before the load could be either finished or undone.
    #[error(
        "{0}; the load may be unfinished, and then the graph stays closed until it is next opened or, on shared \
         storage, next loaded"
    )]
    Unsettled(Box<LoadError>),
    #[error(transparent)]
    Graph(#[from] GraphError),
}

impl From<std::io::Error> for LoadError {
    fn from(error: std::io::Error) -> Self {
        Self::Temporary(error)
    }
}

impl From<KvError> for LoadError {
    fn from(error: KvError) -> Self {
        Self::Graph(error.into())
    }
}

impl From<CodecError> for LoadError {
    fn from(error: CodecError) -> Self {
        Self::Graph(error.into())
    }
}
