//! The parameters of a service, taken one by one. Any that is left over is an error.

use yanus_graph_codec::Map;
use yanus_gremlin_lang::{Arg, Instruction};

use crate::steps::filter::Condition;
use crate::steps::has::{Has, Test};
use crate::steps::prelude::*;

pub(super) struct Parameters {
    service: &'static str,
    given: Vec<(Value, Arg)>,
    asked: Vec<&'static str>,
}

/// A `filter` parameter.
#[derive(Default)]
pub(super) struct Filter {
    /// The whole of it, with what the strategies add.
    pub(super) condition: Option<Condition>,
    /// Those parts that an index could serve.
    pub(super) tests: Vec<Test>,
    /// Tells it from other filters.
    pub(super) text: String,
}

fn entries(map: &Arg) -> Option<Vec<(Value, Arg)>> {
    match map {
        Arg::Map(entries) => Some(entries.clone()),
        Arg::Value(Value::Map(map)) => {
            Some(map.iter().map(|(key, value)| (key.clone(), Arg::Value(value.clone()))).collect())
        }
        _ => None,
    }
}

impl Parameters {
    pub(super) fn gather(service: &'static str, args: &[Arg], options: &[Instruction]) -> Result<Self> {
        let malformed = || GremlinError::Invalid(format!("{service} takes one map of parameters"));
        let mut given = match args {
            [] => Vec::new(),
            [map] => entries(map).ok_or_else(malformed)?,
            _ => return Err(malformed()),
        };
        for option in options {
            let [Arg::Value(name), value] = option.args.as_slice() else { return Err(malformed()) };
            given.retain(|(own, _)| own != name);
            given.push((name.clone(), value.clone()));
        }
        Ok(Self { service, given, asked: Vec::new() })
    }

    pub(super) fn finish(self) -> Result<()> {
        let Some((name, _)) = self.given.first() else { return Ok(()) };
        Err(GremlinError::Invalid(format!(
            "{} has no parameter {name}; it takes {}",
            self.service,
            self.asked.join(", ")
        )))
    }

    pub(super) fn invalid(&self, name: &str, expected: &str) -> GremlinError {
        GremlinError::Invalid(format!("the parameter {name} of {} must be {expected}", self.service))
    }

    /// Null counts as not given.
    fn take(&mut self, name: &'static str) -> Option<Arg> {
        self.asked.push(name);
        let position = self.given.iter().position(|(own, _)| own.as_str() == Some(name))?;
        Some(self.given.remove(position).1).filter(|arg| !matches!(arg, Arg::Value(Value::Null)))
    }

    pub(super) fn optional<T>(
        &mut self,
        name: &'static str,
        expected: &str,
        read: impl FnOnce(Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let read = |arg| if let Arg::Value(value) = arg { read(value) } else { None };
        self.take(name).map(|arg| read(arg).ok_or_else(|| self.invalid(name, expected))).transpose()
    }

    pub(super) fn required<T>(
        &mut self,
        name: &'static str,
        expected: &str,
        read: impl FnOnce(Value) -> Option<T>,
    ) -> Result<T> {
        self.optional(name, expected, read)?.ok_or_else(|| self.invalid(name, &format!("given, as {expected}")))
    }

    /// A list of strings, or one alone.
    pub(super) fn strings(&mut self, name: &'static str) -> Result<Vec<String>> {
        let read = |value: Value| text(value.clone()).map(|one| vec![one]).or_else(|| value.try_into().ok());
        Ok(self.optional(name, "a list of strings", read)?.unwrap_or_default())
    }

    /// A map from keys to values.
    pub(super) fn properties(&mut self, name: &'static str) -> Result<Vec<(String, Value)>> {
        let read = |value: Value| {
            Map::try_from(value).ok()?.into_iter().map(|(key, value)| Some((text(key)?, value))).collect()
        };
        Ok(self.optional(name, "a map from keys to values", read)?.unwrap_or_default())
    }

    /// A map of further parameters.
    pub(super) fn nested(&mut self, name: &'static str, title: &'static str) -> Result<Option<Self>> {
        let read = |map: Arg| entries(&map).map(|given| Self { service: title, given, asked: Vec::new() });
        self.take(name).map(|map| read(map).ok_or_else(|| self.invalid(name, "a map"))).transpose()
    }

    /// One of some words, in any case, or the token of that name.
    pub(super) fn choice<T: Copy>(&mut self, name: &'static str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let expected = choices.iter().map(|(word, _)| *word).collect::<Vec<_>>().join(" or ");
        self.optional(name, &expected, |value| {
            let word = if let Value::Token(token) = &value { token.name() } else { value.as_str()? };
            choices.iter().find(|(own, _)| own.eq_ignore_ascii_case(word)).map(|&(_, choice)| choice)
        })
    }

    /// A map from key to value or predicate, or a traversal. An element must also be `visible`.
    pub(super) fn filter(&mut self, visible: Option<Condition>, compiler: &mut Compiler) -> Result<Filter> {
        let calls = match self.take("filter") {
            None => return Ok(Filter { condition: visible, ..Filter::default() }),
            Some(Arg::Traversal(traversal)) => traversal.steps,
            Some(map) => {
                let mut entries = entries(&map).ok_or_else(|| self.invalid("filter", "a map or a traversal"))?;
                entries.sort_by_cached_key(|(key, _)| key.to_string());
                entries
                    .into_iter()
                    .map(|(key, test)| Instruction { name: "has".into(), args: vec![Arg::Value(key), test] })
                    .collect()
            }
        };
        let leading =
            calls.iter().take_while(|call| !Condition::is_infix(&calls) && crate::steps::has::is_plain_test(call));
        let tests =
            leading.map(|call| Has::compile(call.into()).map(|has| has.tests)).collect::<Result<Vec<_>>>()?.concat();
        let mut own = Condition::compile(&calls, false, compiler)?;
        if own.plans().iter().any(|plan| plan.all_traits().intersects(Traits::WRITES | Traits::UPDATES)) {
            return Err(self.invalid("filter", "free of writes and side effects"));
        }
        let text = yanus_gremlin_lang::Bytecode { sources: Vec::new(), steps: calls }.to_string();
        Ok(Filter { condition: Some(Condition::And(visible.into_iter().chain([own]).collect())), tests, text })
    }
}

pub(super) fn text(value: Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

pub(super) fn count(value: Value) -> Option<usize> {
    value.as_i64()?.try_into().ok()
}

impl Filter {
    pub(super) fn plans(&mut self) -> Vec<&mut Plan> {
        self.condition.iter_mut().flat_map(Condition::plans).collect()
    }

    /// Whether each of some elements passes.
    pub(super) async fn test(
        &self,
        run: &mut Run<'_>,
        scope: &Scope,
        elements: impl ExactSizeIterator<Item = Value>,
    ) -> Result<Vec<bool>> {
        let Some(condition) = &self.condition else { return Ok(vec![true; elements.len()]) };
        let rows: Batch = elements.map(|element| Traverser::fresh(element, 0, run.paths)).collect();
        condition.test(run, scope, &rows).await
    }
}
