//! `P` and `TextP`, compiled.

use std::cmp::Ordering;
use std::sync::Arc;

use foldhash::HashSet;
use regex::Regex;
use yanus_graph_codec::compare::{compare, equals};
use yanus_graph_codec::{BulkSet, GType, Token, Value};
use yanus_gremlin_lang::{self as lang, Arg};

use crate::text_predicate::{self, TextPredicate};
use crate::{GremlinError, Result};

#[derive(Clone, Debug)]
pub(crate) enum Predicate {
    Equal(Value),
    /// Holds if the comparison is possible and gives one of the two orderings.
    Compare(Value, [Ordering; 2]),
    Within(Arc<Members>),
    /// `within` a bulk set that is hashed already, and may change from one traverser to the next.
    Gathered(Arc<BulkSet>),
    Text(TextTest, Value),
    Matches(Regex),
    Words(TextPredicate),
    /// A negated text test, which still holds for strings only.
    NotText(Box<Predicate>),
    TypeOf(GType),
    Not(Box<Predicate>),
    And(Vec<Predicate>),
    Or(Vec<Predicate>),
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum TextTest {
    Contains,
    StartsWith,
    EndsWith,
}

impl Predicate {
    pub(crate) fn compile(source: &lang::Predicate) -> Result<Self> {
        use Ordering::{Equal, Greater, Less};
        let name = source.name.as_str();
        let invalid = |takes: &str| GremlinError::Invalid(format!("the predicate {name}() takes {takes}"));
        if matches!(name, "and" | "or" | "not") {
            let parts = source.args.iter().map(|arg| match arg {
                Arg::Predicate(part) => Self::compile(part),
                _ => Err(invalid("predicates")),
            });
            let parts = parts.collect::<Result<_>>()?;
            return Ok(match name {
                "and" => Self::And(parts),
                "or" => Self::Or(parts),
                _ => Self::And(parts).negated(),
            });
        }
        let values = source.args.iter().map(|arg| match arg {
            Arg::Value(value) => Ok(value.clone()),
            _ => Err(invalid("values")),
        });
        let values: Vec<Value> = values.collect::<Result<_>>()?;
        let compare = |value: &Value, first, second| Self::Compare(value.clone(), [first, second]);
        let text = |test, value: &Value| Self::Text(test, value.clone());
        let not_text = |test| Self::NotText(Box::new(test));
        let regex = |pattern: &str| {
            Regex::new(pattern).map(Self::Matches).map_err(|error| GremlinError::Invalid(format!("{name}(): {error}")))
        };
        if let [Value::String(operand)] = values.as_slice()
            && name.starts_with("text")
            && let Some(predicate) = text_predicate::compile(name, operand)?
        {
            return Ok(predicate);
        }
        Ok(match (name, values.as_slice()) {
            ("within", _) => Self::within(values),
            ("without", _) => Self::within(values).negated(),
            ("eq", [value]) => Self::Equal(value.clone()),
            ("neq", [value]) => Self::Equal(value.clone()).negated(),
            ("lt", [value]) => compare(value, Less, Less),
            ("lte", [value]) => compare(value, Less, Equal),
            ("gt", [value]) => compare(value, Greater, Greater),
            ("gte", [value]) => compare(value, Greater, Equal),
            ("inside", [low, high]) => Self::And(vec![compare(low, Greater, Greater), compare(high, Less, Less)]),
            ("between", [low, high]) => Self::And(vec![compare(low, Greater, Equal), compare(high, Less, Less)]),
            ("outside", [low, high]) => Self::Or(vec![compare(low, Less, Less), compare(high, Greater, Greater)]),
            ("containing", [value]) => text(TextTest::Contains, value),
            ("startingWith", [value]) => text(TextTest::StartsWith, value),
            ("endingWith", [value]) => text(TextTest::EndsWith, value),
            ("notContaining", [value]) => not_text(text(TextTest::Contains, value)),
            ("notStartingWith", [value]) => not_text(text(TextTest::StartsWith, value)),
            ("notEndingWith", [value]) => not_text(text(TextTest::EndsWith, value)),
            ("regex", [Value::String(pattern)]) => regex(pattern)?,
            ("notRegex", [Value::String(pattern)]) => not_text(regex(pattern)?),
            ("typeOf", [Value::Token(Token::GType(kind))]) => Self::TypeOf(*kind),
            ("typeOf", [Value::String(class)]) => Self::TypeOf(type_of_class(class)?),
            _ => return Err(GremlinError::Unsupported(format!("the predicate {name}() with these arguments"))),
        })
    }

