//! The store-level suites, written once and run on any backend.
//!
//! Implement [`BackendFactory`], call [`run`], and print the [`table`]. Each case gets storage of its own.

mod embedded;
mod factory;
pub(crate) mod fixture;
mod model;
mod report;
mod suites;
#[cfg(feature = "ydb")]
mod ydb;

use std::time::Duration;

use anyhow::{Context, Result};
pub use embedded::{InMemory, OnDisk};
pub use factory::{BATCH_LOADING, BackendFactory, Storage};
pub use report::{CaseResult, Outcome, Report, table};
#[cfg(feature = "ydb")]
pub use ydb::Ydb;

use self::fixture::{Fixture, Setting, Skip};

/// Only there to end a case that hangs.
const CASE_DEADLINE: Duration = Duration::from_secs(900);

/// Runs the cases whose `suite: case` name contains `filter`, one after another.
pub async fn run(factory: &dyn BackendFactory, filter: &str) -> Report {
    let mut results = Vec::new();
    for suite in suites::all(&factory.modes()) {
        for case in suite.cases.iter().filter(|case| format!("{}: {}", suite.name, case.name).contains(filter)) {
            let outcome = outcome_of(factory, suite.setting, case.run).await;
            results.push(CaseResult { suite: suite.name.clone(), case: case.name.to_owned(), outcome });
        }
    }
    Report { backend: factory.name(), cases: results }
}

/// Runs one case on storage of its own.
pub(crate) async fn outcome_of<F>(
    factory: &dyn BackendFactory,
    setting: Setting,
    case: impl FnOnce(Fixture) -> F,
) -> Outcome
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    match run_case(factory, setting, case).await {
        Ok(()) => Outcome::Passed,
        Err(error) if error.is::<Skip>() => Outcome::Skipped(error.to_string()),
        Err(error) => Outcome::Failed(format!("{error:#}")),
    }
}

async fn run_case<F>(factory: &dyn BackendFactory, setting: Setting, case: impl FnOnce(Fixture) -> F) -> Result<()>
where
    F: Future<Output = Result<()>> + Send + 'static,
{
    let fixture = Fixture::open(factory.create().await?, setting).await.context("opening")?;
    // In a task of its own, a failed assertion fails only this case.
    let mut task = tokio::spawn(case(fixture.clone()));
    let ended = tokio::time::timeout(CASE_DEADLINE, &mut task).await;
    task.abort();
    let cleared = fixture.clear().await.context("clearing up");
    cleared.and(ended.context("the case hangs")??)
}
