//! Reads values.

use std::borrow::Cow;
use std::str::FromStr;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use chrono::{DateTime, TimeDelta};
use smol_str::SmolStr;
use uuid::Uuid;
use yanus_graph_codec::{Edge, Path, Property, Subgraph, Token, Value, Vertex, VertexProperty, number};
use yanus_gremlin_lang::parse_datetime;

use super::node::{Form, Node, Object, Result};
use crate::graphbinary::MAX_EXPANSION;
use crate::spelling::{NO_LAMBDAS, NOT_PLAIN};

/// Above the digits of any number within limits. Longer text is refused unread, since parsing it is quadratic.
const LONGEST_NUMBER: usize = 20_000;

impl Node<'_> {
    pub(super) fn value(self) -> Result<Value> {
        let node = self.deeper()?;
        node.value_in(node.form()?)
    }

    pub(super) fn value_in(self, form: Form) -> Result<Value> {
        match form {
            Form::Typed(_, body) if body.text == "null" => Ok(Value::Null),
            Form::Typed(name, body) => body.body(&name),
            Form::Object(object) => Ok(Value::map(object.each(Node::value)?)),
            Form::Array => Ok(Value::List(Arc::new(self.each(Self::value)?))),
            Form::Scalar => match self.text {
                "null" => Ok(Value::Null),
                "true" | "false" => Ok(Value::Bool(self.text == "true")),
                text if text.starts_with('"') => Ok(self.string()?.into()),
                text if text.contains(['.', 'e', 'E']) => self.parsed::<f64>().map(Value::from),
                text => (text.parse().map(Value::Int).or_else(|_| text.parse().map(Value::Long)))
                    .or_else(|_| self.big::<BigInt>()),
            },
        }
    }

    /// A value that must be a `T`.
    pub(super) fn typed<T: TryFrom<Value, Error: ToString>>(self) -> Result<T> {
        T::try_from(self.value()?).map_err(|error| self.error(error))
    }

    fn body(self, name: &str) -> Result<Value> {
        Ok(match name {
            "g:List" => Value::List(Arc::new(self.each(Self::value)?)),
            "g:Set" => Value::Set(Arc::new(self.each(Self::value)?)),
            "g:Map" => {
                let entries = self.pairs()?.into_iter().map(|[key, value]| Ok((key.value()?, value.value()?)));
                Value::Map(Arc::new(entries.collect::<Result<_>>()?))
            }
            "g:BulkSet" => self.bulk_set()?,
            "g:Binding" => self.object()?.required("value")?.value()?,
            "g:Tree" => Value::Tree(Arc::new(self.each(|branch| {
                let branch = branch.object()?;
                Ok((branch.required("key")?.value()?, branch.required("value")?.value()?))
            })?)),
            "g:Vertex" | "g:Edge" | "g:VertexProperty" | "g:Property" | "g:Path" | "tinker:graph" => {
                self.structure(name)?
            }
            "janusgraph:RelationIdentifier" => self.object()?.required("relationId")?.string()?.into(),
            "janusgraph:Geoshape" => self.shape()?.into(),
            _ => self.scalar(name)?,
        })
    }

    fn scalar(self, name: &str) -> Result<Value> {
        let value = match name {
            "gx:Byte" => Some(self.parsed::<i8>()?.into()),
            "gx:Int16" => Some(self.parsed::<i16>()?.into()),
            "g:Int32" => Some(self.parsed::<i32>()?.into()),
            "g:Int64" => Some(self.parsed::<i64>()?.into()),
            "g:Float" => Some(self.parsed::<f32>()?.into()),
            "g:Double" => Some(self.parsed::<f64>()?.into()),
            "gx:BigInteger" => Some(self.big::<BigInt>()?),
            "gx:BigDecimal" => Some(self.big::<BigDecimal>()?),
            "gx:Char" => Some(self.parsed::<char>()?.into()),
            "g:UUID" => Some(self.parsed::<Uuid>()?.into()),
            "gx:ByteBuffer" => BASE64_STANDARD.decode(self.string()?).ok().map(|bytes| Value::Bytes(bytes.into())),
            "g:Date" | "g:Timestamp" => DateTime::from_timestamp_millis(self.parsed()?).map(Value::Date),
            "gx:OffsetDateTime" => parse_datetime(&self.string()?).map(Value::DateTime),
            "gx:Instant" => parse_datetime(&self.string()?).map(|time| Value::Instant(time.to_utc())),
            "gx:Duration" => duration(&self.string()?).map(Value::Duration),
            "g:Lambda" => return Err(self.error(NO_LAMBDAS)),
            "g:Bytecode" | "g:P" | "g:TextP" | "g:Class" => return Err(self.error(NOT_PLAIN)),
            _ => match name.strip_prefix("g:").filter(|&kind| Token::all().any(|token| token.kind() == kind)) {
                Some(kind) => Token::find(kind, &self.string()?).map(Value::Token),
                None => return Err(self.error(format!("the type `{name:.60}` is not supported"))),
            },
        };
        value.ok_or_else(|| self.error(format!("{:.60} is not a {name}", self.text)))
    }

    /// Drivers put some numbers in quotes.
    fn parsed<T: FromStr<Err: ToString>>(self) -> Result<T> {
        let text = if self.text.starts_with('"') { Cow::Owned(self.string()?) } else { Cow::Borrowed(self.text) };
        text.parse()
            .map_err(|error: T::Err| self.error(format!("cannot read {:.60}: {}", self.text, error.to_string())))
    }

    fn big<T: FromStr<Err: ToString> + Into<Value>>(self) -> Result<Value> {
        let value = (self.text.len() <= LONGEST_NUMBER).then(|| self.parsed::<T>()).transpose()?.map(T::into);
        value.filter(number::within_limits).ok_or_else(|| self.error(number::ArithmeticError::TooLarge))
    }

    /// As a list, with its repeats written out. They may stand for its share of [`MAX_EXPANSION`], by its length.
    fn bulk_set(self) -> Result<Value> {
        let (mut items, mut room) = (Vec::new(), self.share_of(MAX_EXPANSION));
        for [item, bulk] in self.pairs()? {
            let (value, bulk) = (item.value()?, bulk.typed::<usize>()?);
            let repeats = (size_of::<Value>() + value.heap_bytes()).saturating_mul(bulk.saturating_sub(1));
            room = room.checked_sub(repeats).ok_or_else(|| self.error("a bulk set stands for too many items"))?;
            items.extend(std::iter::repeat_n(value, bulk));
        }
        Ok(Value::List(Arc::new(items)))
    }

    fn structure(self, name: &str) -> Result<Value> {
        let object = self.object()?;
        Ok(match name {
            "g:Vertex" => {
                let by_key = object.optional("properties", |all| all.object()?.each(|same| same.each(Self::typed)))?;
                let properties = by_key.into_iter().flat_map(|(_, same): (_, Vec<VertexProperty>)| same).collect();
                Vertex { properties, ..object.vertex("id", "label")? }.into()
            }
            "g:Edge" => {
                let Vertex { id, label, .. } = object.vertex("id", "label")?;
                let (out_vertex, in_vertex) = (object.vertex("outV", "outVLabel")?, object.vertex("inV", "inVLabel")?);
                Edge { id, label, out_vertex, in_vertex, properties: object.properties()? }.into()
            }
            "g:VertexProperty" => {
                let Vertex { id, label: key, .. } = object.vertex("id", "label")?;
                let value = object.required("value")?.value()?;
                VertexProperty { id, key, value, properties: object.properties()? }.into()
            }
            "g:Property" => {
                let (key, value) = (object.required("key")?.typed()?, object.required("value")?.value()?);
                Property { key, value, owner: Value::Null }.into()
            }
            "g:Path" => {
                let path =
                    Path { labels: object.required("labels")?.typed()?, objects: object.required("objects")?.typed()? };
                if path.labels.len() != path.objects.len() {
                    return Err(self.error("a path has not one set of labels for each object"));
                }
                path.into()
            }
            _ => {
                let elements = |name| object.optional(name, |all| all.each(Self::value));
                Value::Graph(Arc::new(Subgraph { vertices: elements("vertices")?, edges: elements("edges")? }))
            }
        })
    }
}

