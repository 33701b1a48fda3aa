//! What a vector field holds of an element, and how it catches up with changes that no transaction made.
//!
//! The vectors are with a provider. The field's own entries are reminders, `prefix time -> number`: from that time on
//! the provider's document is out of date. A value that will expire has one, and a bulk load leaves one that is due at
//! once. Being ordinary entries, they are undone with a load and deleted with the index.

use yanus_graph_codec::layout::Layout;
use yanus_graph_codec::{Value, varint};
use yanus_kv_spi::{Access, Backoff, ByteRange, Keys, Slice, Store};

use super::{Entries, Entry, LiveIndex, Subject};
use crate::schema::{Mapping, VectorMapping};
use crate::{Graph, GraphError, Result};

/// About how many numbers, over all its vectors, one transaction of catching up takes.
const NUMBERS_AT_ONCE: usize = 1 << 20;

/// Any list of numbers, rounded to floats.
pub fn as_vector(value: &Value) -> Option<Vec<f32>> {
    match value {
        Value::Vector(numbers) => Some(numbers.to_vec()),
        _ => value.as_list()?.iter().map(|item| Some(item.as_f64()? as f32)).collect(),
    }
}

impl LiveIndex {
    pub fn vector_mapping(&self) -> Option<&VectorMapping> {
        if let Mapping::Vector(mapping) = &self.mapping { Some(mapping) } else { None }
    }

    /// The element's vectors in this field. One that the field cannot take is an error.
    pub(crate) fn vectors(&self, subject: &Subject<'_>) -> Result<Vec<Vec<f32>>> {
        let (kind, _, label) = subject.identity();
        let Some(mapping) = self.vector_mapping().filter(|_| self.covers(kind, label)) else { return Ok(Vec::new()) };
        let space = mapping.space()?;
        let refusal = |fault| GraphError::Invalid(format!("the index {} cannot take a value: {fault}", self.name));
        let checked = |(value, _): (&Value, _)| {
            let vector =
                as_vector(value).ok_or_else(|| refusal(format!("this {} is no list of numbers", value.type_name())))?;
            space.check(&vector).map(|()| vector).map_err(|fault| refusal(fault.to_string()))
        };
        subject.values(self.keys[0]).into_iter().map(checked).collect()
    }

    pub(super) fn expiry_reminders(&self, layout: Layout, subject: &Subject<'_>) -> Entries {
        let times = subject.values(self.keys[0]).into_iter().filter_map(|(_, expires)| expires);
        times.map(|time| self.reminder(layout, time, subject)).collect()
    }

    /// For a bulk load: has the element's vectors, if any, put as soon as it is visible.
    pub(crate) fn load_reminder(&self, layout: Layout, subject: &Subject<'_>) -> Result<Entries> {
        Ok((!self.vectors(subject)?.is_empty()).then(|| self.reminder(layout, 0, subject)).into_iter().collect())
    }

    fn reminder(&self, layout: Layout, time: u64, subject: &Subject<'_>) -> ((Vec<u8>, Vec<u8>), Entry) {
        let mut column = Vec::new();
        varint::put(&mut column, subject.identity().1);
        ((self.reminder_key(layout, time), column), Entry::default())
    }

    fn reminder_key(&self, layout: Layout, time: u64) -> Vec<u8> {
        let mut key = layout.index_prefix(self.id);
        varint::put(&mut key, time);
        key
    }

    /// The reminders whose times are in this range.
    pub(crate) fn reminders(&self, layout: Layout, from: u64, through: u64) -> Slice {
        let [start, end] = [from, through.saturating_add(1)].map(|time| self.reminder_key(layout, time));
        Slice::new(Store::Index, Keys::Range(ByteRange::between(start, end)), ByteRange::all())
    }

    /// How many elements one transaction should enter, given that vectors are large.
    pub(super) fn largest_step(&self, otherwise: usize) -> usize {
        self.vector_mapping().map_or(otherwise, |mapping| otherwise.min(NUMBERS_AT_ONCE / mapping.dimension.max(1)))
    }
}

impl Graph {
    /// Acts on every reminder that is due, and makes sure that each vector field gets its upkeep.
    pub(crate) async fn catch_up_vectors(&self) -> Result<()> {
        let rules = self.rules.read().await.clone();
        for index in &rules.indexes {
            let Some(mapping) = index.vector_mapping() else { continue };
            let provider = self.engines.provider(index.id, mapping)?;
            if self.catch_up_some(index).await? {
                let rest = async {
                    while self.catch_up_some(index).await? {}
                    Ok(())
                };
                provider.filled_by(rest).await?;
            }
        }
        Ok(())
    }

    /// Returns whether there may be more.
    async fn catch_up_some(&self, index: &LiveIndex) -> Result<bool> {
        let mut backoff = Backoff::new();
        loop {
            let attempt = async {
                let mut txn = self.begin(Access::Serializable).await?;
                let more = txn.act_on_reminders(index, self.safely_past(), index.largest_step(2048)).await?;
                txn.commit().await.map(|()| more)
            };
            match attempt.await {
                Err(error) if error.wait_to_retry(&mut backoff).await => {}
                outcome => return outcome,
            }
        }
    }
}
