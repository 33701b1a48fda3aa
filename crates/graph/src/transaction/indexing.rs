//! Keeps indexes current. Entries are written with the change that causes them, so the transaction's own reads see them.

use std::sync::Arc;

use yanus_graph_codec::layout::{Area, ElementKind, Place, StoredProperty, VertexHead, decode_number, put_expiry};
use yanus_graph_codec::{EdgeNumber, KeyId, LabelId, Value, VertexNumber, compare, varint};
use yanus_kv_spi::{ByteRange, Keys, Slice, Store, Tracking};

use super::fields::{Documents, TextCount};
use super::sources::{Edges, Heads, Properties};
use super::{Change, Transaction};
use crate::index::{Entries, Entry, LiveIndex, Subject};
use crate::schema::Mapping;
use crate::{GraphError, Result};

/// Entries to delete, entries to put, and what goes with them.
#[derive(Default)]
pub(super) struct Moves {
    gone: Entries,
    new: Entries,
    texts: Vec<TextCount>,
    documents: Documents,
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
            let had_entries = !gone.is_empty();
            new.retain(|address, entry| gone.remove(address).is_none_or(|old| old != *entry));
            Box::pin(self.check_unique(index, &new)).await?;
            match index.mapping {
                Mapping::Scalar => {}
                Mapping::Text => moves.texts.extend(Box::pin(self.text_counts(index, &gone, &new, had_entries)).await?),
                Mapping::Vector(_) => {
                    let values = |subject: &Option<Subject<'_>>| {
                        let values = subject.iter().flat_map(|subject| subject.values(index.keys[0]));
                        values.map(|(value, _)| value.clone()).collect::<Vec<_>>()
                    };
                    // The old values are not checked, so one that keeps a build from finishing can be replaced.
                    if let Some(subject) =
                        after.as_ref().or(before.as_ref()).filter(|_| values(&before) != values(&after))
                    {
                        let vectors = after.as_ref().map(|after| index.vectors(after)).transpose()?;
                        moves.documents.insert((index.id, subject.identity().1), vectors.unwrap_or_default());
                    }
                }
            }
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
        for TextCount { field, expires, length, sign } in moves.texts {
            self.ledger.count_text(field, expires, length, sign);
        }
        self.hold_documents(moves.documents);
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
    pub(super) async fn visit_subjects(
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
        self.visit_subjects(index, numbers, |subject| {
            all.push((subject.identity().1, index.entries(layout, &subject), index.vectors(&subject)))
        })
        .await?;
        let mut moves = Moves::default();
        for (number, entries, vectors) in all {
            moves.new.extend(entries?);
            moves.documents.extend(Some(vectors?).filter(|own| !own.is_empty()).map(|own| ((index.id, number), own)));
        }
        self.check_unique(index, &moves.new).await?;
        if index.mapping == Mapping::Text {
            moves.texts = self.text_counts(index, &moves.gone, &moves.new, true).await?;
        }
        self.make_moves(moves)
    }
}

impl Entry {
    pub(crate) fn value(&self) -> Vec<u8> {
        let mut value = Vec::new();
        put_expiry(&mut value, self.expires);
        self.other.iter().for_each(|other| varint::put(&mut value, other.0));
        let weight = self.weight.iter().flat_map(|weight| [weight.occurrences, weight.length]);
        weight.for_each(|part| varint::put(&mut value, part));
        value
    }
}
