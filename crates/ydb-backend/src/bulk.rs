//! Writes outside any transaction: sorted batches through `BulkUpsert`, and deletions as queries that commit
//! themselves. Each batch is safe to send twice, so a failed one is simply sent again.

use futures::{StreamExt, TryStreamExt, stream};
use yanus_kv_spi::{KvError, Result, Write};
use ydb::TxMode;

use crate::commit::{Cut, fields, flush, size};
use crate::database::Database;
use crate::failure::{Failure, Retries};
use crate::pool::Claim;
use crate::query::row;
use crate::tables::Table;

/// The size that YDB suggests.
const BATCH: Cut = Cut { rows: 100_000, bytes: 1 << 20 };
const PARALLEL_BATCHES: usize = 4;

/// The writes are distinct and sorted.
pub async fn write(database: &Database, writes: Vec<Write>) -> Result<()> {
    let (puts, deletions): (Vec<Write>, Vec<Write>) = writes.into_iter().partition(|write| write.value.is_some());
    let stores = puts.chunk_by(|left, right| left.address.store == right.address.store);
    let batches: Vec<&[Write]> = stores.chain([&deletions[..]]).flat_map(|writes| BATCH.chunks(writes)).collect();
    let sending = stream::iter(0..batches.len()).map(|index| {
        let batch = batches[index];
        Retries::within(database.options.request_timeout).run(move || send(database, batch))
    });
    // A retryable error would promise that nothing was written.
    let partial = |failure| KvError::Undetermined(format!("a bulk write may be partly applied: {failure}").into());
    sending.buffer_unordered(PARALLEL_BATCHES).try_collect().await.map_err(partial)
}

/// A batch is either deletions, or puts into one store.
async fn send(database: &Database, batch: &[Write]) -> Result<(), Failure> {
    if batch[0].value.is_none() {
        return database
            .query(Claim::Caller, TxMode::SerializableReadWrite, flush(database, batch, None))
            .await
            .map(drop);
    }
    let table = database.path(Table::Store(batch[0].address.store));
    let rows = batch.iter().filter_map(fields).map(row).collect();
    let upsert = move |client: &ydb::Client| {
        let client = client.table_client();
        async move { client.bulk_upsert(table, rows).await }
    };
    database.call(database.patience(batch.iter().map(size).sum()), upsert).await
}
