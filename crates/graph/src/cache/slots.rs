//! What the cache holds, how much memory each slot takes, and where it is.

use std::hash::BuildHasher;
use std::sync::Arc;

use bytes::Bytes;
use yanus_graph_codec::layout::{EdgeRecord, ElementKind, Fields, Link, StampedLink, StoredProperty, VertexHead};
use yanus_graph_codec::{EdgeRef, Id, KeyId, Value, VertexNumber};

/// An `Arc`'s two counts and the allocator's share.
const ALLOCATION: usize = 32;

/// The address of an element's slot among those of one label or key, or with `None` of all of them.
#[inline]
pub(crate) fn address(name: Option<u32>, number: u64) -> u64 {
    u64::from(name.unwrap_or(0)) * EdgeRef::NUMBER_LIMIT + number
}

pub(crate) fn id_address(kind: ElementKind, id: &Id) -> u64 {
    foldhash::quality::FixedState::default().hash_one((kind, id))
}

pub(crate) fn lookup_address(key: &[u8]) -> u64 {
    foldhash::quality::FixedState::default().hash_one(key)
}

/// Cheap to clone.
pub(crate) trait Slot: Clone + Send + Sync {
    fn heap_bytes(&self) -> usize;
}

/// The values of one key on one vertex.
#[derive(Clone, Debug)]
pub enum PropertyValues {
    Absent,
    One(Value),
    Many(Arc<Vec<Value>>),
}

impl PropertyValues {
    #[inline]
    pub fn as_slice(&self) -> &[Value] {
        match self {
            Self::Absent => &[],
            Self::One(value) => std::slice::from_ref(value),
            Self::Many(values) => values,
        }
    }
}

impl Slot for PropertyValues {
    fn heap_bytes(&self) -> usize {
        let values = self.as_slice();
        let list = if values.len() > 1 { 2 * ALLOCATION + size_of_val(values) } else { 0 };
        list + values.iter().map(Value::heap_bytes).sum::<usize>()
    }
}

/// A vertex's edges on one side, or the first page of them.
#[derive(Clone, Default)]
pub(crate) struct LinkList {
    /// Absent when empty, which is common and then costs no allocation.
    pub(crate) links: Option<Arc<Vec<Link>>>,
    /// Kept beside the pointer, so that counting follows none.
    pub(crate) len: usize,
    newest_stamp: u64,
    /// The last column read, if more may follow. Such a list is not cached.
    pub(crate) unfinished: Option<Box<Bytes>>,
}

impl LinkList {
    pub(crate) fn as_slice(&self) -> &[Link] {
        self.links.as_deref().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn new(links: Vec<Link>, newest_stamp: u64) -> Self {
        let len = links.len();
        Self { links: (len > 0).then(|| Arc::new(links)), len, newest_stamp, unfinished: None }
    }

    pub(crate) fn extend(&mut self, next_page: &Self) {
        if next_page.len > 0 {
            Arc::make_mut(self.links.get_or_insert_default()).extend_from_slice(next_page.as_slice());
            self.len += next_page.len;
            self.newest_stamp = self.newest_stamp.max(next_page.newest_stamp);
        }
        self.unfinished.clone_from(&next_page.unfinished);
    }

    /// Adds an edge if it is the newest, as it is unless stamps and commits crossed. It then ends its label's run.
    pub(super) fn append(&mut self, new: StampedLink) -> bool {
        let is_newest = new.stamp > self.newest_stamp;
        if is_newest {
            let links = Arc::make_mut(self.links.get_or_insert_default());
            links.insert(links.partition_point(|link| link.label() <= new.link.label()), new.link);
            self.len += 1;
            self.newest_stamp = new.stamp;
        }
        is_newest
    }
}

impl Slot for LinkList {
    fn heap_bytes(&self) -> usize {
        self.links.as_ref().map_or(0, |links| 2 * ALLOCATION + links.capacity() * size_of::<Link>())
    }
}

/// The vertices of one label, ascending.
pub(crate) type VertexList = Arc<Vec<VertexNumber>>;

impl Slot for VertexList {
    fn heap_bytes(&self) -> usize {
        2 * ALLOCATION + self.capacity() * size_of::<VertexNumber>()
    }
}

/// Where a supplied id leads. It holds the id because its address is only a hash.
#[derive(Clone)]
pub(crate) struct IdSlot {
    pub(crate) kind: ElementKind,
    pub(crate) id: Id,
    pub(crate) number: Option<u64>,
}

impl Slot for IdSlot {
    fn heap_bytes(&self) -> usize {
        id_bytes(&self.id)
    }
}

/// The elements under one key of an index. It holds the key because its address is only a hash.
#[derive(Clone)]
pub(crate) struct LookupSlot {
    pub(crate) key: Arc<[u8]>,
    /// `None` if there are too many to read at once.
    pub(crate) numbers: Option<Arc<[u64]>>,
}

impl Slot for LookupSlot {
    fn heap_bytes(&self) -> usize {
        2 * ALLOCATION + self.key.len() + self.numbers.as_deref().map_or(0, size_of_val)
    }
}

impl Slot for Option<VertexHead> {
    fn heap_bytes(&self) -> usize {
        self.as_ref().map_or(0, |head| id_bytes(&head.id))
    }
}

impl Slot for Option<Arc<EdgeRecord>> {
    fn heap_bytes(&self) -> usize {
        self.as_ref()
            .map_or(0, |edge| ALLOCATION + size_of::<EdgeRecord>() + id_bytes(&edge.id) + fields_bytes(&edge.fields))
    }
}

impl Slot for Arc<[StoredProperty]> {
    fn heap_bytes(&self) -> usize {
        let owned = |property: &StoredProperty| {
            id_bytes(&property.id) + property.value.heap_bytes() + fields_bytes(&property.fields)
        };
        ALLOCATION + size_of_val(&**self) + self.iter().map(owned).sum::<usize>()
    }
}

fn id_bytes(id: &Id) -> usize {
    match id {
        Id::String(text) if text.is_heap_allocated() => ALLOCATION + text.len(),
        _ => 0,
    }
}

fn fields_bytes(fields: &Fields) -> usize {
    fields.capacity() * size_of::<(KeyId, Value)>() + fields.iter().map(|(_, value)| value.heap_bytes()).sum::<usize>()
}
