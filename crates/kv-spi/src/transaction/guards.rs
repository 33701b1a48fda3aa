//! Turns guarded reads into expectations, for the lock-free modes.
//!
//! Reads of the same columns are joined, so a thousand single-key reads cost the commit one slice.

use std::collections::BTreeMap;

use bytes::Bytes;
use foldhash::HashMap;

use super::memo::Memo;
use crate::paging::take_front;
use crate::{ByteRange, Cell, Expectation, Keys, Order, Slice, Store};

/// A slice without its keys.
type Shape = (Store, ByteRange, Order, Option<usize>);

#[derive(Default)]
pub(super) struct Guards {
    rows: HashMap<Shape, BTreeMap<Bytes, Vec<Cell>>>,
    others: Vec<Expectation>,
}

impl Guards {
    /// Notes that reading `slice` gave these committed cells.
    pub fn add(&mut self, slice: Slice, mut cells: &[Cell], memo: &Memo) {
        let copy = |cells: &[Cell]| cells.iter().map(|cell| Cell { slice: 0, ..cell.clone() }).collect::<Vec<_>>();
        let Keys::List(keys) = &slice.keys else {
            return self.others.push(Expectation::Cells { cells: copy(cells), slice });
        };
        let shape = (slice.store, slice.columns.clone(), slice.order, slice.per_key_limit);
        let rows = self.rows.entry(shape).or_default();
        for key in slice.order.walk(keys.iter()) {
            let row = copy(take_front(&mut cells, |cell| cell.key == *key));
            if memo.is_assumed_empty(slice.store, key) {
                continue;
            }
            match rows.get(key) {
                None => drop(rows.insert(key.clone(), row)),
                Some(first) if *first == row => {}
                // The transaction has seen two states of this row. Expecting both fails its commit.
                Some(_) => {
                    self.others.push(Expectation::Cells { slice: slice.with_keys(Keys::one(key.clone())), cells: row });
                }
            }
        }
    }

    pub fn into_expectations(self) -> impl Iterator<Item = Expectation> {
        let shapes = self.rows.into_iter().filter(|(_, rows)| !rows.is_empty());
        let joined = shapes.map(|((store, columns, order, per_key_limit), rows)| {
            let keys = Keys::List(rows.keys().cloned().collect());
            let cells = order.walk(rows.into_values()).flatten().collect();
            Expectation::Cells { slice: Slice { store, keys, columns, order, per_key_limit }, cells }
        });
        joined.chain(self.others)
    }
}
