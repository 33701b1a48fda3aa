//! A commit conflicts with writes to exactly the ranges that it reached.

use yanus_embedded_backend::EmbeddedBackend;
use yanus_kv_spi::{ByteRange, KvError, Order, PageLimit, Read, Slice, Transaction};

use crate::{at, everything, put, rows, writer};

/// Those of some cells, named by key and column, whose change fails a writer that did `look`. At first the rows `b`
/// and `d` have the columns 2, 4 and 6.
async fn watched(look: impl AsyncFn(&mut Transaction)) -> String {
    let mut watched = Vec::new();
    for name in ["a3", "b1", "b2", "b3", "b4", "b5", "b7", "c3", "d1", "d3", "d7", "e3"] {
        let backend = EmbeddedBackend::in_memory().await.unwrap();
        put(&*backend, ["b", "d"].into_iter().flat_map(|key| ["2", "4", "6"].map(|column| at(key, column)))).await;
        let mut writer = writer(&*backend).await;
        look(&mut writer).await;
        put(&*backend, [at(&name[..1], &name[1..])]).await;
        writer.put(at("z", ""), "".into()).unwrap();
        match writer.commit().await {
            Err(KvError::Conflict) => watched.push(name),
            outcome => outcome.unwrap(),
        }
    }
    watched.join(" ")
}

async fn watched_by_first_page(slice: Slice, rows: usize) -> String {
    let read = Read { limit: PageLimit { rows, ..PageLimit::default() }, ..Read::new(vec![slice]) };
    watched(async |writer| drop(writer.read(&read).await.unwrap())).await
}

#[tokio::test]
async fn a_column_range_watches_only_itself() {
    let slice = Slice { columns: ByteRange::between("2", "5"), ..rows(&["b", "c"]) };
    assert_eq!(watched_by_first_page(slice.clone(), 100).await, "b2 b3 b4 c3");
    assert_eq!(watched(async |writer| writer.declare_read(&slice)).await, "b2 b3 b4 c3");
}

#[tokio::test]
async fn a_limit_per_key_watches_only_as_far_as_it_got() {
    let first = |slice| Slice { per_key_limit: Some(1), ..slice };
    assert_eq!(watched_by_first_page(first(rows(&["b", "c"])), 100).await, "b1 b2 c3");
    assert_eq!(watched_by_first_page(first(everything()), 100).await, "a3 b1 b2 c3 d1 e3");
    let last = Slice { order: Order::Descending, ..first(everything()) };
    assert_eq!(watched_by_first_page(last, 100).await, "a3 b7 c3 d7 e3");
}

#[tokio::test]
async fn a_page_watches_only_as_far_as_it_got() {
    assert_eq!(watched_by_first_page(everything(), 2).await, "a3 b1 b2 b3 b4");
    let backwards = Slice { order: Order::Descending, ..rows(&["a", "b", "d"]) };
    assert_eq!(watched_by_first_page(backwards, 5).await, "b4 b5 b7 d1 d3 d7");
}
