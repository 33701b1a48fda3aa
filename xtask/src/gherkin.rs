//! `cargo xtask gherkin`: TinkerPop's Gherkin suite, fetched through Maven and run unedited.

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Parser;
use yanus_tck::gherkin::{FEATURES, GRAPHS, KNOWN_FAILURES, Suite};

use crate::backend::{self, Backend};
use crate::maven;

const VERSION: &str = "3.8.1";

/// Runs TinkerPop's Gherkin suite.
#[derive(Parser)]
pub struct Options {
    /// Repeat it for several
    #[arg(long, value_enum, default_value = "memory")]
    backend: Vec<Backend>,
    /// Repeat it for several [default: 1, 2 and the executor's default; on YDB only the last]
    #[arg(long, value_name = "N")]
    batch_size: Vec<NonZeroUsize>,
    /// Only the scenarios with this text in their name, their feature's name or a query
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    filter: String,
    /// The time that a query may take
    #[arg(long, value_name = "SECONDS", default_value_t = 90)]
    timeout: u32,
    /// Also show each known failure
    #[arg(long)]
    verbose: bool,
}

impl Options {
    /// The whole suite on these backends.
    pub fn on(backend: Vec<Backend>) -> Options {
        Options { backend, ..Options::parse_from(["gherkin"]) }
    }
}

#[tokio::main]
pub async fn run(options: &Options) -> Result<()> {
    let factories = backend::factories(&options.backend)?;
    let mut suite = Suite::read(&fetch()?)?;
    suite.excuse(KNOWN_FAILURES)?;
    if !options.filter.is_empty() {
        suite.filter(&options.filter);
    }
    let usual_size = yanus::Options::default().batch_size;
    let mut problems = 0;
    for (&backend, factory) in options.backend.iter().zip(factories) {
        let batch_sizes = match options.batch_size.as_slice() {
            // A tiny batch costs a round trip for each traverser, and some scenarios have millions.
            [] if backend == Backend::Ydb => vec![usual_size],
            [] => vec![1, 2, usual_size],
            chosen => chosen.iter().map(|size| size.get()).collect(),
        };
        let started = Instant::now();
        let report = suite.run(&*factory, &batch_sizes, Duration::from_secs(options.timeout.into())).await?;
        ensure!(report.outcomes().next().is_some(), "no scenario matches '{}'", options.filter);
        let (gaps, found) = (if options.verbose { report.gaps() } else { Vec::new() }, report.problems());
        gaps.iter().chain(&found).for_each(|paragraph| println!("{paragraph}\n"));
        println!("TinkerPop {VERSION} on {}, in {:.0?}\n{}", factory.name(), started.elapsed(), report.summary());
        problems += found.len();
    }
    ensure!(problems == 0, "{problems} scenarios did not go as they must");
    Ok(())
}

/// Unpacks the features and toy graphs of the `gremlin-test` jar, once.
fn fetch() -> Result<PathBuf> {
    let directory = crate::root().join(format!("target/gremlin-test-{VERSION}"));
    let finished = directory.join("unpacked");
    if !finished.exists() {
        fs::create_dir_all(&directory)?;
        let arguments = [
            "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:unpack",
            &format!("-Dartifact=org.apache.tinkerpop:gremlin-test:{VERSION}"),
            &format!("-Dmdep.unpack.includes={FEATURES}/**,{GRAPHS}/*-v3.json"),
            "-Dproject.basedir=.",
            "-DoutputDirectory=.",
        ];
        maven::run(&directory, &arguments)?;
        fs::write(finished, "")?;
    }
    Ok(directory)
}
