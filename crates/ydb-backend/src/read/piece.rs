//! A part of a slice that is small enough for one statement, and how it takes its cells from that statement's rows.

use std::cmp::Ordering;

use bytes::Bytes;
use yanus_kv_spi::{Cell, Continuation, Keys, Read, Remainder, Slice};

use super::statement::Answer;
use crate::query::Row;

/// Well below the 10,000 ranges past which YDB silently scans the whole table.
pub const MAX_KEYS: usize = 2000;
pub const MAX_KEY_BYTES: usize = 2 << 20;

pub struct Piece {
    /// The index of the slice that it is a part of.
    pub origin: usize,
    pub slice: Slice,
    /// Keys before this piece had more cells than their limit, so its own are likely to.
    pub crowded: bool,
}

impl Piece {
    /// Cuts a slice into pieces, in the order of its cells.
    pub fn cut(origin: usize, slice: &Slice) -> Vec<Self> {
        let piece = |keys| Self { origin, slice: slice.with_keys(keys), crowded: false };
        let Keys::List(keys) = &slice.keys else { return vec![piece(slice.keys.clone())] };
        let longest = keys.iter().map(Bytes::len).max().unwrap_or(0) + slice.columns.start.len();
        let chunks = keys.chunks((MAX_KEY_BYTES / longest.max(1)).clamp(1, MAX_KEYS));
        slice.order.walk(chunks).map(|keys| piece(Keys::List(keys.to_vec()))).collect()
    }

    /// The most cells that it can give, where that is known.
    pub fn most_cells(&self) -> Option<usize> {
        let Keys::List(keys) = &self.slice.keys else { return None };
        Some(keys.len().saturating_mul(self.slice.per_key_limit?))
    }

    /// Picks this piece's cells from an answer, and says what remains to be fetched if the answer was cut short.
    pub fn take(self, answer: &Answer) -> (Vec<Cell>, Vec<Self>) {
        let Slice { keys, columns, order, per_key_limit, .. } = &self.slice;
        let rows = &answer.rows[..];
        let runs: Vec<&[Row]> = match keys {
            Keys::Range(_) => rows.chunk_by(|left, right| left.key == right.key).collect(),
            Keys::List(keys) if columns.is_exact() => {
                let run = |key| equal_run(rows, |row| (&row.key, &row.column).cmp(&(key, &columns.start)));
                order.walk(keys.iter()).map(run).collect()
            }
            Keys::List(keys) => {
                order.walk(keys.iter()).map(|key| equal_run(rows, |row| order.compare(&row.key, key))).collect()
            }
        };
        let limit = per_key_limit.unwrap_or(usize::MAX);
        let cell = |row: &Row| Cell {
            slice: self.origin,
            key: row.key.clone(),
            column: row.column.clone(),
            value: row.value.clone(),
        };
        let cells = runs.iter().flat_map(|run| run.iter().take(limit)).map(cell).collect();
        let Some(last) = rows.last().filter(|_| answer.cut_short) else { return (cells, Vec::new()) };

        let crowded = self.crowded || answer.rows.chunk_by(|a, b| a.key == b.key).any(|run| run.len() > limit);
        let taken = rows.iter().rev().take_while(|row| row.key == last.key).count();
        let resume = Some(Continuation { slice: 0, key: last.key.clone(), column: last.column.clone(), taken });
        let mut rest = Remainder::of(&Read { resume, ..Read::new(vec![self.slice.clone()]) }).read.slices;
        // The statement served other pieces too, and may have stopped in a key of theirs.
        if matches!(keys, Keys::List(keys) if keys.binary_search(&last.key).is_err()) {
            rest.retain(|slice| slice.keys != Keys::one(last.key.clone()));
        }
        (cells, rest.into_iter().map(|slice| Self { origin: self.origin, slice, crowded }).collect())
    }
}

fn equal_run(rows: &[Row], compare: impl Fn(&Row) -> Ordering) -> &[Row] {
    let rest = &rows[rows.partition_point(|row| compare(row).is_lt())..];
    &rest[..rest.partition_point(|row| compare(row).is_eq())]
}
