//! Cuts the results of a query into the parts of its reply, taking the liberties that YDB may take.
//!
//! Any result of two rows or more comes in several parts. Concurrent results interleave. The transaction id or the
//! failure comes last, under index 0, sometimes along with rows. A success with nothing to say may have no part.

use std::mem::take;

use ydb_grpc::ydb_proto::query::{ExecuteQueryResponsePart as Part, TransactionMeta};

use super::call::Outcome;
use super::{Node, wire};
use crate::engine::Relation;
use crate::value::{Row, row_size};
use crate::{Status, limits};

const PART_ROWS: usize = 1_000;
const PART_BYTES: usize = limits::MB;

#[derive(Default)]
pub struct Answer {
    pub results: Vec<Relation>,
    /// Present if the transaction stays open.
    pub transaction: Option<TransactionMeta>,
}

pub fn into_parts(node: &Node, outcome: Outcome<Answer>, interleave: bool) -> impl Iterator<Item = Part> + use<> {
    let mut dice = node.dice();
    let (status, issues) = outcome.status();
    let succeeded = outcome.failure.is_none();
    let Answer { mut results, transaction } = outcome.value.unwrap_or_default();
    let mut batches = Vec::new();
    for (index, result) in results.iter_mut().enumerate() {
        node.count_returned(&result.rows);
        batches
            .extend(cut(take(&mut result.rows), &mut dice).into_iter().enumerate().map(|(n, rows)| (n, index, rows)));
    }
    if interleave {
        batches.sort_by_key(|&(number, index, _)| (number, std::cmp::Reverse(index)));
    }
    let mut last = Part { status, issues, tx_meta: transaction.filter(|_| succeeded), ..Part::default() };
    let mut sends_last = true;
    if succeeded && dice.bool() {
        match batches.last() {
            Some((_, 0, _)) => {
                last.result_set = batches.pop().map(|batch| wire::result_set(&results[0].fields, &batch.2))
            }
            _ => sends_last = last.tx_meta.is_some(),
        }
    }
    let data = batches.into_iter().map(move |(_, index, rows)| Part {
        status: Status::Success.into(),
        result_set_index: index as i64,
        result_set: Some(wire::result_set(&results[index].fields, &rows)),
        ..Part::default()
    });
    data.chain(sends_last.then_some(last))
}

/// Gives at least one batch, since an empty result still has columns to announce.
fn cut(rows: Vec<Row>, dice: &mut fastrand::Rng) -> Vec<Vec<Row>> {
    let most = rows.len().saturating_sub(1).clamp(1, PART_ROWS);
    let most = dice.usize(most.div_ceil(2)..=most);
    let (mut batches, mut batch, mut bytes) = (Vec::new(), Vec::new(), 0);
    for row in rows {
        if batch.len() == most || bytes >= PART_BYTES {
            batches.push(take(&mut batch));
            bytes = 0;
        }
        bytes += row_size(&row);
        batch.push(row);
    }
    batches.push(batch);
    batches
}

impl Node {
    pub(super) fn count_returned(&self, rows: &[Row]) {
        let bytes: usize = rows.iter().map(|row| row_size(row)).sum();
        let counts = &mut self.meter.lock().counts;
        counts.rows_returned += rows.len() as u64;
        counts.bytes_returned += bytes as u64;
    }
}
