//! `cargo xtask`: the checks and measurements that need more than `cargo test`.

mod backend;
mod bench;
mod compare;
mod database;
mod drivers;
mod gherkin;
mod layers;
mod maven;
mod peer;
mod pytest;
mod tck;
mod vectors;
mod ydb_sdk;

use std::convert::Infallible;
use std::path::Path;
use std::process::Command;

use clap::Parser;

// The benchmark has to allocate as the `yanus` binary does.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Conformance runs, benchmarks and checks for this repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    // One line for each task; its options and its code live in its module.
    Bench(bench::Options),
    /// Runs every check, as `.ci/run` does.
    Ci,
    Compare(compare::Options),
    Drivers(drivers::Options),
    Gherkin(gherkin::Options),
    Layers(layers::Options),
    Tck(tck::Options),
    Vectors(vectors::Options),
    YdbSdk(ydb_sdk::Options),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Bench(options) => bench::run(options),
        Task::Compare(options) => compare::run(options),
        Task::Drivers(options) => drivers::run(&options),
        Task::Gherkin(options) => gherkin::run(&options),
        Task::Layers(options) => layers::run(&options),
        Task::Ci => std::process::exit(Command::new(root().join(".ci/run")).status()?.code().unwrap_or(1)),
        Task::Tck(options) => tck::run(&options),
        Task::Vectors(options) => vectors::run(&options),
        Task::YdbSdk(options) => ydb_sdk::run(&options),
    }
}

/// The top of the repository.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is a folder of the repository")
}

/// Runs this task again in a build made with `cargo_flags`, and exits as that does.
fn start_over(cargo_flags: &[&str]) -> anyhow::Result<Infallible> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--package", "xtask"]).args(cargo_flags).arg("--").args(std::env::args_os().skip(1));
    std::process::exit(cargo.status()?.code().unwrap_or(1))
}
