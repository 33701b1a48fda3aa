//! What text and vector fields need of a writer beyond their entries: totals, and documents for providers.

use std::collections::BTreeMap;

use yanus_graph_codec::layout::{Area, Expiry, Place, decode_number, expiry_of, is_live};
use yanus_index_vector::Document;
use yanus_kv_spi::{ByteRange, Keys, PageLimit, Read, Slice, Store, Tracking};

use super::{Change, PENDING_CELL_BYTES, Transaction};
use crate::Result;
use crate::index::{Entries, LiveIndex, Weight};

/// By field and element, the vectors that providers have yet to be given. Gathered, they cost one read for a field.
pub(super) type Documents = BTreeMap<(u32, u64), Vec<Vec<f32>>>;

/// A text that joins a field's totals, or with a negative sign leaves them.
pub(super) struct TextCount {
    pub(super) field: u32,
    pub(super) expires: Expiry,
    pub(super) length: u64,
    pub(super) sign: i64,
}

impl Transaction {
    /// How deleting and putting these entries changes a text field's totals.
    ///
    /// A text counts while its length is stored. So it counts once, whether a build or a writer comes to it first.
    pub(super) async fn text_counts(
        &mut self,
        index: &LiveIndex,
        gone: &Entries,
        new: &Entries,
        may_be_stored: bool,
    ) -> Result<Vec<TextCount>> {
        let (layout, field) = (self.layout(), index.id);
        let (gone, new) = (index.lengths(layout, gone), index.lengths(layout, new));
        let mut counts: Vec<_> =
            new.iter().map(|&(_, expires, length)| TextCount { field, expires, length, sign: 1 }).collect();
        let key = Keys::one(index.lengths_key(layout));
        let cell =
            |(column, ..): &(&[u8], _, _)| Slice::new(Store::Index, key.clone(), ByteRange::exactly(column.to_vec()));
        let slices: Vec<Slice> = gone.iter().chain(&new).filter(|_| may_be_stored).map(cell).collect();
        if !slices.is_empty() {
            for cell in self.read_slices(slices, Tracking::Guarded).await? {
                let (expires, length) = (expiry_of(&cell.value), Weight::decode(&cell.value)?.length);
                counts.extend(is_live(&cell.value, self.now).then_some(TextCount { field, expires, length, sign: -1 }));
            }
        }
        Ok(counts)
    }

    pub(super) fn hold_documents(&mut self, mut documents: Documents) {
        let size =
            |vectors: &Vec<Vec<f32>>| PENDING_CELL_BYTES + vectors.iter().map(|own| 4 * own.len()).sum::<usize>();
        self.pending_bytes += documents.values().map(size).sum::<usize>();
        // One by one, since `append` would go over all that is held.
        while let Some((place, vectors)) = documents.pop_first() {
            self.documents.insert(place, vectors);
        }
    }

    /// Gives the providers what was held for them. If that fails, it is still held.
    pub(super) async fn put_documents(&mut self) -> Result<()> {
        for index in self.rules.clone().indexes.iter() {
            let Some(mapping) = index.vector_mapping() else { continue };
            let own = self.documents.range((index.id, 0)..=(index.id, u64::MAX));
            let own: Vec<_> = own.map(|(&(_, number), items)| Document { number, items: items.clone() }).collect();
            if !own.is_empty() {
                self.graph.engines.provider(index.id, mapping)?.index.put(&mut self.kv, &own).await?;
            }
        }
        self.documents.clear();
        Ok(())
    }

    /// Renews the documents of up to `most` reminders that are due, and returns whether there may be more.
    pub(crate) async fn act_on_reminders(&mut self, index: &LiveIndex, due_by: u64, most: usize) -> Result<bool> {
        // A reminder that this transaction's own clock has yet to reach would be acted on in vain.
        let due = index.reminders(self.layout(), 0, due_by.min(self.now));
        let limit = PageLimit { rows: most, ..PageLimit::default() };
        let mut read = Read { limit, tracking: Tracking::Untracked, ..Read::new(vec![due]) };
        let reminders = self.read_page(&mut read).await?;
        if reminders.is_empty() || !self.rules.indexes.iter().any(|live| live.id == index.id) {
            return Ok(false);
        }
        let mut numbers = reminders.iter().map(|cell| decode_number(&cell.column)).collect::<Result<Vec<_>, _>>()?;
        numbers.sort_unstable();
        numbers.dedup();
        self.hold_documents(numbers.iter().map(|&number| ((index.id, number), Vec::new())).collect());
        self.enter_in_index(index, &numbers).await?;
        for cell in reminders {
            self.change_cell(
                Change::Delete,
                Place { area: Area::Index, key: &cell.key, column: &cell.column, value: &[] },
            )?;
        }
        Ok(read.resume.is_some())
    }
}
