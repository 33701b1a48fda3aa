//! `cargo xtask tck`: runs the conformance suites and prints a table of suite by backend.

use anyhow::{Result, ensure};
use yanus_tck::{graph, store};

use crate::backend::{self, Backend};
use crate::gherkin;

/// Runs the conformance suites.
#[derive(clap::Args)]
pub struct Options {
    /// Repeat it for several; the default is all of them
    #[arg(long, value_enum, default_values_t = <Backend as clap::ValueEnum>::value_variants().to_vec())]
    backend: Vec<Backend>,
    /// Only the store and graph cases whose "suite: case" name contains this
    #[arg(long, default_value = "", hide_default_value = true)]
    filter: String,
    /// Each client of the compare-and-set suite makes 500 increments rather than 50
    #[arg(long)]
    long: bool,
}

pub fn run(options: &Options) -> Result<()> {
    run_cases(options)?;
    if options.filter.is_empty() { gherkin::run(&gherkin::Options::on(options.backend.clone())) } else { Ok(()) }
}

#[tokio::main]
async fn run_cases(options: &Options) -> Result<()> {
    let mut reports = Vec::new();
    for factory in backend::factories(&options.backend)? {
        let mut report = store::run(&*factory, &options.filter).await;
        report.cases.extend(graph::run(&*factory, &options.filter, if options.long { 500 } else { 50 }).await?.cases);
        reports.push(report);
    }
    ensure!(reports.iter().any(|report| !report.cases.is_empty()), "no case matches '{}'", options.filter);
    println!("{}", store::table(&reports));
    let failures = reports.iter().flat_map(store::Report::failures).count();
    ensure!(failures == 0, "{failures} cases failed");
    Ok(())
}
