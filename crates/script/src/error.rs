//! Why a script did not finish.

use std::fmt;

use yanus_graph::GraphError;
use yanus_gremlin::GremlinError;
use yanus_gremlin_lang::SyntaxError;

pub type Result<T, E = ScriptError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum ScriptError {
    /// Nothing was run.
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    #[error("this connection may only read, so it cannot change the graph or manage its schema")]
    ReadOnly,
    /// A fault of the script's own, such as a null where a key belongs, is [`GremlinError::Evaluation`].
    #[error("{cause}{}", place.map(|place| format!(" ({place})")).unwrap_or_default())]
    Run { cause: GremlinError, place: Option<Place> },
    /// A conflict after the script's own commit, which running it again would repeat.
    #[error("{0}; what the script had committed before this stays")]
    PartlyCommitted(Box<ScriptError>),
}

/// Both count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub line: usize,
    pub column: usize,
}

impl ScriptError {
    /// Whether nothing was written and the whole transaction, run again, may succeed.
    pub fn is_retryable(&self) -> bool {
        matches!(self, Self::Run { cause, .. } if cause.is_retryable())
    }

    /// Gives the error a place in `text`, unless it has a more exact one.
    pub(crate) fn at(self, text: &str, offset: usize) -> Self {
        let Self::Run { cause, place: None } = self else { return self };
        let SyntaxError { line, column, .. } = SyntaxError::new(text, offset, String::new());
        Self::Run { cause, place: Some(Place { line, column }) }
    }
}

pub(crate) fn fault(message: impl Into<String>) -> ScriptError {
    GremlinError::Evaluation(message.into()).into()
}

impl From<GremlinError> for ScriptError {
    fn from(cause: GremlinError) -> Self {
        Self::Run { cause, place: None }
    }
}

impl From<GraphError> for ScriptError {
    fn from(cause: GraphError) -> Self {
        GremlinError::from(cause).into()
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)
    }
}
