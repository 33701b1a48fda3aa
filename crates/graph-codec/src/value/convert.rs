//! Conversions between values and Rust's types. None loses anything.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::sync::Arc;

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use chrono::{DateTime, FixedOffset, TimeDelta, Utc};
use smol_str::SmolStr;
use uuid::Uuid;

use super::{Array, Edge, Geoshape, Id, Map, Path, Property, Set, Token, Value, Vertex, VertexProperty};
use crate::compare;

/// A value is of another type than was asked for, or does not fit it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {expected}, found the {} {found:.80}", found.type_name())]
pub struct ConversionError {
    pub expected: &'static str,
    pub found: Value,
}

/// So that generic code can ask for a [`Value`] itself.
impl From<std::convert::Infallible> for ConversionError {
    fn from(never: std::convert::Infallible) -> Self {
        match never {}
    }
}

macro_rules! into_value {
    ($($variant:ident: $($type:ty),+;)+) => {$($(
        impl From<$type> for Value {
            #[inline]
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )+)+};
}

into_value! {
    Bool: bool;
    Byte: i8;
    Short: i16, u8;
    Int: i32, u16;
    Long: i64, u32;
    Float: f32;
    Double: f64;
    BigInteger: BigInt;
    BigDecimal: BigDecimal;
    Char: char;
    String: &str, String, &String, SmolStr;
    Uuid: Uuid;
    DateTime: DateTime<FixedOffset>, DateTime<Utc>;
    Duration: TimeDelta;
    Array: Array;
    Geoshape: Geoshape;
    Set: Set;
    Map: Map;
    Token: Token;
    Path: Path;
    Vertex: Vertex;
    Edge: Edge;
    VertexProperty: VertexProperty;
    Property: Property;
}

/// A long, or a big integer if that is too small.
impl From<u64> for Value {
    #[inline]
    fn from(number: u64) -> Self {
        i64::try_from(number).map_or_else(|_| BigInt::from(number).into(), Self::Long)
    }
}

impl From<usize> for Value {
    #[inline]
    fn from(number: usize) -> Self {
        (number as u64).into()
    }
}

macro_rules! into_value_by_clone {
    ($($type:ty),+) => {$(
        impl From<&$type> for Value {
            #[inline]
            fn from(value: &$type) -> Self {
                value.clone().into()
            }
        }
    )+};
}

into_value_by_clone!(Value, SmolStr, Id, Vertex, Edge);

impl From<Id> for Value {
    #[inline]
    fn from(id: Id) -> Self {
        match id {
            Id::Long(number) => Self::Long(number),
            Id::String(text) => Self::String(text),
            Id::Uuid(uuid) => Self::Uuid(uuid),
        }
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Self {
        Self::list(items)
    }
}

impl<T: Into<Value>, const N: usize> From<[T; N]> for Value {
    fn from(items: [T; N]) -> Self {
        Self::list(items)
    }
}

impl<T: Into<Value> + Clone> From<&[T]> for Value {
    fn from(items: &[T]) -> Self {
        Self::list(items.iter().cloned())
    }
}

impl<K: Into<Value>, V: Into<Value>, S> From<HashMap<K, V, S>> for Value {
    fn from(entries: HashMap<K, V, S>) -> Self {
        Self::map(entries)
    }
}

impl<K: Into<Value>, V: Into<Value>> From<BTreeMap<K, V>> for Value {
    fn from(entries: BTreeMap<K, V>) -> Self {
        Self::map(entries)
    }
}

macro_rules! from_value {
    ($($type:ty, $expected:literal: $convert:expr;)+) => {$(
        impl TryFrom<Value> for $type {
            type Error = ConversionError;

            fn try_from(found: Value) -> Result<Self, ConversionError> {
                let convert: fn(&Value) -> Option<Self> = $convert;
                convert(&found).ok_or(ConversionError { expected: $expected, found })
            }
        }
    )+};
}

macro_rules! held_in {
    ($variant:ident) => {
        |value| if let Value::$variant(held) = value { Some(Self::clone(held)) } else { None }
    };
}

from_value! {
    bool, "a boolean": Value::as_bool;
    i8, "an integer that fits i8": integer;
    i16, "an integer that fits i16": integer;
    i32, "an integer that fits i32": integer;
    i64, "an integer that fits i64": integer;
    u8, "an integer that fits u8": integer;
    u16, "an integer that fits u16": integer;
    u32, "an integer that fits u32": integer;
    u64, "an integer that fits u64": integer;
    usize, "an integer that fits usize": integer;
    f32, "a number that fits f32": |value| unchanged(value, value.as_f64()? as f32);
    f64, "a number that fits f64": |value| unchanged(value, value.as_f64()?);
    BigInt, "an integer": crate::number::to_big_integer;
    BigDecimal, "a finite number": crate::number::to_big_decimal;
    char, "a character": held_in!(Char);
    String, "a string": |value| value.as_str().map(Into::into);
    SmolStr, "a string": held_in!(String);
    Uuid, "a UUID": held_in!(Uuid);
    DateTime<FixedOffset>, "a date": Value::as_date_time;
    DateTime<Utc>, "a date": |value| value.as_date_time().map(|time| time.to_utc());
    TimeDelta, "a duration": held_in!(Duration);
    Id, "an integer, a string or a UUID": Id::from_value;
    Geoshape, "a shape": held_in!(Geoshape);
    Set, "a set": held_in!(Set);
    Map, "a map": held_in!(Map);
    Token, "an enum constant": held_in!(Token);
    Path, "a path": held_in!(Path);
    Vertex, "a vertex": held_in!(Vertex);
    Edge, "an edge": held_in!(Edge);
    VertexProperty, "a vertex property": held_in!(VertexProperty);
    Property, "a property": held_in!(Property);
}

/// From a list, a set or any array.
impl<T: TryFrom<Value, Error: Into<ConversionError>>> TryFrom<Value> for Vec<T> {
    type Error = ConversionError;

    fn try_from(found: Value) -> Result<Self, ConversionError> {
        let items = match found {
            Value::List(items) => Arc::unwrap_or_clone(items),
            Value::Set(items) => items.iter().cloned().collect(),
            Value::Bytes(bytes) => bytes.iter().copied().map(Value::from).collect(),
            _ => match found.as_list() {
                Some(items) => items.into_owned(),
                None => return Err(ConversionError { expected: "a list", found }),
            },
        };
        items.into_iter().map(convert).collect()
    }
}

impl<K, V> TryFrom<Value> for HashMap<K, V>
where
    K: TryFrom<Value, Error: Into<ConversionError>> + Eq + Hash,
    V: TryFrom<Value, Error: Into<ConversionError>>,
{
    type Error = ConversionError;

    fn try_from(found: Value) -> Result<Self, ConversionError> {
        let entries = Map::try_from(found.clone())?;
        let count = entries.len();
        let map = entries.into_iter().map(|(key, value)| Ok((convert(key)?, convert(value)?)));
        let map: Self = map.collect::<Result<_, ConversionError>>()?;
        if map.len() == count { Ok(map) } else { Err(ConversionError { expected: "keys that stay distinct", found }) }
    }
}

fn convert<T: TryFrom<Value, Error: Into<ConversionError>>>(value: Value) -> Result<T, ConversionError> {
    T::try_from(value).map_err(Into::into)
}

fn integer<T: TryFrom<i64> + for<'a> TryFrom<&'a BigInt>>(value: &Value) -> Option<T> {
    match value {
        Value::BigInteger(number) => T::try_from(&**number).ok(),
        _ => T::try_from(value.as_i64()?).ok(),
    }
}

fn unchanged<T: Into<Value> + Copy>(value: &Value, rounded: T) -> Option<T> {
    compare::order(value, &rounded.into()).is_eq().then_some(rounded)
}
