//! `==` and `Hash`, after Java's `equals`: types must match, NaN equals NaN, and 0.0 differs from -0.0.
//!
//! For what `P.eq` means, see [`crate::compare`].

use std::hash::{BuildHasher, Hash, Hasher};
use std::mem::discriminant;
use std::sync::LazyLock;

use super::{Edge, Path, Property, Value, Vertex, VertexProperty};

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::VertexRef(a), Self::VertexRef(b)) => a == b,
            (Self::String(a), Self::String(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Long(a), Self::Long(b)) => a == b,
            _ => same_otherwise(self, other),
        }
    }
}

impl Eq for Value {}

fn same_otherwise(a: &Value, b: &Value) -> bool {
    use Value::*;
    match (a, b) {
        (Null, Null) => true,
        (Bool(a), Bool(b)) => a == b,
        (Byte(a), Byte(b)) => a == b,
        (Short(a), Short(b)) => a == b,
        (Float(a), Float(b)) => bits(*a) == bits(*b),
        (Double(a), Double(b)) => bits(*a) == bits(*b),
        (BigInteger(a), BigInteger(b)) => a == b,
        (BigDecimal(a), BigDecimal(b)) => a.as_bigint_and_scale() == b.as_bigint_and_scale(),
        (Char(a), Char(b)) => a == b,
        (Bytes(a), Bytes(b)) => a == b,
        (Uuid(a), Uuid(b)) => a == b,
        (DateTime(a), DateTime(b)) => a == b && a.offset() == b.offset(),
        (Date(a), Date(b)) | (Instant(a), Instant(b)) => a == b,
        (Duration(a), Duration(b)) => a == b,
        (Vector(a), Vector(b)) => a.iter().copied().map(bits).eq(b.iter().copied().map(bits)),
        (Array(a), Array(b)) => a == b,
        (Geoshape(a), Geoshape(b)) => a.words() == b.words(),
        (List(a), List(b)) => a == b,
        (Set(a), Set(b)) => a == b,
        (Map(a), Map(b)) | (Tree(a), Tree(b)) => a == b,
        (BulkSet(a), BulkSet(b)) => a == b,
        (Graph(a), Graph(b)) => a == b,
        (Entry(a), Entry(b)) => a == b,
        (Token(a), Token(b)) => a == b,
        (Path(a), Path(b)) => a == b,
        (Vertex(a), Vertex(b)) => a == b,
        (Edge(a), Edge(b)) => a == b,
        (VertexProperty(a), VertexProperty(b)) => a == b,
        (Property(a), Property(b)) => a == b,
        (EdgeRef(a), EdgeRef(b)) => a.number() == b.number(),
        (VertexPropertyRef(a), VertexPropertyRef(b)) => a == b,
        _ => false,
    }
}

impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::VertexRef(number) => state.write_u64(number.0),
            Self::String(text) => text.hash(state),
            Self::Int(number) => state.write_i32(*number),
            Self::Long(number) => state.write_i64(*number),
            _ => hash_otherwise(self, state),
        }
    }
}

fn hash_otherwise<H: Hasher>(value: &Value, state: &mut H) {
    use Value::*;
    discriminant(value).hash(state);
    match value {
        Null | VertexRef(_) | String(_) | Int(_) | Long(_) => {}
        Bool(value) => value.hash(state),
        Byte(number) => number.hash(state),
        Short(number) => number.hash(state),
        Float(number) => bits(*number).hash(state),
        Double(number) => bits(*number).hash(state),
        BigInteger(number) => number.hash(state),
        BigDecimal(number) => number.as_bigint_and_scale().hash(state),
        Char(character) => character.hash(state),
        Bytes(bytes) => bytes.hash(state),
        Uuid(uuid) => uuid.hash(state),
        DateTime(time) => time.hash(state),
        Date(time) | Instant(time) => time.hash(state),
        Duration(duration) => duration.hash(state),
        Vector(numbers) => numbers.iter().for_each(|&number| bits(number).hash(state)),
        Array(array) => array.iter().for_each(|item| item.hash(state)),
        Geoshape(shape) => shape.words().hash(state),
        List(items) => items.hash(state),
        Set(items) => hash_unordered(items.iter()).hash(state),
        Map(entries) | Tree(entries) => hash_unordered(entries.iter()).hash(state),
        BulkSet(items) => hash_unordered(items.counts()).hash(state),
        Graph(graph) => hash_unordered(graph.edges.iter()).hash(state),
        Entry(entry) => entry.hash(state),
        Token(token) => token.hash(state),
        Path(path) => path.hash(state),
        Vertex(vertex) => vertex.hash(state),
        Edge(edge) => edge.hash(state),
        VertexProperty(property) => property.hash(state),
        Property(property) => property.hash(state),
        EdgeRef(edge) => edge.number().hash(state),
        VertexPropertyRef(property) => (property.vertex, property.key, property.position).hash(state),
    }
}

/// The same for every NaN.
fn bits(number: impl Into<f64>) -> u64 {
    let number = number.into();
    if number.is_nan() { f64::NAN } else { number }.to_bits()
}

fn hash_unordered(items: impl Iterator<Item = impl Hash>) -> u64 {
    static HASHER: LazyLock<foldhash::quality::RandomState> = LazyLock::new(Default::default);
    items.fold(0, |sum, item| sum.wrapping_add(HASHER.hash_one(item)))
}

macro_rules! identified_by {
    ($($type:ident: $($field:ident),+;)+) => {$(
        impl PartialEq for $type {
            fn eq(&self, other: &Self) -> bool {
                $(self.$field == other.$field)&&+
            }
        }

        impl Eq for $type {}

        impl Hash for $type {
            fn hash<H: Hasher>(&self, state: &mut H) {
                $(self.$field.hash(state);)+
            }
        }
    )+};
}

identified_by! {
    Vertex: id;
    Edge: id;
    VertexProperty: id;
    Property: key, value;
}

/// The labels of one object are a set.
impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        self.objects == other.objects
            && self.labels.len() == other.labels.len()
            && (self.labels.iter().zip(&other.labels))
                .all(|(a, b)| a.iter().all(|label| b.contains(label)) && b.iter().all(|label| a.contains(label)))
    }
}

impl Eq for Path {}

impl Hash for Path {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.objects.hash(state);
    }
}
