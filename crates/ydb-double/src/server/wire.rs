//! Converts between the double's values and outcomes and YDB's protobuf messages.

use std::iter::zip;

use prost::Message;
use ydb_grpc::google_proto_workaround::protobuf::Any;
use ydb_grpc::ydb_proto as proto;
use ydb_grpc::ydb_proto::issue::IssueMessage;
use ydb_grpc::ydb_proto::operations::Operation;
use ydb_grpc::ydb_proto::r#type::Type as Kind;
use ydb_grpc::ydb_proto::value::Value as Cell;

use super::call::Outcome;
use crate::Status;
use crate::engine::Field;
use crate::failure::{Failure, Result, failure, require};
use crate::value::{PRIMITIVES, Primitive, Row, Type, Value, integer_range};

const SEVERITY_ERROR: u32 = 1;

impl<T> Outcome<T> {
    pub fn status(&self) -> (i32, Vec<IssueMessage>) {
        let Some(Failure { status, message }) = self.failure.clone() else { return (Status::Success.into(), vec![]) };
        (status.into(), vec![IssueMessage { message, severity: SEVERITY_ERROR, ..Default::default() }])
    }
}

impl<T: Message> Outcome<T> {
    /// Wraps the outcome as a finished operation. `name` is the full protobuf name of the result's type.
    pub fn operation(self, name: &str) -> Option<Operation> {
        let (status, issues) = self.status();
        let pack = |result: T| Any { type_url: format!("type.googleapis.com/{name}"), value: result.encode_to_vec() };
        let result = self.value.filter(|_| self.failure.is_none()).map(pack);
        Some(Operation { ready: true, status, issues, result, ..Default::default() })
    }
}

