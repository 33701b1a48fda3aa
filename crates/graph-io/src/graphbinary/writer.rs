//! Writes values.

use chrono::{DateTime, Datelike, FixedOffset, Timelike};
use smol_str::SmolStr;
use yanus_graph_codec::{Value, Vertex, VertexProperty, duration_parts};

use super::code::{self, *};
use super::{MAX_WRITE_BYTES, MAX_WRITE_NESTING, WriteError};
use crate::message::Dialect;

pub(super) type Result = std::result::Result<(), WriteError>;

pub(super) struct Writer<'a> {
    out: &'a mut Vec<u8>,
    dialect: Dialect,
    depth: usize,
}

impl Writer<'_> {
    /// After an error `out` is as it was.
    pub fn append(out: &mut Vec<u8>, dialect: Dialect, write: impl FnOnce(&mut Writer) -> Result) -> Result {
        let start = out.len();
        let mut writer = Writer { out, dialect, depth: 0 };
        write(&mut writer).and_then(|()| writer.check_length()).inspect_err(|_| out.truncate(start))
    }

    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.out.extend_from_slice(bytes);
        self
    }

    /// Opens a full value.
    #[inline]
    pub fn start(&mut self, code: u8) -> &mut Self {
        self.raw(&[code, PRESENT])
    }

    #[inline]
    pub fn null(&mut self) -> &mut Self {
        self.raw(&[NULL, ABSENT])
    }

    /// A count too large for its field belongs to a message that fails [`Self::check_length`].
    #[inline]
    pub fn count(&mut self, count: usize) -> &mut Self {
        self.raw(&(count as i32).to_be_bytes())
    }

    #[inline]
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.count(bytes.len()).raw(bytes)
    }

    #[inline]
    pub fn string(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes())
    }

    /// A count and that many items, one level further in.
    pub fn items<T>(
        &mut self,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        item: impl Fn(&mut Self, T) -> Result,
    ) -> Result {
        let mut items = items.into_iter();
        self.count(items.len()).nested(|writer| items.try_for_each(|each| item(writer, each)))
    }

    fn nested(&mut self, write: impl FnOnce(&mut Self) -> Result) -> Result {
        if self.depth == MAX_WRITE_NESTING {
            return Err(WriteError(format!("a value nests more than {MAX_WRITE_NESTING} levels deep")));
        }
        self.depth += 1;
        let written = write(self);
        self.depth -= 1;
        written.and_then(|()| self.check_length())
    }

    fn check_length(&self) -> Result {
        if self.out.len() > MAX_WRITE_BYTES {
            return Err(WriteError(format!("a message would be longer than {MAX_WRITE_BYTES} bytes")));
        }
        Ok(())
    }

    /// A full value.
    pub fn value(&mut self, value: &Value) -> Result {
        match value {
            Value::Null => self.null(),
            Value::Bool(value) => self.start(BOOLEAN).raw(&[u8::from(*value)]),
            Value::Byte(number) => self.start(BYTE).raw(&number.to_be_bytes()),
            Value::Short(number) => self.start(SHORT).raw(&number.to_be_bytes()),
            Value::Int(number) => self.start(INT).raw(&number.to_be_bytes()),
            Value::Long(number) => self.start(LONG).raw(&number.to_be_bytes()),
            Value::Float(number) => self.start(FLOAT).raw(&number.to_be_bytes()),
            Value::Double(number) => self.start(DOUBLE).raw(&number.to_be_bytes()),
            Value::BigInteger(number) => self.start(BIG_INTEGER).bytes(&number.to_signed_bytes_be()),
            Value::BigDecimal(number) => {
                let (digits, scale) = number.as_bigint_and_scale();
                let scale = i32::try_from(scale).map_err(|_| WriteError("a decimal's exponent is too large".into()))?;
                self.start(BIG_DECIMAL).raw(&scale.to_be_bytes()).bytes(&digits.to_signed_bytes_be())
            }
            Value::Char(character) => self.start(CHAR).raw(character.encode_utf8(&mut [0; 4]).as_bytes()),
            Value::String(text) => self.start(STRING).string(text),
            Value::Bytes(bytes) => self.start(BYTES).bytes(bytes),
            Value::Uuid(uuid) => self.start(UUID).raw(uuid.as_bytes()),
            Value::Date(time) => self.start(DATE).raw(&time.timestamp_millis().to_be_bytes()),
            Value::DateTime(time) => self.date_time(time),
            Value::Instant(time) if self.dialect.instants => {
                self.start(INSTANT).seconds((time.timestamp(), time.timestamp_subsec_nanos()))
            }
            Value::Instant(time) => self.date_time(&time.fixed_offset()),
            Value::Duration(duration) => self.start(DURATION).seconds(duration_parts(duration)),
            Value::Geoshape(shape) => self.start(STRING).string(&shape.to_string()),
            Value::Token(token) => self.start(code::of_token(*token)).start(STRING).string(token.name()),
            _ => return self.composite(value),
        };
        Ok(())
    }

    fn composite(&mut self, value: &Value) -> Result {
        match value {
            Value::Set(items) => self.start(SET).items(items.iter(), Self::value),
            Value::Map(map) => self.start(MAP).items(map.iter(), Self::entry),
            Value::Entry(entry) => self.start(MAP).items([(&entry.0, &entry.1)], Self::entry),
            Value::BulkSet(items) => self.start(BULK_SET).items(items.counts(), |writer, (item, count)| {
                writer.value(item)?;
                writer.raw(&(count as i64).to_be_bytes());
                Ok(())
            }),
            Value::Tree(_) => self.start(TREE).branches(value),
            Value::Graph(graph) => {
                self.start(GRAPH).items(&graph.vertices, Self::graph_element)?;
                self.items(&graph.edges, Self::graph_element)
            }
            Value::Path(path) => {
                self.start(PATH).start(LIST).items(&path.labels, |writer, labels| {
                    writer.start(SET).items(labels, |writer, label| writer.value(&label.into()))
                })?;
                self.start(LIST).items(&path.objects, Self::value)
            }
            Value::Vertex(vertex) => {
                self.start(VERTEX).id_and_label(&vertex.id, &vertex.label)?;
                self.start(LIST).items(&vertex.properties, Self::vertex_property)
            }
            Value::Edge(edge) => {
                self.start(EDGE).id_and_label(&edge.id, &edge.label)?;
                for Vertex { id, label, .. } in [&edge.in_vertex, &edge.out_vertex] {
                    self.id_and_label(id, label)?;
                }
                self.null().properties(&edge.properties)
            }
            Value::VertexProperty(property) => self.vertex_property(property),
            Value::Property(property) => self.property(&property.key, &property.value),
            _ => match value.as_list() {
                Some(items) => self.start(LIST).items(items.iter(), Self::value),
                None => Err(WriteError(format!("a {} is still tied to its transaction", value.type_name()))),
            },
        }
    }

    pub fn entry(&mut self, (key, value): (&Value, &Value)) -> Result {
        self.value(key)?;
        self.value(value)
    }

    fn branches(&mut self, tree: &Value) -> Result {
        let branches = tree.as_map().ok_or_else(|| WriteError("a branch of a tree is not a tree".into()))?;
        self.items(branches, |writer, (object, below)| writer.value(object).and_then(|()| writer.branches(below)))
    }

    /// Within a graph, elements and their lists have no type codes, and an edge's ends no labels.
    fn graph_element(&mut self, element: &Value) -> Result {
        match element {
            Value::Vertex(vertex) => {
                self.id_and_label(&vertex.id, &vertex.label)?;
                self.items(&vertex.properties, |writer, property| {
                    writer.id_and_label(&property.id, &property.key)?;
                    writer.value(&property.value)?;
                    writer.null().bare_properties(&property.properties)
                })
            }
            Value::Edge(edge) => {
                self.id_and_label(&edge.id, &edge.label)?;
                for end in [&edge.in_vertex, &edge.out_vertex] {
                    self.value(&end.id)?;
                    self.null();
                }
                self.null().bare_properties(&edge.properties)
            }
            other => Err(WriteError(format!("a graph holds a {} that is not plain data", other.type_name()))),
        }
    }

    fn id_and_label(&mut self, id: &Value, label: &str) -> Result {
        self.nested(|writer| writer.value(id))?;
        self.string(label);
        Ok(())
    }

    fn vertex_property(&mut self, property: &VertexProperty) -> Result {
        self.start(VERTEX_PROPERTY).id_and_label(&property.id, &property.key)?;
        self.nested(|writer| writer.value(&property.value))?;
        self.null().properties(&property.properties)
    }

    fn properties(&mut self, properties: &[(SmolStr, Value)]) -> Result {
        self.start(LIST).bare_properties(properties)
    }

    fn bare_properties(&mut self, properties: &[(SmolStr, Value)]) -> Result {
        self.items(properties, |writer, (key, value)| writer.property(key, value))
    }

    fn property(&mut self, key: &str, value: &Value) -> Result {
        self.start(PROPERTY).string(key).nested(|writer| writer.value(value))?;
        self.null();
        Ok(())
    }

    fn seconds(&mut self, (seconds, nanoseconds): (i64, u32)) -> &mut Self {
        self.raw(&seconds.to_be_bytes()).raw(&nanoseconds.to_be_bytes())
    }

    fn date_time(&mut self, time: &DateTime<FixedOffset>) -> &mut Self {
        if self.dialect.legacy_dates {
            return self.start(DATE).raw(&time.timestamp_millis().to_be_bytes());
        }
        // Java has no leap second, which chrono holds as a nanosecond count past one second.
        let fraction = time.nanosecond().min(999_999_999);
        let of_day = u64::from(time.num_seconds_from_midnight()) * 1_000_000_000 + u64::from(fraction);
        self.start(OFFSET_DATE_TIME).raw(&time.year().to_be_bytes()).raw(&[time.month() as u8, time.day() as u8]);
        self.raw(&of_day.to_be_bytes()).raw(&time.offset().local_minus_utc().to_be_bytes())
    }
}
