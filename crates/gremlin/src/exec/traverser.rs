//! A traverser: a value, how many times it occurs, and the history that the plan needs of it.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use foldhash::HashMap;
use smol_str::SmolStr;
use yanus_graph_codec::layout::Side;
use yanus_graph_codec::{Barrier, Path, Pop, Token, Value};

use crate::{GremlinError, Result};

pub(crate) type Batch = Vec<Traverser>;

/// A token that is only ever an argument, so it can stand where there is no value.
pub(crate) const NO_VALUE: Value = Value::Token(Token::Barrier(Barrier::NormSack));

/// How much history traversers carry. The compiler chooses the least that the query needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Paths {
    /// Only what `as()` names.
    #[default]
    Labelled,
    Full,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Traverser {
    pub(crate) value: Value,
    pub(crate) bulk: u64,
    /// In a child traversal, the index of the traverser that this one stems from.
    pub(crate) parent: u32,
    /// The end of its last edge at which it last stood, for `otherV()`.
    pub(crate) side: Option<Side>,
    /// Set at the end of a loop's body on a traverser that leaves the loop.
    pub(crate) leaves_loop: bool,
    path: History,
}

impl Traverser {
    /// One with no history.
    pub(crate) fn new(value: Value) -> Self {
        Self { value, bulk: 1, parent: 0, side: None, leaves_loop: false, path: History(None) }
    }

    /// What sets a traversal off. It is no result.
    pub(crate) fn seed() -> Self {
        Self::new(NO_VALUE)
    }

    pub(crate) fn is_seed(&self) -> bool {
        self.value == NO_VALUE
    }

    /// One whose history starts here, as after a reducing step.
    pub(crate) fn fresh(value: Value, parent: usize, paths: Paths) -> Self {
        Self { parent: parent as u32, ..Self::new(Value::Null) }.moved_to(value, paths)
    }

    /// A copy that has gone on to `value`.
    #[inline]
    pub(crate) fn split(&self, value: Value, paths: Paths) -> Self {
        let path = match paths {
            Paths::Labelled => self.path.clone(),
            Paths::Full => self.path.clone().pushed(value.clone(), None),
        };
        Self { value, bulk: self.bulk, parent: self.parent, side: self.side, leaves_loop: false, path }
    }

    #[inline]
    pub(crate) fn moved_to(mut self, value: Value, paths: Paths) -> Self {
        self.move_to(value, paths);
        self
    }

    #[inline]
    pub(crate) fn move_to(&mut self, value: Value, paths: Paths) {
        if paths == Paths::Full {
            self.path = History(self.path.0.take()).pushed(value.clone(), None);
        }
        self.value = value;
    }

    pub(crate) fn add_labels(&mut self, labels: &Arc<[SmolStr]>, paths: Paths) {
        if let Some(sack) = self.sack().cloned() {
            self.replace_sack(None);
            self.add_labels(labels, paths);
            return self.replace_sack(Some(sack));
        }
        let path = History(self.path.0.take());
        self.path = match path.0.as_deref().filter(|_| paths == Paths::Full) {
            _ if labels.is_empty() => path,
            Some(last) => {
                let all = match &last.labels {
                    None => labels.clone(),
                    Some(old) => {
                        old.iter().chain(labels.iter().filter(|label| !old.contains(label))).cloned().collect()
                    }
                };
                last.previous.clone().pushed(last.value.clone(), Some(all))
            }
            None => path.pushed(self.value.clone(), Some(labels.clone())),
        };
    }

    /// `None` until it gets a sack other than the query's first.
    pub(crate) fn sack(&self) -> Option<&Value> {
        self.path.sack().map(|entry| &entry.value)
    }

    pub(crate) fn replace_sack(&mut self, sack: Option<Value>) {
        let path = self.path.without_sack().clone();
        self.path = match sack {
            Some(sack) => path.topped(sack, Some(Arc::default())),
            None => path,
        };
    }

    /// What equal traversers share. With no history to lead back to an edge, the side no longer matters.
    pub(crate) fn likeness(&self) -> Self {
        let side = self.side.filter(|_| self.has_path() || matches!(self.value, Value::EdgeRef(_)));
        Self { bulk: 0, side, ..self.clone() }
    }

    /// Whether it has a path or a sack.
    pub(crate) fn has_path(&self) -> bool {
        self.path.0.is_some()
    }

    pub(crate) fn labelled(&self, label: &str, pop: Pop) -> Option<Value> {
        let has_label =
            |entry: &&Entry| entry.labels.as_ref().is_some_and(|labels| labels.iter().any(|own| own == label));
        let mut newest_first = self.path.entries().filter(has_label).map(|entry| &entry.value);
        match pop {
            Pop::Last => newest_first.next().cloned(),
            Pop::First => newest_first.last().cloned(),
            Pop::All | Pop::Mixed => {
                let mut values: Vec<Value> = newest_first.cloned().collect();
                values.reverse();
                match values.len() {
                    0 => None,
                    1 if pop == Pop::Mixed => values.pop(),
                    _ => Some(Value::List(Arc::new(values))),
                }
            }
        }
    }

