//! The types that a key can be declared with, and the conversions to them that lose nothing.

use std::sync::Arc;

use chrono::{DateTime, Timelike, Utc};
use serde::{Deserialize, Serialize};
use yanus_graph_codec::{Array, Value, compare, number, parse_datetime};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DataType {
    /// Takes any value as it is.
    Any,
    String,
    Char,
    Bool,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    /// Whole milliseconds, in UTC.
    Date,
    Instant,
    /// A date with its offset.
    DateTime,
    Uuid,
    Geoshape,
    Bytes,
    BoolArray,
    ShortArray,
    IntArray,
    LongArray,
    FloatArray,
    DoubleArray,
    CharArray,
    StringArray,
}

impl DataType {
    /// The value as this type, or `None` if it has no such form or something would be lost.
    pub fn convert(self, value: &Value) -> Option<Value> {
        match (self, value) {
            (Self::Any, _)
            | (Self::String, Value::String(_))
            | (Self::Char, Value::Char(_))
            | (Self::Bool, Value::Bool(_))
            | (Self::Float, Value::Float(_))
            | (Self::Double, Value::Double(_))
            | (Self::Uuid, Value::Uuid(_))
            | (Self::Geoshape, Value::Geoshape(_))
            | (Self::Bytes, Value::Bytes(_))
            | (Self::FloatArray, Value::Vector(_)) => Some(value.clone()),
            (Self::String, Value::Char(_) | Value::Bool(_) | Value::Uuid(_)) => Some(value.to_string().into()),
            (Self::String, _) if value.is_number() => Some(value.to_string().into()),
            (Self::Char, Value::String(text)) => text.parse().ok().map(Value::Char),
            (Self::Bool, Value::String(text)) => text.to_lowercase().parse().ok().map(Value::Bool),
            (Self::Bool, _) => {
                integer(value).filter(|number| (0..=1).contains(number)).map(|number| Value::Bool(number == 1))
            }
            (Self::Byte, _) => integer(value)?.try_into().ok().map(Value::Byte),
            (Self::Short, _) => integer(value)?.try_into().ok().map(Value::Short),
            (Self::Int, _) => integer(value)?.try_into().ok().map(Value::Int),
            (Self::Long, _) => integer(value).map(Value::Long),
            (Self::Float, _) => float(value).map(Value::Float),
            (Self::Double, _) => double(value).map(Value::Double),
            (Self::Date, _) => instant(value).filter(|time| time.nanosecond() % 1_000_000 == 0).map(Value::Date),
            (Self::Instant, _) => instant(value).map(Value::Instant),
            (Self::DateTime, Value::String(text)) => parse_datetime(text).map(Value::DateTime),
            (Self::DateTime, _) => {
                value.as_date_time().or_else(|| Some(instant(value)?.fixed_offset())).map(Value::DateTime)
            }
            (Self::Uuid, Value::String(text)) => text.parse().ok().map(Value::Uuid),
            (Self::Bytes, _) => Self::Byte
                .items::<i8>(value)
                .map(|items| Value::Bytes(items.into_iter().map(i8::cast_unsigned).collect())),
            // An embedding comes from most drivers as doubles, and is meant to be kept as floats.
            (Self::FloatArray, _) => {
                let rounded =
                    |item: &Value| item.as_f64().filter(|&wide| (wide as f32).is_finite() == wide.is_finite());
                value
                    .as_list()?
                    .iter()
                    .map(|item| Some(rounded(item)? as f32))
                    .collect::<Option<_>>()
                    .map(Value::Vector)
            }
            (Self::BoolArray, _) => Self::Bool.array(value, Array::Bool),
            (Self::ShortArray, _) => Self::Short.array(value, Array::Short),
            (Self::IntArray, _) => Self::Int.array(value, Array::Int),
            (Self::LongArray, _) => Self::Long.array(value, Array::Long),
            (Self::DoubleArray, _) => Self::Double.array(value, Array::Double),
            (Self::CharArray, _) => Self::Char.array(value, Array::Char),
            (Self::StringArray, _) => Self::String
                .array(value, |items: Vec<String>| Array::String(items.into_iter().map(Into::into).collect())),
            (Self::String | Self::Char | Self::Uuid | Self::Geoshape, _) => None,
        }
    }

    /// Whether a value that was stored before the declaration is found by the same queries as its converted form.
    pub(crate) fn admits(self, stored: &Value) -> bool {
        self.convert(stored).is_some_and(|converted| converted == *stored || compare::equals(&converted, stored))
    }

    fn items<T: TryFrom<Value>>(self, list: &Value) -> Option<Vec<T>> {
        list.as_list()?.iter().map(|item| self.convert(item)?.try_into().ok()).collect()
    }

    fn array<T: TryFrom<Value>>(self, list: &Value, make: impl FnOnce(Vec<T>) -> Array) -> Option<Value> {
        self.items(list).map(|items| Value::Array(Arc::new(make(items))))
    }
}

fn integer(value: &Value) -> Option<i64> {
    match value {
        Value::String(text) => text.parse().ok(),
        _ => value
            .as_i64()
            .or_else(|| Some(value.as_f64()? as i64).filter(|&whole| compare::order(value, &whole.into()).is_eq())),
    }
}

/// A number survives if it is exact as a double, or if the double prints with the same digits.
fn double(value: &Value) -> Option<f64> {
    if let Value::String(text) = value {
        let parsed: f64 = text.parse().ok()?;
        return (number::to_big_decimal(&parsed.into()) == text.parse().ok()).then_some(parsed);
    }
    let wide = value.as_f64()?;
    let same_digits = || number::to_big_decimal(value) == number::to_big_decimal(&wide.into());
    (compare::order(value, &wide.into()).is_eq() || same_digits()).then_some(wide)
}

/// Likewise: the double 0.1 becomes the float 0.1, since drivers without floats can send nothing else.
fn float(value: &Value) -> Option<f32> {
    let wide = double(value)?;
    let narrow = wide as f32;
    (f64::from(narrow) == wide || wide.is_nan() || narrow.to_string().parse() == Ok(wide)).then_some(narrow)
}

/// A number counts milliseconds since 1970.
fn instant(value: &Value) -> Option<DateTime<Utc>> {
    match value {
        Value::String(text) => parse_datetime(text).map(|time| time.to_utc()),
        _ => {
            value.as_date_time().map(|time| time.to_utc()).or_else(|| DateTime::from_timestamp_millis(integer(value)?))
        }
    }
}
