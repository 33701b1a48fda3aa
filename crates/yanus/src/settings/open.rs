//! Turns settings into an open graph.

use std::sync::Arc;

#[cfg(feature = "embedded")]
use yanus_embedded_backend::{EmbeddedBackend, EmbeddedOptions};
use yanus_graph::{Graph, GraphOptions};
use yanus_kv_spi::Backend;

use super::source::Origin;
use super::{BackendKind, Settings, SettingsError};
use crate::Error;

impl Settings {
    pub(crate) async fn open(&self) -> Result<Graph, Error> {
        let mut options = GraphOptions::default();
        options.cache_bytes = self.cache_bytes.unwrap_or(options.cache_bytes);
        options.index_backends = self.index_backends.clone();
        options.undeclared = self.schema.undeclared;
        options.constraints = self.schema.constraints;
        options.force_index = self.schema.force_index;
        let file = self.initial_schema()?;
        let graph = Graph::open(self.open_backend().await?, options).await?;
        let changes = file.map(|file| self.initial_changes(file, &graph)).unwrap_or_default();
        if !changes.is_empty()
            && let Err(error) = graph.change_schema(&changes).await
        {
            graph.close().await?;
            return Err(self.refuse("schema.init.strategy", &format!("could not apply the schema: {error}")).into());
        }
        Ok(graph)
    }

    pub(crate) fn query_options(&self) -> yanus_gremlin::Options {
        let mut options = yanus_gremlin::Options::default();
        options.batch_size = if self.unbatched { 1 } else { self.batch_size.unwrap_or(options.batch_size) };
        options
    }

    /// Where the graph is, if it is an embedded one.
    #[cfg(feature = "embedded")]
    pub(crate) fn directory(&self) -> Option<std::path::PathBuf> {
        let named = || Some(self.root.as_ref()?.join(self.graph_name.as_ref()?));
        self.directory.clone().or_else(named).filter(|_| self.backend == Some(BackendKind::Embedded))
    }

    async fn open_backend(&self) -> Result<Arc<dyn Backend>, Error> {
        let Some(kind) = self.backend else {
            return Err(self.refuse("storage.backend", "must be set, to embedded, inmemory or ydb").into());
        };
        match kind {
            #[cfg(feature = "embedded")]
            BackendKind::Embedded => {
                let unset = || self.refuse("storage.backend", "is embedded, which needs storage.directory");
                let directory = self.directory().ok_or_else(unset)?;
                Ok(EmbeddedBackend::open(directory, EmbeddedOptions::default()).await?)
            }
            #[cfg(feature = "embedded")]
            BackendKind::InMemory => Ok(EmbeddedBackend::in_memory().await?),
            #[cfg(feature = "ydb")]
            BackendKind::Ydb => Ok(yanus_ydb_backend::YdbBackend::open(self.ydb_options()?).await?),
            #[cfg(not(all(feature = "embedded", feature = "ydb")))]
            _ => {
                let feature = if kind == BackendKind::Ydb { "ydb" } else { "embedded" };
                Err(self.refuse("storage.backend", &format!("needs a build with the Cargo feature {feature}")).into())
            }
        }
    }

    /// An error about a key that is found only once all keys are known.
    pub(super) fn refuse(&self, key: &str, problem: &str) -> SettingsError {
        self.origins.get(key).unwrap_or(&Origin::Call).refuses(format_args!("{key} {problem}"))
    }
}
