//! Keeps the cache current as commits happen.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

use smallvec::{SmallVec, smallvec};
use yanus_graph_codec::VertexNumber;
use yanus_graph_codec::layout::{
    ElementKind, IndexKey, Layout, Side, StampedLink, VertexColumn, decode_number, expiry_of,
};
use yanus_kv_spi::{CommitObserver, Store, Version, Write};

use super::{Cache, Part, VertexList, address, id_address, lookup_address};
use crate::Result;

/// A larger commit empties label lists instead of shifting their entries once for each of its vertices.
const LARGEST_PATCHED_COMMIT: usize = 1024;

/// The slots whose contents depend on a cell.
pub(crate) fn touched(layout: Layout, store: Store, key: &[u8], column: &[u8]) -> Result<SmallVec<[(Part, u64); 3]>> {
    Ok(match store {
        Store::Edges => match layout.decode_row_key(key)? {
            (ElementKind::Edge, edge) => smallvec![(Part::Edge, edge)],
            (ElementKind::Vertex, vertex) => match VertexColumn::decode(column)? {
                VertexColumn::Head => smallvec![(Part::Head, vertex)],
                VertexColumn::Property { key, .. } => {
                    let keyed = address(Some(key.0), vertex);
                    smallvec![(Part::Values, keyed), (Part::Properties, keyed), (Part::Properties, vertex)]
                }
                VertexColumn::Link { side, label, .. } => {
                    let part = if side == Side::Out { Part::OutLinks } else { Part::InLinks };
                    smallvec![(part, address(Some(label.0), vertex)), (part, vertex)]
                }
                VertexColumn::Updated | VertexColumn::Pair { .. } | VertexColumn::Unseen { .. } => smallvec![],
            },
        },
        Store::Index => match layout.decode_index_key(key)? {
            IndexKey::SuppliedId(kind, id) => smallvec![(Part::Id, id_address(kind, &id))],
            IndexKey::Entries(_) => smallvec![(Part::Lookup, lookup_address(key))],
            IndexKey::Book(_) | IndexKey::Other => smallvec![],
            IndexKey::LabelList(label) => smallvec![(Part::LabelList, address(label.map(|label| label.0), 0))],
        },
        _ => smallvec![],
    })
}

impl CommitObserver for Cache {
    fn committed(&self, version: Version, writes: &[Write]) {
        self.versions.latest.store(version.0, SeqCst);
        let small = writes.len() <= LARGEST_PATCHED_COMMIT;
        if writes.iter().try_for_each(|write| self.apply(version, write, small)).is_err() {
            // A cell that is not ours could mean anything.
            self.bulk_written(version);
        }
        self.enforce_budget();
    }

    fn bulk_written(&self, version: Version) {
        self.versions.floor.store(version.0, SeqCst);
        self.versions.latest.store(version.0, SeqCst);
        self.tables().iter().for_each(|table| table.clear(self));
    }
}

impl Cache {
    fn apply(&self, version: Version, write: &Write, small_commit: bool) -> Result<()> {
        let (cell, lasts) = (&write.address, write.value.as_ref().is_none_or(|value| expiry_of(value).is_none()));
        for (part, address) in touched(self.layout, cell.store, &cell.key, &cell.column)? {
            self.versions.stripe(part.fingerprint(address)).store(version.0, SeqCst);
            match part {
                Part::Head => self.heads.patch(self, address, |_| false),
                Part::Values => self.values.patch(self, address, |_| false),
                Part::Properties => self.properties.patch(self, address, |_| false),
                Part::Edge => self.edges.patch(self, address, |_| false),
                Part::Id => self.ids.patch(self, address, |_| false),
                Part::Lookup => self.lookups.patch(self, address, |_| false),
                Part::OutLinks | Part::InLinks => {
                    let added =
                        write.value.as_ref().map(|value| StampedLink::decode(&cell.column, value)).transpose()?;
                    let table = if part == Part::OutLinks { &self.out_links } else { &self.in_links };
                    table.patch(self, address, |list| lasts && added.is_some_and(|link| list.append(link)));
                }
                Part::LabelList => {
                    let vertex = VertexNumber(decode_number(&cell.column)?);
                    self.label_lists.patch(self, address, |list| {
                        small_commit && lasts && set_member(list, vertex, write.value.is_some())
                    });
                }
            }
        }
        Ok(())
    }
}

fn set_member(list: &mut VertexList, vertex: VertexNumber, member: bool) -> bool {
    match (list.binary_search(&vertex), member) {
        (Ok(index), false) => drop(Arc::make_mut(list).remove(index)),
        (Err(index), true) => Arc::make_mut(list).insert(index, vertex),
        _ => {}
    }
    true
}
