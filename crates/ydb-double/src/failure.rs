//! A refusal in YDB's terms: a status code and one issue.

use crate::Status;

#[derive(Clone, Debug)]
pub struct Failure {
    pub status: Status,
    pub message: String,
}

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// Builds a [`Failure`] from a status name and format arguments.
macro_rules! failure {
    ($status:ident, $($message:tt)+) => {
        $crate::failure::Failure { status: $crate::Status::$status, message: format!($($message)+) }
    };
}

/// Returns a [`failure!`] unless the condition holds.
macro_rules! require {
    ($condition:expr, $($failure:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::failure::failure!($($failure)+));
        }
    };
}

pub(crate) use {failure, require};
