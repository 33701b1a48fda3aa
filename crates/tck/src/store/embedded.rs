//! Factories for the embedded backend.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use tempfile::TempDir;
use yanus_embedded_backend::{EmbeddedBackend, EmbeddedOptions};
use yanus_kv_spi::Backend;

use super::{BackendFactory, Storage};

pub struct InMemory;

/// The embedded backend in temporary directories.
pub struct OnDisk;

#[async_trait]
impl BackendFactory for InMemory {
    fn name(&self) -> String {
        "memory".to_owned()
    }

    async fn create(&self) -> Result<Box<dyn Storage>> {
        Ok(Box::new(Self))
    }
}

#[async_trait]
impl Storage for InMemory {
    async fn open(&self, _mode: Option<&str>) -> Result<Arc<dyn Backend>> {
        Ok(EmbeddedBackend::in_memory().await?)
    }

    fn is_durable(&self) -> bool {
        false
    }

    async fn clear(&self) -> Result<()> {
        Ok(())
    }
}

#[async_trait]
impl BackendFactory for OnDisk {
    fn name(&self) -> String {
        "embedded".to_owned()
    }

    async fn create(&self) -> Result<Box<dyn Storage>> {
        Ok(Box::new(TempDir::new()?))
    }
}

#[async_trait]
impl Storage for TempDir {
    async fn open(&self, _mode: Option<&str>) -> Result<Arc<dyn Backend>> {
        Ok(EmbeddedBackend::open(self.path(), EmbeddedOptions::default()).await?)
    }

    async fn clear(&self) -> Result<()> {
        Ok(std::fs::remove_dir_all(self.path())?)
    }
}
