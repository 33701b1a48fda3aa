//! The actor that follows a log for one subscription.
//!
//! It reads one batch ahead of its subscriber and no further. It ends when the subscription is dropped, or after it
//! has delivered an error that retrying did not cure.

use std::thread;
use std::time::Duration;

use actix::{Actor, ActorContext, ActorFutureExt, AsyncContext, Context, System, WrapFuture};
use tokio::sync::mpsc;
use tokio::time::timeout;
use yanus_kv_spi::{KvError, Result};

use super::{Log, Message};

const BATCH: usize = 1024;
/// How soon an append by another process is noticed.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// The messages of a log, in order and each once.
pub struct Subscription(mpsc::Receiver<Result<Vec<Message>>>);

impl Subscription {
    /// Waits for the next messages, of which there is at least one. Cancelling the wait loses none.
    pub async fn next_batch(&mut self) -> Result<Vec<Message>> {
        self.0.recv().await.unwrap_or(Err(KvError::Closed))
    }
}

pub(super) fn spawn(log: Log, position: u64) -> Result<Subscription> {
    let (subscriber, batches) = mpsc::channel(1);
    let reader = LogReader { log, position, subscriber };
    let run = move || System::new().block_on(async { Context::new().into_future(reader).await });
    thread::Builder::new().name("yanus-log".to_owned()).spawn(run).map_err(|error| KvError::Permanent(error.into()))?;
    Ok(Subscription(batches))
}

#[derive(Clone)]
struct LogReader {
    log: Log,
    position: u64,
    subscriber: mpsc::Sender<Result<Vec<Message>>>,
}

impl Actor for LogReader {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.follow(context);
    }
}

impl LogReader {
    fn follow(&mut self, context: &mut Context<Self>) {
        context.spawn(self.clone().deliver().into_actor(self).map(|next, reader, context| match next {
            Some(position) => {
                reader.position = position;
                reader.follow(context);
            }
            None => context.stop(),
        }));
    }

    /// Delivers one batch, or waits a while for one. Returns where to go on from, if at all.
    async fn deliver(self) -> Option<u64> {
        let slot = self.subscriber.reserve().await.ok()?;
        let mut appended = self.log.appended.subscribe();
        let batch = self.log.read(self.position, BATCH).await;
        if batch.as_ref().is_ok_and(Vec::is_empty) {
            tokio::select! {
                _ = timeout(POLL_INTERVAL, appended.changed()) => return Some(self.position),
                () = self.subscriber.closed() => return None,
            }
        }
        let next = batch.as_ref().ok().and_then(|messages| messages.last()).map(|last| last.position + 1);
        slot.send(batch);
        next
    }
}
