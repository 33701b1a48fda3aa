//! What can be run as a query, and what its results can be turned into.

use std::borrow::Cow;

use yanus_graph_codec::Value;
use yanus_gremlin::Results;
use yanus_gremlin_lang::{Bytecode, Parameters, Traversal, parse};

use crate::{Error, Result};

/// Gremlin text with parameters. A parameter is always a value, never code, so users' text is safe in one.
///
/// ```
/// let query = yanus::Gremlin::new("g.V().has('name', name).out()").bind("name", "Mars");
/// ```
#[derive(Clone, Debug)]
pub struct Gremlin {
    pub(crate) text: String,
    pub(crate) parameters: Parameters,
}

impl Gremlin {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), parameters: Parameters::default() }
    }

    pub fn bind(mut self, name: impl Into<String>, value: impl Into<Value>) -> Self {
        self.parameters.insert(name.into(), value.into());
        self
    }
}

impl<S: AsRef<str>> From<S> for Gremlin {
    fn from(text: S) -> Self {
        Self::new(text.as_ref())
    }
}

/// Gremlin as text, as text with parameters, or from the builder.
pub trait IntoQuery {
    fn bytecode(&self) -> Result<Cow<'_, Bytecode>>;
}

impl IntoQuery for str {
    fn bytecode(&self) -> Result<Cow<'_, Bytecode>> {
        Ok(Cow::Owned(parse(self, &Parameters::default())?))
    }
}

impl IntoQuery for String {
    fn bytecode(&self) -> Result<Cow<'_, Bytecode>> {
        self.as_str().bytecode()
    }
}

impl IntoQuery for Gremlin {
    fn bytecode(&self) -> Result<Cow<'_, Bytecode>> {
        Ok(Cow::Owned(parse(&self.text, &self.parameters)?))
    }
}

impl IntoQuery for Traversal {
    fn bytecode(&self) -> Result<Cow<'_, Bytecode>> {
        Ok(Cow::Borrowed(self.as_ref()))
    }
}

impl IntoQuery for Bytecode {
    fn bytecode(&self) -> Result<Cow<'_, Bytecode>> {
        Ok(Cow::Borrowed(self))
    }
}

impl<Q: IntoQuery + ?Sized> IntoQuery for &Q {
    fn bytecode(&self) -> Result<Cow<'_, Bytecode>> {
        (**self).bytecode()
    }
}

/// A type that a result can be turned into without loss: numbers, strings, elements, and vectors and maps of those.
pub trait FromValue: Sized {
    fn from_value(value: Value) -> Result<Self>;
}

impl<T: TryFrom<Value, Error: Into<Error>>> FromValue for T {
    fn from_value(value: Value) -> Result<Self> {
        Self::try_from(value).map_err(Into::into)
    }
}

pub(crate) async fn all<T: FromValue>(results: Results) -> Result<Vec<T>> {
    results.to_vec().await?.into_iter().map(T::from_value).collect()
}

pub(crate) async fn first<T: FromValue>(mut results: Results) -> Result<Option<T>> {
    results.next_batch().await?.into_iter().flatten().next().map(|(value, _)| T::from_value(value)).transpose()
}
