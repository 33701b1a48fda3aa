//! Snapshots, optimistic locks and the transaction modes.

use std::time::Duration;

use yanus_ydb_double::Status;
use ydb::TxMode;

use crate::harness::*;

#[tokio::test]
async fn locks_cover_exactly_what_was_read() {
    let cases = [
        ("key = 'a' AND col = '1'", ("a", "1"), true),
        ("key = 'a' AND col = '1'", ("a", "2"), false),
        ("key = 'x'", ("x", "1"), true),
        ("key = 'x'", ("xx", "1"), false),
        ("key IN $keys AND col >= '2' AND col < '3'", ("c", "25"), true),
        ("key IN $keys AND col >= '2' AND col < '3'", ("c", "3"), false),
        ("key IN $keys AND col >= '2' AND col < '3'", ("b", "2"), false),
        ("key >= 'a' ORDER BY key, col LIMIT 2", ("a", "2"), true),
        ("key >= 'a' ORDER BY key, col LIMIT 2", ("a", "20"), false),
        ("key IN $keys ORDER BY key, col LIMIT 3", ("c", "1"), false),
        ("key = 'c' ORDER BY col DESC LIMIT 1", ("c", "9"), true),
        ("key = 'c' ORDER BY col DESC LIMIT 1", ("c", "2"), false),
        ("value = 'a1'", ("z", "1"), true),
    ];
    for (condition, (key, col), conflicts) in cases {
        let db = Fixture::grid().await;
        let tx = db.begin();
        tx.run(yql(&format!("SELECT value FROM @t WHERE {condition}")).strings("$keys", ["a", "c"])).await.unwrap();
        db.ok(put(key, col, "theirs")).await;
        let outcome = tx.run(put("mine", "", "kept").committing()).await;
        assert_eq!(outcome.err(), conflicts.then_some(Status::Aborted), "{condition}, {key}:{col}");
        assert_eq!(db.ok(get("mine")).await, if conflicts { "" } else { "kept" });
    }
}

#[tokio::test]
async fn readers_keep_their_snapshot_and_commit() {
    for mode in [TxMode::SnapshotReadOnly, TxMode::SerializableReadWrite] {
        let db = Fixture::grid().await;
        let tx = db.begin_in(mode);
        assert_eq!(tx.run(get("a")).await.unwrap(), "a1 a2 a3");
        db.ok(yql("DELETE FROM @t")).await;
        db.ok(put("b", "1", "new")).await;
        assert_eq!(tx.run(get("b")).await.unwrap(), "b1 b2 b3");
        assert_eq!(tx.commit().await, Ok(()));
        assert_eq!(db.ok(get("b")).await, "new");
    }
}

#[tokio::test]
async fn a_row_deleted_after_the_snapshot_but_before_the_read_aborts_a_writer() {
    let db = Fixture::grid().await;
    let tx = db.begin();
    tx.run(get("a")).await.unwrap();
    db.ok(yql("DELETE FROM @t WHERE key = 'b'")).await;
    assert_eq!(tx.run(get("b")).await.unwrap(), "b1 b2 b3");
    assert_eq!(tx.run(put("x", "", "")).await, Err(Status::Aborted));
}

#[tokio::test]
async fn an_abort_can_come_on_a_later_read_or_on_the_commit() {
    let db = Fixture::grid().await;
    let (reader, committer) = (db.begin(), db.begin());
    for tx in [&reader, &committer] {
        tx.run(get("a")).await.unwrap();
        tx.run(put("x", "", "")).await.unwrap();
    }
    db.bulk(vec![cell("a", "1", "theirs")]).await.unwrap();
    assert_eq!(reader.run(get("c")).await, Err(Status::Aborted));
    assert_eq!(committer.commit().await, Err(Status::Aborted));
    assert_eq!(db.double.open_transactions(), 0);
}

#[tokio::test]
async fn own_writes_are_seen_by_no_one_else_and_roll_back() {
    let db = Fixture::grid().await;
    let tx = db.begin();
    tx.run(put("a", "15", "new")).await.unwrap();
    tx.run(put("a", "3", "changed")).await.unwrap();
    tx.run(yql("DELETE FROM @t WHERE key = 'a' AND col = '2'")).await.unwrap();
    assert_eq!(tx.run(get("a")).await.unwrap(), "a1 new changed");
    assert_eq!(tx.run(yql("SELECT value FROM @t WHERE key = 'a' ORDER BY col DESC")).await.unwrap(), "changed new a1");
    assert_eq!(db.ok(get("a")).await, "a1 a2 a3");
    tx.rollback().await.unwrap();
    assert_eq!(db.ok(get("a")).await, "a1 a2 a3");
}

