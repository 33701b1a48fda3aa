//! The ids that users see.

use smol_str::SmolStr;
use uuid::Uuid;

/// The id of a vertex, an edge or a vertex property. Integers of every width are one kind, since drivers send a small
/// long back as an int.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Id {
    Long(i64),
    String(SmolStr),
    Uuid(Uuid),
}
