//! A property column: `name:type`, then optionally `(single)`, `(set)` or `(list)`, then optionally `[]`.

use std::sync::Arc;

use smol_str::SmolStr;
use yanus_graph_codec::{Set, Value};

use super::date::Dates;
use super::number::Numbers;
use super::quote;

/// What a file has shown so far of how it writes values.
#[derive(Default)]
pub struct Notation {
    pub numbers: Numbers,
    pub dates: Dates,
}

#[derive(Clone, Copy)]
enum Type {
    Bool,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    String,
    Date,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    One,
    /// Repeats within a cell count once.
    Set,
    List,
    /// The numbers of a cell are one value.
    Vector,
}

pub struct Property {
    pub key: SmolStr,
    of: Type,
    shape: Shape,
}

impl Property {
    pub fn parse(title: &str) -> Result<Self, String> {
        let mut parts = split_unescaped(title, ':').into_iter();
        let key = SmolStr::from(parts.next().unwrap_or_default().trim());
        let spec = parts.next().map_or("string".into(), |spec| spec.to_lowercase().replace(char::is_whitespace, ""));
        if key.is_empty() || parts.next().is_some() {
            return Err(r"write a property's header as name:type, and a colon within the name as \:".into());
        }
        let (spec, array) = spec.strip_suffix("[]").map_or((spec.as_str(), false), |rest| (rest, true));
        let (name, cardinality) = spec.split_at(spec.find('(').unwrap_or(spec.len()));
        let shape = match (cardinality, array) {
            ("" | "(single)" | "(set)" | "(list)", false) => Shape::One,
            ("" | "(set)", true) => Shape::Set,
            ("(list)", true) => Shape::List,
            ("(single)", true) => return Err("a (single) column cannot be an array; remove (single) or []".into()),
            _ => return Err(format!("{} is not a cardinality; use (single), (set) or (list)", quote(cardinality))),
        };
        if name == "vector" {
            return Ok(Self { key, of: Type::Float, shape: Shape::Vector });
        }
        let of = match name {
            "bool" | "boolean" => Type::Bool,
            "byte" => Type::Byte,
            "short" => Type::Short,
            "int" | "integer" => Type::Int,
            "long" => Type::Long,
            "float" => Type::Float,
            "double" => Type::Double,
            "string" => Type::String,
            "date" | "datetime" => Type::Date,
            _ => {
                let known = "Bool, Byte, Short, Int, Long, Float, Double, String, Date or Vector";
                return Err(format!(r"{} is not a type; use {known}, or write a colon in a name as \:", quote(name)));
            }
        };
        Ok(Self { key, of, shape })
    }

    pub fn make_vector(&mut self) {
        self.shape = Shape::Vector;
    }

    /// Takes `1;2`, and `[1, 2]` as Python and JSON write it.
    fn vector(&self, cell: &str) -> Result<Option<Value>, String> {
        let cell = cell.trim();
        let bracketed = cell.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let items = bracketed.map_or(cell.split(';'), |inner| inner.split(',')).map(str::trim);
        let numbers =
            items.map(|item| item.parse().map_err(|_| format!("{} is not a number of a vector", quote(item))));
        Ok(match self.of {
            _ if cell.is_empty() => None,
            Type::Double => Some(Value::list(numbers.collect::<Result<Vec<f64>, _>>()?)),
            _ => Some(Value::Vector(numbers.map(|wide| wide.map(|wide| wide as f32)).collect::<Result<_, _>>()?)),
        })
    }

    /// Gives each value of a cell.
    pub fn read(&self, cell: &str, notation: &mut Notation, add: &mut dyn FnMut(Value)) -> Result<(), String> {
        if matches!(self.shape, Shape::One | Shape::Vector) {
            self.read_as_one(cell, notation)?.into_iter().for_each(add);
            return Ok(());
        }
        let mut seen = Set::default();
        for item in split_unescaped(cell, ';') {
            if let Some(value) = self.of.read(item.trim(), notation)?
                && (self.shape == Shape::List || seen.insert(value.clone()))
            {
                add(value);
            }
        }
        Ok(())
    }

    /// For an edge, which has one value for each key: an array is one list.
    pub fn read_as_one(&self, cell: &str, notation: &mut Notation) -> Result<Option<Value>, String> {
        match self.shape {
            Shape::One => return self.of.read(cell, notation),
            Shape::Vector => return self.vector(cell),
            Shape::Set | Shape::List => {}
        }
        let mut items = Vec::new();
        self.read(cell, notation, &mut |value| items.push(value))?;
        Ok((!items.is_empty()).then(|| Value::List(Arc::new(items))))
    }
}

impl Type {
    fn read(self, cell: &str, notation: &mut Notation) -> Result<Option<Value>, String> {
        let text = if matches!(self, Self::String) { cell } else { cell.trim() };
        if text.is_empty() {
            return Ok(None);
        }
        let value = match self {
            Self::String => Ok(Value::String(text.into())),
            Self::Bool => boolean(text).map(Value::Bool),
            Self::Byte => notation.numbers.integer(text, "Byte").map(Value::Byte),
            Self::Short => notation.numbers.integer(text, "Short").map(Value::Short),
            Self::Int => notation.numbers.integer(text, "Int").map(Value::Int),
            Self::Long => notation.numbers.integer(text, "Long").map(Value::Long),
            Self::Float => notation.numbers.float(text, "Float").map(Value::Float),
            Self::Double => notation.numbers.float(text, "Double").map(Value::Double),
            Self::Date => notation.dates.parse(text).map(Value::DateTime),
        };
        value.map(Some).map_err(|problem| format!("{} {problem}", quote(text)))
    }
}

fn boolean(text: &str) -> Result<bool, String> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "t" | "yes" | "y" | "1" => Ok(true),
        "false" | "f" | "no" | "n" | "0" => Ok(false),
        _ => Err("is not a Bool; write true or false".into()),
    }
}

/// A backslash before the separator makes it text. Any other backslash stays.
fn split_unescaped(text: &str, separator: char) -> Vec<String> {
    let mut parts: Vec<String> = Vec::new();
    for piece in text.split(separator) {
        match parts.last_mut() {
            Some(last) if last.ends_with('\\') => {
                last.pop();
                last.push(separator);
                last.push_str(piece);
            }
            _ => parts.push(piece.to_owned()),
        }
    }
    parts
}
