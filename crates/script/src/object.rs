//! What an expression can stand for: a value, or one of the few things that a script can call methods on.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;
use smol_str::SmolStr;
use yanus_graph_codec::{Value, compare};
use yanus_gremlin_lang::{Arg, Bytecode, MAX_NESTING};

use crate::error::fault;
use crate::management::Managed;
use crate::run::IndexQuery;
use crate::{Result, ScriptError};

#[derive(Clone)]
pub(crate) enum Object {
    Value(Value),
    /// Only if an item is no plain value.
    List(Arc<Vec<Object>>),
    /// Likewise.
    Map(Arc<IndexMap<Value, Object>>),
    Optional(Option<Value>),
    /// A vertex property, with the vertex through which it can be changed.
    PropertyOf(Value, Value),
    /// A predicate, a strategy, or a value with its cardinality.
    Argument(Arc<Arg>),
    /// What `g` is. It has no steps.
    Source(Arc<Bytecode>),
    /// Shared, since a step changes the traversal that it is called on, and `next()` moves it on.
    Traversal(Arc<Mutex<Cursor>>),
    Graph,
    Transaction,
    /// Without its package.
    Class(SmolStr),
    /// A constant of one of JanusGraph's enums.
    Constant(&'static str),
    Managed(Managed),
    IndexQuery(IndexQuery),
}

#[derive(Default)]
pub(crate) struct Cursor {
    pub bytecode: Bytecode,
    pub is_child: bool,
    /// What the steps take.
    pub bytes: usize,
    /// The results that have not been read, once it has run.
    pub unread: Option<VecDeque<Value>>,
}

pub(crate) const NULL: Object = Object::Value(Value::Null);

impl Object {
    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        let items: Vec<_> = items.into_iter().collect();
        match items.iter().map(|item| item.as_value().cloned()).collect::<Option<Vec<_>>>() {
            Some(values) => Value::from(values).into(),
            None => Self::List(Arc::new(items)),
        }
    }

    pub fn map(entries: IndexMap<Value, Self>) -> Self {
        let plain = entries.iter().map(|(key, item)| Some((key.clone(), item.as_value()?.clone())));
        match plain.collect::<Option<_>>() {
            Some(map) => Value::Map(Arc::new(map)).into(),
            None => Self::Map(Arc::new(entries)),
        }
    }

    pub fn traversal(cursor: Cursor) -> Self {
        Self::Traversal(Arc::new(Mutex::new(cursor)))
    }

    pub fn as_value(&self) -> Option<&Value> {
        if let Self::Value(value) | Self::PropertyOf(_, value) = self { Some(value) } else { None }
    }

    pub fn value(&self) -> Result<Value> {
        self.as_value().cloned().ok_or_else(|| self.is_not("a plain value"))
    }

    pub fn text(&self) -> Result<&str> {
        self.as_value().and_then(Value::as_str).ok_or_else(|| self.is_not("a string"))
    }

    pub fn integer(&self) -> Result<i64> {
        self.as_value().and_then(Value::as_i64).ok_or_else(|| self.is_not("a whole number"))
    }

    /// The items of a list or a set.
    pub fn items(&self) -> Option<Vec<Self>> {
        match self {
            Self::List(items) => Some(items.to_vec()),
            Self::Value(Value::Set(items)) => Some(items.iter().cloned().map(Self::Value).collect()),
            Self::Value(Value::Path(path)) => Some(path.objects.iter().cloned().map(Self::Value).collect()),
            _ => Some(self.as_value()?.as_list()?.iter().cloned().map(Self::Value).collect()),
        }
    }

    pub fn entries(&self) -> Option<IndexMap<Value, Self>> {
        match self {
            Self::Map(entries) => Some((**entries).clone()),
            _ => {
                Some(self.as_value()?.as_map()?.iter().map(|(key, item)| (key.clone(), item.clone().into())).collect())
            }
        }
    }

    /// As the argument of a step.
    pub fn argument(&self) -> Result<Arg> {
        Ok(match self {
            Self::Value(value) | Self::PropertyOf(_, value) => Arg::Value(value.clone()),
            Self::Argument(arg) => (**arg).clone(),
            Self::Map(entries) => {
                Arg::map(entries.iter().map(|(key, item)| Ok((key.clone(), item.argument()?))).collect::<Result<_>>()?)
            }
            Self::Traversal(cursor) => match &*cursor.lock() {
                Cursor { bytecode, unread: None, .. } if bytecode.sources.is_empty() => bytecode.clone().into(),
                _ => {
                    return Err(fault(
                        "a child traversal starts with `__`; or call `next()` or `toList()` on this one",
                    ));
                }
            },
            Self::Class(name) if name.ends_with("Strategy") => yanus_gremlin_lang::Strategy::new(name.clone()).into(),
            _ => return Err(self.is_not("a value, a predicate or a traversal")),
        })
    }

    /// As a result. What is no value is sent as its description.
    pub fn result(&self) -> Value {
        match self {
            Self::Value(value) | Self::PropertyOf(_, value) | Self::Optional(Some(value)) => value.clone(),
            Self::Optional(None) => Value::Null,
            Self::List(items) => Value::list(items.iter().map(Self::result)),
            Self::Map(entries) => Value::map(entries.iter().map(|(key, item)| (key.clone(), item.result()))),
            _ => self.to_string().into(),
        }
    }

