//! What a transaction sees, and what it conflicts with, in each mode.

use yanus_kv_spi::{Access, Backend, Read, Slice, Tracking, Transaction};
use yanus_ydb_backend::ReadMode;

use crate::support::{Rig, at, bytes, get, kind};

async fn read_as(transaction: &mut Transaction, key: &str, tracking: Tracking) -> usize {
    let read = Read { tracking, ..Read::new(vec![Slice::cell(&at(key))]) };
    transaction.read_all(read).await.unwrap().len()
}

/// Reads a cell, lets another writer change it, and commits a write to a second cell.
async fn race(rig: &Rig, access: Access, tracking: Tracking) -> &'static str {
    rig.put("read", "before").await.unwrap();
    let mut transaction = rig.begin(access).await;
    read_as(&mut transaction, "read", tracking).await;
    rig.put("read", "after").await.unwrap();
    transaction.put(at("written"), bytes("x")).unwrap();
    kind(&transaction.commit().await)
}

#[tokio::test]
async fn only_the_lock_free_modes_see_later_commits() {
    for mode in ReadMode::ALL {
        let rig = Rig::in_mode(mode).await;
        assert_eq!(rig.backend.features().serializable, !mode.is_lock_free());
        for access in [Access::ReadOnly, Access::ReadWrite] {
            rig.put("a", "old").await.unwrap();
            let mut transaction = rig.begin(access).await;
            get(&mut transaction, "other").await.unwrap();
            assert_eq!(rig.double.open_transactions() == 0, mode.is_lock_free(), "{mode:?}");
            rig.put("a", "new").await.unwrap();
            let seen = get(&mut transaction, "a").await.unwrap().unwrap();
            assert_eq!(seen, if mode.is_lock_free() { "new" } else { "old" }, "{mode:?} {access:?}");
            transaction.commit().await.unwrap();
        }
    }
}

#[tokio::test]
async fn what_a_changed_read_does_to_a_commit() {
    for mode in ReadMode::ALL {
        let rig = Rig::in_mode(mode).await;
        let (tracked, guarded) =
            if mode.is_lock_free() { ("ok", "expectation failed") } else { ("conflict", "conflict") };
        assert_eq!(race(&rig, Access::ReadWrite, Tracking::Tracked).await, tracked, "{mode:?}");
        assert_eq!(race(&rig, Access::ReadWrite, Tracking::Guarded).await, guarded, "{mode:?}");
        assert_eq!(race(&rig, Access::Serializable, Tracking::Tracked).await, "conflict", "{mode:?}");
        for access in [Access::ReadWrite, Access::Serializable] {
            assert_eq!(race(&rig, access, Tracking::Untracked).await, "ok", "{mode:?} {access:?}");
        }
    }
}

#[tokio::test]
async fn bookkeeping_stays_serializable_under_batch_loading() {
    let rig = Rig::with(|options| options.batch_loading = true).await;
    assert_eq!(race(&rig, Access::Serializable, Tracking::Tracked).await, "conflict");
    assert_eq!(race(&rig, Access::ReadWrite, Tracking::Guarded).await, "expectation failed");
    assert_eq!(rig.get("written").await.unwrap(), None);
    assert_eq!(race(&rig, Access::ReadWrite, Tracking::Tracked).await, "ok");
}

#[tokio::test]
async fn expected_values_hold_in_every_mode() {
    for (mode, batch_loading) in ReadMode::ALL.map(|mode| (mode, false)).into_iter().chain([(ReadMode::Auto, true)]) {
        let rig = Rig::with(|options| (options.read_mode, options.batch_loading) = (mode, batch_loading)).await;
        for (value, outcome) in [("first", "ok"), ("second", "expectation failed")] {
            let mut transaction = rig.begin(Access::ReadWrite).await;
            transaction.expect(at("name"), None);
            transaction.put(at("name"), bytes(value)).unwrap();
            assert_eq!(kind(&transaction.commit().await), outcome, "{mode:?}");
        }
        assert_eq!(rig.get("name").await.unwrap().unwrap(), "first");
    }
}

#[tokio::test]
async fn an_expectation_without_writes_is_checked_against_the_latest_data() {
    let rig = Rig::new().await;
    let mut transaction = rig.begin(Access::ReadWrite).await;
    assert_eq!(get(&mut transaction, "a").await.unwrap(), None);
    rig.put("a", "new").await.unwrap();
    transaction.expect(at("a"), None);
    assert_eq!(kind(&transaction.commit().await), "expectation failed");
}

#[tokio::test]
async fn only_stale_reads_lag_and_never_guarded_or_bookkeeping_ones() {
    for mode in ReadMode::ALL {
        let rig = Rig::in_mode(mode).await;
        rig.double.pause_replication(true);
        rig.put("a", "new").await.unwrap();
        assert_eq!(rig.get("a").await.unwrap().is_none(), mode == ReadMode::StaleRo, "{mode:?}");
        assert_eq!(read_as(&mut rig.begin(Access::ReadWrite).await, "a", Tracking::Guarded).await, 1);
        assert_eq!(read_as(&mut rig.begin(Access::Serializable).await, "a", Tracking::Tracked).await, 1);
    }
}
