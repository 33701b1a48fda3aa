//! The graph-level suites, written once and run on any backend.
//!
//! Most cases are transcripts in this crate's `cases` folder, where `methods.md` says which of JanusGraph's tests each
//! stands for.

mod counter;
mod player;
mod transcript;

pub use transcript::{Transcript, transcripts};

use crate::store::fixture::Setting;
use crate::store::{BATCH_LOADING, BackendFactory, CaseResult, Report, outcome_of};

/// Runs the cases whose `suite: case` name contains `filter`. Each client of the counter makes `increments`.
pub async fn run(factory: &dyn BackendFactory, filter: &str, increments: u32) -> anyhow::Result<Report> {
    let is_wanted = |suite: &str, case: &str| format!("{suite}: {case}").contains(filter);
    let mut cases = Vec::new();
    for transcript in transcripts()? {
        let (suite, case) = (format!("graph, {}", transcript.file), transcript.name.clone());
        if is_wanted(&suite, &case) {
            let outcome = outcome_of(factory, Setting::default(), |fixture| player::play(fixture, transcript)).await;
            cases.push(CaseResult { suite, case, outcome });
        }
    }
    // Batch loading is for one writer at a time, and has no transactions.
    let modes = factory.modes().into_iter().filter(|&mode| mode != BATCH_LOADING);
    for mode in [None].into_iter().chain(modes.map(Some)) {
        let suite = "graph, compare-and-set".to_owned();
        let case = format!("no increment is lost in the {} mode", mode.unwrap_or("default"));
        if is_wanted(&suite, &case) {
            let setting = Setting { mode, ..Setting::default() };
            let outcome = outcome_of(factory, setting, |fixture| counter::count(fixture, increments)).await;
            cases.push(CaseResult { suite, case, outcome });
        }
    }
    Ok(Report { backend: factory.name(), cases })
}
