//! The actor that owns one open YDB transaction.
//!
//! The SDK lends a transaction only to a callback, so a task waits inside that callback for the actor's queries.
//! The actor ends when its address is dropped; the task then rolls back, and nobody waits for that.

use std::sync::Arc;
use std::time::Duration;

use actix::{Actor, ActorFutureExt, AtomicResponse, Context, Handler, Message, WrapFuture};
use futures::future::BoxFuture;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use ydb::{Client, RetryTxAttempt, Transaction, TxMode, YdbError, YdbResultWithCustomerErr};

use super::{stopped, within};
use crate::YdbOptions;
use crate::failure::{Failure, Retry};
use crate::pool::Permit;
use crate::query::{Query, ResultSets};

/// YDB may evict a transaction that idles this long, so its session is given back.
const LONGEST_IDLE: Duration = Duration::from_secs(300);

type Answer = Result<ResultSets, Failure>;

/// Runs a query in the transaction. The first one also begins it.
pub struct Run {
    pub query: Query,
    pub commit: bool,
    pub patience: Duration,
}

impl Message for Run {
    type Result = Answer;
}

pub struct TransactionActor {
    requests: mpsc::UnboundedSender<(Run, oneshot::Sender<Answer>)>,
    /// After some failures the SDK would begin a new transaction unnoticed, so the first one answers all later queries.
    failure: Option<Failure>,
}

impl TransactionActor {
    /// `permit` is held until the session is back in the pool.
    pub fn new(client: &Client, options: Arc<YdbOptions>, mode: TxMode, permit: Permit) -> Self {
        let (requests, received) = mpsc::unbounded_channel();
        let client = client.query_client();
        tokio::spawn(async move {
            let _ = client.retry_tx(Callback { requests: received, options }).with_mode(mode).await;
            drop(permit);
        });
        Self { requests, failure: None }
    }
}

impl Actor for TransactionActor {
    type Context = Context<Self>;
}

impl Handler<Run> for TransactionActor {
    type Result = AtomicResponse<Self, Answer>;

    fn handle(&mut self, run: Run, _: &mut Context<Self>) -> Self::Result {
        let (reply, answer) = oneshot::channel();
        let idled = || Failure::refused(Retry::Fast, format!("the transaction was idle for over {LONGEST_IDLE:?}"));
        let sent = match &self.failure {
            Some(failure) => Err(Failure { in_doubt: false, ..failure.clone() }),
            None => self.requests.send((run, reply)).map_err(|_| idled()),
        };
        let answer = async move {
            sent?;
            answer.await.map_err(stopped)?
        };
        AtomicResponse::new(Box::pin(answer.into_actor(self).map(|answer, actor, _| {
            actor.failure = answer.as_ref().err().cloned();
            answer
        })))
    }
}

struct Callback {
    requests: mpsc::UnboundedReceiver<(Run, oneshot::Sender<Answer>)>,
    options: Arc<YdbOptions>,
}

impl RetryTxAttempt<()> for Callback {
    fn attempt<'a>(&'a mut self, transaction: &'a mut Transaction) -> BoxFuture<'a, YdbResultWithCustomerErr<()>> {
        Box::pin(async move {
            while let Ok(Some((run, reply))) = timeout(LONGEST_IDLE, self.requests.recv()).await {
                let call = transaction.query(run.query.text()).with_commit(run.commit);
                let answer = within(run.patience, &self.options.auth, run.query.run(call)).await;
                let ended = run.commit || answer.is_err();
                let _ = reply.send(answer);
                if ended {
                    break;
                }
            }
            self.requests.close();
            // This makes no call if the transaction has ended.
            let _ = timeout(self.options.request_timeout, transaction.rollback()).await;
            // Returning `Ok` would commit.
            Err(YdbError::NoRows.into())
        })
    }
}
