//! The flush actor, which alone writes to the engine.
//!
//! Commits that arrive during a sync wait in the mailbox and become the next group. Each is validated against the
//! history, which includes the earlier members of its group. Then the group is written and synced as one batch,
//! observers are told, the new snapshot is published, and only then does anybody get an answer: so a loser that
//! tries again sees what it lost to.
//!
//! After a failed write the engine's state is unknown, so the actor refuses all further ones. Reads go on.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use actix::{Actor, ActorContext, Addr, AsyncContext, Context, Handler, Message, System};
use parking_lot::{Mutex, RwLock};
use tokio::sync::{OwnedSemaphorePermit, oneshot};
use yanus_kv_spi::{
    Cell, Commit, CommitObserver, Expectation, KvError, PageLimit, Read, Result, Slice, Version, Write,
};

use crate::engine::Engine;
use crate::history::{History, Lease};
use crate::state::{Head, State, View};

/// A snapshot pins the files of its time, so even an idle store renews it to let go of compacted ones.
const SNAPSHOT_RENEWAL: Duration = Duration::from_secs(1);

pub struct Flusher {
    /// Gone once the actor has been told to close.
    engine: Option<Box<dyn Engine>>,
    state: Arc<State>,
    history: History,
    /// The last version given out. Those of `group` are not yet published.
    version: Version,
    group: Vec<Member>,
    failure: Option<String>,
}

pub struct Request {
    pub job: Job,
    pub reply: Reply,
}

pub enum Job {
    Commit { commit: Commit, reads: ReadSet },
    Bulk(Vec<Write>),
}

/// What a writer has read, and when.
pub struct ReadSet {
    pub snapshot: Version,
    pub slices: Vec<Slice>,
    pub _lease: Lease,
}

pub struct Reply {
    pub sender: oneshot::Sender<Result<()>>,
    /// The back-pressure: an actix mailbox has none that holds.
    pub _permit: OwnedSemaphorePermit,
}

impl Reply {
    fn send(self, outcome: Result<()>) {
        // The caller may have stopped waiting.
        let _ = self.sender.send(outcome);
    }
}

/// Must be the last message sent.
pub struct Close;

struct Flush;

struct Member {
    /// The version that the commit takes and its writes, none if it only checks; or why it was refused.
    verdict: Result<(Version, Vec<Write>)>,
    reply: Reply,
}

impl Flusher {
    /// Starts the actor on a thread of its own, which ends once it has handled [`Close`].
    pub fn spawn(engine: Box<dyn Engine>) -> Result<(Arc<State>, Addr<Self>, JoinHandle<()>)> {
        let (mut history, version) = (History::default(), Version::default());
        let head = RwLock::new(head(&*engine, &mut history, version));
        let state = Arc::new(State { head, observers: Mutex::default(), syncs: 0.into() });
        let flusher =
            Self { engine: Some(engine), state: state.clone(), history, version, group: Vec::new(), failure: None };
        let (sender, receiver) = actix::dev::channel::channel(0);
        let run = move || System::new().block_on(async { Context::with_receiver(receiver).into_future(flusher).await });
        let thread = thread::Builder::new().name("yanus-flush".to_owned()).spawn(run);
        Ok((state, Addr::new(sender), thread.map_err(|error| KvError::Permanent(error.into()))?))
    }

    fn admit(&mut self, commit: Commit, reads: &ReadSet) -> Result<(Version, Vec<Write>)> {
        if self.history.changed_since(reads.snapshot, &reads.slices) {
            return Err(KvError::Conflict);
        }
        for expectation in commit.expectations {
            if !self.holds(expectation)? {
                return Err(KvError::ExpectationFailed);
            }
        }
        self.engine()?;
        if !commit.writes.is_empty() {
            self.version.0 += 1;
            self.history.record(self.version, &commit.writes);
        }
        Ok((self.version, commit.writes))
    }

    fn holds(&mut self, expectation: Expectation) -> Result<bool> {
        Ok(match expectation {
            Expectation::Value { address, value } => {
                self.read_latest(Slice::cell(&address), 1)?.pop().map(|cell| cell.value) == value
            }
            Expectation::Cells { slice, cells } => {
                let stored = self.read_latest(slice, cells.len() + 1)?;
                stored.into_iter().eq(cells.into_iter().map(|cell| Cell { slice: 0, ..cell }))
            }
        })
    }

    /// Reads the latest data, first flushing the group if that writes into the slice.
    fn read_latest(&mut self, slice: Slice, rows: usize) -> Result<Vec<Cell>> {
        if self.history.changed_since(self.view().version, [&slice]) {
            self.flush();
        }
        let read = Read { limit: PageLimit { rows, bytes: usize::MAX }, ..Read::new(vec![slice]) };
        Ok(self.view().snapshot.read(&read)?.cells)
    }

    fn flush(&mut self) {
        let group = std::mem::take(&mut self.group);
        let admitted = group.iter().filter_map(|member| member.verdict.as_ref().ok());
        let commits: Vec<_> = admitted.filter(|(_, writes)| !writes.is_empty()).collect();
        // The last write to a cell comes first, and so survives.
        let mut writes: Vec<&Write> = commits.iter().rev().flat_map(|(_, writes)| writes).collect();
        writes.sort_by_key(|write| &write.address);
        writes.dedup_by_key(|write| &write.address);
        let mut failure = None;
        if !writes.is_empty() {
            let tell = |observer: &dyn CommitObserver| {
                commits.iter().for_each(|(version, writes)| observer.committed(*version, writes));
            };
            failure = self.apply(|engine| engine.write(&writes), tell).err();
        }
        for Member { verdict, reply } in group {
            reply.send(verdict.and_then(|_| match &failure {
                Some(failure) => Err(KvError::Undetermined(failure.to_string().into())),
                None => Ok(()),
            }));
        }
    }