    pub(crate) fn within(values: Vec<Value>) -> Self {
        Self::Within(Arc::new(Members::new(values)))
    }

    pub(crate) fn negated(self) -> Self {
        Self::Not(Box::new(self))
    }

    /// The two commonest cases are split off so that a filter's loop can inline them.
    #[inline]
    pub(crate) fn test(&self, value: &Value) -> bool {
        match self {
            Self::Equal(operand) => equals(value, operand),
            Self::Compare(operand, holds) => compare(value, operand).is_some_and(|order| holds.contains(&order)),
            _ => self.test_other(value),
        }
    }

    fn test_other(&self, value: &Value) -> bool {
        match self {
            Self::Equal(_) | Self::Compare(..) => self.test(value),
            Self::Within(members) => members.contains(value),
            Self::Gathered(items) if has_one_form(value) => items.contains(value),
            Self::Gathered(items) => items.distinct().any(|item| equals(value, item)),
            Self::Text(test, operand) => value.as_str().zip(operand.as_str()).is_some_and(|(text, part)| match test {
                TextTest::Contains => text.contains(part),
                TextTest::StartsWith => text.starts_with(part),
                TextTest::EndsWith => text.ends_with(part),
            }),
            Self::Matches(regex) => value.as_str().is_some_and(|text| regex.is_match(text)),
            Self::Words(test) => value.as_str().is_some_and(|text| test.test(text)),
            Self::NotText(test) => value.as_str().is_some() && !test.test(value),
            Self::TypeOf(kind) => has_type(value, *kind),
            Self::Not(inner) => !inner.test(value),
            Self::And(parts) => parts.iter().all(|part| part.test(value)),
            Self::Or(parts) => parts.iter().any(|part| part.test(value)),
        }
    }

    /// The operands of each comparison, left to right.
    pub(crate) fn operands(&self) -> Vec<&[Value]> {
        match self {
            Self::Equal(value) | Self::Compare(value, _) | Self::Text(_, value) => vec![std::slice::from_ref(value)],
            Self::Within(members) => vec![&members.values],
            Self::Gathered(_) | Self::Matches(_) | Self::Words(_) | Self::TypeOf(_) => Vec::new(),
            Self::NotText(inner) | Self::Not(inner) => inner.operands(),
            Self::And(parts) | Self::Or(parts) => parts.iter().flat_map(Self::operands).collect(),
        }
    }

    /// The same predicate with one new operand for each entry of [`Self::operands`].
    pub(crate) fn rebound(&self, operands: &mut dyn Iterator<Item = &Value>) -> Result<Self> {
        let mut next = || operands.next().cloned().unwrap_or_default();
        Ok(match self {
            Self::Equal(_) => Self::Equal(next()),
            Self::Compare(_, holds) => Self::Compare(next(), *holds),
            Self::Text(test, _) => Self::Text(*test, next()),
            Self::Within(_) => match next() {
                Value::Set(items) => Self::within(items.iter().cloned().collect()),
                Value::List(items) => Self::within(items.to_vec()),
                Value::BulkSet(items) if items.distinct().next().is_none_or(has_one_form) => Self::Gathered(items),
                Value::BulkSet(items) => Self::within(items.distinct().cloned().collect()),
                other => return Err(GremlinError::wrong_type("within", "a collection", &other)),
            },
            Self::Gathered(_) | Self::Matches(_) | Self::Words(_) | Self::TypeOf(_) => self.clone(),
            Self::NotText(inner) => Self::NotText(Box::new(inner.rebound(operands)?)),
            Self::Not(inner) => inner.rebound(operands)?.negated(),
            Self::And(parts) => Self::And(parts.iter().map(|part| part.rebound(operands)).collect::<Result<_>>()?),
            Self::Or(parts) => Self::Or(parts.iter().map(|part| part.rebound(operands)).collect::<Result<_>>()?),
        })
    }

