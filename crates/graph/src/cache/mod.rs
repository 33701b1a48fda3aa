//! A bounded cache of decoded data, shared by all transactions of a local graph.
//!
//! A slot always holds the latest committed data: each commit patches or empties the slots that it touches before it
//! becomes visible. A transaction may read or fill a slot only if no commit has touched it since its snapshot, and
//! otherwise goes to the store. Nothing that will expire is cached. [`Versions`] answers that question.

mod slots;
mod table;
mod upkeep;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};

use parking_lot::Mutex;
use yanus_graph_codec::layout::{EdgeRecord, Layout, Side, StoredProperty, VertexHead};
use yanus_kv_spi::Version;

pub use slots::PropertyValues;
pub(crate) use slots::{IdSlot, LinkList, LookupSlot, Slot, VertexList, address, id_address, lookup_address};
pub(crate) use table::{Table, View};
pub(crate) use upkeep::touched;

use table::Evict;

/// Which table a slot is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Head,
    Values,
    Properties,
    OutLinks,
    InLinks,
    Edge,
    Id,
    LabelList,
    Lookup,
}

impl Part {
    /// Stands for one slot among those of all tables. A collision only sends a read to the store.
    #[inline]
    pub(crate) fn fingerprint(self, address: u64) -> u64 {
        address.wrapping_add((self as u64) << 60).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    }
}

pub(crate) struct Cache {
    layout: Layout,
    budget: usize,
    versions: Versions,
    /// Held while evicting. It remembers which table is next.
    hand: Mutex<usize>,
    bytes: AtomicUsize,
    pub(crate) heads: Table<Option<VertexHead>>,
    pub(crate) values: Table<PropertyValues>,
    pub(crate) properties: Table<Arc<[StoredProperty]>>,
    out_links: Table<LinkList>,
    in_links: Table<LinkList>,
    pub(crate) edges: Table<Option<Arc<EdgeRecord>>>,
    pub(crate) ids: Table<IdSlot>,
    pub(crate) label_lists: Table<VertexList>,
    pub(crate) lookups: Table<LookupSlot>,
}

impl Cache {
    pub(crate) fn new(layout: Layout, budget: usize) -> Self {
        Self {
            layout,
            budget,
            versions: Versions::new(),
            hand: Mutex::new(0),
            bytes: AtomicUsize::new(0),
            heads: Table::dense(Part::Head),
            values: Table::dense(Part::Values),
            properties: Table::dense(Part::Properties),
            out_links: Table::dense(Part::OutLinks),
            in_links: Table::dense(Part::InLinks),
            edges: Table::dense(Part::Edge),
            ids: Table::sparse(Part::Id),
            label_lists: Table::sparse(Part::LabelList),
            lookups: Table::sparse(Part::Lookup),
        }
    }

    pub(crate) fn links(&self, side: Side) -> &Table<LinkList> {
        match side {
            Side::Out => &self.out_links,
            Side::In => &self.in_links,
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }

    /// Larger data is paged from the store each time, so that one list cannot push out everything else.
    pub(crate) fn largest_slot(&self) -> usize {
        self.budget / 8
    }

    fn tables(&self) -> [&dyn Evict; 9] {
        let Self { heads, values, properties, out_links, in_links, edges, ids, label_lists, lookups, .. } = self;
        [heads, values, properties, out_links, in_links, edges, ids, label_lists, lookups]
    }

    /// Once over budget, frees a tenth more than it must, so that sweeps are rare.
    fn enforce_budget(&self) {
        if self.bytes() <= self.budget {
            return;
        }
        let mut hand = self.hand.lock();
        let (tables, target) = (self.tables(), self.budget - self.budget / 10);
        // One round takes away second chances, and the next then finds pages to free.
        for _ in 0..3 * tables.len() {
            let Some(excess @ 1..) = self.bytes().checked_sub(target) else { break };
            *hand = (*hand + 1) % tables.len();
            tables[*hand].sweep(self, excess);
        }
    }
}

/// When slots were last written. Slots share a fixed number of stripes, so an answer may be too late but never too early.
struct Versions {
    latest: AtomicU64,
    /// The last write that touched every slot.
    floor: AtomicU64,
    stripes: Box<[AtomicU64]>,
}

impl Versions {
    const STRIPE_BITS: u32 = 13;

    fn new() -> Self {
        let stripes = (0..1 << Self::STRIPE_BITS).map(|_| AtomicU64::new(0)).collect();
        Self { latest: AtomicU64::new(0), floor: AtomicU64::new(0), stripes }
    }

    #[inline]
    fn stripe(&self, fingerprint: u64) -> &AtomicU64 {
        &self.stripes[(fingerprint >> (u64::BITS - Self::STRIPE_BITS)) as usize]
    }

    fn all_unchanged_since(&self, snapshot: Version) -> bool {
        self.latest.load(SeqCst) <= snapshot.0
    }

    #[inline]
    fn unchanged_since(&self, snapshot: Version, fingerprint: u64) -> bool {
        self.stripe(fingerprint).load(SeqCst).max(self.floor.load(SeqCst)) <= snapshot.0
    }
}
