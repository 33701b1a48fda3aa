//! A connection to one database: the calls that can be made, each with a deadline and within the session limit.

use std::sync::Arc;
use std::time::Duration;

use actix::{Actor, Addr};
use futures::FutureExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use ydb::{Client, TxMode, YdbResult};

use crate::YdbOptions;
use crate::actors::{Host, Job, Run, TransactionActor, Worker, stopped};
use crate::connect::connect;
use crate::failure::{Failure, Retry};
use crate::query::{Query, ResultSets};
use crate::tables::Table;

/// One session in this many is kept from callers' transactions. Those wait for id blocks, names and statistics while
/// they hold a session, and would all wait in vain if they held every one.
const RESERVED_SESSION_SHARE: usize = 8;

pub struct Database {
    pub options: Arc<YdbOptions>,
    /// Used on the host's threads only.
    client: Arc<Client>,
    worker: Addr<Worker>,
    /// The SDK reports a full pool like a lost reply. Waiting here shows that nothing was sent.
    sessions: Arc<Semaphore>,
    long_sessions: Arc<Semaphore>,
    host: Host,
}

/// How long a transaction may keep its session.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hold {
    /// For as long as a caller likes.
    Long,
    /// For a few queries, during which it waits for nothing else.
    Short,
}

impl Database {
    pub async fn connect(options: YdbOptions) -> Result<Self, Failure> {
        let no_threads = |error| Failure::refused(Retry::Never, format!("the client's threads did not start: {error}"));
        let host = Host::start().await.map_err(no_threads)?;
        let options = Arc::new(options);
        let (connected, client) = oneshot::channel();
        let hosted_options = options.clone();
        host.arbiter().spawn(async move { drop(connected.send(connect(&hosted_options).await)) });
        let client = Arc::new(client.await.map_err(stopped)??);
        let worker = Worker { client: client.clone(), auth: options.auth.clone() };
        let worker = Worker::start_in_arbiter(host.arbiter(), |_| worker);
        let limit = options.session_pool_max.min(Semaphore::MAX_PERMITS);
        let sessions = Arc::new(Semaphore::new(limit));
        let long_sessions = Arc::new(Semaphore::new(limit - limit / RESERVED_SESSION_SHARE));
        Ok(Self { options, client, worker, sessions, long_sessions, host })
    }

    pub fn directory(&self) -> String {
        format!("{}/{}", self.options.database, self.options.directory)
    }

    pub fn path(&self, table: Table) -> String {
        format!("{}/{}", self.directory(), table.name())
    }

    /// Makes one attempt at a call that needs no session.
    pub async fn call<T, F>(
        &self,
        patience: Duration,
        call: impl FnOnce(&Client) -> F + Send + 'static,
    ) -> Result<T, Failure>
    where
        T: Send + 'static,
        F: Future<Output = YdbResult<T>> + Send + 'static,
    {
        self.worker.send(Job { patience, call: Box::new(|client| call(client).boxed()) }).await.map_err(stopped)?
    }

    /// Makes one attempt at a query that is a transaction of its own.
    pub async fn query(&self, mode: TxMode, query: Query) -> Result<ResultSets, Failure> {
        self.query_within(self.patience(query.payload_bytes), mode, query).await
    }

    pub async fn query_within(&self, patience: Duration, mode: TxMode, query: Query) -> Result<ResultSets, Failure> {
        let permit = self.acquire(Hold::Short).await?;
        let call = move |client: &Client| {
            let mut client = client.query_client();
            async move {
                let _permit = permit;
                let call = client.query(query.text()).with_tx_mode(mode);
                query.run(call).await
            }
        };
        self.call(patience, call).await
    }

    /// Takes a session for a transaction, which its first query will begin.
    pub async fn begin(&self, mode: TxMode, hold: Hold) -> Result<OpenTransaction, Failure> {
        let permit = self.acquire(hold).await?;
        let (client, options) = (self.client.clone(), self.options.clone());
        let start = move |_: &mut _| TransactionActor::new(&client, options, mode, permit);
        Ok(OpenTransaction(TransactionActor::start_in_arbiter(self.host.arbiter(), start)))
    }

    /// Makes one attempt at a query of an open transaction. After a failure the transaction is dead.
    pub async fn run(&self, open: &OpenTransaction, query: Query, commit: bool) -> Result<ResultSets, Failure> {
        let patience = self.patience(query.payload_bytes);
        open.0.send(Run { query, commit, patience }).await.map_err(stopped)?
    }

    pub fn patience(&self, payload_bytes: usize) -> Duration {
        self.options.request_timeout.saturating_add(Duration::from_secs((payload_bytes >> 20) as u64))
    }

    pub fn disconnect(&self) {
        self.host.stop();
    }

    async fn acquire(&self, hold: Hold) -> Result<impl Send + 'static + use<>, Failure> {
        let permit = async |semaphore: &Arc<Semaphore>| -> Option<OwnedSemaphorePermit> {
            semaphore.clone().acquire_owned().await.ok()
        };
        let permits = async {
            let long = if hold == Hold::Long { permit(&self.long_sessions).await } else { None };
            (long, permit(&self.sessions).await)
        };
        let (patience, limit) = (self.options.session_acquire_timeout, self.options.session_pool_max);
        tokio::time::timeout(patience, permits).await.map_err(|_| {
            let message = format!("no YDB session came free within {patience:?}; session-pool-max is {limit}");
            Failure::refused(Retry::Fast, message)
        })
    }
}

/// Rolls back when dropped.
pub struct OpenTransaction(Addr<TransactionActor>);