    /// The same predicate with each operand that is compared as a whole passed through `convert`.
    pub(crate) fn converted(&self, convert: &dyn Fn(&Value) -> Value) -> Self {
        let each = |parts: &[Self]| parts.iter().map(|part| part.converted(convert)).collect();
        match self {
            Self::Equal(value) => Self::Equal(convert(value)),
            Self::Compare(value, holds) => Self::Compare(convert(value), *holds),
            Self::Within(members) => Self::within(members.values.iter().map(convert).collect()),
            Self::Not(inner) => inner.converted(convert).negated(),
            Self::And(parts) => Self::And(each(parts)),
            Self::Or(parts) => Self::Or(each(parts)),
            other => other.clone(),
        }
    }

    /// The values for which alone this holds, if it is that simple.
    pub(crate) fn alternatives(&self) -> Option<&[Value]> {
        match self {
            Self::Equal(value) => Some(std::slice::from_ref(value)),
            Self::Within(members) => Some(&members.values),
            _ => None,
        }
    }
}

/// The items of `within()`. A long list is hashed where hashing agrees with Gremlin's equality.
#[derive(Debug)]
pub(crate) struct Members {
    values: Vec<Value>,
    index: Option<HashSet<Value>>,
}

impl Members {
    const LONGEST_SEARCHED: usize = 8;

    fn new(values: Vec<Value>) -> Self {
        let index = (values.len() > Self::LONGEST_SEARCHED).then(|| values.iter().map(hashable).collect()).flatten();
        Self { values, index }
    }

    fn contains(&self, value: &Value) -> bool {
        match self.index.as_ref().and_then(|index| Some((index, hashable(value)?))) {
            Some((index, key)) => index.contains(&key),
            None => self.values.iter().any(|member| equals(value, member)),
        }
    }
}

fn hashable(value: &Value) -> Option<Value> {
    if has_one_form(value) { Some(value.clone()) } else { value.as_i64().map(Value::Long) }
}

/// Whether it equals nothing of another type.
fn has_one_form(value: &Value) -> bool {
    matches!(value, Value::String(_) | Value::Uuid(_) | Value::VertexRef(_) | Value::EdgeRef(_))
}

fn has_type(value: &Value, kind: GType) -> bool {
    let own = match value {
        Value::Null => GType::Null,
        Value::Bool(_) => GType::Boolean,
        Value::Byte(_) => GType::Byte,
        Value::Short(_) => GType::Short,
        Value::Int(_) => GType::Int,
        Value::Long(_) => GType::Long,
        Value::Float(_) => GType::Float,
        Value::Double(_) => GType::Double,
        Value::BigInteger(_) => GType::BigInt,
        Value::BigDecimal(_) => GType::BigDecimal,
        Value::Char(_) => GType::Char,
        Value::String(_) => GType::String,
        Value::Bytes(_) => GType::Binary,
        Value::Uuid(_) => GType::Uuid,
        Value::DateTime(_) | Value::Date(_) | Value::Instant(_) => GType::DateTime,
        Value::Duration(_) => GType::Duration,
        Value::List(_) | Value::Vector(_) | Value::Array(_) => GType::List,
        Value::Set(_) | Value::BulkSet(_) => GType::Set,
        Value::Tree(_) => GType::Tree,
        Value::Graph(_) => GType::Graph,
        Value::Map(_) => GType::Map,
        Value::Path(_) => GType::Path,
        Value::Vertex(_) | Value::VertexRef(_) => GType::Vertex,
        Value::Edge(_) | Value::EdgeRef(_) => GType::Edge,
        Value::VertexProperty(_) | Value::VertexPropertyRef(_) => GType::VProperty,
        Value::Property(_) => GType::Property,
        Value::Geoshape(_) | Value::Entry(_) | Value::Token(_) => return false,
    };
    own == kind
        || (kind == GType::Number && value.is_number())
        || matches!((kind, own), (GType::Property, GType::VProperty) | (GType::Map, GType::Tree))
}

/// The type that has this Java class name.
fn type_of_class(class: &str) -> Result<GType> {
    let other_name = match class {
        "Integer" => "INT",
        "BigInteger" => "BIGINT",
        "Character" => "CHAR",
        "ByteBuffer" => "BINARY",
        "OffsetDateTime" => "DATETIME",
        "VertexProperty" => "VPROPERTY",
        same => same,
    };
    let found = GType::ALL.iter().find(|kind| kind.name().eq_ignore_ascii_case(other_name));
    found.copied().ok_or_else(|| GremlinError::Invalid(format!("{class} is not a registered type")))
}
