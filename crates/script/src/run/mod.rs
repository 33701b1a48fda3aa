//! Runs a script by walking its tree, under the time and memory limits of one query.

mod element;
mod expression;
mod index_query;
mod names;
mod traversal;
mod values;

use std::time::{Duration, Instant};

use futures::future::{BoxFuture, FutureExt};
use yanus_graph::schema::DataType;
use yanus_graph_codec::Value;
use yanus_gremlin::{GremlinError, Options, Results};

pub(crate) use self::index_query::IndexQuery;
use crate::error::fault;
use crate::object::{NULL, Object};
use crate::syntax::{Closure, Statement, StatementKind};
use crate::{Result, Session, java};

pub(crate) struct Interpreter<'a> {
    pub(crate) session: &'a mut Session,
    text: &'a str,
    options: &'a Options,
    /// Moved on by the time that index builds take.
    started: Instant,
    /// Parameters and what blocks declare, the innermost last, each with its bytes.
    locals: Vec<(&'a str, Object, usize)>,
    blocks: usize,
    /// The bytes in all variables.
    held: usize,
}

/// How a statement ended, and its value.
enum Flow {
    Next(Object),
    Return(Object),
}

impl<'a> Interpreter<'a> {
    pub(crate) fn new(session: &'a mut Session, text: &'a str, options: &'a Options) -> Self {
        let held = session.variables.values().map(|(_, bytes)| bytes).sum();
        Self { session, text, options, started: Instant::now(), locals: Vec::new(), blocks: 0, held }
    }

    pub(crate) async fn run(mut self, statements: &'a [Statement<'a>]) -> Result<Results> {
        let (Flow::Next(last) | Flow::Return(last)) = self.statements(statements).await?;
        let at = statements.last().map_or(0, |last| last.at);
        self.results(last).await.map_err(|error| error.at(self.text, at))
    }

    async fn results(&mut self, last: Object) -> Result<Results> {
        if let Object::Traversal(cursor) = &last {
            return self.all_results(cursor).await;
        }
        Ok(unrolled(self.refreshed(last.result()).await?))
    }

    fn statements<'s>(&'s mut self, statements: &'a [Statement<'a>]) -> BoxFuture<'s, Result<Flow>> {
        async move {
            let mut last = NULL;
            for (position, statement) in statements.iter().enumerate() {
                last = match self.statement(statement).await.map_err(|error| error.at(self.text, statement.at))? {
                    Flow::Next(value) if position + 1 < statements.len() => self.discard(value, statement.at)?,
                    Flow::Next(value) => value,
                    returned => return Ok(returned),
                };
            }
            Ok(Flow::Next(last))
        }
        .boxed()
    }

    async fn statement(&mut self, statement: &'a Statement<'a>) -> Result<Flow> {
        self.check_time().await?;
        match &statement.kind {
            StatementKind::Expression(expression) => self.evaluate(expression).await.map(Flow::Next),
            StatementKind::Return(expression) => self.evaluate(expression).await.map(Flow::Return),
            StatementKind::Assignment { declared, name, value } => {
                let value = as_declared(*declared, self.evaluate(value).await?)?;
                self.assign(name, value.clone(), declared.is_some())?;
                Ok(Flow::Next(value))
            }
            StatementKind::If { branches, otherwise } => {
                for (test, body) in branches {
                    if self.test(test).await? {
                        return self.block(body, Vec::new()).await;
                    }
                }
                self.block(otherwise, Vec::new()).await
            }
            StatementKind::For { items, body } => {
                let items = self.evaluate(items).await?;
                for item in self.items(&items).await? {
                    match self.enter(body, item).await? {
                        Flow::Next(value) => {
                            drop(self.discard(value, body.body.last().map_or(statement.at, |last| last.at))?)
                        }
                        returned => return Ok(returned),
                    }
                }
                Ok(Flow::Next(NULL))
            }
        }
    }

    async fn block(&mut self, body: &'a [Statement<'a>], parameters: Vec<(&'a str, Object)>) -> Result<Flow> {
        self.check_time().await?;
        let outer = self.locals.len();
        self.locals.extend(parameters.into_iter().map(|(name, value)| (name, value, 0)));
        self.blocks += 1;
        let flow = self.statements(body).await;
        self.blocks -= 1;
        self.held -= self.locals.drain(outer..).map(|(.., bytes)| bytes).sum::<usize>();
        flow
    }

    /// Two parameters take a pair apart.
    async fn enter(&mut self, closure: &'a Closure<'a>, argument: Object) -> Result<Flow> {
        let values = match (closure.parameters.len(), &argument) {
            (2, Object::Value(Value::Entry(entry))) => vec![entry.0.clone().into(), entry.1.clone().into()],
            (2, _) => argument.items().filter(|pair| pair.len() == 2).ok_or_else(|| argument.is_not("a pair"))?,
            _ => vec![argument],
        };
        self.block(&closure.body, closure.parameters.iter().copied().zip(values).collect()).await
    }

    async fn apply(&mut self, closure: &'a Closure<'a>, argument: Object) -> Result<Object> {
        let (Flow::Next(value) | Flow::Return(value)) = self.enter(closure, argument).await?;
        Ok(value)
    }

    /// Groovy would drop such a traversal without a word, and its writes with it.
    fn discard(&self, value: Object, at: usize) -> Result<Object> {
        if let Object::Traversal(cursor) = &value
            && traversal::is_forgotten_write(cursor)
        {
            return Err(fault("this traversal would never run; end it with `iterate()`").at(self.text, at));
        }
        Ok(NULL)
    }

    fn variable(&self, name: &str) -> Option<&Object> {
        let local = self.locals.iter().rev().find(|(own, ..)| *own == name).map(|(_, value, _)| value);
        local.or_else(|| self.session.variables.get(name).map(|(value, _)| value))
    }

    fn assign(&mut self, name: &'a str, value: Object, is_declaration: bool) -> Result<()> {
        let bytes = value.bytes()?;
        if is_declaration && self.blocks > 0 {
            self.locals.push((name, NULL, 0));
        }
        let before = match self.locals.iter_mut().rev().find(|(own, ..)| *own == name) {
            Some(local) => std::mem::replace(local, (name, value, bytes)).2,
            None => self.session.variables.insert(name.into(), (value, bytes)).map_or(0, |(_, before)| before),
        };
        self.held = self.held - before + bytes;
        self.check_memory(0)
    }

    /// Fails if there is no room for this many bytes beside the variables.
    fn check_memory(&self, bytes: usize) -> Result<()> {
        let budget = self.options.memory_budget;
        if self.held.saturating_add(bytes) > budget { Err(GremlinError::Memory(budget).into()) } else { Ok(()) }
    }

    /// Also lets other tasks run, and a cancellation take effect.
    async fn check_time(&self) -> Result<Option<Duration>> {
        tokio::task::consume_budget().await;
        let left = |limit: Duration| limit.checked_sub(self.started.elapsed()).ok_or(GremlinError::Timeout(limit));
        Ok(self.options.timeout.map(left).transpose()?)
    }

    /// Does not count `pause` towards the time limit.
    pub(crate) fn excuse(&mut self, pause: Duration) {
        self.started += pause;
    }
}

