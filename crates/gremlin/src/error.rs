//! Why a traversal did not give its answer.

use std::time::Duration;

use yanus_graph::GraphError;
use yanus_graph_codec::Value;
use yanus_graph_codec::number::ArithmeticError;

pub type Result<T, E = GremlinError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum GremlinError {
    /// The traversal is malformed, whatever the graph holds.
    #[error("{0}")]
    Invalid(String),
    /// Names a step or option that Gremlin has and Yanus lacks.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// A step met a value that it cannot take.
    #[error("{0}")]
    Evaluation(String),
    /// A `fail()` step was reached.
    #[error("{0}")]
    Failed(String),
    #[error("the query ran past its time limit of {0:?}")]
    Timeout(Duration),
    #[error("the query needs more than its memory budget of {0} bytes")]
    Memory(usize),
    #[error(transparent)]
    Graph(#[from] GraphError),
}

impl GremlinError {
    /// Whether nothing was written and the whole transaction, run again, may succeed.
    pub fn is_retryable(&self) -> bool {
        matches!(self, Self::Graph(error) if error.is_retryable())
    }

    /// Whether one traverser is at fault, so that those before it still count.
    pub(crate) fn is_about_a_traverser(&self) -> bool {
        matches!(self, Self::Evaluation(_) | Self::Failed(_))
    }

    pub(crate) fn no_value() -> Self {
        Self::Evaluation("The provided traverser does not map to a value".into())
    }

    pub(crate) fn wrong_type(step: &str, expected: &str, found: &Value) -> Self {
        Self::Evaluation(format!("{step}() takes {expected}, but got {}", found.type_name()))
    }
}

impl From<ArithmeticError> for GremlinError {
    fn from(error: ArithmeticError) -> Self {
        Self::Evaluation(error.to_string())
    }
}
