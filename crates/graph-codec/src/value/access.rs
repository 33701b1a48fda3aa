//! Making collections, and asking a value what it is.

use std::borrow::Cow;
use std::sync::Arc;

use bigdecimal::ToPrimitive;
use chrono::{DateTime, FixedOffset, TimeDelta};
use smol_str::SmolStr;

use super::{Map, Value, Vertex, VertexProperty};
use crate::CodecError;

impl Value {
    pub fn list(items: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self::List(Arc::new(items.into_iter().map(Into::into).collect()))
    }

    pub fn set(items: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self::Set(Arc::new(items.into_iter().map(Into::into).collect()))
    }

    pub fn map(entries: impl IntoIterator<Item = (impl Into<Value>, impl Into<Value>)>) -> Self {
        Self::Map(Arc::new(entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect()))
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    #[inline]
    pub fn is_number(&self) -> bool {
        use Value::*;
        matches!(self, Byte(_) | Short(_) | Int(_) | Long(_) | Float(_) | Double(_) | BigInteger(_) | BigDecimal(_))
    }

    #[inline]
    pub fn is_nan(&self) -> bool {
        match self {
            Self::Float(number) => number.is_nan(),
            Self::Double(number) => number.is_nan(),
            _ => false,
        }
    }

    #[inline]
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(*value) } else { None }
    }

    #[inline]
    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    /// An integer of any width, if it fits.
    #[inline]
    pub fn as_i64(&self) -> Option<i64> {
        match self {
            Self::Byte(number) => Some((*number).into()),
            Self::Short(number) => Some((*number).into()),
            Self::Int(number) => Some((*number).into()),
            Self::Long(number) => Some(*number),
            Self::BigInteger(number) => number.to_i64(),
            _ => None,
        }
    }

    /// Any number, rounded to the nearest double.
    #[inline]
    pub fn as_f64(&self) -> Option<f64> {
        match self {
            Self::Float(number) => Some((*number).into()),
            Self::Double(number) => Some(*number),
            Self::BigInteger(number) => number.to_f64(),
            // Parsing rounds correctly, which index keys rely on.
            Self::BigDecimal(_) => self.to_string().parse().ok(),
            _ => self.as_i64().map(|number| number as f64),
        }
    }

    /// Any of the three kinds of date. Those without an offset are in UTC.
    pub fn as_date_time(&self) -> Option<DateTime<FixedOffset>> {
        match self {
            Self::DateTime(time) => Some(*time),
            Self::Date(time) | Self::Instant(time) => Some(time.fixed_offset()),
            _ => None,
        }
    }

    /// The items of a list, or of a vector, typed array or bulk set, which Gremlin treats as lists.
    pub fn as_list(&self) -> Option<Cow<'_, [Value]>> {
        match self {
            Self::List(items) => Some(Cow::Borrowed(items)),
            Self::Vector(numbers) => Some(numbers.iter().copied().map(Self::Float).collect()),
            Self::Array(array) => Some(array.iter().collect()),
            Self::BulkSet(items) => Some(items.iter().cloned().collect()),
            _ => None,
        }
    }

    /// The entries of a map, or the branches of a tree.
    #[inline]
    pub fn as_map(&self) -> Option<&Map> {
        if let Self::Map(map) | Self::Tree(map) = self { Some(map) } else { None }
    }

    /// Java's simple name for the type, as TinkerPop's messages give it.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "Boolean",
            Self::Byte(_) => "Byte",
            Self::Short(_) => "Short",
            Self::Int(_) => "Integer",
            Self::Long(_) => "Long",
            Self::Float(_) => "Float",
            Self::Double(_) => "Double",
            Self::BigInteger(_) => "BigInteger",
            Self::BigDecimal(_) => "BigDecimal",
            Self::Char(_) => "Character",
            Self::String(_) => "String",
            Self::Bytes(_) => "ByteBuffer",
            Self::Uuid(_) => "UUID",
            Self::DateTime(_) => "OffsetDateTime",
            Self::Date(_) => "Date",
            Self::Instant(_) => "Instant",
            Self::Duration(_) => "Duration",
            Self::Vector(_) => "float[]",
            Self::Array(array) => array.type_name(),
            Self::Geoshape(_) => "Geoshape",
            Self::List(_) => "List",
            Self::Set(_) => "Set",
            Self::Map(_) => "Map",
            Self::BulkSet(_) => "BulkSet",
            Self::Tree(_) => "Tree",
            Self::Graph(_) => "Graph",
            Self::Entry(_) => "Entry",
            Self::Token(token) => token.kind(),
            Self::Path(_) => "Path",
            Self::Vertex(_) | Self::VertexRef(_) => "Vertex",
            Self::Edge(_) | Self::EdgeRef(_) => "Edge",
            Self::VertexProperty(_) | Self::VertexPropertyRef(_) => "VertexProperty",
            Self::Property(_) => "Property",
        }
    }

    /// Roughly the memory that it holds beyond its own 24 bytes. A shared part counts each time it occurs.
    #[inline]
    pub fn heap_bytes(&self) -> usize {
        match self {
            Self::VertexRef(_) | Self::EdgeRef(_) | Self::Int(_) | Self::Long(_) | Self::Double(_) => 0,
            Self::String(text) => text_bytes(text),
            _ => self.shared_bytes().map_or(0, |bytes| ALLOCATION + bytes),
        }
    }

    fn shared_bytes(&self) -> Option<usize> {
        /// A hash and an index for each item of a set or map.
        const TABLE_SLOT: usize = 18;
        Some(match self {
            Self::BigInteger(number) => ALLOCATION + number.bits() as usize / 8,
            Self::BigDecimal(number) => ALLOCATION + number.as_bigint_and_scale().0.bits() as usize / 8,
            Self::Bytes(bytes) => bytes.len(),
            Self::Vector(numbers) => size_of_val(&**numbers),
            Self::Array(array) => array.heap_bytes(),
            Self::Geoshape(shape) => size_of_val(shape.words().as_slice()),
            Self::List(items) => total_bytes(items.iter()),
            Self::Set(items) => total_bytes(items.iter()) + items.len() * TABLE_SLOT,
            // As written out, which any step may have to do.
            Self::BulkSet(items) => {
                total_bytes(items.distinct()).saturating_add(items.len().saturating_mul(size_of::<Self>()))
            }
            Self::Graph(graph) => total_bytes(graph.vertices.iter().chain(&graph.edges)),
            Self::Map(map) | Self::Tree(map) => total_bytes(map.keys().chain(map.values())) + map.len() * TABLE_SLOT,
            Self::Entry(entry) => total_bytes([&entry.0, &entry.1]),
            Self::Path(path) => total_bytes(&path.objects) + size_of_val(path.labels.as_slice()),
            Self::Vertex(vertex) => vertex_bytes(vertex),
            Self::Edge(edge) => {
                let ends = vertex_bytes(&edge.out_vertex) + vertex_bytes(&edge.in_vertex);
                ends + total_bytes([&edge.id]) + properties_bytes(&edge.properties)
            }
            Self::VertexProperty(property) => vertex_property_bytes(property),
            Self::Property(property) => total_bytes([&property.value, &property.owner]),
            Self::VertexPropertyRef(property) => size_of_val(&**property) + property.value.heap_bytes(),
            _ => return None,
        })
    }

    pub(crate) fn unstorable(&self) -> CodecError {
        CodecError::Unstorable(format!("a value of type {} cannot be stored in a property", self.type_name()))
    }
}

