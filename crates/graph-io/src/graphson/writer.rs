//! Writes values.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use chrono::{DateTime, FixedOffset, SecondsFormat};
use smol_str::SmolStr;
use yanus_graph_codec::{Edge, Map, Value, Vertex, VertexProperty};

use super::{Style, Version, WriteError};
use crate::graphbinary::{MAX_WRITE_BYTES, MAX_WRITE_NESTING};
use crate::json;
use crate::message::Dialect;

pub(super) type Result = std::result::Result<(), WriteError>;

pub(super) struct Writer<'a> {
    out: &'a mut Vec<u8>,
    style: Style,
    dialect: Dialect,
    depth: usize,
}

impl Writer<'_> {
    /// After an error `out` is as it was.
    pub fn append(
        out: &mut Vec<u8>,
        style: Style,
        dialect: Dialect,
        write: impl FnOnce(&mut Writer) -> Result,
    ) -> Result {
        let start = out.len();
        write(&mut Writer { out, style, dialect, depth: 0 }).inspect_err(|_| out.truncate(start))
    }

    pub fn raw(&mut self, json: impl AsRef<[u8]>) -> &mut Self {
        self.out.extend_from_slice(json.as_ref());
        self
    }

    pub fn string(&mut self, text: &str) -> &mut Self {
        serde_json::to_writer(&mut *self.out, text).expect("a vector takes any string");
        self
    }

    /// Ends a chain of calls, and checks the message's length.
    pub fn done(&mut self) -> Result {
        if self.out.len() > MAX_WRITE_BYTES {
            return Err(WriteError(format!("a message would be longer than {MAX_WRITE_BYTES} bytes")));
        }
        Ok(())
    }

    /// Begins the next member of the open object.
    pub fn field(&mut self, name: &str) -> &mut Self {
        self.next().string(name).raw(":")
    }

    /// Begins the next item of the open array or object.
    fn next(&mut self) -> &mut Self {
        if matches!(self.out.last(), Some(b'[' | b'{')) { self } else { self.raw(",") }
    }

    fn typed(&mut self, name: &str, body: impl FnOnce(&mut Self) -> Result) -> Result {
        if !self.style.typed {
            return body(self);
        }
        body(self.raw(r#"{"@type":""#).raw(name).raw(r#"","@value":"#))?;
        self.raw("}").done()
    }

    /// Has a type in version 3 only.
    pub fn collection(&mut self, name: &str, body: impl FnOnce(&mut Self) -> Result) -> Result {
        if self.style.version == Version::V3 { self.typed(name, body) } else { body(self) }
    }

    /// A typed object.
    pub fn record(&mut self, name: &str, fields: impl FnOnce(&mut Self) -> Result) -> Result {
        self.typed(name, |writer| writer.object(fields))
    }

    fn object(&mut self, fields: impl FnOnce(&mut Self) -> Result) -> Result {
        fields(self.raw("{"))?;
        self.raw("}").done()
    }

    fn array<T>(&mut self, items: impl IntoIterator<Item = T>, item: impl Fn(&mut Self, T) -> Result) -> Result {
        self.raw("[");
        items.into_iter().try_for_each(|each| item(self.next(), each))?;
        self.raw("]").done()
    }

    fn list<'v>(&mut self, name: &str, items: impl IntoIterator<Item = &'v Value>) -> Result {
        self.collection(name, |writer| writer.array(items, Self::value))
    }

    fn number(&mut self, name: &str, number: impl Display) -> Result {
        self.typed(name, |writer| write!(writer.out, "{number}").map_err(|error| WriteError(error.to_string())))
    }

    fn text(&mut self, name: &str, text: impl ToString) -> Result {
        self.typed(name, |writer| writer.string(&text.to_string()).done())
    }

    pub fn value(&mut self, value: &Value) -> Result {
        // JSON has no NaN and no infinity.
        let real = if value.as_f64().is_some_and(f64::is_finite) { Self::number } else { Self::text };
        match value {
            Value::Null => self.raw("null").done(),
            Value::Bool(value) => self.raw(if *value { "true" } else { "false" }).done(),
            Value::String(text) => self.string(text).done(),
            Value::Byte(number) => self.number("gx:Byte", number),
            Value::Short(number) => self.number("gx:Int16", number),
            Value::Int(number) => self.number("g:Int32", number),
            Value::Long(number) => self.number("g:Int64", number),
            Value::Float(_) => real(self, "g:Float", value),
            Value::Double(_) => real(self, "g:Double", value),
            Value::BigInteger(_) => self.number("gx:BigInteger", value),
            Value::BigDecimal(_) => self.number("gx:BigDecimal", value),
            Value::Char(_) => self.text("gx:Char", value),
            Value::Bytes(bytes) => self.text("gx:ByteBuffer", BASE64_STANDARD.encode(bytes)),
            Value::Uuid(_) => self.text("g:UUID", value),
            Value::Date(time) => self.number("g:Date", time.timestamp_millis()),
            Value::DateTime(time) => self.date_time(time),
            Value::Instant(_) if self.dialect.instants => self.text("gx:Instant", value),
            Value::Instant(time) => self.date_time(&time.fixed_offset()),
            Value::Duration(_) => self.text("gx:Duration", value),
            Value::Geoshape(shape) => self.string(&shape.to_string()).done(),
            Value::Token(token) => self.text(&format!("g:{}", token.kind()), token),
            _ if self.depth == MAX_WRITE_NESTING => {
                Err(WriteError(format!("a value nests more than {MAX_WRITE_NESTING} levels deep")))
            }
            _ => {
                self.depth += 1;
                let written = self.composite(value);
                self.depth -= 1;
                written
            }
        }
    }

    fn composite(&mut self, value: &Value) -> Result {
        match value {
            Value::Set(items) => self.list("g:Set", items.iter()),
            Value::Map(map) => self.map(map),
            Value::Entry(entry) => self.map(&[(**entry).clone()].into_iter().collect()),
            Value::BulkSet(items) if self.style == Style::DEFAULT => self.typed("g:BulkSet", |writer| {
                writer.array(items.counts(), |writer, (item, count)| writer.pair(item, &(count as i64).into()))
            }),
            Value::BulkSet(items) => self.array(items.iter(), Self::value),
            Value::Tree(branches) => self.typed("g:Tree", |writer| {
                writer.array(branches.iter(), |writer, (key, below)| writer.object(|it| it.key_and_value(key, below)))
            }),
            Value::Graph(graph) => self.record("tinker:graph", |writer| {
                writer.field("vertices").array(&graph.vertices, Self::value)?;
                writer.field("edges").array(&graph.edges, Self::value)
            }),
            Value::Path(path) => self.record("g:Path", |writer| {
                writer.field("labels").value(&Value::list(path.labels.iter().map(Value::set)))?;
                writer.field("objects").list("g:List", &path.objects)
            }),
            Value::Vertex(vertex) => self.record("g:Vertex", |writer| writer.vertex(vertex)),
            Value::Edge(edge) => self.record("g:Edge", |writer| writer.edge(edge)),
            Value::VertexProperty(property) => self.vertex_property(property, true),
            Value::Property(property) => self.property(&property.key, &property.value),
            _ => match value.as_list() {
                Some(items) => self.list("g:List", items.iter()),
                None => Err(WriteError(format!("a {} is still tied to its transaction", value.type_name()))),
            },
        }
    }

    pub fn map(&mut self, map: &Map) -> Result {
        if self.style == Style::DEFAULT {
            return self.typed("g:Map", |writer| writer.array(map, |writer, (key, value)| writer.pair(key, value)));
        }
        self.members(json::names(map).iter().map(String::as_str).zip(map.values()), |it, _, value| it.value(value))
    }

    fn members<'k, T>(
        &mut self,
        members: impl IntoIterator<Item = (&'k str, T)>,
        member: impl Fn(&mut Self, &str, T) -> Result,
    ) -> Result {
        self.object(|writer| members.into_iter().try_for_each(|(name, each)| member(writer.field(name), name, each)))
    }

    fn pair(&mut self, first: &Value, second: &Value) -> Result {
        self.value(first)?;
        self.raw(",").value(second)
    }

    fn key_and_value(&mut self, key: &Value, value: &Value) -> Result {
        self.field("key").value(key)?;
        self.field("value").value(value)
    }

    /// Version 3 without types shortens an element's properties, and says what kind of element it is.
    fn is_terse(&self) -> bool {
        self.style == Style { version: Version::V3, typed: false }
    }

    fn element(&mut self, kind: &str, id: &Value, label: &str) -> Result {
        self.field("id").value(id)?;
        self.field("label").string(label);
        if self.is_terse() {
            self.field("type").string(kind);
        }
        Ok(())
    }

    fn vertex(&mut self, vertex: &Vertex) -> Result {
        self.element("vertex", &vertex.id, &vertex.label)?;
        if vertex.properties.is_empty() {
            return Ok(());
        }
        let mut by_key = BTreeMap::<_, Vec<_>>::new();
        vertex.properties.iter().for_each(|property| by_key.entry(property.key.as_str()).or_default().push(property));
        self.field("properties").members(by_key, |writer, _, same| {
            writer.array(same, |writer, property| writer.vertex_property(property, !writer.is_terse()))
        })
    }

    fn edge(&mut self, edge: &Edge) -> Result {
        self.element("edge", &edge.id, &edge.label)?;
        self.field("inVLabel").string(&edge.in_vertex.label).field("outVLabel").string(&edge.out_vertex.label);
        self.field("inV").value(&edge.in_vertex.id)?;
        self.field("outV").value(&edge.out_vertex.id)?;
        self.properties(&edge.properties, !self.is_terse())
    }

    fn vertex_property(&mut self, property: &VertexProperty, labelled: bool) -> Result {
        self.record("g:VertexProperty", |writer| {
            writer.field("id").value(&property.id)?;
            writer.field("value").value(&property.value)?;
            if labelled {
                writer.field("label").string(&property.key);
            }
            writer.properties(&property.properties, false)
        })
    }

    fn properties(&mut self, properties: &[(SmolStr, Value)], wrapped: bool) -> Result {
        if properties.is_empty() {
            return Ok(());
        }
        let members = properties.iter().map(|(key, value)| (key.as_str(), value));
        self.field("properties").members(members, |writer, key, value| {
            if wrapped { writer.property(key, value) } else { writer.value(value) }
        })
    }

    fn property(&mut self, key: &str, value: &Value) -> Result {
        self.record("g:Property", |writer| writer.key_and_value(&key.into(), value))
    }

    fn date_time(&mut self, time: &DateTime<FixedOffset>) -> Result {
        if self.dialect.legacy_dates {
            return self.number("g:Date", time.timestamp_millis());
        }
        self.text("gx:OffsetDateTime", time.to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}
