//! The write shapes.

use yanus_ydb_double::{Call, Status};
use ydb::{Value, ydb_struct};

use crate::harness::*;

#[tokio::test]
async fn one_query_writes_several_tables_with_a_marker_and_commits() {
    let db = Fixture::grid().await;
    db.ok(yql("CREATE TABLE @marks (id String NOT NULL, PRIMARY KEY (id))")).await;
    let flush = |value| {
        let key = ydb_struct!("key" => bytes("a"), "col" => bytes("1"));
        yql("DELETE FROM @t ON SELECT * FROM AS_TABLE($keys);
             UPSERT INTO @t SELECT * FROM AS_TABLE($rows);
             INSERT INTO @marks (id) VALUES ($id);")
        .with("$keys", "List<Struct<key: String, col: String>>", Value::list_from(key.clone(), vec![key]).unwrap())
        .cells("$rows", vec![cell("a", "4", value)])
        .string("$id", "m")
        .committing()
    };
    db.double.reset_counts();
    db.begin().run(flush("first")).await.unwrap();
    let counts = db.double.counts();
    assert_eq!((counts.queries(), counts.of(Call::CommitQuery), counts.rows_written), (1, 1, 3));
    assert_eq!(db.begin().run(flush("second")).await, Err(Status::PreconditionFailed));
    assert_eq!(db.ok(get("a")).await, "a2 a3 first");
}

#[tokio::test]
async fn missing_columns_keep_their_values_unless_the_row_was_deleted() {
    let db = Fixture::grid().await;
    let text = "UPSERT INTO @t (key, col) VALUES ('a', '1'), ('a', '4');
                DELETE FROM @t WHERE key = 'a' AND col = '2';
                UPSERT INTO @t (key, col) VALUES ('a', '2');
                UPSERT INTO @t (key, col, value) VALUES ('a', '3', 'new');
                UPSERT INTO @t (key, col) VALUES ('a', '3');";
    db.ok(yql(text)).await;
    assert_eq!(db.ok(get("a")).await, "a1 null new null");
}

#[tokio::test]
async fn delete_where_takes_a_key_or_a_list() {
    let db = Fixture::grid().await;
    db.ok(yql("DELETE FROM @t WHERE key IN $ids;").strings("$ids", ["a", "c"])).await;
    db.ok(yql("DELETE FROM @t WHERE key = $k AND col > '1';").string("$k", "b")).await;
    assert_eq!(db.ok(yql("SELECT value FROM @t")).await, "b1");
    assert_eq!(db.double.table(TABLE).unwrap().shard_rows, [0, 1, 0]);
}

#[tokio::test]
async fn insert_refuses_a_key_given_twice() {
    let db = Fixture::grid().await;
    let twice = yql("INSERT INTO @t SELECT * FROM AS_TABLE($rows)").cells("$rows", vec![cell("x", "", ""); 2]);
    assert_eq!(db.run(twice).await, Err(Status::PreconditionFailed));
    assert_eq!(db.ok(get("x")).await, "");
}

#[tokio::test]
async fn values_of_each_type_come_back_as_they_went_in() {
    let db = Fixture::empty().await;
    let moment = std::time::UNIX_EPOCH + std::time::Duration::from_secs(86_400);
    let cases = [
        ("Bool", Value::Bool(true)),
        ("Int8", Value::Int8(-8)),
        ("Uint16", Value::Uint16(16)),
        ("Int64", Value::Int64(i64::MIN)),
        ("Uint64", Value::Uint64(u64::MAX)),
        ("Float", Value::Float(-1.5)),
        ("Double", Value::Double(2.25)),
        ("Utf8", Value::Text("né".into())),
        ("Date", Value::Date(moment)),
        ("Timestamp", Value::Timestamp(moment)),
    ];
    for (ty, value) in cases {
        db.ok(yql(&format!("CREATE TABLE @{ty} (id Int32 NOT NULL, v {ty}, PRIMARY KEY (id))"))).await;
        let text = format!("UPSERT INTO @{ty} (id, v) VALUES (1, $v), (-1, NULL); SELECT v FROM @{ty} ORDER BY id");
        assert_eq!(db.ok(yql(&text).with("$v", ty, value.clone())).await, format!("null {value:?}"));
    }
}