#[tokio::test]
async fn of_two_blind_writes_the_last_commit_wins_but_of_two_inserts_the_first() {
    let db = Fixture::grid().await;
    let insert = |value| yql("INSERT INTO @t SELECT * FROM AS_TABLE($r)").cells("$r", vec![cell("y", "", value)]);
    let (upserter, inserter) = (db.begin(), db.begin());
    upserter.run(put("x", "", "slow")).await.unwrap();
    inserter.run(insert("slow")).await.unwrap();
    db.ok(put("x", "", "quick")).await;
    db.ok(insert("quick")).await;
    assert_eq!((upserter.commit().await, inserter.commit().await), (Ok(()), Err(Status::Aborted)));
    assert_eq!((db.ok(get("x")).await, db.ok(get("y")).await), ("slow".into(), "quick".into()));
}

#[tokio::test]
async fn snapshot_read_write_allows_write_skew_but_no_lost_update() {
    for (written, expected) in [("b", Ok(String::new())), ("a", Err(Status::Aborted))] {
        let db = Fixture::grid().await;
        let tx = db.begin_in(TxMode::SnapshotReadWrite);
        tx.run(get("a")).await.unwrap();
        db.ok(put("a", "1", "theirs")).await;
        assert_eq!(tx.run(put(written, "1", "mine").committing()).await, expected);
    }
}

#[tokio::test]
async fn read_only_modes_cannot_write_and_only_stale_reads_lag() {
    let db = Fixture::grid().await;
    db.double.pause_replication(true);
    db.ok(put("x", "", "new")).await;
    for (mode, seen) in
        [(TxMode::SnapshotReadOnly, "new"), (TxMode::OnlineReadOnly, "new"), (TxMode::StaleReadOnly, "")]
    {
        assert_eq!(db.run_in(mode, put("y", "", "")).await, Err(Status::GenericError));
        assert_eq!(db.run_in(mode, get("x")).await.unwrap(), seen);
    }
    db.double.pause_replication(false);
    assert_eq!(db.run_in(TxMode::StaleReadOnly, get("x")).await.unwrap(), "new");
}

#[tokio::test]
async fn schema_changes_abort_transactions_and_cannot_join_them() {
    let db = Fixture::grid().await;
    let (reader, writer) = (db.begin(), db.begin());
    reader.run(get("a")).await.unwrap();
    writer.run(put("x", "", "")).await.unwrap();
    db.ok(yql("ALTER TABLE @t ADD COLUMN c Utf8")).await;
    assert_eq!(reader.run(get("a")).await, Err(Status::Aborted));
    assert_eq!(writer.commit().await, Err(Status::Aborted));
    assert_eq!(db.begin().run(yql("DROP TABLE @t")).await, Err(Status::PreconditionFailed));
}

#[tokio::test]
async fn snapshots_transactions_and_sessions_expire_by_the_clock() {
    let db = Fixture::grid().await;
    let (busy, idle) = (db.begin_in(TxMode::SnapshotReadOnly), db.begin());
    idle.run(get("a")).await.unwrap();
    for _ in 0..2 {
        busy.run(get("a")).await.unwrap();
        db.double.advance_clock(Duration::from_secs(160));
    }
    assert_eq!(busy.run(get("a")).await, Err(Status::Aborted));
    assert_eq!(idle.run(get("a")).await, Err(Status::NotFound));
    assert!(db.double.open_sessions() > 0);
    db.double.advance_clock(Duration::from_secs(601));
    assert_eq!(db.double.open_sessions(), 0);
}

#[tokio::test]
async fn concurrent_increments_are_never_lost() {
    let db = Fixture::grid().await;
    let increment = async || {
        loop {
            let tx = db.begin();
            let count = tx.run(get("n")).await.unwrap().parse().unwrap_or(0);
            match tx.run(put("n", "", &(count + 1).to_string()).committing()).await {
                Ok(_) => return,
                Err(status) => assert_eq!(status, Status::Aborted),
            }
        }
    };
    futures::future::join_all((0..12).map(|_| increment())).await;
    assert_eq!(db.ok(get("n")).await, "12");
}
