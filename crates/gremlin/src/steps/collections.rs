//! Steps that look inside one collection: `unfold`, `select(keys)`, and those with `Scope.local`.

use std::borrow::Cow;
use std::sync::Arc;

use yanus_graph_codec::Column;

use super::map::Function;
use super::prelude::*;
use super::range::{Range, Tail};
use super::reduce::{Accumulator, Reduction};

/// What a value unfolds to: its items, a map's entries, or else itself.
pub(crate) fn items(value: &Value) -> Cow<'_, [Value]> {
    match value {
        Value::Set(items) => items.iter().cloned().collect(),
        Value::Map(map) | Value::Tree(map) => {
            map.iter().map(|(key, value)| Value::Entry(Arc::new((key.clone(), value.clone())))).collect()
        }
        Value::Path(path) => Cow::Borrowed(&path.objects),
        _ => value.as_list().unwrap_or(Cow::Borrowed(std::slice::from_ref(value))),
    }
}

/// Whether it is a list, a set, a map or one of their kin. A path is not.
pub(crate) fn is_collection(value: &Value) -> bool {
    use Value::{Array, BulkSet, List, Map, Set, Tree, Vector};
    matches!(value, List(_) | Set(_) | BulkSet(_) | Map(_) | Tree(_) | Vector(_) | Array(_))
}

/// The items of what Java can iterate: a path, or any collection but a map.
pub(crate) fn iterable(value: &Value) -> Option<Cow<'_, [Value]>> {
    (matches!(value, Value::Path(_)) || is_collection(value) && value.as_map().is_none()).then(|| items(value))
}

/// The map that unfolds to these entries.
pub(crate) fn from_entries(entries: impl Iterator<Item = Value>) -> Value {
    Value::map(entries.filter_map(|entry| if let Value::Entry(entry) = entry { Some((*entry).clone()) } else { None }))
}

fn size(value: &Value) -> usize {
    match value {
        Value::Set(items) => items.len(),
        Value::BulkSet(items) => items.len(),
        Value::Map(map) | Value::Tree(map) => map.len(),
        _ => items(value).len(),
    }
}

pub(crate) fn column_of(value: &Value, column: Column) -> Result<Value> {
    Ok(match (value, column) {
        (Value::Map(map) | Value::Tree(map), Column::Keys) => Value::set(map.keys().cloned()),
        (Value::Map(map) | Value::Tree(map), Column::Values) => Value::list(map.values().cloned()),
        (Value::Entry(entry), Column::Keys) => entry.0.clone(),
        (Value::Entry(entry), Column::Values) => entry.1.clone(),
        (Value::Path(path), Column::Keys) => {
            Value::list(path.labels.iter().map(|labels| Value::set(labels.iter().cloned())))
        }
        (Value::Path(path), Column::Values) => Value::list(path.objects.iter().cloned()),
        _ => {
            let (column, found) = (column.name(), value.type_name());
            return Err(GremlinError::Evaluation(format!(
                "The provided object does not have accessible {column}: {found}"
            )));
        }
    })
}

pub(crate) fn count() -> Function {
    Function::new(|value| Ok(Some(Value::Long(size(value) as i64))))
}

pub(crate) fn distinct() -> Function {
    Function::new(|value| Ok(Some(Value::set(items(value).iter().cloned()))))
}

pub(crate) fn reduce(reduction: Reduction) -> Function {
    Function::new(move |value| {
        let mut accumulator = Accumulator::default();
        items(value).iter().try_for_each(|item| accumulator.add(&reduction, item, 1))?;
        accumulator.finish(&reduction)
    })
}

pub(crate) fn range(range: Range) -> Function {
    let length = range.end.map_or(usize::MAX, |end| end.saturating_sub(range.start) as usize);
    Function::new(move |value| Ok(Some(slice(value, range.start as usize, length))))
}

pub(crate) fn tail(tail: Tail) -> Function {
    Function::new(move |value| Ok(Some(slice(value, size(value).saturating_sub(tail.0 as usize), usize::MAX))))
}

/// Part of a collection, as the same kind of collection. Any other value stays whole.
fn slice(value: &Value, start: usize, length: usize) -> Value {
    match value {
        Value::BulkSet(items) => Value::set(items.iter().skip(start).take(length)),
        Value::Map(map) | Value::Tree(map) => {
            Value::map(map.iter().skip(start).take(length).map(|(key, value)| (key.clone(), value.clone())))
        }
        Value::Set(items) => Value::set(items.iter().skip(start).take(length).cloned()),
        Value::List(_) | Value::Path(_) | Value::Vector(_) | Value::Array(_) => {
            Value::list(items(value).iter().skip(start).take(length).cloned())
        }
        other => other.clone(),
    }
}

pub(crate) struct Unfold;

impl Step for Unfold {
    fn traits(&self) -> Traits {
        Traits::PER_TRAVERSER
    }

    fn start<'p>(&'p self, _: &Run<'_>, _: &Scope) -> Runner<'p> {
        Runner::operator(Unfolding(Batch::new().into_iter()))
    }
}

/// Many traversers may hold the same large collection, so only as many are unfolded as fill a batch.
struct Unfolding(std::vec::IntoIter<Traverser>);

#[async_trait]
impl Operator for Unfolding {
    async fn handle(&mut self, run: &mut Run<'_>, flow: &mut Flow<'_>, event: Event<'_>) -> Result<Batch> {
        if let Event::Input(batch) = event {
            self.0 = std::mem::take(batch).into_iter();
        }
        let mut out = Batch::new();
        while out.len() < flow.want
            && let Some(row) = self.0.next()
        {
            out.extend(items(&row.value).iter().map(|item| row.split(item.clone(), run.paths)));
        }
        Ok(out)
    }

    fn has_more(&self) -> bool {
        self.0.len() > 0
    }
}
