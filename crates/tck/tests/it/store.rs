//! The store suites on the embedded backend, and on wrappers that show what the suites can tell apart.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use yanus_kv_spi::{Backend, CountingBackend};
use yanus_tck::store::{BackendFactory, InMemory, OnDisk, Outcome, Report, Storage, run, table};

fn assert_no_failure(report: Report) {
    assert!(!report.cases.is_empty());
    assert!(report.failures().next().is_none(), "{}", table(&[report]));
}

#[tokio::test(flavor = "multi_thread")]
async fn memory_skips_only_what_needs_a_reopen() {
    let report = run(&InMemory, "").await;
    let skipped = report.cases.iter().filter(|case| matches!(case.outcome, Outcome::Skipped(_)));
    assert_eq!(skipped.count(), 11);
    assert_no_failure(report);
}

#[tokio::test(flavor = "multi_thread")]
async fn disk_passes_every_case() {
    let report = run(&OnDisk, "").await;
    assert!(report.cases.iter().all(|case| case.outcome == Outcome::Passed), "{}", table(&[report]));
}

#[tokio::test(flavor = "multi_thread")]
async fn guards_keep_their_promises_on_a_lock_free_store() {
    assert_no_failure(run(&LockFree, "mode semantics").await);
}

#[tokio::test(flavor = "multi_thread")]
async fn transactions_match_the_model_over_short_pages() {
    assert_no_failure(run(&LockFree, "byte order and model").await);
}

#[tokio::test(flavor = "multi_thread")]
async fn the_isolation_suite_catches_a_lock_free_store() {
    let report = run(&LockFree, "isolation").await;
    let failed: Vec<&str> = report.failures().map(|failure| failure.case.as_str()).collect();
    for anomaly in ["a_lost_update_is_refused", "write_skew_is_refused", "a_phantom_key_is_noticed"] {
        assert!(failed.contains(&anomaly), "{anomaly} is not among {failed:?}");
    }
    assert!(table(&[report]).contains("FAILED on lock-free: isolation: write_skew_is_refused"));
}

/// The memory store, posing as a lock-free one whose pages end early.
struct LockFree;

#[async_trait]
impl BackendFactory for LockFree {
    fn name(&self) -> String {
        "lock-free".to_owned()
    }

    async fn create(&self) -> Result<Box<dyn Storage>> {
        Ok(Box::new(Self))
    }
}

#[async_trait]
impl Storage for LockFree {
    async fn open(&self, mode: Option<&str>) -> Result<Arc<dyn Backend>> {
        Ok(Arc::new(CountingBackend::new(InMemory.open(mode).await?).lock_free().short_pages(3)))
    }

    async fn clear(&self) -> Result<()> {
        Ok(())
    }
}
