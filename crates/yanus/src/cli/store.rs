//! The options that say which graph a command works on.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};

use super::{holder, tell};
use crate::{Error, Graph, KvError, Settings};

/// The folder that the embedded store makes in its directory.
const EMBEDDED_FILES: &str = "cells";

#[derive(clap::Args)]
#[command(next_help_heading = "Store")]
pub struct Store {
    /// The directory of an embedded graph
    #[arg(long, value_name = "DIR", default_value = "yanus-data", conflicts_with = "config")]
    data: PathBuf,
    /// A .properties file with JanusGraph's key names, in place of --data
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Override one setting; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl Store {
    /// A file is settings, and anything else a directory.
    pub fn at(path: PathBuf) -> Self {
        Self { config: path.is_file().then(|| path.clone()), data: path, set: Vec::new() }
    }

    pub async fn open(&self) -> Result<Graph> {
        let settings = self.settings()?;
        settings.notices().iter().for_each(|notice| tell(format_args!("notice: {notice}")));
        match (Graph::open_with(&settings).await, settings.directory()) {
            (Ok(graph), Some(directory)) => {
                holder::clear(&directory);
                Ok(graph)
            }
            (Err(error @ Error::Storage(KvError::InUse(_))), Some(directory)) => {
                Err(holder::describe(&directory).map_or(error.into(), |server| anyhow!(server)))
            }
            (outcome, _) => Ok(outcome?),
        }
    }

    /// Where the graph is, if it is an embedded one.
    pub fn directory(&self) -> Option<PathBuf> {
        self.settings().ok()?.directory()
    }

    /// For a command that only reads, and so should not make a graph.
    pub fn require_graph(&self) -> Result<()> {
        let advice = "name another directory with --data, or make one with `yanus load`";
        self.vacant_directory().map_or(Ok(()), |at| Err(anyhow!("there is no graph in {}; {advice}", at.display())))
    }

    /// The directory of `--data`, if opening it would make a graph.
    pub fn vacant_directory(&self) -> Option<&Path> {
        let elsewhere = self.config.is_some() || self.set.iter().any(|it| it.trim_start().starts_with("storage."));
        (!elsewhere && matches!(self.data.join(EMBEDDED_FILES).try_exists(), Ok(false))).then_some(&self.data)
    }

    fn settings(&self) -> Result<Settings> {
        let mut settings =
            self.config.as_ref().map_or_else(|| Ok(Settings::embedded(&self.data)), Settings::from_file)?;
        for assignment in &self.set {
            // The text is not shown, since it may be a secret that lost its key.
            let (key, value) = assignment.split_once('=').ok_or_else(|| anyhow::anyhow!("--set takes KEY=VALUE"))?;
            settings.set(key, value)?;
        }
        Ok(settings)
    }
}
