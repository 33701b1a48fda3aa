//! What the embedded backend promises beyond the conformance suites.

mod commits;
mod directory;
mod precision;
mod round_trips;

use bytes::Bytes;
use yanus_kv_spi::{Access, Backend, ByteRange, CellAddress, Keys, Read, Slice, Store, Transaction, Write};

fn at(key: impl Into<Bytes>, column: impl Into<Bytes>) -> CellAddress {
    CellAddress { store: Store::Edges, key: key.into(), column: column.into() }
}

fn rows(keys: &[&'static str]) -> Slice {
    Slice::new(Store::Edges, Keys::list(keys.iter().map(|&key| key.into())), ByteRange::all())
}

fn everything() -> Slice {
    Slice::new(Store::Edges, Keys::Range(ByteRange::all()), ByteRange::all())
}

/// Sorted writes to as many keys.
fn numbered(count: u32, value: &'static str) -> Vec<Write> {
    (0..count).map(|key| Write { address: at(key.to_be_bytes().to_vec(), "c"), value: Some(value.into()) }).collect()
}

async fn writer(backend: &dyn Backend) -> Transaction {
    Transaction::begin(backend, Access::ReadWrite).await.unwrap()
}

async fn put(backend: &dyn Backend, cells: impl IntoIterator<Item = CellAddress>) {
    let mut writer = writer(backend).await;
    cells.into_iter().for_each(|address| writer.put(address, "stored".into()).unwrap());
    writer.commit().await.unwrap();
}

async fn values(backend: &dyn Backend, slice: Slice) -> Vec<Bytes> {
    let mut reader = Transaction::begin(backend, Access::ReadOnly).await.unwrap();
    reader.read_all(Read::new(vec![slice])).await.unwrap().into_iter().map(|cell| cell.value).collect()
}
