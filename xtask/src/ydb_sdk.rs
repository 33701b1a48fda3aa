//! `cargo xtask ydb-sdk`: YDB's official Python SDK against the `ydb-double` binary.
//! The tests are in `crates/ydb-double/tests/python`.

use anyhow::Result;

use crate::pytest::{Arguments, Suite, YDB_DOUBLE};

/// Lints and runs the Python SDK's tests of the YDB double. Needs Python 3.11 or later, and PyPI the first time.
#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    pytest: Arguments,
}

pub fn run(options: &Options) -> Result<()> {
    let suite = Suite { name: "ydb-sdk", folder: "crates/ydb-double/tests/python", binaries: &[YDB_DOUBLE] };
    suite.run(&options.pytest)
}
