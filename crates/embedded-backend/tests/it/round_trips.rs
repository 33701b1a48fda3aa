//! The calls that a transaction saves its backend.

use yanus_embedded_backend::EmbeddedBackend;
use yanus_kv_spi::{Backend, ByteRange, CountingBackend, Counts, Keys, Order, Read, Slice, Store, Transaction};

use crate::{at, numbered, put, rows, writer};

/// The rows `a`, `b` and `c` have the columns 1 to 4.
async fn counted() -> CountingBackend {
    let backend = EmbeddedBackend::in_memory().await.unwrap();
    put(&*backend, ["a", "b", "c"].into_iter().flat_map(|key| ["1", "2", "3", "4"].map(|column| at(key, column))))
        .await;
    CountingBackend::new(backend)
}

/// How many cells a read gives, and how many calls and fetched cells that took.
async fn cost(backend: &CountingBackend, transaction: &mut Transaction, slice: Slice) -> (usize, u64, u64) {
    backend.take_counts();
    let cells = transaction.read_all(Read::new(vec![slice])).await.unwrap();
    (cells.len(), backend.counts().reads, backend.counts().cells)
}

#[tokio::test]
async fn only_unknown_keys_reach_the_backend() {
    let backend = counted().await;
    let mut writer = writer(&backend).await;
    writer.prefetch(vec![rows(&["a", "absent"])]).await.unwrap();
    writer.prefetch(vec![rows(&["a", "b"])]).await.unwrap();
    writer.prefetch(vec![rows(&["b"])]).await.unwrap();
    assert_eq!(backend.counts(), Counts { reads: 2, cells: 8, ..Counts::default() });
    writer.assume_empty(Store::Edges, "new".into());
    writer.put(at("new", "1"), "".into()).unwrap();
    assert_eq!(cost(&backend, &mut writer, rows(&["a", "absent", "b", "new"])).await, (9, 0, 0));
    assert_eq!(cost(&backend, &mut writer, Slice::cell(&at("b", "2"))).await, (1, 0, 0));
    assert_eq!(cost(&backend, &mut writer, rows(&["a", "c", "new"])).await, (9, 1, 4));
}

#[tokio::test]
async fn a_truncated_key_is_known_only_as_far_as_it_got() {
    let backend = counted().await;
    let mut writer = writer(&backend).await;
    let nearest = |limit, order| Slice { per_key_limit: Some(limit), order, ..rows(&["a"]) };
    writer.prefetch(vec![nearest(2, Order::Ascending)]).await.unwrap();
    assert_eq!(cost(&backend, &mut writer, nearest(2, Order::Ascending)).await, (2, 0, 0));
    assert_eq!(cost(&backend, &mut writer, nearest(3, Order::Ascending)).await, (3, 1, 3));
    assert_eq!(cost(&backend, &mut writer, nearest(1, Order::Descending)).await, (1, 1, 1));
    writer.prefetch(vec![nearest(3, Order::Descending)]).await.unwrap();
    assert_eq!(cost(&backend, &mut writer, rows(&["a"])).await, (4, 0, 0));
}

#[tokio::test]
async fn old_prefetches_make_room_for_new_ones() {
    let backend = counted().await;
    let mut writes = numbered(6, "");
    writes.iter_mut().for_each(|write| write.value = Some(vec![0; 7 << 20].into()));
    backend.bulk_write(writes.clone()).await.unwrap();
    let row = |index: usize| Slice::new(Store::Edges, Keys::one(writes[index].address.key.clone()), ByteRange::all());
    let mut writer = writer(&backend).await;
    for index in 0..6 {
        writer.prefetch(vec![row(index)]).await.unwrap();
    }
    assert_eq!(cost(&backend, &mut writer, row(5)).await, (1, 0, 0));
    assert_eq!(cost(&backend, &mut writer, row(0)).await, (1, 1, 1));
}

#[tokio::test]
async fn a_commit_with_nothing_to_do_is_free() {
    let backend = counted().await;
    let mut writer = writer(&backend).await;
    writer.get(&at("a", "1")).await.unwrap();
    writer.commit().await.unwrap();
    assert_eq!(backend.counts().commits, 0);
}