pub fn decode(typed: proto::TypedValue) -> Result<(Value, Type)> {
    let shape = decode_type(typed.r#type.as_ref())?;
    Ok((decode_value(typed.value.unwrap_or_default(), &shape)?, sorted(shape)))
}

/// Leaves the members of structs in the order that they have on the wire.
fn decode_type(ty: Option<&proto::Type>) -> Result<Type> {
    let kind = ty.and_then(|ty| ty.r#type.as_ref());
    let unknown = || failure!(BadRequest, "the double does not know the type {kind:?}");
    Ok(match kind.ok_or_else(unknown)? {
        Kind::TypeId(id) => {
            Type::Primitive(PRIMITIVES.into_iter().find(|&known| known as i32 == *id).ok_or_else(unknown)?)
        }
        Kind::OptionalType(optional) => Type::Optional(Box::new(decode_type(optional.item.as_deref())?)),
        Kind::ListType(list) => Type::List(Box::new(decode_type(list.item.as_deref())?)),
        Kind::TupleType(tuple) => Type::Tuple(tuple.elements.iter().map(Some).map(decode_type).collect::<Result<_>>()?),
        Kind::StructType(structure) => {
            let member = |member: &proto::StructMember| Ok((member.name.clone(), decode_type(member.r#type.as_ref())?));
            Type::Struct(structure.members.iter().map(member).collect::<Result<_>>()?)
        }
        _ => return Err(unknown()),
    })
}

fn sorted(ty: Type) -> Type {
    match ty {
        Type::Null | Type::Primitive(_) => ty,
        Type::Optional(item) => Type::Optional(Box::new(sorted(*item))),
        Type::List(item) => Type::List(Box::new(sorted(*item))),
        Type::Tuple(items) => Type::Tuple(items.into_iter().map(sorted).collect()),
        Type::Struct(members) => {
            let mut members = Vec::from_iter(members.into_iter().map(|(name, ty)| (name, sorted(ty))));
            members.sort_by(|a, b| a.0.cmp(&b.0));
            Type::Struct(members)
        }
    }
}

fn decode_value(value: proto::Value, ty: &Type) -> Result<Value> {
    let mismatch = || failure!(BadRequest, "a value does not have its stated type {ty}");
    let items = match ty {
        Type::Optional(_) if matches!(value.value, Some(Cell::NullFlagValue(_))) => return Ok(Value::Null),
        Type::Optional(item) => return decode_value(value, item),
        Type::Primitive(primitive) => {
            return value.value.and_then(|cell| decode_cell(cell, *primitive)).ok_or_else(mismatch);
        }
        Type::List(item) if value.value.is_none() => value.items.into_iter().map(|v| decode_value(v, item)).collect(),
        Type::Tuple(types) if types.len() == value.items.len() => {
            zip(value.items, types).map(|(item, ty)| decode_value(item, ty)).collect()
        }
        Type::Struct(members) if members.len() == value.items.len() => {
            let mut items = Vec::from_iter(zip(value.items, members));
            items.sort_by(|(_, a), (_, b)| a.0.cmp(&b.0));
            require!(items.is_sorted_by(|(_, a), (_, b)| a.0 < b.0), BadRequest, "{ty} names a member twice");
            items.into_iter().map(|(item, (_, ty))| decode_value(item, ty)).collect()
        }
        _ => Err(mismatch()),
    };
    items.map(Value::Items)
}

fn decode_cell(cell: Cell, primitive: Primitive) -> Option<Value> {
    use Primitive::*;
    let number = match (cell, primitive) {
        (Cell::BytesValue(bytes), String) => return Some(Value::Bytes(bytes.into())),
        (Cell::TextValue(text), Utf8) => return Some(Value::Bytes(text.into_bytes().into())),
        (Cell::BoolValue(value), Bool) => value.into(),
        (Cell::Int32Value(value), Int8 | Int16 | Int32) => value.into(),
        (Cell::Uint32Value(value), Uint8 | Uint16 | Uint32 | Date | Datetime) => value.into(),
        (Cell::Int64Value(value), Int64 | Interval) => value.into(),
        (Cell::Uint64Value(value), Uint64 | Timestamp) => value.into(),
        (Cell::FloatValue(value), Float) => value.to_bits().into(),
        (Cell::DoubleValue(value), Double) => value.to_bits().into(),
        _ => return None,
    };
    integer_range(primitive).is_none_or(|range| range.contains(&number)).then_some(Value::Number(number))
}

pub fn encode_type(ty: &Type) -> proto::Type {
    let boxed = |item| Some(Box::new(encode_type(item)));
    let kind = match ty {
        Type::Null => Kind::NullType(0),
        Type::Primitive(primitive) => Kind::TypeId((*primitive).into()),
        Type::Optional(item) => Kind::OptionalType(Box::new(proto::OptionalType { item: boxed(item) })),
        Type::List(item) => Kind::ListType(Box::new(proto::ListType { item: boxed(item) })),
        Type::Tuple(items) => Kind::TupleType(proto::TupleType { elements: items.iter().map(encode_type).collect() }),
        Type::Struct(members) => {
            let member =
                |(name, ty): &(String, Type)| proto::StructMember { name: name.clone(), r#type: Some(encode_type(ty)) };
            Kind::StructType(proto::StructType { members: members.iter().map(member).collect() })
        }
    };
    proto::Type { r#type: Some(kind) }
}

pub fn result_set(fields: &[Field], rows: &[Row]) -> proto::ResultSet {
    let column = |field: &Field| proto::Column { name: field.name.clone(), r#type: Some(encode_type(&field.ty)) };
    proto::ResultSet {
        columns: fields.iter().map(column).collect(),
        rows: rows.iter().map(|row| encode_items(row, fields.iter().map(|field| &field.ty))).collect(),
        ..Default::default()
    }
}

fn encode_items<'a>(items: &[Value], types: impl IntoIterator<Item = &'a Type>) -> proto::Value {
    proto::Value { items: zip(items, types).map(|(item, ty)| encode_value(item, ty)).collect(), ..Default::default() }
}

fn encode_value(value: &Value, ty: &Type) -> proto::Value {
    use Primitive::*;
    let cell = match (value, ty.required()) {
        (Value::Items(items), Type::List(item)) => return encode_items(items, std::iter::repeat(&**item)),
        (Value::Items(items), Type::Tuple(types)) => return encode_items(items, types),
        (Value::Items(items), Type::Struct(members)) => return encode_items(items, members.iter().map(|(_, ty)| ty)),
        (Value::Bytes(bytes), Type::Primitive(Utf8)) => {
            Cell::TextValue(std::string::String::from_utf8_lossy(bytes).into())
        }
        (Value::Bytes(bytes), _) => Cell::BytesValue(bytes.to_vec()),
        (&Value::Number(number), Type::Primitive(primitive)) => match primitive {
            Bool => Cell::BoolValue(number != 0),
            Int8 | Int16 | Int32 => Cell::Int32Value(number as i32),
            Uint8 | Uint16 | Uint32 | Date | Datetime => Cell::Uint32Value(number as u32),
            Int64 | Interval => Cell::Int64Value(number as i64),
            Float => Cell::FloatValue(f32::from_bits(number as u32)),
            Double => Cell::DoubleValue(f64::from_bits(number as u64)),
            _ => Cell::Uint64Value(number as u64),
        },
        _ => Cell::NullFlagValue(0),
    };
    proto::Value { value: Some(cell), ..Default::default() }
}
