//! The actor that owns the client and runs calls that belong to no open transaction: slice batches of the lock-free
//! modes, bulk batches and schema calls. Each runs as a task of its own, so they overlap.

use std::sync::Arc;
use std::time::Duration;

use actix::{Actor, Context, Handler, Message, ResponseFuture};
use futures::future::BoxFuture;
use ydb::{Client, YdbResult};

use super::{stopped, within};
use crate::Auth;
use crate::failure::Failure;

pub struct Worker {
    pub client: Arc<Client>,
    pub auth: Auth,
}

impl Actor for Worker {
    type Context = Context<Self>;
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
        let (client, auth) = (self.client.clone(), self.auth.clone());
        let task = tokio::spawn(async move { within(job.patience, &auth, (job.call)(&client)).await });
        Box::pin(async move { task.await.map_err(stopped)? })
    }
}
