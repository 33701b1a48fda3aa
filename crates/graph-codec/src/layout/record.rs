//! The values of the cells that describe elements. Each starts with a byte of flags, after its expiry
//! if it has one. Encoding leaves the expiry to the caller, who puts it on each of an element's cells.

use super::expiry::take_expiry;
use super::{Expiry, generated_id, generating_number, take_name, take_number};
use crate::{CodecError, EdgeNumber, EdgeRef, Id, KeyId, LabelId, Result, Value, VertexNumber, value_codec, varint};

/// The record holds an id. Without it, the id is generated from a number.
const HAS_ID: u8 = 1;
const HAS_UPDATE_TIME: u8 = 2;
const UNIDIRECTED: u8 = 4;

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
    pub expires: Expiry,
}

impl VertexHead {
    pub fn put(&self, out: &mut Vec<u8>, vertex: VertexNumber) {
        put_identified(out, 0, &self.id, vertex.0, &[self.label.0.into(), self.created]);
    }

    pub fn decode(mut bytes: &[u8], vertex: VertexNumber) -> Result<Self> {
        let input = &mut bytes;
        let (expires, flags) = take_start(input, HAS_ID)?;
        let (label, created) = (LabelId(take_name(input)?), varint::take(input)?);
        Ok(Self { id: take_id(input, flags, vertex.0)?, label, created, expires })
    }
}

/// An edge: `flags label out-vertex in-vertex created [id] [updated] fields`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EdgeRecord {
    pub edge: EdgeRef,
    pub id: Id,
    /// Microseconds since 1970 on the hybrid clock. It orders the edge in both adjacency lists.
    pub created: u64,
    /// When its properties last changed, if they have.
    pub updated: Option<u64>,
    pub expires: Expiry,
    pub unidirected: bool,
    pub fields: Fields,
}

impl EdgeRecord {
    pub fn put(&self, out: &mut Vec<u8>) -> Result<()> {
        let edge = &self.edge;
        let parts = [edge.label().0.into(), edge.out_vertex().0, edge.in_vertex().0, self.created];
        let flags = self.updated.map_or(0, |_| HAS_UPDATE_TIME) | if self.unidirected { UNIDIRECTED } else { 0 };
        put_identified(out, flags, &self.id, edge.number().0, &parts);
        self.updated.iter().for_each(|&updated| varint::put(out, updated));
        put_fields(out, &self.fields)
    }

    pub fn decode(mut bytes: &[u8], number: EdgeNumber) -> Result<Self> {
        let input = &mut bytes;
        let (expires, flags) = take_start(input, HAS_ID | HAS_UPDATE_TIME | UNIDIRECTED)?;
        let label = LabelId(take_name(input)?);
        let edge = EdgeRef::new(number, label, VertexNumber(take_number(input)?), VertexNumber(take_number(input)?));
        let created = varint::take(input)?;
        let id = take_id(input, flags, number.0)?;
        let updated = (flags & HAS_UPDATE_TIME != 0).then(|| varint::take(input)).transpose()?;
        Ok(Self {
            edge,
            id,
            created,
            updated,
            expires,
            unidirected: flags & UNIDIRECTED != 0,
            fields: take_fields(input)?,
        })
    }
}

/// One value of a vertex's key: `flags (number | id) value fields`. The key and position are its column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredProperty {
    pub key: KeyId,
    pub position: u64,
    pub id: Id,
    pub value: Value,
    pub expires: Expiry,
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
        let (expires, id) = Self::take_id(input)?;
        Ok(Self { key, position, id, value: value_codec::take(input)?, expires, fields: take_fields(input)? })
    }

    /// Decodes the value alone.
    pub fn decode_value(mut bytes: &[u8]) -> Result<Value> {
        Self::take_id(&mut bytes)?;
        value_codec::take(&mut bytes)
    }

    fn take_id(input: &mut &[u8]) -> Result<(Expiry, Id)> {
        let (expires, flags) = take_start(input, HAS_ID)?;
        Ok((expires, if flags == HAS_ID { value_codec::take_id(input)? } else { generated_id(take_number(input)?) }))
    }
}

fn put_identified(out: &mut Vec<u8>, flags: u8, id: &Id, number: u64, parts: &[u64]) {
    let has_id = *id != generated_id(number);
    out.push(flags | if has_id { HAS_ID } else { 0 });
    parts.iter().for_each(|&part| varint::put(out, part));
    if has_id {
        value_codec::put_id(out, id);
    }
}

/// Reads the expiry and the flags, which must be among `known`.
fn take_start(input: &mut &[u8], known: u8) -> Result<(Expiry, u8)> {
    let expires = take_expiry(input)?;
    let flags = input.split_off_first().filter(|&flags| flags & !known == 0);
    Ok((expires, *flags.ok_or(CodecError::Corrupt("a record's flags"))?))
}

fn take_id(input: &mut &[u8], flags: u8, number: u64) -> Result<Id> {
    if flags & HAS_ID != 0 { value_codec::take_id(input) } else { Ok(generated_id(number)) }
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
