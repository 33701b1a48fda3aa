//! One kind of slot, in pages of neighbouring addresses under one lock that a batch takes once.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use foldhash::{HashMap, HashSet};
use parking_lot::{RwLock, RwLockReadGuard};
use yanus_kv_spi::Version;

use super::{Cache, Part, Slot};

type Pages<S> = HashMap<u64, Page<S>>;

pub(crate) struct Table<S> {
    pub(crate) part: Part,
    /// A page has two to this power of slots.
    page_bits: u32,
    pages: RwLock<Pages<S>>,
}

struct Page<S> {
    slots: Box<[Option<S>]>,
    bytes: usize,
    /// Read since the last sweep, which earns the page a second chance.
    used: AtomicBool,
}

/// What one transaction can see of the cache: its snapshot, and the fingerprints of the slots that it has written.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub(crate) cache: &'a Cache,
    pub(crate) snapshot: Version,
    pub(crate) written: &'a HashSet<u64>,
}

impl View<'_> {
    /// Call it with the table locked: a commit marks its slots first and then waits for the lock.
    #[inline]
    fn agrees_on(&self, part: Part, address: u64) -> bool {
        let fingerprint = part.fingerprint(address);
        self.cache.versions.unchanged_since(self.snapshot, fingerprint) && !self.written.contains(&fingerprint)
    }
}

impl<S: Slot> Table<S> {
    /// For addresses that end in an element number.
    pub(super) fn dense(part: Part) -> Self {
        Self { part, page_bits: 6, pages: RwLock::default() }
    }

    pub(super) fn sparse(part: Part) -> Self {
        Self { part, page_bits: 0, pages: RwLock::default() }
    }

    pub(crate) fn read<'a>(&'a self, view: View<'a>) -> Reader<'a, S> {
        let pages = self.pages.read();
        let agrees_on_all = view.written.is_empty() && view.cache.versions.all_unchanged_since(view.snapshot);
        Reader { table: self, pages, view, agrees_on_all }
    }

    /// Keeps those of the slots, read through `view`, that are still the latest and not too large.
    pub(crate) fn offer(&self, view: View<'_>, slots: impl IntoIterator<Item = (u64, S)>) {
        let cache = view.cache;
        let mut slots = slots.into_iter().peekable();
        while slots.peek().is_some() {
            let mut pages = self.pages.write();
            for (address, slot) in slots.by_ref() {
                if slot.heap_bytes() <= cache.largest_slot() && view.agrees_on(self.part, address) {
                    let page = pages.entry(address >> self.page_bits).or_insert_with(|| self.new_page(cache));
                    page.change(cache, self.offset(address), |place| *place = Some(slot));
                }
                if cache.bytes() > cache.budget {
                    break;
                }
            }
            drop(pages);
            cache.enforce_budget();
        }
    }

    /// Lets `patch` bring a filled slot up to date. If it cannot, and returns false, the slot is emptied.
    pub(super) fn patch(&self, cache: &Cache, address: u64, patch: impl FnOnce(&mut S) -> bool) {
        if let Some(page) = self.pages.write().get_mut(&(address >> self.page_bits)) {
            page.change(cache, self.offset(address), |place| {
                place.take_if(|slot| !patch(slot));
            });
        }
    }

    #[inline]
    fn offset(&self, address: u64) -> usize {
        (address & ((1 << self.page_bits) - 1)) as usize
    }

    fn new_page(&self, cache: &Cache) -> Page<S> {
        let slots: Box<[Option<S>]> = (0..1 << self.page_bits).map(|_| None).collect();
        // The map of pages is on average half empty.
        let bytes = size_of_val(&*slots) + 2 * size_of::<(u64, Page<S>)>();
        cache.bytes.fetch_add(bytes, Relaxed);
        Page { slots, bytes, used: AtomicBool::new(true) }
    }
}

impl<S: Slot> Page<S> {
    fn change(&mut self, cache: &Cache, offset: usize, change: impl FnOnce(&mut Option<S>)) {
        let place = &mut self.slots[offset];
        let before = place.as_ref().map_or(0, S::heap_bytes);
        change(place);
        let growth = place.as_ref().map_or(0, S::heap_bytes).wrapping_sub(before);
        self.bytes = self.bytes.wrapping_add(growth);
        cache.bytes.fetch_add(growth, Relaxed);
    }
}

/// A table locked for one batch of lookups.
pub(crate) struct Reader<'a, S> {
    table: &'a Table<S>,
    pages: RwLockReadGuard<'a, Pages<S>>,
    view: View<'a>,
    agrees_on_all: bool,
}

impl<S: Slot> Reader<'_, S> {
    /// A lookup that remembers its last page, since scans ask for neighbours.
    #[inline]
    pub(crate) fn lookup<'r>(&'r self) -> impl FnMut(u64) -> Option<&'r S> {
        let mut last: Option<(u64, &[Option<S>])> = None;
        move |address| {
            let index = address >> self.table.page_bits;
            let slots = match last {
                Some((last_index, slots)) if last_index == index => slots,
                _ => {
                    let page = self.pages.get(&index)?;
                    if !page.used.load(Relaxed) {
                        page.used.store(true, Relaxed);
                    }
                    last.insert((index, &page.slots)).1
                }
            };
            let slot = slots[address as usize & (slots.len() - 1)].as_ref()?;
            (self.agrees_on_all || self.view.agrees_on(self.table.part, address)).then_some(slot)
        }
    }
}

pub(super) trait Evict {
    /// Frees up to about `bytes` from pages that were not read since the last sweep.
    fn sweep(&self, cache: &Cache, bytes: usize);
    fn clear(&self, cache: &Cache);
}

impl<S: Slot> Evict for Table<S> {
    fn sweep(&self, cache: &Cache, bytes: usize) {
        let mut freed = 0;
        self.pages.write().retain(|_, page| {
            let keep = freed >= bytes || page.used.swap(false, Relaxed);
            freed += if keep { 0 } else { page.bytes };
            keep
        });
        cache.bytes.fetch_sub(freed, Relaxed);
    }

    fn clear(&self, cache: &Cache) {
        let pages = std::mem::take(&mut *self.pages.write());
        cache.bytes.fetch_sub(pages.values().map(|page| page.bytes).sum(), Relaxed);
    }
}
