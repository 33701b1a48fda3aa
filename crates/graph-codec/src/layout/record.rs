//! The values of the cells that describe elements. Each starts with a byte of flags.

use super::{generated_id, generating_number, take_name, take_number};
use crate::{CodecError, EdgeNumber, EdgeRef, Id, KeyId, LabelId, Result, Value, VertexNumber, value_codec, varint};

/// The record holds an id. Without it, the id is generated from a number.
const HAS_ID: u8 = 1;

/// The properties of an edge or of a vertex property, stored as `key value` up to the end of the cell.
pub type Fields = Vec<(KeyId, Value)>;

/// The cell that says a vertex exists: `flags label created [id]`. It never changes, so reading it conflicts only
/// with a drop.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VertexHead {
    pub id: Id,
    pub label: LabelId,
    /// Microseconds since 1970 on the hybrid clock.
    pub created: u64,
}

impl VertexHead {
    pub fn put(&self, out: &mut Vec<u8>, vertex: VertexNumber) {
        put_identified(out, &self.id, vertex.0, &[self.label.0.into(), self.created]);
    }

    pub fn decode(mut bytes: &[u8], vertex: VertexNumber) -> Result<Self> {
        let input = &mut bytes;
        let has_id = take_flags(input)?;
        let (label, created) = (LabelId(take_name(input)?), varint::take(input)?);
        Ok(Self { id: take_id(input, has_id, vertex.0)?, label, created })
    }
}

/// An edge: `flags label out-vertex in-vertex created [id] fields`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EdgeRecord {
    pub edge: EdgeRef,
    pub id: Id,
    /// Microseconds since 1970 on the hybrid clock. It orders the edge in both adjacency lists.
    pub created: u64,
    pub fields: Fields,
}

impl EdgeRecord {
    pub fn put(&self, out: &mut Vec<u8>) -> Result<()> {
        let edge = &self.edge;
        let parts = [edge.label().0.into(), edge.out_vertex().0, edge.in_vertex().0, self.created];
        put_identified(out, &self.id, edge.number().0, &parts);
        put_fields(out, &self.fields)
    }

    pub fn decode(mut bytes: &[u8], number: EdgeNumber) -> Result<Self> {
        let input = &mut bytes;
        let has_id = take_flags(input)?;
        let label = LabelId(take_name(input)?);
        let edge = EdgeRef::new(number, label, VertexNumber(take_number(input)?), VertexNumber(take_number(input)?));
        let created = varint::take(input)?;
        Ok(Self { edge, created, id: take_id(input, has_id, number.0)?, fields: take_fields(input)? })
    }
}

/// One value of a vertex's key: `flags (number | id) value fields`. The key and position are its column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredProperty {
    pub key: KeyId,
    pub position: u64,
    pub id: Id,
    pub value: Value,
    pub fields: Fields,
}

impl StoredProperty {
    pub fn put(&self, out: &mut Vec<u8>) -> Result<()> {
        match generating_number(&self.id) {
            Some(number) => {
                out.push(0);
                varint::put(out, number);
            }
            None => {
                out.push(HAS_ID);
                value_codec::put_id(out, &self.id);
            }
        }
        value_codec::put(out, &self.value)?;
        put_fields(out, &self.fields)
    }

    pub fn decode(mut bytes: &[u8], key: KeyId, position: u64) -> Result<Self> {
        let input = &mut bytes;
        let id = Self::take_id(input)?;
        Ok(Self { key, position, id, value: value_codec::take(input)?, fields: take_fields(input)? })
    }

    /// Decodes the value alone.
    pub fn decode_value(mut bytes: &[u8]) -> Result<Value> {
        Self::take_id(&mut bytes)?;
        value_codec::take(&mut bytes)
    }

    fn take_id(input: &mut &[u8]) -> Result<Id> {
        if take_flags(input)? { value_codec::take_id(input) } else { take_number(input).map(generated_id) }
    }
}

fn put_identified(out: &mut Vec<u8>, id: &Id, number: u64, parts: &[u64]) {
    let has_id = *id != generated_id(number);
    out.push(if has_id { HAS_ID } else { 0 });
    parts.iter().for_each(|&part| varint::put(out, part));
    if has_id {
        value_codec::put_id(out, id);
    }
}

/// Returns whether the record holds an id.
fn take_flags(input: &mut &[u8]) -> Result<bool> {
    match input.split_off_first() {
        Some(0) => Ok(false),
        Some(&HAS_ID) => Ok(true),
        _ => Err(CodecError::Corrupt("a record's flags")),
    }
}

fn take_id(input: &mut &[u8], has_id: bool, number: u64) -> Result<Id> {
    if has_id { value_codec::take_id(input) } else { Ok(generated_id(number)) }
}

fn put_fields(out: &mut Vec<u8>, fields: &Fields) -> Result<()> {
    fields.iter().try_for_each(|(key, value)| {
        varint::put(out, key.0.into());
        value_codec::put(out, value)
    })
}

fn take_fields(input: &mut &[u8]) -> Result<Fields> {
    let mut fields = Fields::new();
    while !input.is_empty() {
        fields.push((KeyId(take_name(input)?), value_codec::take(input)?));
    }
    Ok(fields)
}
