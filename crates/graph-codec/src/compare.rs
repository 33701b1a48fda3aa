//! Gremlin's equality, comparability and orderability, as TinkerPop 3.8 has them.
//!
//! Two things differ from Java, both to keep the order total and dates usable across drivers. Numbers of different
//! widths are compared exactly, where Java first rounds a long to a double. And the three kinds of date lie on one
//! time line, those without an offset being in UTC.

use std::cmp::Ordering::{self, Equal};

use crate::{Map, Value, number};

/// `P.eq`: numbers are equal across widths, and NaN equals nothing.
#[inline]
pub fn equals(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::String(a), Value::String(b)) => a == b,
        (Value::VertexRef(a), Value::VertexRef(b)) => a == b,
        _ => compare(a, b) == Some(Equal),
    }
}

/// `P.lt` and its kin. There is no answer across types, or with a NaN anywhere.
#[inline]
pub fn compare(a: &Value, b: &Value) -> Option<Ordering> {
    order_simple(a, b).or_else(|| comparable(a, b).then(|| order_any(a, b)))
}

/// `order()`: a total order of all values. NaN follows every other number, and -0.0 comes just before zero.
#[inline]
pub fn order(a: &Value, b: &Value) -> Ordering {
    order_simple(a, b).unwrap_or_else(|| order_any(a, b))
}

/// By UTF-16 code units, as Java orders strings.
#[inline]
pub fn order_strings(a: &str, b: &str) -> Ordering {
    match a.bytes().zip(b.bytes()).find(|(a, b)| a != b) {
        Some((a, b)) => utf16_rank(a).cmp(&utf16_rank(b)),
        None => a.len().cmp(&b.len()),
    }
}

/// UTF-16 puts U+E000 to U+FFFF after the surrogate pairs, so their lead bytes move to two that UTF-8 never uses.
#[inline]
pub(crate) fn utf16_rank(byte: u8) -> u8 {
    if matches!(byte, 0xEE | 0xEF) { byte + 7 } else { byte }
}

/// The types, in their order. Values of different kinds are never comparable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Null,
    Bool,
    Number,
    Date,
    String,
    Uuid,
    VertexRef,
    Vertex,
    EdgeRef,
    Edge,
    VertexPropertyRef,
    VertexProperty,
    Property,
    Path,
    Set,
    List,
    Map,
    Entry,
    // TinkerPop orders the rest by the names of their Java classes.
    Char,
    Bytes,
    Duration,
    Token,
    Geoshape,
    Graph,
}

fn kind(value: &Value) -> Kind {
    use Value::*;
    match value {
        Null => Kind::Null,
        Bool(_) => Kind::Bool,
        Byte(_) | Short(_) | Int(_) | Long(_) | Float(_) | Double(_) | BigInteger(_) | BigDecimal(_) => Kind::Number,
        DateTime(_) | Date(_) | Instant(_) => Kind::Date,
        List(_) | Vector(_) | Array(_) => Kind::List,
        String(_) => Kind::String,
        Uuid(_) => Kind::Uuid,
        VertexRef(_) => Kind::VertexRef,
        Vertex(_) => Kind::Vertex,
        EdgeRef(_) => Kind::EdgeRef,
        Edge(_) => Kind::Edge,
        VertexPropertyRef(_) => Kind::VertexPropertyRef,
        VertexProperty(_) => Kind::VertexProperty,
        Property(_) => Kind::Property,
        Path(_) => Kind::Path,
        Set(_) | BulkSet(_) => Kind::Set,
        Map(_) | Tree(_) => Kind::Map,
        Graph(_) => Kind::Graph,
        Entry(_) => Kind::Entry,
        Char(_) => Kind::Char,
        Bytes(_) => Kind::Bytes,
        Duration(_) => Kind::Duration,
        Token(_) => Kind::Token,
        Geoshape(_) => Kind::Geoshape,
    }
}

#[inline]
fn order_simple(a: &Value, b: &Value) -> Option<Ordering> {
    Some(match (a, b) {
        (Value::Int(a), Value::Int(b)) => a.cmp(b),
        (Value::Long(a), Value::Long(b)) => a.cmp(b),
        (Value::Int(a), Value::Long(b)) => i64::from(*a).cmp(b),
        (Value::Long(a), Value::Int(b)) => a.cmp(&i64::from(*b)),
        (Value::Double(a), Value::Double(b)) if !a.is_nan() && !b.is_nan() => a.total_cmp(b),
        (Value::String(a), Value::String(b)) => order_strings(a, b),
        _ => return None,
    })
}

