//! Groups, versions and observers.

use std::pin::Pin;
use std::sync::{Arc, Weak, mpsc};
use std::task::{Context, Waker};

use parking_lot::Mutex;
use tempfile::TempDir;
use yanus_embedded_backend::{EmbeddedBackend, EmbeddedOptions};
use yanus_kv_spi::{Access, Backend, CommitObserver, KvError, Result, Transaction, Version, Write};

use crate::{at, everything, numbered, put, rows, values, writer};

/// Holds the flush actor inside one commit, as a slow sync would.
struct Gate {
    reached: mpsc::Sender<()>,
    opened: Mutex<mpsc::Receiver<()>>,
}

impl CommitObserver for Gate {
    fn committed(&self, _: Version, _: &[Write]) {
        let _ = self.reached.send(());
        let _ = self.opened.lock().recv();
    }

    fn bulk_written(&self, _: Version) {}
}

/// Polls once, which is enough to put a commit in the mailbox.
fn start<F: Future>(future: F) -> Pin<Box<F>> {
    let mut future = Box::pin(future);
    assert!(future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
    future
}

/// Sends the commits, in order, while an earlier one is being written.
async fn commit_together(backend: &EmbeddedBackend, writers: Vec<Transaction>) -> Vec<Result<()>> {
    let ((reached, arrival), (open, opened)) = (mpsc::channel(), mpsc::channel());
    backend.observe(Arc::new(Gate { reached, opened: Mutex::new(opened) }));
    let mut earlier = writer(backend).await;
    earlier.delete(at("earlier", "")).unwrap();
    let earlier = start(earlier.commit());
    arrival.recv().unwrap();
    let waiting: Vec<_> = writers.into_iter().map(|writer| start(writer.commit())).collect();
    drop(open);
    earlier.await.unwrap();
    let mut outcomes = Vec::new();
    for commit in waiting {
        outcomes.push(commit.await);
    }
    outcomes
}

async fn on_disk() -> (TempDir, Arc<EmbeddedBackend>) {
    let directory = TempDir::new().unwrap();
    let backend = EmbeddedBackend::open(&directory, EmbeddedOptions::default()).await.unwrap();
    (directory, backend)
}

#[tokio::test]
async fn thirty_two_writers_share_one_sync() {
    let (_directory, backend) = on_disk().await;
    let mut writers = Vec::new();
    for write in numbered(32, "grouped") {
        let mut writer = writer(&*backend).await;
        writer.get(&write.address).await.unwrap();
        writer.put(write.address, "grouped".into()).unwrap();
        writers.push(writer);
    }
    assert!(commit_together(&backend, writers).await.iter().all(Result::is_ok));
    assert_eq!(backend.syncs(), 2);
    assert_eq!(values(&*backend, everything()).await.len(), 32);
}

#[tokio::test]
async fn members_of_one_group_see_each_other() {
    let (_directory, backend) = on_disk().await;
    let cell = at("a", "x");
    let mut writers = Vec::new();
    for value in ["first", "blind", "stale read", "stale expectation", "fresh expectation"] {
        let mut writer = writer(&*backend).await;
        match value {
            "stale read" => drop(writer.get(&cell).await.unwrap()),
            "stale expectation" => writer.expect(cell.clone(), Some("first".into())),
            "fresh expectation" => writer.expect(cell.clone(), Some("blind".into())),
            _ => {}
        }
        writer.put(cell.clone(), value.into()).unwrap();
        writers.push(writer);
    }
    let outcomes = commit_together(&backend, writers).await;
    assert!(
        matches!(outcomes[..], [Ok(()), Ok(()), Err(KvError::Conflict), Err(KvError::ExpectationFailed), Ok(())]),
        "{outcomes:?}"
    );
    assert_eq!(values(&*backend, rows(&["a"])).await, ["fresh expectation"]);
}

/// Notes each version, its number of writes, and the version that a new snapshot has meanwhile.
struct Recorder {
    backend: Weak<EmbeddedBackend>,
    seen: Mutex<Vec<(u64, Option<usize>, u64)>>,
}

impl Recorder {
    fn note(&self, version: Version, writes: Option<usize>) {
        let backend = self.backend.upgrade().unwrap();
        let begun = backend.begin(Access::ReadOnly).as_mut().poll(&mut Context::from_waker(Waker::noop()));
        let std::task::Poll::Ready(Ok(session)) = begun else { panic!("beginning had to wait") };
        self.seen.lock().push((version.0, writes, session.version().unwrap().0));
    }
}

impl CommitObserver for Recorder {
    fn committed(&self, version: Version, writes: &[Write]) {
        self.note(version, Some(writes.len()));
    }

    fn bulk_written(&self, version: Version) {
        self.note(version, None);
    }
}

#[tokio::test]
async fn observers_hear_of_each_version_before_a_snapshot_has_it() {
    let backend = EmbeddedBackend::in_memory().await.unwrap();
    let recorder = Arc::new(Recorder { backend: Arc::downgrade(&backend), seen: Mutex::default() });
    assert!(backend.observe(recorder.clone()));
    put(&*backend, [at("a", "x"), at("a", "y")]).await;
    let mut refused = writer(&*backend).await;
    refused.put(at("b", "x"), "never".into()).unwrap();
    refused.expect(at("a", "x"), None);
    refused.commit().await.unwrap_err();
    backend.bulk_write(numbered(3, "bulk")).await.unwrap();
    put(&*backend, [at("b", "x")]).await;
    assert_eq!(*recorder.seen.lock(), [(1, Some(2), 0), (2, None, 1), (3, Some(1), 2)]);
    assert_eq!(writer(&*backend).await.version(), Some(Version(3)));
}

#[tokio::test]
async fn a_bulk_write_fails_open_writers_and_leaves_readers_their_snapshot() {
    let (_directory, backend) = on_disk().await;
    for count in [3, 5000] {
        let mut early = writer(&*backend).await;
        let last = numbered(count, "").pop().unwrap().address;
        backend.bulk_write(numbered(count, "bulk")).await.unwrap();
        assert_eq!(early.get(&last).await.unwrap(), None);
        early.put(at("a", "x"), "late".into()).unwrap();
        assert!(matches!(early.commit().await, Err(KvError::Conflict)));
    }
}

#[tokio::test]
async fn unsorted_or_repeated_bulk_cells_are_refused() {
    let (_directory, backend) = on_disk().await;
    for source in [0, 1] {
        let mut writes = numbered(5000, "bulk");
        writes[2] = writes[source].clone();
        assert!(matches!(backend.bulk_write(writes).await, Err(KvError::Invalid(_))));
    }
    assert_eq!(backend.syncs(), 0);
}
