//! The methods of the graph, its transaction and its elements. Each is a short traversal, and so follows the same rules.

use std::sync::Arc;

use yanus_graph_codec::{Direction, Token, Value};
use yanus_gremlin_lang::{__, Arg, Traversal, g};

use super::Interpreter;
use crate::Result;
use crate::error::fault;
use crate::object::{Cursor, NULL, Object};

impl Interpreter<'_> {
    pub(super) async fn on_graph(&mut self, name: &str, args: &[Object]) -> Result<Option<Object>> {
        Ok(Some(match (name, args) {
            ("traversal", []) => Object::Source(Arc::default()),
            ("tx", []) => Object::Transaction,
            // Others may be using it.
            ("close", []) => NULL,
            ("getOpenTransactions", []) => Object::list(self.session.in_transaction().then_some(Object::Transaction)),
            ("openManagement", []) => self.open_management().await?,
            ("addVertex", [label]) if label.entries().is_none() => self.only(g().add_v(name_in(label)?)).await?.into(),
            ("addVertex", _) => self.only(with_properties(g().add_v(()), args)?).await?.into(),
            ("indexQuery", [index, query]) => super::index_query::start(index, query)?,
            ("vertices", _) => iterator(g().v(arguments(args)?)),
            ("edges", _) => iterator(g().e(arguments(args)?)),
            _ => return Ok(None),
        }))
    }

    pub(super) async fn on_transaction(&mut self, name: &str, args: &[Object]) -> Result<Option<Object>> {
        match (name, args) {
            ("commit", []) => self.session.commit().await?,
            ("rollback" | "close", []) => self.session.rollback(),
            ("open", []) => {}
            ("begin", []) => return Ok(Some(Object::Source(Arc::default()))),
            ("isOpen", []) => return Ok(Some(self.session.in_transaction().into())),
            _ => return Ok(None),
        }
        Ok(Some(NULL))
    }

    pub(super) async fn on_element(&mut self, element: &Object, name: &str, args: &[Object]) -> Result<Option<Object>> {
        let value = element.value()?;
        let (from, is_vertex) = match (element, &value) {
            (Object::PropertyOf(vertex, _), Value::VertexProperty(property)) => {
                (g().v(vertex.clone()).properties(property.key.clone()).has_id(property.id.clone()), false)
            }
            (_, Value::Edge(edge)) => (g().e(edge.id.clone()), false),
            _ => (g().v(value.clone()), true),
        };
        let owned =
            |property| if is_vertex { Object::PropertyOf(value.clone(), property) } else { Object::Value(property) };
        Ok(Some(match (name, args, &value) {
            ("id", [], Value::Vertex(vertex)) => vertex.id.clone().into(),
            ("id", [], Value::Edge(edge)) => edge.id.clone().into(),
            ("label", [], Value::Vertex(vertex)) => vertex.label.clone().into(),
            ("label", [], Value::Edge(edge)) => edge.label.clone().into(),
            ("outVertex", [], Value::Edge(_)) => self.only(from.out_v()).await?.into(),
            ("inVertex", [], Value::Edge(_)) => self.only(from.in_v()).await?.into(),
            ("value" | "property", [key], _) => {
                let key = key.text()?;
                let found = if name == "value" { from.values(key) } else { from.properties(key) };
                let mut found = self.values(found.limit(2)).await?;
                match (name, found.pop()) {
                    _ if !found.is_empty() => {
                        return Err(fault(format!("{value} has several values of {key}; use `values`")));
                    }
                    ("value", found) => found.ok_or_else(|| fault(format!("{value} has no property {key}")))?.into(),
                    (_, found) => found.map_or(Object::Optional(None), owned),
                }
            }
            ("property", [first, second, ..], _) => {
                let key = if matches!(first, Object::Value(Value::Token(_))) { second } else { first };
                let written = __::properties(key.text()?).tail(()).fold();
                let written = self.only(from.property(arguments(args)?).map(written)).await?;
                written.as_list().and_then(|found| found.first().cloned()).map_or(Object::Optional(None), owned)
            }
            ("values", _, _) => iterator(from.values(arguments(args)?)),
            ("properties", _, _) => iterator(from.properties(arguments(args)?)),
            ("keys", [], _) => Value::set(self.values(from.properties(()).key()).await?).into(),
            ("remove", [], _) => self.values(from.drop()).await.map(|_| NULL)?,
            ("addEdge", [label, other, properties @ ..], Value::Vertex(_)) => {
                let other = other
                    .as_value()
                    .filter(|it| matches!(it, Value::Vertex(_)))
                    .ok_or_else(|| other.is_not("a vertex"))?;
                self.only(with_properties(from.add_e(name_in(label)?).to(other.clone()), properties)?).await?.into()
            }
            (
                "edges" | "vertices",
                [Object::Value(Value::Token(Token::Direction(direction))), labels @ ..],
                Value::Vertex(_),
            ) => {
                let step = match (name, direction) {
                    ("edges", Direction::Out) => "outE",
                    ("edges", Direction::In) => "inE",
                    ("edges", Direction::Both) => "bothE",
                    (_, Direction::Out) => "out",
                    (_, Direction::In) => "in",
                    (_, Direction::Both) => "both",
                };
                iterator(from.step(step, arguments(labels)?))
            }
            _ => return Ok(None),
        }))
    }

    async fn only(&mut self, traversal: Traversal) -> Result<Value> {
        self.values(traversal).await?.pop().ok_or_else(|| fault("the element is not in the graph"))
    }

    /// An element in a variable has the properties of the time when it was read. A result gets those of now.
    pub(super) async fn refreshed(&mut self, result: Value) -> Result<Value> {
        let is_element = |value: &Value| matches!(value, Value::Vertex(_) | Value::Edge(_));
        let has_elements = match &result {
            Value::List(items) => items.iter().any(is_element),
            Value::Map(map) => map.values().any(is_element),
            other => is_element(other),
        };
        if !(has_elements && self.session.has_written && self.options.with_properties) {
            return Ok(result);
        }
        let was_open = self.session.in_transaction();
        let fresh = self.only(g().inject(0).constant(result)).await;
        if !was_open {
            self.session.rollback();
        }
        fresh
    }
}

pub(super) fn iterator(traversal: Traversal) -> Object {
    Object::traversal(Cursor { bytecode: traversal.into(), ..Cursor::default() })
}

fn arguments(args: &[Object]) -> Result<Vec<Arg>> {
    args.iter().map(|arg| arg.value().map(Arg::Value)).collect()
}

/// A label or key, given as a string or as management returns it.
fn name_in(object: &Object) -> Result<Value> {
    match object {
        Object::Managed(managed) => managed.name().map(Value::from).ok_or_else(|| object.is_not("a name")),
        _ => object.value(),
    }
}

/// `pairs` is keys and values in turn, or one map.
fn with_properties(traversal: Traversal, pairs: &[Object]) -> Result<Traversal> {
    if let [Object::Value(map @ Value::Map(_))] = pairs {
        return Ok(traversal.property(map.clone()));
    }
    if !pairs.len().is_multiple_of(2) {
        return Err(fault("expected keys and values in pairs"));
    }
    pairs
        .chunks_exact(2)
        .try_fold(traversal, |traversal, pair| Ok(traversal.property((name_in(&pair[0])?, pair[1].value()?))))
}
