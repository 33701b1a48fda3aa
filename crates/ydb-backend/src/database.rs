//! A connection to one database: the calls that can be made, each with a deadline and within the session limit.

use std::sync::Arc;
use std::time::Duration;

use actix::{Actor, Addr};
use futures::FutureExt;
use tokio::sync::oneshot;
use ydb::{Client, TxMode, YdbResult};

use crate::YdbOptions;
use crate::actors::{Begin, Host, Job, Run, TransactionActor, Worker, stopped};
use crate::connect::connect;
use crate::failure::{Failure, Retry};
use crate::pool::{Claim, Pool};
use crate::query::{Query, ResultSets};
use crate::tables::Table;

pub struct Database {
    pub options: Arc<YdbOptions>,
    worker: Addr<Worker>,
    pool: Pool,
    host: Host,
}

impl Database {
    pub async fn connect(options: YdbOptions) -> Result<Self, Failure> {
        let no_threads = |error| Failure::refused(Retry::Never, format!("the client's threads did not start: {error}"));
        let host = Host::start().await.map_err(no_threads)?;
        let options = Arc::new(options);
        let (connected, worker) = oneshot::channel();
        let hosted_options = options.clone();
        host.arbiter().spawn(async move {
            let client = connect(&hosted_options).await;
            let _ = connected.send(client.map(|client| Worker { client, options: hosted_options }.start()));
        });
        Ok(Self { worker: worker.await.map_err(stopped)??, pool: Pool::new(&options), options, host })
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
    pub async fn query(&self, claim: Claim, mode: TxMode, query: Query) -> Result<ResultSets, Failure> {
        self.query_within(self.patience(query.payload_bytes), claim, mode, query).await
    }

    pub async fn query_within(
        &self,
        patience: Duration,
        claim: Claim,
        mode: TxMode,
        query: Query,
    ) -> Result<ResultSets, Failure> {
        let permit = self.pool.acquire(claim).await?;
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
    pub async fn begin(&self, claim: Claim, mode: TxMode) -> Result<OpenTransaction, Failure> {
        let permit = self.pool.acquire(claim).await?;
        self.worker.send(Begin { mode, permit }).await.map(OpenTransaction).map_err(stopped)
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
}

/// Rolls back when dropped.
pub struct OpenTransaction(Addr<TransactionActor>);
