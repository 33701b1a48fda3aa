//! The read shapes: what they return, and how much of the table they touch.

use std::collections::{BTreeSet, HashSet};

use ydb::{Value, ydb_struct};

use crate::harness::*;

#[tokio::test]
async fn each_shape_reads_only_its_key_ranges() {
    let db = Fixture::grid().await;
    let cases = [
        ("key = 'b' AND col = $lo", "b2", 1),
        ("key >= 'b' AND key < 'c' ORDER BY key, col LIMIT $n", "b1 b2 b3", 3),
        ("key > 'a' ORDER BY key, col LIMIT 2", "b1 b2", 2),
        ("'b' > key ORDER BY key, col", "a1 a2 a3", 3),
        ("key IN $keys ORDER BY key, col", "a1 a2 a3 c1 c2 c3", 6),
        ("key IN $none", "", 0),
        ("key IN $keys AND col IN $cols ORDER BY key, col", "a1 a3 c1 c3", 4),
        ("key IN $keys AND col >= $lo AND col < $hi ORDER BY key, col LIMIT $n", "a2 a3 c2", 3),
        ("key IN $keys AND col >= $lo AND col < $hi ORDER BY key DESC, col DESC LIMIT $n", "c3 c2 a3", 3),
        ("key IN $keys AND col >= $hi AND col < $lo", "", 0),
        ("key = 'b' ORDER BY col DESC LIMIT 1", "b3", 1),
        ("(key, col) > ('a', $lo) ORDER BY key, col LIMIT $n", "a3 b1 b2", 3),
        ("(key, col) <= ('b', '1') ORDER BY key DESC, col DESC LIMIT 2", "b1 a3", 2),
        ("key IN $keys AND col >= $lo AND (key, col) > ('a', '2') ORDER BY key, col", "a3 c2 c3", 3),
        ("(key >= 'a' AND key < 'b') OR (key >= 'c' AND key < 'd') ORDER BY key, col LIMIT 4", "a1 a2 a3 c1", 4),
        ("key <= 'a' OR key = 'a' ORDER BY key, col", "a1 a2 a3", 3),
        ("key >= 'b' AND col = '3' ORDER BY key, col LIMIT 1", "b3", 3),
        ("key IN $keys ORDER BY key ASC, col DESC LIMIT 2", "a3 a2", 6),
        ("value = 'b2' AND NOT value IS NULL", "b2", 9),
        ("key != 'b' AND col = '1' ORDER BY value DESC", "c1 a1", 9),
        ("key = 'a' ORDER BY key LIMIT 0", "", 0),
    ];
    for (condition, expected, scanned) in cases {
        db.double.reset_counts();
        let query = yql(&format!("SELECT value FROM @t WHERE {condition};"))
            .strings("$keys", ["c", "a", "missing", "a"])
            .strings("$cols", ["3", "1"])
            .strings("$none", [""; 0])
            .string("$lo", "2")
            .string("$hi", "4")
            .with("$n", "Uint64", 3_u64);
        assert_eq!(db.ok(query).await, expected, "{condition}");
        let counts = db.double.counts();
        assert_eq!((counts.rows_scanned, counts.full_scans), (scanned, u64::from(scanned == 9)), "{condition}");
    }
}

#[tokio::test]
async fn several_selects_give_one_result_each() {
    let db = Fixture::grid().await;
    let text = "SELECT value FROM @t WHERE key = 'a' ORDER BY col; -- then an empty one
                SELECT value FROM @t WHERE key = 'x'; /* and every column */
                SELECT * FROM @t WHERE key = 'c' AND col = '1'; SELECT 1";
    assert_eq!(db.ok(yql(text)).await, "a1 a2 a3 |  | 1:c:c1 | Int32(1)");
}

#[tokio::test]
async fn a_lookup_join_reads_keys_and_prefixes() {
    let db = Fixture::grid().await;
    let keys = vec![cell("a", "2", ""), cell("c", "9", "")];
    let join = "SELECT x.* FROM AS_TABLE($ks) AS k INNER JOIN @t AS x ON x.key = k.key";
    assert_eq!(db.ok(yql(&format!("{join} AND x.col = k.col")).cells("$ks", keys.clone())).await, "2:a:a2");
    assert_eq!(db.double.counts().rows_scanned, 1);
    let by_prefix = yql(&format!("{join} WHERE x.col > '2' ORDER BY x.key DESC")).cells("$ks", keys);
    assert_eq!(db.ok(by_prefix).await, "3:c:c3 3:a:a3");
}