/// `long n = 1` is a long. Other types are not checked.
fn as_declared(declared: Option<&str>, value: Object) -> Result<Object> {
    let data_type = match (declared, value.as_value().filter(|value| value.is_number())) {
        (Some("long"), Some(_)) => DataType::Long,
        (Some("int"), Some(_)) => DataType::Int,
        (Some("short"), Some(_)) => DataType::Short,
        (Some("byte"), Some(_)) => DataType::Byte,
        (Some("float"), Some(_)) => DataType::Float,
        (Some("double"), Some(_)) => DataType::Double,
        (Some(class), Some(_)) => java::data_type(class).unwrap_or(DataType::Any),
        _ => return Ok(value),
    };
    let converted = data_type.convert(&value.value()?);
    converted
        .map(Object::Value)
        .ok_or_else(|| fault(format!("{value} does not fit the type {}", declared.unwrap_or_default())))
}

/// A collection that a script returns is sent item by item, as Gremlin Server does.
fn unrolled(value: Value) -> Results {
    match value {
        Value::List(items) => Results::of(std::sync::Arc::unwrap_or_clone(items)),
        Value::Set(items) => Results::of(items.iter().cloned()),
        Value::BulkSet(items) => Results::of(items.iter().cloned()),
        Value::Map(map) => Results::of(map.iter().map(|(key, item)| values::entry(key, item))),
        other => Results::of([other]),
    }
}

/// The results of a script that is one traversal and `next()`.
pub(crate) async fn first_unrolled(mut results: Results) -> Result<Results> {
    let first = results.next_batch().await?.into_iter().flatten().next();
    first.map(|(value, _)| unrolled(value)).ok_or_else(traversal::exhausted)
}
