//! The library's one error type.

use std::convert::Infallible;

use yanus_graph::GraphError;
use yanus_graph_codec::ConversionError;
use yanus_gremlin::GremlinError;
use yanus_gremlin_lang::SyntaxError;
use yanus_kv_spi::KvError;
use yanus_script::{SchemaFileError, ScriptError};

use crate::{LoadError, SettingsError};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    /// A traversal is malformed, met a value that it cannot take, or passed a limit.
    #[error(transparent)]
    Query(GremlinError),
    /// A script failed part way. The error has the place.
    #[error(transparent)]
    Script(ScriptError),
    #[error(transparent)]
    SchemaFile(#[from] SchemaFileError),
    /// The graph refused a change, as for an id that is taken.
    #[error(transparent)]
    Graph(GraphError),
    #[error(transparent)]
    Storage(#[from] KvError),
    #[error(transparent)]
    Load(#[from] LoadError),
    /// A result is not of the type that was asked for.
    #[error(transparent)]
    Conversion(#[from] ConversionError),
    #[error("the graph has no such {0}")]
    NotFound(String),
    #[error("a write in this transaction failed or was cancelled part way, so the transaction can only be dropped")]
    Aborted,
    /// The caller's own reason to roll a transaction back. See [`Error::custom`].
    #[error(transparent)]
    Custom(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// Wraps any error or message, to return it from a [`crate::Graph::transaction`] closure.
    pub fn custom(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Custom(error.into())
    }

    /// Whether nothing was written and the whole transaction, run again, may succeed.
    pub fn is_retryable(&self) -> bool {
        matches!(self, Self::Storage(error) if error.is_retryable())
    }
}

impl From<GremlinError> for Error {
    fn from(error: GremlinError) -> Self {
        match error {
            GremlinError::Graph(error) => error.into(),
            other => Self::Query(other),
        }
    }
}

impl From<ScriptError> for Error {
    fn from(error: ScriptError) -> Self {
        match error {
            ScriptError::Syntax(error) => error.into(),
            ScriptError::Run { cause: GremlinError::Graph(GraphError::Storage(error)), .. } => error.into(),
            other => Self::Script(other),
        }
    }
}

impl From<GraphError> for Error {
    fn from(error: GraphError) -> Self {
        match error {
            GraphError::Storage(error) => Self::Storage(error),
            other => Self::Graph(other),
        }
    }
}

impl From<Infallible> for Error {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}
