//! `cargo xtask drivers`: stock Python, JavaScript and Java drivers against the real `yanus` binary. The tests are in `tests/drivers`.

use anyhow::Result;

use crate::pytest::{Arguments, Binary, Suite, YDB_DOUBLE};

const YANUS: Binary =
    Binary { name: "yanus", build: &["--package", "yanus", "--features", "ydb"], variable: "YANUS_BIN" };

/// Lints and runs the driver tests. Needs Python 3.11, Node.js 20, Java 17 and Maven, and their registries the first time.
#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    pytest: Arguments,
}

pub fn run(options: &Options) -> Result<()> {
    Suite { name: "drivers", folder: "tests/drivers", binaries: &[YANUS, YDB_DOUBLE] }.run(&options.pytest)
}
