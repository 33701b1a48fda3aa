//! Constructors that keep the invariants of [`Bytecode`]'s parts, whichever way a traversal is written.

use std::sync::Arc;

use smol_str::SmolStr;
use yanus_graph_codec::{Cardinality, Value};

use crate::{Arg, Bytecode, Instruction, Predicate, Strategy};

/// The name of the source instruction that stands for `Cardinality.single(x)` and its kin.
pub(crate) const CARDINALITY_VALUE: &str = "CardinalityValueTraversal";

impl Instruction {
    pub fn new(name: &'static str, args: Vec<Arg>) -> Self {
        Self { name: SmolStr::new_static(name), args }
    }
}

impl Arg {
    /// A map argument. It is a plain [`Value`] if all of its values are.
    pub fn map(entries: Vec<(Value, Arg)>) -> Self {
        if entries.iter().any(|(_, arg)| !matches!(arg, Self::Value(_))) {
            return Self::Map(entries);
        }
        let plain = entries.into_iter().filter_map(|(key, arg)| match arg {
            Self::Value(value) => Some((key, value)),
            _ => None,
        });
        Self::Value(Value::Map(Arc::new(plain.collect())))
    }

    /// `Cardinality.single(value)` and its kin: a value in the map of `mergeV` or `property` with its own cardinality.
    pub fn with_cardinality(cardinality: Cardinality, value: impl Into<Arg>) -> Self {
        let args = vec![Self::Value(Value::String(SmolStr::new_static(cardinality.name()))), value.into()];
        Self::Traversal(Bytecode { sources: vec![Instruction::new(CARDINALITY_VALUE, args)], steps: Vec::new() })
    }
}

impl Predicate {
    /// A lone collection given to `within` or `without` stands for its items.
    pub fn named(name: &'static str, args: Vec<Arg>) -> Self {
        let args = match (name, args.as_slice()) {
            ("within" | "without", [Arg::Value(Value::List(items))]) => items.iter().cloned().map(Arg::Value).collect(),
            ("within" | "without", [Arg::Value(Value::Set(items))]) => items.iter().cloned().map(Arg::Value).collect(),
            _ => args,
        };
        Self { name: SmolStr::new_static(name), args }
    }

    #[must_use]
    pub fn and(self, other: Self) -> Self {
        self.joined("and", other)
    }

    #[must_use]
    pub fn or(self, other: Self) -> Self {
        self.joined("or", other)
    }

    #[must_use]
    pub fn negate(self) -> Self {
        Self::named("not", vec![Arg::Predicate(self)])
    }

    /// A chain of one connective stays flat, so that its length never becomes depth.
    fn joined(self, connective: &'static str, other: Self) -> Self {
        let mut joined = if self.name == connective { self } else { Self::named(connective, vec![self.into()]) };
        joined.args.push(other.into());
        joined
    }
}

impl Strategy {
    /// A strategy by its class name, such as `ReadOnlyStrategy`.
    pub fn new(name: impl Into<SmolStr>) -> Self {
        Self { name: name.into(), settings: Vec::new() }
    }

    #[must_use]
    pub fn with(mut self, setting: impl Into<SmolStr>, value: impl Into<Arg>) -> Self {
        self.settings.push((setting.into(), value.into()));
        self
    }
}

impl<V: Into<Value>> From<V> for Arg {
    fn from(value: V) -> Self {
        Self::Value(value.into())
    }
}

impl From<Bytecode> for Arg {
    fn from(traversal: Bytecode) -> Self {
        Self::Traversal(traversal)
    }
}

impl From<Predicate> for Arg {
    fn from(predicate: Predicate) -> Self {
        Self::Predicate(predicate)
    }
}

impl From<Strategy> for Arg {
    fn from(strategy: Strategy) -> Self {
        Self::Strategy(strategy)
    }
}

impl AsRef<Bytecode> for Bytecode {
    fn as_ref(&self) -> &Bytecode {
        self
    }
}
