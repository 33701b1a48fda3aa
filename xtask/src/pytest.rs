//! Lints and runs a folder of pytest files against our binaries, in a virtual environment of its own.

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
    pub binaries: &'static [Binary],
}

pub struct Binary {
    pub name: &'static str,
    /// What `cargo build` needs besides the name.
    pub build: &'static [&'static str],
    /// The environment variable in which the tests find the binary's path. If it is set already, nothing is built.
    pub variable: &'static str,
}

pub const YDB_DOUBLE: Binary =
    Binary { name: "ydb-double", build: &["--package", "yanus-ydb-double"], variable: "YDB_DOUBLE_BIN" };

impl Suite {
    pub fn run(&self, arguments: &Arguments) -> Result<()> {
        let tests = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(self.folder);
        // Cargo puts the binaries beside this program, wherever the target folder is.
        let this_program = std::env::current_exe()?;
        let target = this_program.ancestors().nth(2).context("cannot find the target folder")?;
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
        let mut pytest = module(&["pytest"]);
        for binary in self.binaries.iter().filter(|binary| std::env::var_os(binary.variable).is_none()) {
            succeed(Command::new(env!("CARGO")).args(["build", "--bin", binary.name]).args(binary.build))?;
            pytest.env(binary.variable, this_program.with_file_name(binary.name));
        }
        succeed(pytest.arg(&tests).args(&arguments.pytest))
    }
}

pub fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} failed ({status})");
    Ok(())
}
