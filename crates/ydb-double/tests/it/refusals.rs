//! Queries that are wrong, or outside the known shapes, get a status and a reason.

use yanus_ydb_double::Status::{self, *};
use ydb::{TxMode, Value};

use crate::harness::*;

async fn check(db: &Fixture, query: Query, expected: Status, reason: &str) {
    let error = db.try_in(TxMode::Implicit, query).await.expect_err(reason);
    assert!(format!("{error:?}").contains(reason), "{reason}: {error:?}");
    assert_eq!(status(error), expected, "{reason}");
}

#[tokio::test]
async fn bad_texts_are_refused() {
    let db = Fixture::grid().await;
    let cases = [
        ("", GenericError, "expected a statement"),
        ("SELECT value\nFORM @t", GenericError, "2:1: expected ;"),
        ("SELECT 'é", GenericError, "unclosed string"),
        ("SELECT é", GenericError, "unexpected character"),
        ("SELECT value FROM @t WHERE key = $k", GenericError, "needs a DECLARE"),
        ("DECLARE $k AS String; SELECT $k", BadRequest, "missing value for $k"),
        ("SELECT value FROM @absent", SchemeError, "cannot find table"),
        ("SELECT value FROM t", SchemeError, "absolute paths"),
        ("SELECT nothing FROM @t WHERE key = 'x'", GenericError, "no column nothing"),
        ("SELECT key, key FROM @t", GenericError, "two columns"),
        ("SELECT key FROM @t WHERE key = 1", GenericError, "cannot compare String with Int32"),
        ("SELECT key FROM @t WHERE key", GenericError, "must be Bool"),
        ("SELECT key FROM @t WHERE (key, col) > 'a'", GenericError, "different lengths"),
        ("SELECT key FROM @t LIMIT -1", GenericError, "LIMIT takes a Uint64"),
        ("SELECT key FROM @t LIMIT 1 UNION ALL SELECT key FROM @t", GenericError, "need parentheses"),
        ("SELECT a.key FROM @t AS a JOIN @t AS b ON a.col = b.col", GenericError, "only on the key"),
        ("SELECT COUNT(*) FROM @t", GenericError, "no functions"),
        ("SELECT Knn::CosineDistance(value, value) FROM @t", GenericError, "no functions"),
        ("ALTER TABLE @t ADD INDEX i GLOBAL USING vector_kmeans_tree ON (value)", GenericError, "no vector"),
        ("UPDATE @t SET value = 'x'", GenericError, "a statement that the double knows"),
        ("UPSERT INTO @t (key, value) VALUES ('a', 'b')", PreconditionFailed, "key column col is missing"),
        ("UPSERT INTO @t (key, col) VALUES ('a', NULL)", GenericError, "cannot store Null"),
        ("UPSERT INTO @t (key, col) VALUES ('a')", GenericError, "1 values for 2 columns"),
        ("UPSERT INTO @t (key, col, other) VALUES ('a', 'b', 'c')", GenericError, "no column other"),
        ("DROP TABLE @t; SELECT 1", GenericError, "cannot mix"),
    ];
    for (text, expected, reason) in cases {
        check(&db, yql(text), expected, reason).await;
    }
    for opener in ["(", "NOT ", "* FROM (SELECT "] {
        check(&db, yql(&format!("SELECT {}", opener.repeat(600))), GenericError, "nesting is deeper").await;
    }
    assert_eq!(db.double.table(TABLE).unwrap().shard_rows, [3, 3, 3]);
}

#[tokio::test]
async fn parameters_must_have_the_types_declared_and_needed() {
    let db = Fixture::grid().await;
    let read = || yql("SELECT value FROM @t WHERE key = $k");
    check(&db, read().with("$k", "String", "text"), BadRequest, "declared as String but given as Utf8").await;
    check(&db, read().with("$k", "Utf8", "text"), GenericError, "cannot compare String with Utf8").await;
    check(&db, yql("SELECT key FROM @t LIMIT $n").with("$n", "Int64", 1_i64), GenericError, "not Int64").await;
    check(&db, yql("SELECT key FROM @t WHERE key IN $k").string("$k", "a"), GenericError, "IN needs a list").await;
    let no_rows = Value::list_from(cell("", "", ""), vec![]).unwrap();
    let narrow = yql("UPSERT INTO @t SELECT * FROM AS_TABLE($r)").with("$r", "List<Struct<key: String>>", no_rows);
    check(&db, narrow, BadRequest, "declared as List<Struct<key:String>>").await;
    let optional =
        yql("UPSERT INTO @t (key, col) VALUES ($k, '')").with("$k", "Optional<String>", Some(ydb::Bytes::default()));
    check(&db, optional, GenericError, "cannot store Optional<String> in column key").await;
}

/// A panic in the server would reach the client as a transport error.
#[tokio::test]
async fn mangled_queries_always_get_a_status() {
    let db = Fixture::grid().await;
    let texts = [
        "SELECT key , value AS v FROM @t WHERE key IN $keys AND ( key , col ) > ( 'a' , $k ) ORDER BY key DESC LIMIT 2",
        "SELECT x . * FROM AS_TABLE ( $rows ) AS k JOIN @t AS x ON x . key = k . key WHERE NOT x . value IS NULL",
        "SELECT 1 AS n , $keys AS k UNION ALL SELECT * FROM ( SELECT - 2 AS n , $keys AS k ) ORDER BY n",
        "UPSERT INTO @t ( key , col ) VALUES ( $k , '\\x00' ) ; DELETE FROM @t ON SELECT * FROM AS_TABLE ( $rows )",
        "CREATE TABLE @u ( n Uint32 , PRIMARY KEY ( n ) ) WITH ( PARTITION_AT_KEYS = ( 1 , 2 ) ) ; DROP TABLE @u",
    ];
    let texts = texts.map(|text| Vec::from_iter(text.split(' ')));
    let (vocabulary, mut dice, mut accepted) = (texts.concat(), fastrand::Rng::with_seed(1), 0);
    for _ in 0..1_000 {
        let mut words = dice.choice(&texts).unwrap().clone();
        let at = dice.usize(..words.len());
        let end = words.len().min(at + dice.usize(..3));
        words.splice(at..end, (0..dice.usize(..2)).map(|_| *dice.choice(&vocabulary).unwrap()));
        let query =
            yql(&words.join(" ")).string("$k", "b").strings("$keys", ["a"]).cells("$rows", vec![cell("a", "", "")]);
        let outcome = db.run(query).await;
        assert_ne!(outcome, Err(TRANSPORT), "{words:?}");
        accepted += usize::from(outcome.is_ok());
    }
    assert!(accepted > 100, "only {accepted} queries got as far as running");
}
