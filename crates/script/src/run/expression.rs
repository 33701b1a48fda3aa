//! Evaluates expressions, and hands each call to the module that knows its receiver.

use std::cmp::Ordering;

use futures::future::{BoxFuture, FutureExt};
use indexmap::IndexMap;
use yanus_graph_codec::{Value, compare, number};
use yanus_gremlin::GremlinError;

use super::{Interpreter, names, values};
use crate::Result;
use crate::error::fault;
use crate::object::{NULL, Object};
use crate::syntax::{Closure, Expression, ExpressionKind, Link, LinkKind, Operator};

/// The most items in a range.
const LONGEST_RANGE: u64 = 1_000_001;

impl<'a> Interpreter<'a> {
    pub(super) async fn evaluate(&mut self, expression: &'a Expression<'a>) -> Result<Object> {
        let text = self.text;
        self.start(&expression.kind).await.map_err(|error| error.at(text, expression.at))
    }

    /// A future for each kind keeps the frames of this recursion small.
    fn start<'s>(&'s mut self, kind: &'a ExpressionKind<'a>) -> BoxFuture<'s, Result<Object>> {
        let ready = |outcome| std::future::ready(outcome).boxed();
        match kind {
            ExpressionKind::Literal(value) => ready(Ok(value.clone().into())),
            ExpressionKind::Name(name) => ready(self.named(name)),
            ExpressionKind::Class(name) => ready(names::class(name)),
            ExpressionKind::List(items) => async move { self.evaluate_all(items).await.map(Object::list) }.boxed(),
            ExpressionKind::Map(entries) => self.map(entries).boxed(),
            ExpressionKind::Function(call) => async move {
                let args = self.evaluate_all(&call.args).await?;
                self.function(call.name, &args)
            }
            .boxed(),
            ExpressionKind::Chain(root, links) => self.chain(root, links).boxed(),
            ExpressionKind::Not(operand) => async move { Ok((!self.test(operand).await?).into()) }.boxed(),
            ExpressionKind::Operations(first, rest) => self.operations(first, rest).boxed(),
            ExpressionKind::Choice(parts) => async move {
                let [test, then, otherwise] = &**parts;
                let chosen = if self.test(test).await? { then } else { otherwise };
                self.evaluate(chosen).await
            }
            .boxed(),
        }
    }

    async fn evaluate_all(&mut self, expressions: impl IntoIterator<Item = &'a Expression<'a>>) -> Result<Vec<Object>> {
        let (mut objects, mut bytes) = (Vec::new(), 0);
        for expression in expressions {
            let object = self.evaluate(expression).await?;
            bytes += object.bytes()?;
            self.check_memory(bytes)?;
            objects.push(object);
        }
        Ok(objects)
    }

    async fn map(&mut self, entries: &'a [(Expression<'a>, Expression<'a>)]) -> Result<Object> {
        let parts: Vec<_> = entries.iter().flat_map(|(key, item)| [key, item]).collect();
        let parts = self.evaluate_all(parts).await?;
        let entries = parts.chunks_exact(2).map(|pair| Ok((pair[0].value()?, pair[1].clone())));
        entries.collect::<Result<IndexMap<_, _>>>().map(Object::map)
    }

    pub(super) async fn test(&mut self, expression: &'a Expression<'a>) -> Result<bool> {
        let object = self.evaluate(expression).await?;
        self.truth(&object).await
    }

    async fn truth(&mut self, object: &Object) -> Result<bool> {
        match object {
            Object::Traversal(cursor) => Box::pin(self.has_next(cursor)).await,
            _ => Ok(object.is_true()),
        }
    }

    async fn operations(
        &mut self,
        first: &'a Expression<'a>,
        rest: &'a [(Operator, Expression<'a>)],
    ) -> Result<Object> {
        let mut left = self.evaluate(first).await?;
        for (operator, right) in rest {
            self.check_time().await?;
            left = match operator {
                Operator::Elvis if self.truth(&left).await? => left,
                Operator::Elvis => self.evaluate(right).await?,
                Operator::And => (self.truth(&left).await? && self.test(right).await?).into(),
                Operator::Or => (self.truth(&left).await? || self.test(right).await?).into(),
                _ => {
                    let right = self.evaluate(right).await?;
                    self.check_memory(left.bytes()? + right.bytes()?)?;
                    operate(*operator, &left, &right)?
                }
            };
        }
        Ok(left)
    }

    async fn chain(&mut self, root: &'a Expression<'a>, links: &'a [Link<'a>]) -> Result<Object> {
        let mut object = self.evaluate(root).await?;
        for link in links {
            if !(link.is_safe && matches!(object, Object::Value(Value::Null))) {
                object = self.follow(object, &link.kind).await.map_err(|error| error.at(self.text, link.at))?;
            }
        }
        Ok(object)
    }

    async fn follow(&mut self, receiver: Object, link: &'a LinkKind<'a>) -> Result<Object> {
        self.check_time().await?;
        match link {
            LinkKind::Field(name) => Box::pin(self.field(receiver, name)).await,
            LinkKind::Index(index) => values::item(&receiver, &self.evaluate(index).await?),
            LinkKind::Call(call) => {
                let args = self.evaluate_all(&call.args).await?;
                Box::pin(self.call(receiver, call.name, &args)).await
            }
            LinkKind::CallWithClosure(name, closure) => Box::pin(self.call_with_closure(receiver, name, closure)).await,
        }
    }

    /// As in Groovy, a field is a map's entry, or short for a getter.
    async fn field(&mut self, receiver: Object, name: &str) -> Result<Object> {
        match (&receiver, name) {
            (Object::Class(class), _) => names::member(class, name),
            (Object::Map(_) | Object::Value(Value::Map(_)), _) => values::item(&receiver, &name.into()),
            (Object::List(pair), "key" | "value") if pair.len() == 2 => Ok(pair[usize::from(name == "value")].clone()),
            (Object::Source(_) | Object::Traversal(_), _) => Err(fault(format!("expected `(` after `{name:.60}`"))),
            (_, "id" | "label" | "key" | "value" | "name") => self.call(receiver, name, &[]).await,
            (_, "succeeded") => self.call(receiver, "getSucceeded", &[]).await,
            _ => Err(fault(format!("{} has no field `{name:.60}`", receiver.kind()))),
        }
    }

    async fn call(&mut self, receiver: Object, name: &str, args: &[Object]) -> Result<Object> {
        let found = match &receiver {
            Object::Source(source) => self.on_source(source, name, args)?,
            Object::Traversal(cursor) => self.on_traversal(cursor, name, args).await?,
            Object::Graph => self.on_graph(name, args).await?,
            Object::Transaction => self.on_transaction(name, args).await?,
            Object::Managed(managed) => self.on_managed(managed, name, args).await?,
            Object::Class(class) if class == "JsonSchemaInitStrategy" => self.apply_json(name, args).await?,
            Object::IndexQuery(query) => super::index_query::call(query, name, args)?,
            Object::Class(class) => self.on_class(class, name, args)?,
            Object::Argument(arg) => names::on_argument(arg, name, args)?,
            Object::PropertyOf(..) | Object::Value(Value::Vertex(_) | Value::Edge(_)) => {
                self.on_element(&receiver, name, args).await?
            }
            _ => None,
        };
        match found {
            Some(found) => Ok(found),
            None if name == "join" => {
                self.check_memory(
                    args.iter().map(Object::bytes).sum::<Result<usize>>()? * receiver.size().unwrap_or(0),
                )?;
                values::join(&receiver, args)
            }
            None => values::call(&receiver, name, args)?.ok_or_else(|| receiver.has_no(name, args)),
        }
    }

    async fn call_with_closure(&mut self, receiver: Object, name: &str, closure: &'a Closure<'a>) -> Result<Object> {
        let at = closure.body.last().map_or(0, |last| last.at);
        if matches!(name, "orElseGet" | "ifPresent") {
            return match (name, values::held(&receiver).ok_or_else(|| receiver.has_no(name, &[]))?) {
                ("orElseGet", Some(value)) => Ok(value.into()),
                ("orElseGet", None) => self.apply(closure, NULL).await,
                (_, Some(value)) => self.apply(closure, value.into()).await.and_then(|last| self.discard(last, at)),
                (_, None) => Ok(NULL),
            };
        }
        let (mut kept, mut bytes) = (Vec::new(), 0);
        for item in self.items(&receiver).await? {
            let outcome = self.apply(closure, item.clone()).await?;
            match name {
                "collect" => {
                    bytes += outcome.bytes()?;
                    self.check_memory(bytes)?;
                    kept.push(outcome);
                }
                "findAll" => kept.extend(self.truth(&outcome).await?.then_some(item)),
                _ => drop(self.discard(outcome, at)?),
            }
        }
        Ok(match name {
            "collect" | "findAll" => Object::list(kept),
            "each" => receiver,
            _ => NULL,
        })
    }

    /// What a loop goes over.
    pub(super) async fn items(&mut self, object: &Object) -> Result<Vec<Object>> {
        Ok(match object {
            Object::Traversal(cursor) => {
                Box::pin(self.take(cursor, usize::MAX)).await?.into_iter().map(Object::Value).collect()
            }
            Object::Value(Value::Null) => Vec::new(),
            Object::Value(Value::Map(map)) => map.iter().map(|(key, item)| values::entry(key, item).into()).collect(),
            Object::Map(entries) => {
                entries.iter().map(|(key, item)| Object::List(vec![key.clone().into(), item.clone()].into())).collect()
            }
            _ => object.items().ok_or_else(|| object.is_not("a list, a map or a traversal"))?,
        })
    }
}

