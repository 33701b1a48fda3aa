//! The ids that users see.

use std::fmt::{self, Display, Formatter};

use smol_str::SmolStr;
use uuid::Uuid;

use crate::Value;

/// The id of a vertex, an edge or a vertex property. Integers of every width are one kind, since drivers send a small
/// long back as an int.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Id {
    Long(i64),
    String(SmolStr),
    Uuid(Uuid),
}

impl Id {
    /// The integer or UUID that a string id spells in its usual form.
    pub fn spelled(&self) -> Option<Self> {
        let Self::String(text) = self else { return None };
        let other = text.parse().map(Self::Long).or_else(|_| text.parse().map(Self::Uuid)).ok()?;
        other.to_string().eq_ignore_ascii_case(text).then_some(other)
    }

    /// From an integer of any width that fits a long, a string or a UUID.
    #[inline]
    pub fn from_value(value: &Value) -> Option<Self> {
        match value {
            Value::String(text) => Some(Self::String(text.clone())),
            Value::Uuid(uuid) => Some(Self::Uuid(*uuid)),
            _ => value.as_i64().map(Self::Long),
        }
    }
}

impl Display for Id {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Long(number) => number.fmt(f),
            Self::String(text) => text.fmt(f),
            Self::Uuid(uuid) => uuid.fmt(f),
        }
    }
}

macro_rules! into_id {
    ($($variant:ident: $($type:ty),+;)+) => {$($(
        impl From<$type> for Id {
            fn from(id: $type) -> Self {
                Self::$variant(id.into())
            }
        }
    )+)+};
}

into_id! {
    Long: i32, u32, i64;
    String: &str, String, SmolStr;
    Uuid: Uuid;
}

impl From<&Id> for Id {
    fn from(id: &Id) -> Self {
        id.clone()
    }
}
