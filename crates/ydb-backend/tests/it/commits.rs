//! How many queries a commit takes, and that a large one is still atomic.

use std::time::Duration;

use yanus_kv_spi::{Access, Backend, CellAddress, Commit, Result, Store, Write};
use yanus_ydb_double::{Call, Fault, Status};

use crate::support::{Rig, at, bytes, get, grid, kind};

async fn commit(rig: &Rig, writes: Vec<Write>) -> Result<()> {
    rig.backend.begin(Access::ReadWrite).await?.commit(Commit { writes, expectations: Vec::new() }).await
}

#[tokio::test]
async fn every_small_commit_is_one_query_of_the_same_text() {
    let rig = Rig::new().await;
    rig.put("blind", "1").await.unwrap();
    let mut transaction = rig.begin(Access::ReadWrite).await;
    for store in Store::ALL {
        transaction.put(CellAddress { store, ..at("'; DROP TABLE x; --") }, bytes("`")).unwrap();
    }
    transaction.delete(at("blind")).unwrap();
    transaction.commit().await.unwrap();
    let counts = rig.double.counts();
    assert_eq!(Vec::from_iter(counts.calls), [(Call::CommitQuery, 2)]);
    assert_eq!(counts.texts.len(), 1);
}

#[tokio::test]
async fn expecting_what_was_read_adds_no_query() {
    let rig = Rig::new().await;
    for (expected, outcome, queries) in [(None, "ok", 1), (Some("1"), "ok", 1), (Some("2"), "expectation failed", 1)] {
        let mut transaction = rig.begin(Access::ReadWrite).await;
        get(&mut transaction, "a").await.unwrap();
        rig.take_queries();
        transaction.expect(at("a"), expected.map(bytes));
        transaction.put(at("a"), bytes("1")).unwrap();
        assert_eq!((kind(&transaction.commit().await), rig.take_queries()), (outcome, queries));
    }
}

#[tokio::test]
async fn just_under_sixteen_megabytes_take_one_query() {
    let rig = Rig::new().await;
    commit(&rig, grid(159, 1, &[7; 100_000])).await.unwrap();
    assert_eq!(rig.take_queries(), 1);
}

#[tokio::test]
async fn a_commit_past_the_parameter_limit_is_cut_and_stays_atomic() {
    let rig = Rig::new().await;
    let writes = grid(52, 1, &vec![7; 1 << 20]);
    let stored = || rig.double.table("/local/yanus/edgestore").unwrap().shard_rows.iter().sum::<usize>();
    rig.double.fail_next(Call::CommitQuery, Fault::Refuse(Status::GenericError));
    assert_eq!(kind(&commit(&rig, writes.clone()).await), "permanent");
    assert_eq!((rig.take_queries(), stored()), (4, 0));
    commit(&rig, writes).await.unwrap();
    assert_eq!((rig.take_queries(), stored()), (4, 52));
}

#[tokio::test]
async fn cells_up_to_the_limits_are_stored_and_larger_ones_are_refused_unsent() {
    let rig = Rig::new().await;
    let features = rig.backend.features();
    let sized = |key: usize, value: usize| {
        let address = CellAddress { store: Store::Edges, key: vec![1; key].into(), column: bytes("") };
        vec![Write { address, value: Some(vec![2; value].into()) }]
    };
    for writes in [sized(features.max_key_bytes + 1, 0), sized(1, features.max_value_bytes + 1), sized(0, 0)] {
        assert_eq!(kind(&commit(&rig, writes.clone()).await), "invalid");
        assert_eq!(kind(&rig.backend.bulk_write(writes).await), "invalid");
    }
    assert!(rig.double.counts().calls.is_empty());
    commit(&rig, sized(features.max_key_bytes, features.max_value_bytes)).await.unwrap();
    assert_eq!(rig.stored_cells().await, 1);
}

#[tokio::test]
async fn markers_outlive_the_longest_query_and_then_expire() {
    let rig = Rig::new().await;
    rig.put("a", "1").await.unwrap();
    let markers = || rig.double.table("/local/yanus/yanus_commits").unwrap().shard_rows.iter().sum::<usize>();
    rig.double.advance_clock(Duration::from_secs(2 * 3600 + 60));
    assert_eq!(markers(), 1);
    rig.double.advance_clock(Duration::from_secs(2 * 3600));
    assert_eq!(markers(), 0);
    assert_eq!(rig.get("a").await.unwrap().unwrap(), "1");
}
