//! The backends that a suite can run on.

use anyhow::Result;
use yanus_tck::store::{BackendFactory, InMemory, OnDisk};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Backend {
    Memory,
    Embedded,
    /// The server in YDB_ENDPOINT and YDB_DATABASE, or else the test double
    Ydb,
}

/// A factory for each backend. If this build lacks one, the task starts over in a build that has it.
pub fn factories(backends: &[Backend]) -> Result<Vec<Box<dyn BackendFactory>>> {
    let factory = |backend: &Backend| match backend {
        Backend::Memory => Ok(Box::new(InMemory) as Box<dyn BackendFactory>),
        Backend::Embedded => Ok(Box::new(OnDisk) as _),
        Backend::Ydb => ydb(),
    };
    backends.iter().map(factory).collect()
}

#[cfg(feature = "ydb")]
fn ydb() -> Result<Box<dyn BackendFactory>> {
    let ydb = yanus_tck::store::Ydb::from_variables(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))?;
    println!("{}", ydb.describe());
    Ok(Box::new(ydb))
}

#[cfg(not(feature = "ydb"))]
fn ydb() -> Result<Box<dyn BackendFactory>> {
    match crate::start_over(&["--quiet", "--features", "ydb"])? {}
}
