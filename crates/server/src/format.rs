//! The wire formats. Each request names its own, and is answered in it.

use uuid::Uuid;
use yanus_graph_codec::Value;
use yanus_graph_io::graphbinary;
use yanus_graph_io::graphson::{self, Style};
use yanus_graph_io::message::{Dialect, Request, ResponseHead, Status};

use crate::failure::Failure;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Format {
    pub encoding: Encoding,
    pub dialect: Dialect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Encoding {
    GraphBinary,
    /// GraphBinary with each result as its text, which TinkerPop's console asks for.
    Strings,
    GraphSon(Style),
}

/// A request that could not be read.
pub(crate) struct Unreadable {
    pub request_id: Option<Uuid>,
    pub failure: Failure,
}

impl Encoding {
    pub fn of_mime_type(mime_type: &str) -> Option<Self> {
        match mime_type.strip_prefix(graphbinary::MIME_TYPE) {
            Some("") => Some(Self::GraphBinary),
            Some("-stringd") => Some(Self::Strings),
            _ => Style::of_mime_type(mime_type).map(Self::GraphSon),
        }
    }

    fn read_request(self, bytes: &[u8]) -> Result<Request, Unreadable> {
        let unreadable = |request_id, problem| Unreadable { request_id, failure: Failure::malformed(problem) };
        match self {
            Self::GraphSon(_) => graphson::read_request(bytes).map_err(|it| unreadable(it.request_id, it.to_string())),
            _ => graphbinary::read_request(bytes).map_err(|it| unreadable(it.request_id, it.to_string())),
        }
    }
}

impl Format {
    /// A request in an unknown format is refused in the nearest one, which its sender may be able to read.
    pub fn read_request(mime_type: &str, bytes: &[u8], dialect: Dialect) -> (Self, Result<Request, Unreadable>) {
        if let Some(encoding) = Encoding::of_mime_type(mime_type) {
            return (Self { encoding, dialect }, encoding.read_request(bytes));
        }
        let plain_json = Encoding::GraphSon(Style { typed: false, ..Style::DEFAULT });
        let encoding = if mime_type.contains("json") { plain_json } else { Encoding::GraphBinary };
        let request_id = encoding.read_request(bytes).map_or_else(|it| it.request_id, |request| Some(request.id));
        (Self { encoding, dialect }, Err(Unreadable { request_id, failure: unsupported(mime_type) }))
    }

    /// Whether results can carry their bulk.
    pub fn has_traversers(self) -> bool {
        self.encoding != Encoding::Strings
    }

    /// Appends one result: a traverser if it has a bulk, else the plain value.
    pub fn write_result(self, out: &mut Vec<u8>, value: &Value, bulk: Option<u64>) -> Result<(), Failure> {
        let dialect = self.dialect;
        match self.encoding {
            Encoding::GraphBinary => graphbinary::write_result(out, value, bulk, dialect).map_err(unwritable),
            Encoding::Strings => {
                graphbinary::write_result(out, &value.to_string().into(), bulk, dialect).map_err(unwritable)
            }
            Encoding::GraphSon(style) => graphson::write_result(out, value, bulk, style, dialect).map_err(unwritable),
        }
    }

    /// A whole response around `count` results.
    pub fn write_response(self, head: &ResponseHead, count: usize, results: &[u8]) -> Result<Vec<u8>, Failure> {
        match self.encoding {
            Encoding::GraphSon(style) => {
                let results = (count > 0 || head.status == Status::SUCCESS).then_some(results);
                graphson::write_response(head, results, style).map_err(unwritable)
            }
            _ => graphbinary::write_response(head, count, results).map_err(unwritable),
        }
    }
}

pub(crate) fn unsupported(mime_type: &str) -> Failure {
    Failure::malformed(format!("the format {mime_type:.100?} is not supported; use GraphBinary 1, or GraphSON 2 or 3"))
}

fn unwritable(error: impl ToString) -> Failure {
    Failure::new(Status::UNSERIALIZABLE_RESULT, error)
}
