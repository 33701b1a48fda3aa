//! An open graph.

use yanus_graph::changes::{ChangeReader, Start};
use yanus_graph::schema::{Schema, SchemaChange};
use yanus_graph::{Backoff, BuildProgress};
use yanus_graph_codec::Value;
use yanus_gremlin::{Options, Results};

use crate::query::{all, first};
use crate::{Error, FromValue, IntoQuery, Result, Settings, Transaction};

/// A handle to an open graph. Clones share it, and may be used from any task.
///
/// Each query here is a transaction of its own. One that writes has committed when it returns, and is run again if it
/// conflicts.
#[derive(Clone)]
pub struct Graph {
    pub(crate) inner: yanus_graph::Graph,
    pub(crate) options: Options,
}

impl Graph {
    /// Opens the graph in a directory, or makes an empty one there. One process can hold a directory at a time.
    #[cfg(feature = "embedded")]
    pub async fn open(directory: impl AsRef<std::path::Path>) -> Result<Self> {
        Self::open_with(&Settings::embedded(directory)).await
    }

    /// Makes an empty graph that is gone when it is dropped.
    #[cfg(feature = "embedded")]
    pub async fn in_memory() -> Result<Self> {
        Self::open_with(&Settings::in_memory()).await
    }

    pub async fn open_with(settings: &Settings) -> Result<Self> {
        Ok(Self { inner: settings.open().await?, options: settings.query_options() })
    }

    /// The limits under which this handle's queries run.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// A handle to the same graph whose queries run under other limits.
    pub fn with_options(&self, options: Options) -> Self {
        Self { inner: self.inner.clone(), options }
    }

    /// Runs a traversal and returns all its results.
    pub async fn query(&self, query: impl IntoQuery) -> Result<Vec<Value>> {
        Ok(self.stream(query).await?.to_vec().await?)
    }

    /// Runs a traversal and returns all its results as one Rust type.
    pub async fn list<T: FromValue>(&self, query: impl IntoQuery) -> Result<Vec<T>> {
        all(self.stream(query).await?).await
    }

    /// Runs a traversal and returns its first result, if it has one.
    pub async fn first<T: FromValue>(&self, query: impl IntoQuery) -> Result<Option<T>> {
        first(self.stream(query).await?).await
    }

    /// Starts a traversal whose results are computed as they are read.
    pub async fn stream(&self, query: impl IntoQuery) -> Result<Results> {
        Ok(yanus_gremlin::submit(&self.inner, &*query.bytecode()?, &self.options).await?)
    }

    /// Runs `work` in a serializable transaction and commits it. An error rolls it back.
    ///
    /// After a conflict `work` runs again from the start, so it should do nothing outside the graph that must not
    /// happen twice.
    pub async fn transaction<T>(&self, work: impl AsyncFnOnce(&mut Transaction) -> Result<T> + Clone) -> Result<T> {
        let mut backoff = Backoff::new();
        loop {
            match self.attempt(work.clone()).await {
                Err(Error::Storage(error)) if backoff.wait_after(&error).await => {}
                outcome => return outcome,
            }
        }
    }

    async fn attempt<T>(&self, work: impl AsyncFnOnce(&mut Transaction) -> Result<T>) -> Result<T> {
        let mut transaction = self.begin().await?;
        let value = work(&mut transaction).await?;
        transaction.commit().await?;
        Ok(value)
    }

    /// Begins a transaction that the caller commits, and repeats if [`Error::is_retryable`] says so.
    pub async fn begin(&self) -> Result<Transaction> {
        Ok(Transaction::new(self.inner.write().await?, self.options.clone()))
    }

    /// Begins a transaction that only reads. All its queries see the graph as it is now, and it never conflicts.
    pub async fn snapshot(&self) -> Result<Transaction> {
        let mut snapshot = self.inner.read().await?;
        let mut backoff = Backoff::new();
        // On a shared store the first read fixes the snapshot, and may find that another server changed the schema.
        while let Err(error) = snapshot.confirm_schema().await {
            if !error.wait_to_retry(&mut backoff).await {
                return Err(error.into());
            }
            snapshot = self.inner.read().await?;
        }
        Ok(Transaction::new(snapshot, self.options.clone()))
    }

    /// The keys, labels and indexes that are declared.
    pub async fn schema(&self) -> Result<Schema> {
        Ok(self.inner.schema().await?)
    }

    /// Makes all the changes or none, and returns once the indexes among them are usable. To repeat it changes nothing.
    pub async fn change_schema(&self, changes: &[SchemaChange]) -> Result<()> {
        Ok(self.inner.change_schema(changes).await?)
    }

    /// As [`Self::change_schema`], and tells from another thread how far each index build has got.
    pub async fn change_schema_with_progress(
        &self,
        changes: &[SchemaChange],
        progress: impl Fn(BuildProgress<'_>) + Send + Sync + 'static,
    ) -> Result<()> {
        Ok(self.inner.change_schema_with_progress(changes, progress).await?)
    }

    /// Reads the change log from a position, or from another [`Start`]. [`SchemaChange::SetChangeLog`] switches it on.
    pub async fn changes(&self, from: impl Into<Start>) -> Result<ChangeReader> {
        Ok(self.inner.changes(from).await?)
    }

    /// How long the change log keeps a commit, or `None` if it is off.
    pub async fn change_log_retention(&self) -> Result<Option<std::time::Duration>> {
        Ok(self.inner.change_log_retention().await?)
    }

    /// Finishes the commits under way and releases the storage, for every clone. Committed data is safe without this.
    pub async fn close(&self) -> Result<()> {
        Ok(self.inner.close().await?)
    }
}
