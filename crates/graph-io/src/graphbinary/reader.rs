//! Reads values. A length is never trusted: memory is taken only as items really arrive.

use std::sync::Arc;

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use chrono::{DateTime, FixedOffset, NaiveDate, NaiveTime, TimeDelta};
use smol_str::SmolStr;
use uuid::Uuid;
use yanus_graph_codec::{Edge, Path, Property, Set, Subgraph, Token, Value, Vertex, VertexProperty, number};

use super::code::{self, *};
use super::{MAX_EXPANSION, MAX_READ_NESTING, ReadError};
use crate::spelling::{NO_LAMBDAS, NOT_PLAIN};

pub(super) type Result<T> = std::result::Result<T, ReadError>;

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    rest: &'a [u8],
    length: usize,
    depth: usize,
    /// The bytes that repeats in bulk sets have stood for so far.
    expansion: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, length: bytes.len(), depth: 0, expansion: 0 }
    }

    pub fn to_end<T>(mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let item = read(&mut self)?;
        if self.rest.is_empty() { Ok(item) } else { Err(self.error("the message goes on past its end")) }
    }

    pub fn error(&self, problem: impl Into<String>) -> ReadError {
        ReadError { problem: problem.into(), offset: self.offset(), request_id: None }
    }

    fn offset(&self) -> usize {
        self.length - self.rest.len()
    }

    /// Passes over `prefix` if it comes next.
    pub fn eat(&mut self, prefix: &[u8]) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) = self.rest.split_first_chunk().ok_or_else(|| self.error("the message is cut short"))?;
        self.rest = rest;
        Ok(*bytes)
    }

    pub fn byte(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn int(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    pub fn long(&mut self) -> Result<i64> {
        self.array().map(i64::from_be_bytes)
    }

    pub fn bulk(&mut self) -> Result<u64> {
        u64::try_from(self.long()?).map_err(|_| self.error("a bulk is negative"))
    }

    /// A number of bytes or items. Every item takes at least a byte.
    pub fn count(&mut self) -> Result<usize> {
        let count = self.int()?;
        (usize::try_from(count).ok().filter(|&count| count <= self.rest.len()))
            .ok_or_else(|| self.error(format!("a length of {count} does not fit the message")))
    }

    fn bytes(&mut self) -> Result<&'a [u8]> {
        let count = self.count()?;
        let (bytes, rest) = self.rest.split_at(count);
        self.rest = rest;
        Ok(bytes)
    }

    pub fn string(&mut self) -> Result<&'a str> {
        str::from_utf8(self.bytes()?).map_err(|_| self.error("a string is not UTF-8"))
    }

    pub fn uuid(&mut self) -> Result<Uuid> {
        self.array().map(Uuid::from_bytes)
    }

    /// Reads a null flag, and then the body unless it is null.
    pub fn nullable<T>(&mut self, body: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        match self.byte()? {
            PRESENT => body(self).map(Some),
            ABSENT => Ok(None),
            flag => Err(self.error(format!("{flag} is not a null flag"))),
        }
    }

    /// A count and that many items.
    pub fn items<T, C: FromIterator<T>>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<C> {
        (0..self.count()?).map(|_| item(self)).collect()
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_READ_NESTING {
            return Err(self.error(format!("values nest more than {MAX_READ_NESTING} levels deep")));
        }
        self.depth += 1;
        let item = read(self);
        self.depth -= 1;
        item
    }

    /// A full value.
    pub fn value(&mut self) -> Result<Value> {
        let code = self.byte()?;
        if code == CUSTOM {
            return self.custom();
        }
        Ok(self.nullable(|reader| reader.nested(|reader| reader.body(code)))?.unwrap_or_default())
    }

    fn body(&mut self, code: u8) -> Result<Value> {
        Ok(match code {
            LIST => Value::List(Arc::new(self.items(Self::value)?)),
            SET => Value::Set(Arc::new(self.items(Self::value)?)),
            MAP => Value::Map(Arc::new(self.items(|reader| Ok((reader.value()?, reader.value()?)))?)),
            BULK_SET => self.bulk_set()?,
            BINDING => self.string().and_then(|_| self.value())?,
            VERTEX => self.vertex()?,
            EDGE => self.edge()?,
            VERTEX_PROPERTY => self.vertex_property()?,
            PROPERTY => {
                let (key, value, _owner) = (self.string()?.into(), self.value()?, self.value()?);
                Property { key, value, owner: Value::Null }.into()
            }
            PATH => self.path()?,
            TREE => self.tree()?,
            GRAPH => self.graph()?,
            _ => self.scalar(code)?,
        })
    }

    fn scalar(&mut self, code: u8) -> Result<Value> {
        let value = match code {
            BOOLEAN => Some(Value::Bool(self.byte()? != 0)),
            BYTE => Some(i8::from_be_bytes(self.array()?).into()),
            SHORT => Some(i16::from_be_bytes(self.array()?).into()),
            INT => Some(self.int()?.into()),
            LONG => Some(self.long()?.into()),
            FLOAT => Some(f32::from_be_bytes(self.array()?).into()),
            DOUBLE => Some(f64::from_be_bytes(self.array()?).into()),
            BIG_INTEGER => Some(BigInt::from_signed_bytes_be(self.bytes()?).into()),
            BIG_DECIMAL => {
                let scale = self.int()?;
                Some(BigDecimal::new(BigInt::from_signed_bytes_be(self.bytes()?), scale.into()).into())
            }
            STRING => Some(self.string()?.into()),
            CHAR => Some(self.character()?.into()),
            BYTES => Some(Value::Bytes(self.bytes()?.into())),
            UUID => Some(self.uuid()?.into()),
            DATE | TIMESTAMP => DateTime::from_timestamp_millis(self.long()?).map(Value::Date),
            INSTANT => DateTime::from_timestamp(self.long()?, self.int()? as u32).map(Value::Instant),
            DURATION => TimeDelta::new(self.long()?, self.int()? as u32).map(Value::Duration),
            OFFSET_DATE_TIME => date_time(self.int()?, self.array()?, self.long()?, self.int()?).map(Value::DateTime),
            _ => Some(self.token(code)?.into()),
        };
        match value {
            Some(value) if number::within_limits(&value) => Ok(value),
            Some(_) => Err(self.error(number::ArithmeticError::TooLarge.to_string())),
            None => Err(self.error("a date or a duration is out of range")),
        }
    }

    fn token(&mut self, code: u8) -> Result<Token> {
        let Some(kind) = code::enum_kind(code) else {
            return Err(self.error(match (code, code::unsupported_name(code)) {
                (LAMBDA, _) => NO_LAMBDAS.into(),
                (BYTECODE | P | TEXT_P | STRATEGY | CLASS, _) => NOT_PLAIN.into(),
                (_, Some(name)) => format!("the type {name} is not supported"),
                (_, None) => format!("0x{code:02X} is not a type code"),
            }));
        };
        let name: SmolStr = self.typed()?;
        Token::find(kind, &name).ok_or_else(|| self.error(format!("{kind} has no constant `{name:.60}`")))
    }

    /// A full value that must be a `T`.
    pub fn typed<T: TryFrom<Value, Error: ToString>>(&mut self) -> Result<T> {
        T::try_from(self.value()?).map_err(|error| self.error(error.to_string()))
    }

    fn character(&mut self) -> Result<char> {
        let longest = &self.rest[..self.rest.len().min(4)];
        let first = longest.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
        let character = first.ok_or_else(|| self.error("a character is not UTF-8"))?;
        self.rest = &self.rest[character.len_utf8()..];
        Ok(character)
    }

    /// As a list, with its repeats written out.
    fn bulk_set(&mut self) -> Result<Value> {
        let mut items = Vec::new();
        for _ in 0..self.count()? {
            let before = self.offset() + self.expansion;
            let item = self.value()?;
            let weight = self.offset() + self.expansion - before;
            let bulk = usize::try_from(self.bulk()?).unwrap_or(usize::MAX);
            self.expansion = self.expansion.saturating_add(weight.saturating_mul(bulk.saturating_sub(1)));
            if self.expansion > MAX_EXPANSION {
                return Err(self.error(format!("bulk sets stand for more than {MAX_EXPANSION} bytes")));
            }
            items.extend(std::iter::repeat_n(item, bulk));
        }
        Ok(Value::List(Arc::new(items)))
    }

    fn tree(&mut self) -> Result<Value> {
        Ok(Value::Tree(Arc::new(self.items(|reader| Ok((reader.value()?, reader.nested(Self::tree)?)))?)))
    }

    fn graph(&mut self) -> Result<Value> {
        let properties = |reader: &mut Self| {
            let _owner = reader.value()?;
            reader.items(|reader| reader.typed().map(|Property { key, value, .. }| (key, value)))
        };
        let vertices: Set = self.items(|reader| {
            let vertex = reader.id_and_label()?;
            let properties = reader.items(|reader| {
                let (id, key, value) = (reader.value()?, reader.string()?.into(), reader.value()?);
                Ok(VertexProperty { id, key, value, properties: properties(reader)? })
            })?;
            Ok(Value::from(Vertex { properties, ..vertex }))
        })?;
        let end = |reader: &mut Self| {
            let (id, _label) = (reader.value()?, reader.value()?);
            let end = Vertex { id, label: SmolStr::default(), properties: Vec::new() };
            match vertices.get(&Value::from(end.clone())) {
                Some(Value::Vertex(known)) => Ok(Vertex { label: known.label.clone(), ..end }),
                _ => Err(reader.error("an edge ends outside its graph")),
            }
        };
        let edges = self.items(|reader| {
            let (id, label, in_vertex, out_vertex) =
                (reader.value()?, reader.string()?.into(), end(reader)?, end(reader)?);
            Ok(Value::from(Edge { id, label, out_vertex, in_vertex, properties: properties(reader)? }))
        })?;
        Ok(Value::Graph(Arc::new(Subgraph { vertices, edges })))
    }

    fn id_and_label(&mut self) -> Result<Vertex> {
        Ok(Vertex { id: self.value()?, label: self.string()?.into(), properties: Vec::new() })
    }

    fn vertex(&mut self) -> Result<Value> {
        let vertex = self.id_and_label()?;
        Ok(Vertex { properties: self.optional_list()?, ..vertex }.into())
    }

    fn edge(&mut self) -> Result<Value> {
        let (id, label) = (self.value()?, self.string()?.into());
        let (in_vertex, out_vertex, _parent) = (self.id_and_label()?, self.id_and_label()?, self.value()?);
        Ok(Edge { id, label, out_vertex, in_vertex, properties: self.properties()? }.into())
    }

    fn vertex_property(&mut self) -> Result<Value> {
        let (id, key, value, _vertex) = (self.value()?, self.string()?.into(), self.value()?, self.value()?);
        Ok(VertexProperty { id, key, value, properties: self.properties()? }.into())
    }

    fn properties(&mut self) -> Result<Vec<(SmolStr, Value)>> {
        Ok(self.optional_list()?.into_iter().map(|Property { key, value, .. }| (key, value)).collect())
    }

    fn optional_list<T>(&mut self) -> Result<Vec<T>>
    where
        Vec<T>: TryFrom<Value, Error: ToString>,
    {
        if self.eat(&[NULL, ABSENT]) { Ok(Vec::new()) } else { self.typed() }
    }

    fn path(&mut self) -> Result<Value> {
        let path = Path { labels: self.typed()?, objects: self.typed()? };
        if path.labels.len() != path.objects.len() {
            return Err(self.error("a path has not one set of labels for each object"));
        }
        Ok(path.into())
    }
}

fn date_time(year: i32, [month, day]: [u8; 2], nanoseconds: i64, offset: i32) -> Option<DateTime<FixedOffset>> {
    let seconds = u32::try_from(nanoseconds.div_euclid(1_000_000_000)).ok()?;
    let time = NaiveTime::from_num_seconds_from_midnight_opt(seconds, (nanoseconds % 1_000_000_000) as u32)?;
    let local = NaiveDate::from_ymd_opt(year, month.into(), day.into())?.and_time(time);
    local.and_local_timezone(FixedOffset::east_opt(offset)?).single()
}
