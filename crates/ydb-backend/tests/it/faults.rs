//! Each status, lost answers, and commits that land late.

use std::time::Duration;

use futures::future::join_all;
use yanus_kv_spi::{Access, KvError, Result};
use yanus_ydb_backend::ReadMode;
use yanus_ydb_double::{Call, Fault, RandomFaults, Status, Status::*};

use crate::support::{Rig, at, bytes, get, kind};

const RETRIED: [Status; 8] =
    [Aborted, Unavailable, Overloaded, Timeout, BadSession, SessionExpired, Undetermined, SessionBusy];
const FINAL: [Status; 11] = [
    BadRequest,
    Unauthorized,
    InternalError,
    SchemeError,
    GenericError,
    PreconditionFailed,
    AlreadyExists,
    NotFound,
    Cancelled,
    Unsupported,
    ExternalError,
];

async fn counter(rig: &Rig) -> u32 {
    rig.get("counter").await.unwrap().map_or(0, |text| text.parse().unwrap())
}

/// One attempt. The expectation makes it safe in the lock-free modes too.
async fn increment(rig: &Rig) -> Result<()> {
    let mut transaction = rig.begin(Access::ReadWrite).await;
    let old = get(&mut transaction, "counter").await?;
    let new = old.as_ref().map_or(1, |text| text.parse::<u32>().unwrap() + 1);
    transaction.expect(at("counter"), old.as_deref().map(bytes));
    transaction.put(at("counter"), bytes(&new.to_string()))?;
    transaction.commit().await
}

#[tokio::test]
async fn work_that_showed_nothing_yet_is_retried_by_status() {
    for mode in [ReadMode::Auto, ReadMode::SnapshotRo] {
        let rig = Rig::in_mode(mode).await;
        for status in RETRIED.into_iter().chain(FINAL) {
            let name = status.as_str_name();
            rig.double.fail_next(Call::CommitQuery, Fault::Refuse(status));
            let written = rig.put(name, "x").await;
            assert_eq!(rig.get(name).await.unwrap().is_some(), written.is_ok(), "{name}");
            rig.double.fail_next(Call::ReadQuery, Fault::Refuse(status));
            for outcome in [written, rig.get(name).await.map(drop)] {
                assert_eq!(kind(&outcome), if RETRIED.contains(&status) { "ok" } else { "permanent" }, "{name}");
                assert!(outcome.err().is_none_or(|error| error.to_string().contains(name)));
            }
        }
        assert_eq!(rig.double.clear_faults(), 0);
    }
}

#[tokio::test]
async fn a_failure_after_the_first_read_ends_the_transaction_by_status() {
    let rig = Rig::new().await;
    for status in RETRIED.into_iter().chain(FINAL) {
        let expected = match status {
            Aborted => "conflict",
            _ if RETRIED.contains(&status) => "temporary",
            _ => "permanent",
        };
        rig.double.fail_next(Call::CommitQuery, Fault::Refuse(status));
        assert_eq!(kind(&increment(&rig).await), expected, "commit, {status:?}");

        let mut transaction = rig.begin(Access::ReadWrite).await;
        get(&mut transaction, "a").await.unwrap();
        rig.double.fail_next(Call::ReadQuery, Fault::Refuse(status));
        assert_eq!(kind(&get(&mut transaction, "b").await), expected, "read, {status:?}");
        transaction.put(at("counter"), bytes("9")).unwrap();
        assert_eq!(kind(&transaction.commit().await), expected, "commit after a failed read, {status:?}");
    }
    assert_eq!(counter(&rig).await, 0);
}

#[tokio::test]
async fn a_snapshot_that_grew_too_old_is_not_called_a_conflict() {
    let rig = Rig::new().await;
    let mut transaction = rig.begin(Access::ReadOnly).await;
    get(&mut transaction, "a").await.unwrap();
    rig.double.fail_next(Call::ReadQuery, Fault::Refuse(Aborted));
    assert_eq!(kind(&get(&mut transaction, "b").await), "temporary");
}

#[tokio::test]
async fn a_commit_that_went_through_is_reported_so_whatever_the_answer() {
    let rig = Rig::new().await;
    let statuses = [Undetermined, Timeout, Cancelled, InternalError, SessionExpired];
    for (done, fault) in (1..).zip(statuses.map(Fault::FailAfter).into_iter().chain([Fault::LoseReply])) {
        rig.double.fail_next(Call::CommitQuery, fault);
        assert_eq!(kind(&increment(&rig).await), "ok", "{fault:?}");
        assert_eq!(counter(&rig).await, done);
    }
}

