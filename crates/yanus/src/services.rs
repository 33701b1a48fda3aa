//! Compare-and-set and cursors, as Rust calls of the same services that drivers use.

use yanus_graph_codec::{Direction, Edge, Id, Map, Order, Value, Vertex};
use yanus_gremlin_lang::{Arg, Traversal, g};

use crate::{Error, Graph, Result, Transaction};

/// A change to one element's properties that is made only if they are as expected.
///
/// ```
/// let change = yanus::CompareAndSet::vertex("mars").expect("visits", 4).set("visits", 5).remove("lost");
/// ```
#[derive(Clone, Debug)]
pub struct CompareAndSet {
    element: Traversal,
    expect: Map,
    set: Map,
    remove: Vec<Value>,
}

impl CompareAndSet {
    pub fn vertex(id: impl Into<Id>) -> Self {
        Self::of(g().v(Value::from(id.into())))
    }

    pub fn edge(id: impl Into<Id>) -> Self {
        Self::of(g().e(Value::from(id.into())))
    }

    fn of(element: Traversal) -> Self {
        Self { element, expect: Map::default(), set: Map::default(), remove: Vec::new() }
    }

    /// The key must have this value and no other. [`Value::Null`] means that it must have none.
    pub fn expect(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.expect.insert(key.into(), value.into());
        self
    }

    pub fn set(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.set.insert(key.into(), value.into());
        self
    }

    pub fn remove(mut self, key: &str) -> Self {
        self.remove.push(key.into());
        self
    }

    fn into_traversal(self) -> Traversal {
        let parameters = Value::map([
            ("expect", self.expect.into()),
            ("set", self.set.into()),
            ("remove", Value::list(self.remove)),
        ]);
        self.element.step("call", ("yanus.compareAndSet", parameters))
    }
}

impl From<&Vertex> for CompareAndSet {
    fn from(vertex: &Vertex) -> Self {
        Self::of(g().v(vertex.id.clone()))
    }
}

impl From<&Edge> for CompareAndSet {
    fn from(edge: &Edge) -> Self {
        Self::of(g().e(edge.id.clone()))
    }
}

/// Which page of a vertex's edges to read. Without [`Self::order_by`], the newest come first.
///
/// ```
/// use yanus::{Direction, Order, PageOf, p};
/// let first = PageOf::new("sun", Direction::In, "orbits", 20).order_by("days", Order::Asc).filter("days", p::gt(100));
/// ```
#[derive(Clone, Debug)]
pub struct PageOf {
    vertex: Id,
    parameters: Vec<(Value, Arg)>,
    filter: Vec<(Value, Arg)>,
}

/// Some edges, and where to go on.
#[derive(Clone, Debug)]
pub struct Page {
    pub edges: Vec<Edge>,
    /// For [`PageOf::after`]. `None` on the last page.
    pub cursor: Option<String>,
}

impl PageOf {
    pub fn new(vertex: impl Into<Id>, direction: Direction, label: &str, limit: u32) -> Self {
        let page = Self { vertex: vertex.into(), parameters: Vec::new(), filter: Vec::new() };
        page.with("direction", direction).with("label", label).with("limit", i64::from(limit))
    }

    /// This needs a vertex-centric index whose first key is `key`.
    pub fn order_by(self, key: &str, order: Order) -> Self {
        self.with("orderBy", key).with("order", order)
    }

    /// Only edges whose key has this value, or meets this predicate.
    pub fn filter(mut self, key: &str, test: impl Into<Arg>) -> Self {
        self.filter.push((key.into(), test.into()));
        self
    }

    pub fn after(self, cursor: &str) -> Self {
        self.with("cursor", cursor)
    }

    fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        set(&mut self.parameters, name, value.into());
        self
    }

    fn to_traversal(&self) -> Traversal {
        let filter = (!self.filter.is_empty()).then(|| ("filter".into(), Arg::Map(self.filter.clone())));
        let parameters = Arg::Map(self.parameters.iter().cloned().chain(filter).collect());
        g().v(Value::from(self.vertex.clone())).step("call", ("yanus.page", parameters))
    }

    fn read(&self, result: Option<Map>) -> Result<Page> {
        let mut result = result.ok_or_else(|| Error::NotFound(format!("vertex: {}", self.vertex)))?;
        let mut take = |key: &str| result.swap_remove(&Value::from(key)).unwrap_or_default();
        Ok(Page { edges: take("edges").try_into()?, cursor: take("cursor").as_str().map(str::to_owned) })
    }
}

/// Gives a service's parameter a value, in place of any that it had.
pub(crate) fn set(parameters: &mut Vec<(Value, Arg)>, name: &str, value: Value) {
    parameters.retain(|(own, _)| own.as_str() != Some(name));
    parameters.push((name.into(), Arg::Value(value)));
}

impl Graph {
    /// Makes the change and returns true, or changes nothing and returns false, as it does for a missing element.
    pub async fn compare_and_set(&self, change: CompareAndSet) -> Result<bool> {
        Ok(self.first(change.into_traversal()).await? == Some(true))
    }

    pub async fn page(&self, page: &PageOf) -> Result<Page> {
        page.read(self.first(page.to_traversal()).await?)
    }
}

impl Transaction {
    /// As [`Graph::compare_and_set`], as part of this transaction.
    pub async fn compare_and_set(&mut self, change: CompareAndSet) -> Result<bool> {
        Ok(self.first(change.into_traversal()).await? == Some(true))
    }

    pub async fn page(&mut self, page: &PageOf) -> Result<Page> {
        page.read(self.first(page.to_traversal()).await?)
    }
}
