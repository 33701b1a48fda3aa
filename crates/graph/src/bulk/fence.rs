//! Closes the graph for a load, and says what to undo if the load never ends.
//!
//! A writer that is under way fails while the fence is up, since its commit rests on the state cell. If it outlasts the
//! load, it conflicts with the load's writes as with any others.
//!
//! The stored fence is `owner beat lease-ms` and the start and end of the vertex and of the edge numbers. On a remote
//! backend the loader raises `beat` as a sign of life. Another load that sees no change for a whole lease takes the
//! fence over, so no two clocks are ever compared.

use std::ops::Range;
use std::sync::{Arc, Weak};
use std::time::Duration;

use bytes::Bytes;
use tokio::sync::Mutex;
use tokio::time::{Instant, sleep};
use yanus_graph_codec::varint;
use yanus_kv_spi::{Backoff, KvError};

use super::undo::undo;
use super::{Load, LoadError, Phase, Result};
use crate::changes::Event;
use crate::{Graph, GraphError};

const BEATS_PER_LEASE: u32 = 10;

/// The numbers of a load's elements. Nothing else ever has one of them.
#[derive(Clone, Default)]
pub struct Reserved {
    pub vertices: Range<u64>,
    pub edges: Range<u64>,
}

#[derive(Clone)]
struct Record {
    owner: u64,
    beat: u64,
    lease: Duration,
    reserved: Reserved,
}

impl Record {
    fn encode(&self) -> Bytes {
        let Reserved { vertices, edges } = &self.reserved;
        let lease = self.lease.as_millis() as u64;
        let mut out = Vec::new();
        for part in [self.owner, self.beat, lease, vertices.start, vertices.end, edges.start, edges.end] {
            varint::put(&mut out, part);
        }
        out.into()
    }

    fn decode(mut bytes: &[u8]) -> crate::Result<Self> {
        let mut next = || varint::take(&mut bytes);
        let (owner, beat, lease) = (next()?, next()?, Duration::from_millis(next()?));
        Ok(Self { owner, beat, lease, reserved: Reserved { vertices: next()?..next()?, edges: next()?..next()? } })
    }
}

/// Undoes a load that died. On a local backend whoever opens the graph is its only user, so any fence is such a load's.
pub(crate) async fn recover(graph: &Graph) -> crate::Result<()> {
    if graph.features.remote || !graph.fenced.load(std::sync::atomic::Ordering::SeqCst) {
        return Ok(());
    }
    let Some(stored) = graph.fence().await? else { return Ok(()) };
    tracing::warn!("undoing a load that was interrupted; run it again to add its data");
    undo(graph, &Record::decode(&stored)?.reserved).await?;
    swap(graph, Some(&stored), None, None).await.map(drop)
}

/// A fence that this load holds. The signs of life stop with its last clone.
#[derive(Clone)]
pub struct Fence(Arc<Held>);

struct Held {
    graph: Graph,
    /// What is stored, and when that was last known. `None` once the load is settled.
    state: Mutex<Option<(Record, Instant)>>,
}

impl Fence {
    pub async fn raise(load: &Load) -> Result<Self> {
        let (graph, lease) = (&load.graph, load.options.lease);
        let stale = wait_for_turn(load).await?;
        // The dead load's numbers stay recorded until they are undone, in case this load dies too.
        let reserved = stale.as_deref().map(Record::decode).transpose()?.map(|dead| dead.reserved).unwrap_or_default();
        let (record, asked) = (Record { owner: fastrand::u64(..), beat: 0, lease, reserved }, Instant::now());
        if !swap(graph, stale.as_ref(), Some(&record.encode()), None).await? {
            return Err(LoadError::Busy);
        }
        let fence = Self(Arc::new(Held { graph: graph.clone(), state: Mutex::new(Some((record.clone(), asked))) }));
        if graph.features.remote {
            tokio::spawn(show_life(Arc::downgrade(&fence.0), lease / BEATS_PER_LEASE));
        }
        if stale.is_some() {
            tracing::warn!("undoing an earlier load that was interrupted");
            undo(graph, &record.reserved).await.map_err(unsettled)?;
            fence.record(Reserved::default()).await?;
        }
        Ok(fence)
    }

    /// Must succeed before anything with these numbers is written.
    pub async fn record(&self, reserved: Reserved) -> Result<()> {
        self.0.renew(Some(reserved)).await
    }

    /// Makes sure that most of the lease is left, or fails if another load has taken over.
    pub async fn keep(&self) -> Result<()> {
        if self.0.graph.features.remote { self.0.renew(None).await } else { Ok(()) }
    }

