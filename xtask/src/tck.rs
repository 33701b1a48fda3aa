//! `cargo xtask tck`: runs the conformance suites and prints a table of suite by backend.

use anyhow::{Result, ensure};
use yanus_tck::store::{self, BackendFactory, InMemory, OnDisk};

/// Runs the conformance suites.
#[derive(clap::Args)]
pub struct Options {
    /// Repeat it for several; the default is all of them
    #[arg(long, value_enum, default_values_t = <Backend as clap::ValueEnum>::value_variants().to_vec())]
    backend: Vec<Backend>,
    /// Only the store cases whose "suite: case" name contains this
    #[arg(long, default_value = "", hide_default_value = true)]
    filter: String,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Backend {
    Memory,
    Embedded,
    /// The server in YDB_ENDPOINT and YDB_DATABASE, or else the test double
    Ydb,
}

impl Backend {
    fn factory(self) -> Result<Box<dyn BackendFactory>> {
        Ok(match self {
            Self::Memory => Box::new(InMemory),
            Self::Embedded => Box::new(OnDisk),
            #[cfg(feature = "ydb")]
            Self::Ydb => {
                let ydb =
                    store::Ydb::from_variables(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))?;
                println!("{}", ydb.describe());
                Box::new(ydb)
            }
            #[cfg(not(feature = "ydb"))]
            Self::Ydb => unreachable!("a build without YDB hands the run over"),
        })
    }
}

#[tokio::main]
pub async fn run(options: &Options) -> Result<()> {
    if options.backend.contains(&Backend::Ydb) && !cfg!(feature = "ydb") {
        return run_again_with_ydb();
    }
    let mut reports = Vec::new();
    for backend in &options.backend {
        reports.push(store::run(&*backend.factory()?, &options.filter).await);
    }
    ensure!(reports.iter().any(|report| !report.cases.is_empty()), "no case matches '{}'", options.filter);
    println!("{}", store::table(&reports));
    let failures = reports.iter().flat_map(store::Report::failures).count();
    ensure!(failures == 0, "{failures} store cases failed");
    Ok(())
}

fn run_again_with_ydb() -> Result<()> {
    let mut cargo = std::process::Command::new(env!("CARGO"));
    cargo.args(["run", "--quiet", "--package", "xtask", "--features", "ydb", "--"]).args(std::env::args_os().skip(1));
    std::process::exit(cargo.status()?.code().unwrap_or(1))
}
