//! A Yanus graph on disk for the length of a task, used through the library as an application would.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::Result;
use tempfile::TempDir;
use yanus::{Graph, LoadOptions, Settings};

pub struct Database {
    pub graph: Graph,
    pub load_time: Duration,
    _directory: TempDir,
}

impl Database {
    pub async fn load(vertices: &Path, edges: &Path, cache_size: Option<&str>) -> Result<Self> {
        let directory = scratch()?;
        let mut settings = Settings::embedded(directory.path());
        if let Some(size) = cache_size {
            settings.set("cache.size", size)?;
        }
        let graph = Graph::open_with(&settings).await?;
        let started = Instant::now();
        graph.load_csv([vertices, edges], LoadOptions::default()).await?;
        Ok(Self { graph, load_time: started.elapsed(), _directory: directory })
    }
}

/// A temporary directory under `target`, since the system's own may be in memory.
pub fn scratch() -> Result<TempDir> {
    let target = crate::root().join("target");
    fs::create_dir_all(&target)?;
    Ok(TempDir::with_prefix_in("scratch-", target)?)
}
