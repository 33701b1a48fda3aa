//! Each limit lets through what is at it and refuses what is over it.

use yanus_ydb_double::Status;

use crate::harness::*;

const MB: usize = 1 << 20;

#[tokio::test]
async fn sizes_of_text_keys_values_and_parameters() {
    let db = Fixture::grid().await;
    let text = |size| yql(&format!("{:size$}", "SELECT 1"));
    let key = |size| put(&"k".repeat(size - 1), "c", "");
    let value = |size| put("big", "", &"v".repeat(size));
    db.ok(text(10_240)).await;
    assert_eq!(db.run(text(10_241)).await, Err(Status::BadRequest));
    db.ok(key(MB)).await;
    assert_eq!(db.run(key(MB + 1)).await, Err(Status::GenericError));
    db.ok(value(16 * MB)).await;
    assert_eq!(db.run(value(16 * MB + 1)).await, Err(Status::GenericError));
    assert_eq!(db.run(value(50 * MB)).await, Err(Status::BadRequest));
    let wide = yql("SELECT value AS a, value AS b, value AS c, value AS d FROM @t WHERE key = 'big'");
    assert_eq!(db.run(wide).await, Err(Status::PreconditionFailed));
}

#[tokio::test]
async fn too_many_ranges_are_refused_or_widened() {
    let db = Fixture::grid().await;
    let keys = |count: u32| (1..count).map(|n| n.to_string()).chain(["a".to_owned()]);
    let read = |count| yql("SELECT value FROM @t WHERE key IN $keys AND col IN $cols").strings("$keys", keys(count));
    assert_eq!(db.ok(read(10_000).strings("$cols", ["1"])).await, "a1");
    assert_eq!(db.double.counts().rows_scanned, 1);
    assert_eq!(db.run(read(10_001).strings("$cols", ["1"])).await, Err(Status::PreconditionFailed));
    db.double.reset_counts();
    assert_eq!(db.ok(read(5_001).strings("$cols", ["1", "9"])).await, "a1");
    assert_eq!(db.double.counts().rows_scanned, 3, "a product over the limit narrows by the first column only");
}

#[tokio::test]
async fn too_many_locks_in_a_shard_cover_all_of_it() {
    for (written, expected) in [("a", Err(Status::Aborted)), ("b", Ok(String::new()))] {
        let db = Fixture::grid().await;
        let tx = db.begin();
        for keys in [0..6_000, 6_000..10_001] {
            tx.run(yql("SELECT value FROM @t WHERE key IN $keys").strings("$keys", keys.map(|n| n.to_string())))
                .await
                .unwrap();
        }
        db.ok(put(written, "1", "theirs")).await;
        assert_eq!(tx.run(put("x", "", "").committing()).await, expected);
    }
}

#[tokio::test]
async fn counts_of_columns_and_key_columns() {
    let db = Fixture::empty().await;
    let create = |columns: usize, key: usize| {
        let list = |count, suffix| Vec::from_iter((0..count).map(|n| format!("c{n}{suffix}"))).join(",");
        yql(&format!("CREATE TABLE @t ({}, PRIMARY KEY ({}))", list(columns, " String"), list(key, "")))
    };
    assert_eq!(db.run(create(201, 1)).await, Err(Status::GenericError));
    assert_eq!(db.run(create(200, 21)).await, Err(Status::GenericError));
    db.ok(create(200, 20)).await;
}

#[tokio::test]
async fn a_query_returns_any_number_of_rows() {
    let db = Fixture::grid().await;
    let cols = Vec::from_iter((0..5_000).map(|n| format!("{n:04}")));
    db.bulk(cols.iter().map(|col| cell("many", col, col)).collect()).await.unwrap();
    assert_eq!(db.ok(get("many")).await, cols.join(" "));
    let counts = db.double.counts();
    assert_eq!((counts.rows_returned, counts.bytes_returned, counts.rows_written), (5_000, 20_000, 5_000));
}
