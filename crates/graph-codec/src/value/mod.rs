//! Everything that Gremlin can hold: property values, query arguments and results.

mod access;
mod array;
mod convert;
mod datetime;
mod display;
mod element;
mod gathered;
mod geoshape;
mod id;
mod identity;
mod token;

use std::sync::Arc;

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use chrono::{DateTime, FixedOffset, TimeDelta, Utc};
use smol_str::SmolStr;
use uuid::Uuid;

pub use access::duration_parts;
pub use array::Array;
pub use convert::ConversionError;
pub use datetime::parse_datetime;
pub use element::{Edge, Path, Property, Vertex, VertexProperty};
pub use gathered::{BulkSet, Subgraph};
pub use geoshape::{GeoPart, GeoPoint, GeoSource, Geoshape};
pub use id::Id;
pub use token::*;

use crate::{EdgeRef, VertexNumber, VertexPropertyRef};

/// How deep collections may nest in a stored value.
pub const MAX_NESTING: usize = 64;

/// Keeps insertion order. Equality ignores it.
pub type Map = indexmap::IndexMap<Value, Value, foldhash::fast::RandomState>;
/// Keeps insertion order. Equality ignores it.
pub type Set = indexmap::IndexSet<Value, foldhash::fast::RandomState>;

/// A Gremlin value. Cloning one is cheap.
///
/// `==` and `Hash` are what `dedup` and `group` use: types must match, and NaN equals NaN.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Byte(i8),
    Short(i16),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    BigInteger(Arc<BigInt>),
    BigDecimal(Arc<BigDecimal>),
    Char(char),
    String(SmolStr),
    Bytes(Arc<[u8]>),
    Uuid(Uuid),
    /// Gremlin's date type, `OffsetDateTime`.
    DateTime(DateTime<FixedOffset>),
    /// A `java.util.Date`: whole milliseconds.
    Date(DateTime<Utc>),
    Instant(DateTime<Utc>),
    Duration(TimeDelta),
    /// A float array, such as an embedding.
    Vector(Arc<[f32]>),
    /// Any other typed array.
    Array(Arc<Array>),
    Geoshape(Arc<Geoshape>),
    List(Arc<Vec<Value>>),
    Set(Arc<Set>),
    Map(Arc<Map>),
    /// What `aggregate()` gathers. A property stores it as a list.
    BulkSet(Arc<BulkSet>),

    // The rest cannot be stored in a property.
    /// One key and value of a map.
    Entry(Arc<(Value, Value)>),
    Token(Token),
    Path(Arc<Path>),
    /// A map from each branch's object to the tree below it.
    Tree(Arc<Map>),
    Graph(Arc<Subgraph>),
    Vertex(Arc<Vertex>),
    Edge(Arc<Edge>),
    VertexProperty(Arc<VertexProperty>),
    Property(Arc<Property>),

    // Elements of an open transaction. The executor replaces these before it returns a result.
    #[doc(hidden)]
    VertexRef(VertexNumber),
    #[doc(hidden)]
    EdgeRef(EdgeRef),
    #[doc(hidden)]
    VertexPropertyRef(Arc<VertexPropertyRef>),
}

// Batches and cached columns are arrays of values.
const _: () = assert!(size_of::<Value>() == 24);