    /// The objects of the path, newest first.
    pub(crate) fn history(&self) -> impl Iterator<Item = &Value> + Clone {
        self.path.entries().map(|entry| &entry.value)
    }

    pub(crate) fn path(&self) -> Path {
        let entries = self
            .path
            .entries()
            .map(|entry| (entry.value.clone(), entry.labels.as_deref().unwrap_or_default().to_vec()));
        let (mut objects, mut labels): (Vec<_>, Vec<_>) = entries.unzip();
        objects.reverse();
        labels.reverse();
        Path { objects, labels }
    }

    pub(crate) fn multiply_bulk(&mut self, factor: u64) -> Result<()> {
        self.bulk = checked_bulk(self.bulk.checked_mul(factor))?;
        Ok(())
    }

    pub(crate) fn add_bulk_to(&self, total: &mut u64) -> Result<()> {
        *total = checked_bulk(total.checked_add(self.bulk))?;
        Ok(())
    }
}

#[inline]
fn checked_bulk(bulk: Option<u64>) -> Result<u64> {
    bulk.filter(|&bulk| i64::try_from(bulk).is_ok())
        .ok_or_else(|| GremlinError::Evaluation("there are more traversers than a long can count".into()))
}

/// A list that traversers share the older part of, newest entry first.
///
/// A sack rides on top as an entry with an empty list of labels, so a traverser without one is no larger for it.
#[derive(Clone, Debug)]
struct History(Option<Arc<Entry>>);

#[derive(Debug)]
struct Entry {
    value: Value,
    labels: Option<Arc<[SmolStr]>>,
    previous: History,
}

impl History {
    fn pushed(self, value: Value, labels: Option<Arc<[SmolStr]>>) -> Self {
        match self.sack() {
            None => self.topped(value, labels),
            Some(sack) => sack.previous.clone().topped(value, labels).topped(sack.value.clone(), sack.labels.clone()),
        }
    }

    #[inline]
    fn sack(&self) -> Option<&Entry> {
        self.0.as_deref().filter(|top| top.labels.as_ref().is_some_and(|labels| labels.is_empty()))
    }

    fn without_sack(&self) -> &Self {
        self.sack().map_or(self, |sack| &sack.previous)
    }

    fn topped(self, value: Value, labels: Option<Arc<[SmolStr]>>) -> Self {
        Self(Some(Arc::new(Entry { value, labels, previous: self })))
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> + Clone {
        self.without_sack().with_sack()
    }

    fn with_sack(&self) -> impl Iterator<Item = &Entry> + Clone {
        std::iter::successors(self.0.as_deref(), |entry| entry.previous.0.as_deref())
    }
}

impl PartialEq for History {
    fn eq(&self, other: &Self) -> bool {
        self.with_sack()
            .map(|entry| (&entry.value, &entry.labels))
            .eq(other.with_sack().map(|entry| (&entry.value, &entry.labels)))
    }
}

impl Eq for History {}

impl Hash for History {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.with_sack().for_each(|entry| entry.value.hash(state));
    }
}

impl Drop for Entry {
    /// Frees a long path in a loop, where the default would recurse once for each entry.
    fn drop(&mut self) {
        let mut next = self.previous.0.take();
        while let Some(mut entry) = next.and_then(Arc::into_inner) {
            next = entry.previous.0.take();
        }
    }
}

/// Collects traversers and merges equal ones, in the order in which each first came.
#[derive(Default)]
pub(crate) struct Merger {
    rows: Batch,
    /// Vertices with no history are by far the commonest, and need no copy as a key.
    vertices: HashMap<(u32, u64), usize>,
    others: HashMap<Traverser, usize>,
}

impl Merger {
    pub(crate) fn add(&mut self, row: Traverser) -> Result<()> {
        let next = self.rows.len();
        let index = match row.value {
            Value::VertexRef(vertex) if !row.has_path() => *self.vertices.entry((row.parent, vertex.0)).or_insert(next),
            _ => *self.others.entry(row.likeness()).or_insert(next),
        };
        match self.rows.get_mut(index) {
            Some(first) => row.add_bulk_to(&mut first.bulk)?,
            None => self.rows.push(row),
        }
        Ok(())
    }

    pub(crate) fn merged(rows: impl IntoIterator<Item = Traverser>) -> Result<Batch> {
        let mut merger = Self::default();
        rows.into_iter().try_for_each(|row| merger.add(row))?;
        Ok(merger.rows)
    }

    pub(crate) fn rows(&self) -> &[Traverser] {
        &self.rows
    }

    pub(crate) fn take(&mut self) -> Batch {
        self.vertices.clear();
        self.others.clear();
        std::mem::take(&mut self.rows)
    }
}

/// Keeps the items whose flag is true.
pub(crate) fn keep_where<T>(items: &mut Vec<T>, flags: impl IntoIterator<Item = bool>) {
    let mut flags = flags.into_iter();
    items.retain(|_| flags.next() == Some(true));
}

/// Moves each traverser to its new value, and drops those that have none.
pub(crate) fn replace_values(batch: &mut Batch, values: impl IntoIterator<Item = Option<Value>>, paths: Paths) {
    let mut values = values.into_iter();
    batch.retain_mut(|row| values.next().flatten().map(|value| row.move_to(value, paths)).is_some());
}