impl Object<'_> {
    fn vertex(&self, id: &str, label: &str) -> Result<Vertex> {
        Ok(Vertex {
            id: self.required(id)?.value()?,
            label: self.optional(label, Node::typed)?,
            properties: Vec::new(),
        })
    }

    /// An edge's are `g:Property`s, and a vertex property's are plain values.
    fn properties(&self) -> Result<Vec<(SmolStr, Value)>> {
        let unwrapped = |value| if let Value::Property(property) = value { property.value.clone() } else { value };
        self.optional("properties", |all| all.object()?.each(|node| node.value().map(unwrapped)))
    }
}

/// ISO 8601 in days or smaller units, such as `-P1DT2H` or `PT-0.5S`.
fn duration(text: &str) -> Option<TimeDelta> {
    let (negative, text) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
    let (days, time) = text.strip_prefix('P').map(|rest| rest.split_once('T').unwrap_or((rest, "")))?;
    let mut total = TimeDelta::zero();
    for (mut rest, units) in [(days, &[('D', 86_400)][..]), (time, &[('H', 3600), ('M', 60), ('S', 1)])] {
        for &(letter, seconds) in units {
            let Some((amount, after)) = rest.split_once(letter) else { continue };
            let (whole, fraction) = amount.split_once('.').unwrap_or((amount, ""));
            let nanoseconds = i64::from(format!("{fraction:0<9.9}").parse::<u32>().ok()?) * seconds;
            let fraction = TimeDelta::nanoseconds(if whole.starts_with('-') { -nanoseconds } else { nanoseconds });
            let whole = TimeDelta::try_seconds(whole.parse::<i64>().ok()?.checked_mul(seconds)?)?;
            (total, rest) = (total.checked_add(&whole)?.checked_add(&fraction)?, after);
        }
        if !rest.is_empty() {
            return None;
        }
    }
    Some(if negative { -total } else { total })
}
