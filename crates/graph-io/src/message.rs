//! The requests and responses of the Gremlin Server protocol, whichever format carries them.

use smol_str::SmolStr;
use uuid::Uuid;
use yanus_graph_codec::{Map, Value};
use yanus_gremlin_lang::Arg;

#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    pub id: Uuid,
    /// Such as `bytecode` or `eval`.
    pub op: SmolStr,
    /// `traversal`, `session`, or empty.
    pub processor: SmolStr,
    pub args: Vec<(SmolStr, Arg)>,
}

/// All of a response but its results.
#[derive(Clone, Debug, PartialEq)]
pub struct ResponseHead {
    /// Absent if the request was too damaged to have one.
    pub request_id: Option<Uuid>,
    pub status: Status,
    pub message: String,
    pub attributes: Map,
}

impl ResponseHead {
    pub fn new(request_id: Option<Uuid>, status: Status) -> Self {
        Self { request_id, status, message: String::new(), attributes: Map::default() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Response {
    pub head: ResponseHead,
    /// Each with its bulk, which is 1 for a value that came without a traverser.
    pub results: Vec<(Value, u64)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status(pub u16);

impl Status {
    pub const SUCCESS: Self = Self(200);
    pub const NO_CONTENT: Self = Self(204);
    /// More responses to the same request follow.
    pub const PARTIAL_CONTENT: Self = Self(206);
    pub const UNAUTHORIZED: Self = Self(401);
    pub const FORBIDDEN: Self = Self(403);
    /// The request is held until its sender has logged in.
    pub const AUTHENTICATE: Self = Self(407);
    pub const TOO_MANY_REQUESTS: Self = Self(429);
    pub const MALFORMED_REQUEST: Self = Self(498);
    pub const INVALID_ARGUMENTS: Self = Self(499);
    pub const SERVER_ERROR: Self = Self(500);
    pub const FAIL_STEP: Self = Self(595);
    /// Nothing was written, and the same request may succeed.
    pub const TEMPORARY: Self = Self(596);
    pub const EVALUATION_ERROR: Self = Self(597);
    pub const TIMEOUT: Self = Self(598);
    pub const UNSERIALIZABLE_RESULT: Self = Self(599);
}

/// Which of the standard date types a client expects. The default suits every driver of TinkerPop 3.8.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Dialect {
    /// Before 3.8 dates are `Date`s, whole milliseconds without an offset, and gremlinpython reads no other kind.
    pub legacy_dates: bool,
    /// Only the Java driver reads an `Instant`. Others get a date.
    pub instants: bool,
}

impl Dialect {
    /// From the handshake's `User-Agent`, such as `app Gremlin-Python.3.7.3 3.12 Linux x86_64`.
    pub fn of_user_agent(user_agent: &str) -> Self {
        let driver = user_agent.split(' ').rev().find_map(|word| {
            let (name, version) = word.strip_prefix("Gremlin")?.split_once(".3.")?;
            Some((name, version.split('.').next()?.parse::<u32>().ok()?))
        });
        driver.map_or_else(Self::default, |(name, minor)| Self { legacy_dates: minor < 8, instants: name == "-Java" })
    }
}
