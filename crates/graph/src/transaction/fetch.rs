//! The one way that a batch is read: from the cache where it can be, and the rest in one store call.

use bytes::Bytes;
use yanus_graph_codec::layout::{Layout, expiry_of, is_live};
use yanus_kv_spi::{Cell, Keys, Slice, Tracking};

use super::Transaction;
use crate::Result;
use crate::cache::{Cache, Slot, Table};

/// One kind of data that each item has under a key of its own.
pub(super) trait Source: Send + Sync {
    type Item: Sync;
    type Slot: Slot;

    fn table<'c>(&self, cache: &'c Cache) -> &'c Table<Self::Slot>;
    fn address(&self, item: &Self::Item) -> u64;
    fn put_key(&self, layout: Layout, out: &mut Vec<u8>, item: &Self::Item);
    /// The slice that holds everything under `keys` that a slot depends on.
    fn slice(&self, keys: Keys) -> Slice;
    fn decode(&self, item: &Self::Item, cells: &[Cell]) -> Result<Self::Slot>;

    /// False if the slot at an item's address belongs to another item.
    fn belongs(&self, _slot: &Self::Slot, _item: &Self::Item) -> bool {
        true
    }

    /// The most cells to read for one item. A slot that reaches it is not whole, and is not cached.
    fn cell_limit(&self) -> Option<usize> {
        None
    }

    /// Tells a slot that reached the limit which cell was its last.
    fn cut_short(&self, _slot: &mut Self::Slot, _last: &Cell) {}

    fn keys<'a>(&self, layout: Layout, items: impl IntoIterator<Item = &'a Self::Item>) -> Vec<Bytes>
    where
        Self::Item: 'a,
    {
        let (mut buffer, mut ends) = (Vec::new(), Vec::new());
        for item in items {
            self.put_key(layout, &mut buffer, item);
            ends.push(buffer.len());
        }
        let (buffer, mut start) = (Bytes::from(buffer), 0);
        ends.into_iter().map(|end| buffer.slice(std::mem::replace(&mut start, end)..end)).collect()
    }

    /// What fetching these items asks of the store.
    fn request(&self, layout: Layout, items: &[Self::Item]) -> Slice {
        Slice { per_key_limit: self.cell_limit(), ..self.slice(Keys::list(self.keys(layout, items))) }
    }
}

impl Transaction {
    /// Calls `visit` with the index and slot of each item, in order. It may run with a cache table locked.
    pub(super) async fn fetch<S: Source>(
        &mut self,
        source: &S,
        items: &[S::Item],
        tracking: Tracking,
        mut visit: impl FnMut(usize, &S::Slot) + Send,
    ) -> Result<()> {
        let (visited, mut rest) = self.visit_cached(source, items, &mut visit);
        if self.writable && self.kv.version().is_some() {
            let is_hit = |index: usize| index < visited || rest[index - visited].is_some();
            let hits = items.iter().enumerate().filter(|&(index, _)| is_hit(index)).map(|(_, item)| item);
            let keys = source.keys(self.layout(), hits);
            if !keys.is_empty() {
                self.kv.declare_read(&source.slice(Keys::list(keys)));
            }
        }
        if !rest.is_empty() {
            // Boxed to keep this future small: it is part of every read, and a warm one never gets here.
            Box::pin(self.load(source, &items[visited..], &mut rest, tracking)).await?;
            rest.iter().flatten().enumerate().for_each(|(index, slot)| visit(visited + index, slot));
        }
        Ok(())
    }

    /// Visits items up to the first miss. Returns how many, and copies of the slots that the cache has for the rest.
    fn visit_cached<S: Source>(
        &self,
        source: &S,
        items: &[S::Item],
        visit: &mut impl FnMut(usize, &S::Slot),
    ) -> (usize, Vec<Option<S::Slot>>) {
        let Some(view) = self.view() else { return (0, vec![None; items.len()]) };
        let reader = source.table(view.cache).read(view);
        let mut lookup = reader.lookup();
        let mut find = |item| lookup(source.address(item)).filter(|slot| source.belongs(slot, item));
        for (index, item) in items.iter().enumerate() {
            match find(item) {
                Some(slot) => visit(index, slot),
                None => return (index, items[index..].iter().map(|item| find(item).cloned()).collect()),
            }
        }
        (items.len(), Vec::new())
    }

    /// Also says whether the slot is whole and nothing in it will expire, so that it may be cached.
    pub(super) fn decode_slot<S: Source>(&self, source: &S, item: &S::Item, cells: &[Cell]) -> Result<(S::Slot, bool)> {
        let expires = cells.iter().any(|cell| expiry_of(&cell.value).is_some());
        let mut slot = if expires {
            source.decode(
                item,
                &cells.iter().filter(|cell| is_live(&cell.value, self.now)).cloned().collect::<Vec<_>>(),
            )?
        } else {
            source.decode(item, cells)?
        };
        let last = cells.last().filter(|_| Some(cells.len()) == source.cell_limit());
        last.iter().for_each(|last| source.cut_short(&mut slot, last));
        Ok((slot, !expires && last.is_none()))
    }

    /// Fills the empty ones of `slots` from the store.
    async fn load<S: Source>(
        &mut self,
        source: &S,
        items: &[S::Item],
        slots: &mut [Option<S::Slot>],
        tracking: Tracking,
    ) -> Result<()> {
        let missed: Vec<usize> = (0..slots.len()).filter(|&index| slots[index].is_none()).collect();
        let keys = source.keys(self.layout(), missed.iter().map(|&index| &items[index]));
        let mut wanted: Vec<(Bytes, usize)> = keys.into_iter().zip(missed).collect();
        wanted.sort_unstable();
        let keys = Keys::list(wanted.iter().map(|(key, _)| key.clone()));
        let slice = Slice { per_key_limit: source.cell_limit(), ..source.slice(keys) };
        if self.writable {
            // Writers go one element at a time and ask for the same things again, which a prefetch remembers.
            self.read_ahead(|_| vec![slice.clone()]).await?;
        }
        let cells = self.read_slice(slice, tracking).await?;

        let (mut cells, mut whole) = (cells.as_slice(), Vec::new());
        for repeats in wanted.chunk_by(|a, b| a.0 == b.0) {
            let (key, item) = (&repeats[0].0, &items[repeats[0].1]);
            let own;
            (own, cells) = cells.split_at(cells.iter().take_while(|cell| cell.key == key).count());
            let (slot, is_lasting) = self.decode_slot(source, item, own)?;
            repeats.iter().for_each(|&(_, index)| slots[index] = Some(slot.clone()));
            if is_lasting {
                whole.push((source.address(item), slot));
            }
        }
        if let Some(view) = self.view() {
            source.table(view.cache).offer(view, whole);
        }
        Ok(())
    }
}
