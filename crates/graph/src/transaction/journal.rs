//! Notes what a transaction changes while the change log is on, and turns that into users' terms at the commit.
//!
//! Noting cannot fail and reads nothing, so a write calls it once its own cells are in.

use bytes::Bytes;
use foldhash::HashMap;
use yanus_graph_codec::layout::{
    EdgeRecord, ElementKind, Fields, Layout, StoredProperty, VertexHead, generating_number,
};
use yanus_graph_codec::{Id, KeyId, LabelId, Value, VertexNumber};
use yanus_kv_spi::{ByteRange, CellAddress, Keys, Slice, Store, Tracking};

use super::Transaction;
use crate::Result;
use crate::changes::{Action, Change, ChangedElement, Event};

pub(super) struct Note {
    id: Id,
    label: LabelId,
    ends: Option<[VertexNumber; 2]>,
    action: Action<KeyId>,
}

impl Transaction {
    pub(super) fn is_logged(&self) -> bool {
        self.rules.stored.logs_changes()
    }

    /// How to read what a change to a vertex replaces. The log promises old values and an order for each element, so
    /// under it two such changes must conflict in the lock-free modes too.
    pub(super) fn tracking_of_replaced(&self) -> Tracking {
        if self.is_logged() { Tracking::Guarded } else { Tracking::Tracked }
    }

    pub(super) fn note_vertex(&mut self, head: &VertexHead, action: Action<KeyId>) {
        if self.is_logged() {
            self.note(Note { id: head.id.clone(), label: head.label, ends: None, action });
        }
    }

    /// `added` takes the place of one of `removed`, which may be its own earlier state.
    pub(super) fn note_properties(
        &mut self,
        head: &VertexHead,
        removed: &[StoredProperty],
        added: Option<&StoredProperty>,
    ) {
        if !self.is_logged() {
            return;
        }
        let (gone, replaced) = removed.split_at(removed.len().saturating_sub(added.is_some().into()));
        let action = |property: &StoredProperty, old: Option<&StoredProperty>, new: Option<&StoredProperty>| {
            let [old, new] = [old, new].map(|property| property.map(|property| property.value.clone()));
            Action::Property { id: Some(property.id.clone()), key: property.key, old, new }
        };
        gone.iter().for_each(|old| self.note_vertex(head, action(old, Some(old), None)));
        let Some(added) = added else { return };
        let itself = replaced.first().filter(|old| old.id == added.id && old.value == added.value);
        if itself.is_none() {
            self.note_vertex(head, action(added, replaced.first(), Some(added)));
        }
        for (key, old, new) in differences(itself.map(|old| &old.fields), Some(&added.fields)) {
            self.note_vertex(head, Action::MetaProperty { id: added.id.clone(), of: added.key, key, old, new });
        }
    }

    /// With no `before` the edge was added, and with no `after` it was dropped.
    pub(super) fn note_edge(&mut self, before: Option<&EdgeRecord>, after: Option<&EdgeRecord>) {
        let Some(EdgeRecord { id, edge, .. }) = after.or(before).filter(|_| self.is_logged()) else { return };
        let changes = differences(before.map(|record| &record.fields), after.map(|record| &record.fields));
        let changes = changes.map(|(key, old, new)| Action::Property { id: None, key, old, new });
        let (added, dropped) = (before.is_none().then_some(Action::Added), after.is_none().then_some(Action::Dropped));
        for action in added.into_iter().chain(changes).chain(dropped) {
            let ends = Some([edge.out_vertex(), edge.in_vertex()]);
            self.note(Note { id: id.clone(), label: edge.label(), ends, action });
        }
    }

    fn note(&mut self, note: Note) {
        self.pending_bytes += size_of::<Note>() + size_of::<Change>();
        self.journal.push(note);
    }

    /// Makes the notes part of the commit.
    pub(super) async fn log_changes(&mut self) -> Result<()> {
        let notes = std::mem::take(&mut self.journal);
        if !self.graph.features.serializable {
            self.meet_earlier_bearers(&notes).await?;
        }
        let mut ends: Vec<VertexNumber> = notes.iter().filter_map(|note| note.ends).flatten().collect();
        ends.sort_unstable();
        ends.dedup();
        let mut ids = HashMap::default();
        self.vertex_heads(&ends, |at, head| drop(ids.insert(ends[at], head.id.clone()))).await?;

        let mut changes = Vec::with_capacity(notes.len());
        for Note { id, label, ends, action } in notes {
            let ends = ends.map(|ends| ends.map(|end| ids[&end].clone()));
            let action = match action {
                Action::Added => Action::Added,
                Action::Dropped => Action::Dropped,
                Action::Property { id, key, old, new } => {
                    Action::Property { id, key: self.name(key.0).await?, old, new }
                }
                Action::MetaProperty { id, of, key, old, new } => {
                    Action::MetaProperty { id, of: self.name(of.0).await?, key: self.name(key.0).await?, old, new }
                }
            };
            changes.push(Change { element: ChangedElement { id, label: self.name(label.0).await?, ends }, action });
        }
        self.graph.log(&mut self.kv, &Event::Transaction(changes)).await
    }

    /// A lock-free commit checks only that an id it adds is free, and so would miss an element that came and went with
    /// that id since the stamp was chosen. Each drop therefore changes a cell that the id hashes to, and adding guards it.
    async fn meet_earlier_bearers(&mut self, notes: &[Note]) -> Result<()> {
        let rows = |action: Action<KeyId>| {
            let supplied =
                notes.iter().filter(move |note| note.action == action && generating_number(&note.id).is_none());
            supplied.map(|note| {
                let mut key = Vec::new();
                Layout { spread: true }.put_id_key(&mut key, ElementKind::Vertex, &note.id);
                Bytes::from(key).slice(..2)
            })
        };
        let added = Slice::new(Store::TxLog, Keys::list(rows(Action::Added)), ByteRange::exactly(Bytes::new()));
        if !added.is_empty() {
            self.read_slice(added, Tracking::Guarded).await?;
        }
        for key in rows(Action::Dropped) {
            let mark = fastrand::u64(..).to_be_bytes().to_vec();
            self.kv.put(CellAddress { store: Store::TxLog, key, column: Bytes::new() }, mark.into())?;
        }
        Ok(())
    }
}

/// Each key whose value differs, with its old and its new value.
fn differences(
    before: Option<&Fields>,
    after: Option<&Fields>,
) -> impl Iterator<Item = (KeyId, Option<Value>, Option<Value>)> {
    let mut old: HashMap<KeyId, &Value> = before.into_iter().flatten().map(|(key, value)| (*key, value)).collect();
    let mut found = Vec::new();
    for (key, new) in after.into_iter().flatten() {
        let old = old.remove(key);
        found.extend((old != Some(new)).then(|| (*key, old.cloned(), Some(new.clone()))));
    }
    let gone = before.into_iter().flatten().filter(|(key, _)| old.contains_key(key));
    found.extend(gone.map(|(key, value)| (*key, Some(value.clone()), None)));
    found.into_iter()
}
