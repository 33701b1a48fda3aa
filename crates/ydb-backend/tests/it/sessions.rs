//! The session limit, abandoned calls, and closing.

use std::time::Duration;

use futures::future::try_join_all;
use yanus_kv_spi::{Access, Backend, Transaction};
use yanus_ydb_double::{Call, Fault};

use crate::support::{Rig, at, bytes, eventually, get, kind};

async fn small_pool(size: usize, wait: Duration) -> Rig {
    Rig::with(|options| (options.session_pool_max, options.session_acquire_timeout) = (size, wait)).await
}

async fn hold(rig: &Rig, count: usize) -> Vec<Transaction> {
    let mut held = Vec::new();
    for _ in 0..count {
        let mut transaction = rig.begin(Access::ReadWrite).await;
        get(&mut transaction, "a").await.unwrap();
        held.push(transaction);
    }
    held
}

#[tokio::test]
async fn a_full_pool_is_a_temporary_error_that_names_the_setting() {
    let rig = small_pool(2, Duration::from_millis(200)).await;
    let held = hold(&rig, 2).await;
    for outcome in [rig.get("a").await.map(drop), rig.put("a", "1").await] {
        assert_eq!(kind(&outcome), "temporary");
        assert!(outcome.unwrap_err().to_string().contains("within 200ms; session-pool-max is 2"));
    }
    assert_eq!(rig.double.open_sessions(), 2);
    drop(held);
    eventually(|| rig.double.open_transactions() == 0).await;
    rig.put("a", "1").await.unwrap();
}

#[tokio::test]
async fn bookkeeping_gets_a_session_while_callers_hold_all_they_may() {
    for (size, callers) in [(8, 7), (1, 1)] {
        let rig = small_pool(size, Duration::from_millis(200)).await;
        let _held = hold(&rig, callers).await;
        assert_eq!(kind(&rig.get("a").await), "temporary");
        get(&mut rig.begin(Access::Serializable).await, "a").await.unwrap();
    }
}

#[tokio::test]
async fn one_session_is_enough_for_many_callers_and_for_settling() {
    let rig = small_pool(1, Duration::from_secs(60)).await;
    rig.double.fail_next(Call::CommitQuery, Fault::LoseReply);
    let caller = async |key: u32| {
        rig.put(&key.to_string(), "x").await?;
        rig.get(&key.to_string()).await
    };
    assert!(try_join_all((0..20).map(caller)).await.unwrap().iter().all(Option::is_some));
}

#[tokio::test]
async fn an_abandoned_read_does_not_answer_the_next_one() {
    let rig = Rig::new().await;
    rig.put("slow", "1").await.unwrap();
    rig.put("next", "2").await.unwrap();
    let mut transaction = hold(&rig, 1).await.remove(0);
    rig.double.fail_next(Call::ReadQuery, Fault::Hang);
    tokio::select! {
        _ = get(&mut transaction, "slow") => panic!("the read should hang"),
        () = eventually(|| rig.double.held_calls() == 1) => rig.double.release_held(),
    }
    assert_eq!(get(&mut transaction, "next").await.unwrap().unwrap(), "2");
}

#[tokio::test]
async fn closing_finishes_the_commit_under_way_and_frees_every_session() {
    let rig = Rig::new().await;
    let mut open = hold(&rig, 1).await.remove(0);
    rig.double.fail_next(Call::CommitQuery, Fault::Delay(Duration::from_millis(200)));
    let closing = async {
        eventually(|| rig.double.counts().of(Call::CommitQuery) == 1).await;
        rig.backend.close().await
    };
    tokio::try_join!(rig.put("b", "1"), closing).unwrap();
    eventually(|| rig.double.open_sessions() == 0).await;
    assert_eq!(kind(&rig.backend.begin(Access::ReadOnly).await), "closed");
    assert_eq!(kind(&get(&mut open, "b").await), "closed");
    open.put(at("a"), bytes("1")).unwrap();
    assert_eq!(kind(&open.commit().await), "closed");
}