/// Whole seconds, rounded down, and the nanoseconds past them: how Java holds a duration.
pub fn duration_parts(duration: &TimeDelta) -> (i64, u32) {
    let nanoseconds = duration.subsec_nanos();
    (duration.num_seconds() - i64::from(nanoseconds < 0), nanoseconds.rem_euclid(1_000_000_000) as u32)
}

/// Reference counts, a header, and the allocator's rounding.
const ALLOCATION: usize = 40;

#[inline]
fn text_bytes(text: &SmolStr) -> usize {
    if text.is_heap_allocated() { ALLOCATION + text.len() } else { 0 }
}

fn total_bytes<'a>(values: impl IntoIterator<Item = &'a Value>) -> usize {
    values.into_iter().map(|value| size_of::<Value>() + value.heap_bytes()).sum()
}

fn properties_bytes(properties: &[(SmolStr, Value)]) -> usize {
    size_of_val(properties) + properties.iter().map(|(key, value)| text_bytes(key) + value.heap_bytes()).sum::<usize>()
}

fn vertex_bytes(vertex: &Vertex) -> usize {
    size_of::<Vertex>() + vertex.id.heap_bytes() + vertex.properties.iter().map(vertex_property_bytes).sum::<usize>()
}

fn vertex_property_bytes(property: &VertexProperty) -> usize {
    size_of::<VertexProperty>() + property.value.heap_bytes() + properties_bytes(&property.properties)
}
