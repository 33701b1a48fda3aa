//! Injected faults, latency and request counts.

use std::time::{Duration, Instant};

use futures::future::join_all;
use yanus_ydb_double::{Call, Fault, RandomFaults, Status};

use crate::harness::*;

#[tokio::test]
async fn every_status_can_be_injected_and_leaves_no_effect() {
    let db = Fixture::grid().await;
    let statuses = Vec::from_iter((400_010..=400_200).filter_map(|code| Status::try_from(code).ok()));
    assert_eq!(statuses.len(), 19);
    for status in statuses {
        db.double.fail_next(Call::CommitQuery, Fault::Refuse(status));
        assert_eq!(db.run(put("x", "", "new")).await, Err(status));
    }
    assert_eq!(db.double.table(TABLE).unwrap().shard_rows, [3, 3, 3]);
    assert_eq!((db.double.counts().faults, db.double.clear_faults()), (19, 0));
}

#[tokio::test]
async fn a_commit_of_unknown_outcome_may_or_may_not_have_happened() {
    let cases = [
        (Fault::Refuse(Status::Undetermined), Status::Undetermined, ""),
        (Fault::FailAfter(Status::Undetermined), Status::Undetermined, "new"),
        (Fault::LoseRequest, TRANSPORT, ""),
        (Fault::LoseReply, TRANSPORT, "new"),
    ];
    for (fault, reported, stored) in cases {
        let db = Fixture::grid().await;
        db.double.fail_next(Call::CommitQuery, fault);
        db.double.fail_next(Call::CommitTransaction, fault);
        assert_eq!(db.begin().run(put("x", "", "new").committing()).await, Err(reported));
        let tx = db.begin();
        tx.run(put("y", "", "new")).await.unwrap();
        assert_eq!(tx.commit().await, Err(reported));
        assert_eq!([db.ok(get("x")).await, db.ok(get("y")).await], [stored; 2], "{fault:?}");
    }
}

#[tokio::test]
async fn a_late_commit_lands_unless_its_marker_was_taken() {
    let marker = |by: &str| yql("INSERT INTO @t (key, col, value) VALUES ('marker', '', $by)").string("$by", by);
    for (resolved, winner, stored) in [(false, "commit", "new"), (true, "resolver", "")] {
        let db = Fixture::grid().await;
        let tx = db.begin();
        tx.run(put("x", "", "new")).await.unwrap();
        db.double.fail_next(Call::CommitQuery, Fault::LandLate);
        assert_eq!(tx.run(marker("commit").committing()).await, Err(TRANSPORT));
        assert_eq!(db.ok(get("marker")).await, "");
        if resolved {
            db.ok(marker("resolver")).await;
        }
        db.double.kill_sessions();
        db.double.release_held();
        let db = Fixture::anonymous(db.double).await;
        assert_eq!([db.ok(get("marker")).await, db.ok(get("x")).await], [winner, stored]);
    }
}

#[tokio::test]
async fn a_delayed_call_runs_after_its_client_has_left() {
    let db = Fixture::grid().await;
    db.double.fail_next(Call::CommitQuery, Fault::Delay(Duration::from_millis(200)));
    tokio::select! {
        biased;
        () = until(|| db.double.counts().faults == 1) => {}
        _ = db.run(put("x", "", "new")) => {}
    }
    until(|| db.double.counts().rows_written == 1).await;
    assert_eq!(db.ok(get("x")).await, "new");
}

#[tokio::test]
async fn a_bulk_upsert_can_be_left_half_done() {
    let db = Fixture::grid().await;
    db.double.fail_next(Call::BulkUpsert, Fault::Pass);
    db.double.fail_next(Call::BulkUpsert, Fault::HalfApply(Status::Unavailable));
    let rows = |key| (0..10).map(|col| cell(key, [col], "")).collect();
    assert_eq!((db.bulk(rows("a")).await, db.bulk(rows("b")).await), (Ok(()), Err(Status::Unavailable)));
    assert_eq!(db.double.table(TABLE).unwrap().shard_rows, [13, 8, 3]);
}

#[tokio::test]
async fn dead_sessions_take_their_transactions_along() {
    let db = Fixture::grid().await;
    let tx = db.begin();
    tx.run(put("x", "", "new")).await.unwrap();
    db.double.kill_sessions();
    assert_eq!(tx.commit().await, Err(Status::BadSession));
    assert_eq!(db.ok(get("x")).await, "");
}

#[tokio::test]
async fn a_restart_keeps_only_what_was_committed() {
    for scripted in [false, true] {
        let db = Fixture::grid().await;
        let tx = db.begin();
        tx.run(put("a", "1", "uncommitted")).await.unwrap();
        if scripted {
            db.double.fail_next(Call::CommitTransaction, Fault::Restart);
        } else {
            db.double.stop();
            assert_eq!(db.double.open_sessions(), 0);
            db.double.restart();
        }
        assert!(tx.commit().await.is_err());
        let mut outcome = Err(TRANSPORT);
        for _ in 0..10 {
            if outcome.is_err() {
                outcome = db.run(get("a")).await;
            }
        }
        assert_eq!(outcome.unwrap(), "a1 a2 a3");
    }
}

#[tokio::test]
async fn random_faults_repeat_with_the_seed() {
    let outcomes = async || {
        let db = Fixture::grid().await;
        let faults = vec![Fault::Refuse(Status::Aborted), Fault::Refuse(Status::Overloaded)];
        db.double.fail_randomly(RandomFaults { calls: vec![Call::ReadQuery], probability: 0.5, faults });
        let mut outcomes = Vec::new();
        for _ in 0..30 {
            db.ok(put("x", "", "")).await;
            outcomes.push(db.run(get("a")).await.err());
        }
        outcomes
    };
    let first = outcomes().await;
    assert!([None, Some(Status::Aborted), Some(Status::Overloaded)].iter().all(|kind| first.contains(kind)));
    assert_eq!(first, outcomes().await);
}

#[tokio::test]
async fn queries_sent_together_count_as_one_round_trip() {
    let db = Fixture::grid().await;
    db.ok(put("x", "", "")).await;
    (0..3).for_each(|_| db.double.fail_next(Call::ReadQuery, Fault::Hang));
    let release = async {
        until(|| db.double.held_calls() == 3).await;
        db.double.release_held();
    };
    tokio::join!(join_all(["a", "b", "c"].map(|key| db.ok(get(key)))), release);
    db.ok(get("a")).await;
    let counts = db.double.counts();
    assert_eq!((counts.queries(), counts.sequential_queries, counts.peak_concurrent_queries), (5, 3, 3));
    assert_eq!(counts.texts.len(), 2);
}

#[tokio::test]
async fn latency_delays_each_call() {
    let db = Fixture::grid().await;
    db.double.set_latency(Duration::from_millis(40));
    let start = Instant::now();
    db.ok(get("a")).await;
    db.bulk(vec![cell("x", "", "")]).await.unwrap();
    assert!(start.elapsed() >= Duration::from_millis(80));
}
