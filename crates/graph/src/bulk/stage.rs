//! Runs one stage of a load as an actor on a thread of its own.
//!
//! A mailbox's capacity holds no sender back, so the actor acknowledges each batch and the sender waits while too many
//! are unacknowledged. A stage that fails or panics handles nothing more, and its sender hears so at the next wait.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use actix::{Actor, Addr, Context, Handler, Message, System};

use super::{LoadError, Result};

/// The plain logic of a stage. It may block.
pub trait Worker: Send + Unpin + 'static {
    type Batch: Send + 'static;

    fn take(&mut self, batch: Self::Batch) -> Result<()>;
}

/// Dropping it waits for the batches that were sent.
pub struct Stage<W: Worker> {
    actor: Addr<Shell<W>>,
    acknowledgements: Receiver<Result<()>>,
    unacknowledged: usize,
    depth: usize,
    system: System,
    thread: Option<JoinHandle<()>>,
}

impl<W: Worker> Stage<W> {
    /// At most `depth` batches are with the stage at once.
    pub fn start(name: &str, depth: usize, worker: W) -> Result<Self> {
        let (acknowledge, acknowledgements) = channel();
        let (announce, started) = channel();
        let host = move || {
            let runner = System::new();
            let actor = runner.block_on(async { Shell { worker: Some(worker), acknowledge }.start() });
            if announce.send((actor, System::current())).is_ok() {
                _ = runner.run();
            }
        };
        let thread = std::thread::Builder::new().name(format!("yanus-load-{name}")).spawn(host);
        let thread = thread.map_err(|error| yanus_kv_spi::KvError::Permanent(error.into()))?;
        let (actor, system) = started.recv().map_err(|_| LoadError::Stopped)?;
        Ok(Self { actor, acknowledgements, unacknowledged: 0, depth, system, thread: Some(thread) })
    }

    pub fn send(&mut self, batch: W::Batch) -> Result<()> {
        self.wait_until(self.depth - 1)?;
        self.unacknowledged += 1;
        self.actor.do_send(Take(batch));
        Ok(())
    }

    /// Waits for every batch, and gives the worker back.
    pub fn finish(mut self) -> Result<W> {
        self.wait_until(0)?;
        let (reply, worker) = channel();
        self.actor.do_send(Finish(reply));
        worker.recv().map_err(|_| LoadError::Stopped)
    }

    fn wait_until(&mut self, unacknowledged: usize) -> Result<()> {
        while self.unacknowledged > unacknowledged {
            self.unacknowledged -= 1;
            self.acknowledgements.recv().map_err(|_| LoadError::Stopped)??;
        }
        Ok(())
    }
}

impl<W: Worker> Drop for Stage<W> {
    fn drop(&mut self) {
        // A write that was still under way could land after the undo that follows.
        while self.wait_until(0).is_err() {}
        self.system.stop();
        _ = self.thread.take().map(JoinHandle::join);
    }
}

struct Shell<W> {
    worker: Option<W>,
    acknowledge: Sender<Result<()>>,
}

impl<W: Worker> Actor for Shell<W> {
    type Context = Context<Self>;
}

struct Take<B>(B);

impl<B> Message for Take<B> {
    type Result = ();
}

impl<W: Worker> Handler<Take<W::Batch>> for Shell<W> {
    type Result = ();

    fn handle(&mut self, Take(batch): Take<W::Batch>, _: &mut Context<Self>) {
        let outcome = self.worker.as_mut().map_or(Err(LoadError::Stopped), |worker| worker.take(batch));
        if outcome.is_err() {
            self.worker = None;
        }
        _ = self.acknowledge.send(outcome);
    }
}

struct Finish<W>(Sender<W>);

impl<W> Message for Finish<W> {
    type Result = ();
}

impl<W: Worker> Handler<Finish<W>> for Shell<W> {
    type Result = ();

    fn handle(&mut self, Finish(reply): Finish<W>, _: &mut Context<Self>) {
        _ = self.worker.take().map(|worker| reply.send(worker));
    }
}
