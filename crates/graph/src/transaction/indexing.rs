//! Keeps indexes current. Entries are written with the change that causes them, so the transaction's own reads see them.

use std::sync::Arc;

use yanus_graph_codec::layout::{Area, ElementKind, Place, StoredProperty, VertexHead, decode_number, put_expiry};
use yanus_graph_codec::{EdgeNumber, KeyId, LabelId, Value, VertexNumber, compare, varint};
use yanus_kv_spi::{ByteRange, Keys, Slice, Store, Tracking};

use super::sources::{Edges, Heads, Properties};
use super::{Change, Transaction};
use crate::index::{Entries, Entry, LiveIndex, Subject};
use crate::{GraphError, Result};

/// Entries to delete, and entries to put.
#[derive(Default)]
pub(super) struct Moves {
    gone: Entries,
    new: Entries,
}

impl Transaction {
    /// The indexes that have entries for a key of such elements, or with `None` for any key.
    pub(super) fn indexes_on(&self, kind: ElementKind, label: LabelId, key: Option<KeyId>) -> Vec<Arc<LiveIndex>> {
        let concerned =
            |index: &&Arc<LiveIndex>| index.covers(kind, label) && key.is_none_or(|key| index.keys.contains(&key));
        self.rules.indexes.iter().filter(concerned).cloned().collect()
    }

    /// The vertex's properties of every key of these indexes.
    pub(super) async fn indexed_properties(
        &mut self,
        vertex: VertexNumber,
        indexes: &[Arc<LiveIndex>],
    ) -> Result<Vec<StoredProperty>> {
        let mut keys: Vec<KeyId> = indexes.iter().flat_map(|index| &index.keys).copied().collect();
        keys.sort_unstable();
        keys.dedup();
        let mut properties = Vec::new();
        for key in keys {
            properties.extend_from_slice(&self.stored_properties(vertex, key, Tracking::Guarded).await?);
        }
        Ok(properties)
    }

    /// Works out how a change moves an element's entries, and fails if it breaks a unique index. It writes nothing.
    pub(super) async fn plan_moves(
        &mut self,
        indexes: &[Arc<LiveIndex>],
        before: Option<Subject<'_>>,
        after: Option<Subject<'_>>,
    ) -> Result<Moves> {
        let mut moves = Moves::default();
        for index in indexes {
            let entries = |subject: &Option<Subject<'_>>| {
                subject.as_ref().map(|subject| index.entries(self.layout(), subject)).transpose()
            };
            let (mut gone, mut new) = (entries(&before)?.unwrap_or_default(), entries(&after)?.unwrap_or_default());
            new.retain(|address, entry| gone.remove(address).is_none_or(|old| old != *entry));
            Box::pin(self.check_unique(index, &new)).await?;
            moves.gone.append(&mut gone);
            moves.new.append(&mut new);
        }
        Ok(moves)
    }

    pub(super) fn make_moves(&mut self, moves: Moves) -> Result<()> {
        let gone = moves.gone.into_iter().map(|entry| (Change::Delete, entry));
        for (change, ((key, column), entry)) in gone.chain(moves.new.into_iter().map(|entry| (Change::Put, entry))) {
            self.change_cell(change, Place { area: Area::Index, key: &key, column: &column, value: &entry.value() })?;
        }
        Ok(())
    }

    /// Fails if another element has the values of one of these entries.
    async fn check_unique(&mut self, index: &LiveIndex, entries: &Entries) -> Result<()> {
        let claims: Vec<_> = entries
            .iter()
            .filter_map(|((key, column), entry)| Some((key, column, entry.claim.as_ref()?, entry.lossy)))
            .collect();
        if claims.is_empty() {
            return Ok(());
        }
        let keys = Keys::list(claims.iter().map(|&(key, ..)| key.clone().into()));
        let stored = self.read_live(Slice::new(Store::Index, keys, ByteRange::all()), Tracking::Guarded).await?;
        for (position, &(key, column, values, lossy)) in claims.iter().enumerate() {
            let stored =
                stored[stored.partition_point(|cell| cell.key < *key)..].iter().take_while(|cell| cell.key == *key);
            let alongside =
                claims[position + 1..].iter().take_while(|other| other.0 == key).map(|other| other.1.as_slice());
            for other in
                stored.map(|cell| &*cell.column).chain(alongside).filter(|other| other != column).collect::<Vec<_>>()
            {
                if !lossy || self.any_has_values(index, &[decode_number(other)?], values).await? {
                    return Err(GraphError::not_unique(index, values));
                }
            }
        }
        Ok(())
    }

    pub(crate) async fn any_has_values(
        &mut self,
        index: &LiveIndex,
        numbers: &[u64],
        values: &[Value],
    ) -> Result<bool> {
        let mut found = false;
        self.visit_subjects(index, numbers, |subject| {
            let has = |(&key, value)| subject.values(key).iter().any(|(own, _)| compare::order(own, value).is_eq());
            found |= index.keys.iter().zip(values).all(has);
        })
        .await?;
        Ok(found)
    }

    /// Visits those of the elements that exist.
    async fn visit_subjects(
        &mut self,
        index: &LiveIndex,
        numbers: &[u64],
        mut visit: impl FnMut(Subject<'_>) + Send,
    ) -> Result<()> {
        if index.kind == ElementKind::Edge {
            let edges: Vec<_> = numbers.iter().copied().map(EdgeNumber).collect();
            return self
                .fetch(&Edges, &edges, Tracking::Guarded, |_, record| {
                    record.iter().for_each(|record| visit(Subject::Edge(record)))
                })
                .await;
        }
        let vertices: Vec<_> = numbers.iter().copied().map(VertexNumber).collect();
        self.expect_reads(&vertices, Some(&index.keys), &[]).await?;
        let mut found: Vec<(Option<VertexHead>, Vec<StoredProperty>)> = Vec::with_capacity(vertices.len());
        self.fetch(&Heads, &vertices, Tracking::Guarded, |_, head| found.push((head.clone(), Vec::new()))).await?;
        for &key in &index.keys {
            self.fetch(&Properties(Some(key)), &vertices, Tracking::Guarded, |at, properties| {
                found[at].1.extend_from_slice(properties)
            })
            .await?;
        }
        for (vertex, (head, properties)) in vertices.into_iter().zip(&found) {
            head.iter().for_each(|head| visit(Subject::Vertex(vertex, head, properties)));
        }
        Ok(())
    }

    /// Puts the entries of elements that may be older than the index.
    pub(crate) async fn enter_in_index(&mut self, index: &LiveIndex, numbers: &[u64]) -> Result<()> {
        let (layout, mut all) = (self.layout(), Vec::new());
        self.visit_subjects(index, numbers, |subject| all.push(index.entries(layout, &subject))).await?;
        let mut new = Entries::new();
        for entries in all {
            new.extend(entries?);
        }
        self.check_unique(index, &new).await?;
        self.make_moves(Moves { gone: Entries::new(), new })
    }
}

impl Entry {
    pub(crate) fn value(&self) -> Vec<u8> {
        let mut value = Vec::new();
        put_expiry(&mut value, self.expires);
        self.other.iter().for_each(|other| varint::put(&mut value, other.0));
        value
    }
}
