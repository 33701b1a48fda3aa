//! The actor that owns the client. It starts transaction actors, and runs the calls that belong to no open
//! transaction: slice batches of the lock-free modes, bulk batches and schema calls. Each is a task of its own, so
//! they overlap.

use std::sync::Arc;
use std::time::Duration;

use actix::{Actor, Addr, Context, Handler, Message, ResponseFuture};
use futures::future::BoxFuture;
use ydb::{Client, TxMode, YdbResult};

use super::{TransactionActor, stopped, within};
use crate::YdbOptions;
use crate::failure::Failure;
use crate::pool::Permit;

pub struct Worker {
    pub client: Client,
    pub options: Arc<YdbOptions>,
}

impl Actor for Worker {
    type Context = Context<Self>;
}

pub struct Begin {
    pub mode: TxMode,
    pub permit: Permit,
}

impl Message for Begin {
    type Result = Addr<TransactionActor>;
}

impl Handler<Begin> for Worker {
    type Result = Addr<TransactionActor>;

    fn handle(&mut self, Begin { mode, permit }: Begin, _: &mut Context<Self>) -> Self::Result {
        TransactionActor::new(&self.client, self.options.clone(), mode, permit).start()
    }
}

type Call<T> = Box<dyn FnOnce(&Client) -> BoxFuture<'static, YdbResult<T>> + Send>;

pub struct Job<T> {
    pub patience: Duration,
    pub call: Call<T>,
}

impl<T: 'static> Message for Job<T> {
    type Result = Result<T, Failure>;
}

impl<T: Send + 'static> Handler<Job<T>> for Worker {
    type Result = ResponseFuture<Result<T, Failure>>;

    fn handle(&mut self, job: Job<T>, _: &mut Context<Self>) -> Self::Result {
        let (call, options) = ((job.call)(&self.client), self.options.clone());
        let task = tokio::spawn(async move { within(job.patience, &options.auth, call).await });
        Box::pin(async move { task.await.map_err(stopped)? })
    }
}
