//! Lints and runs the scripts in `xtask/peers/vectors`, in a virtual environment under `target/vectors`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use crate::pytest::succeed;

pub fn folder() -> PathBuf {
    crate::root().join("target/vectors")
}

/// Gives what the script prints.
pub fn run(script: &str, arguments: &[&Path]) -> Result<String> {
    let (scripts, environment) = (crate::root().join("xtask/peers/vectors"), folder().join("venv"));
    let python = environment.join("bin/python");
    if !python.exists() {
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
    }
    for tool in [
        "pip install --quiet --disable-pip-version-check --requirement requirements.txt",
        "ruff check --quiet --no-cache",
        "ruff format --quiet --no-cache --check",
        "mypy --no-error-summary --cache-dir ../../../target/vectors/mypy .",
    ] {
        succeed(Command::new(&python).arg("-m").args(tool.split(' ')).current_dir(&scripts))?;
    }
    output(Command::new(&python).arg(scripts.join(script)).args(arguments))
}

pub fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "{command:?} failed ({})", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