#[tokio::test]
async fn a_union_limits_each_range() {
    let db = Fixture::grid().await;
    let member = |tag, key| format!("(SELECT {tag} AS tag, value FROM @t WHERE key = '{key}' ORDER BY col LIMIT 1)");
    let (first, second) = (member(0, "c"), member(1, "a"));
    let expected = "Int32(0):c1 Int32(1):a1";
    assert_eq!(sorted(&db.ok(yql(&format!("{first} UNION ALL {second}"))).await), expected);
    assert_eq!(
        db.ok(yql(&format!("SELECT * FROM {first} UNION ALL SELECT * FROM {second} ORDER BY tag"))).await,
        expected
    );
}

#[tokio::test]
async fn without_order_by_neither_the_order_nor_the_first_rows_are_dependable() {
    let db = Fixture::grid().await;
    let (mut orders, mut firsts) = (HashSet::new(), HashSet::new());
    for _ in 0..20 {
        let rows = db.ok(yql("SELECT value FROM @t WHERE key = 'a'")).await;
        assert_eq!(sorted(&rows), "a1 a2 a3");
        orders.insert(rows);
        firsts.insert(db.ok(yql("SELECT value FROM @t LIMIT 1")).await);
    }
    assert!(orders.len() > 1 && firsts.len() > 1, "{orders:?} {firsts:?}");
}

#[tokio::test]
async fn read_rows_leaves_out_missing_keys() {
    let db = Fixture::grid().await;
    let key = |key, col| ydb_struct!("key" => bytes(key), "col" => bytes(col));
    let read = async |keys: Vec<Value>| {
        db.client.table_client().read_rows(TABLE, keys, Some(vec!["value".into()])).await.map(render).map_err(status)
    };
    assert_eq!(sorted(&read(vec![key("c", "1"), key("x", "1"), key("a", "3")]).await.unwrap()), "a3 c1");
    assert!(read(vec![ydb_struct!("key" => bytes("a"))]).await.is_err());
}

/// Strings of 00, 01 and FF bytes are where an encoding of keys would go wrong.
#[tokio::test]
async fn random_ranges_agree_with_a_sorted_set() {
    let db = Fixture::grid().await;
    db.ok(yql("DELETE FROM @t")).await;
    let mut dice = fastrand::Rng::with_seed(7);
    let mut word = || Vec::from_iter((0..dice.usize(..3)).map(|_| [0, 1, 0xFF_u8][dice.usize(..3)]));
    let model = BTreeSet::from_iter((0..120).map(|_| (word(), word())));
    db.bulk(model.iter().map(|(key, col)| cell(key, col, "")).collect()).await.unwrap();
    for round in 0..200 {
        let (keys, low, high, after) = ([word(), word(), word()], word(), word(), (word(), word()));
        let (by_list, reverse, limit) = (round % 2 == 0, round % 4 > 1, 1 + round % 23);
        let mut expected = Vec::from_iter(model.iter().filter(|row| {
            let key_matches = if by_list { keys.contains(&row.0) } else { row.0 > keys[0] || row.0 <= keys[1] };
            key_matches && (row.1 >= low || row.1 < high) && if reverse { **row < after } else { **row >= after }
        }));
        if reverse {
            expected.reverse();
        }
        let expected =
            expected.iter().take(limit).map(|(key, col)| format!("{}:{}", key.escape_ascii(), col.escape_ascii()));
        let key_condition = if by_list { "key IN $keys" } else { "(key > $a OR key <= $b)" };
        let (paging, way) = if reverse { ("<", "DESC") } else { (">=", "ASC") };
        let text = format!(
            "SELECT key, col FROM @t WHERE {key_condition} AND (col >= $low OR col < $high)
             AND (key, col) {paging} ($key, $col) ORDER BY key {way}, col {way} LIMIT {limit}"
        );
        let query = yql(&text).strings("$keys", &keys).string("$a", &keys[0]).string("$b", &keys[1]);
        let query = query.string("$low", &low).string("$high", &high).string("$key", &after.0).string("$col", &after.1);
        assert_eq!(db.ok(query).await, Vec::from_iter(expected).join(" "), "round {round}");
    }
}
