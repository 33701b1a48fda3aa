//! Maven, which supplies TinkerPop's test suite and the Java peers.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Runs Maven in `directory`, and shows its output only if it fails.
pub fn run(directory: &Path, arguments: &[&str]) -> Result<()> {
    let mut maven = Command::new("mvn");
    maven.args(["--quiet", "--batch-mode"]).args(arguments).current_dir(directory);
    let output = maven.output().context("cannot run `mvn`; this task needs Maven and Java 17 or later")?;
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "Maven failed:\n{stdout}{stderr}");
    Ok(())
}
