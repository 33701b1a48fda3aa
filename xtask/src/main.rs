//! `cargo xtask`: the checks and measurements that need more than `cargo test`.

use clap::Parser;

/// Conformance runs, benchmarks and checks for this repository.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    // One line for each task; its options and its code live in its module.
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {}
}
