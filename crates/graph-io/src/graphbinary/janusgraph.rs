//! Reads the custom types that JanusGraph's drivers send. Each has a name, a number, a null flag and a body.

use yanus_graph_codec::{GeoSource, Geoshape, Value};
use yanus_gremlin_lang::Predicate;

use super::ReadError;
use super::code::CUSTOM;
use super::reader::{Reader, Result};

const SHAPE_VERSION: u8 = 2;

impl Reader<'_> {
    /// What follows the type code of a custom value.
    pub(super) fn custom(&mut self) -> Result<Value> {
        let body = match self.string()? {
            "janusgraph.RelationIdentifier" => Self::relation_identifier,
            "janusgraph.Geoshape" => Self::shape,
            name => return Err(self.error(format!("the custom type `{name:.60}` is not supported here"))),
        };
        let _number = self.int()?;
        Ok(self.nullable(body)?.unwrap_or_default())
    }

    /// Reads a text or geo predicate, if one comes next.
    pub(super) fn custom_predicate(&mut self) -> Result<Option<Predicate>> {
        let mut ahead = *self;
        if !ahead.eat(&[CUSTOM]) || ahead.string()? != "janusgraph.P" {
            return Ok(None);
        }
        *self = ahead;
        let _number = self.int()?;
        let predicate = self
            .nullable(|reader| Ok(Predicate { name: reader.string()?.into(), args: vec![reader.value()?.into()] }))?;
        predicate.map(Some).ok_or_else(|| self.error("a predicate is null"))
    }

    fn shape(&mut self) -> Result<Value> {
        if !self.eat(&[SHAPE_VERSION]) {
            return Err(self.error(format!("expected a shape in version {SHAPE_VERSION} of its format")));
        }
        Geoshape::read(self).map(Value::from)
    }

    /// As its text, `relation-out-type[-in]`, which is the id that an edge keeps when it comes from JanusGraph.
    fn relation_identifier(&mut self) -> Result<Value> {
        let (out_vertex, kind, relation) = (self.vertex_id()?, self.base_36()?, self.base_36()?);
        let head = format!("{relation}-{out_vertex}-{kind}");
        let in_vertex = self.vertex_id()?;
        Ok(if in_vertex == "0" { head } else { format!("{head}-{in_vertex}") }.into())
    }

    fn vertex_id(&mut self) -> Result<String> {
        if self.byte()? == 0 {
            return self.base_36();
        }
        // ASCII, with the top bit set on the last letter.
        let mut text = String::from("S");
        loop {
            let byte = self.byte()?;
            text.push(char::from(byte & 0x7F));
            if !byte.is_ascii() {
                return Ok(text);
            }
        }
    }

    fn base_36(&mut self) -> Result<String> {
        Ok(bigdecimal::num_bigint::BigInt::from(self.long()?).to_str_radix(36))
    }
}

impl GeoSource for Reader<'_> {
    type Error = ReadError;

    fn count(&mut self) -> Result<usize> {
        usize::try_from(self.int()?).map_err(|_| self.malformed())
    }

    fn number(&mut self) -> Result<f64> {
        self.array().map(f64::from_be_bytes)
    }

    fn malformed(&self) -> ReadError {
        self.error("a shape is malformed")
    }
}