    /// Opens the graph again: with the load if it succeeded, and otherwise without. Success may bring an event for
    /// the change log.
    pub async fn settle(self, outcome: Result<Option<Event>>) -> Result<()> {
        let graph = &self.0.graph;
        let failure = match outcome {
            Ok(logged) if self.0.lift(logged.as_ref()).await.map_err(unsettled)? => return Ok(()),
            Ok(_) => LoadError::Displaced,
            Err(failure) => failure,
        };
        // A load that was displaced may have written after its successor's undo, so it undoes too.
        let reserved = self.0.state.lock().await.as_ref().map(|(record, _)| record.reserved.clone());
        let undone = async {
            undo(graph, &reserved.unwrap_or_default()).await?;
            self.0.lift(None).await
        };
        Err(if undone.await.is_ok() { failure } else { unsettled(failure) })
    }
}

impl Held {
    async fn renew(&self, reserved: Option<Reserved>) -> Result<()> {
        let mut state = self.state.lock().await;
        let Some((record, confirmed)) = &mut *state else { return Ok(()) };
        if reserved.is_none() && confirmed.elapsed() < record.lease / BEATS_PER_LEASE {
            return Ok(());
        }
        let reserved = reserved.unwrap_or_else(|| record.reserved.clone());
        let (next, asked) = (Record { beat: record.beat + 1, reserved, ..*record }, Instant::now());
        if !self.replace_own(record, Some(&next.encode()), None).await? {
            return Err(LoadError::Displaced);
        }
        (*record, *confirmed) = (next, asked);
        Ok(())
    }

    /// Returns false if the fence is no longer this load's.
    async fn lift(&self, logged: Option<&Event>) -> crate::Result<bool> {
        let mut state = self.state.lock().await;
        let Some((record, _)) = &*state else { return Ok(true) };
        let lifted = self.replace_own(record, None, logged).await?;
        state.take_if(|_| lifted);
        Ok(lifted)
    }

    /// Goes by the owner, since a renewal that reported a failure may have been stored all the same.
    async fn replace_own(&self, own: &Record, next: Option<&Bytes>, logged: Option<&Event>) -> crate::Result<bool> {
        let mut expected = own.encode();
        while !swap(&self.graph, Some(&expected), next, logged).await? {
            match self.graph.fence().await? {
                Some(stored) if Record::decode(&stored)?.owner == own.owner => expected = stored,
                _ => return Ok(false),
            }
        }
        Ok(true)
    }
}

async fn show_life(held: Weak<Held>, interval: Duration) {
    loop {
        sleep(interval).await;
        let Some(held) = held.upgrade() else { return };
        // Any other failure may pass, and the writer finds out for itself if it does not.
        if let Err(LoadError::Displaced) = held.renew(None).await {
            return;
        }
    }
}

/// Returns once there is no fence, or with the fence of a load that is dead.
async fn wait_for_turn(load: &Load) -> Result<Option<Bytes>> {
    let Some(first) = load.graph.fence().await? else { return Ok(None) };
    if !load.graph.features.remote {
        return Err(LoadError::Busy);
    }
    let (lease, since) = (Record::decode(&first)?.lease, Instant::now());
    while since.elapsed() < lease {
        load.report(Phase::Waiting, since.elapsed().as_secs(), lease.as_secs())?;
        sleep(lease / BEATS_PER_LEASE).await;
        match load.graph.fence().await? {
            None => return Ok(None),
            Some(now) if now != first => return Err(LoadError::Busy),
            Some(_) => {}
        }
    }
    Ok(Some(first))
}

/// [`Graph::swap_fence`], with an unknown outcome resolved by trying again and then reading back.
async fn swap(
    graph: &Graph,
    expected: Option<&Bytes>,
    next: Option<&Bytes>,
    logged: Option<&Event>,
) -> crate::Result<bool> {
    let (mut backoff, mut in_doubt) = (Backoff::new(), false);
    loop {
        match graph.swap_fence(expected, next, logged).await {
            Err(GraphError::Storage(KvError::Undetermined(_))) if graph.features.remote && backoff.wait().await => {
                in_doubt = true
            }
            Ok(false) if in_doubt => {
                let stored = graph.fence().await?;
                // Another load's fence may have followed this one's lifting, or replaced it.
                if next.is_none() && stored.is_some() {
                    return Err(KvError::Undetermined("the load's last step gave no answer".into()).into());
                }
                return Ok(stored.as_ref() == next);
            }
            outcome => return outcome,
        }
    }
}

fn unsettled(cause: impl Into<LoadError>) -> LoadError {
    LoadError::Unsettled(Box::new(cause.into()))
}