fn operate(operator: Operator, left: &Object, right: &Object) -> Result<Object> {
    let ordering = |wanted: fn(Ordering) -> bool| match compare::compare(&left.value()?, &right.value()?) {
        Some(ordering) => Ok(wanted(ordering).into()),
        None => Err(fault(format!("cannot compare {} with {}", left.kind(), right.kind()))),
    };
    let arithmetic = |apply: fn(&Value, &Value) -> Result<Value, number::ArithmeticError>| {
        Ok(apply(&left.value()?, &right.value()?).map_err(GremlinError::from)?.into())
    };
    match operator {
        Operator::Equal | Operator::Unequal => Ok((left.equals(right) == (operator == Operator::Equal)).into()),
        Operator::Less => ordering(Ordering::is_lt),
        Operator::LessOrEqual => ordering(Ordering::is_le),
        Operator::Greater => ordering(Ordering::is_gt),
        Operator::GreaterOrEqual => ordering(Ordering::is_ge),
        Operator::Range | Operator::RangeBelow => range(left.integer()?, right.integer()?, operator == Operator::Range),
        Operator::Subtract => arithmetic(number::sub),
        Operator::Multiply => arithmetic(number::mul),
        _ => match (left.items(), left.entries().zip(right.entries())) {
            (Some(items), _) => {
                Ok(Object::list(items.into_iter().chain(right.items().unwrap_or_else(|| vec![right.clone()]))))
            }
            (_, Some((left, right))) => Ok(Object::map(left.into_iter().chain(right).collect())),
            _ if [left, right].iter().any(|it| matches!(it, Object::Value(Value::String(_)))) => {
                Ok(format!("{left}{right}").into())
            }
            _ => arithmetic(number::add),
        },
    }
}

/// Upwards or downwards, as in Groovy.
fn range(first: i64, last: i64, has_last: bool) -> Result<Object> {
    let count = first.abs_diff(last).saturating_add(has_last.into());
    if count > LONGEST_RANGE {
        return Err(fault("a range may hold a million items at most"));
    }
    let step = if first <= last { 1 } else { -1 };
    let numbers = (0..count.cast_signed()).map(|distance| first + step * distance);
    Ok(Value::list(numbers.map(|number| i32::try_from(number).map_or(Value::Long(number), Value::Int))).into())
}
