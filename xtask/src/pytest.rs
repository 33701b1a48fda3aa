//! Lints and runs a folder of pytest files against one of our binaries, in a virtual environment of its own.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

#[derive(clap::Args)]
pub struct Arguments {
    /// Passed to pytest, such as `-k NAME`.
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    pytest: Vec<String>,
}

pub struct Suite {
    /// Names the environment's folder under `target`.
    pub name: &'static str,
    /// From the root of the repository. It holds the tests and their `requirements.txt`.
    pub folder: &'static str,
    pub package: &'static str,
    pub binary: &'static str,
    /// The environment variable in which the tests find the binary's path.
    pub variable: &'static str,
}

impl Suite {
    pub fn run(&self, arguments: &Arguments) -> Result<()> {
        let tests = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(self.folder);
        // Cargo puts the binary beside this program, wherever the target folder is.
        let binary = std::env::current_exe()?.with_file_name(self.binary);
        let target = binary.ancestors().nth(2).context("cannot find the target folder")?;
        let environment = target.join(self.name).join("venv");
        let python = environment.join("bin/python");
        let module = |arguments: &[&str]| {
            let mut command = Command::new(&python);
            command.arg("-m").args(arguments).env("RUFF_NO_CACHE", "true");
            command
        };

        if !python.exists() {
            succeed(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
        }
        let install = ["pip", "install", "--quiet", "--disable-pip-version-check", "--requirement"];
        succeed(module(&install).arg(tests.join("requirements.txt")))?;
        succeed(module(&["ruff", "check"]).arg(&tests))?;
        succeed(module(&["ruff", "format", "--check"]).arg(&tests))?;
        succeed(Command::new(env!("CARGO")).args(["build", "--package", self.package, "--bin", self.binary]))?;
        succeed(module(&["pytest"]).arg(&tests).args(&arguments.pytest).env(self.variable, &binary))
    }
}

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} failed ({status})");
    Ok(())
}
