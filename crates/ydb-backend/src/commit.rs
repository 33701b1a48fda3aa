//! The atomic commit: check the expectations, send the writes, and settle the outcome if its answer is lost.

use std::iter::from_fn;

use bytes::Bytes;
use yanus_kv_spi::{Cell, Commit, Expectation, KvError, Read, Result, Slice, Store, Write};
use ydb::TxMode;

use crate::database::{Database, OpenTransaction};
use crate::failure::{Failure, Retries};
use crate::marker::Marker;
use crate::pool::Claim;
use crate::query::Query;
use crate::read::{Reader, Source};
use crate::tables::Table;

/// With the protocol's overhead for each row, a query of this size stays below YDB's 50 MB of parameters.
const FLUSH: Cut = Cut { rows: 1_000_000, bytes: 16 << 20 };

/// Commits in the transaction that did the reading, or in a new one if nothing was read.
pub async fn commit(database: &Database, claim: Claim, open: Option<OpenTransaction>, commit: &Commit) -> Result<()> {
    if let Some(open) = open {
        return match attempt(database, open, commit).await {
            Ok(outcome) => outcome,
            Err(failure) => Err(failure.paced().await.into_conflict()),
        };
    }
    // These writes rest on nothing but the expectations, so a failed attempt can be repeated here.
    let mut retries = Retries::briefly();
    loop {
        let open = database.begin(claim, TxMode::SerializableReadWrite).await?;
        match attempt(database, open, commit).await {
            Ok(outcome) => return outcome,
            Err(failure) => retries.wait_after(failure).await.map_err(Failure::into_conflict)?,
        }
    }
}

/// The outer error means that nothing was written. The inner result is final.
async fn attempt(database: &Database, open: OpenTransaction, commit: &Commit) -> Result<Result<()>, Failure> {
    if !expectations_hold(database, Source::Transaction(&open), &commit.expectations).await? {
        return Ok(Err(KvError::ExpectationFailed));
    }
    let chunks: Vec<&[Write]> = FLUSH.chunks(&commit.writes).collect();
    let Some((last, earlier)) = chunks.split_last() else { return Ok(Ok(())) };
    for writes in earlier {
        database.run(&open, flush(database, writes, None), false).await?;
    }
    let marker = Marker::new(database);
    let failure = match database.run(&open, flush(database, last, Some(&marker)), true).await {
        Ok(_) => return Ok(Ok(())),
        Err(failure) if failure.in_doubt => failure,
        Err(failure) => return Err(failure),
    };
    tracing::warn!(%failure, "settling a commit of unknown outcome");
    match marker.settle().await {
        Ok(true) => Ok(Ok(())),
        Ok(false) => Err(failure),
        Err(unsettled) => Ok(Err(KvError::Undetermined(format!("{failure}; on asking again, {unsettled}").into()))),
    }
}

/// Every store has its two statements even when they get no rows, so that the text is the same for all commits.
pub fn flush(database: &Database, writes: &[Write], marker: Option<&Marker>) -> Query {
    let mut query = Query::default();
    query.payload_bytes = writes.iter().map(size).sum();
    if let Some(marker) = marker {
        marker.attach(&mut query);
    }
    for store in Store::ALL {
        let table = database.path(Table::Store(store));
        let writes = writes.iter().filter(|write| write.address.store == store);
        let deletions = writes.clone().filter(|write| write.value.is_none());
        let addresses = query.bind_addresses(deletions.map(|write| [&write.address.key[..], &write.address.column]));
        query.write(&format!("DELETE FROM `{table}` ON SELECT * FROM AS_TABLE({addresses})"));
        let cells = query.bind_cells(writes.filter_map(fields));
        query.write(&format!("UPSERT INTO `{table}` SELECT * FROM AS_TABLE({cells})"));
    }
    query
}

/// Reads what the expectations speak of. In a serializable transaction that also locks it until the commit.
pub async fn expectations_hold(
    database: &Database,
    source: Source<'_>,
    expectations: &[Expectation],
) -> Result<bool, Failure> {
    let (mut slices, mut expected) = (Vec::new(), Vec::<(usize, &Bytes, &Bytes, &Bytes)>::new());
    for (index, expectation) in expectations.iter().enumerate() {
        match expectation {
            Expectation::Value { address, value } => {
                slices.push(Slice::cell(address));
                expected.extend(value.as_ref().map(|value| (index, &address.key, &address.column, value)));
            }
            Expectation::Cells { slice, cells } => {
                slices.push(slice.clone());
                expected.extend(cells.iter().map(|cell| (index, &cell.key, &cell.column, &cell.value)));
            }
        }
    }
    let (mut read, mut reader, mut expected) = (Read::new(slices), Reader::default(), expected.into_iter());
    loop {
        let page = reader.page(database, source, &read).await?;
        let is_next = |cell: &Cell| expected.next() == Some((cell.slice, &cell.key, &cell.column, &cell.value));
        if !page.cells.iter().all(is_next) {
            return Ok(false);
        }
        read.resume = page.next;
        if read.resume.is_none() {
            return Ok(expected.next().is_none());
        }
    }
}

/// The most that one call carries. A single write may be larger.
pub struct Cut {
    pub rows: usize,
    pub bytes: usize,
}

impl Cut {
    pub fn chunks(self, mut writes: &[Write]) -> impl Iterator<Item = &[Write]> {
        from_fn(move || {
            let mut bytes = 0;
            let fits = |write: &&Write| {
                bytes += size(write);
                bytes <= self.bytes
            };
            let count = writes.iter().take(self.rows).take_while(fits).count();
            writes.split_off(..count.max(1))
        })
    }
}

pub fn size(write: &Write) -> usize {
    write.address.key.len() + write.address.column.len() + write.value.as_ref().map_or(0, Bytes::len)
}

/// The key, column and value of a write that is not a deletion.
pub fn fields(write: &Write) -> Option<[&[u8]; 3]> {
    Some([&write.address.key, &write.address.column, write.value.as_ref()?])
}
