//! Writes through `BulkUpsert`.

use yanus_kv_spi::{Access, Backend, Write};
use yanus_ydb_double::{Call, Fault, Status};

use crate::support::{Rig, at, bytes, grid, kind};

#[tokio::test]
async fn batches_are_cut_by_bytes_and_deletions_follow() {
    let rig = Rig::new().await;
    let writes = grid(50, 1, &[7; 100_000]);
    rig.backend.bulk_write(writes.clone()).await.unwrap();
    let counts = rig.double.counts();
    assert_eq!((counts.of(Call::BulkUpsert), counts.queries()), (5, 0));
    assert!(counts.largest_request_bytes < 1_100_000);
    let deletions = writes.into_iter().skip(1).map(|write| Write { value: None, ..write });
    rig.backend.bulk_write(deletions.collect()).await.unwrap();
    assert_eq!(rig.stored_cells().await, 1);
}

#[tokio::test]
async fn a_half_applied_batch_is_sent_again_or_reported_as_partial() {
    for (status, outcome, stored) in [(Status::Overloaded, "ok", 10), (Status::GenericError, "undetermined", 5)] {
        let rig = Rig::new().await;
        rig.double.fail_next(Call::BulkUpsert, Fault::HalfApply(status));
        assert_eq!(kind(&rig.backend.bulk_write(grid(10, 1, b"v")).await), outcome);
        assert_eq!(rig.stored_cells().await, stored);
    }
}

#[tokio::test]
async fn batch_loading_leaves_compare_and_set_and_bookkeeping_atomic() {
    let rig = Rig::with(|options| options.batch_loading = true).await;
    assert!(!rig.backend.features().serializable);
    for (access, expected_absent, call) in [
        (Access::ReadWrite, "a", Call::CommitQuery),
        (Access::ReadWrite, "other", Call::BulkUpsert),
        (Access::Serializable, "other", Call::CommitQuery),
    ] {
        let mut transaction = rig.begin(access).await;
        transaction.expect(at(expected_absent), None);
        transaction.put(at("a"), bytes("1")).unwrap();
        rig.double.reset_counts();
        transaction.commit().await.unwrap();
        let counts = rig.double.counts();
        assert_eq!((counts.of(call), counts.of(Call::BulkUpsert) + counts.of(Call::CommitQuery)), (1, 1));
    }
}
