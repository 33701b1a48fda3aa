//! Values as TinkerPop's `toString` gives them, which is what `asString()` and `format()` return.

use std::fmt::{self, Display, Formatter, LowerExp};

use bigdecimal::{BigDecimal, Signed};
use chrono::{DateTime, FixedOffset, SecondsFormat, TimeDelta, Timelike};

use super::{Edge, Path, Property, Token, Value, Vertex, VertexProperty};

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        // Width and precision apply to the whole text, not to the numbers inside it.
        let text = Unpadded(self);
        if f.width().is_some() || f.precision().is_some() { f.pad(&text.to_string()) } else { text.fmt(f) }
    }
}

struct Unpadded<'a>(&'a Value);

impl Display for Unpadded<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::Null => f.write_str("null"),
            Value::Bool(value) => value.fmt(f),
            Value::Byte(number) => Display::fmt(number, f),
            Value::Short(number) => Display::fmt(number, f),
            Value::Int(number) => Display::fmt(number, f),
            Value::Long(number) => Display::fmt(number, f),
            Value::Float(number) => float(f, *number),
            Value::Double(number) => float(f, *number),
            Value::BigInteger(number) => Display::fmt(number, f),
            Value::BigDecimal(number) => decimal(f, number),
            Value::Char(character) => character.fmt(f),
            Value::String(text) => f.write_str(text),
            Value::Bytes(bytes) => joined(f, "[", bytes.iter().map(|&byte| byte as i8), "]"),
            Value::Uuid(uuid) => Display::fmt(uuid, f),
            Value::DateTime(time) => date_time(f, time),
            Value::Date(time) | Value::Instant(time) => f.write_str(&time.to_rfc3339_opts(SecondsFormat::AutoSi, true)),
            Value::Duration(length) => duration(f, length),
            Value::List(_) | Value::Vector(_) | Value::Array(_) => {
                joined(f, "[", self.0.as_list().unwrap_or_default().iter(), "]")
            }
            Value::Geoshape(shape) => shape.fmt(f),
            Value::Set(items) => joined(f, "[", items.iter(), "]"),
            Value::BulkSet(items) => joined(f, "{", items.counts().map(|(item, count)| Pair(item, count)), "}"),
            Value::Graph(graph) => write!(f, "graph[vertices:{} edges:{}]", graph.vertices.len(), graph.edges.len()),
            Value::Map(map) | Value::Tree(map) => joined(f, "{", map.iter().map(|(key, value)| Pair(key, value)), "}"),
            Value::Entry(entry) => Pair(&entry.0, &entry.1).fmt(f),
            Value::Token(token) => token.fmt(f),
            Value::Path(path) => path.fmt(f),
            Value::Vertex(vertex) => vertex.fmt(f),
            Value::Edge(edge) => edge.fmt(f),
            Value::VertexProperty(property) => property.fmt(f),
            Value::Property(property) => property.fmt(f),
            // A handle does not know its element's id.
            Value::VertexRef(number) => write!(f, "v[#{}]", number.0),
            Value::EdgeRef(edge) => write!(f, "e[#{}]", edge.number().0),
            Value::VertexPropertyRef(held) => property(f, "vp", &held.name, &held.value),
        }
    }
}

impl Display for Token {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Display for Vertex {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "v[{}]", self.id)
    }
}

impl Display for Edge {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "e[{}][{}-{}->{}]", self.id, self.out_vertex.id, self.label, self.in_vertex.id)
    }
}

impl Display for VertexProperty {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        property(f, "vp", &self.key, &self.value)
    }
}

impl Display for Property {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        property(f, "p", &self.key, &self.value)
    }
}

impl Display for Path {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        joined(f, "path[", self.objects.iter(), "]")
    }
}

struct Pair<'a, V>(&'a Value, V);

impl<V: Display> Display for Pair<'_, V> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.0, self.1)
    }
}

fn joined(f: &mut Formatter<'_>, open: &str, items: impl Iterator<Item = impl Display>, close: &str) -> fmt::Result {
    f.write_str(open)?;
    for (index, item) in items.enumerate() {
        write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
    }
    f.write_str(close)
}

/// A value longer than 20 characters is cut short.
fn property(f: &mut Formatter<'_>, kind: &str, key: &str, value: &Value) -> fmt::Result {
    let text = value.to_string();
    match text.chars().nth(20) {
        Some(_) => write!(f, "{kind}[{key}->{text:.17}...]"),
        None => write!(f, "{kind}[{key}->{text}]"),
    }
}

/// Plain from 0.001 up to ten million, otherwise scientific, and always with a fraction.
fn float(f: &mut Formatter<'_>, number: impl Into<f64> + Display + LowerExp + Copy) -> fmt::Result {
    let wide: f64 = number.into();
    if wide.is_nan() {
        f.write_str("NaN")
    } else if wide.is_infinite() {
        f.write_str(if wide > 0.0 { "Infinity" } else { "-Infinity" })
    } else if wide == 0.0 || (1e-3..1e7).contains(&wide.abs()) {
        write!(f, "{number}{}", if wide.fract() == 0.0 { ".0" } else { "" })
    } else {
        let text = format!("{number:e}");
        f.write_str(&text.replace('e', if text.contains('.') { "E" } else { ".0E" }))
    }
}

/// Scientific when the scale is negative or the number is below a millionth.
fn decimal(f: &mut Formatter<'_>, number: &BigDecimal) -> fmt::Result {
    let (unscaled, scale) = number.as_bigint_and_scale();
    let digits = unscaled.magnitude().to_string();
    let exponent = digits.len() as i128 - 1 - i128::from(scale);
    f.write_str(if unscaled.is_negative() { "-" } else { "" })?;
    let point = |rest: &str| if rest.is_empty() { "" } else { "." };
    if scale < 0 || exponent < -6 {
        let (first, rest) = digits.split_at(1);
        write!(f, "{first}{}{rest}E{exponent:+}", point(rest))
    } else if exponent < 0 {
        write!(f, "0.{}{digits}", "0".repeat((-exponent - 1) as usize))
    } else {
        let (whole, fraction) = digits.split_at(exponent as usize + 1);
        write!(f, "{whole}{}{fraction}", point(fraction))
    }
}

/// ISO 8601, with no seconds when they are zero.
fn date_time(f: &mut Formatter<'_>, time: &DateTime<FixedOffset>) -> fmt::Result {
    let whole_minute = time.second() == 0 && time.nanosecond() == 0;
    time.format(if whole_minute { "%Y-%m-%dT%H:%M" } else { "%Y-%m-%dT%H:%M:%S%.f" }).fmt(f)?;
    if time.offset().local_minus_utc() == 0 { f.write_str("Z") } else { time.offset().fmt(f) }
}

/// ISO 8601 in hours, minutes and seconds, each with its own sign.
fn duration(f: &mut Formatter<'_>, length: &TimeDelta) -> fmt::Result {
    let sign = if *length < TimeDelta::zero() { "-" } else { "" };
    let (seconds, nanoseconds) = (length.num_seconds().abs(), length.subsec_nanos().abs());
    f.write_str("PT")?;
    for (count, unit) in [(seconds / 3600, 'H'), (seconds / 60 % 60, 'M')] {
        if count != 0 {
            write!(f, "{sign}{count}{unit}")?;
        }
    }
    if seconds % 60 != 0 || nanoseconds != 0 || seconds == 0 {
        let fraction = format!(".{nanoseconds:09}");
        write!(f, "{sign}{}{}S", seconds % 60, fraction.trim_end_matches('0').trim_end_matches('.'))?;
    }
    Ok(())
}
