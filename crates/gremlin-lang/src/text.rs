//! [`Bytecode`] as Gremlin text, which parses back to the same bytecode.
//!
//! The exceptions are values that Gremlin has no literal for. Characters, vectors and the older date types take the
//! nearest literal; edges, paths and the like appear as they do in results.

use std::fmt::{Display, Formatter, Result, Write};

use chrono::{DateTime, FixedOffset, SecondsFormat};
use yanus_graph_codec::Value;

use crate::construct::CARDINALITY_VALUE;
use crate::{Arg, Bytecode, Instruction, Predicate, Strategy};

impl Display for Bytecode {
    fn fmt(&self, f: &mut Formatter) -> Result {
        chain(f, "g", self)
    }
}

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match (self.name.as_str(), self.args.as_slice()) {
            ("tx", [Arg::Value(Value::String(action))]) => write!(f, "tx().{action}()"),
            (name, args) => call(f, name, args),
        }
    }
}

impl Display for Arg {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Value(value) => Literal(value).fmt(f),
            Self::Traversal(child) => match (child.sources.as_slice(), child.steps.as_slice()) {
                ([], []) => f.write_str("__.identity()"),
                ([Instruction { name, args }], []) if name == CARDINALITY_VALUE => match args.as_slice() {
                    [Self::Value(Value::String(cardinality)), value] => write!(f, "Cardinality.{cardinality}({value})"),
                    _ => call(f, name, args),
                },
                _ => chain(f, "__", child),
            },
            Self::Predicate(predicate) => predicate.fmt(f),
            Self::Strategy(strategy) => strategy.fmt(f),
            Self::Map(entries) => map(f, entries.iter().map(|(key, arg)| (key, arg))),
        }
    }
}

impl Display for Predicate {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match (self.name.as_str(), self.args.as_slice()) {
            (connective @ ("and" | "or"), [first, rest @ ..]) => {
                first.fmt(f)?;
                rest.iter().try_for_each(|next| write!(f, ".{connective}({next})"))
            }
            // Without more brackets, this one item would be read as the list of items.
            (name @ ("within" | "without"), [only @ Arg::Value(Value::List(_) | Value::Set(_))]) => {
                write!(f, "{name}([{only}])")
            }
            (name, args) => call(f, name, args),
        }
    }
}

impl Display for Strategy {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(&self.name)?;
        if self.settings.is_empty() {
            return Ok(());
        }
        enclosed(f, ['(', ')'], self.settings.iter().map(|(name, value)| Pair(name, value)))
    }
}

/// Displays a value as Gremlin text, so with its type: `1L`, `'1'`, `[1, 2]`, `{1, 2}`.
pub struct Literal<'a>(pub &'a Value);

impl Display for Literal<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self.0 {
            Value::Byte(number) => write!(f, "{number}b"),
            Value::Short(number) => write!(f, "{number}s"),
            Value::Long(number) => write!(f, "{number}L"),
            Value::BigInteger(number) => write!(f, "{number}n"),
            Value::BigDecimal(number) => write!(f, "{number}m"),
            Value::Float(number) if number.is_finite() => write!(f, "{number:?}f"),
            Value::Double(number) if number.is_finite() => write!(f, "{number:?}"),
            Value::Char(character) => string(f, character.encode_utf8(&mut [0; 4])),
            Value::String(text) => string(f, text),
            Value::Uuid(uuid) => write!(f, "UUID('{uuid}')"),
            Value::DateTime(time) => datetime(f, *time),
            Value::Date(time) | Value::Instant(time) => datetime(f, time.fixed_offset()),
            Value::Vector(items) => enclosed(f, ['[', ']'], items.iter().map(|item| Arg::Value(Value::Float(*item)))),
            Value::List(items) => enclosed(f, ['[', ']'], items.iter().map(Literal)),
            Value::Set(items) => enclosed(f, ['{', '}'], items.iter().map(Literal)),
            Value::Map(entries) => map(f, entries.iter().map(|(key, value)| (key, Literal(value)))),
            Value::Token(token) => write!(f, "{}.{}", token.kind(), token.name()),
            Value::Vertex(vertex) => {
                write!(f, "new Vertex({}, {})", Literal(&vertex.id), Literal(&Value::String(vertex.label.clone())))
            }
            other => other.fmt(f),
        }
    }
}

struct Pair<K, V>(K, V);

impl<K: Display, V: Display> Display for Pair<K, V> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{}: {}", self.0, self.1)
    }
}

/// A map's key. All but a string is in parentheses, or `true` and `null` would be read as strings.
struct Key<'a>(&'a Value);

impl Display for Key<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self.0 {
            Value::String(text) => string(f, text),
            other => write!(f, "({})", Literal(other)),
        }
    }
}

fn chain(f: &mut Formatter, root: &str, traversal: &Bytecode) -> Result {
    f.write_str(root)?;
    traversal.sources.iter().chain(&traversal.steps).try_for_each(|instruction| write!(f, ".{instruction}"))
}

fn call(f: &mut Formatter, name: &str, args: &[Arg]) -> Result {
    f.write_str(name)?;
    enclosed(f, ['(', ')'], args.iter())
}

fn map<'a>(f: &mut Formatter, entries: impl ExactSizeIterator<Item = (&'a Value, impl Display)>) -> Result {
    if entries.len() == 0 {
        return f.write_str("[:]");
    }
    enclosed(f, ['[', ']'], entries.map(|(key, value)| Pair(Key(key), value)))
}

fn enclosed(f: &mut Formatter, [open, close]: [char; 2], items: impl Iterator<Item = impl Display>) -> Result {
    f.write_char(open)?;
    for (position, item) in items.enumerate() {
        write!(f, "{}{item}", if position == 0 { "" } else { ", " })?;
    }
    f.write_char(close)
}

fn datetime(f: &mut Formatter, time: DateTime<FixedOffset>) -> Result {
    write!(f, "datetime('{}')", time.to_rfc3339_opts(SecondsFormat::AutoSi, true))
}

fn string(f: &mut Formatter, text: &str) -> Result {
    f.write_char('\'')?;
    for character in text.chars() {
        match character {
            '\'' | '\\' | '\n' | '\r' | '\t' => write!(f, "{}", character.escape_default())?,
            _ if character.is_control() => write!(f, "\\u{:04x}", u32::from(character))?,
            _ => f.write_char(character)?,
        }
    }
    f.write_char('\'')
}
