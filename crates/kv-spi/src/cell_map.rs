//! An ordered map of cells that can be walked the way slices are.

use std::collections::BTreeMap;
use std::ops::Bound;

use bytes::Bytes;

use crate::read::successor;
use crate::{ByteRange, CellAddress, Order, Store};

/// Walks over a map keyed by address.
pub trait CellMap<V: 'static> {
    /// The entries of one key within `columns`.
    fn row<'a>(
        &'a self,
        store: Store,
        key: &Bytes,
        columns: &ByteRange,
        order: Order,
    ) -> impl Iterator<Item = (&'a Bytes, &'a V)> + use<'a, Self, V>;

    /// The distinct keys within `keys`. Each costs one seek, however long its row.
    fn row_keys<'a>(
        &'a self,
        store: Store,
        keys: &ByteRange,
        order: Order,
    ) -> impl Iterator<Item = &'a Bytes> + use<'a, Self, V>;
}

impl<V: 'static> CellMap<V> for BTreeMap<CellAddress, V> {
    fn row<'a>(
        &'a self,
        store: Store,
        key: &Bytes,
        columns: &ByteRange,
        order: Order,
    ) -> impl Iterator<Item = (&'a Bytes, &'a V)> + use<'a, V> {
        let entries = (!self.is_empty() && !columns.is_empty()).then(|| {
            let at = |column: &Bytes| CellAddress { store, key: key.clone(), column: column.clone() };
            self.range(at(&columns.start)..columns.end.as_ref().map_or_else(|| row_start(store, successor(key)), at))
        });
        order.walk(entries.unwrap_or_default()).map(|(address, value)| (&address.column, value))
    }

    fn row_keys<'a>(
        &'a self,
        store: Store,
        keys: &ByteRange,
        order: Order,
    ) -> impl Iterator<Item = &'a Bytes> + use<'a, V> {
        let mut unseen = keys.clone();
        std::iter::from_fn(move || {
            if unseen.is_empty() {
                return None;
            }
            let end = match &unseen.end {
                Some(end) => Some(row_start(store, end.clone())),
                None => Store::ALL.into_iter().find(|&next| next > store).map(|next| row_start(next, Bytes::new())),
            };
            let start = Bound::Included(row_start(store, unseen.start.clone()));
            let (address, _) = order.walk(self.range((start, end.map_or(Bound::Unbounded, Bound::Excluded)))).next()?;
            unseen = unseen.beyond(&address.key, order);
            Some(&address.key)
        })
    }
}

fn row_start(store: Store, key: Bytes) -> CellAddress {
    CellAddress { store, key, column: Bytes::new() }
}
