//! YQL types and values. A value does not know its type: the column or expression that holds it does.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

pub use ydb_grpc::ydb_proto::r#type::PrimitiveTypeId as Primitive;

/// The primitive types that the double knows. Their `Debug` names are their YQL names.
pub const PRIMITIVES: [Primitive; 17] = {
    use Primitive::*;
    [
        Bool, Int8, Uint8, Int16, Uint16, Int32, Uint32, Int64, Uint64, Float, Double, Date, Datetime, Timestamp,
        Interval, String, Utf8,
    ]
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// The type of the literal `NULL`.
    Null,
    Primitive(Primitive),
    Optional(Box<Type>),
    List(Box<Type>),
    Tuple(Vec<Type>),
    /// Members are sorted by name, since their order means nothing.
    Struct(Vec<(String, Type)>),
}

impl Type {
    pub const BOOL: Type = Type::Primitive(Primitive::Bool);

    /// The type without its `Optional`.
    pub fn required(&self) -> &Type {
        match self {
            Type::Optional(item) => item,
            other => other,
        }
    }

    pub fn is_nullable(&self) -> bool {
        matches!(self, Type::Optional(_) | Type::Null)
    }

    pub fn optional(self) -> Type {
        if self.is_nullable() { self } else { Type::Optional(Box::new(self)) }
    }

    /// Whether values of this type can be compared, sorted and used in keys.
    pub fn is_ordered(&self) -> bool {
        matches!(self.required(), Type::Primitive(primitive) if !matches!(primitive, Primitive::Float | Primitive::Double))
    }

    /// Whether this is the type of a column that can hold the literal.
    pub fn holds_literal(&self, literal: &Value) -> bool {
        match (self.required(), literal) {
            (_, Value::Null) => self.is_nullable(),
            (Type::Primitive(Primitive::String), Value::Bytes(_)) => true,
            (Type::Primitive(Primitive::Utf8), Value::Bytes(bytes)) => str::from_utf8(bytes).is_ok(),
            (Type::Primitive(primitive), Value::Number(number)) => {
                integer_range(*primitive).is_some_and(|range| range.contains(number))
            }
            _ => false,
        }
    }
}

/// The values of an integer type; `None` for any other type.
pub fn integer_range(primitive: Primitive) -> Option<RangeInclusive<i128>> {
    Some(match primitive {
        Primitive::Int8 => i8::MIN.into()..=i8::MAX.into(),
        Primitive::Int16 => i16::MIN.into()..=i16::MAX.into(),
        Primitive::Int32 => i32::MIN.into()..=i32::MAX.into(),
        Primitive::Int64 => i64::MIN.into()..=i64::MAX.into(),
        Primitive::Uint8 => 0..=u8::MAX.into(),
        Primitive::Uint16 => 0..=u16::MAX.into(),
        Primitive::Uint32 => 0..=u32::MAX.into(),
        Primitive::Uint64 => 0..=u64::MAX.into(),
        _ => return None,
    })
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Null => write!(f, "Null"),
            Type::Primitive(primitive) => write!(f, "{primitive:?}"),
            Type::Optional(item) => write!(f, "Optional<{item}>"),
            Type::List(item) => write!(f, "List<{item}>"),
            Type::Tuple(items) => write!(f, "Tuple<{}>", Vec::from_iter(items.iter().map(Type::to_string)).join(",")),
            Type::Struct(members) => {
                let members = Vec::from_iter(members.iter().map(|(name, ty)| format!("{name}:{ty}")));
                write!(f, "Struct<{}>", members.join(","))
            }
        }
    }
}

/// The derived order is YDB's order for values of one ordered type: NULL first, strings as unsigned bytes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Null,
    /// An integer, a Bool, a moment, or the bits of a float.
    Number(i128),
    Bytes(Arc<[u8]>),
    /// A list, a tuple or a struct.
    Items(Row),
}

pub type Row = Arc<[Value]>;

impl Value {
    pub fn bool(value: bool) -> Self {
        Value::Number(value.into())
    }

    /// The members of a container; nothing for any other value.
    pub fn items(&self) -> &[Value] {
        match self {
            Value::Items(items) => items,
            _ => &[],
        }
    }

    /// The size that counts against limits.
    pub fn size(&self) -> usize {
        match self {
            Value::Null => 0,
            Value::Number(_) => size_of::<u64>(),
            Value::Bytes(bytes) => bytes.len(),
            Value::Items(items) => row_size(items),
        }
    }
}

pub fn row_size(row: &[Value]) -> usize {
    row.iter().map(Value::size).sum()
}