    /// Groovy's truth: null, false, zero and what is empty are false.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Optional(held) => held.is_some(),
            Self::Value(Value::Null) => false,
            Self::Value(Value::Bool(truth)) => *truth,
            Self::Value(value) => self.size().map_or_else(|| value.as_f64() != Some(0.0), |size| size > 0),
            _ => true,
        }
    }

    pub fn size(&self) -> Option<usize> {
        Some(match self {
            Self::List(items) => items.len(),
            Self::Map(entries) => entries.len(),
            Self::Value(Value::String(text)) => text.encode_utf16().count(),
            Self::Value(Value::Set(items)) => items.len(),
            Self::Value(Value::Path(path)) => path.objects.len(),
            Self::Value(value) => value.as_map().map(|map| map.len()).or_else(|| Some(value.as_list()?.len()))?,
            _ => return None,
        })
    }

    pub fn equals(&self, other: &Self) -> bool {
        match (self.as_value(), other.as_value()) {
            (Some(own), Some(other)) => compare::equals(own, other),
            (None, None) => self.kind() == other.kind() && self.result() == other.result(),
            _ => false,
        }
    }

    /// About how many bytes it takes when written out. An error if it lies too deep within itself.
    pub fn bytes(&self) -> Result<usize> {
        self.bytes_at(0).ok_or_else(|| fault(format!("a value may nest {MAX_NESTING} levels deep at most")))
    }

    fn bytes_at(&self, depth: usize) -> Option<usize> {
        let below = deeper(depth)?;
        let own = match self {
            Self::Value(value) | Self::PropertyOf(_, value) | Self::Optional(Some(value)) => value_bytes(value, depth)?,
            Self::List(items) => items.iter().map(|item| item.bytes_at(below)).sum::<Option<_>>()?,
            Self::Map(entries) => entries
                .iter()
                .map(|(key, item)| Some(value_bytes(key, below)? + item.bytes_at(below)?))
                .sum::<Option<_>>()?,
            Self::Argument(arg) => argument_bytes(arg, depth)?,
            Self::Source(bytecode) => bytecode_bytes(bytecode, depth)?,
            Self::Traversal(cursor) => bytecode_bytes(&cursor.lock().bytecode, depth)?,
            _ => 0,
        };
        Some(size_of::<Self>() + own)
    }

    /// What it is, for a message.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Value(value) | Self::PropertyOf(_, value) => value.type_name(),
            Self::List(_) => "List",
            Self::Map(_) => "Map",
            Self::Optional(_) => "Optional",
            Self::Argument(arg) if matches!(**arg, Arg::Strategy(_)) => "TraversalStrategy",
            Self::Argument(_) => "P",
            Self::Source(_) => "GraphTraversalSource",
            Self::Traversal(_) => "GraphTraversal",
            Self::Graph => "Graph",
            Self::Transaction => "Transaction",
            Self::Class(_) => "Class",
            Self::Constant(_) => "Enum",
            Self::Managed(managed) => managed.kind(),
            Self::IndexQuery(_) => "JanusGraphIndexQuery",
        }
    }

    pub fn is_not(&self, expected: &str) -> ScriptError {
        fault(format!("expected {expected}, found {}", self.kind()))
    }

    pub fn has_no(&self, method: &str, args: &[Self]) -> ScriptError {
        let kinds: Vec<_> = args.iter().take(8).map(Self::kind).collect();
        let owner = if let Self::Class(name) = self { name } else { self.kind() };
        fault(format!("`{method:.60}({})` cannot be called on {owner}", kinds.join(", ")))
    }
}

fn deeper(depth: usize) -> Option<usize> {
    (depth <= MAX_NESTING).then_some(depth + 1)
}

fn value_bytes(value: &Value, depth: usize) -> Option<usize> {
    let below = deeper(depth)?;
    let item = |item| value_bytes(item, below);
    let own = match value {
        Value::List(items) => items.iter().map(item).sum::<Option<_>>()?,
        Value::Set(items) => items.iter().map(item).sum::<Option<_>>()?,
        Value::Map(map) => map.keys().chain(map.values()).map(item).sum::<Option<_>>()?,
        Value::Entry(entry) => item(&entry.0)? + item(&entry.1)?,
        Value::Vertex(vertex) => item(&vertex.id)? + value.heap_bytes(),
        _ => value.heap_bytes(),
    };
    Some(size_of::<Value>() + own)
}

fn argument_bytes(arg: &Arg, depth: usize) -> Option<usize> {
    let below = deeper(depth)?;
    let item = |arg| argument_bytes(arg, below);
    let own = match arg {
        Arg::Value(value) => value_bytes(value, depth)?,
        Arg::Traversal(bytecode) => bytecode_bytes(bytecode, depth)?,
        Arg::Predicate(predicate) => predicate.args.iter().map(item).sum::<Option<_>>()?,
        Arg::Strategy(strategy) => strategy.settings.iter().map(|(_, arg)| item(arg)).sum::<Option<_>>()?,
        Arg::Map(entries) => entries.iter().map(|(_, arg)| item(arg)).sum::<Option<_>>()?,
    };
    Some(size_of::<Arg>() + own)
}

fn bytecode_bytes(bytecode: &Bytecode, depth: usize) -> Option<usize> {
    let args = bytecode.sources.iter().chain(&bytecode.steps).flat_map(|call| &call.args);
    let own = size_of_val(&*bytecode.sources) + size_of_val(&*bytecode.steps);
    Some(own + args.map(|arg| argument_bytes(arg, depth + 1)).sum::<Option<usize>>()?)
}

impl<V: Into<Value>> From<V> for Object {
    fn from(value: V) -> Self {
        Self::Value(value.into())
    }
}

impl fmt::Display for Object {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Value(_) | Self::PropertyOf(..) | Self::List(_) | Self::Map(_) | Self::Optional(_) => {
                self.result().fmt(f)
            }
            Self::Traversal(cursor) => cursor.lock().bytecode.fmt(f),
            Self::Class(name) => name.fmt(f),
            Self::Constant(name) => name.fmt(f),
            Self::Managed(managed) => managed.fmt(f),
            _ => self.kind().fmt(f),
        }
    }
}
