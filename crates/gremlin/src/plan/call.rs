//! One call of a traversal, with typed access to its arguments.

use smol_str::SmolStr;
use yanus_graph_codec::{Scope, Token, Value};
use yanus_gremlin_lang::{Arg, Instruction};

use crate::predicate::Predicate;
use crate::{GremlinError, Result};

#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    pub(crate) name: &'a str,
    pub(crate) args: &'a [Arg],
}

impl<'a> From<&'a Instruction> for Call<'a> {
    fn from(instruction: &'a Instruction) -> Self {
        Self { name: &instruction.name, args: &instruction.args }
    }
}

impl<'a> Call<'a> {
    /// The error for arguments that fit none of the step's forms.
    pub(crate) fn takes(self, expected: &str) -> GremlinError {
        GremlinError::Invalid(format!("{}() takes {expected}", self.name))
    }

    pub(crate) fn misplaced(self) -> GremlinError {
        GremlinError::Invalid(format!("{}() does not apply to the step before it", self.name))
    }

    pub(crate) fn unsupported(self) -> GremlinError {
        GremlinError::Unsupported(format!("{}()", self.name))
    }

    pub(crate) fn no_args(self) -> Result<()> {
        if self.args.is_empty() { Ok(()) } else { Err(self.takes("no arguments")) }
    }

    /// The call without a leading token that `pick` recognises, and that token.
    pub(crate) fn leading<K>(self, pick: impl FnOnce(Token) -> Option<K>) -> (Option<K>, Self) {
        if let [Arg::Value(Value::Token(token)), args @ ..] = self.args
            && let Some(picked) = pick(*token)
        {
            return (Some(picked), Self { args, ..self });
        }
        (None, self)
    }

    /// Whether the call starts with `Scope.local`, and the call without its scope.
    pub(crate) fn local(self) -> (bool, Self) {
        let (scope, rest) = self.leading(|token| if let Token::Scope(scope) = token { Some(scope) } else { None });
        (scope == Some(Scope::Local), rest)
    }

    pub(crate) fn values(self) -> Result<Vec<Value>> {
        self.args.iter().map(|arg| self.value(arg).cloned()).collect()
    }

    pub(crate) fn value(self, arg: &'a Arg) -> Result<&'a Value> {
        if let Arg::Value(value) = arg { Ok(value) } else { Err(self.takes("plain values")) }
    }

    /// The values, with the items of each collection in its place.
    pub(crate) fn flattened(self) -> Result<Vec<Value>> {
        let mut values = Vec::with_capacity(self.args.len());
        for arg in self.args {
            match self.value(arg)? {
                Value::List(items) => values.extend_from_slice(items),
                Value::Set(items) => values.extend(items.iter().cloned()),
                single => values.push(single.clone()),
            }
        }
        Ok(values)
    }

    pub(crate) fn strings(self) -> Result<Vec<SmolStr>> {
        self.args.iter().map(|arg| self.string(arg)).collect()
    }

    pub(crate) fn string(self, arg: &Arg) -> Result<SmolStr> {
        if let Arg::Value(Value::String(text)) = arg { Ok(text.clone()) } else { Err(self.takes("strings")) }
    }

    pub(crate) fn optional_string(self) -> Result<Option<SmolStr>> {
        match self.args {
            [] => Ok(None),
            [Arg::Value(Value::String(text))] => Ok(Some(text.clone())),
            _ => Err(self.takes("at most one string")),
        }
    }

    /// Labels or keys to choose by. None at all means every one, and a null matches nothing.
    pub(crate) fn names(self) -> Result<Option<Vec<SmolStr>>> {
        let named = self.args.iter().filter(|arg| !matches!(arg, Arg::Value(Value::Null)));
        (!self.args.is_empty()).then(|| named.map(|arg| self.string(arg)).collect()).transpose()
    }

    pub(crate) fn integers<const N: usize>(self) -> Result<[i64; N]> {
        let integer = |arg| self.value(arg).ok()?.as_i64();
        let integers: Option<Vec<i64>> = self.args.iter().map(integer).collect();
        integers
            .and_then(|integers| integers.try_into().ok())
            .ok_or_else(|| self.takes(if N == 1 { "an integer" } else { "two integers" }))
    }

    /// A plain value stands for `eq`.
    pub(crate) fn predicate(self, arg: &Arg) -> Result<Predicate> {
        match arg {
            Arg::Predicate(predicate) => Predicate::compile(predicate),
            Arg::Value(value) => Ok(Predicate::Equal(value.clone())),
            _ => Err(self.takes("a value or a predicate")),
        }
    }
}