    fn load(&mut self, writes: &[Write]) -> Result<()> {
        self.flush();
        self.engine()?;
        self.version.0 += 1;
        let version = self.version;
        self.history.forget_through(version);
        self.apply(|engine| engine.load(writes), |observer| observer.bulk_written(version))
    }

    /// Writes durably, tells the observers and publishes.
    fn apply(
        &mut self,
        write: impl FnOnce(&mut dyn Engine) -> Result<()>,
        tell: impl Fn(&dyn CommitObserver),
    ) -> Result<()> {
        write(self.engine()?).inspect_err(|error| {
            tracing::error!(%error, "the embedded store failed to write, and takes no more writes");
            self.failure = Some(error.to_string());
        })?;
        let state = self.state.clone();
        state.syncs.fetch_add(1, Ordering::Relaxed);
        let observers = state.observers.lock();
        observers.iter().for_each(|observer| tell(&**observer));
        self.publish();
        Ok(())
    }

    fn publish(&mut self) {
        let Some(engine) = self.engine.as_deref().filter(|_| self.failure.is_none()) else { return };
        let head = head(engine, &mut self.history, self.version);
        // Freeing the old snapshot can take a while, so it happens outside the lock.
        let old = std::mem::replace(&mut *self.state.head.write(), head);
        drop(old);
        self.history.prune();
    }

    fn view(&self) -> Arc<View> {
        self.state.head.read().view.clone()
    }

    /// The engine, if it takes writes.
    fn engine(&mut self) -> Result<&mut dyn Engine> {
        if let Some(failure) = &self.failure {
            return Err(KvError::Permanent(format!("open the store again, since a write failed: {failure}").into()));
        }
        self.engine.as_deref_mut().ok_or(KvError::Closed)
    }
}

fn head(engine: &dyn Engine, history: &mut History, version: Version) -> Head {
    Head { view: Arc::new(View { version, snapshot: engine.snapshot() }), lease: history.lease(version) }
}

impl Actor for Flusher {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        context.run_interval(SNAPSHOT_RENEWAL, |flusher, _| {
            flusher.flush();
            flusher.publish();
        });
    }
}

impl Message for Request {
    type Result = ();
}

impl Handler<Request> for Flusher {
    type Result = ();

    fn handle(&mut self, Request { job, reply }: Request, context: &mut Context<Self>) {
        match job {
            Job::Bulk(writes) => reply.send(self.load(&writes)),
            Job::Commit { commit, reads } => {
                let verdict = self.engine().map(drop).and_then(|()| self.admit(commit, &reads));
                if self.group.is_empty() {
                    // actix delivers this after the messages that are waiting.
                    context.notify(Flush);
                }
                self.group.push(Member { verdict, reply });
            }
        }
    }
}

impl Message for Flush {
    type Result = ();
}

impl Handler<Flush> for Flusher {
    type Result = ();

    fn handle(&mut self, _: Flush, _: &mut Context<Self>) {
        self.flush();
    }
}

impl Message for Close {
    type Result = ();
}

impl Handler<Close> for Flusher {
    type Result = ();

    fn handle(&mut self, _: Close, context: &mut Context<Self>) {
        self.flush();
        if let Some(Err(error)) = self.engine.take().map(Engine::close) {
            tracing::warn!(%error, "the embedded store did not tidy up on closing; no commit is lost");
        }
        self.state.observers.lock().clear();
        context.stop();
    }
}

#[cfg(test)]
mod tests {
    use yanus_kv_spi::{Access, CellAddress, Store, Transaction};

    use super::*;
    use crate::EmbeddedBackend;
    use crate::engine::{Memory, Snapshot};

    /// Applies each batch, and then fails to sync it.
    struct FailingSync(Memory);

    impl Engine for FailingSync {
        fn write(&mut self, writes: &[&Write]) -> Result<()> {
            self.0.write(writes).and(Err(KvError::Permanent("no space left".into())))
        }

        fn snapshot(&self) -> Box<dyn Snapshot> {
            self.0.snapshot()
        }
    }

    #[tokio::test]
    async fn a_failed_sync_is_undetermined_and_stops_writes_but_not_reads() {
        let backend = EmbeddedBackend::on(Box::new(FailingSync(Memory::default()))).unwrap();
        let address = CellAddress { store: Store::Edges, key: "k".into(), column: "c".into() };
        let attempt = async || {
            let mut writer = Transaction::begin(&*backend, Access::ReadWrite).await.unwrap();
            assert_eq!(writer.get(&address).await.unwrap(), None);
            writer.put(address.clone(), "v".into()).unwrap();
            writer.commit().await.unwrap_err()
        };
        assert!(matches!(attempt().await, KvError::Undetermined(_)));
        assert!(matches!(attempt().await, KvError::Permanent(cause) if cause.to_string().contains("no space left")));
    }
}
