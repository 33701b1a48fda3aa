//! The actor that does upkeep in the background, on a thread of its own.
//!
//! It holds no state that matters: each round starts from the store. A round that fails or panics is logged, and the
//! next one tries again. Stopping drops the round under way, which is as safe as a crash.

use std::sync::Arc;
use std::time::Duration;

use actix::{Actor, ActorFutureExt, AsyncContext, Context, System, WrapFuture};
use tokio::sync::oneshot;
use yanus_kv_spi::KvError;

use crate::engine::Registry;
use crate::index::Index;
use crate::{IndexError, Result};

/// Looking at a local index costs nothing, and at a remote one a query.
const LOCAL_PAUSE: Duration = Duration::from_millis(100);
const REMOTE_PAUSE: Duration = Duration::from_secs(1);
/// Fewer pending documents cost a search little, and wait for one of the rarer thorough rounds.
const WORTH_PACKING: usize = 32;
const THOROUGH_EVERY: u64 = 30;

/// Dropping it stops the actor.
pub struct Keeper {
    stop: oneshot::Sender<()>,
    stopped: oneshot::Receiver<()>,
}

impl Keeper {
    pub fn start(registry: Arc<Registry>, remote: bool) -> Result<Self> {
        let ((stop, told_to_stop), (done, stopped)) = (oneshot::channel(), oneshot::channel());
        let host = move || {
            let pause = if remote { REMOTE_PAUSE } else { LOCAL_PAUSE };
            System::new().block_on(async {
                let _actor = Rounds { registry, pause, round: 0 }.start();
                _ = told_to_stop.await;
            });
            _ = done.send(());
        };
        let thread = std::thread::Builder::new().name("yanus-vectors".to_owned()).spawn(host);
        thread.map_err(|error| KvError::Permanent(error.into()))?;
        Ok(Self { stop, stopped })
    }

    pub async fn stop(self) {
        drop(self.stop);
        _ = self.stopped.await;
    }
}

struct Rounds {
    registry: Arc<Registry>,
    pause: Duration,
    round: u64,
}

impl Actor for Rounds {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.schedule(context);
    }
}

impl Rounds {
    fn schedule(&mut self, context: &mut Context<Self>) {
        self.round += 1;
        let (registry, thorough) = (self.registry.clone(), self.round.is_multiple_of(THOROUGH_EVERY));
        // Servers that were started together should not keep racing each other.
        let pause = self.pause.mul_f64(0.5 + fastrand::f64());
        let round = async move {
            tokio::time::sleep(pause).await;
            for index in registry.indexes().into_iter().filter_map(|index| index.upgrade()) {
                let id = index.keys.index;
                // A task of its own keeps a panic from the actor.
                match actix::spawn(async move { tend(&index, thorough).await }).await {
                    Ok(Ok(()) | Err(IndexError::Storage(KvError::Closed))) => {}
                    Ok(Err(error)) if error.is_retryable() => tracing::debug!(id, %error, "vector upkeep gave way"),
                    Ok(Err(error)) => tracing::warn!(id, %error, "vector upkeep failed"),
                    Err(error) => tracing::error!(id, %error, "vector upkeep crashed"),
                }
            }
        };
        context.spawn(round.into_actor(self).map(|(), actor, context| actor.schedule(context)));
    }
}

async fn tend(index: &Index, thorough: bool) -> Result<()> {
    let Ok(_turn) = index.upkeep.try_lock() else { return Ok(()) };
    let view = index.latest_view().await?;
    if thorough || view.pending.len() >= WORTH_PACKING {
        index.pass(view).await?;
    }
    Ok(())
}