fn order_any(a: &Value, b: &Value) -> Ordering {
    use Value::*;
    kind(a).cmp(&kind(b)).then_with(|| match (a, b) {
        _ if a.is_number() => number::order(a, b),
        (Bool(a), Bool(b)) => a.cmp(b),
        (DateTime(_) | Date(_) | Instant(_), _) => {
            let moment = |value: &Value| value.as_date_time().map(|time| (time, time.offset().local_minus_utc()));
            moment(a).cmp(&moment(b))
        }
        (Uuid(a), Uuid(b)) => signed_halves(a).cmp(&signed_halves(b)),
        (VertexRef(a), VertexRef(b)) => a.cmp(b),
        (EdgeRef(a), EdgeRef(b)) => a.number().cmp(&b.number()),
        (VertexPropertyRef(a), VertexPropertyRef(b)) => {
            (a.vertex, a.key, a.position, &a.id).cmp(&(b.vertex, b.key, b.position, &b.id))
        }
        (Char(a), Char(b)) => a.cmp(b),
        (Bytes(a), Bytes(b)) => a.iter().map(|&byte| byte as i8).cmp(b.iter().map(|&byte| byte as i8)),
        (Duration(a), Duration(b)) => a.cmp(b),
        (Token(a), Token(b)) => a.cmp(b),
        (Geoshape(a), Geoshape(b)) => a.words().cmp(&b.words()),
        _ => with_parts(a, b, |a, b| {
            let first_difference = a.iter().zip(b).map(|(a, b)| order(a, b)).find(|ordering| ordering.is_ne());
            first_difference.unwrap_or_else(|| a.len().cmp(&b.len()))
        }),
    })
}

fn comparable(a: &Value, b: &Value) -> bool {
    kind(a) == kind(b)
        && match (a, b) {
            _ if a.is_number() => !a.is_nan() && !b.is_nan(),
            (Value::Token(a), Value::Token(b)) => a.kind() == b.kind(),
            (Value::Geoshape(_) | Value::Graph(_), _) => a == b,
            _ => with_parts(a, b, |a, b| a.iter().zip(b).all(|(a, b)| comparable(a, b))),
        }
}

/// Hands over the parts by which two values of one kind are compared in turn. Scalars have none.
fn with_parts<R>(a: &Value, b: &Value, judge: impl FnOnce(&[Value], &[Value]) -> R) -> R {
    use std::borrow::Cow;
    fn parts(value: &Value) -> Cow<'_, [Value]> {
        match value {
            Value::Vertex(vertex) => std::slice::from_ref(&vertex.id).into(),
            Value::Edge(edge) => std::slice::from_ref(&edge.id).into(),
            Value::VertexProperty(property) => std::slice::from_ref(&property.id).into(),
            Value::Property(property) => vec![property.key.clone().into(), property.value.clone()].into(),
            Value::Path(path) => path.objects.as_slice().into(),
            Value::Set(items) => sorted_items(&**items).into(),
            Value::BulkSet(items) => sorted_items(items.iter()).into(),
            Value::Graph(graph) => sorted_items(&graph.edges).into(),
            Value::Map(map) | Value::Tree(map) => sorted_entries(map).into(),
            Value::Entry(entry) => vec![entry.0.clone(), entry.1.clone()].into(),
            _ => value.as_list().unwrap_or_default(),
        }
    }
    judge(&parts(a), &parts(b))
}

pub(crate) fn sorted_items<'a>(items: impl IntoIterator<Item = &'a Value>) -> Vec<Value> {
    let mut items: Vec<_> = items.into_iter().cloned().collect();
    items.sort_by(order);
    items
}

/// Keys and values in turn.
pub(crate) fn sorted_entries(map: &Map) -> Vec<Value> {
    let mut entries: Vec<_> = map.iter().collect();
    entries.sort_by(|a, b| order(a.0, b.0).then_with(|| order(a.1, b.1)));
    entries.into_iter().flat_map(|(key, value)| [key.clone(), value.clone()]).collect()
}

/// Java compares a UUID as two signed longs.
pub(crate) fn signed_halves(uuid: &uuid::Uuid) -> (i64, i64) {
    let (high, low) = uuid.as_u64_pair();
    (high as i64, low as i64)
}