#[tokio::test]
async fn a_commit_that_was_given_up_can_no_longer_land() {
    for fault in [Fault::LandLate, Fault::Hang] {
        let rig = Rig::with(|options| options.request_timeout = Duration::from_secs(1)).await;
        rig.double.fail_next(Call::CommitQuery, fault);
        assert_eq!(kind(&increment(&rig).await), "temporary", "{fault:?}");
        assert_eq!(rig.double.held_calls(), 1);
        rig.double.release_held();
        assert_eq!(counter(&rig).await, 0, "{fault:?}");
    }
}

#[tokio::test]
async fn a_late_blind_write_does_not_overwrite_a_later_writer() {
    let rig = Rig::in_mode(ReadMode::SnapshotRo).await;
    rig.double.fail_next(Call::CommitQuery, Fault::LandLate);
    rig.put("a", "earlier").await.unwrap();
    rig.put("a", "later").await.unwrap();
    rig.double.release_held();
    assert_eq!(rig.get("a").await.unwrap().unwrap(), "later");
}

#[tokio::test]
async fn settling_survives_its_own_lost_answer() {
    let rig = Rig::new().await;
    for (fault, outcome, count) in [(Fault::LoseRequest, "temporary", 0), (Fault::LoseReply, "ok", 1)] {
        rig.double.fail_next(Call::CommitQuery, fault);
        rig.double.fail_next(Call::CommitQuery, Fault::LoseReply);
        assert_eq!((kind(&increment(&rig).await), counter(&rig).await), (outcome, count));
    }
}

#[tokio::test]
async fn an_outcome_that_cannot_be_settled_is_reported_as_unknown_and_not_replayed() {
    let rig = Rig::with(|options| options.request_timeout = Duration::from_secs(1)).await;
    rig.double.fail_next(Call::CommitQuery, Fault::LoseReply);
    let faults = vec![Fault::Refuse(Unavailable)];
    rig.double.fail_randomly(RandomFaults { calls: vec![Call::CommitQuery], probability: 1.0, faults });
    assert_eq!(kind(&increment(&rig).await), "undetermined");
    assert_eq!(counter(&rig).await, 1);
}

#[tokio::test]
async fn increments_are_applied_exactly_once_under_random_faults() {
    for mode in [ReadMode::Auto, ReadMode::OnlineRo] {
        let rig = Rig::in_mode(mode).await;
        let mut faults = vec![Fault::LoseRequest, Fault::LoseReply, Fault::LandLate, Fault::Restart];
        faults.extend([Undetermined, Timeout].map(Fault::FailAfter));
        faults.extend(RETRIED.map(Fault::Refuse));
        let calls = vec![Call::ReadQuery, Call::CommitQuery, Call::RollbackTransaction];
        rig.double.fail_randomly(RandomFaults { calls, probability: 0.2, faults });
        let writer = async |_| {
            let mut acknowledged = 0;
            while acknowledged < 15 {
                match increment(&rig).await {
                    Ok(()) => acknowledged += 1,
                    Err(error) => assert!(error.is_retryable(), "{error}"),
                }
                rig.double.release_held();
            }
        };
        join_all((0..3).map(writer)).await;
        rig.double.clear_faults();
        rig.double.release_held();
        assert!(rig.double.counts().faults > 15);
        assert_eq!(counter(&rig).await, 45, "{mode:?}");
    }
}

#[tokio::test]
async fn dead_sessions_and_restarts_go_unnoticed_between_transactions() {
    let rig = Rig::new().await;
    increment(&rig).await.unwrap();
    rig.double.kill_sessions();
    increment(&rig).await.unwrap();
    rig.double.restart();
    increment(&rig).await.unwrap();
    rig.double.advance_clock(Duration::from_secs(700));
    assert_eq!(counter(&rig).await, 3);
}

#[tokio::test]
async fn a_server_that_goes_away_gives_an_error_and_is_used_again_when_it_is_back() {
    let rig = Rig::with(|options| options.request_timeout = Duration::from_secs(1)).await;
    increment(&rig).await.unwrap();
    rig.double.stop();
    assert!(matches!(increment(&rig).await, Err(KvError::Temporary(_))));
    rig.double.restart();
    increment(&rig).await.unwrap();
    assert_eq!(counter(&rig).await, 2);
}

#[tokio::test]
async fn an_overloaded_server_is_asked_only_a_few_times() {
    let rig = Rig::new().await;
    let faults = vec![Fault::Refuse(Overloaded)];
    rig.double.fail_randomly(RandomFaults { calls: vec![Call::ReadQuery], probability: 1.0, faults });
    assert_eq!(kind(&rig.get("a").await), "temporary");
    assert!((2..=10).contains(&rig.take_queries()));
}
